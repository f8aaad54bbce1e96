import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar
from sklearn.svm import LinearSVR

from dasknet.mlsvr.regulators import reference
from dasknet.mlsvr.regulators.svr import TOLERANCE, svr
from dasknet.mlsvr.regulators.two_stage import allocate, two_stage


@st.composite
def problems(draw):
    """Responses and binding with ties, zeros, both signs and missing values."""
    generator = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows, columns = draw(st.integers(1, 60)), draw(st.integers(1, 20))
    x = generator.normal(draw(st.sampled_from([0, 2])), 1, rows) * (generator.random(rows) > draw(st.floats(0, 1)))
    y = np.outer(x, generator.normal(size=columns)) + generator.standard_t(3, (rows, columns))
    if draw(st.booleans()):
        x, y = x.round(), y.round()
    y[generator.random(y.shape) < draw(st.sampled_from([0, 0.3, 1]))] = np.nan
    return x.astype(np.float32), y.astype(np.float32), draw(st.sampled_from([0, 0.1, 1]))


@given(problems(), st.sampled_from([TOLERANCE, 1e-4]))
def test_the_kernel_is_within_its_tolerance_of_the_exact_minimum(problem, tolerance):
    x, y, epsilon = problem
    for column, fitted in zip(y.T, svr(y, x, epsilon, tolerance), strict=True):
        least = reference.objective(x, column, reference.svr(x, column, epsilon), epsilon)
        assert reference.objective(x, column, float(fitted), epsilon) <= least + tolerance + 1e-4


@given(problems())
def test_no_search_finds_a_lower_objective_than_the_reference(problem):
    x, y, epsilon = problem
    searched = minimize_scalar(lambda a: reference.objective(x, y[:, 0], a, epsilon), bounds=(-50, 50))
    assert reference.objective(x, y[:, 0], reference.svr(x, y[:, 0], epsilon), epsilon) <= searched.fun + 1e-4


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@given(problems())
def test_the_objective_equals_scikit_learns(problem):
    x, y, epsilon = problem
    known = ~np.isnan(y[:, 0])
    peer = LinearSVR(epsilon=epsilon, fit_intercept=False, tol=1e-8, max_iter=200_000, random_state=0)
    theirs = peer.fit(x[known, None], y[known, 0]).coef_[0] if known.any() else 0
    ours, theirs = (reference.objective(x, y[:, 0], float(a), epsilon) for a in (svr(y, x, epsilon, 1e-4)[0], theirs))
    assert ours == pytest.approx(theirs, abs=2e-3)


@pytest.mark.parametrize(("genes", "samples"), [(2, 1), (5, 16), (40, 23), (17, 33)])
def test_the_two_stages_follow_the_reference(genes, samples):
    generator = np.random.default_rng(genes)
    x = generator.normal(size=genes)
    y = np.outer(x * (generator.random(genes) < 0.7), generator.normal(size=samples))
    y += generator.normal(0, 0.5, y.shape)
    y[generator.random(y.shape) < 0.1] = np.nan
    work = allocate(genes + 20, samples)
    for array in (work.transposed, work.refitted, work.binding):
        array[:] = 7  # What an earlier, larger fit left behind must not matter.
    work.expression[:genes, :samples], work.binding[0, :genes] = y, x
    cross, _ = two_stage(work, genes, samples, 0.1, 1e-6)

    binding, activity = reference.two_stage(y, x, 0.1)
    np.testing.assert_allclose(work.binding[0, :genes], binding, atol=2e-3)
    np.testing.assert_allclose(work.activity[0, :samples], activity, atol=5e-3)
    assert cross == pytest.approx(np.nansum(y * np.outer(binding, activity)), rel=5e-3)
