import gzip
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dasknet.errors import InputError
from dasknet.guards.notes import listening
from dasknet.motifs.matrices import prepare
from dasknet.motifs.scanner import Scanner
from dasknet.readers.sequence.motifs import read_motifs
from dasknet.simulate.genome import random_bases, random_motif
from dasknet.sources.source import Source


def lines(rows, labels=None, after="", between="\t"):
    labels = labels or [""] * len(rows)
    return "".join(
        f"{label}{between.join(f'{value:.6f}' for value in row)}{after}\n"
        for label, row in zip(labels, rows, strict=False)
    )


def numbered(rows):
    return [f"{position + 1:02}\t" for position in range(len(rows))]


WRITERS = {
    "jaspar": lambda f: ">MA1.1 ESR1\n" + lines(1000 * f.T, [f"{base} [ " for base in "ACGT"], " ]"),
    "jaspar without letters": lambda f: ">MA1.1\tESR1\n" + lines(1000 * f.T),
    "rows in another order": lambda f: ">ESR1\n" + lines(f.T[[0, 3, 2, 1]], [f"{base} | " for base in "ATGC"]),
    "meme": lambda f: f"MEME version 4\n\nMOTIF MA1.1 ESR1\nletter-probability matrix: w= {len(f)}\n\n" + lines(f),
    "meme log-odds": lambda f: "MEME version 4\nMOTIF ESR1\nlog-odds matrix:\n" + lines(100 * np.log2(4 * f)),
    "transfac": lambda f: "AC M1\nXX\nID V$ER_01\nNA ESR1\nP0 A C G T\n" + lines(1000 * f, numbered(f), " N") + "//\n",
    "homer": lambda f: ">AGGTCA\tESR1(NR)/MCF7-ChIP-Seq/Homer\t6.04\t-1.7e+03\t0\n" + lines(f),
    "hocomoco": lambda f: ">ESR1_HUMAN.H11MO.0.A\n" + lines(1000 * f),
    "hocomoco log-odds": lambda f: ">ESR1.H12CORE.0.P.B\n" + lines(np.log(4 * f)),
    "bits in rows": lambda f: ">ESR1\n" + lines(np.log2(4 * f).T),
    "log-probabilities": lambda f: ">ESR1\n" + lines(np.log(f)),
    "cis-bp": lambda f: "TF\tT1\nTF Name\tESR1\nGene\tG1\nMotif\tM1\nPos\tA\tC\tG\tT\n" + lines(f, numbered(f)),
    "bare, named by the file": lines,
    "csv": lambda f: '"","A","C","G","T"\n' + lines(f, [f'"{i + 1}",' for i in range(len(f))], between=","),
    "decimal commas": lambda f: "A;C;G;T\n" + lines(f, between=";").replace(".", ","),
}


def read(folder, content, name="ESR1.txt"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_motifs(Source.file(folder / name))


@settings(max_examples=15)
@given(st.integers(4, 35), st.integers(0, 1000))
def test_every_format_gives_the_same_motif(tmp_path_factory, width, seed):
    frequencies = 0.96 * random_motif(np.random.default_rng(seed), width) + 0.01
    folder = tmp_path_factory.mktemp("motif")
    for kind, write in WRITERS.items():
        try:
            (motif,) = read(folder, write(frequencies))
        except InputError as error:
            motif = error
        if width == 4 and "could be rows or columns" in str(motif):
            continue
        assert motif.label == "ESR1", kind
        assert np.allclose(motif.frequencies, frequencies, atol=2e-6), kind


def test_every_format_gives_the_same_sites(tmp_path):
    rng = np.random.default_rng(0)
    frequencies, bases = 0.96 * random_motif(rng, 9) + 0.01, random_bases(rng, 200_000)
    motifs = [read(tmp_path, write(frequencies))[0].frequencies for write in WRITERS.values()]
    (sites,) = Scanner(prepare(motifs, "match", 0.42, 1e-4)).sites(bases, np.array([0, len(bases)]))
    starts = [sites.start[sites.motif == motif].tolist() for motif in range(len(motifs))]
    assert len(starts[0]) > 20
    assert starts == [starts[0]] * len(motifs)


def test_log_odds_against_an_uneven_background(tmp_path):
    frequencies = 0.96 * random_motif(np.random.default_rng(0), 12) + 0.01
    (motif,) = read(tmp_path, lines(np.log2(frequencies / [0.32, 0.18, 0.18, 0.32])))
    assert np.allclose(motif.frequencies, frequencies, atol=0.002)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
        lambda text: "# From our lab\n\n" + text.replace("\n", "\n\n"),
    ],
)
@pytest.mark.parametrize("kind", ["jaspar", "meme", "transfac", "homer"])
def test_files_as_they_are_saved(tmp_path, kind, save):
    frequencies = random_motif(np.random.default_rng(0), 7)
    (motif,) = read(tmp_path, save(WRITERS[kind](frequencies)))
    assert motif.label == "ESR1"
    assert np.allclose(motif.frequencies, frequencies, atol=1e-5)


