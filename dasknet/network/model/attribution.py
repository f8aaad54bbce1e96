"""How much of a gene's response is the regulator's own doing.

The sampler finds how strongly a gene follows a regulator's course. That strength is the sum of a direct and an
indirect part, either of which may be nil, since a target also feels whatever moves the other genes. Where indirect
responses are as large as direct ones, a response thus says less and the binding says more: a strongly bound gene that
stays level may be a target all the same. Where they are small, the response decides.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from dasknet.network.model.priors import SIZES, Prior
from dasknet.numerics.arrays import Floats, Integers

_COMPONENTS = np.arange(2 * SIZES)


def _sums(slab: Floats) -> Floats:
    """indirect x direct x total: the chance that two components add up to a third, or, in last place, to no change."""
    mean, variance = slab.T
    borders = np.concatenate([[mean[SIZES] / 2], np.sqrt(mean[SIZES:-1] * mean[SIZES + 1 :]), [np.inf]])
    distances = np.concatenate([-borders[::-1], borders]) - (mean[:, None] + mean)[:, :, None]
    chances = np.diff(ndtr(distances / np.sqrt(variance)[:, None, None]))
    return np.asarray(chances[:, :, [*range(SIZES), *range(SIZES + 1, 2 * SIZES + 1), SIZES]], np.float32)


@dataclass(frozen=True)
class Attribution:
    shares: Floats
    """genes x regulators x direct x total: the chance of each direct component, given the one that is followed."""
    slab: Floats

    @classmethod
    def of(cls, prior: Prior, binding: Floats, stratum: Integers) -> "Attribution":
        direct, indirect = (np.ascontiguousarray(odds.mT, np.float32) for odds in prior.odds_of(binding, stratum))
        # The prior's odds are against no response at all, and a direct edge also occurs beside each indirect one.
        direct /= 1 + indirect.sum(axis=2, keepdims=True)
        odds = (indirect @ _sums(prior.slab).reshape(2 * SIZES, -1)).reshape(*direct.shape, -1)
        odds[:, :, _COMPONENTS, _COMPONENTS] += 1
        odds *= direct[..., None]
        odds /= (odds.sum(axis=2) + np.pad(indirect, ((0, 0), (0, 0), (0, 1)), constant_values=1) + 1e-30)[:, :, None]
        # A gene that moves by more than the weakest component is never said to be pushed the other way.
        odds[:, :, SIZES:, : SIZES - 1] = odds[:, :, :SIZES, SIZES + 1 : -1] = 0
        return cls(odds, prior.slab)

    @property
    def is_direct(self) -> Floats:
        """genes x components x regulators: the chance that following is an edge of the same sign."""
        down, up = self.shares[:, :, :SIZES, :SIZES], self.shares[:, :, SIZES:, SIZES:-1]
        return np.concatenate([down.sum(axis=2), up.sum(axis=2)], axis=2).mT

    def moments(self, followed: Floats, reach: Floats) -> tuple[Floats, Floats]:
        """Those of a direct repression and of a direct activation, from `Posterior.moments` and `Posterior.reach`.

        Each is genes x 3 x shapes x regulators. A direct part of the size that is followed has the measured strength,
        and any other has that of its component.
        """
        other = self.shares.copy()
        other[:, :, _COMPONENTS, _COMPONENTS] = 0
        same = followed * self.shares[:, :, _COMPONENTS, _COMPONENTS].mT[:, None, :, None]
        totals = np.pad(followed[:, 0].transpose(0, 3, 1, 2), ((0, 0), (0, 0), (0, 1), (0, 0)))
        totals[:, :, -1, 0] = (1 - totals.sum(axis=(2, 3))).clip(0)
        mean, variance = self.slab.T
        powers = np.array([mean**0, mean, mean**2 + variance], np.float32)
        units = reach[:, None, None] ** np.arange(3)[:, None, None]
        down, up = (
            same[:, :, sign].sum(axis=2) + (powers[:, sign] @ other[:, :, sign] @ totals).transpose(0, 2, 3, 1) * units
            for sign in (slice(SIZES), slice(SIZES, None))
        )
        return down, up
