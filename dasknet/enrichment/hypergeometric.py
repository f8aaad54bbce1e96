"""The hypergeometric tail: the chance that a random module would share so many genes with a term."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from dasknet.numerics.arrays import Floats, Integers

TERMS_AT_ONCE = 8


def _outward_tail(k: Integers, marked: Integers, drawn: Integers, total: int) -> Floats:
    """P(X >= k) for a k above the mean, from where the probabilities fall quickly."""
    log_factorial = gammaln(np.arange(1, total + 2))

    def log_choose(n: Integers | int, r: Integers) -> Floats:
        return np.asarray(log_factorial[n] - log_factorial[r] - log_factorial[n - r])

    first = log_choose(marked, k) + log_choose(total - marked, drawn - k) - log_choose(total, drawn)
    sums, last, unfinished = np.ones(len(k)), np.ones(len(k)), np.arange(len(k))
    # The 2 x 2 table. Each next probability moves one gene from both off-diagonal cells to the diagonal ones.
    cells = np.array([k, total - marked - drawn + k, marked - k, drawn - k], float)
    while len(unfinished):
        added = np.zeros(len(unfinished))
        for _ in range(TERMS_AT_ONCE):
            cells[:2] += 1
            last *= cells[2] * cells[3] / (cells[0] * cells[1])
            cells[2:] -= 1
            added += last
        sums[unfinished] += added
        going = last > 1e-16
        cells, last, unfinished = cells.compress(going, axis=1), last[going], unfinished[going]
    return np.exp(first + np.log(sums))


def upper_tail(overlap: ArrayLike, marked: ArrayLike, drawn: ArrayLike, total: int) -> Floats:
    """P(X >= overlap), where X counts the `marked` genes among `drawn` ones taken at random from `total`.

    A chance too small for a float is given as the smallest float, so that its logarithm is finite.

    >>> upper_tail([0, 1, 2], 2, 2, 4).round(4)
    array([1.    , 0.8333, 0.1667])
    """
    k, m, n = np.broadcast_arrays(*(np.asarray(values, np.int64) for values in (overlap, marked, drawn)))
    chances = np.ones(k.shape)
    uncertain = k > np.maximum(m + n - total, 0)
    k, m, n = k[uncertain], m[uncertain], n[uncertain]
    above = k * total > m * n
    # At or below the mean, X < k says that at least n - k + 1 unmarked genes were drawn.
    tails = _outward_tail(np.where(above, k, n - k + 1), np.where(above, m, total - m), n, total)
    chances[uncertain] = np.where(above, tails, 1 - tails).clip(np.finfo(float).tiny, 1)
    return chances
