import pandas as pd
import pytest

from dasknet import InputError
from dasknet.readers.chip.intervals import read_intervals
from dasknet.readers.sequence import chromosomes
from dasknet.sources.source import Source

A, B = Source("a.bam"), Source("b.bed")


@pytest.mark.parametrize(
    ("names", "reference", "expected"),
    [
        (["1", "X", "MT"], ["chr1", "chr10", "chrX", "chrM"], ["chr1", "chrX", "chrM"]),
        (["chrI", "chrX", "chrmt"], ["I", "X", "Mito"], ["I", "X", "Mito"]),
        (["chr04", "chr10"], ["chrIV", "chrX"], ["chrIV", "chrX"]),
        (["chrIV", "chrX"], ["4", "10"], ["4", "10"]),
        (["2L", "Chr3R"], ["chr2L", "chr3R"], ["chr2L", "chr3R"]),
    ],
)
def test_spellings_match(names, reference, expected):
    assert chromosomes.same_chromosomes(names, reference) == dict(zip(names, expected, strict=True))


def test_the_human_x_is_not_the_tenth():
    assert chromosomes.same_chromosomes(["chrX"], ["chr1", "chr10"]) == {}


def test_no_names_in_common_is_an_error_with_examples():
    with pytest.raises(InputError, match=r"a\.bam and b\.bed.*NC_000001.*chr1"):
        chromosomes.match_chromosomes(["NC_000001.10"], ["chr1"], A, B)


def test_rows_on_other_chromosomes_are_counted(notes):
    rows = pd.DataFrame({"chrom": ["1", "GL1"], "end": [5, 5]})
    assert list(chromosomes.on_genome(rows, {"chr1": 9}, A, B)["chrom"]) == ["chr1"]
    assert "1 of 2 rows" in notes[0]


def test_hg18_peaks_do_not_fit_hg19(data):
    sizes = chromosomes.read_chromosome_sizes(Source.file(data / "human/hg19.chrom.sizes"))
    assert (len(sizes), sizes["chr22"]) == (93, 51_304_566)
    peaks = read_intervals(Source.file(data / "er/peaks/Welboren2009_GSM365926_ER_E2_peaks.hg18.bed.gz"))
    with pytest.raises(InputError, match="different genome builds"):
        chromosomes.on_genome(peaks, sizes, A, B)


def test_files_unite_under_the_first_names():
    sizes, names = chromosomes.unite_chromosomes({A: {"chr10": 90, "chr2": 70}}, {B: {"2": 50, "Y": 8}})
    assert list(sizes.items()) == [("chr2", 70), ("chr10", 90), ("Y", 8)]
    assert names[B] == {"2": "chr2", "Y": "Y"}
    assert len(chromosomes.unite_chromosomes({}, {A: {"chr1": 5}, B: {"chrX": 5}})[0]) == 2


@pytest.mark.parametrize(("declared", "reached"), [({B: {"1": 80}}, {}), ({}, {B: {"1": 91}})])
def test_files_of_different_builds_do_not_unite(declared, reached):
    with pytest.raises(InputError, match="different genome builds"):
        chromosomes.unite_chromosomes({A: {"chr1": 90}} | declared, reached)
