import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dasknet import InputError
from dasknet.readers.chip.intervals import read_intervals
from dasknet.sources.source import Source


@pytest.mark.parametrize(
    ("text", "summit", "score"),
    [
        ("chr1\t100000\t100400\n", 100200, np.nan),
        ("chr1\t100,000\t100,400\n", 100200, np.nan),
        ("chr1\t1e+05\t100400\r\n", 100200, np.nan),
        ("browser position chr1:1-9\ntrack name=x\nchr1 100000 100400 a 7\n", 100200, 7),
        ('track name="a b"\nchr1\t100000\t100400\t2.5\n', 100200, 2.5),
        ("chr1\t100000\t100400\ta\t7\t+\t100000\t100400\t0\t1\t400\t0\n", 100200, 7),
        ("chr1\t100000\t100400\ta\t70\t.\t3.5\t9\t8\n", 100200, 3.5),
        ("chr1\t100000\t100400\ta\t70\t.\t3.5\t9\t8\t30\n", 100030, 3.5),
        ("chr1\t100000\t100400\ta\t70\t.\t0\t-1\t-1\t-1\n", 100200, 70),
        ("#chrom\tchromStart\tchromEnd\tname\tscore\nchr1\t100000\t100400\ta\t7\n", 100200, 7),
        ("id;Chr;Start;End;Score\na;chr1;100000;100400;2,5\n", 100200, 2.5),
        ("seqnames,start,end,width\nchr1,100001,100400,400\n", 100200, np.nan),
        (
            "# MACS 3\n# d = 200\n\nchr\tstart\tend\tlength\tabs_summit\tpileup\tfold_enrichment\tname\n"
            "chr1\t100001\t100400\t400\t100031\t20\t3.5\ta\n",
            100030,
            3.5,
        ),
        ("chr\tstart\tend\tlength\tsummit\tfold_enrichment\nchr1\t100001\t100400\t400\t31\t3.5\n", 100030, 3.5),
    ],
)
def test_every_format_gives_the_same_peak(saved, text, summit, score):
    expected = {"chrom": ["chr1"], "start": [100000], "end": [100400], "summit": [summit], "score": [float(score)]}
    pd.testing.assert_frame_equal(read_intervals(saved(text, "peaks")), pd.DataFrame(expected))


@pytest.mark.parametrize("text", ["", "track name=none\n", "# MACS\nchr\tstart\tend\tlength\n"])
def test_a_file_without_peaks_is_empty(saved, text):
    peaks = read_intervals(saved(text, "peaks"))
    assert peaks.empty
    assert peaks["start"].dtype == np.int64


@pytest.mark.parametrize("line", ["chr1\t9\t5", "chr1\t-1\t5", "chr1\tx\t5", "chr1\t7", "chr1\t1.5\t7"])
def test_a_bad_line_is_named(saved, line):
    with pytest.raises(InputError, match="peaks, line 3"):
        read_intervals(saved(f"chr1\t1\t2\nchr1\t3\t4\n{line}\n", "peaks"))


@given(
    st.lists(st.tuples(st.sampled_from(["1", "chrX", "2L"]), st.integers(0, 10**9), st.integers(1, 999)), min_size=1),
    st.sampled_from("\t ,"),
    st.booleans(),
)
def test_written_intervals_come_back(saved, rows, separator, header):
    frame = pd.DataFrame([(c, start, start + n) for c, start, n in rows], columns=["chrom", "start", "end"])
    from_file = read_intervals(saved(frame.to_csv(sep=separator, header=header, index=False), "peaks"))
    pd.testing.assert_frame_equal(from_file.iloc[:, :3], frame)
    pd.testing.assert_frame_equal(read_intervals(Source("frame", frame=frame)), from_file)


def test_real_files_load_whole(data):
    formats = [
        data / "formats" / name for name in ("MCF7_ER_1.bed.gz", "demo.narrowPeak.gz", "test.bed", "test.bedGraph")
    ]
    for path in [*data.glob("er/peaks/[AFW]*"), data / "ctcf/macs3_peaks.narrowPeak", *formats]:
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        starts = [int(line.split()[1]) for line in content.splitlines() if line.startswith(b"chr")]
        assert list(read_intervals(Source.file(path))["start"]) == starts


def test_full_width_digits_do_not_lose_the_summit(tmp_path):
    (tmp_path / "peaks").write_text("chr1\t100\t500\ta\t70\t.\t3.5\t9\t8\t\uff13\uff10\n", "utf-8")
    assert read_intervals(Source.file(tmp_path / "peaks")).summit[0] == 130


def narrow_peaks(count=8):
    return [["chr1", 1000 * n, 1000 * n + 200, n, 50, ".", 7.5, 9, 8, 30] for n in range(1, count + 1)]


def as_text(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(("width", "column"), [(10, 9), (10, 6), (5, 4)])
def test_a_stray_word_among_summits_or_scores_is_named(saved, width, column):
    rows = [row[:width] for row in narrow_peaks()]
    rows[5][column] = "check"
    with pytest.raises(InputError, match=r"line 6.*'check' is not a number"):
        read_intervals(saved(as_text(rows)))


def test_a_word_among_numbered_names_is_a_name(saved):
    rows = narrow_peaks()
    rows[5][3] = "TFF1"
    assert read_intervals(saved(as_text(rows))).summit.tolist() == [row[1] + 30 for row in rows]


def test_a_missing_summit_or_length_affects_only_its_peak(saved):
    rows = [["chr1", 1000 * n + 1, 1000 * n + 200, 200, 1000 * n + 31] for n in range(1, 5)]
    rows[1][3] = rows[2][4] = "NA"
    peaks = read_intervals(saved(as_text([["chr", "start", "end", "length", "abs_summit"], *rows])))
    assert (peaks.summit - 1000 * (peaks.index + 1)).tolist() == [30, 30, 100, 30]


def test_a_column_that_numbers_the_peaks_is_no_summit(saved):
    rows = [["peak", "chrom", "start", "end"], [1, "chr1", 1000, 1200], [2, "chr1", 2000, 2200]]
    assert read_intervals(saved(as_text(rows))).summit.tolist() == [1100, 2100]


def test_thick_start_is_never_the_score(saved):
    rows = [f"chr1 {at}00 {at}90 p {at} + {at % 3 and at * 100} {at}90 0 1 90 0\n" for at in (1, 2, 3)]
    assert list(read_intervals(saved("".join(rows).replace(" ", "\t")))["score"]) == [1, 2, 3]
