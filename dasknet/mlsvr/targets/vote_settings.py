"""Choosing the vote's settings for a study, by how well each predicts hidden parts of the prior."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from dasknet.mlsvr.targets.probabilities import bound_counts, evidence, rank_genes
from dasknet.mlsvr.targets.vote import binding_sites, neighbour_vote
from dasknet.numerics.arrays import Floats, Integers
from dasknet.numerics.streams import stream

POWERS = (0.0, 0.25, 0.5, 1.0)
OPPOSING = 0.8
"""Under 1, so that of two genes as like the regulon and its mirror image, the first is ahead."""
# Enough to choose among five settings, at a cost that does not grow with the study.
SUBSAMPLE_GENES = 4000
SUBSAMPLE_REGULATORS = 96


class Trial(NamedTuple):
    power: float
    opposing: float
    evidence: float
    """That the votes under these settings predict hidden sites."""


def best(trials: Iterable[Trial]) -> Trial:
    return max(trials, key=lambda trial: trial.evidence)


class Subsample(NamedTuple):
    """A sample of a study's regulators and genes."""

    scores: Floats
    propensity: Floats
    sites: csc_array
    coding_genes: Integers

    @classmethod
    def of(cls, scores: Floats, propensity: Floats, binding: csc_array, coding_genes: Integers) -> "Subsample":
        generator = stream(0, "vote")  # Any sample will do, and the edges must not change with the seed.
        is_small = np.diff(binding.indptr) < 10
        regulators = np.sort(np.lexsort((generator.random(len(is_small)), is_small))[:SUBSAMPLE_REGULATORS])
        sites = binding_sites(binding[:, regulators])
        is_unbound = sites.count_nonzero(axis=1) == 0
        genes = np.sort(np.lexsort((generator.random(len(is_unbound)), is_unbound))[:SUBSAMPLE_GENES])
        positions = np.full(len(scores) + 1, -1)
        positions[genes] = np.arange(len(genes))
        weights = propensity[genes]
        return cls(scores[genes], weights / weights.mean(), sites[genes], positions[coding_genes[regulators]])

    def trial(self, power: float, opposing: float) -> Trial:
        votes = neighbour_vote(*self, power, opposing).votes
        counts = bound_counts(rank_genes(votes), self.sites, self.propensity)
        return Trial(power, opposing, evidence(counts, *self.scores.shape))
