import gzip
from itertools import pairwise

import numpy as np
import pysam
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dasknet import InputError
from dasknet.readers.chip import alignments, bgzf, read_lines
from dasknet.readers.chip.reads import ReadFile
from dasknet.sources.source import Source

HEADER = {"SQ": [{"SN": "chr1", "LN": 10**6}, {"SN": "chr2", "LN": 10**6}]}
TWO_READS = [("chr1", 100000, 100036, "+"), ("chr2", 5, 41, "-")]


def usable(path, min_mapq=10):
    file = ReadFile(Source.file(path))
    rows = [row for batch in file.batches(min_mapq) for row in zip(*(c.tolist() for c in batch), strict=True)]
    names = list(file.chromosomes)
    return [(names[c], start, end, "pair" if pair else "+-"[reverse]) for c, start, end, reverse, pair in rows], file


def from_text(folder, content):
    (folder / "reads").write_bytes(content.encode() if isinstance(content, str) else content)
    return usable(folder / "reads")[0]


def by_pysam(path):
    rows = []
    for read in pysam.AlignmentFile(str(path)):
        if read.flag & 0xB04 or read.mapping_quality < 10:
            continue
        start, end, length = read.reference_start, read.reference_end, abs(read.template_length)
        if not read.is_paired:
            rows.append((read.reference_name, start, end, "+-"[read.is_reverse]))
        elif read.is_proper_pair and not read.is_read2 and 0 < length <= 2000:
            limits = (max(end - length, 0), end) if read.is_reverse else (start, start + length)
            rows.append((read.reference_name, *limits, "pair"))
    return rows


def write_alignments(path, mode, rows):
    with pysam.AlignmentFile(str(path), mode, header=HEADER) as file:
        for chrom, start, flag, mapq, cigar, template in rows:
            line = f"r\t{flag}\t{chrom}\t{start}\t{mapq}\t{cigar}\t=\t1\t{template}\t*\t*\tNM:i:0"
            file.write(pysam.AlignedSegment.fromstring(line, file.header))
    return path


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["chr1", "chr2"]),
            st.integers(1, 900_000),
            st.sampled_from([0, 16, 4, 256, 512, 1024, 2048, 99, 147, 83, 163, 65, 73]),
            st.sampled_from([0, 9, 10, 60, 255]),
            st.sampled_from(["50M", "5S20M3D9M2I4M", "3H10=1X400N300M"]),
            st.integers(-2500, 2500),
        )
    )
)
def test_bam_and_sam_agree_with_pysam(tmp_path_factory, rows):
    for mode in ("wb", "w"):
        path = write_alignments(tmp_path_factory.getbasetemp() / "alignments", mode, rows)
        found, file = usable(path)
        assert found == by_pysam(path)
        assert file.total == len(found) + file.dropped.total()


@given(
    st.lists(
        st.tuples(st.sampled_from(["1", "chrUn_x.1", "a#1"]), st.integers(0, 2**31 - 99), st.sampled_from("+-")),
        min_size=1,
    ),
    st.sampled_from("\t ,"),
    st.sampled_from(["\n", "\r\n", "\n\n", "\n# comment\n"]),
)
def test_written_bed_comes_back(tmp_path_factory, rows, separator, ending):
    reads = [(chrom, start, start + 36, strand) for chrom, start, strand in rows]
    lines = [separator.join(map(str, [*read[:3], "N", 0, read[3]])) for read in reads]
    assert from_text(tmp_path_factory.getbasetemp(), ending.join(lines)) == reads


@given(st.lists(st.sampled_from(["chr1", "\t", "\t", "\n", "7", "99999999999", "-", "+", '"', " ", "\r", "é", "\1"])))
def test_any_text_is_read_or_refused(tmp_path_factory, parts):
    try:
        reads = from_text(tmp_path_factory.getbasetemp(), "chr1\t1\t9\tN\t0\t+\n" + "".join(parts))
    except InputError:
        return
    assert reads[0] == ("chr1", 1, 9, "+")
    assert all(0 <= start < end for _, start, end, _ in reads)


@pytest.mark.parametrize(
    "text",
    [
        "track name=x\nchr1\t100000\t100036\tN\t1000\t+\nchr2\t5\t41\t\t1000\t-",
        '\ufeff"space","start","end","strand"\r\n"chr1",1e+05,100036,"+"\r\n"chr2",5,41,"-"\r\n',
        "\ufeffchr1\t100000\t100036\t+\nchr2\t5\t41\t-\n",
        "chr1  100000  100036  a  0  +\nchr2  5  41  b  0  -\n",
        "chr1\t100000\t100036\ta/1\t9\t+\nchr1\t100200\t100236\ta/2\t9\t-\nchr2\t5\t41\tb/1\t9\t-\n",
        gzip.compress(
            b"chr1\t100000\t100036\ta\t0\t+\t1\t2\t0\t1\t36\t0\nchr2\t5\t41\tb\t0\t-\t1\t2\t0\t1\t36\t0\n", mtime=0
        ),
    ],
)
def test_bed_as_users_save_it(tmp_path, text):
    assert from_text(tmp_path, text) == TWO_READS


