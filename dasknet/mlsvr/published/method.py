"""ml-SVR as Chen et al. (2010) describe it: self-organising maps, random gene sets as the null, and a cluster vote."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dasknet.mlsvr.components.decomposition import components
from dasknet.mlsvr.regulators.levels import cluster
from dasknet.mlsvr.regulators.stopping import p_values, sequential
from dasknet.mlsvr.regulators.svr import TOLERANCE
from dasknet.mlsvr.regulators.two_stage import Workspace, allocate, two_stage
from dasknet.numerics.arrays import Flags, Floats, Integers
from dasknet.numerics.compiled import vector_kernel
from dasknet.numerics.streams import stream

EPSILON = 0.1
"""In standard deviations. The paper gives none, and this is LIBSVM's default."""
MOST_LEVELS = 40
"""Bounds the time where one cluster stays large, since each level has one more cluster to test."""
_COMPONENTS = 128
"""Genes are mapped in these, which keep their distances exactly if there are no more samples."""


class ClusterTest(NamedTuple):
    level: int
    cluster: int
    n_genes: int
    n_bound: int
    f_statistic: float
    p_value: float


class Verdict(NamedTuple):
    score: float
    p_value: float
    active: bool
    """Whether every level meets its threshold."""


def map_levels(expression: Floats, chosen: Flags, cluster_size: int | None, seed: int) -> Integers:
    """Levels x genes: maps of 1, 2, 3, ... nodes, until all clusters have fewer than `cluster_size` genes.

    A gene that is not `chosen` has -1.
    """
    points, levels = components(expression, _COMPONENTS).scores[chosen], []
    for count in range(1, min(MOST_LEVELS, len(points)) + 1):
        levels.append(np.full(len(chosen), -1, np.int32))
        levels[-1][chosen] = labels = cluster(points, count, stream(seed, "map", count), radius=count / 4)
        if np.bincount(labels).max() < (cluster_size or max(len(points) // 10, 20)):
            break
    return np.array(levels)


@vector_kernel
def _f_statistics(
    expression: Floats, binding: Floats, gene_sets: Integers, work: Workspace, statistics: Floats
) -> None:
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
            work.binding[0, member] = binding[member]
            for sample in range(samples):
                value = expression[gene, sample] - means[sample]
                work.expression[member, sample] = value
                whole += value * value if value == value else np.float32(0)
        cross, square = two_stage(work, size, samples, EPSILON, TOLERANCE)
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

    `levels` (levels x genes) holds -1 for genes outside the analysis.
    """
    expression = (expression - np.nanmean(expression)) / np.nanstd(expression)
    binding = binding / np.sqrt(np.mean(binding[binding != 0] ** 2))
    work, votes, best = allocate(*expression.shape), np.zeros(len(expression), np.float32), []

    def statistics(gene_sets: Integers, strengths: Floats) -> Floats:
        values = np.empty(len(gene_sets))
        _f_statistics(expression, strengths, gene_sets, work, values)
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
            refined = work.binding[0, : len(genes)].copy()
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


def verdict(tests: Sequence[ClusterTest], thresholds: Floats) -> Verdict:
    p = weighted_p_value(tests)
    # The mean F, squashed, orders the regulators whose p-values are all as small as the permutations allow.
    score = -np.log10(p) + 0.01 * np.tanh(np.mean([test.f_statistic for test in tests]))
    return Verdict(score, p, all(test.p_value <= limit for test, limit in zip(tests, thresholds, strict=True)))


def members(votes: Floats) -> Flags:
    """The genes whose votes are above the mean plus one standard deviation."""
    sizes = np.abs(votes)
    return np.asarray(sizes > sizes.mean() + sizes.std())
