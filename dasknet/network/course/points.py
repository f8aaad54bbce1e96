"""The layout of a time course.

A *course* is one series of samples followed over time, and a *point* is one time of one course. Points are sorted by
course and then by time. What acts on a point is whatever happened in the interval that ends there.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from dasknet.numerics.arrays import Axes, Flags, Floats, Integers


@dataclass(frozen=True)
class Points:
    """One value for each point. `weight` is the effective number of replicates."""

    course: Annotated[Integers, Axes("point")]
    time: Annotated[Floats, Axes("point")]
    weight: Annotated[Floats, Axes("point")]

    @cached_property
    def times(self) -> Floats:
        """The distinct times, at which networks are reported."""
        return np.unique(self.time)

    @cached_property
    def time_index(self) -> Integers:
        """Each point's position in `times`."""
        return np.searchsorted(self.times, self.time)

    @cached_property
    def is_first(self) -> Flags:
        return np.not_equal(np.diff(self.course, prepend=-1), 0)

    @cached_property
    def previous(self) -> Integers:
        """The point before each one. The first of a course is its own."""
        return np.arange(len(self.time)) - ~self.is_first

    @cached_property
    def interval(self) -> Floats:
        """The time since the point before. A course has been at rest for ever when it starts."""
        return np.where(self.is_first, np.inf, self.time - self.time[self.previous])

    def from_start(self, values: Floats) -> Floats:
        """Values (... x points) less their mean at the first time."""
        return np.asarray(values - values[..., self.time_index == 0].mean(axis=-1, keepdims=True))

    def by_time(self, values: Floats) -> Floats:
        """Values (... x points) averaged over the courses: ... x times."""
        members = self.time_index[:, None] == np.arange(len(self.times))
        return np.asarray(values @ (members / members.sum(axis=0)))