def test_pairs_count_once_in_both_kinds_of_bedpe(tmp_path):
    whole = "chr1\t250\t300\tchr1\t100\t150\ta\t9\t-\t+\nchr1\t1\t5\tchr2\t7\t9\tb\t9\t+\t-\n"
    whole += ".\t-1\t-1\tchr1\t1\t5\tc\t0\t.\t+\n"
    assert from_text(tmp_path, whole) == from_text(tmp_path, "chr1\t100\t300\n") == [("chr1", 100, 300, "pair")]


def test_lines_and_records_may_straddle_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(read_lines, "PIECE_BYTES", 50)
    monkeypatch.setattr(alignments, "BUFFER_BYTES", 37)
    rows = [("chr1", start, 16, 30, "50M", 0) for start in range(1, 40)]
    for mode in ("wb", "w"):
        path = write_alignments(tmp_path / mode, mode, rows)
        assert usable(path)[0] == by_pysam(path)
    with pytest.raises(InputError, match="line 33"):
        from_text(
            tmp_path, "# reads\n" + "chr1\t1\t9\tN\t0\t+\n" * 15 + "\n" + "chr1\t1\t9\tN\t0\t+\n" * 15 + "chr1\t1"
        )


def test_a_cut_off_bam_is_an_error_wherever_it_is_cut(tmp_path):
    starts = np.random.default_rng(0).integers(1, 900_000, 4000)
    whole = write_alignments(tmp_path / "whole", "wb", [("chr1", s, 0, 30, "50M", 0) for s in starts]).read_bytes()
    block, end = whole.rindex(bgzf.END[:14], 0, -28), bgzf.END
    in_record = gzip.compress(gzip.decompress(whole)[:-9]) + end
    for content in (whole[:30], whole[:block], whole[: block + 99], whole[:-28], whole[: block + 99] + end, in_record):
        with pytest.raises(InputError, match=r"reads: .*cut off"):
            from_text(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("@read1\nACGT\n+\nIIII\n", "not aligned"),
        ("chr1\t1\t9\rchr1\t2\t9\r", "carriage returns"),
        (b"CRAM\3\0", "samtools"),
        (b"\x26\xfc\x8f\x88\4\0", "not reads"),
        ("<html><body>Not found</body></html>", "line 1"),
        ("chr1\t9\t5\tN\t0\t+\n", "runs from 9 to 5"),
        (gzip.compress(b"chr1\t1\t9\n" * 99, mtime=0)[:-9], "cut off"),
        ("r\t0\tchr1\t5\t30\t4M\t*\t0\t0\tACGT\tIIII\nr\t0\tchr1\t5\t30\t4M\t*\t0\t0\tAC", "line 2"),
    ],
)
def test_other_files_are_refused_for_their_reason(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        from_text(tmp_path, content)


def test_real_files(data):
    for name in ("er/reads_chr22/B90_I.bam", "formats/tiny.sam.gz"):
        assert usable(data / name)[0] == by_pysam(data / name)
    reads = usable(data / "formats/Treatment_tags_chr21_sort.bed.gz")[0]
    assert (len(reads), reads[0]) == (40_000, ("chr21", 9721412, 9721447, "+"))


@pytest.mark.parametrize("first", [". -1 -1 chr1 7 43", "chr1 7 43 . -1 -1", ". -1 -1 . -1 -1"])
def test_bedpe_may_start_with_an_unmapped_mate(tmp_path, first):
    text = f"{first} a 0 . +\nchr1 100 136 chr1 264 300 b 60 + -\n".replace(" ", "\t")
    assert from_text(tmp_path, text) == [("chr1", 100, 300, "pair")]


@pytest.mark.parametrize(
    ("lengths", "kind"),
    [(range(120, 420, 3), "pair"), (range(50, 200, 2), "pair"), ([*range(30, 76), *[76] * 30], "+"), ([150] * 9, "+")],
)
def test_chromap_writes_pairs_and_reads_alike(tmp_path, lengths, kind):
    text = "".join(f"chr1\t1000\t{1000 + length}\tN\t60\t+\t1\n" for length in lengths)
    assert from_text(tmp_path, text) == [("chr1", 1000, 1000 + length, kind) for length in lengths]


@pytest.mark.parametrize("block_bytes", [333, 9000])
def test_the_parts_of_a_bam_hold_each_alignment_once_though_records_straddle_blocks(tmp_path, block_bytes):
    rng = np.random.default_rng(block_bytes)
    rows = [("chr1", start, 0, 30, f"{start % 90 + 1}M", 0) for start in rng.integers(1, 900_000, 3000)]
    plain = gzip.decompress(write_alignments(tmp_path / "aligned", "wb", rows).read_bytes())
    with pysam.BGZFile(str(tmp_path / "cut.bam"), "wb") as file:
        for at in range(0, len(plain), block_bytes):
            file.write(plain[at : at + block_bytes])
            file.flush()
    source = Source.file(tmp_path / "cut.bam")
    borders = [0, *np.sort(rng.integers(500, 0.9 * source.size, 12)).tolist(), source.size]
    parts = [alignments.BamPart(source, slice(*span)) for span in pairwise(borders)]
    starts = np.concatenate([batch.start for part in parts for batch in part])
    assert starts.tolist() == [read.reference_start for read in pysam.AlignmentFile(str(tmp_path / "aligned"))]
    assert [part.after for part in parts[:-1]] == [part.first for part in parts[1:]]
