import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr

from dasknet.mlsvr.activities.regulons import CROWDING, Regulons
from dasknet.mlsvr.activities.ridge import JointFit, activities


def planted(genes, samples, regulators, density=0.05, seed=0):
    rng = np.random.default_rng(seed)
    binding = (rng.random((genes, regulators)) < density) * rng.choice([1.0, 1.0, -1.0], (genes, regulators))
    truth = rng.normal(size=(samples, regulators))
    return binding @ truth.T + rng.normal(size=(genes, samples)), binding, truth


def test_activities_are_the_ridge_fit_with_its_shrinkage_undone():
    expression, binding, _ = planted(300, 4, 12)
    fit = JointFit.learn(expression, Regulons.of(binding))
    sites = binding * (1 + np.abs(binding).sum(axis=1, keepdims=True)) ** -CROWDING
    centred = sites - np.outer(fit.regulons.background, sites.sum(axis=0))
    columns = centred / np.linalg.norm(centred, axis=0)
    weights = np.linalg.solve(columns.T @ columns + fit.ridge * np.eye(12), columns.T)
    expected = (weights @ expression).T / np.diag(weights @ binding)
    np.testing.assert_allclose(activities(expression, binding).activity, expected, atol=1e-9)


def test_the_less_a_prior_explains_the_more_it_is_shrunk():
    expression, binding, _ = planted(2000, 10, 40)
    noise = np.random.default_rng(1).normal(size=expression.shape)
    ridges = [JointFit.learn(expression + level * noise, Regulons.of(binding)).ridge for level in (0, 20, 200)]
    assert ridges[0] == 1 < ridges[1] < ridges[2]


@pytest.mark.parametrize("missing", [0, 0.3])
def test_planted_activities_come_back_in_their_own_units(missing):
    expression, binding, truth = planted(3000, 12, 20)
    expression[np.random.default_rng(1).random(expression.shape) < missing] = np.nan
    activity, z = activities(expression, binding)
    assert np.polyfit(truth.ravel(), activity.ravel(), 1)[0] == pytest.approx(1, abs=0.05)
    assert np.corrcoef(truth.ravel(), z.ravel())[0, 1] > 0.95


@pytest.mark.parametrize(("genes", "samples", "density"), [(2000, 1, 0.02), (2000, 12, 0.3), (150, 60, 0.1)])
def test_z_is_standard_normal_for_shuffled_regulators(genes, samples, density):
    expression, binding, _ = planted(genes, samples, 20)
    decoys = planted(genes, 1, 600, density, seed=1)[1]
    z = activities(expression, np.hstack([binding, decoys])).z[:, 20:]
    assert abs(z.mean()) < 0.1
    assert z.std() == pytest.approx(1, abs=0.1)


def test_a_few_extreme_genes_do_not_make_small_regulons_significant():
    rng = np.random.default_rng(0)
    expression = rng.standard_t(3, (2000, 200))
    binding = rng.permuted(np.tile(np.arange(2000)[:, None] < 5, 300), axis=0).astype(float)
    p = 2 * ndtr(-np.abs(activities(expression, binding).z))
    assert (p < 0.01).mean() < 0.015
    assert (p < 1e-5).mean() < 1e-4  # Read off the normal curve, this share is 0.0025.


def test_copies_of_a_regulator_each_keep_its_activity():
    expression, binding, _ = planted(1000, 3, 5)
    alone = activities(expression, binding)
    copied = activities(expression, binding[:, [0, 1, 2, 3, 4] + [0] * 20])
    np.testing.assert_allclose(copied.z[:, 0], copied.z[:, -1])
    np.testing.assert_allclose(copied.activity[:, 0], alone.activity[:, 0], atol=0.1)
    np.testing.assert_allclose(copied.z[:, 0], alone.z[:, 0], rtol=0.3, atol=0.5)


@given(st.integers(1, 12), st.integers(1, 4), st.integers(1, 20), st.floats(0, 1), st.integers(0, 99))
def test_any_small_study_gives_finite_values_whatever_the_units(genes, samples, regulators, share, seed):
    expression, binding, _ = planted(genes, samples, regulators, share, seed)
    expression[np.random.default_rng(seed).random(expression.shape) < share] = np.nan
    found, rescaled = activities(expression, binding), activities(4 * expression, binding / 1024)
    assert np.isfinite(found).all()
    np.testing.assert_allclose(rescaled.z, found.z, atol=1e-5)
    np.testing.assert_allclose(rescaled.activity, 4 * found.activity, atol=1e-5)
