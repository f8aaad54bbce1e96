"""Reading a file of reads into the study, and taking a block of chromosomes out again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from dasknet.engine.task import Output, task
from dasknet.guards import memory
from dasknet.guards.notes import note
from dasknet.numerics.arrays import Flags, Integers
from dasknet.peaks import fragments, library
from dasknet.peaks.consensus import along_genome
from dasknet.peaks.coverage import STEP, Block
from dasknet.peaks.library import Reads
from dasknet.readers.chip.reads import ReadFile
from dasknet.readers.sequence.chromosomes import in_natural_order, same_chromosomes
from dasknet.sources.source import Source
from dasknet.store.bundle import Bundle

OVERHANG = 300
KINDS = ("singles", "pairs")


def on_blacklist(
    blacklist: pd.DataFrame, names: Sequence[str], chrom: Integers, start: Integers, end: Integers
) -> Flags:
    """Which intervals overlap a region. `chrom` holds positions in `names`."""
    regions = blacklist.assign(chrom=blacklist["chrom"].map(same_chromosomes(blacklist["chrom"].unique(), names)))
    starts, ends = (np.sort(along_genome(regions.dropna(), side, names)) for side in ("start", "end"))
    origin = chrom.astype(np.int64) << 40
    return np.searchsorted(starts, origin + end) > np.searchsorted(ends, origin + start, "right")


def _extent(last: int, stated: int | None) -> int:
    """Aligners let a read hang a little over a chromosome's end, which is no sign of another genome build."""
    return stated if stated and stated < last <= stated + OVERHANG else last


def _middle(frequencies: Integers) -> int:
    return int(np.searchsorted(np.cumsum(frequencies), frequencies.sum() / 2))


@task("Reading reads", singles=("read",), pairs=("pair",), correlation=("lag",))
def read_library(source: Source, min_mapq: int, max_duplicates: int | None, blacklist: Bundle | None) -> Output:
    """A file's usable reads as `peaks.library` keys, with what was dropped and the fragment length that they show."""
    file, (singles, pairs) = ReadFile(source), library.piles()
    regions = blacklist.table("regions") if blacklist else None
    read_lengths, reached = np.zeros(fragments.LONGEST_LAG, int), np.zeros(0, np.int32)
    for batch in file.batches(min_mapq):
        if regions is not None:
            is_listed = on_blacklist(regions, list(file.chromosomes), batch.chrom, batch.start, batch.end)
            file.dropped["on the blacklist"] += int(is_listed.sum())
            batch = batch.only(~is_listed)
        chrom, start, end, is_reverse, is_pair = batch
        reached = np.pad(reached, (0, len(file.chromosomes) - len(reached)))
        np.maximum.at(reached, chrom, end.astype(np.int32, copy=False))
        if is_pair.any():
            pairs.add(chrom[is_pair], library.pair_keys(start[is_pair], end[is_pair]))
            chrom, start, end, is_reverse, _ = batch.only(~is_pair)
        singles.add(chrom, library.single_keys(start, end, is_reverse))
        memory.require(10 * singles.count + 20 * pairs.count, f"Holding the first {file.total:,} reads of {source}")
        read_lengths += np.bincount(np.minimum(end - start, len(read_lengths) - 1), minlength=len(read_lengths))

    names = in_natural_order(name for name, end in zip(file.chromosomes, reached, strict=False) if end)
    numbers = [file.chromosomes[name] for name in names]
    single_keys, single_offsets = singles.finish(numbers, max_duplicates)
    pair_keys, pair_offsets = pairs.finish(numbers, max_duplicates)
    usable = len(single_keys) + len(pair_keys)
    file.dropped["duplicates"] = singles.count + pairs.count - usable
    sums, variances = fragments.cross_correlation(single_keys[a:b] for a, b in pairwise(single_offsets))
    is_paired = len(pair_keys) > len(single_keys)
    if is_paired:
        sample = pair_keys[:: 1 + len(pair_keys) // fragments.READ_BUDGET]
        length: int | None = _middle(np.bincount(library.pair_lengths(sample)))
    else:
        length = fragments.estimate_length(sums, variances, _middle(read_lengths))
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in file.dropped.items() if count)
    unit = "fragments" if is_paired else "reads"
    note(f"{source}: {usable:,} usable {unit} of {file.total:,}{f' (left out: {reasons})' if reasons else ''}.")
    return {
        "singles": single_keys,
        "pairs": pair_keys,
        "correlation": sums,
        "offsets": {"singles": single_offsets.tolist(), "pairs": pair_offsets.tolist()},
        "reached": {name: _extent(int(reached[file.chromosomes[name]]), file.sizes.get(name)) for name in names},
        "total": file.total,
        "usable": usable,
        "duplicates": file.dropped["duplicates"],
        "is_paired": is_paired,
        "fragment_length": length,
    }


@dataclass(frozen=True)
class Share:
    """A library's part in a block: the position of each of the block's chromosomes in it, or -1."""

    library: Bundle
    chromosomes: tuple[int, ...]

    @classmethod
    def of(cls, stored: Bundle, names: Mapping[str, str], block: Block) -> "Share":
        """`names` says what the library's chromosomes are called in the block."""
        numbers = {names[name]: number for number, name in enumerate(stored.value("reached"))}
        return cls(stored, tuple(numbers.get(name, -1) for name in block.names))

    def count(self) -> int:
        offsets = self.library.value("offsets").values()
        return sum(own[number + 1] - own[number] for own in offsets for number in self.chromosomes if number >= 0)

    def _keys(self, kind: str, block: Block) -> tuple[Integers, Integers]:
        """The keys, and the origin of each one's chromosome."""
        offsets, numbers = np.array(self.library.value("offsets")[kind]), np.array(self.chromosomes)
        is_held = numbers >= 0
        begins, stops = offsets[numbers[is_held]], offsets[numbers[is_held] + 1]
        origins = np.repeat(block.origins[:-1][is_held], stops - begins)
        if not len(origins):
            return origins, origins
        first = int(begins.min())
        stored = self.library.array(kind, slice(first, int(stops.max())))
        return np.concatenate([stored[a:b] for a, b in zip(begins - first, stops - first, strict=True)]), origins

    def reads(self, block: Block) -> Reads:
        (singles, single_origins), (pairs, pair_origins) = (self._keys(kind, block) for kind in KINDS)
        return Reads(singles, pairs).moved(single_origins, pair_origins)


@dataclass(frozen=True)
class Portion:
    """A sample's reads, or its control's, on one block."""

    block: Block
    shares: tuple[Share, ...]
    fragment_length: int

    @property
    def working_bytes(self) -> float:
        """What a task takes that works on these reads and their bins."""
        return 1e7 + 64 * sum(share.count() for share in self.shares) + 16 * int(self.block.origins[-1]) / STEP

    def reads(self) -> Reads:
        """On the block's axis."""
        return Reads.pooled(share.reads(self.block) for share in self.shares)

    def centres(self) -> Integers:
        return self.reads().centres(self.fragment_length)
