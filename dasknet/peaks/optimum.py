"""The best cell of a sweep, and the track rate. A sweep has the columns bin_size, percentile, n_peaks and fdr."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dasknet.numerics.arrays import Floats
from dasknet.peaks.sweep import LOOSER, PERCENTILES, STRICTER

MOST_INTERVALS = 50


@dataclass(frozen=True)
class Bounds:
    fdr: float
    bin_sizes: tuple[int, int]
    percentiles: tuple[float, float]

    def ranked(self, sweep: pd.DataFrame) -> pd.DataFrame:
        """The cells that have peaks and meet the bounds, best first: most peaks, lowest FDR, smallest and strictest."""
        inside = sweep["bin_size"].between(*self.bin_sizes) & sweep["percentile"].between(*self.percentiles)
        cells = sweep[inside & (sweep["fdr"] <= self.fdr)]
        return cells.sort_values(["n_peaks", "fdr", "bin_size", "percentile"], ascending=[False, True, True, False])


class Cell(NamedTuple):
    bin_size: int
    percentile: float
    threshold: int
    fdr: float


def extension(sweep: pd.DataFrame, bounds: Bounds) -> Floats:
    """The percentiles to add to the standard grid, beyond an edge that the optimum may lie past.

    That is the loose edge if a cell on it meets the FDR bound, and the strict edge if no cell inside it does.
    """
    passing = Bounds(bounds.fdr, bounds.bin_sizes, (0, 1)).ranked(sweep)["percentile"]
    looser = LOOSER[(passing.min() == PERCENTILES[0]) & (bounds.percentiles[0] <= LOOSER)]
    is_short = not (bounds.ranked(sweep)["percentile"] < PERCENTILES[-1]).any()
    return np.concatenate([looser, STRICTER[is_short & (bounds.percentiles[1] >= STRICTER)]])


def choose(sweep: pd.DataFrame, bounds: Bounds) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The sweep in order, with a column `chosen`; and the best cell, which is empty if none meets the bounds.

    The loose extension is cut at the first percentile past those at which some cell meets the FDR bound.
    """
    loosest = sweep["percentile"][sweep["fdr"] <= bounds.fdr].to_numpy().min(initial=PERCENTILES[0])
    shown = sweep["percentile"] >= LOOSER[loosest > LOOSER].max(initial=0)
    sweep = sweep[shown].sort_values(["bin_size", "percentile"], ignore_index=True)
    best = bounds.ranked(sweep).head(1)
    return sweep.assign(chosen=sweep.index.isin(best.index)), dict(*best.to_dict("records"))


def track_rates(sweep: pd.DataFrame, bounds: Bounds) -> pd.DataFrame:
    """For N = 1 to 50: steps on the shortest path from the strictest cell to the optimum, over the steps taken.

    The track starts at the cell of lowest FDR, and moves to the best cell each time that the FDR bound is relaxed by
    one of N equal intervals. A step is a move to the next bin size or the next percentile.
    """
    grid = sweep[["bin_size", "percentile"]].rank(method="dense")
    cells = bounds.ranked(sweep)
    places, fdr = grid.loc[cells.index].to_numpy(), cells["fdr"].to_numpy()
    rates = []
    for intervals in range(1, MOST_INTERVALS + 1) if len(cells) else ():
        track = places[np.argmax(fdr <= np.linspace(fdr.min(), bounds.fdr, intervals + 1)[:, None], axis=1)]
        taken = np.abs(np.diff(track, axis=0)).sum()
        rates.append(np.abs(track[-1] - track[0]).sum() / taken if taken else 1.0)
    return pd.DataFrame({"intervals": np.arange(1, len(rates) + 1), "track_rate": np.array(rates, float)})
