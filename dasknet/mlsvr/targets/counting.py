"""Counting votes.

Voter h, with signed weight w, gives gene g the vote |w| c^2, where c is their cosine. The vote is for *following* the
regulator if w and c agree in sign, and for *opposing* it if not. So the two totals are (even + odd) / 2 and
(even - odd) / 2, with even = sum |w| c^2 and odd = sum w c |c|. Each is standardised by its mean and variance under
random voters.
"""

import numpy as np

from dasknet.numerics.arrays import Floats, Integers
from dasknet.numerics.compiled import kernel
from dasknet.numerics.simd import WIDTH, broadcast, if_above, load, store

FOLDS = 16
"""Of the cross-validation. Holding out so small a share hardly changes the other voters' weights."""
BASE_WEIGHT = 0.3
"""The share of its initial weight that a voter keeps with no support, so that a small regulon cannot fall silent."""


def weight_terms(weights: Floats) -> Floats:
    """Along a new first axis: the weights' positive part, their negative part, and the squares of those."""
    up, down = np.maximum(weights, 0), np.maximum(-weights, 0)
    return np.array([up, down, up * up, down * down])


def standardised(even: Floats, odd: Floats, sums: Floats, background: Floats) -> tuple[Floats, Floats]:
    """The votes for following and for opposing (genes x columns), given the `sums` of the voters' weight terms."""
    up, down, up_2, down_2 = sums
    alike, unlike, alike_2, unlike_2 = background.T[:, :, None]
    alike_variance, unlike_variance = alike_2 - alike**2, unlike_2 - unlike**2
    return (
        ((even + odd) / 2 - up * alike - down * unlike) / _root(up_2 * alike_variance + down_2 * unlike_variance),
        ((even - odd) / 2 - up * unlike - down * alike) / _root(up_2 * unlike_variance + down_2 * alike_variance),
    )


def _root(variance: Floats) -> Floats:
    return np.sqrt(np.maximum(variance, 1e-9))


def support(following: Floats, opposing: Floats, share: Floats) -> Floats:
    """The better of the two sides, where opposing counts at `share`; following alone where that is 0."""
    return np.where(share > 0, np.maximum(following, share * opposing), following)


def reweight(cosines: Floats, background: Floats, start: Floats, share: Floats, rounds: int) -> tuple[Floats, Floats]:
    """Weight one regulator's voters by their support from each other. Return their weights and their support.

    A voter raises its neighbours' weights, and would get its own vote back. So its support is cross-validated: counted
    with the weights that were found without its fold.
    """
    np.fill_diagonal(cosines, 0)
    even, odd = cosines * cosines, cosines * np.abs(cosines)

    def among(weights: Floats) -> tuple[Floats, Floats]:
        terms = weight_terms(weights)
        return standardised(even @ np.abs(weights), odd @ weights, terms.sum(axis=1, keepdims=True) - terms, background)

    folds = np.arange(len(start)) % FOLDS
    is_training = folds[:, None] != np.arange(FOLDS + 1)  # The last column holds no fold out.
    weights = np.repeat(start[:, None], FOLDS + 1, axis=1)
    is_up = weights > 0
    for _ in range(rounds):
        following, opposing = among(weights * is_training)
        kept = np.where(is_up, following, opposing).clip(0)
        turned = share * np.where(is_up, opposing, following) - 1  # To change sign takes a clear lead.
        weights = start[:, None] * (BASE_WEIGHT + np.sqrt(np.maximum(kept, turned)))
        weights[turned > kept] *= -1
    totals = support(*among(weights), share)
    if len(start) > FOLDS:  # With few components, one fold's weights can settle elsewhere and shift all its totals.
        totals = totals[:, -1].mean() + (totals - totals.mean(axis=0)) * totals[:, -1].std() / _root(totals.var(axis=0))
    return weights[:, -1], totals[np.arange(len(start)), folds]


@kernel
def accumulate(
    cosines: Floats, starts: Integers, columns: Integers, weights: Floats, even: Floats, odd: Floats
) -> None:
    """Add to `even` and `odd` (regulators x genes), from `cosines` (voters x genes) and the weights in CSR form.

    The genes are a multiple of 32. Going voter by voter reads the cosines once, while the totals stay in the cache.
    """
    zero = broadcast(0)
    for voter in range(len(cosines)):
        for first in range(0, cosines.shape[1], 2 * WIDTH):
            second = first + WIDTH
            left, right = load(cosines, voter, first), load(cosines, voter, second)
            left_2, right_2 = left * left, right * right
            left, right = if_above(left, zero, left_2, zero - left_2), if_above(right, zero, right_2, zero - right_2)
            for entry in range(starts[voter], starts[voter + 1]):
                regulator, weight, size = columns[entry], broadcast(weights[entry]), broadcast(abs(weights[entry]))
                store(even, regulator, first, load(even, regulator, first) + size * left_2)
                store(even, regulator, second, load(even, regulator, second) + size * right_2)
                store(odd, regulator, first, load(odd, regulator, first) + weight * left)
                store(odd, regulator, second, load(odd, regulator, second) + weight * right)
