"""Regulatory potential (after BETA, Wang et al. 2013): how much of a factor sits near a gene.

potential(gene) = sum over peaks of height(peak) exp(-4 distance / reach)
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from dasknet.numerics.arrays import Floats
from dasknet.numerics.fdr import SIGNIFICANT

CEILING = 0.99
"""The quantile at which heights are cut, since the very highest are often collapsed repeats."""


def relative_heights(heights: Floats) -> Floats:
    """A factor's heights in units of its median peak. Zero is no peak, and there must be one.

    >>> relative_heights(np.array([0, 2.0, 4, 4])).tolist()
    [0.0, 0.5, 1.0, 1.0]
    """
    median, ceiling = np.quantile(heights[heights > 0], [0.5, CEILING])
    return np.asarray(np.minimum(heights, ceiling) / median)


def changed_shares(differences: pd.DataFrame, peaks: pd.Series) -> Floats:
    """The share of each peak's greater height that comes or goes: 1 - 2^-|change|, at most over the comparisons.

    `differences` are rows of peak_differences. Where there are q-values, only significant changes count.
    """
    changed = differences[~(differences["q_value"] >= SIGNIFICANT)]
    sizes = changed["log2_fold_change"].abs().groupby(changed["peak"]).max()
    return np.asarray(1 - 2 ** -sizes.reindex(peaks, fill_value=0).to_numpy())


def potentials(links: csr_array, heights: Mapping[str, Floats], genes: pd.Series, peaks: pd.Series) -> pd.DataFrame:
    """A row for each factor and gene with a peak in reach: source, target, weight, and the peak that counts most.

    `links` is genes x peaks, weighted by distance, and `heights` has each factor's height at every peak.
    """
    parts = []
    for number, own in enumerate(heights.values()):
        terms = csr_array(links * relative_heights(own))
        terms.eliminate_zeros()
        bound = np.flatnonzero(np.diff(terms.indptr))
        by_size = np.lexsort((-terms.data, terms.tocoo().row))
        columns = {"source": number, "target": bound, "weight": terms.sum(axis=1)[bound].astype(np.float32)}
        parts.append(pd.DataFrame(columns | {"peak": terms.indices[by_size[terms.indptr[bound]]]}))
    pairs = pd.concat(parts, ignore_index=True)
    names = {"source": list(heights), "target": genes, "peak": peaks}
    return pairs.assign(**{column: pd.Categorical.from_codes(pairs[column], own) for column, own in names.items()})
