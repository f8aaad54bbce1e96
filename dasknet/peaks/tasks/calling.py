"""Calling the chosen cell's peaks in each block, and finding their summits."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd

from dasknet.engine.task import task
from dasknet.numerics.arrays import Axes, Floats, Integers
from dasknet.peaks import calling, summits
from dasknet.peaks.coverage import STEP, TILE, Block
from dasknet.peaks.tasks import costs
from dasknet.peaks.tasks.blocks import BlockReads
from dasknet.peaks.tasks.sweeping import BlockBins, Choice, Grid
from dasknet.store.records import Stored

_PEAKS = {"chrom": "str", "start": int, "end": int, "summit": int, "fold": float, "log_p": float, "log_q": float}


@dataclass(frozen=True)
class Regions:
    """A block's peaks, as `call_regions` gives them, and the first and last bases of the fragments around them."""

    regions: pd.DataFrame
    first: Annotated[Integers, Axes("start")]
    last: Annotated[Integers, Axes("end")]

    def ends(self, bin_size: int) -> summits.PeakEnds:
        ranges = calling.summit_ranges(self.regions, bin_size)
        return summits.PeakEnds(self.first.astype(np.int64), self.last.astype(np.int64), *ranges)


@task("Calling peaks", lambda reads, *_: reads.cost)
def call_block(
    reads: BlockReads, bins: BlockBins, grid: Stored[Grid], choice: Stored[Choice], min_fold: float
) -> Regions:
    if not (cell := choice.read().cell):
        return Regions(pd.DataFrame(), np.zeros(0, np.uint32), np.zeros(0, np.uint32))
    regions = calling.call_regions(bins.background(grid.read()), cell.bin_size // STEP, cell.threshold, min_fold)
    reach, length = summits.REACH + calling.LONGEST_FLANK, int(reads.block.origins[-1])
    near = (ends[calling.near_regions(ends, regions, reach, length)] for ends in reads.reads().ends())
    return Regions(regions, *(np.sort(ends.astype(np.uint32)) for ends in near))


@dataclass(frozen=True)
class Peaks:
    peaks: pd.DataFrame
    """chrom, start, end, summit, fold, log_p and log_q."""
    profile: Annotated[Floats, Axes("distance")]
    """Of fragment ends around the summits."""


@task("Finding summits", lambda called, *_: costs.finding_summits(sum(block.nbytes for block in called)))
def find_summits(
    called: list[Stored[Regions]], blocks: list[Block], grid: Stored[Grid], choice: Stored[Choice], fragment_length: int
) -> Peaks:
    if not (cell := choice.read().cell):
        return Peaks(pd.DataFrame(columns=list(_PEAKS)).astype(_PEAKS), np.zeros(0))
    found = [block.read() for block in called]
    ends = [block.ends(cell.bin_size) for block in found]
    strong = summits.strongest(ends, [block.regions["log_p"].to_numpy() for block in found])
    profile = summits.learn_profile(strong, fragment_length)
    placed = (
        calling.on_chromosomes(own.regions, summits.locate_summits(peaks, profile), block, fragment_length)
        for own, peaks, block in zip(found, ends, blocks, strict=True)
    )
    peaks = pd.concat(placed, ignore_index=True)
    peaks["log_q"] = calling.log_q_values(peaks["log_p"].to_numpy(), int(grid.read().chip.tiles) * TILE, cell.fdr)
    return Peaks(peaks[list(_PEAKS)], profile)
