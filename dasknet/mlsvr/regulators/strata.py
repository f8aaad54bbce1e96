"""Where a regulator's binding may be moved: to genes alike in how much else binds them, and in promoter GC."""

import numpy as np
from scipy.sparse import csc_array

from dasknet.mlsvr.regulators.permutation import Regulator
from dasknet.numerics.arrays import Flags, Floats, Integers
from dasknet.numerics.streams import stream, stream_key

MOST_BOUND = 1500
"""A regulator is tested on at most this many genes, the most strongly bound, which bounds the time that it takes."""
_BINDING_STRATA, _GC_STRATA = 6, 8
"""The most of each. Each stratum must keep enough genes to draw from: 50 for binding, and 200 for GC."""


def _quantile_bins(values: Floats, count: int, tie_order: Integers) -> Integers:
    bins = np.empty(len(values), np.int32)
    bins[tie_order[np.argsort(values[tie_order], kind="stable")]] = np.arange(len(values)) * count // len(values)
    return bins


def strata(other_binding: Floats, gc: Floats | None, tie_order: Integers, bound: int) -> Integers:
    """Each gene's stratum.

    Binding strata are several times larger than the `bound` genes, or a regulator's twin would pin them in place.
    """
    count = int(np.clip(len(other_binding) // max(4 * bound, 50), 1, _BINDING_STRATA))
    if gc is None:
        return _quantile_bins(other_binding, count, tie_order)
    by_gc = _quantile_bins(gc, int(np.clip(len(gc) // 200, 1, _GC_STRATA)), tie_order)
    return by_gc * count + _quantile_bins(other_binding, min(count, _BINDING_STRATA // 2), tie_order)


def strongest(genes: Integers, weights: Floats, tie_ranks: Integers) -> tuple[Integers, Floats]:
    """The bound genes that are tested, with their weights scaled to a root mean square of 1."""
    kept = np.sort(np.lexsort((tie_ranks[genes], -np.abs(weights)))[:MOST_BOUND])
    return genes[kept], (weights[kept] / np.sqrt(np.mean(np.square(weights[kept], dtype=float)))).astype(np.float32)


def regulator_of(genes: Integers, weights: Floats, stratum: Integers, key: int) -> Regulator:
    order = np.argsort(stratum[genes], kind="stable")
    genes, own, sizes = genes[order].astype(np.int32), stratum[genes[order]], np.bincount(stratum)
    ends = np.cumsum(sizes)[own]
    slots = ends - sizes[own] + np.arange(len(own)) - np.searchsorted(own, own)
    return Regulator(genes, weights[order], np.argsort(stratum, kind="stable").astype(np.int32), slots, ends, key)


def total_binding(binding: csc_array) -> Floats:
    """Each gene's strengths summed over the regulators, each in units of its root mean square."""
    typical = np.sqrt(binding.astype(float).power(2).sum(axis=0) / np.diff(binding.indptr))
    return np.asarray(abs(binding) @ (1 / typical))


class Stratifier:
    """Sets up any regulator's permutations. `repeats` flags the genes that repeat another's promoter."""

    def __init__(self, totals: Floats, gc: Floats | None, repeats: Flags, seed: int) -> None:
        self._totals, self._gc, self._repeats, self._seed = totals, gc, repeats, seed
        self._tie_order = stream(seed, "ties").permutation(len(totals))
        self._tie_ranks = np.argsort(self._tie_order)

    def regulator(self, name: str, bound: Integers, strengths: Floats) -> Regulator:
        strengths, others, repeats = strengths.astype(float), self._totals.copy(), self._repeats
        others[bound] -= np.abs(strengths) / np.sqrt(np.mean(strengths**2))
        # Genes that repeat another's promoter are neither tested nor drawn. If all bound genes do, one stands for them.
        distinct = np.flatnonzero(~repeats[bound]) if not repeats[bound].all() else np.arange(1)
        genes, scaled = strongest(bound[distinct], strengths[distinct], self._tie_ranks)
        stratum = strata(others.round(4), self._gc, self._tie_order, len(genes))
        stratum[repeats] = stratum.max() + 1
        return regulator_of(genes, scaled, stratum, stream_key(self._seed, name))
