"""Levels: the genes clustered ever more finely, each level in its own view of the expression."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from dasknet.numerics.arrays import Flags, Floats, Integers, blocks
from dasknet.numerics.streams import stream

SMALLEST_MEAN_CLUSTER = 4
MOST_CLUSTERS = 2048
ITERATIONS = 15
"""Of Lloyd's algorithm. The test is valid for any clusters, so they need not have converged."""
_POINTS_AT_ONCE = 256


@dataclass(frozen=True)
class View:
    """Genes as the rows of U s^`power`, from the SVD, each divided by its length to the power `normalisation`."""

    components: int
    power: float
    normalisation: float

    def of(self, scores: Floats) -> Floats:
        """Genes x components from `scores` = U s, with mean 0 in each component and standard deviation 1 overall."""
        points = scores[:, : self.components]
        points = points * np.maximum(np.linalg.norm(points, axis=0), 1e-12) ** (self.power - 1)
        # In so few dimensions, a direction alone says almost nothing about a gene.
        exponent = self.normalisation if points.shape[1] >= 4 else min(self.normalisation, 0.5)
        points = points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12) ** exponent
        points = points - points.mean(axis=0)
        return np.asarray(points / max(points.std(), 1e-12), np.float32)


# The strongest responses stand out in the plain view, which level 1 uses. Faint regulons need the weak components and
# the weakly responding genes lifted, and no one degree of that suits all data, so the finer levels use both others.
VIEWS = (View(32, 1, 0), View(32, 0.75, 0.5), View(64, 0.5, 1))
# Halvings of the finest level's number of clusters, and views. Coarse levels add little to level 1.
_FINE_LEVELS = ((6, 1), (4, 1), (4, 2), (3, 2), (2, 1), (2, 2), (1, 1), (1, 2), (0, 1), (0, 2))


def level_plan(genes: int) -> list[tuple[int, int]]:
    """The number of clusters and the view of each level. Level 1 is one cluster of all genes.

    >>> level_plan(70)
    [(1, 0), (2, 2), (4, 1), (4, 2), (8, 1), (8, 2), (16, 1), (16, 2)]
    """
    finest = min(genes // SMALLEST_MEAN_CLUSTER, MOST_CLUSTERS).bit_length() - 1
    return [(1, 0)] + [(2 ** (finest - halvings), view) for halvings, view in _FINE_LEVELS if finest > halvings]


def cluster_level(points: Floats, chosen: Flags, count: int, view: int, seed: int) -> Integers:
    """Each gene's cluster among `count`, or -1 if it is not `chosen`. `points` are the genes in that `view`."""
    clusters = np.full(len(points), -1, np.int32)
    clusters[chosen] = cluster(points[chosen, : VIEWS[view].components], count, stream(seed, "clusters", count, view))
    return clusters


def cluster(points: Floats, count: int, generator: np.random.Generator, radius: float = 0) -> Integers:
    """Each point's cluster, from a batch self-organising map on a chain of `count` nodes.

    The neighbourhood shrinks from `radius` nodes to none. With no radius at all this is k-means, which
    `benchmarks.libraries` times beside scikit-learn's.
    """
    centres = points[generator.choice(len(points), count, replace=False)]
    labels = np.zeros(len(points), np.int32)
    products = np.empty((_POINTS_AT_ONCE, count), np.float32)
    # The nearest centre c has the largest p.c - |c|^2 / 2. With a last column of ones, that is one product.
    extended = np.column_stack([points, np.ones(len(points), np.float32)])
    for width in np.linspace(radius, -radius, ITERATIONS):
        terms = np.vstack([centres.T, -np.square(centres).sum(axis=1) / 2])
        for block in blocks(len(points), _POINTS_AT_ONCE):
            labels[block] = np.matmul(extended[block], terms, out=products[: block.stop - block.start]).argmax(axis=1)
        members = sparse.csc_array((np.ones(len(points), np.float32), labels, np.arange(len(points) + 1)))
        members.resize(count, len(points))
        sums, sizes = members @ points, members.sum(axis=1)
        if width > 0:
            nearness = np.exp(-0.5 * (np.subtract.outer(np.arange(count), np.arange(count)) / width) ** 2)
            sums, sizes = nearness @ sums, nearness @ sizes
        centres[sizes > 0] = sums[sizes > 0] / sizes[sizes > 0, None]
    return labels