def test_labels_are_unique_and_whatever_is_left_out_is_counted(tmp_path):
    a, b, c = (lines(random_motif(np.random.default_rng(seed), 6)) for seed in range(3))
    text = f">M1 Sox2\n{a}>M2 SOX2\n{b}>M2 SOX2\n{c}>M1 Sox2\n{a}>M3 =A1\n{a}>M4 flat\n{lines(np.ones((6, 4)))}"
    notes = []
    with listening(notes.append):
        motifs = read(tmp_path, f"TF Name\tempty\nPos\tA\tC\tG\tT\n\n{text}")
    assert [motif.label for motif in motifs] == ["=A1", "SOX2_M2", "SOX2_M2_2", "Sox2_M1"]
    assert "left out 2 motifs that are too short or prefer no base (empty, flat)" in notes[0]
    assert "1 exact repeats" in notes[1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (">M1 X\nA [ 1 2 3 ]\nC [ 1 2 3 ]\nG [ 1 2 ]\nT [ 1 2 3 ]", "line 2: .* rows of 2, 3 numbers"),
        (">M1 X\nA [ 1 2 3 ]\nC [ 1 2 3 ]\nG [ 1 2 3 ]", "line 5: .* not the next row"),
        (">M1\n1 0 0 0\n0 1 0 0\n0 x 1 0\n0 0 0 1", "line 4: '0 x 1 0'"),
        (">M1\n1 0 0 0\n0 1 0 0\n0 1 0 0\n>M2", "line 5: M2 has no matrix"),
        ("MEME version 4\nMOTIF X\nletter-probability matrix: w= 3\n1 0 0 0", "1 of its 3 rows"),
        ("MEME version 4\nMOTIF X\nletter-probability matrix:\n" + "0.05 " * 20, "four bases of DNA"),
        ("0 1 0 0\n0 0 1 0\n0 0 0 1\n1 0 0 0", "rows or columns"),
        (">X\n" + "-5 900 3 -2\n7 -1 0 40\n" * 3, "not log-odds"),
        (">X\n" + "1 0 0 0\n" * 201, "limit of 200"),
        (">chr1\nACGTACGT\n>chr2\nACGTA\n", "not motifs"),
        ("<html><body>404</body></html>", "web page"),
        ("gene\tvalue\nTP53\t1\n", "no motif"),
    ],
)
def test_faults_are_named(tmp_path, content, message):
    with pytest.raises(InputError, match=f"ESR1.txt.*{message}"):
        read(tmp_path, content)


@given(st.sampled_from(list(WRITERS)), st.integers(0, 300), st.integers(0, 30), st.text("ACGT>-.e19 \n", max_size=5))
def test_damage_gives_frequencies_or_a_message(tmp_path_factory, kind, start, length, insert):
    text = WRITERS[kind](random_motif(np.random.default_rng(0), 6))
    with suppress(InputError):
        for motif in read(tmp_path_factory.mktemp("motif"), text[:start] + insert + text[start + length :]):
            assert np.allclose(motif.frequencies.sum(axis=1), 1)


