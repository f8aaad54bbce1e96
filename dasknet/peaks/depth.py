"""Sequencing depth and presence of binding, for a count matrix that comes without either."""

import numpy as np

from dasknet.numerics.arrays import Flags, Floats
from dasknet.numerics.normalisation import size_factors

GROUPS = 10
PRESENT_SHARE = 1 / 3


def relative_depths(counts: Floats, is_first: Flags) -> Floats:
    """Each sample's depth over the median sample's, from `counts` (peaks x samples); `is_first` marks the first time.

    Column totals would take a rise in binding at most peaks for depth. So the stronger half of the peaks is cut into
    tenths by the share of their reads at the first time, and depth is read from the steady tenth: the one whose
    count at the first time is nearest its median count at the later times.
    """
    totals = counts.sum(axis=1)
    strong = counts[(totals > 0) & (totals >= np.median(totals))]
    depths = counts.sum(axis=0)
    if len(strong) >= 10 * GROUPS and not is_first.all():
        order = np.argsort(strong[:, is_first].sum(axis=1) / strong.sum(axis=1), kind="stable")
        sums = np.array([strong[tenth].sum(axis=0) + 0.5 for tenth in np.array_split(order, GROUPS)])
        change = np.log(np.median(sums[:, ~is_first], axis=1) / np.median(sums[:, is_first], axis=1))
        depths = sums[np.argmin(np.abs(change))]
    return np.asarray(depths / np.median(depths))


def median_of_ratios(counts: Floats) -> Floats:
    """DESeq2's size factors, and 0 for a sample without counts."""
    depths, is_counted = np.zeros(counts.shape[1]), counts.any(axis=0)
    if is_counted.any():
        depths[is_counted] = size_factors(counts[:, is_counted])
    return depths


def present(strength: Floats) -> Flags:
    """Where a peak (row) has at least a third of its strength in its strongest sample."""
    return np.asarray((strength > 0) & (strength >= PRESENT_SHARE * strength.max(axis=1, keepdims=True)))
