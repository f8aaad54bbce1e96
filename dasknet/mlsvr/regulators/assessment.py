"""One regulator's score and p-value, and its best cluster at each level."""

from typing import NamedTuple

import numpy as np

from dasknet.mlsvr.regulators.null import PermutationTest
from dasknet.mlsvr.regulators.permutation import Levels, Regulator
from dasknet.mlsvr.regulators.stopping import p_values, sequential
from dasknet.mlsvr.regulators.tail import tail_p_value
from dasknet.numerics.arrays import Integers
from dasknet.numerics.fdr import SIGNIFICANT

_BATCH = 100
"""Replicates between two looks at whether to stop."""


class Assessment(NamedTuple):
    score: float
    """The statistic, in standard deviations of its null."""
    p_value: float
    permutations: int


class BestCluster(NamedTuple):
    level: int
    n_clusters: int
    cluster: int
    """From 1; 0 if no cluster holds two bound genes."""
    n_genes: int
    n_bound: int
    f_statistic: float
    p_value: float


def assess(
    levels: Levels, n_clusters: list[int], regulator: Regulator, bound: Integers, permutations: int
) -> tuple[Assessment, list[BestCluster]]:
    """`bound` are all of the regulator's genes, of which it may be tested on fewer."""
    test = PermutationTest(levels, regulator)
    counted = sequential(test.replicates, test.observed[0], permutations, _BATCH, round(SIGNIFICANT * permutations))
    null = np.append(test.pilot[:, 0], counted[:, 0])
    score = (test.observed[0] - null.mean()) / max(null.std(), 1e-3)
    best = []
    for level, p in enumerate(p_values((counted >= test.observed).sum(axis=0)[1:], len(counted))):
        cluster, explained = test.clusters[level], test.explained[level]
        inside = (levels.clusters[level] == cluster) & (cluster >= 0)
        whole = levels.squared_norms[levels.first_row[level] :][: len(inside)][inside].sum(dtype=float)
        f = explained / max(whole - explained, 1e-6)
        best.append(BestCluster(level + 1, n_clusters[level], cluster + 1, inside.sum(), inside[bound].sum(), f, p))
    return Assessment(score, tail_p_value(test.observed[0], counted[:, 0]), len(counted)), best
