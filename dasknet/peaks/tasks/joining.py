"""Joining the samples' peaks, and counting each sample's fragments in the consensus."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd

from dasknet.engine.cost import Cost
from dasknet.engine.task import task
from dasknet.numerics.arrays import Axes, Floats, Integers
from dasknet.peaks.consensus import find_consensus
from dasknet.peaks.coverage import count_in_regions
from dasknet.peaks.tasks import costs
from dasknet.peaks.tasks.blocks import BlockReads
from dasknet.peaks.tasks.calling import Peaks
from dasknet.store.records import Stored


@dataclass(frozen=True)
class GivenPeaks:
    peaks: pd.DataFrame
    """chrom, start, end, summit and a positive score."""


@dataclass(frozen=True)
class Consensus:
    regions: pd.DataFrame
    scores: Annotated[Floats, Axes("peak", "sample")]
    """The best of the sample's peaks in the region, or 0."""


type SamplePeaks = dict[str, Stored[Peaks] | Stored[GivenPeaks]]


def _joining_cost(samples: SamplePeaks, *_: object) -> Cost:
    return costs.joining(sum(own.nbytes for own in samples.values()) / 40)


@task("Joining peaks", _joining_cost)
def join_peaks(
    samples: SamplePeaks, groups: dict[str, str], chromosomes: list[str], min_replicates: int | None
) -> Consensus:
    """Samples of equal `groups` are replicates."""
    tables = {name: own.read().peaks for name, own in samples.items()}
    scored = {name: own if "score" in own else own.assign(score=own["log_p"]) for name, own in tables.items()}
    regions, scores = find_consensus(scored, groups, chromosomes, min_replicates)
    return Consensus(regions, scores.to_numpy())


@dataclass(frozen=True)
class Counts:
    counts: Annotated[Integers, Axes("peak")]
    in_own_peaks: int


def _counting_cost(blocks: list[BlockReads], consensus: Stored[Consensus], _own: object) -> Cost:
    largest = max((block.cost.memory for block in blocks), default=0)
    return Cost(sum(block.cost.seconds for block in blocks), largest + 8 * consensus.nbytes)


@task("Counting reads in peaks", _counting_cost)
def count_fragments(
    blocks: list[BlockReads], consensus: Stored[Consensus], own: Stored[Peaks] | Stored[GivenPeaks]
) -> Counts:
    """A sample's fragment centres in each consensus peak, and in all its own peaks."""
    regions, peaks = consensus.read().regions, own.read().peaks
    counts, in_peaks = np.zeros(len(regions), int), 0
    for reads in blocks:
        centres = np.sort(reads.centres().astype(np.uint32)).astype(np.int64)
        rows, inside = count_in_regions(regions, centres, reads.block)
        counts[rows] = inside
        in_peaks += int(count_in_regions(peaks, centres, reads.block)[1].sum())
    return Counts(counts, in_peaks)
