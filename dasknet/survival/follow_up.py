"""Patients' follow-up, and the risk sets that curves, log-rank tests and Cox models all count over."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from dasknet.numerics.arrays import Array, Axes, Flags, Floats, Integers


@dataclass(frozen=True)
class FollowUp:
    """For each patient, in ascending order of time: when follow-up ended, and whether with the event."""

    time: Annotated[Floats, Axes("patient")]
    event: Annotated[Flags, Axes("patient")]

    def __getitem__(self, chosen: Flags) -> "FollowUp":
        return FollowUp(self.time[chosen], self.event[chosen])

    @cached_property
    def _firsts(self) -> Integers:
        """The first patient who is still at risk at each distinct time of an event."""
        return np.searchsorted(self.time, np.unique(self.time[self.event]))

    def at_risk(self, values: Array) -> Array:
        """Sum `values` (... x patients) over the patients at risk at each event time."""
        return np.add.reduceat(values, self._firsts, axis=-1, dtype=float)[..., ::-1].cumsum(axis=-1)[..., ::-1]

    def failing(self, values: Array) -> Array:
        """Sum `values` (... x patients) over the patients who have the event at each event time."""
        return np.add.reduceat(values * self.event, self._firsts, axis=-1, dtype=float)
