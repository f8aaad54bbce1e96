"""Signed patterns in the network among hubs, against networks rewired with the same degrees.

A network is a square matrix of signs, sources in rows. A pattern is counted wherever its edges are present, whatever
other edges join its hubs. It is coherent when the product of its signs is positive.
"""

import numpy as np
import pandas as pd

from dasknet.numerics.arrays import Integers
from dasknet.numerics.compiled import kernel
from dasknet.numerics.fdr import q_values

KINDS = (
    ("self-loop", "activating"),
    ("self-loop", "repressing"),
    ("mutual pair", "activating"),
    ("mutual pair", "mixed"),
    ("mutual pair", "repressing"),
    ("feed-forward loop", "coherent"),
    ("feed-forward loop", "incoherent"),
    ("bi-fan", "coherent"),
    ("bi-fan", "incoherent"),
)
REWIRINGS = 999


@kernel
def _count_and_rewire(
    signs: Integers, source: Integers, target: Integers, swaps: Integers, loops: bool, pairs: Integers, counts: Integers
) -> None:
    """Count each kind in `counts[r]`, then exchange the sources of the pairs of edges in `swaps[r]`, for each r.

    Edges are sorted by target, and stay so. `pairs` (zeros, hubs x hubs x 2) tallies two sources' common targets.
    """
    for r in range(len(counts)):
        for tally in (True, False):
            for e in range(len(source)):
                a, c = source[e], target[e]
                if a == c:
                    counts[r, int(signs[a, a] < 0)] += tally
                    continue
                if a < c and signs[c, a]:
                    counts[r, 3 - (signs[a, c] + signs[c, a]) // 2] += tally
                for other in range(e + 1, len(source)):
                    b = source[other]
                    if target[other] != c:
                        break
                    if b == c:
                        continue
                    low, high, product = min(a, b), max(a, b), signs[a, c] * signs[b, c]
                    odd = int(product < 0)
                    if not tally:
                        pairs[low, high, odd] = 0
                        continue
                    for link in (signs[a, b], signs[b, a]):
                        if link:
                            counts[r, 5 + int(link * product < 0)] += 1
                    counts[r, 7] += pairs[low, high, odd]
                    counts[r, 8] += pairs[low, high, 1 - odd]
                    pairs[low, high, odd] += 1
        for s in range(swaps.shape[1]):
            e, other = swaps[r, s, 0], swaps[r, s, 1]
            a, c, b, d = source[e], target[e], source[other], target[other]
            if signs[a, d] == 0 and signs[b, c] == 0 and (loops or (a != d and b != c)):
                signs[a, d], signs[b, c] = signs[a, c], signs[b, d]
                signs[a, c] = signs[b, d] = 0
                source[e], source[other] = b, a


def _counts(signs: Integers, swaps: Integers, loops: bool) -> Integers:
    target, source = (np.ascontiguousarray(axis) for axis in np.nonzero(signs.T))
    counts, pairs = np.zeros((len(swaps), len(KINDS)), np.int64), np.zeros((*signs.shape, 2), np.int32)
    if len(source):  # Most small studies have no edge among their hubs, and so need not compile the kernel.
        _count_and_rewire(np.array(signs, np.int8, order="C"), source, target, swaps, loops, pairs, counts)
    return counts


def count_patterns(signs: Integers) -> Integers:
    """The number of each of `KINDS`."""
    return np.asarray(_counts(signs, np.zeros((1, 0, 2), np.int32), True)[0])


def pattern_significance(signs: Integers, loops: bool, random: np.random.Generator) -> pd.DataFrame:
    """Each kind's count beside its counts after rewiring. `loops` says whether the model allows self-loops."""
    edges = int(np.count_nonzero(signs))
    counts = _counts(signs, random.integers(0, max(edges, 1), (REWIRINGS + 1, 3 * edges, 2), np.int32), loops)
    observed, rewired = counts[0], counts[1:]
    p_values = (counts >= observed).mean(axis=0)
    return pd.DataFrame(KINDS, columns=["pattern", "signs"]).assign(
        count=observed, expected=rewired.mean(axis=0), p_value=p_values, q_value=q_values(p_values)
    )
