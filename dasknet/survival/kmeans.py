"""Patient groups by k-means: Lloyd's algorithm from several k-means++ starts, which advance together.

One matrix product gives every patient's similarity to the centres of all the starts that are still moving, and a
centre's sum changes only by the patients who moved. With many genes and few patients, `points` is instead the patients'
Gram matrix: a centre is then held as its similarity to every patient, and no further product is needed.
"""

from typing import NamedTuple

import numpy as np

from dasknet.numerics.arrays import Floats, Integers
from dasknet.numerics.compiled import vector_kernel

STARTS = 10
MOST_ITERATIONS = 300
NEARLY_SETTLED = 0.01
"""Starts are compared once an iteration moves at most this share of the patients. Only the best then goes on."""


class _Work(NamedTuple):
    """A kernel that made these itself would take twice as long to compile."""

    sums: Floats
    sizes: Integers
    best: Floats
    closest: Integers
    moving: Integers


@vector_kernel
def _choose_starts(
    points: Floats, is_gram: bool, lengths: Floats, draws: Floats, nearest: Floats, chosen: Integers
) -> None:
    """Fill `chosen` (starts x groups) with patients, each drawn by squared distance from the nearest one so far."""
    (patients, genes), (starts, groups) = points.shape, draws.shape
    newest = np.empty((starts, genes), np.float32)
    for group in range(groups):
        for start in range(starts):
            total = 0.0
            for i in range(patients):
                total += nearest[start, i]
            left, pick = draws[start, group] * total - nearest[start, 0], 0
            while left > 0 and pick < patients - 1:
                pick += 1
                left -= nearest[start, pick]
            chosen[start, group] = pick
            for g in range(genes):
                newest[start, g] = points[pick, g]
        products = newest if is_gram else np.dot(newest, points.T)
        for start in range(starts):
            length = lengths[chosen[start, group]]
            for i in range(patients):
                distance = max(lengths[i] + length - np.float32(2) * products[start, i], np.float32(0))
                nearest[start, i] = min(nearest[start, i], distance) if group else distance


@vector_kernel
def _settle(
    points: Floats, is_gram: bool, centres: Floats, squares: Floats, work: _Work, labels: Integers, explained: Floats
) -> None:
    """Fill each start's `labels`, and the sum of squares that its centres explain. An empty group stays empty.

    `centres` has a row for each group of each start, and `squares` (starts x groups) holds their squared lengths.
    """
    (patients, genes), (starts, groups) = points.shape, squares.shape
    sums, sizes, best, closest, moving = work
    count, tolerated = starts, int(NEARLY_SETTLED * patients)
    for _ in range(MOST_ITERATIONS):
        products = centres if is_gram else np.dot(centres[: count * groups], points.T)
        kept = 0
        for slot in range(count):
            start = moving[slot]
            for i in range(patients):
                best[i], closest[i] = -1e30, 0
            for group in range(groups):
                row, half = slot * groups + group, np.float32(0.5) * squares[start, group]
                for i in range(patients):
                    closeness = products[row, i] - half
                    closest[i] = group if closeness > best[i] else closest[i]
                    best[i] = max(closeness, best[i])
            moved = 0
            for i in range(patients):
                old, new = labels[start, i], closest[i]
                if old == new:
                    continue
                labels[start, i] = new
                moved += 1
                sizes[start, new] += 1
                for g in range(genes):
                    sums[start, new, g] += points[i, g]
                if old >= 0:
                    sizes[start, old] -= 1
                    for g in range(genes):
                        sums[start, old, g] -= points[i, g]
            if moved:
                explained[start] = 0
                for group in range(groups):
                    share, square = np.float32(1 / max(sizes[start, group], 1)), np.float32(0)
                    for g in range(genes):
                        mean = sums[start, group, g] * share
                        centres[kept * groups + group, g] = mean
                        square += mean * (share * np.float32(labels[start, g] == group) if is_gram else mean)
                    squares[start, group] = square if sizes[start, group] else 1e30
                    explained[start] += square * sizes[start, group]
            if moved > tolerated:
                moving[kept] = start
                kept += 1
        count = kept
        if not count and not tolerated:
            break
        if not count:
            winner, count, tolerated = 0, 1, 0
            for start in range(starts):
                winner = start if explained[start] > explained[winner] else winner
            moving[0] = winner
            for group in range(groups):
                for g in range(genes):
                    centres[group, g] = sums[winner, group, g] / max(sizes[winner, group], 1)


def patient_groups(expression: Floats, draws: Floats) -> Integers:
    """Each patient's group, from the start with the least sum of squares within groups.

    `expression` is genes x patients. `draws` is starts x groups, uniform in [0, 1), and decides the starts.
    """
    genes, patients = expression.shape
    # For each patient, the Gram matrix takes a product with every patient. Without it, each centre takes one in each
    # of some 35 iterations. The constants stand for what a product costs beside its genes.
    is_gram = patients * (genes + 400) < 35 * draws.size * (genes + 60)
    points = np.ascontiguousarray(expression.T @ expression if is_gram else expression.T, np.float32)
    lengths = np.einsum("gp,gp->p", expression, expression).astype(np.float32)
    chosen = np.empty(draws.shape, np.int64)
    _choose_starts(points, is_gram, lengths, draws, np.ones((len(draws), patients), np.float32), chosen)
    labels, explained = np.full((len(draws), patients), -1, np.int32), np.zeros(len(draws))
    sums, sizes = np.zeros((*draws.shape, points.shape[1]), np.float32), np.zeros(draws.shape, np.int64)
    work = _Work(sums, sizes, np.empty(patients, np.float32), np.empty(patients, np.int32), np.arange(len(draws)))
    _settle(points, is_gram, points[chosen.ravel()], lengths[chosen], work, labels, explained)
    best: Integers = labels[explained.argmax()]
    return best
