"""Metacells: groups of cells with like programs, whose summed counts are deep enough to show co-expression."""

import numpy as np

from dasknet.errors import InputError
from dasknet.numerics.arrays import Floats, Integers
from dasknet.numerics.streams import stream

MOST_METACELLS = 120
CELLS_EACH = 40


def find_centres(levels: Floats, seed: int) -> Floats:
    """The centres of k-means on a sample of cells x programs."""
    from sklearn.cluster import KMeans

    if not levels.shape[1]:
        raise InputError(
            "The cells differ by no more than noise, so there is no co-expression to find regulons in. "
            "To compare conditions, give --condition-column and --replicate-column."
        )
    count = int(np.clip(len(levels) // CELLS_EACH, min(4, len(levels)), MOST_METACELLS))
    state = int(stream(seed, "metacells").integers(2**31))
    return np.asarray(KMeans(count, n_init=1, max_iter=30, random_state=state).fit(levels).cluster_centers_)


def nearest(levels: Floats, centres: Floats) -> Integers:
    return np.asarray(((centres**2).sum(axis=1) - 2 * levels @ centres.T).argmin(axis=1))
