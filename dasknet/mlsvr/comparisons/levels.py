"""The levels of a comparison: genes clustered ever more finely by their response, and where each regulon gathers."""

import numpy as np
import pandas as pd
from scipy.sparse import csc_array, csr_array
from scipy.special import bdtrc

from dasknet.numerics.arrays import Floats, Integers

CLUSTERS = (1, 3, 9, 27)
_ROUNDS = 30


def clusters_of(statistic: Floats, count: int) -> Integers:
    """k-means on a line, from the most repressed genes to the most induced."""
    ordered = np.sort(statistic)
    sums, centres = np.append(0, ordered.cumsum()), np.quantile(ordered, (np.arange(count) + 0.5) / count)
    for _ in range(_ROUNDS):
        ends = np.r_[0, ordered.searchsorted((centres[1:] + centres[:-1]) / 2), len(ordered)]
        centres = np.where(np.diff(ends) > 0, np.diff(sums[ends]) / np.diff(ends).clip(1), centres)
    return np.searchsorted((centres[1:] + centres[:-1]) / 2, statistic, "right")


def levels(statistic: Floats, binding: csc_array, p_value: Floats) -> pd.DataFrame:
    """Each regulator's best cluster at each level. `twin` is the regulator's position.

    Level 1 holds all genes, and has the comparison's own `p_value`. At a finer level, the best cluster is the one
    richest in bound genes, by a binomial test times the number of clusters.
    """
    genes, regulators = binding.shape
    centred, each, tables = statistic - statistic.mean(), np.arange(regulators), []
    for level, count in enumerate([count for count in CLUSTERS if count == 1 or 4 * count <= genes], 1):
        labels = clusters_of(statistic, count)
        members = csr_array((np.ones(genes), (labels, np.arange(genes))), (count, genes))
        sizes, bound = members.sum(axis=1), (members @ (binding != 0)).toarray()
        p = bdtrc(bound - 1, np.diff(binding.indptr), sizes[:, None] / genes)
        best = p.argmin(axis=0)
        products, squares = (members * centred) @ binding, members @ binding.power(2)
        explained = products.toarray()[best, each] ** 2 / squares.toarray()[best, each].clip(1e-30)
        columns = {"twin": each, "level": level, "n_clusters": count, "cluster": best + 1}
        columns |= {"n_genes": sizes[best].astype(int), "n_bound": bound[best, each].astype(int)}
        columns["f_statistic"] = explained / ((members @ centred**2)[best] - explained).clip(1e-6)
        columns["p_value"] = p_value if level == 1 else (count * p[best, each]).clip(max=1)
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)
