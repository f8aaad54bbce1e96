"""Kernels of the calibrated test: a regulator's binding is moved to other genes, and every level is fitted again."""

from typing import NamedTuple

import numpy as np

from dasknet.mlsvr.regulators.svr import TOLERANCE
from dasknet.mlsvr.regulators.two_stage import Workspace, two_stage
from dasknet.numerics.arrays import Floats, Integers
from dasknet.numerics.compiled import kernel
from dasknet.numerics.simd import WIDTH, broadcast, load, store, total

EPSILON = 1.0
"""In standard deviations. A narrow tube fits the median gene, and misses a regulator whose few true targets respond."""
OBSERVED = -1
"""The replicate number of the binding as it was given."""


class Levels(NamedTuple):
    points: Floats
    """(views x genes) x components: the views, stacked and padded."""
    squared_norms: Floats
    """The squared length of each row of `points`."""
    first_row: Integers
    """Levels: where the level's view starts in `points`."""
    components: Integers
    """Levels: the width of the level's view."""
    clusters: Integers
    """Levels x genes: the cluster, or -1 for a gene outside the analysis."""


class Regulator(NamedTuple):
    genes: Integers
    """The bound genes, in the order of their strata."""
    weights: Floats
    pool: Integers
    """All genes, in the order of their strata."""
    slots: Integers
    """For each bound gene, a place of its own at the start of its stratum in `pool`."""
    ends: Integers
    """For each bound gene, where its stratum ends in `pool`."""
    key: int


@kernel
def draw(regulator: Regulator, replicate: int, genes: Integers, swaps: Integers) -> None:
    """Fill `genes` with distinct genes from the bound genes' strata. They depend on the key and replicate alone."""
    pool, slots, ends = regulator.pool, regulator.slots, regulator.ends
    state = np.uint64(regulator.key) + np.uint64(replicate + 1) * np.uint64(0xD1B54A32D192ED03)
    for i in range(len(slots)):
        state += np.uint64(0x9E3779B97F4A7C15)  # SplitMix64
        bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        swaps[i] = slots[i] + np.int64(((bits >> np.uint64(32)) * np.uint64(ends[i] - slots[i])) >> np.uint64(32))
        pool[slots[i]], pool[swaps[i]] = pool[swaps[i]], pool[slots[i]]
        genes[i] = regulator.genes[i] if replicate == OBSERVED else pool[slots[i]]
    for i in range(len(slots) - 1, -1, -1):
        pool[slots[i]], pool[swaps[i]] = pool[swaps[i]], pool[slots[i]]


@kernel
def fit_levels(
    levels: Levels, regulator: Regulator, first: int, moments: Floats, learning: bool, work: Workspace, best: Floats
) -> None:
    """Fit the replicates from `first` on, one for each row of `best` (replicates x levels x 3).

    A cluster's gain is the sum of squares that a fit to its bound genes explains. Below level 1, it is less
    sum(x^2 |y|^2) / sum(x^2), which a few genes with nothing in common would explain of themselves. Least squares
    screens the clusters, and the two-stage SVR is fitted to the level's best. `best` receives that cluster's
    standardised gain, its number and RSS0 - RSS1.

    `moments` (levels x clusters x 2) holds each cluster's mean gain and the reciprocal of its standard deviation.
    While `learning`, it collects the sums of the gains and of their squares instead.
    """
    points, squared_norms, weights = levels.points, levels.squared_norms, regulator.weights
    bound = len(weights)
    genes, swaps = np.empty(bound, np.int32), np.empty(bound, np.int32)
    earlier, shared = np.empty(bound, np.int32), np.empty(bound + 1, np.int32)
    latest, counts = np.empty(moments.shape[1], np.int32), np.empty(moments.shape[1], np.int32)
    for replicate in range(len(best)):
        draw(regulator, first + replicate, genes, swaps)
        for level in range(len(moments)):
            offset, components = levels.first_row[level], levels.components[level]
            # Chain the bound genes of each cluster together, and list the clusters that hold two or more.
            for cluster in range(len(latest)):
                latest[cluster], counts[cluster] = -1, 0
            candidates = 0
            for i in range(bound):
                cluster = levels.clusters[level, genes[i]]
                if cluster < 0:
                    continue
                earlier[i], latest[cluster] = latest[cluster], i
                counts[cluster] += 1
                shared[candidates] = cluster
                candidates += counts[cluster] == 2

            top, chosen, chosen_own = -np.inf, -1, 0.0
            for cluster in shared[:candidates]:
                squares = broadcast(0)
                for column in range(0, components, 2 * WIDTH):
                    left, right, sum_squares, own = broadcast(0), broadcast(0), np.float32(0), np.float32(0)
                    i = latest[cluster]
                    while i >= 0:
                        row, weight = offset + genes[i], weights[i]
                        left += broadcast(weight) * load(points, row, column)
                        right += broadcast(weight) * load(points, row, column + WIDTH)
                        sum_squares += weight * weight
                        own += weight * weight * squared_norms[row]
                        i = earlier[i]
                    squares += left * left + right * right
                own *= np.float32(level > 0)
                gain = (total(squares) - own) / sum_squares
                if learning:
                    moments[level, cluster, 0] += gain
                    moments[level, cluster, 1] += gain * gain
                    continue
                standardised = (gain - moments[level, cluster, 0]) * moments[level, cluster, 1]
                if standardised > top:
                    top, chosen, chosen_own = standardised, cluster, float(own / sum_squares)

            best[replicate, level, 0], best[replicate, level, 1], best[replicate, level, 2] = 0, chosen, 0
            if chosen >= 0:
                i, members = latest[chosen], counts[chosen] + 0  # As int64, for which the SVR is compiled already.
                for member in range(members):
                    work.binding[0, member] = weights[i]
                    for column in range(0, components, WIDTH):
                        store(work.expression, member, column, load(points, offset + genes[i], column))
                    i = earlier[i]
                cross, square = two_stage(work, members, components, EPSILON, TOLERANCE)
                explained = cross * cross / square if square > 0 else 0  # The fit, scaled by least squares.
                gain = explained - chosen_own
                best[replicate, level, 0] = (gain - moments[level, chosen, 0]) * moments[level, chosen, 1]
                best[replicate, level, 2] = explained
