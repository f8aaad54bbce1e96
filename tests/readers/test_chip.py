import numpy as np
import pytest

from dasknet import InputError
from dasknet.readers.chip import sheet as chip
from dasknet.sources.source import Source


@pytest.fixture
def written(tmp_path):
    for name in ("a.bed", "b.bed", "c.bed"):
        (tmp_path / name).write_text("chr1\t1\t9\n")
    (tmp_path / "none.bed").touch()

    def write(text):
        (tmp_path / "sheet.csv").write_text(text)
        return Source.file(tmp_path / "sheet.csv")

    return write


def test_a_sheet_is_sorted_by_time_and_pools_runs(written):
    rows = "late,2h,a.bed,c.bed,\nlate,2h,b.bed,c.bed,\nearly,45min,,,none.bed\n"
    early, late = chip.read_chip_sheet(written("Sample,Time,Reads,Control,Peaks\n" + rows))
    assert (early.time, early.peaks.size, early.in_minutes) == (45, 0, True)
    assert (late.time, [str(s) for s in late.reads], len(late.controls)) == (120, ["a.bed", "b.bed"], 1)


def test_replicates_share_factor_condition_and_time(written):
    rows = "a,1,ER,x,a.bed\nb,1,ER,x,b.bed\nc,1,ER,y,c.bed\nd,1,FOXA1,x,c.bed\n"
    samples = chip.read_chip_sheet(written("sample,time (h),factor,condition,peaks\n" + rows))
    assert [sample.group == ("ER", "x", 60) for sample in samples] == [True, True, False, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sample,factor,reads\na,ER,a.bed\nb,Er,b.bed\n", "'Er' is nearly the same as 'ER'"),
        ("sample,condition,reads\n#1,treated,a.bed\n#2,Treated,b.bed\n", "'Treated' is nearly the same"),
        ("sample,time\na,0\n", "no column called reads or peaks"),
        ("sample,time,reads\na,0,a.bed\nb,1,lost.bam\n", "line 3: lost.bam: no such file"),
        ("sample,time,reads\na,0,a.bed\na,1,b.bed\n", "several samples are called a"),
        ("sample,time,reads\na,0,a.bed\nb,,b.bed\n", "line 3: the time is missing"),
        ("sample,time,reads,peaks\na,0,,\n", "needs either reads or peaks"),
    ],
)
def test_bad_sheets(written, text, message):
    with pytest.raises(InputError, match=message):
        chip.read_chip_sheet(written(text))


def test_controls_go_with_their_reads_or_are_pooled():
    z, a, one, two = (Source(name, f"/data/{name}") for name in ("z.tagAlign.gz", "a.1.bam", "1.bam", "2.bam"))
    samples = chip.samples_of_files([z, a], [one, two])
    assert [(sample.name, sample.controls) for sample in samples] == [("a.1", (two,)), ("z", (one,))]
    assert chip.samples_of_files([z], [one, two])[0].controls == (one, two)


def test_a_matrix_has_times_in_its_column_names(written):
    text = "Geneid,Chr,Start,End,Length,ER_2h_rep1,X30min,0\np,chr1,0,9,9,3,2,1\nq,chr1,20,29,9,NA,2,1\n"
    peaks, samples, counts = chip.read_peak_matrix(written(text))
    assert (len(peaks), [sample.time for sample in samples]) == (1, [0, 30, 120])
    np.testing.assert_array_equal(counts, [[1, 2, 3]])


@pytest.mark.parametrize(("row", "message"), [("chr1,0,9,-2", "negative"), ("chr1,9,0,2", "later end")])
def test_bad_matrices(written, row, message):
    with pytest.raises(InputError, match=f"line 2.*{message}"):
        chip.read_peak_matrix(written(f"chrom,start,end,0min\n{row}\n"))
