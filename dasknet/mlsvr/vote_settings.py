"""Choosing the vote's settings for a study, by how well each predicts hidden parts of the prior."""

import numpy as np
from scipy.sparse import csc_array

from dasknet.arrays import Floats, Integers
from dasknet.mlsvr.probabilities import bound_counts, evidence, ranks
from dasknet.mlsvr.similarity import gene_space, popularity
from dasknet.mlsvr.vote import binding_sites, neighbour_vote

POWERS = (0.0, 0.25, 0.5, 1.0)
OPPOSING = 0.8
TRIAL_GENES = 4000
TRIAL_REGULATORS = 96


def choose_settings(
    scores: Floats, binding: csc_array, own_genes: Integers, generator: np.random.Generator
) -> tuple[float, float]:
    """The `power` and `opposing` under which hidden sites are best predicted, on a sample of regulators and genes."""
    is_small = np.diff(binding.indptr) < 10
    regulators = np.sort(np.lexsort((generator.random(len(is_small)), is_small))[:TRIAL_REGULATORS])
    sites = binding_sites(binding[:, regulators])
    is_unbound = sites.count_nonzero(axis=1) == 0
    genes = np.sort(np.lexsort((generator.random(len(is_unbound)), is_unbound))[:TRIAL_GENES])
    trial = sites[genes]
    positions = np.full(len(scores) + 1, -1)
    positions[genes] = np.arange(len(genes))
    weights = popularity(binding)[genes]
    weights /= weights.mean()
    spaces = {power: gene_space(scores[genes], weights, power) for power in POWERS}

    def merit(power: float, opposing: float) -> float:
        votes = neighbour_vote(spaces[power], trial, positions[own_genes[regulators]], opposing).votes
        return evidence(bound_counts(ranks(votes), trial, weights), len(genes), scores.shape[1])

    merits = {power: merit(power, 0) for power in POWERS}
    power = max(POWERS, key=merits.__getitem__)
    return power, OPPOSING if merit(power, OPPOSING) > merits[power] else 0.0
