"""Which genes are sampled, and for how many sweeps. This follows from the study's size alone, never from a task's."""

import numpy as np
from scipy.optimize import brentq

from dasknet.numerics.arrays import Flags, Floats, Integers
from dasknet.numerics.streams import stream

FOLDS = 5
"""Of the genes, for cross-fitting: each fold is fitted with activities from the others."""
PILOT_SWEEPS = (15, 30)
"""In each round of learning the prior. The second sees the evidence under a prior that is already about right."""
FURTHER_SWEEPS = (60, 90)
"""Of the rounds that a small study with many rival regulators needs, and can afford, for its prior to settle."""
SWEEPS = 45
LEADING_GENES, LEADING_SWEEPS = 64, 300
"""A strong response mixes slowly, so this many of the likeliest targets, or 2% if more, are sampled for longer."""
MOST_SWEEPS = 3000
FEWEST_PILOT_GENES = 1200
PILOT_WORK = 400_000
"""Of one sweep over the pilot's genes. Where genes are cheap to fit, the pilot takes more of them."""
OWN_GENES_WORK = 12_000_000
"""The regulators' own genes share this much work, up to `MOST_SWEEPS` each: patterns rest on their edges."""


def sweep_work(regulators: int, points: int) -> int:
    """One sweep of one gene, in units of a third of what one more regulator adds to it."""
    return 80 + regulators * (3 + points // 70) + points**2 // 100


def pilot_size(work: int) -> int:
    """How many genes the prior is learnt from."""
    return max(FEWEST_PILOT_GENES, PILOT_WORK // work)


def pilot_rounds(binding: Floats, work: int) -> tuple[int, ...]:
    """The sweeps in each round, from the pilot's `binding`. Where every gene is a candidate, two rounds do."""
    genes, regulators = binding.shape
    is_small = genes < 100 * regulators and genes * work < PILOT_WORK and (binding == 0).sum() > regulators
    return PILOT_SWEEPS + FURTHER_SWEEPS * bool(is_small)


def _worth(means: Floats, binding: Floats) -> Floats:
    """The few genes that change much or are bound strongly say most about direct edges."""
    change, strength = means.var(axis=1), np.abs(binding).max(axis=1)
    return np.asarray((1 + change / (change.mean() + 1e-300)) * (1 + strength / strength.mean()))


def pilot_weights(means: Floats, binding: Floats, is_covered: Flags, work: int, seed: int) -> Floats:
    """How many genes each one stands for in a sample of the covered genes (Horvitz-Thompson), or 0 if not drawn."""
    rows = np.flatnonzero(is_covered)
    worth, chance = _worth(means[rows], binding[rows]), np.ones(len(rows))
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


def sweeps_by_group(
    means: Floats, binding: Floats, is_fitted: Flags, own_genes: Integers, work: int
) -> list[tuple[Integers, int]]:
    """The regulators' own genes, the leading genes and the others, each with their number of sweeps."""
    is_own = is_fitted & np.isin(np.arange(len(is_fitted)), own_genes)
    longer = int(np.clip(OWN_GENES_WORK // (work * max(int(is_own.sum()), 1)), SWEEPS, MOST_SWEEPS))
    others = np.flatnonzero(is_fitted & ~is_own)
    by_worth = np.argsort(-_worth(means, binding)[others], kind="stable")
    leading = np.sort(others[by_worth[: max(LEADING_GENES, len(others) // 50)]])
    return [(np.flatnonzero(is_own), longer), (leading, LEADING_SWEEPS), (np.setdiff1d(others, leading), SWEEPS)]
