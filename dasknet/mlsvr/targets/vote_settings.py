"""Choosing the vote's settings for a study, by how well each predicts hidden parts of the prior."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from dasknet.mlsvr.targets.probabilities import bound_counts, evidence, ranks
from dasknet.mlsvr.targets.vote import binding_sites, neighbour_vote
from dasknet.numerics.arrays import Floats, Integers
from dasknet.numerics.streams import stream

POWERS = (0.0, 0.25, 0.5, 1.0)
OPPOSING = 0.8
TRIAL_GENES = 4000
TRIAL_REGULATORS = 96


class Trial(NamedTuple):
    """A sample of a study's regulators and genes."""

    scores: Floats
    popularity: Floats
    sites: csc_array
    own_genes: Integers

    @classmethod
    def of(cls, scores: Floats, popularity: Floats, binding: csc_array, own_genes: Integers) -> "Trial":
        generator = stream(0, "vote")  # Any sample will do, and the edges must not change with the seed.
        is_small = np.diff(binding.indptr) < 10
        regulators = np.sort(np.lexsort((generator.random(len(is_small)), is_small))[:TRIAL_REGULATORS])
        sites = binding_sites(binding[:, regulators])
        is_unbound = sites.count_nonzero(axis=1) == 0
        genes = np.sort(np.lexsort((generator.random(len(is_unbound)), is_unbound))[:TRIAL_GENES])
        positions = np.full(len(scores) + 1, -1)
        positions[genes] = np.arange(len(genes))
        weights = popularity[genes]
        return cls(scores[genes], weights / weights.mean(), sites[genes], positions[own_genes[regulators]])

    def merit(self, power: float, opposing: float) -> float:
        """The evidence that the votes under these settings predict hidden sites."""
        votes = neighbour_vote(*self, power, opposing).votes
        return evidence(bound_counts(ranks(votes), self.sites, self.popularity), *self.scores.shape)
