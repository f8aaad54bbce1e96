"""Every site of every motif on both strands, and the binding strengths that they add up to."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from dasknet.motifs.kernel import FAILED, LANES, STRIDE, WORD, WORDS, find_hits
from dasknet.motifs.matrices import CORE, Matrices
from dasknet.numerics.arrays import Array, Flags, Floats, Integers

UNKNOWN = 4
TILE_BASES = 1 << 17
CACHE_LINE = 64


class Sites(NamedTuple):
    region: Integers
    start: Integers
    """Of the site's leftmost base, within its region."""
    motif: Integers
    reverse: Flags
    matrix_similarity: Floats
    core_similarity: Floats

    @property
    def strength(self) -> Floats:
        """(mss + css) / 2. A region's binding strength is the sum over its sites."""
        return (self.matrix_similarity + self.core_similarity) / 2


def cut(offsets: Integers, bases: int, regions: int) -> list[slice]:
    """Runs of whole regions with about `bases` bases and at most `regions` regions. `offsets` is (regions + 1,)."""
    stretch, number = offsets[:-1] // bases, np.arange(len(offsets) - 1) // regions
    borders = np.flatnonzero(np.diff(stretch + number, prepend=-1)).tolist()
    return [slice(first, last) for first, last in pairwise([*borders, len(number)])]


def _aligned(values: Array) -> Array:
    """A copy whose rows of 64 bytes each lie in one cache line."""
    padded = np.empty(values.size + CACHE_LINE, np.uint8)
    copy = padded[-padded.ctypes.data % CACHE_LINE :][: values.size].reshape(values.shape)
    copy[:] = values
    return copy


def _filter_tables(losses: Integers, allowed: Integers) -> Integers:
    """The kernel's tables for one group of lanes, from (lanes, 4 tables, 4) to (tables, WORDS, LANES)."""
    a, b, c, d = losses.reshape(len(losses), -1, WORD, 4).transpose(2, 1, 3, 0)
    sums = a[:, :, None, None, None] + b[:, None, :, None, None] + c[:, None, None, :, None] + d[:, None, None, None]
    tables = np.full((len(sums), WORDS, LANES), FAILED, np.uint8)
    scaled = sums.reshape(len(sums), WORDS, -1) * (FAILED / (allowed + 0.5))
    tables[:, :, : len(losses)] = np.minimum(scaled, FAILED)
    return tables


class Scanner:
    """Lays out motifs for the kernel: by width, so that the lanes of a group need equally many tables."""

    def __init__(self, matrices: Matrices) -> None:
        self._motifs = np.argsort(matrices.widths, kind="stable").repeat(2)
        widths, allowed, cores = (v[self._motifs] for v in (matrices.widths, matrices.allowed, matrices.cores))
        self._reach = -(-widths.max() // WORD) * WORD
        self._losses = np.zeros((len(widths), self._reach, UNKNOWN + 1), np.int32)
        self._losses[:, :, UNKNOWN] = allowed[:, None] + 1
        for lane, (motif, width) in enumerate(zip(self._motifs, widths, strict=True)):
            forward = matrices.losses[motif, :width]
            self._losses[lane, :width, :4] = forward[::-1, ::-1] if lane % 2 else forward
        core_widths = np.minimum(widths, CORE)
        cores[1::2] = (widths - core_widths - cores)[1::2]
        self._lanes = np.column_stack([widths, allowed, cores, cores + core_widths]).astype(np.int32)
        worst, position = self._losses[:, :, :4].max(axis=2), np.arange(self._reach)
        self._spans = worst.sum(axis=1)
        in_core = (position >= self._lanes[:, 2:3]) & (position < self._lanes[:, 3:])
        self._core_spans = np.maximum((worst * in_core).sum(axis=1), 1)
        groups = [slice(first, first + LANES) for first in range(0, len(widths), LANES)]
        tables = [
            _filter_tables(self._losses[group, : -(-widths[group].max() // WORD) * WORD, :4], allowed[group])
            for group in groups
        ]
        self._first_tables = np.cumsum([0, *map(len, tables)])
        self._tables = _aligned(np.concatenate(tables))
        self._hits = np.empty((TILE_BASES, 4), np.int32)

    def _find(self, bases: Integers) -> Integers:
        bases = np.concatenate([bases, np.full(self._reach + WORD + 2 * STRIDE, UNKNOWN, np.uint8)])
        known = bases & 3
        words = known[:-3] * 64 + known[1:-2] * 16 + known[2:-1] * 4 + known[3:]
        layout = self._tables, self._first_tables, self._losses, self._lanes
        while (found := find_hits(bases, words, *layout, self._hits)) > len(self._hits):
            self._hits = np.empty((2 * found, 4), np.int32)
        return self._hits[:found]

    def sites(self, bases: Integers, offsets: Integers) -> Iterator[Sites]:
        """The sites in a few whole regions at a time. Region r is bases[offsets[r] : offsets[r + 1]].

        Bases are bytes: 0 to 3 for A, C, G and T, and 4 for any other, which no site covers.
        """
        for tile in cut(offsets, TILE_BASES, 1000):
            borders = offsets[tile.start : tile.stop + 1] - offsets[tile.start]
            parted = np.insert(bases[offsets[tile.start] : offsets[tile.stop]], borders[1:], UNKNOWN)
            borders = borders + np.arange(len(borders))
            position, lane, loss, core_loss = self._find(parted).T.astype(np.intp, order="C")
            region = np.arange(len(borders) - 1).repeat(np.diff(borders))[position]
            yield Sites(
                region + tile.start,
                position - borders[region],
                self._motifs[lane],
                (lane & 1).astype(bool),
                1 - loss / self._spans[lane],
                1 - core_loss / self._core_spans[lane],
            )


def strengths(sites: Sites, motifs: int) -> tuple[Integers, Integers, Floats]:
    """The region, motif and summed strength of each pair with a site, sorted by region and motif."""
    first = int(sites.region.min()) if len(sites.region) else 0
    sums = np.bincount((sites.region - first) * motifs + sites.motif, sites.strength)
    bound = np.flatnonzero(sums > 0)
    region, motif = np.divmod(bound, motifs)
    return region + first, motif, sums[bound]


def scan_regions(
    matrices: Matrices, bases: Integers, offsets: Integers, keep_sites: bool
) -> tuple[Integers, Integers, Floats, Integers, pd.DataFrame | None]:
    """Each region's number of motifs with a site; those motifs and their strengths; each motif's hits; the sites."""
    hits, pairs, kept = np.zeros(len(matrices.widths), np.int64), [], []
    for sites in Scanner(matrices).sites(bases, offsets):
        hits += np.bincount(sites.motif, minlength=len(hits))
        pairs.append(strengths(sites, len(hits)))
        if keep_sites:
            kept.append(sites)
    region, motif, strength = map(np.concatenate, zip(*pairs, strict=True))
    table = None
    if keep_sites:
        columns = Sites(*map(np.concatenate, zip(*kept, strict=True)))
        table = pd.DataFrame(columns._asdict()).sort_values(["region", "start", "motif", "reverse"])
    counts = np.bincount(region, minlength=len(offsets) - 1)
    return counts, motif.astype(np.int16), strength.astype(np.float32), hits, table
