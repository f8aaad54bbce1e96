"""Calling the chosen cell's peaks, finding their summits, and counting fragments in peaks."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from dasknet.engine.task import Output, task
from dasknet.numerics.arrays import Integers
from dasknet.peaks import calling, summits
from dasknet.peaks.coverage import STEP, TILE, Block
from dasknet.peaks.tasks.reading import Portion
from dasknet.peaks.tasks.sweeping import Binned, background_of
from dasknet.store.bundle import Bundle

_REGION_COLUMNS = ["first", "last", "fold", "log_p"]


@task("Calling peaks", memory=lambda portion, *_: portion.working_bytes, regions=("peak", "field"), ends=("end",))
def call_block(
    portion: Portion, chip: Binned, control: Binned | None, bin_size: int, cutoff: int, min_fold: float
) -> Output:
    """The block's peaks, and the fragment ends around them: the first bases, then the last."""
    regions = calling.call_regions(background_of(chip, control), bin_size // STEP, cutoff, min_fold)
    reach, length = summits.REACH + calling.LONGEST_FLANK, int(portion.block.origins[-1])
    first, last = (np.sort(e[calling.near_regions(e, regions, reach, length)]) for e in portion.reads().ends())
    return {
        "regions": regions[_REGION_COLUMNS].to_numpy(float),
        "ends": np.concatenate([first, last]).astype(np.uint32),
        "n_first": len(first),
        "windows": chip.genome.tiles * TILE,
    }


def _peak_ends(called: Bundle, regions: pd.DataFrame, bin_size: int) -> summits.PeakEnds:
    first, last = np.split(called.array("ends").astype(np.int64), [called.value("n_first")])
    flank = min(bin_size // 2 + STEP, calling.LONGEST_FLANK)
    low, high = regions["first"].to_numpy() - flank, regions["last"].to_numpy() + flank
    return summits.PeakEnds(first, last, low, high)


def _on_chromosomes(regions: pd.DataFrame, tops: Integers, block: Block, fragment_length: int) -> pd.DataFrame:
    number = block.chromosome_at(tops)
    origin, size = block.origins[number], np.array(block.sizes)[number]
    start, end = calling.peak_limits(regions, tops, fragment_length)
    return regions[["fold", "log_p"]].assign(
        chrom=pd.array(np.array(block.names)[number], "str"),
        start=np.clip(start - origin, 0, size - 1),
        end=np.clip(end - origin, 1, size),
        summit=np.clip(tops - origin, 0, size - 1),
    )


@task("Finding summits", memory=lambda called, *_: 5e7 + 8 * sum(part.nbytes for part in called), profile=("distance",))
def find_summits(
    called: Sequence[Bundle], blocks: Sequence[Block], bin_size: int, fragment_length: int, fdr: float
) -> Output:
    """A sample's peaks, and the profile of fragment ends around their summits."""
    regions = [
        pd.DataFrame(part.array("regions"), columns=_REGION_COLUMNS).astype({"first": int, "last": int})
        for part in called
    ]
    ends = [_peak_ends(part, own, bin_size) for part, own in zip(called, regions, strict=True)]
    weakest = pd.concat(regions)["log_p"].nlargest(summits.TRAINING_PEAKS).min()
    strong = [peaks.only(own["log_p"].to_numpy() >= weakest) for peaks, own in zip(ends, regions, strict=True)]
    profile = summits.learn_profile(strong, fragment_length)
    placed = (
        _on_chromosomes(own, summits.locate_summits(peaks, profile), block, fragment_length)
        for own, peaks, block in zip(regions, ends, blocks, strict=True)
    )
    peaks = pd.concat(placed, ignore_index=True)
    peaks["log_q"] = calling.log_q_values(peaks["log_p"].to_numpy(), called[0].value("windows"), fdr)
    return {"peaks": peaks, "profile": profile}


def _count_in(regions: pd.DataFrame, centres: Integers, block: Block) -> tuple[Integers, Integers]:
    """The rows of `regions` that are on the block, and the sorted `centres` in each."""
    number = pd.Index(block.names).get_indexer(regions["chrom"])
    rows = np.flatnonzero(number >= 0)
    start, end = (block.origins[number[rows]] + regions[side].to_numpy()[rows] for side in ("start", "end"))
    return rows, np.searchsorted(centres, end) - np.searchsorted(centres, start)


def _counting_bytes(portions: Sequence[Portion], consensus: Bundle, _own: Bundle | None) -> float:
    return max((portion.working_bytes for portion in portions), default=0) + 8 * consensus.nbytes


@task("Counting reads in peaks", memory=_counting_bytes, counts=("peak",))
def count_fragments(portions: Sequence[Portion], consensus: Bundle, own: Bundle | None) -> Output:
    """A sample's fragment centres in each consensus peak, and in all its own peaks."""
    regions = consensus.table("regions")
    peaks = own.table("peaks") if own else regions.iloc[:0]
    counts, in_peaks = np.zeros(len(regions), int), 0
    for portion in portions:
        centres = np.sort(portion.centres().astype(np.uint32)).astype(np.int64)
        rows, inside = _count_in(regions, centres, portion.block)
        counts[rows] = inside
        in_peaks += int(_count_in(peaks, centres, portion.block)[1].sum())
    return {"counts": counts, "in_peaks": in_peaks}
