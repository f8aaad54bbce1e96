"""The histogram of fragment centres in bins of 50 bases, from which every cell of the sweep is computed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dasknet.numerics.arrays import Array, Integers
from dasknet.numerics.compiled import kernel

STEP = 50
TILE = 10
"""Bins in a tile, the unit of the local background."""
WIDTHS = range(2, 11)
"""The sweep's bin sizes, in steps."""
MARGIN = 1500
"""Empty bases around a chromosome on a block's axis: more than any shift, so that no peak joins two of them."""
BLOCK_BASES = 400_000_000
BLOCK_READS = 4_000_000
"""Gaps and the least background are judged within a block, so its size is part of the method."""
CACHED_BINS = 40 * 2520
"""A multiple of every width, whose totals stay in the processor's cache while all widths pass over them."""
MOST = 65535
"""Counts stop here, to fit in two bytes."""


@dataclass(frozen=True)
class Block:
    """Chromosomes laid end to end on one axis, for one task."""

    names: tuple[str, ...]
    sizes: tuple[int, ...]

    @property
    def origins(self) -> Integers:
        """Where each chromosome starts on the axis, at the start of a tile; then the axis's length."""
        tile = TILE * STEP
        return np.cumsum([MARGIN, *(-(-size // tile) * tile + 2 * MARGIN for size in self.sizes)])

    def chromosome_at(self, positions: Integers) -> Integers:
        return np.searchsorted(self.origins, positions + MARGIN, "right") - 1


def into_blocks(sizes: Mapping[str, int], reads: Mapping[str, int]) -> list[Block]:
    """The chromosomes that have `reads`, in runs of at most 400 Mb or 4 million reads unless one alone has more."""
    groups: list[list[str]] = []
    filled = 1.0
    for name in filter(reads.get, sizes):
        share = max(sizes[name] / BLOCK_BASES, reads[name] / BLOCK_READS)
        if filled + share > 1:
            groups.append([])
            filled = 0
        groups[-1].append(name)
        filled += share
    return [Block(tuple(names), tuple(sizes[name] for name in names)) for names in groups]


@kernel
def _count(centres: Integers, counts: Array) -> None:
    for centre in centres:
        at = np.uint64(centre) // np.uint64(STEP)  # Unsigned numbers need no tests for a negative index.
        counts[at] += counts[at] < MOST


def bin_counts(centres: Integers, block: Block) -> Integers:
    counts = np.zeros(block.origins[-1] // STEP, np.uint16)
    _count(centres, counts)
    return counts


@kernel
def _accumulate(counts: Array, totals: Array) -> None:
    total = totals[0] = 0
    after = totals[1:]
    for at in range(len(counts)):
        total += counts[at]
        after[at] = total


def running_totals(counts: Integers) -> Integers:
    """`totals[j] - totals[i]` is the count in bins i to j - 1, even where the totals have wrapped around."""
    totals = np.empty(len(counts) + 1, np.int32)
    _accumulate(counts if counts.dtype == np.uint8 else counts.astype(np.uint16, copy=False), totals)
    return totals


@kernel
def _add_frequencies(totals: Array, width: int, frequencies: Array) -> None:
    # Most counts are equal, and increments of one cell wait on each other, so four copies take turns.
    borders = totals[::width]
    before, after = borders[:-1], borders[1:]
    for at in range(len(after)):
        frequencies[np.uint64(4 * min(np.uint32(after[at] - before[at]), np.uint32(MOST)) + (at & 3))] += 1


def count_frequencies(totals: Integers) -> Integers:
    """How many bins of each size hold 0, 1, 2, ... fragments: sizes x counts, up to the highest."""
    copies = np.zeros((len(WIDTHS), 4 * (MOST + 1)), np.int32)
    for first in range(0, len(totals), CACHED_BINS):
        for width, own in zip(WIDTHS, copies, strict=True):
            _add_frequencies(totals[first : first + CACHED_BINS + 1], width, own)
    highest = np.flatnonzero(copies.any(axis=0)).max(initial=4) // 4
    return np.asarray(copies.reshape(len(WIDTHS), -1, 4)[:, : highest + 1].sum(axis=2))


def pooled_frequencies(blocks: Iterable[Integers]) -> Integers:
    pooled = np.zeros((len(WIDTHS), MOST + 1), int)
    for frequencies in blocks:
        pooled[:, : frequencies.shape[1]] += frequencies
    return pooled


def fragment_depth(counts: Integers, fragment_length: int) -> Integers:
    """How many fragments cover each bin, if each is `fragment_length` long."""
    reach = max(round((fragment_length / STEP - 1) / 2), 0)
    totals = running_totals(np.pad(counts, reach))
    return totals[2 * reach + 1 :] - totals[: len(counts)]


def count_in_regions(regions: pd.DataFrame, centres: Integers, block: Block) -> tuple[Integers, Integers]:
    """The rows of `regions` that are on the block, and the number of sorted `centres` in each."""
    number = pd.Index(block.names).get_indexer(regions["chrom"])
    rows = np.flatnonzero(number >= 0)
    start, end = (block.origins[number[rows]] + regions[side].to_numpy()[rows] for side in ("start", "end"))
    return rows, np.searchsorted(centres, end) - np.searchsorted(centres, start)
