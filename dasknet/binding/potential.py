"""Regulatory potential (after BETA, Wang et al. 2013): how much of a factor sits near a gene.

potential(gene) = sum over peaks of height(peak) / (1 + distance / 5 kb)
"""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from dasknet.motifs.regions import DECAY
from dasknet.numerics.arrays import Floats
from dasknet.numerics.fdr import SIGNIFICANT

CEILING = 0.99
"""The quantile at which heights are cut, since the very highest are often collapsed repeats."""
NEAR = 0.05
"""The share of the reach at which a peak counts half: 5 kb in a mammal."""


def contacts(links: csr_array) -> csr_array:
    """From BETA's weights to 1 / (1 + distance / `NEAR`), much as the contacts within a chromosome fall off.

    No exponential suits both the peak at a promoter, which counts far more than one 20 kb away, and the enhancer at
    80 kb, which still acts.
    """
    return csr_array((1 / (1 - np.log(links.data) / DECAY / NEAR), links.indices, links.indptr), links.shape)


def gene_density(genes: pd.DataFrame, reach: int) -> pd.DataFrame:
    """The log number of start sites within the reach of each gene's, and within ten times that.

    Peaks are commoner in gene-rich, GC-rich parts of the genome, and so are the biases of libraries and arrays.
    """

    def within(distance: int, starts: pd.Series) -> Floats:
        ordered = np.sort(starts)
        counts = ordered.searchsorted(starts + distance, "right") - ordered.searchsorted(starts - distance)
        return np.asarray(np.log(counts))

    by_chromosome = genes.groupby("chrom")["tss"]
    return pd.DataFrame({f"{own} bp": by_chromosome.transform(partial(within, own)) for own in (reach, 10 * reach)})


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
