"""Binning each block of the genome, sweeping it, and choosing a sample's best cell from the sums over blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd

from dasknet.engine.cost import Cost
from dasknet.engine.task import task
from dasknet.numerics.arrays import Axes, Floats, Integers
from dasknet.peaks import coverage, optimum, sweep
from dasknet.peaks.background import Background, BackgroundSums, Track, local_rates
from dasknet.peaks.optimum import Bounds, Cell
from dasknet.peaks.tasks import costs
from dasknet.peaks.tasks.blocks import BlockReads
from dasknet.store.records import Stored


@dataclass(frozen=True)
class Bins:
    counts: Annotated[Integers, Axes("bin")]
    """Fragment centres in each 50 bases of the block's axis."""
    rates: Annotated[Floats, Axes("tile")]
    sums: BackgroundSums
    frequencies: Annotated[Integers, Axes("bin_size", "count")] | None
    """None for a control."""
    bases: int

    def track(self, genome: BackgroundSums) -> Track:
        return Track(coverage.running_totals(self.counts), self.rates.astype(np.float32), genome)


@task("Binning reads", lambda reads, _: reads.cost)
def bin_block(reads: BlockReads, is_chip: bool) -> Bins:
    counts = coverage.bin_counts(reads.centres(), reads.block)
    totals = coverage.running_totals(counts)
    rates, sums = local_rates(totals)
    return Bins(
        counts=counts.astype(np.min_scalar_type(counts.max()), copy=False),
        rates=np.minimum(rates, np.finfo(np.float16).max).astype(np.float16),
        sums=sums,
        frequencies=coverage.count_frequencies(totals) if is_chip else None,
        bases=len(counts) * coverage.STEP,
    )


class Grid(NamedTuple):
    """The cells that a sample's blocks are to sweep, the genome's background, and the cells swept before."""

    percentiles: Annotated[Floats, Axes("percentile")]
    cutoffs: Annotated[Integers, Axes("bin_size", "percentile")]
    chip: BackgroundSums
    control: BackgroundSums | None
    earlier: pd.DataFrame | None


@dataclass(frozen=True)
class BlockBins:
    chip: Stored[Bins]
    control: Stored[Bins] | None

    def background(self, grid: Grid) -> Background:
        control = self.control.read().track(grid.control) if self.control and grid.control else None
        return Background(self.chip.read().track(grid.chip), control)


def _cutoffs(blocks: Sequence[BlockBins], percentiles: Floats) -> Integers:
    frequencies = (own for block in blocks if (own := block.chip.read().frequencies) is not None)
    return sweep.thresholds(coverage.pooled_frequencies(frequencies), percentiles)


@task("Setting thresholds", costs.SUMMING)
def standard_grid(blocks: list[BlockBins]) -> Grid:
    chip = BackgroundSums.pooled(block.chip.read().sums for block in blocks)
    controls = [block.control.read().sums for block in blocks if block.control]
    control = BackgroundSums.pooled(controls) if controls else None
    return Grid(sweep.PERCENTILES, _cutoffs(blocks, sweep.PERCENTILES), chip, control, None)


class Swept(NamedTuple):
    peaks: Annotated[Integers, Axes("bin_size", "percentile")]
    false: Annotated[Floats, Axes("bin_size", "percentile")]


def _sweeping_cost(block: BlockBins, *_: object) -> Cost:
    return costs.sweeping(block.chip.read().bases)


@task("Sweeping", _sweeping_cost)
def sweep_block(block: BlockBins, planned: Stored[Grid], min_fold: float) -> Swept:
    grid = planned.read()
    if not grid.cutoffs.size:
        return Swept(grid.cutoffs, grid.cutoffs.astype(float))
    return Swept(*sweep.sweep_cells(block.background(grid), grid.cutoffs, min_fold))


def _cells(grid: Grid, swept: Sequence[Stored[Swept]]) -> pd.DataFrame:
    peaks, false = np.zeros(grid.cutoffs.shape, int), np.zeros(grid.cutoffs.shape)
    for block in (block.read() for block in swept):
        peaks, false = peaks + block.peaks, false + block.false
    return pd.concat([grid.earlier, sweep.sweep_table(grid.percentiles, grid.cutoffs, peaks, false)], ignore_index=True)


@task("Setting thresholds", costs.SUMMING)
def extend_grid(blocks: list[BlockBins], planned: Stored[Grid], swept: list[Stored[Swept]], bounds: Bounds) -> Grid:
    """It has no cells if the optimum lies within the standard grid."""
    cells = _cells(grid := planned.read(), swept)
    percentiles = optimum.extension(cells, bounds)
    return grid._replace(percentiles=percentiles, cutoffs=_cutoffs(blocks, percentiles), earlier=cells)


@dataclass(frozen=True)
class Choice:
    sweep: pd.DataFrame
    track_rates: pd.DataFrame
    cell: Cell | None
    """None if no cell meets the bounds."""


@task("Choosing the best cell", costs.SUMMING)
def choose_cell(planned: Stored[Grid], swept: list[Stored[Swept]], bounds: Bounds) -> Choice:
    cells, best = optimum.choose(_cells(planned.read(), swept), bounds)
    cell = Cell(*(best[name] for name in Cell._fields)) if best else None
    return Choice(cells, optimum.track_rates(cells, bounds), cell)
