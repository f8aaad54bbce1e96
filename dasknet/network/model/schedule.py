"""Which genes are sampled, and for how many sweeps. This follows from the study's size alone, never from a task's."""

import numpy as np
from scipy.optimize import brentq

from dasknet.numerics.arrays import Flags, Floats, Integers
from dasknet.numerics.streams import stream

FOLDS = 5
"""Of the genes, for cross-fitting: each fold is fitted with activities from the others."""
ROUNDS = 2
"""Of learning the prior. The second sees the evidence under a prior that is already about right."""
PILOT_SWEEPS = 30
SWEEPS = 60
MOST_SWEEPS = 3000
FEWEST_PILOT_GENES = 1200
PILOT_WORK = 500_000
"""Of one sweep over the pilot's genes. Where genes are cheap to fit, the pilot takes more of them."""
OWN_GENES_WORK = 12_000_000
"""The regulators' own genes share this much work, up to `MOST_SWEEPS` each: patterns rest on their edges."""


def sweep_work(regulators: int, points: int) -> int:
    """One sweep of one gene, in units of a third of what one more regulator adds to it."""
    return 80 + regulators * (3 + points // 70) + points**2 // 100


def pilot_size(work: int) -> int:
    """How many genes the prior is learnt from."""
    return max(FEWEST_PILOT_GENES, PILOT_WORK // work)


def pilot_weights(means: Floats, binding: Floats, is_covered: Flags, work: int, seed: int) -> Floats:
    """How many genes each one stands for in a sample of the covered genes (Horvitz-Thompson), or 0 if not drawn.

    The few genes that change much or are bound strongly say most about direct edges, so they are likeliest to be drawn.
    """
    rows = np.flatnonzero(is_covered)
    change, strength = means[rows].var(axis=1), np.abs(binding[rows]).max(axis=1)
    worth = (1 + change / (change.mean() + 1e-300)) * (1 + strength / strength.mean())
    chance = np.ones(len(rows))
    if len(rows) > pilot_size(work):
        scale = brentq(lambda scale: np.minimum(scale * worth, 1).sum() - pilot_size(work), 0, 1)
        chance = np.minimum(scale * worth, 1)
    weights = np.zeros(len(means))
    weights[rows] = (stream(seed, "pilot").random(len(rows)) < chance) / chance
    return weights


def responders(means: Floats) -> Flags:
    """The genes that change enough for an edge to be worth looking for without a site: twice the median gene."""
    ranges = np.ptp(means, axis=1)
    return np.asarray(ranges > 2 * np.median(ranges))


def sweeps_by_group(is_fitted: Flags, own_genes: Integers, work: int) -> list[tuple[Integers, int]]:
    """The regulators' own genes with their number of sweeps, and the other genes with theirs."""
    is_own = is_fitted & np.isin(np.arange(len(is_fitted)), own_genes)
    longer = int(np.clip(OWN_GENES_WORK // (work * max(int(is_own.sum()), 1)), SWEEPS, MOST_SWEEPS))
    return [(np.flatnonzero(is_own), longer), (np.flatnonzero(is_fitted & ~is_own), SWEEPS)]
