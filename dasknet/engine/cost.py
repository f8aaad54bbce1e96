"""What a task takes. One function for each kind of task serves to cut its work, to admit it, and for the dry run."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from dasknet.numerics.arrays import Floats, batches, blocks

TASK_SECONDS = 1.0
"""Work is cut into tasks of about this length, against which the 3 ms of scheduling one are nothing."""


@dataclass(frozen=True)
class Cost:
    """One task's time on a core of an ordinary server, and its peak memory in bytes."""

    seconds: float = 0
    memory: float = 0
    streams: bool = False
    """Whether `memory` is all that it needs, however large the files among its arguments are."""


def task_blocks(length: int, cost: Callable[[int], Cost], longer: float = 1, most: int | None = None) -> list[slice]:
    """Cut `length` items into tasks of `longer` times the usual length, and of at most `most` items.

    `cost` gives a task's cost by its number of items. What it takes for none is not counted.

    >>> task_blocks(10, lambda genes: Cost(seconds=0.2 * genes))
    [slice(0, 5, None), slice(5, 10, None)]
    """
    each = (cost(length).seconds - cost(0).seconds) / max(length, 1)
    return blocks(length, min(round(longer * TASK_SECONDS / max(each, 1e-12)), most or length))


def task_batches(seconds: Floats, longer: float = 1, first: int = 0) -> list[slice]:
    """Cut items that each take their own time, and are numbered from `first`, into tasks."""
    return batches(np.rint(1e9 * seconds).astype(np.int64), round(1e9 * longer * TASK_SECONDS), first)


@dataclass(frozen=True)
class Estimate:
    """What an analysis takes from scratch."""

    tasks: int = 0
    seconds: float = 0
    """Of all the tasks, on one core."""
    task_memory: float = 0
    serial_seconds: float = 0
    """Of what the driver does itself."""
    driver_memory: float = 0

    @classmethod
    def of(cls, tasks: Iterable[Cost], driver: Cost) -> "Estimate":
        return sum((cls(1, t.seconds, t.memory) for t in tasks), cls(0, 0, 0, driver.seconds, driver.memory))

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(
            self.tasks + other.tasks,
            self.seconds + other.seconds,
            max(self.task_memory, other.task_memory),
            self.serial_seconds + other.serial_seconds,
            self.driver_memory + other.driver_memory,
        )
