import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import kstest

from dasknet.numerics.design import Design
from dasknet.numerics.moderated import moderate, moderated_tests, trend_terms


def compared(values, conditions, **traits):
    samples = pd.DataFrame({"condition": list(conditions), **traits}).rename(index=str)
    samples.attrs["traits"] = list(traits)
    design = Design.of(samples, False, "a", "sheet")
    return moderated_tests(values, design, design.comparisons[0].weights[:, None])


def test_one_feature_gets_the_t_test_of_least_squares():
    generator = np.random.default_rng(0)
    values, age, sex = generator.normal(size=(1, 11)), generator.uniform(20, 70, 11), [*"ffmfmmfmmmf"]
    found = compared(values, "aaaabbbbbbb", age=age, sex=sex)
    fit = sm.OLS(values[0], np.column_stack([np.arange(11) > 3, np.ones(11), age, np.equal(sex, "f")])).fit()
    assert (found.change.item(), found.p_value.item()) == pytest.approx((fit.params[0], fit.pvalues[0]))


def test_the_prior_of_the_variances_is_recovered_along_its_trend():
    generator = np.random.default_rng(0)
    level = generator.uniform(0, 3, 20_000)
    prior = np.exp(-level)
    observed = prior * 8 / generator.chisquare(8, 20_000) * generator.chisquare(4, 20_000) / 4
    moderated, freedom = moderate(observed, np.full(20_000, 4.0), trend_terms(level))
    assert freedom[0] == pytest.approx(8 + 4, rel=0.1)
    np.testing.assert_allclose(moderated, (8 * prior + 4 * observed) / 12, rtol=0.15)


@pytest.mark.parametrize(("conditions", "missing"), [("aaabbb", 0), ("abb", 0), ("aaaabbbb", 0.15)])
def test_p_values_are_uniform_with_no_difference(conditions, missing):
    generator = np.random.default_rng(1)
    values = generator.normal(size=(4000, len(conditions))) * np.sqrt(6 / generator.chisquare(6, (4000, 1)))
    values += generator.normal(8, 10, (4000, 1))
    values[generator.random(values.shape) < missing] = np.nan
    p = compared(values, conditions).p_value[:, 0]
    assert 0.035 < (p < 0.05).mean() < 0.065
    assert kstest(p, "uniform").statistic < 0.03
