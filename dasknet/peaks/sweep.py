"""The sweep of bin size by percentile: each cell's threshold, peak count and false discovery rate.

A cell's threshold t is the first count above that percentile of the non-empty bins. Windows of the bin size slide in
steps of 50 bases. Where the background is the genome-wide one, a window is enriched if it holds t fragments; where
it is higher, the count must be as unlikely there as t is elsewhere. Enriched windows whose centres are under 500 bases
apart are one peak at every bin size, so small bins gain nothing by splitting peaks.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dasknet.numerics.arrays import Array, Floats, Integers
from dasknet.numerics.compiled import kernel
from dasknet.peaks.background import Background
from dasknet.peaks.coverage import STEP, TILE, WIDTHS
from dasknet.peaks.negative_binomial import MOST_NEEDED, NegativeBinomial

PERCENTILES = np.arange(951, 1000, 3) / 1000
LOOSER = np.arange(5, 95) / 100
STRICTER = np.array([0.9993, 0.9995, 0.9997, 0.9998, 0.9999, 0.99995, 0.99998, 0.99999])
APART = 10
"""Steps between the windows of different peaks."""


def thresholds(frequencies: Integers, percentiles: Floats) -> Integers:
    """Sizes x percentiles, from `frequencies` (sizes x counts)."""
    below = np.cumsum(frequencies[:, 1:], axis=1)
    return np.array([np.searchsorted(row, percentiles * row[-1] - 1e-6) + 2 for row in below])


def needed_counts(cutoffs: Integers, noise: NegativeBinomial, min_fold: float) -> Integers:
    """The fewest fragments in an enriched window: cutoffs x levels.

    It is the count whose deviance at that level matches the cutoff's at level 0, and at least `min_fold` times the
    background.
    """
    matching = noise.least_count(noise.at(slice(1)).deviance(cutoffs)[:, None])
    return np.asarray(np.maximum(matching, np.ceil(np.minimum(min_fold * noise.mean, MOST_NEEDED))).astype(np.int32))


def expected_false_peaks(needed: Integers, noise: NegativeBinomial, width: int, level_frequencies: Integers) -> Floats:
    """For each cutoff, a bound on the peaks that the background alone would give.

    A peak starts where the sliding count rises to the needed n. In one step of a window w steps wide, that has a
    chance of at most P(X >= n), and at most (n / w) P(X = n), the rate for a window that slides continuously.
    """
    rises = np.minimum(noise.at_least(needed), needed / width * np.exp(noise.log_exactly(needed)))
    return np.asarray(rises @ (TILE * level_frequencies))


class Windows(NamedTuple):
    """Windows by their first bin, in order."""

    starts: Integers
    counts: Integers
    levels: Integers

    def passing(self, needed: Integers) -> "Windows":
        kept = np.flatnonzero(self.counts >= needed[self.levels])
        return Windows(self.starts[kept], self.counts[kept], self.levels[kept])

    def firsts(self) -> Integers:
        """The first window of each peak."""
        return np.flatnonzero(np.diff(self.starts, prepend=-APART) >= APART)


@kernel
def _reaching(totals: Array, width: int, least: int, starts: Integers, counts: Integers) -> int:
    """List the windows that hold at least so many, and return their number. Few do, so 32 are ruled out at a time."""
    before, after, found = totals[:-width], totals[width:], np.uint64(0)
    for first in range(0, len(after), 32):
        low, high, most = before[first : first + 32], after[first : first + 32], np.int32(0)
        for at in range(len(high)):
            most = max(most, np.int32(high[at] - low[at]))
        for at in range(len(high) if most >= least else 0):
            starts[found], counts[found] = first + at, np.int32(high[at] - low[at])
            found += np.uint64(counts[found] >= least)
    return int(found)


def enriched_windows(background: Background, width: int, needed: Integers) -> Windows:
    """The windows that hold the `needed` count (by level) or more."""
    totals = background.chip.totals
    starts, counts = np.empty(len(totals), np.int64), np.empty(len(totals), np.int32)
    found = _reaching(totals, width, int(needed[0]), starts, counts)
    starts, counts = starts[:found], counts[:found]
    windows = Windows(starts, counts, background.tile_levels[(starts + width // 2) // TILE]).passing(needed)
    levels = np.maximum(windows.levels, background.control_levels(windows.starts, width))
    return windows._replace(levels=levels).passing(needed)


def sweep_cells(background: Background, cutoffs: Integers, min_fold: float) -> tuple[Integers, Floats]:
    """The peaks and the expected false peaks in each cell of `cutoffs` (sizes x rising percentiles)."""
    peaks, false = np.zeros(cutoffs.shape, int), np.zeros(cutoffs.shape)
    level_frequencies = background.level_frequencies()
    for size, width in enumerate(WIDTHS):
        distinct, cell_of = np.unique(cutoffs[size], return_inverse=True)
        noise = background.noise(width)
        needed = needed_counts(distinct, noise, min_fold)
        false[size] = expected_false_peaks(needed, noise, width, level_frequencies)[cell_of]
        windows = enriched_windows(background, width, needed[0])
        for at, row in enumerate(needed):
            windows = windows.passing(row) if at else windows
            peaks[size, cell_of == at] = len(windows.firsts())
    return peaks, false


def sweep_table(percentiles: Floats, cutoffs: Integers, peaks: Integers, false: Floats) -> pd.DataFrame:
    """A row for each cell, from arrays of sizes x percentiles. One without peaks has no FDR."""
    return pd.DataFrame(
        {
            "bin_size": np.repeat(WIDTHS, len(percentiles)) * STEP,
            "percentile": np.tile(percentiles, len(WIDTHS)),
            "threshold": cutoffs.ravel(),
            "n_peaks": peaks.ravel(),
            "fdr": np.where(peaks > 0, np.minimum(false / np.maximum(peaks, 1), 1), np.nan).ravel(),
        }
    )
