"""Counted p-values, with fewer permutations for what is plainly not significant."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from dasknet.numerics.arrays import Floats, blocks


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
