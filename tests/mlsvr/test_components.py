import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

from dasknet import find_modules
from dasknet.mlsvr.components.decomposition import components
from dasknet.mlsvr.inputs.tasks import preparing
from dasknet.simulate.expression import simulate_expression


@pytest.mark.parametrize("samples", [12, 1100])
def test_the_leading_components_are_scikit_learns(samples):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(200, 4)) * [8, 6, 4, 2] @ rng.normal(size=(4, samples)) + rng.normal(1, 1, (200, samples))
    values[rng.random(values.shape) < 0.02] = np.nan
    filled = np.where(np.isnan(values), np.nanmean(values, axis=0), values)
    found, expected = components(values, most=4), PCA(4, svd_solver="full").fit(filled)
    rebuilt = expected.inverse_transform(expected.transform(filled)) - expected.mean_
    np.testing.assert_allclose(found.scores @ found.axes.T, rebuilt, atol=0.05)


def test_a_matrix_in_blocks_of_genes_gives_the_same_results(monkeypatch):
    study = simulate_expression(300, 10, 6, active=0.5, bound=0.15)

    def analyse():
        options = {"permutations": 100, "max_set_size": 1, "min_probability": 0}
        return find_modules(study.expression, study.binding, quiet=True, **options)

    whole = analyse()
    monkeypatch.setattr(preparing, "_VALUES_TOGETHER", 1100)
    parts = analyse()
    pd.testing.assert_frame_equal(whole.changes, parts.changes, check_exact=True)
    ours, theirs = (results.edges.set_index(["source", "target"]).sort_index() for results in (whole, parts))
    pd.testing.assert_frame_equal(ours[["weight", "votes"]], theirs[["weight", "votes"]], atol=0.01)
