"""ml-SVR as Chen et al. (2010) describe it: self-organising maps, random gene sets as the null, and a cluster vote."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dasknet.mlsvr.regulators.levels import cluster
from dasknet.mlsvr.regulators.stopping import p_values, sequential
from dasknet.mlsvr.regulators.svr import TOLERANCE
from dasknet.mlsvr.regulators.two_stage import Fit, room_for, two_stage
from dasknet.numerics.arrays import Flags, Floats, Integers
from dasknet.numerics.compiled import vector_kernel
from dasknet.numerics.streams import stream

EPSILON = 0.1
MOST_LEVELS = 40


class ClusterTest(NamedTuple):
    level: int
    cluster: int
    n_genes: int
    n_bound: int
    f_statistic: float
    p_value: float


def map_levels(points: Floats, cluster_size: int, seed: int) -> Iterator[Integers]:
    """Maps of 1, 2, 3, ... nodes, until all clusters have fewer than `cluster_size` genes."""
    for count in range(1, min(MOST_LEVELS, len(points)) + 1):
        labels = cluster(points, count, stream(seed, "map", count), radius=count / 4)
        yield labels
        if np.bincount(labels).max() < cluster_size:
            return


@vector_kernel
def _f_statistics(expression: Floats, binding: Floats, gene_sets: Integers, fit: Fit, statistics: Floats) -> None:
    """F = (RSS0 - RSS1) / RSS1 of each row of `gene_sets`, with RSS0 about each sample's mean in the set.

    Every set is fitted with the same `binding`, one value for each member.
    """
    size, samples = gene_sets.shape[1], expression.shape[1]
    for index, genes in enumerate(gene_sets):
        means, counts = np.zeros(samples, np.float32), np.zeros(samples, np.float32)
        for gene in genes:
            for sample in range(samples):
                value = expression[gene, sample]
                means[sample] += value if value == value else np.float32(0)
                counts[sample] += np.float32(value == value)
        for sample in range(samples):
            means[sample] /= max(counts[sample], 1)
        whole = np.float32(0)
        for member, gene in enumerate(genes):
            fit.binding[0, member] = binding[member]
            for sample in range(samples):
                value = expression[gene, sample] - means[sample]
                fit.expression[member, sample] = value
                whole += value * value if value == value else np.float32(0)
        cross, square = two_stage(fit, size, samples, EPSILON, TOLERANCE)
        explained = 2 * cross - square
        statistics[index] = explained / max(float(whole - explained), 1e-12)


def assess(
    expression: Floats,
    binding: Floats,
    levels: Integers,
    thresholds: Floats,
    permutations: int,
    generator: np.random.Generator,
) -> tuple[list[ClusterTest], Floats]:
    """One regulator's best cluster at each level, and each gene's votes: its refined binding in significant clusters.

    `expression` is standardised, and `levels` (levels x genes) holds -1 for genes outside the analysis.
    """
    fit, votes, best = room_for(*expression.shape), np.zeros(len(expression), np.float32), []

    def statistics(gene_sets: Integers, strengths: Floats) -> Floats:
        values = np.empty(len(gene_sets))
        _f_statistics(expression, strengths, gene_sets, fit, values)
        return values[:, None]

    def against_random_sets(strengths: Floats, observed: float) -> float:
        def replicates(_: int, count: int) -> Floats:
            sets = [generator.choice(len(expression), len(strengths), replace=False) for _ in range(count)]
            return statistics(np.array(sets), strengths)

        null = sequential(replicates, observed, permutations, batch=20, enough=10)
        return float(p_values((null >= observed).sum(), len(null)))

    for level, (labels, threshold) in enumerate(zip(levels, thresholds, strict=True), start=1):
        tests = []
        for label in np.unique(labels[labels >= 0]):
            genes = np.flatnonzero(labels == label)
            observed = float(statistics(genes[None], binding[genes])[0, 0])
            refined = fit.binding[0, : len(genes)].copy()
            bound = int(np.count_nonzero(binding[genes]))
            p = against_random_sets(binding[genes], observed) if bound else 1.0
            tests.append(ClusterTest(level, label + 1, len(genes), bound, observed, p))
            if p <= threshold:
                votes[genes] += refined
        best.append(min(tests, key=lambda test: (test.p_value, -test.f_statistic)))
    return best, votes


def weighted_p_value(tests: Sequence[ClusterTest]) -> float:
    """The levels' best p-values, weighted by the level's number."""
    return float(np.average([test.p_value for test in tests], weights=[test.level for test in tests]))


def members(votes: Floats) -> Flags:
    """The genes whose votes are above the mean plus one standard deviation."""
    sizes = np.abs(votes)
    return np.asarray(sizes > sizes.mean() + sizes.std())
