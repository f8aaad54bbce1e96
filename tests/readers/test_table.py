import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dasknet import InputError
from dasknet.readers.tables.roles import called
from dasknet.readers.tables.table import numbers, read_table
from dasknet.sources.source import Source
from dasknet.store.tsv import write_tsv

CLEAN = [["s1", "wild type", "0"], ["s2", "müller, 37 °C", "1.5"], ["s3", "ko", "12"]]
TABS = "sample\tcondition\ttime\n" + "".join("\t".join(row) + "\n" for row in CLEAN)
SHEETS = {
    "tabs": TABS,
    "bom and crlf": "\ufeff" + TABS.replace("\n", "\r\n"),
    "old mac": TABS.replace("\n", "\r"),
    "utf-16": TABS.encode("utf-16"),
    "windows": TABS.encode("cp1252"),
    "gzip": gzip.compress(TABS.encode()),
    "titles": "My study, 2024\nExported:\tMonday\n\n# by hand\n" + TABS,
    "commented header": "#" + TABS,
    "empty rows and columns": "\t\t\t\t\n" + "".join(f"\t{line}\t\n\n" for line in TABS.splitlines()),
    "semicolons": "sep=;\n" + TABS.replace("\t", ";").replace("1.5", "1,5"),
    "write.csv": '"","sample","condition","time"\n'
    + "".join(f'"{at + 1}","{a}","{b}",{c}\n' for at, (a, b, c) in enumerate(CLEAN)),
    "write.table": '"sample" "condition" "time"\n'
    + "".join(f'"{at + 1}" "{a}" "{b}" {c}\n' for at, (a, b, c) in enumerate(CLEAN)),
    "padded": TABS.replace("\t", " \t ").replace("sample", "Sample").replace("time", "TIME"),
}


def check_clean(source):
    table = read_table(source, ["sample", "condition", "time"])
    assert list(table.columns) == ["sample", "condition", "time"]
    assert table[["sample", "condition"]].to_numpy().tolist() == [row[:2] for row in CLEAN]
    assert numbers(table, "time", source).tolist() == [0, 1.5, 12]


@pytest.mark.parametrize("name", SHEETS)
def test_a_sheet_is_the_same_however_it_was_saved(saved, name):
    check_clean(saved(SHEETS[name]))


def test_workbooks_parquet_and_frames(tmp_path):
    frame = pd.DataFrame(CLEAN, columns=["sample", "condition", "time"]).astype({"time": float})
    frame.to_excel(tmp_path / "a.xlsx", index=False, startrow=2, startcol=1)
    frame.set_index("sample").to_parquet(tmp_path / "a.parquet")
    check_clean(Source.file(tmp_path / "a.xlsx"))
    check_clean(Source.file(tmp_path / "a.parquet"))
    for given_frame in (frame, frame.set_index("sample"), frame.set_axis([7, 3, 9]), frame.astype("category")):
        check_clean(Source("frame", frame=given_frame))


cell = st.text("abXY019 ,;\"'-\u00e9\u00b5\u03b1\u2212\n", min_size=1, max_size=8).map(lambda text: f"w{text}z")


@given(
    st.lists(st.lists(cell, min_size=3, max_size=3), min_size=1, max_size=6),
    st.sampled_from("\t,;"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([1, 90]),
)
def test_what_the_csv_module_writes_is_read_back(saved, rows, separator, quoting, encoding, repeats):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([["a", "b", "c"], *rows * repeats])
    assert read_table(saved(text.getvalue().encode(encoding))).to_numpy().tolist() == rows * repeats


@given(st.binary(min_size=1) | st.text('ab1.,;\t\n"# ', min_size=1), st.booleans())
def test_any_content_is_a_table_or_an_input_error(saved, content, header):
    try:
        table = read_table(saved(content), header=header)
    except InputError:
        return
    assert table.size


def test_missing_cells_but_not_identifiers(saved):
    table = read_table(saved("gene\tlabel\nNA\tNA\nnan\t#N/A\nNAN\t\nx\tNone\n"))
    assert list(table["gene"]) == ["NA", "nan", "NAN", "x"]
    assert table["label"].isna().tolist() == [True, True, True, False]
    assert called(table.columns, ["name", "LABEL"]) == ["label"]


def test_headerless_rows_may_differ_in_length(saved):
    table = read_table(saved("# sizes\n" + "chr1 10\n" * 300 + "chr2  20 x\n"), header=False)
    assert table.iloc[-1].tolist() == ["chr2", "20", "x"]
    assert table.index[-1] == 302


def test_our_own_tables_read_back(tmp_path):
    frame = pd.DataFrame({"=name": ["=SUM(A1)", "@x", "-a", "'tis", "RXRA::VDR", "<script>"], "b": "x"})
    write_tsv(frame, tmp_path / "a.tsv")
    assert read_table(Source.file(tmp_path / "a.tsv")).to_dict("list") == frame.to_dict("list")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<!DOCTYPE html><html>404</html>", "web page"),
        (" \n\n", "empty"),
        ("sample\ttime\n", "no rows"),
        ("sample\ttime\ttime\na\t1\t2\n", "several columns are called time"),
        ("sample,time\na,1\nb,2\nc,3,4\n", "line 4: 3 fields"),
        ('sample,time\na,1\n"b,2\n', "line 3: a quote"),
        ("smaple\ttime\na\t1\n", "Did you mean smaple"),
        (bytes(range(256)), "not a text file"),
        (b"PK\x03\x04 cut off", "damaged workbook"),
        (b"PAR1 cut off", "damaged Parquet"),
    ],
)
def test_faults_are_named(saved, content, message):
    with pytest.raises(InputError, match=f"input.txt.*{message}"):
        read_table(saved(content), ["sample"])


def column_of(saved, cells, separator="\t"):
    source = saved(f"name{separator}x\n" + "".join(f"n{separator}{cell}\n" for cell in cells))
    return numbers(read_table(source), "x", source)


@given(
    st.lists(st.integers(-(10**10), 10**10), min_size=1, max_size=8),
    st.sampled_from([("", "."), ("", ","), (",", "."), (".", ","), (" ", ","), ("'", ".")]),
    st.sampled_from("\t;"),
)
def test_numbers_in_any_locale(saved, cents, marks, separator):
    cells = [f"{cent / 100:,.2f}".translate({ord(","): marks[0], ord("."): marks[1]}) for cent in cents]
    np.testing.assert_array_equal(column_of(saved, cells, separator), np.array(cents) / 100)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["12", "1,234"], "line 3, column x: 1,234 is ambiguous"),
        (["824", "5.598"], "5.598 is ambiguous"),
        (["1.234", "1,234"], "ambiguous"),
        (["1.5", "2.5", "3,5"], "line 4.*one decimal mark"),
        (["1", "2x"], "line 3, column x: '2x' is not a number"),
        (["inf"], "not a finite number"),
    ],
)
def test_doubtful_numbers_are_not_guessed(saved, cells, message):
    with pytest.raises(InputError, match=message):
        column_of(saved, cells)
