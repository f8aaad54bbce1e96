import numpy as np
import pandas as pd
import pytest

from dasknet import InputError
from dasknet.numerics.design import Design
from dasknet.readers.expression.samples import read_samples
from dasknet.sources.source import Source

FACTORIAL = {"genotype": ["WT"] * 4 + ["K-O"] * 4, "treatment": ["veh", "dex"] * 4, "mouse": [1, 1, 2, 2, 3, 3, 4, 4]}
BOTH = ["genotype", "treatment"]


def design_of(columns, reference=None, contrasts=(), is_ratio=False, **options):
    sheet = pd.DataFrame(columns).rename(index="s{}".format).rename_axis("sample").reset_index()
    samples = read_samples(Source("the sheet", frame=sheet), sheet["sample"], **options)
    return Design.of(samples, is_ratio, reference, "the sheet", contrasts)


def pairs(design):
    return [(one.condition, one.reference, one.is_main) for one in design.comparisons]


def test_an_interaction_is_estimated_within_nested_donors():
    contrast = "extra = (K-O_dex - K-O_veh) - (WT_dex - WT_veh)"
    design = design_of(FACTORIAL, contrasts=[contrast], condition_column=BOTH, adjust_for=["mouse"])
    assert pairs(design) == [("extra", "no change", True)]
    np.testing.assert_allclose(design.comparisons[0].weights, np.array([1, -1, 1, -1, -1, 1, -1, 1]) / 2)
    assert design.replicates.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]


def test_what_donors_confound_is_not_compared():
    design = design_of(FACTORIAL, condition_column=BOTH, adjust_for=["mouse"])
    assert pairs(design) == [("WT_dex", "WT_veh", True), ("K-O_veh", "K-O_dex", False)]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"condition": [*"aabb"]}, [("a", "b", True), ("b", "a", True)]),
        ({"condition": ["PBS", "PBS", "x", "x"]}, [("x", "PBS", True)]),
        ({"condition": [*"aaabbb"], "time": [0, 1, 2] * 2}, [("b", "a", False)]),
        ({"time": [0, 1, 2] * 2}, []),
        ({"condition": [*"abcdefg"]}, [(name, "rest", True) for name in "abcdefg"]),
    ],
)
def test_the_sheet_decides_what_is_compared(columns, expected):
    assert pairs(design_of(columns)) == expected


def test_samples_that_name_their_own_controls_are_paired():
    design = design_of({"condition": [*"ababab"], "control": ["", "s0", "", "s2", "", "s4"]})
    assert len(design.model) - np.linalg.matrix_rank(design.model) == 2
    assert design.replicates.tolist() == [0, 0, 1, 1, 2, 2]


def test_traits_are_removed_from_the_changes():
    age, sex = np.array([31, 45, 52, 38, 61, 70, 55, 66.0]), np.array([*"fmfmmmfm"])
    design = design_of({"condition": ["wt"] * 4 + ["ko"] * 4, "age": age, "sex": sex}, adjust_for=["Age", "sex"])
    effect = np.repeat([0, 2.0], 4)
    values = (5 + effect + 0.1 * age + 3 * (sex == "m"))[None]
    np.testing.assert_allclose(design.changes(values)[0], effect, atol=1e-9)
    assert (values @ design.comparisons[0].weights).item() == pytest.approx(2)
    assert design.summary()[1] == "Design: ko against wt, adjusted for age (continuous) and sex (2 levels)."


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"condition_column": ["treatmnt"]}, "Did you mean treatment"),
        ({"condition_column": ["genotype"], "adjust_for": ["mouse"]}, "cannot be told from mouse"),
        ({"condition_column": ["genotype"], "adjust_for": ["genotype"]}, "gives the conditions"),
        ({"condition_column": ["treatment"], "contrasts": ["dex - vehh"]}, "no condition vehh.*Did you mean veh"),
        ({"condition_column": ["treatment"], "contrasts": ["dex"]}, "add up to 1"),
        ({"condition_column": ["treatment"], "contrasts": ["dex * veh"]}, "write a difference"),
        ({"condition_column": ["treatment"], "contrasts": ["(dex - veh"]}, "write a difference"),
        ({"condition_column": ["treatment"], "contrasts": ["dex - veh + 1"]}, "write a difference"),
        ({"condition_column": ["treatment"], "contrasts": ["dex veh"]}, "write a difference"),
    ],
)
def test_a_design_that_cannot_work_is_explained(options, message):
    with pytest.raises(InputError, match=message):
        design_of(FACTORIAL, **options)
