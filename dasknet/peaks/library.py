"""A library: one file's usable reads as sorted integers, chromosome by chromosome.

A single read is `2 * position + is_reverse`, where the position is that of its 5' base. A pair is
`start << 32 | end`. Equal integers are duplicates.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import pdtrc

from dasknet.numerics.arrays import Array, Flags, Integers

DUPLICATE_LOSS = 0.01
DISTINCT_LENGTHS = 100
"""About how many lengths the fragments that start at one position are spread over."""


def single_keys(start: Integers, end: Integers, is_reverse: Flags) -> Integers:
    return np.where(is_reverse, end - 1, start).astype(np.uint32) << 1 | is_reverse


def pair_keys(start: Integers, end: Integers) -> Integers:
    return start.astype(np.int64) << 32 | end


def pair_lengths(pairs: Integers) -> Integers:
    return (pairs & 0xFFFFFFFF) - (pairs >> 32)


def duplicates_by_chance(rate: float) -> int:
    """The fewest reads to keep at a position, such that chance puts more at under 1% of the occupied positions.

    `rate` is reads for each position and strand.

    >>> duplicates_by_chance(0.002), duplicates_by_chance(0.4)
    (1, 3)
    """
    most = np.arange(1, int(2 * rate) + 20)
    return int(most[np.argmax(pdtrc(most, rate) <= DUPLICATE_LOSS * pdtrc(0, rate))])


class Pile:
    """Keys that arrive in any order, kept by chromosome. `choices` is the number of keys that a base can give."""

    def __init__(self, dtype: type, shift: int, choices: int) -> None:
        self._dtype, self._shift, self._choices = dtype, shift, choices
        self._parts: defaultdict[int, list[Integers]] = defaultdict(list)
        self.count = 0

    def add(self, chrom: Integers, keys: Integers) -> None:
        if (chrom[1:] < chrom[:-1]).any():
            order = np.argsort(chrom.astype(np.min_scalar_type(chrom.max())), kind="stable")
            chrom, keys = chrom[order], keys[order]
        firsts = np.flatnonzero(np.diff(chrom, prepend=np.int32(-1)))
        for number, part in zip(chrom[firsts].tolist(), np.split(keys, firsts[1:]), strict=False):
            self._parts[number].append(part.copy())
        self.count += len(keys)

    def finish(self, chromosomes: Sequence[int], max_duplicates: int | None) -> tuple[Integers, Integers]:
        """The sorted keys of `chromosomes` without duplicates, and the offset of each one's first, then their end."""
        extremes = ([(part.min(), part.max()) for part in parts] for parts in self._parts.values())
        span = sum(int(np.ptp(own)) >> self._shift for own in extremes)
        most = max_duplicates or duplicates_by_chance(self.count / (self._choices * max(span, 100_000)))
        kept: Array = np.empty(self.count, self._dtype)
        offsets = [0]
        for number in chromosomes:
            keys = np.concatenate(self._parts.pop(number, [kept[:0]]))
            keys.sort()
            keys = np.concatenate([keys[:most], keys[most:][keys[most:] != keys[:-most]]])
            kept[offsets[-1] : offsets[-1] + len(keys)] = keys
            offsets.append(offsets[-1] + len(keys))
        return kept[: offsets[-1]], np.array(offsets)


def piles() -> tuple[Pile, Pile]:
    """An empty pile for single reads, and one for pairs."""
    return Pile(np.uint32, 1, 2), Pile(np.int64, 32, DISTINCT_LENGTHS)


class Reads(NamedTuple):
    """Single reads and pairs as keys, on one axis."""

    singles: Integers
    pairs: Integers

    @classmethod
    def pooled(cls, parts: Iterable["Reads"]) -> "Reads":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def moved(self, singles_by: Integers, pairs_by: Integers) -> "Reads":
        return Reads(self.singles + 2 * singles_by, self.pairs + (pairs_by << 32 | pairs_by))

    def centres(self, fragment_length: int) -> Integers:
        """The middle of each fragment. A single read is shifted half a fragment towards its 3' end."""
        half = fragment_length // 2
        shifted = (self.singles >> 1) + half - (self.singles & 1) * (2 * half)
        return np.concatenate([shifted, (self.pairs >> 32) + pair_lengths(self.pairs) // 2])

    def ends(self) -> tuple[Integers, Integers]:
        """The first bases of fragments, where they were sequenced, and the last."""
        positions, is_reverse = self.singles >> 1, (self.singles & 1).astype(bool)
        first = np.concatenate([positions[~is_reverse], self.pairs >> 32])
        return first, np.concatenate([positions[is_reverse], (self.pairs & 0xFFFFFFFF) - 1])
