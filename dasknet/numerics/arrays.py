"""Names for array types, and cutting an axis into blocks."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Floats = NDArray[np.floating[Any]]
type Integers = NDArray[np.integer[Any]]
type Flags = NDArray[np.bool_]


class Axes:
    """Names the dimensions of an array in a record, as in `scores: Annotated[Floats, Axes("gene", "component")]`."""

    def __init__(self, *names: str) -> None:
        self.names = names


def blocks(length: int, size: int) -> list[slice]:
    """Cut an axis into the fewest blocks of at most `size`, as even as they can be.

    >>> blocks(10, 4)
    [slice(0, 3, None), slice(3, 6, None), slice(6, 10, None)]
    """
    count = -(-length // max(size, 1))
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


def batches(costs: Integers, most: int, first: int = 0) -> list[slice]:
    """Cut items, numbered from `first`, into runs that cost about `most`.

    >>> batches(np.array([1, 1, 5, 1]), 2)
    [slice(0, 2, None), slice(2, 3, None), slice(3, 4, None)]
    """
    starts = np.flatnonzero(np.diff((np.cumsum(costs) - costs) // most, prepend=-1)).tolist()
    return [slice(first + start, first + stop) for start, stop in pairwise([*starts, len(costs)])]
