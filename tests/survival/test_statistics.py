"""Curves, tests and models against statsmodels, SciPy and scikit-learn."""

import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.cluster import KMeans
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight, survdiff
from statsmodels.stats.multitest import multipletests

from dasknet.survival.association import association
from dasknet.survival.cox import fit_cox
from dasknet.survival.follow_up import FollowUp
from dasknet.survival.kaplan_meier import kaplan_meier
from dasknet.survival.kmeans import patient_groups
from dasknet.survival.log_rank import holm, log_rank
from dasknet.survival.random_signatures import null_size, random_p_value, random_statistics, start_draws

seeds = st.integers(0, 2**32)


def tied_follow_up(random, patients=80):
    return FollowUp(np.sort(random.integers(1, 15, patients)).astype(float), random.random(patients) < 0.6)


@given(seeds)
def test_log_rank_equals_statsmodels_with_tied_times(seed):
    random = np.random.default_rng(seed)
    follow_up, labels = tied_follow_up(random), random.integers(0, 4, (2, 80))
    expected = [survdiff(follow_up.time, follow_up.event, row) for row in labels]
    np.testing.assert_allclose(np.transpose(log_rank(follow_up, labels)), expected, rtol=1e-8)


def test_a_group_that_is_never_at_risk_costs_no_degree_of_freedom():
    follow_up = FollowUp(np.arange(1.0, 11), np.arange(10) > 1)
    labels = np.array([2, 2, 0, 0, 1, 0, 1, 0, 1, 1])
    np.testing.assert_allclose(log_rank(follow_up, labels), survdiff(follow_up.time[2:], np.ones(8), labels[2:]))
    assert np.isnan(log_rank(follow_up, (labels == 2).astype(int))[1])
    assert np.isnan(log_rank(FollowUp(follow_up.time, np.zeros(10, bool)), labels)[1])


@given(seeds)
def test_curves_equal_statsmodels_and_intervals_equal_scipy(seed):
    follow_up = tied_follow_up(np.random.default_rng(seed))
    curve, expected = kaplan_meier(follow_up), SurvfuncRight(follow_up.time, follow_up.event)
    at_events = curve["events"] > 0
    np.testing.assert_allclose(curve["survival"][at_events], expected.surv_prob, atol=1e-12)
    np.testing.assert_array_equal(curve["at_risk"][at_events], expected.n_risk)
    inside = (curve["survival"] > 0) & (curve["survival"] < 1)
    with warnings.catch_warnings(action="ignore"):
        sample = stats.CensoredData.right_censored(follow_up.time, ~follow_up.event)
        interval = stats.ecdf(sample).sf.confidence_interval(method="log-log")
    np.testing.assert_allclose(curve["lower"][inside], interval.low.evaluate(curve["time"][inside]))
    np.testing.assert_allclose(curve["upper"][inside], interval.high.evaluate(curve["time"][inside]))


@given(seeds)
def test_cox_equals_statsmodels_with_tied_times(seed):
    random = np.random.default_rng(seed)
    follow_up = tied_follow_up(random)
    terms = np.array([random.normal(60, 10, 80), random.random(80) < 0.4, random.normal(follow_up.time / 5)])
    fit, expected = fit_cox(follow_up, terms), PHReg(follow_up.time, terms.T, follow_up.event, ties="efron").fit()
    np.testing.assert_allclose(fit.coefficients, expected.params, atol=1e-7)
    np.testing.assert_allclose(fit.errors, expected.bse, rtol=1e-4)


def test_cox_leaves_out_only_the_terms_without_an_estimate():
    random = np.random.default_rng(0)
    follow_up, age = tied_follow_up(random), random.normal(size=80)
    spared = ~follow_up.event & (random.random(80) < 0.4)
    fit = fit_cox(follow_up, np.array([age, spared, np.ones(80)], float))
    others = PHReg(follow_up.time[~spared], age[~spared, None], follow_up.event[~spared], ties="efron").fit()
    np.testing.assert_allclose(fit.coefficients, [others.params[0], np.nan, np.nan], atol=1e-6)
    assert np.isnan(fit_cox(follow_up, np.array([age, 2 * age])).coefficients).all()


def test_holm_equals_statsmodels():
    p_values = np.array([0.04, np.nan, 0.001, 0.03, 0.6, 0.7])
    known = ~np.isnan(p_values)
    np.testing.assert_allclose(holm(p_values)[known], multipletests(p_values[known], method="holm")[1])
    assert np.isnan(holm(p_values)[1])


def test_association_is_chi_square_for_large_counts_and_exact_for_small():
    random = np.random.default_rng(0)
    large = np.array([[30, 10, 8], [12, 20, 9], [0, 0, 0], [15, 15, 14]])
    np.testing.assert_allclose(association(large, random), stats.chi2_contingency(large[[0, 1, 3]])[:2])
    small = np.array([[1, 0, 0], [12, 20, 3], [2, 15, 9]])
    tables = stats.random_table(small.sum(axis=1), small.sum(axis=0)).rvs(50_000, random_state=random)
    expected = stats.contingency.expected_freq(small)
    statistic, p_value = association(small, random)
    exact = (((tables - expected) ** 2 / expected).sum(axis=(1, 2)) >= statistic - 1e-9).mean()
    assert p_value == pytest.approx(exact, abs=0.003)
    assert np.isnan(association(np.array([[3, 0], [4, 0]]), random)[1])


@pytest.mark.parametrize("genes", [6, 300])
def test_k_means_settles_as_well_as_scikit_learn(genes):
    def within(points, labels):
        return sum(((points[labels == k] - points[labels == k].mean(axis=0)) ** 2).sum() for k in set(labels))

    ratios = []
    for seed in range(5):
        random = np.random.default_rng(seed)
        points = random.normal(size=(150, 3)) @ random.normal(size=(3, genes)) + random.normal(size=(150, genes))
        labels = patient_groups(points.T.astype(np.float32), start_draws(seed, 4))
        centres = np.array([points[labels == k].mean(axis=0) for k in range(4)])
        np.testing.assert_array_equal(labels, ((points[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1))
        ratios.append(within(points, labels) / KMeans(4, n_init=10, random_state=0).fit(points).inertia_)
    assert np.mean(ratios) < 1.01


def test_k_means_with_fewer_kinds_of_patient_than_groups():
    kinds = np.arange(30) % 2
    labels = patient_groups(np.tile(2 * kinds - 1, (5, 1)).astype(np.float32), start_draws(0, 4))
    assert len(set(labels)) == len(set(zip(labels, kinds, strict=True))) == 2


def test_p_values_are_uniform_for_a_size_far_from_its_rung():
    random = np.random.default_rng(1)
    follow_up = tied_follow_up(random, 100)
    expression = random.normal(size=(400, 100)) + np.outer(random.normal(0, 0.08, 400), follow_up.time - 7)
    expression = stats.zscore(expression, axis=1).astype(np.float32)
    assert null_size(41, 400) == 43
    null, own = (random_statistics(expression, follow_up, size, range(500), 4, 0) for size in (43, 41))
    p_values = np.array([random_p_value(statistic, null) for statistic in own])
    assert (own > stats.chi2.isf(0.05, 3)).mean() > 0.9
    assert 0.02 < (p_values <= 0.05).mean() < 0.085
    assert p_values.mean() == pytest.approx(0.5, abs=0.05)
