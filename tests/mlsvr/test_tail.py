import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.tail import error_rates, null_statistics, null_tests
from dasknet.mlsvr.regulators.tail import tail_p_value
from dasknet.simulate.expression import simulate_expression


@given(st.integers(0, 10**6), st.sampled_from([100, 1000]))
def test_p_values_fall_as_the_statistic_rises_and_agree_with_the_count(seed, permutations):
    replicates = np.random.default_rng(seed).chisquare(3, permutations)
    beyond = [tail_p_value(replicates.max() + step, replicates) for step in (0.1, 1, 10, 1000)]
    assert 0 < beyond[3] < beyond[2] < beyond[1] < beyond[0] < 10 / permutations
    tenth, third = np.sort(replicates)[[-10, -3]]
    assert tail_p_value(tenth, replicates) == 11 / (permutations + 1)
    assert tail_p_value(third, replicates) >= 3 / permutations


def test_a_statistic_with_few_values_is_only_counted():
    replicates = np.random.default_rng(0).integers(0, 5, 1000).astype(float)
    assert tail_p_value(9, replicates) == 1 / 1001


@pytest.mark.parametrize("bound", [3, 12])
@pytest.mark.slow
def test_small_p_values_are_as_rare_as_a_long_run_of_permutations_says(bound):
    study = simulate_expression(1500, 12, 10, active=0.5)
    changes = study.expression.sub(study.expression.mean(axis=1), axis=0).to_numpy()
    rates = error_rates(null_statistics(null_tests(changes), bound, 40_000), [1e-3, 1e-4], runs=8)
    assert (rates < 2).all()
    assert rates[0] > 0.2
