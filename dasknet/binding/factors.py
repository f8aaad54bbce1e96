"""A factor's peaks over replicates and times."""

from dataclasses import dataclass

import numpy as np

from dasknet.numerics.arrays import Flags, Floats

LEAST_CHANGE = 0.1


@dataclass(frozen=True)
class Factor:
    """A factor's ChIP-seq, with replicates joined."""

    times: Floats
    strength: Floats
    present: Flags
    """peaks x times."""

    @classmethod
    def of(cls, strength: Floats, present: Flags, times: Floats) -> "Factor":
        """From peaks x samples. A peak is present at a time if half of its replicates have it."""
        distinct, time = np.unique(np.nan_to_num(times), return_inverse=True)
        mean = np.eye(len(distinct))[time] / np.bincount(time)
        there = present @ mean >= 0.499
        return cls(distinct, strength @ mean * there.any(axis=1, keepdims=True), there)

    @property
    def height(self) -> Floats:
        """Each peak's strength at the time when it is strongest."""
        return np.asarray(self.strength.max(axis=1))

    @property
    def changes(self) -> bool:
        """Whether the occupancy changes enough over time to stand for the factor's activity."""
        return bool(np.ptp(self.strength, axis=1).sum() > LEAST_CHANGE * self.height.sum())

    def around(self, times: Floats) -> Flags:
        """peaks x times: present at the ChIP time nearest each of `times`, or at one since the time before."""
        counts = np.abs(self.times[:, None] - times).argmin(axis=0) == np.arange(len(self.times))[:, None]
        counts[:, 1:] |= (self.times[:, None] > times[:-1]) & (self.times[:, None] <= times[1:])
        return np.asarray(self.present @ counts)
