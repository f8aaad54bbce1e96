"""Binning a block of the genome, and sweeping it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dasknet.engine.task import Output, task
from dasknet.numerics.arrays import Floats, Integers
from dasknet.peaks import coverage, sweep
from dasknet.peaks.background import Background, Tally, Track, local_rates
from dasknet.peaks.tasks.reading import Portion
from dasknet.store.bundle import Bundle


@task("Binning reads", memory=lambda portion, _: portion.working_bytes, counts=("bin",), rates=("tile",))
def bin_block(portion: Portion, is_chip: bool) -> Output:
    """Fragment centres in each 50 bases of the block's axis, and the local background."""
    counts = coverage.bin_counts(portion.centres(), portion.block)
    totals = coverage.running_totals(counts)
    rates, tally = local_rates(totals)
    frequencies = coverage.count_frequencies(totals) if is_chip else np.zeros((0, 0), int)
    return {
        "counts": counts.astype(np.min_scalar_type(counts.max()), copy=False),
        "rates": np.minimum(rates, np.finfo(np.float16).max).astype(np.float16),
        "tally": tally,
        "frequencies": [np.trim_zeros(row, "b").tolist() for row in frequencies],
    }


def thresholds(binned: Sequence[Bundle], percentiles: Floats) -> Integers:
    frequencies = np.zeros((len(coverage.WIDTHS), coverage.MOST + 1), int)
    for block in binned:
        for total, row in zip(frequencies, block.value("frequencies"), strict=True):
            total[: len(row)] += row
    return sweep.thresholds(frequencies, percentiles)


@dataclass(frozen=True)
class Binned:
    """A block's bins, with its sample's tally over the genome."""

    bundle: Bundle
    genome: Tally

    def track(self) -> Track:
        totals = coverage.running_totals(self.bundle.array("counts"))
        return Track(totals, self.bundle.array("rates").astype(np.float32), self.genome)


def with_tally(blocks: Sequence[Bundle]) -> list[Binned]:
    sums = [sum(column) for column in zip(*(block.value("tally") for block in blocks), strict=True)]
    return [Binned(block, Tally(*sums)) for block in blocks]


def background_of(chip: Binned, control: Binned | None) -> Background:
    return Background(chip.track(), control.track() if control else None)


@task("Sweeping", memory=lambda chip, *_: 1e7 + 24 * chip.bundle.layouts["counts"].shape[0])
def sweep_block(chip: Binned, control: Binned | None, cutoffs: Integers, min_fold: float) -> Output:
    peaks, false = sweep.sweep_cells(background_of(chip, control), cutoffs, min_fold)
    return {"peaks": peaks.tolist(), "false": false.tolist()}


def sweep_table(swept: Sequence[Bundle], cutoffs: Integers, percentiles: Floats) -> pd.DataFrame:
    """The cells over all blocks. One without peaks has no FDR."""
    nothing = np.zeros(cutoffs.shape, int)
    peaks, false = (sum((np.array(b.value(name)) for b in swept), nothing).ravel() for name in ("peaks", "false"))
    return pd.DataFrame(
        {
            "bin_size": np.repeat(coverage.WIDTHS, len(percentiles)) * coverage.STEP,
            "percentile": np.tile(percentiles, len(coverage.WIDTHS)),
            "threshold": cutoffs.ravel(),
            "n_peaks": peaks,
            "fdr": np.where(peaks > 0, np.minimum(false / np.maximum(peaks, 1), 1), np.nan),
        }
    )
