"""Reading a file of reads into the study. A large BAM file is read in parts, side by side."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import numpy as np
import pandas as pd

from dasknet.engine.cost import Cost
from dasknet.engine.run import Run
from dasknet.engine.task import task
from dasknet.errors import InputError
from dasknet.guards import memory
from dasknet.guards.notes import note
from dasknet.numerics.arrays import Axes, Flags, Floats, Integers
from dasknet.peaks import fragments
from dasknet.peaks.consensus import overlapping
from dasknet.peaks.library import Collected, Collector
from dasknet.peaks.tasks import costs
from dasknet.readers.chip.alignments import BamPart, Border
from dasknet.readers.chip.reads import ReadFile
from dasknet.readers.sequence.chromosomes import in_natural_order, same_chromosomes
from dasknet.sources.source import Source
from dasknet.store.records import Stored

OVERHANG = 300
"""Aligners let a read hang a little over a chromosome's end, which is no sign of another genome build."""


@dataclass(frozen=True)
class Blacklist:
    regions: pd.DataFrame

    def holds(self, names: Sequence[str], chrom: Integers, start: Integers, end: Integers) -> Flags:
        """Which intervals overlap a region. `chrom` holds positions in `names`."""
        own = self.regions["chrom"]
        regions = self.regions.assign(chrom=own.map(same_chromosomes(own.unique(), names))).dropna()
        return overlapping(regions, names, chrom, start, end)


@dataclass(frozen=True)
class ReadFilter:
    min_mapq: int
    blacklist: Stored[Blacklist] | None

    def collect(self, file: ReadFile, part: BamPart | None = None) -> Collector:
        reads, blacklist = Collector(), self.blacklist.read() if self.blacklist else None
        for batch in file.batches(self.min_mapq, part):
            if blacklist:
                is_listed = blacklist.holds(list(file.chromosomes), batch.chrom, batch.start, batch.end)
                file.dropped["on the blacklist"] += int(is_listed.sum())
                batch = batch.only(~is_listed)
            reads.add(*batch)
            held = 10 * reads.singles.count + 20 * reads.pairs.count
            memory.require(held, f"Holding the first {file.total:,} reads of {file.source}")
        return reads


@dataclass(frozen=True)
class Part:
    """It has no borders if it could not be read."""

    first: Border | None
    after: Border | None
    reads: Collected
    total: int
    dropped: dict[str, int]


@task("Reading reads", lambda _, span, __: costs.reading(span.stop - span.start))
def read_part(source: Source, span: slice, kept: ReadFilter) -> Part:
    file, part = ReadFile(source), BamPart(source, span)
    try:
        reads = kept.collect(file, part)
    except InputError:  # Its guess of the first record may be wrong. A real fault recurs when the file is read whole.
        return Part(None, None, Collector().collected(), 0, {})
    return Part(part.first, part.after, reads.collected(), file.total, dict(file.dropped))


@dataclass(frozen=True)
class Library:
    """A file's usable reads as `peaks.library` keys, with what was dropped and the fragment length that they show."""

    singles: Annotated[Integers, Axes("read")]
    pairs: Annotated[Integers, Axes("pair")]
    single_offsets: list[int]
    pair_offsets: list[int]
    """Where each chromosome's keys start, and then their end."""
    reached: dict[str, int]
    """The chromosomes with reads, in the keys' order, and the last position of each."""
    correlation: Annotated[Floats, Axes("lag")]
    total: int
    usable: int
    duplicates: int
    is_paired: bool
    fragment_length: int | None

    @property
    def counts(self) -> list[int]:
        """Usable reads on each chromosome."""
        return list((np.diff(self.single_offsets) + np.diff(self.pair_offsets)).tolist())


def _joined(file: ReadFile, parts: Sequence[Stored[Part]]) -> Collector | None:
    """The parts' reads, if each part starts where the one before it ended."""
    borders = [(part.read().first, part.read().after) for part in parts]
    if not parts or not all(after for _, after in borders) or any(a[1] != b[0] for a, b in pairwise(borders)):
        return None
    reads = Collector()
    for part in (part.read() for part in parts):
        reads.extend(part.reads)
        file.total += part.total
        file.dropped.update(Counter(part.dropped))
    return reads


def _library_cost(_source: Source, parts: list[Stored[Part]], *_: object) -> Cost:
    return costs.sorting(sum(part.nbytes for part in parts)) if parts else Cost(memory=5e7)


@task("Sorting reads", _library_cost)
def read_library(source: Source, parts: list[Stored[Part]], kept: ReadFilter, max_duplicates: int | None) -> Library:
    file = ReadFile(source)
    reads = _joined(file, parts) or kept.collect(file)
    ends = {name: int(end) for name, end in zip(file.chromosomes, reads.reached, strict=False) if end}
    names = in_natural_order(ends)
    numbers = [file.chromosomes[name] for name in names]
    singles, pairs = (keys.deduplicated(numbers, max_duplicates) for keys in (reads.singles, reads.pairs))
    usable, is_paired = len(singles.keys) + len(pairs.keys), len(pairs.keys) > len(singles.keys)
    file.dropped["duplicates"] = reads.singles.count + reads.pairs.count - usable

    sums, variances = fragments.cross_correlation(singles.keys[a:b] for a, b in pairwise(singles.offsets))
    if is_paired:
        length: int | None = fragments.length_of_pairs(pairs.keys)
    else:
        length = fragments.estimate_length(sums, variances, fragments.median_length(reads.read_lengths))
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in file.dropped.items() if count)
    unit = "fragments" if is_paired else "reads"
    note(f"{source}: {usable:,} usable {unit} of {file.total:,}{f' (left out: {reasons})' if reasons else ''}.")
    return Library(
        singles=singles.keys,
        pairs=pairs.keys,
        single_offsets=singles.offsets.tolist(),
        pair_offsets=pairs.offsets.tolist(),
        reached={name: _within_overhang(ends[name], file.sizes.get(name)) for name in names},
        correlation=sums,
        total=file.total,
        usable=usable,
        duplicates=file.dropped["duplicates"],
        is_paired=is_paired,
        fragment_length=length,
    )


def _within_overhang(last: int, stated: int | None) -> int:
    return stated if stated and stated < last <= stated + OVERHANG else last


def read_file(run: Run, file: ReadFile, kept: ReadFilter, max_duplicates: int | None) -> Stored[Library]:
    parts = run.submit(read_part(file.source, span, kept) for span in costs.file_parts(file))
    return run.submit(read_library(file.source, parts, kept, max_duplicates))
