import numpy as np
import pandas as pd
import pytest

from dasknet import InputError, find_modules
from dasknet.simulate.expression import simulate_expression

STUDY = simulate_expression(800, 16, 12, active=0.34, bound=0.08, noise=0.5, shift=4)
RAISED = set(STUDY.activities.columns[::2])


def analyse(samples, expression=STUDY.expression, binding=STUDY.binding, **options):
    return find_modules(expression, binding, samples=samples, quiet=True, permutations=200, **options)


def differing(results):
    return set(results.differences.query("q_value < 0.05 and difference > 0").regulator)


def test_regulators_raised_by_a_treatment_are_found_despite_batches():
    samples = STUDY.samples.assign(batch=[*"aaaaaabb", *"aabbbbbb"])
    effects = np.random.default_rng(0).normal(0, 2, (800, 1)) * (samples.batch == "b").to_numpy()
    clean, batched = analyse(samples), analyse(samples, STUDY.expression + effects)
    assert differing(batched) == RAISED
    assert set(batched.differences.reference) == {"control"}
    np.testing.assert_allclose(batched.activity, clean.activity, atol=0.1)


def test_log_ratios_are_against_each_samples_own_controls():
    samples = STUDY.samples.assign(condition=["a"] * 8 + ["b"] * 8, control=[1, 1, 0, 0, 0, 0, 0, 0] * 2)
    results, values = analyse(samples), STUDY.expression
    expected = values["S11"] - values[["S09", "S10"]].mean(axis=1)
    np.testing.assert_allclose(results.changes["S11"], expected, atol=1e-4)
    comparisons = set(zip(results.differences.condition, results.differences.reference, strict=True))
    assert comparisons == {("a", "controls"), ("b", "controls"), ("b", "a")}
    assert results.differences.n_gained.isna().equals(results.differences.reference == "controls")


@pytest.mark.parametrize("control", [None, [1, 1, 0, 0, 0, 0] * 2])
def test_no_difference_gives_few_small_p_values(control):
    study = simulate_expression(1000, 12, 100, active=0.5, seed=2)
    samples = study.samples.assign(condition=["a"] * 6 + ["b"] * 6, **({"control": control} if control else {}))
    results = analyse(samples, study.expression, study.binding, max_set_size=1)
    assert (results.differences.p_value < 0.05).mean() <= 0.08  # 5%, and the chance spread of 100 tests
    assert results.differences.q_value.min() > 0.05


def test_a_regulator_of_one_time_course_is_specific_to_it_and_gains_targets():
    study = simulate_expression(800, 30, 12, active=0.34, bound=0.08, noise=0.5, missing_values=0)
    regulator, ratios = study.activities.columns[0], study.expression.sub(study.expression.mean(axis=1), axis=0)
    targets = study.true_edges.query("source == @regulator").target
    ratios.loc[targets, ratios.columns[:15]] = np.random.default_rng(0).normal(0, 0.5, (len(targets), 15))
    samples = study.samples.assign(condition=["a"] * 15 + ["b"] * 15, time=[*range(15)] * 2)
    results = analyse(samples, ratios, study.binding, expression_scale="log-ratio")
    differences = results.differences.set_index("regulator")
    assert differences.active_in[study.activities.columns].tolist() == ["condition", "both", "both", "both"]
    gained = results.target_changes.query("regulator == @regulator and change == 'gained'").target
    assert len(gained) == differences.n_gained[regulator] > 0.4 * len(targets)
    assert gained.isin(targets).mean() > 0.8


def test_against_the_rest_only_what_no_other_condition_has_is_specific():
    study = simulate_expression(500, 105, 6, active=0.5, bound=0.1, noise=0.4, missing_values=0)
    (alone, missing, _), ratios = study.activities.columns, study.expression.sub(study.expression.mean(axis=1), axis=0)
    targets = study.true_edges.groupby("source").target.agg(list)
    for regulator, silent in ((alone, ratios.columns[15:]), (missing, ratios.columns[:15])):
        noise = np.random.default_rng(0).normal(0, 0.4, (len(targets[regulator]), len(silent)))
        ratios.loc[targets[regulator], silent] = noise
    samples = study.samples.assign(condition=np.repeat([*"abcdefg"], 15), time=[*range(15)] * 7)
    results = analyse(samples, ratios, study.binding, expression_scale="log-ratio")
    first = results.differences.query("condition == 'a' and reference == 'rest'").set_index("regulator")
    assert first.active_in[study.activities.columns].tolist() == ["condition", "reference", "both"]
    changes = results.target_changes.query("condition == 'a'")
    for regulator, change in ((alone, "gained"), (missing, "lost")):
        changed = changes.query("regulator == @regulator and change == @change").target
        assert len(changed) == first[f"n_{change}"][regulator] > 0.2 * len(targets[regulator])
        assert changed.isin(targets[regulator]).mean() > 0.8


def test_an_analysis_can_start_from_the_genes_that_rose():
    results = analyse(STUDY.samples, select="up")
    risen = STUDY.true_edges.query("source in @RAISED and weight > 0").target
    assert results.tested_genes.gene.isin(risen).mean() > 0.8
    assert set(results.regulators.regulator[:2]) == RAISED


def test_conditions_without_replicates_are_named():
    samples = pd.DataFrame({"sample": ["S01", "S16"], "condition": ["early", "late"]})
    results = analyse(samples)
    assert results.regulators.stability.isna().all()
    assert any(
        "early has 1, late has 1" in finding and "only against chance" in finding for finding in results.findings
    )


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        (STUDY.samples, {"reference": "contrl"}, "Did you mean control"),
        (STUDY.samples.assign(condition=[*"a" * 8, *"b" * 8], batch=[*"x" * 8, *"y" * 8]), {}, "cannot be told"),
        (STUDY.samples.replace("S01", "XS.01"), {}, r"XS\.01.*S01"),
        (STUDY.samples.assign(condition="all"), {"select": "up"}, "something to compare"),
    ],
)
def test_a_design_that_cannot_work_is_explained(samples, options, message):
    with pytest.raises(InputError, match=message):
        analyse(samples, **options)
