import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dasknet import InputError
from dasknet.readers.expression.samples import read_samples
from dasknet.readers.tables.times import parse_times
from dasknet.sources.source import Source

UNITS = {"min": 1, " minutes": 1, "h": 60, " H": 60, "hrs": 60, " d": 1440}


@given(st.lists(st.tuples(st.integers(0, 400), st.sampled_from(list(UNITS))), min_size=1), st.sampled_from(".,"))
def test_units_become_minutes(times, mark):
    cells = [f"{quarters / 4:g}{unit}".replace(".", mark) for quarters, unit in times]
    minutes, has_units = parse_times(pd.Series(["0", *cells]), Source("sheet"))
    assert has_units
    assert minutes.tolist() == [0, *(quarters / 4 * UNITS[unit] for quarters, unit in times)]


def test_the_sheet_follows_the_matrix(saved, notes):
    samples = read_samples(saved("Sample;Time (h);notes\nb;1,5;x\na;0;y\n"), ["a", "c", "b"])
    assert samples.to_dict("index") == {"a": {"condition": "all", "time": 0}, "b": {"condition": "all", "time": 90}}
    assert samples.attrs["minutes"]
    assert notes[0].endswith("does not list: c.")
    assert not read_samples(saved("sample,time\na,5\n"), ["a"]).attrs["minutes"]


@pytest.mark.parametrize("header", ["condition\n", "Samples\nsample\tcondition\n", "id\tcondition\n"])
def test_a_condition_called_control(saved, header):
    assert list(read_samples(saved(header + "a\tcontrol\nb\tko\n"), "ab")["condition"]) == ["control", "ko"]


@pytest.mark.parametrize("control", ["TRUE,FALSE,yes,", ",wt,,wt", "wt,wt,wt,wt", "NA,a,NA,c"])
def test_controls_come_from_the_same_batch(saved, control):
    rows = zip("abcd", ["wt", "ko"] * 2, "1122", control.split(","), strict=True)
    samples = read_samples(saved("sample,condition,batch,control\n" + "\n".join(map(",".join, rows))), "abcd")
    assert list(samples["control"]) == [(), ("a",), (), ("c",)]
    assert list(samples["is_control"]) == [True, False, True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sample,time\na,3h\nb,5\n", "line 3: the time 5 lacks the unit"),
        ("sample,time\na,3h\nb,late\n", "line 3: 'late' is not a time"),
        ("sample,condition\na,wt\nb,\n", "line 3: the condition is missing"),
        ("sample,condition\na,wt\nb,WT\n", "'WT' is nearly the same as 'wt'"),
        ("sample,condition\na,wt\na,ko\n", "several samples are called a"),
        ("sample,condition\na,wt\nc,ko\n", "input.txt: c. Only in the matrix: b"),
        ("sample,condition,control\na,mock,\nb,ko,mok\n", "Did you mean mock"),
    ],
)
def test_faults_are_named(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_samples(saved(text), "ab")


@pytest.mark.parametrize("names", [["#1", "#2"], ["a", "#2"], ["#a", "#b"]])
def test_a_name_may_start_with_a_hash(saved, notes, names):
    rows = "".join(f"{name}\t{name}x\n# a\tcomment\n" for name in names)
    assert list(read_samples(saved(f"sample\tcondition\n{rows}#bad\tko\n"), [*names, "bad"]).index) == names
    assert "start with #: #bad" in " ".join(notes)
