import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dasknet import InputError
from dasknet.guards.notes import listening
from dasknet.readers.cohorts.clinical import read_clinical
from dasknet.sources.source import Source

COHORT = Source("cohort.tsv")


def read(columns, event="event", **options):
    table = pd.DataFrame({"sample": list("abcd"), "time": [4, 3, 2, 1], event: [1, 0, 0, 1]} | columns)
    return read_clinical(Source("clinical", frame=table), "time", event, **options)


@given(
    st.lists(st.sampled_from([0, 1, None]), min_size=4, max_size=4),
    st.sampled_from([("0", "1"), ("0.0", "1.0"), ("FALSE", "TRUE"), ("0:LIVING", "1:DECEASED"), ("Alive", "dead")]),
    st.sampled_from([None, "NA", "[Not Available]", "unknown"]),
)
def test_every_spelling_of_events_gives_the_same(events, words, unknown):
    clinical = read({"event": ["0", *(unknown if event is None else words[event] for event in events[1:])]})
    np.testing.assert_array_equal(clinical.outcomes.event, np.array([0, *events[1:]], float))


@pytest.mark.parametrize(
    ("column", "cells", "value"),
    [("event", [2, 1, 1, 2], "2"), ("censored", [0, 1, 1, 0], "0"), ("event", list("DCOD"), "d")],
)
def test_ambiguous_events_need_their_value_named(column, cells, value):
    with pytest.raises(InputError, match="--event-values"):
        read({column: cells}, column)
    assert list(read({column: cells}, column, event_values=[value]).outcomes.event) == [1, 0, 0, 1]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"time": [1, -2, 3, 4]}, {}, "column time: the time -2 is negative"),
        ({"time": ["1", "2", "soon", "4"]}, {}, "'soon' is not a number"),
        ({}, {"event_values": ["dead"]}, "has no dead. It holds 0, 1"),
        ({"age": [1, 2, 3, 4]}, {"covariates": ["ages"]}, "Did you mean age"),
        ({"age": ["50", "60", "70", ">89"]}, {"covariates": ["age"]}, "'>89' is not a number"),
        ({"age": [1, 1, 1, 1]}, {"covariates": ["age"]}, "does not vary"),
        ({}, {"covariates": ["time"]}, "is the outcome"),
    ],
)
def test_faults_are_named(columns, options, message):
    with pytest.raises(InputError, match=message):
        read(columns, **options)


def test_text_covariates_are_compared_with_the_most_common_value():
    clinical = read({"ER Status": ["Pos", "pos.", "Neg", "Unknown"]}, covariates=["er_status"])
    assert list(clinical.covariates) == ["ER Status Neg vs Pos"]
    np.testing.assert_array_equal(clinical.covariates.iloc[:, 0], [0, 0, 1, np.nan])
    assert list(clinical.features["ER Status"].dropna()) == ["Pos", "Pos", "Neg"]


def test_patients_without_follow_up_are_counted():
    clinical, notes = read({"time": [4, None, 0, 0], "array_id": list("wxyz")}), []
    with listening(notes.append):
        assert list(clinical.lines_of(list("vwxyz"), COHORT).index) == ["z", "w"]
    assert "not in clinical: v" in notes[1]
    assert "2 patients with no follow-up: x, y" in notes[2]


def test_a_repeated_patient_must_agree_with_itself():
    assert len(read({"sample": list("abba"), "time": [1, 2, 2, 1]}).lines_of(["a", "b"], COHORT)) == 2
    with pytest.raises(InputError, match="b is on an earlier line with other values"):
        read({"sample": list("abbd")}).lines_of(["a", "b"], COHORT)


def test_a_row_counter_is_not_taken_for_numbered_patients():
    with pytest.raises(InputError, match="both sample and patient_id could name"):
        read({"sample": [1, 2, 3, 4], "patient_id": [4, 3, 2, 1]}).lines_of(list("1234"), COHORT)


def test_a_cbioportal_file(tmp_path):
    lines = ["#Identifier\tStatus\tMonths", "#STRING\tSTRING\tNUMBER", "#1\t1\t1", "PATIENT_ID\tOS_STATUS\tOS_MONTHS"]
    (tmp_path / "c.txt").write_text("\n".join([*lines, "P-1\t1:DECEASED\t4.5", "P-2\t0:LIVING\t[Not Available]"]))
    clinical = read_clinical(Source.file(tmp_path / "c.txt"), "os_months", "os_status")
    np.testing.assert_array_equal(clinical.outcomes, [[4.5, 1], [np.nan, 0]])
    assert clinical.names == ["P-1", "P-2"]
