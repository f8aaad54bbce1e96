"""How many permutations to make: fewer for what is plainly not significant, more where a q-value needs them."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from dasknet.numerics.arrays import Flags, Floats, Integers, blocks
from dasknet.numerics.fdr import q_values

SMALLEST_Q = 0.01
"""Permuting goes on until the count no longer keeps a q-value above this."""

_FEW = 10


def p_values(exceeding: ArrayLike, replicates: ArrayLike) -> Floats:
    """(1 + replicates at least as large) / (1 + replicates)."""
    return np.asarray(np.add(1, exceeding) / np.add(1, replicates))


def sequential(
    replicates: Callable[[int, int], Floats], observed: float, permutations: int, batch: int, enough: int
) -> Floats:
    """The rows of `replicates(first, count)`, made in batches until `enough` of their first column reach `observed`.

    This is the rule of Besag and Clifford (1991), checked only at fixed replicate numbers.
    """
    made, exceeding = [], 0
    for block in blocks(permutations, batch):
        made.append(replicates(block.start, block.stop - block.start))
        exceeding += int((made[-1][:, 0] >= observed).sum())
        if exceeding >= enough:
            break
    return np.concatenate(made)


def undecided(exceeding: Integers, replicates: Integers) -> Flags:
    """The tests whose q-value might fall to `SMALLEST_Q` with more replicates."""
    is_limited = (exceeding < _FEW) & (replicates < most_replicates(len(replicates)))
    return np.asarray(is_limited & (q_values(p_values(exceeding, replicates)) > SMALLEST_Q))


def most_replicates(tests: int) -> int:
    """Enough for one true test among `tests` to reach `SMALLEST_Q`."""
    return round(tests / SMALLEST_Q)