def test_jaspar_needs_no_file():
    assert len(read_motifs("jaspar:vertebrates")) == 1019
    assert "MBP1" in [motif.name for motif in read_motifs("jaspar:fungi")]
    with pytest.raises(InputError, match="Did you mean vertebrates"):
        read_motifs("jaspar:vertebrate")
    with pytest.raises(InputError, match="releases are 2014"):
        read_motifs("jaspar1999:plants")


def test_jaspar_is_the_published_collection(data):
    published = read_motifs(Source.file(data / "motifs/JASPAR2024_CORE_vertebrates_non-redundant_pfms_transfac.txt"))
    for ours, theirs in zip(read_motifs("jaspar2024:vertebrates"), published, strict=True):
        assert (ours.label, ours.id) == (theirs.label, theirs.id)
        assert np.allclose(ours.frequencies, theirs.frequencies, atol=0.01)


@pytest.mark.parametrize(
    ("name", "count", "label", "consensus"),
    [
        ("HOCOMOCOv11_core_pcms_HUMAN_mono.txt", 401, "AHR", "GTTGCGTGC"),
        ("HOCOMOCOv11_full_pwms_HUMAN_mono.txt", 769, "AHR", "GTTGCGTGC"),
        ("HOMER_vertebrates_known.motifs", 364, "AP-1", "ATGACTCATC"),
        ("JASPAR2016_pfm_vertebrates.txt", 519, "Arnt", "CACGTG"),
        ("tangermeme_test.meme", 12, "MEOX1_homeodomain_1", "GCTAATTAAC"),
        ("biopython/Arnt.sites", 1, "ARNT", "CACGTG"),
        ("biopython/MA0056.1.transfac", 1, "MZF1", "TGGGGA"),
        ("biopython/REB1.pfm", 1, "REB1", "GTTACCCGG"),
        ("biopython/SRF.pfm", 1, "SRF", "GCCCATATATGG"),
        ("biopython/fourcolumns.pfm", 8, "fourcolumns_8", "CCAAAAAACTT"),
        ("biopython/fourrows.pfm", 8, "fourrows_4", "TCTAGA"),
        ("biopython/meme.out", 1, "meme", "CTCAATCGTA"),
        ("biopython/minimal_test.meme", 3, "KRP", "TGTGATCGAGGTCACACTT"),
        ("biopython/transfac.dat", 2, "motif2", "ACCAGAGGTT"),
        ("universalmotif/cisbp.txt", 2, "ANT_M2631_1.02", "CACAGATCCCGAGG"),
        ("universalmotif/hocomoco.txt", 1, "motif1", "TATTAATCAA"),
        ("universalmotif/meme_full.txt", 3, "meme_full_3", "CACAAAAAAAA"),
        *[(f"universalmotif/{name}.txt", 5, "motif1", "TATTAATCAA") for name in ("homer", "jaspar", "transfac")],
        ("universalmotif/meme_minimal.txt", 5, "motif1", "TATTAATCAA"),
        ("../yeast/cisbp.meme", 282, "ABF1_M00001_2.00", "TTATCACT"),
    ],
)
def test_public_files(data, name, count, label, consensus):
    motifs = {motif.label: motif.frequencies for motif in read_motifs(Source.file(data / "motifs" / name))}
    assert len(motifs) == count
    assert "".join("ACGT"[base] for base in motifs[label].argmax(axis=1)) == consensus


def test_hocomoco_log_odds_are_its_counts_but_for_its_pseudocount(data):
    counts, log_odds = (
        {motif.id: motif.frequencies for motif in read_motifs(Source.file(data / "motifs" / name))}
        for name in ("HOCOMOCOv11_core_pcms_HUMAN_mono.txt", "HOCOMOCOv11_full_pwms_HUMAN_mono.txt")
    )
    assert np.median([np.abs(counts[name] - log_odds[name]).max() for name in counts.keys() & log_odds.keys()]) < 0.015
