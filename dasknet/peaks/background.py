"""The local background: what a bin would hold without binding, given copy number and the control.

A rate is fragments for each tile of 500 bases. A level is a rate over the genome-wide rate, in eighths of a doubling;
no level is below 0.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dasknet.numerics.arrays import Array, Flags, Floats, Integers
from dasknet.numerics.compiled import kernel
from dasknet.peaks.coverage import TILE
from dasknet.peaks.negative_binomial import NegativeBinomial

FLANK = 20
"""Tiles on each side that give a tile's rate."""
NEAR = 2
"""Tiles nearer than this belong to the same peak, and are no part of the flanks."""
LAG = 4
"""Tiles between two whose counts share copy number, but not a fragment or a nucleosome."""
ROUNDS = 3
SHORTEST_GAP = 200
"""In tiles."""
LEVELS = 160
LEVELS_PER_DOUBLING = 8
CONTROL_BINS = 20


class BackgroundSums(NamedTuple):
    """Sums over a block's tiles outside peaks and gaps, which add up to the genome's."""

    tiles: float
    fragments: float
    pairs_within: float
    """Ordered pairs of fragments in one tile."""
    pairs_apart: float
    """Pairs of fragments in tiles that are 2 kb apart."""

    @classmethod
    def pooled(cls, blocks: Iterable["BackgroundSums"]) -> "BackgroundSums":
        return cls(*map(sum, zip((0, 0, 0, 0), *blocks, strict=True)))

    @property
    def rate(self) -> float:
        return max(self.fragments, 1) / max(self.tiles, 1)

    @property
    def variation(self) -> float:
        """The SD of a tile's rate over its mean, beyond what lasts for 2 kb."""
        return float(np.sqrt(max((self.pairs_within + 1) / (self.pairs_apart + 1) - 1, 0)))


@kernel
def _flank_rates(tiles: Array, is_background: Array, rates: Array) -> None:
    """The larger of the mean counts of the background tiles to the left and to the right."""
    count = n_tiles = 0
    rates[:] = 0
    for at in range(len(tiles) + FLANK):
        if at < len(tiles):
            count += tiles[at] * is_background[at]
            n_tiles += is_background[at]
        if at >= FLANK:
            count -= tiles[at - FLANK] * is_background[at - FLANK]
            n_tiles -= is_background[at - FLANK]
        rate = np.float32(count) / np.float32(max(n_tiles, 1))
        if at + NEAR < len(tiles):
            rates[at + NEAR] = rate
        before = at - FLANK + 1 - NEAR
        if before >= 0:
            rates[before] = max(rates[before], rate)


@kernel
def _mark_background(tiles: Array, rates: Array, least: np.float32, in_gap: Array, marks: Array) -> tuple[int, int]:
    """Mark the tiles that are no peaks; return their fragments, and their number outside gaps."""
    fragments = n_tiles = 0
    for at in range(len(tiles)):
        expected = max(rates[at], least)
        marks[at] = is_marked = np.float32(tiles[at]) <= expected + np.float32(3) * np.sqrt(expected) + np.float32(1.5)
        fragments += tiles[at] * is_marked
        n_tiles += is_marked & ~in_gap[at]
    return fragments, n_tiles


def _in_gaps(tiles: Integers) -> Flags:
    """Runs of empty tiles that chance cannot explain: at least 100 kb, and 15 times the median distance of reads."""
    edges = np.concatenate([[-1], np.flatnonzero(tiles), [len(tiles)]])
    distances = np.diff(edges)
    in_gap = np.zeros(len(tiles), bool)
    for at in np.flatnonzero(distances > max(SHORTEST_GAP, 15 * np.median(distances[:: 1 + len(edges) // 10_000]))):
        in_gap[edges[at] + 1 : edges[at + 1]] = True
    return in_gap


def local_rates(totals: Integers) -> tuple[Floats, BackgroundSums]:
    """Each tile's rate from 10 kb on either side, whichever is higher, so that an amplification's edge is no peak.

    Tiles over rate + 3 sqrt(rate) + 1.5 are peaks. They are left out and the rates found again, twice. The rate
    is negative in gaps of the assembly.
    """
    tiles = np.diff(totals[::TILE])
    is_background, in_gap = np.ones(len(tiles), bool), _in_gaps(tiles)
    rates = np.empty(len(tiles), np.float32)
    fragments, n_tiles = int(tiles.sum()), int(np.count_nonzero(~in_gap))
    for _ in range(ROUNDS):
        _flank_rates(tiles, is_background, rates)
        least = np.float32(fragments / max(n_tiles, 1))
        fragments, n_tiles = _mark_background(tiles, rates, least, in_gap, is_background)
    expected = np.maximum(rates, least)
    rates[in_gap] = -1
    # Leaving out every tile that is not background would hide the variation, so only plain peaks are left out here.
    plain = tiles.astype(np.float32)
    plain *= plain <= 3 * expected + 6
    within, apart = (float(pairs.sum()) for pairs in (plain * (plain - 1), plain[LAG:] * plain[:-LAG]))
    return rates, BackgroundSums(n_tiles, fragments, within, apart)


def _to_levels(ratios: Floats) -> Integers:
    levels = np.rint(LEVELS_PER_DOUBLING * np.log2(np.maximum(ratios, 1)))
    return np.asarray(np.minimum(levels, LEVELS - 1).astype(np.uint8))


@dataclass(frozen=True)
class Track:
    """A ChIP sample or a control on one block: running totals of bins, tiles' rates, and the genome's sums."""

    totals: Integers
    rates: Floats
    genome: BackgroundSums


@dataclass(frozen=True)
class Background:
    chip: Track
    control: Track | None

    @cached_property
    def tile_levels(self) -> Integers:
        ratios = self.chip.rates / np.float32(self.chip.genome.rate)
        if self.control:
            ratios = np.maximum(ratios, self.control.rates / np.float32(self.control.genome.rate))
        return _to_levels(ratios)

    def noise(self, width: int) -> NegativeBinomial:
        """Of a window of `width` bins, at each level."""
        tiles = width / TILE * 2 ** (np.arange(LEVELS) / LEVELS_PER_DOUBLING)
        control_reads = (self.control.genome.rate if self.control else 0) * tiles
        return NegativeBinomial.of(
            self.chip.genome.rate * tiles, (self.control or self.chip).genome.variation, control_reads
        )

    def level_frequencies(self) -> Integers:
        """How many tiles outside gaps are at each level."""
        return np.bincount(self.tile_levels[self.chip.rates >= 0], minlength=LEVELS)

    def control_levels(self, starts: Integers, width: int) -> Integers:
        """The level that the control shows in each window, or in the kilobase around it if that is higher.

        These counts are small, so one standard error is taken off: a lone read then says nothing.
        """
        levels = np.zeros(len(starts), np.uint8)
        if self.control:
            totals = self.control.totals
            for bins in (width, CONTROL_BINS):
                first = starts - (bins - width) // 2
                counts = totals.take(first + bins, mode="clip") - totals.take(first, mode="clip")
                possible = np.arange(counts.max(initial=0) + 1)
                by_count = _to_levels((possible - np.sqrt(possible)) * TILE / (bins * self.control.genome.rate))
                np.maximum(levels, by_count[counts], out=levels)
        return levels
