"""A library: one file's usable reads as sorted integers, chromosome by chromosome.

A single read is `2 * position + is_reverse`, where the position is that of its 5' base. A pair is
`start << 32 | end`. Equal integers are duplicates.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Annotated, NamedTuple

import numpy as np
from scipy.special import pdtrc

from dasknet.numerics.arrays import Array, Axes, Flags, Integers
from dasknet.numerics.compiled import kernel

DUPLICATE_LOSS = 0.01
"""The share of occupied positions at which removing duplicates may cost a true read."""
LONGEST_READ = 800
"""Longer reads count as this long."""
DISTINCT_LENGTHS = 100
"""About how many lengths the fragments that start at one position are spread over."""


def single_keys(start: Integers, end: Integers, is_reverse: Flags) -> Integers:
    return (start + is_reverse * (end - 1 - start)).astype(np.uint32) << 1 | is_reverse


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


class ByChromosome(NamedTuple):
    """The keys of chromosome c are `keys[offsets[c] : offsets[c + 1]]`."""

    keys: Annotated[Integers, Axes("read")]
    offsets: Annotated[Integers, Axes("border")]


class KeyBuffer:
    """Keys that arrive in any order, kept by chromosome.

    A key is its position shifted left by `shift` bits, and a position can give about `choices` different keys.
    """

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

    def extend(self, other: ByChromosome) -> None:
        for number in np.flatnonzero(np.diff(other.offsets)).tolist():
            self._parts[number].append(other.keys[other.offsets[number] : other.offsets[number + 1]])
        self.count += len(other.keys)

    def as_read(self, chromosomes: int) -> ByChromosome:
        """Unsorted, and with their duplicates."""
        parts = [self._parts.get(number, []) for number in range(chromosomes)]
        keys = np.concatenate([np.empty(0, self._dtype), *(part for own in parts for part in own)])
        return ByChromosome(keys, np.cumsum([0, *(sum(map(len, own)) for own in parts)]))

    def deduplicated(self, chromosomes: Sequence[int], max_duplicates: int | None) -> ByChromosome:
        """The sorted keys of `chromosomes`, in that order. This empties the buffer."""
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
        return ByChromosome(kept[: offsets[-1]], np.array(offsets))


class Collected(NamedTuple):
    """What a `Collector` holds, for another to add."""

    singles: ByChromosome
    pairs: ByChromosome
    read_lengths: Annotated[Integers, Axes("length")]
    reached: Annotated[Integers, Axes("chromosome")]


class Collector:
    """A file's reads as they come, with the counts of single reads' lengths and each chromosome's last position."""

    def __init__(self) -> None:
        self.singles, self.pairs = KeyBuffer(np.uint32, 1, 2), KeyBuffer(np.int64, 32, DISTINCT_LENGTHS)
        self.read_lengths, self.reached = np.zeros(LONGEST_READ, int), np.zeros(0, np.int32)

    def _reach(self, chrom: Integers, end: Integers) -> None:
        self.reached = np.pad(self.reached, (0, max(chrom.max(initial=-1) + 1 - len(self.reached), 0)))
        np.maximum.at(self.reached, chrom, end.astype(np.int32, copy=False))

    def add(self, chrom: Integers, start: Integers, end: Integers, is_reverse: Flags, is_pair: Flags) -> None:
        self._reach(chrom, end)
        if is_pair.any():
            self.pairs.add(chrom[is_pair], pair_keys(start[is_pair], end[is_pair]))
            chrom, start, end, is_reverse = chrom[~is_pair], start[~is_pair], end[~is_pair], is_reverse[~is_pair]
        self.singles.add(chrom, single_keys(start, end, is_reverse))
        self.read_lengths += np.bincount(np.minimum(end - start, LONGEST_READ - 1), minlength=LONGEST_READ)

    def extend(self, other: Collected) -> None:
        self._reach(np.arange(len(other.reached)), other.reached)
        self.singles.extend(other.singles)
        self.pairs.extend(other.pairs)
        self.read_lengths += other.read_lengths

    def collected(self) -> Collected:
        count = len(self.reached)
        return Collected(self.singles.as_read(count), self.pairs.as_read(count), self.read_lengths, self.reached)


def on_axis(keys: Integers, begins: Integers, stops: Integers, origins: Integers, are_pairs: bool) -> Integers:
    """Stretches of `keys` end to end, each moved by its chromosome's origin."""
    moved, at = np.empty((stops - begins).sum(), np.int64), 0
    for begin, stop, shift in zip(begins, stops, origins << 32 | origins if are_pairs else 2 * origins, strict=True):
        np.add(keys[begin:stop], shift, out=moved[at : (at := at + stop - begin)])
    return moved


def _joined(parts: Sequence[Integers]) -> Integers:
    """Most libraries have one kind of read, and most samples one library, which is then not copied."""
    filled = [part for part in parts if len(part)]
    return filled[0] if len(filled) == 1 else np.concatenate(parts)


@kernel
def _shifted(singles: Integers, bases: int) -> Integers:
    return (singles >> 1) + bases - (singles & 1) * (2 * bases)


@kernel
def _by_strand(singles: Integers, positions: Integers, counts: Integers) -> None:
    """Fill a row with forward reads' positions, and one with reverse. Strands are random, so there is no branch."""
    for key in singles:
        strand = np.uint64(key & 1)
        positions[strand, counts[strand]] = key >> 1
        counts[strand] += np.uint64(1)


class Reads(NamedTuple):
    """Single reads and pairs as keys, on one axis."""

    singles: Integers
    pairs: Integers

    @classmethod
    def pooled(cls, parts: Iterable["Reads"]) -> "Reads":
        return cls(*map(_joined, zip(*parts, strict=True)))

    def centres(self, fragment_length: int) -> Integers:
        """The middle of each fragment. A single read is shifted half a fragment towards its 3' end."""
        shifted = _shifted(self.singles, fragment_length // 2)
        return _joined([shifted, (self.pairs >> 32) + pair_lengths(self.pairs) // 2])

    def ends(self) -> tuple[Integers, Integers]:
        """The first bases of fragments, where they were sequenced, and the last."""
        positions, counts = np.empty((2, len(self.singles)), np.int64), np.zeros(2, np.uint64)
        _by_strand(self.singles, positions, counts)
        forward, reverse = positions[0, : counts[0]], positions[1, : counts[1]]
        return _joined([forward, self.pairs >> 32]), _joined([reverse, (self.pairs & 0xFFFFFFFF) - 1])
