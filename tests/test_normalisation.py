import numpy as np
import pandas as pd
from scipy.stats import gmean, rankdata

from dasknet.numerics.normalisation import log_counts, merge_rows, quantile_normalise, size_factors


def test_size_factors_ignore_genes_that_change():
    random = np.random.default_rng(0)
    depths = np.array([0.5, 1, 2, 1])
    means = random.lognormal(5, 1, (4000, 1)) * depths
    means[:100, 3] *= 50
    counts = random.poisson(means).astype(float)
    np.testing.assert_allclose(size_factors(counts), depths, rtol=0.02)
    counted = counts[counts.all(axis=1)]
    by_definition = np.median(counted / gmean(counted, axis=1)[:, None], axis=0)
    np.testing.assert_allclose(size_factors(counts), by_definition / gmean(by_definition), rtol=1e-5)


def test_size_factors_match_pydeseq2(data):
    counts = pd.read_table(data / "er/dzida/PolII_rep1_gene_counts.tsv.gz").iloc[:, 5:].to_numpy(np.float32)
    # deseq2_norm of PyDESeq2 0.5.4, divided by its geometric mean.
    expected = [1.05418, 1.12828, 0.68302, 1.16822, 1.09839, 1.05339, 0.80646, 0.75616, 1.28357, 1.16345]
    np.testing.assert_allclose(size_factors(counts), expected, atol=1e-5)


def test_sparse_libraries_are_scaled_by_their_totals():
    depths = np.tile([0.5, 2], 20)
    counts = np.random.default_rng(0).poisson(0.3 * depths, (20_000, 40)).astype(float)
    np.testing.assert_allclose(size_factors(counts), depths, rtol=0.06)


def test_the_log_tames_low_counts():
    counts = np.random.default_rng(0).poisson([[0.5], [2], [5], [20]], (4, 2000)).astype(float)
    assert log_counts(counts, np.ones(2000)).std(axis=1).max() < 0.4


def test_quantiles_match_the_definition():
    values = np.random.default_rng(0).lognormal(size=(300, 4)).round(1)
    target = np.sort(values, axis=0).mean(axis=1)
    np.testing.assert_allclose(quantile_normalise(values), np.interp(rankdata(values, axis=0), range(1, 301), target))


def test_missing_values_do_not_shift_a_sample():
    random = np.random.default_rng(0)
    values = random.normal(size=(5000, 1)) * [1, 3] + [0, 5]
    values[random.random(5000) < 0.3, 1] = np.nan
    normalised = quantile_normalise(values)
    assert np.array_equal(np.isnan(normalised), np.isnan(values))
    assert np.nanmean(np.abs(normalised[:, 0] - normalised[:, 1])) < 0.08  # Sampling noise; it was 5 before.


def test_merged_rows_match_pandas():
    random = np.random.default_rng(0)
    values = np.where(random.random((200, 3)) < 0.3, np.nan, random.normal(size=(200, 3)))
    genes = np.unique(random.integers(0, 80, 200), return_inverse=True)[1]
    groups = pd.DataFrame(values).groupby(genes)
    np.testing.assert_allclose(merge_rows(values, genes), groups.mean())
    np.testing.assert_allclose(merge_rows(values, genes, add=True), groups.sum(min_count=1))
