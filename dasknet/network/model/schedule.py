"""Which genes are sampled, and for how many sweeps. This follows from the study's size alone, never from a task's."""

import numpy as np

from dasknet.numerics.arrays import Flags, Integers
from dasknet.numerics.streams import stream

FOLDS = 5
"""Of the genes, for cross-fitting: each fold is fitted with activities from the others."""
ROUNDS = 2
"""Of learning the prior. The second sees the evidence under a prior that is already about right."""
PILOT_SWEEPS = 30
SWEEPS = 100
MOST_SWEEPS = 3000
FEWEST_PILOT_GENES = 600
PILOT_WORK = 400_000
"""Of one sweep over the pilot's bound genes. Where genes are cheap to fit, the pilot takes more of them."""
OWN_GENES_WORK = 12_000_000
"""The regulators' own genes share this much work, up to `MOST_SWEEPS` each: patterns rest on their edges."""


def sweep_work(regulators: int, points: int) -> int:
    """One sweep of one gene, in units of a third of what one more regulator adds to it."""
    return 80 + regulators * (3 + points // 70) + points**2 // 100


def pilot_size(work: int) -> int:
    """How many bound genes the prior is learnt from, and how many unbound ones."""
    return max(FEWEST_PILOT_GENES, PILOT_WORK // work)


def pilot_genes(is_bound: Flags, work: int, seed: int) -> Integers:
    random = stream(seed, "pilot")
    drawn = [random.permutation(np.flatnonzero(group))[: pilot_size(work)] for group in (is_bound, ~is_bound)]
    return np.sort(np.concatenate(drawn))


def sweeps_by_group(is_bound: Flags, own_genes: Integers, work: int) -> list[tuple[Integers, int]]:
    """The regulators' own genes with their number of sweeps, and the other bound genes with theirs."""
    is_own = is_bound & np.isin(np.arange(len(is_bound)), own_genes)
    longer = int(np.clip(OWN_GENES_WORK // (work * max(int(is_own.sum()), 1)), SWEEPS, MOST_SWEEPS))
    return [(np.flatnonzero(is_own), longer), (np.flatnonzero(is_bound & ~is_own), SWEEPS)]
