import gzip
import re
import struct

import numpy as np
import pandas as pd
import pysam
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dasknet.errors import InputError
from dasknet.readers.sequence import genome
from dasknet.readers.sequence.genome import read_regions, read_sequences
from dasknet.simulate.genome import LETTERS
from dasknet.sources.source import Source

CHROMOSOMES = {"chr1": "ACGTacgtNNRYacgtTTGA" * 5, "chr2": "GGATCCnnAT" * 7 + "C", "chrM": "TTGCA" * 4}
REGIONS = [("chr2", 60, 80), ("1", 3, 47), ("chr9", 0, 3), ("MT", 0, 20), ("chr1", 5, 5), ("chr1", 0, 100)]
EXPECTED = [
    "GGATCCNNATC" + "N" * 9,
    ("ACGTACGTNNNNACGTTTGA" * 3)[3:47],
    "NNN",
    "TTGCA" * 4,
    "",
    "ACGTACGTNNNNACGTTTGA" * 5,
]


def fasta(chromosomes, width=60, end="\n"):
    wrapped = {name: end.join(re.findall(f".{{1,{width}}}", text)) for name, text in chromosomes.items()}
    return "".join(f">{name} a > b{end}{text}{end}" for name, text in wrapped.items()).encode()


def two_bit(chromosomes):
    index, records = b"", b""
    first = 16 + sum(5 + len(name) for name in chromosomes)
    for name, text in chromosomes.items():
        index += struct.pack(f"<B{len(name)}sI", len(name), name.encode(), first + len(records))
        numbers = [len(text)]
        for pattern in ("[^ACGTacgt]+", "[a-z]+"):
            runs = list(re.finditer(pattern, text))
            numbers += [len(runs), *(run.start() for run in runs), *(len(run[0]) for run in runs)]
        codes = np.array([max("TCAG".find(letter), 0) for letter in text.upper() + "T" * (-len(text) % 4)])
        records += struct.pack(f"<{len(numbers) + 1}I", *numbers, 0) + bytes(
            list(codes.reshape(-1, 4) @ [64, 16, 4, 1])
        )
    return struct.pack("<4I", 0x1A412743, 0, len(chromosomes), 0) + index + records


def cut(folder, content, regions=REGIONS):
    (folder / "genome").write_bytes(content)
    table = pd.DataFrame(regions, columns=["chrom", "start", "end"])
    sizes, bases, offsets = read_regions(Source.file(folder / "genome"), table)
    return sizes, [LETTERS[part].tobytes().decode() for part in np.split(bases, offsets[1:-1])]


def bgzip(folder):
    (folder / "plain").write_bytes(fasta(CHROMOSOMES))
    pysam.tabix_compress(str(folder / "plain"), str(folder / "packed"))
    return (folder / "packed").read_bytes()


@pytest.mark.parametrize(
    "write",
    [
        lambda _: fasta(CHROMOSOMES),
        lambda _: b"\xef\xbb\xbf\r\n" + fasta(CHROMOSOMES, 7, "\r\n").rstrip(),
        lambda _: b"".join(gzip.compress(fasta({name: text})) for name, text in CHROMOSOMES.items()),
        bgzip,
        lambda _: two_bit(CHROMOSOMES),
        lambda _: gzip.compress(two_bit(CHROMOSOMES)),
    ],
)
def test_every_format_gives_the_same_bases(tmp_path, write):
    assert cut(tmp_path, write(tmp_path)) == ({"chr1": 100, "chr2": 71, "chrM": 20}, EXPECTED)


@given(st.integers(4, 130), st.integers(1, 120), st.sampled_from(["\n", "\r\n", "\n\n"]))
def test_pieces_may_end_anywhere(tmp_path_factory, piece, width, end):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(genome, "PIECE_BYTES", piece)
        for content in (fasta(CHROMOSOMES, width, end), two_bit(CHROMOSOMES)):
            assert cut(tmp_path_factory.mktemp("genome"), content)[1] == EXPECTED


def test_names_that_are_settled_only_by_the_whole_genome(tmp_path):
    assert cut(tmp_path, fasta({"IX": "AAAA", "X": "CCCC"}), [("chr10", 0, 2), ("chr9", 0, 2)])[1] == ["CC", "AA"]
    assert cut(tmp_path, fasta({"chr1": "AAAA", "1": "CCCC"}), [("chr1", 0, 2), ("1", 0, 2)])[1] == ["AA", "CC"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"<html>404</html>", "not a FASTA"),
        (b">chr1\nACGT\nMEEPQ\n", "chr1 has 'E' at base 6"),
        (b">chr1\nACGT\n>chr1\nACGT\n", "two sequences are called chr1"),
        (gzip.compress(fasta(CHROMOSOMES), mtime=0)[:-20], "cut off"),
        *[(two_bit(CHROMOSOMES)[:length], "cut off") for length in (10, 30, 70, -40, -2)],
    ],
)
def test_faults_are_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        cut(tmp_path, content)


def test_a_genome_is_not_taken_for_promoters(tmp_path):
    (tmp_path / "genome").write_bytes(fasta(CHROMOSOMES))
    names, _, offsets = read_sequences(Source.file(tmp_path / "genome"), 100)
    assert (names, offsets.tolist()) == (list(CHROMOSOMES), [0, 100, 171, 191])
    with pytest.raises(InputError, match=r"chr1 is over 99 bases.*--genome"):
        read_sequences(Source.file(tmp_path / "genome"), 99)


def test_a_public_two_bit_file(data, tmp_path):
    name = "gi|157704452|ref|AC_000143.1|"
    found = cut(tmp_path, (data / "formats/test.2bit").read_bytes(), [(name, 0, 12)])
    assert found == ({name: 100}, ["TGATGGAAGAAT"])
