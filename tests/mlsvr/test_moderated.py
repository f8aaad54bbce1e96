import numpy as np
import pytest
from scipy.stats import kstest, ttest_ind

from dasknet.numerics.moderated import contrast_p_values, moderate


def two_groups(values, first):
    groups = (np.arange(values.shape[1]) >= first).astype(int)
    design = np.eye(2)[groups]
    return contrast_p_values(values, design, groups, (design / design.sum(axis=0)) @ [[-1], [1]])[:, 0]


def test_one_feature_gets_welchs_test():
    values = np.random.default_rng(0).normal(size=(1, 11)) * np.repeat([1, 3], [4, 7])
    assert two_groups(values, 4) == pytest.approx(ttest_ind(values[0, :4], values[0, 4:], equal_var=False).pvalue)


def test_the_prior_of_the_variances_is_recovered():
    generator = np.random.default_rng(0)
    true = 2.0 * 8 / generator.chisquare(8, 20_000)
    observed = true * generator.chisquare(4, 20_000) / 4
    moderated, freedom = moderate(observed, np.full(20_000, 4.0))
    assert freedom[0] == pytest.approx(8 + 4, rel=0.1)
    np.testing.assert_allclose(moderated, (8 * 2 + 4 * observed) / 12, rtol=0.1)


@pytest.mark.parametrize(("first", "spreads"), [(3, [1] * 6), (3, [3] * 3 + [1] * 9), (1, [1] * 5)])
def test_p_values_are_uniform_with_no_difference(first, spreads):
    generator = np.random.default_rng(1)
    values = generator.normal(size=(4000, len(spreads))) * spreads * np.sqrt(6 / generator.chisquare(6, (4000, 1)))
    p = two_groups(values, first)
    assert 0.025 < (p < 0.05).mean() < 0.06
    assert kstest(p, "uniform").statistic < 0.05
