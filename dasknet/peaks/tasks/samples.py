"""The samples on one genome: their files read, their chromosomes matched, and their reads cut into blocks."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.peaks.consensus import with_scores
from dasknet.peaks.coverage import Block, into_blocks
from dasknet.peaks.fragments import DEFAULT_LENGTH
from dasknet.peaks.tasks.blocks import BlockReads, LibraryOnBlock
from dasknet.peaks.tasks.reading import Blacklist, Library, ReadFilter, read_file
from dasknet.readers.chip.intervals import read_intervals
from dasknet.readers.chip.reads import ReadFile
from dasknet.readers.chip.sheet import ChipSample
from dasknet.readers.sequence import chromosomes
from dasknet.settings.peaks import PeaksSettings
from dasknet.sources.source import Source
from dasknet.store.records import Stored

_GIVEN = ["chrom", "start", "end", "summit", "score"]


@dataclass(frozen=True)
class Filters:
    """The user's chromosome sizes and blacklist."""

    settings: PeaksSettings
    sizes: dict[str, int] | None
    blacklist: Blacklist | None

    @classmethod
    def read(cls, settings: PeaksSettings) -> "Filters":
        sizes = chromosomes.read_chromosome_sizes(settings.chrom_sizes) if settings.chrom_sizes else None
        regions = read_intervals(settings.blacklist)[["chrom", "start", "end"]] if settings.blacklist else None
        return cls(settings, sizes, None if regions is None else Blacklist(regions))

    def apply(self, peaks: pd.DataFrame, source: Source) -> pd.DataFrame:
        """The ready-made peaks that pass, with their index kept."""
        if self.sizes is not None:
            peaks = chromosomes.on_genome(peaks, self.sizes, source, self.settings.chrom_sizes)
        if self.blacklist is None:
            return peaks
        chrom, names = pd.factorize(peaks["chrom"])
        is_listed = self.blacklist.holds(list(names), chrom, peaks["start"].to_numpy(), peaks["end"].to_numpy())
        if is_listed.any():
            note(f"{source}: left out {is_listed.sum():,} peaks on the blacklist.")
        return peaks[~is_listed]


@dataclass(frozen=True)
class ReadSample:
    """A sample of reads. `chip` and `control` hold the same blocks; `control` is empty if it has none."""

    name: str
    libraries: list[Library]
    chip: list[BlockReads]
    control: list[BlockReads]
    fragment_length: int
    fragment_source: str

    @property
    def usable(self) -> int:
        """Fragments on the chromosomes that are used."""
        return _fragments(self.chip)

    def quality(self) -> dict[str, Any]:
        duplicates = sum(library.duplicates for library in self.libraries)
        kept = sum(library.usable for library in self.libraries)
        return {
            "total_reads": sum(library.total for library in self.libraries),
            "usable_reads": self.usable,
            "duplicate_share": duplicates / max(duplicates + kept, 1),
            "control_reads": _fragments(self.control),
            "fragment_length": self.fragment_length,
            "fragment_source": self.fragment_source,
        }


def _fragments(blocks: Sequence[BlockReads]) -> int:
    return sum(reads.count for reads in blocks)


def _fragment_length(name: str, libraries: Sequence[Library], given: int | None) -> tuple[int, str]:
    if given and not all(library.is_paired for library in libraries):
        return given, "given"
    if known := [library for library in libraries if library.fragment_length]:
        deepest = max(known, key=lambda library: library.usable)
        return deepest.fragment_length or DEFAULT_LENGTH, "pairs" if deepest.is_paired else "cross-correlation"
    if any(library.usable for library in libraries):
        note(f"{name}: the strands' cross-correlation shows no fragment length, so {DEFAULT_LENGTH} is used.")
    return DEFAULT_LENGTH, "default"


@dataclass(frozen=True)
class _Genome:
    sizes: dict[str, int]
    names: dict[Source, dict[str, str]]
    libraries: dict[Source, Stored[Library]]

    def reads(self, sources: Sequence[Source]) -> Counter[str]:
        """Usable reads on each chromosome."""
        counts: Counter[str] = Counter()
        for source in sources:
            library, names = self.libraries[source].read(), self.names[source]
            counts.update({names[name]: count for name, count in zip(library.reached, library.counts, strict=True)})
        return counts

    def filtered(self, filters: Filters) -> "_Genome":
        """Only the chromosomes that the user's sizes list. The reads on others are counted."""
        settings = filters.settings
        if filters.blacklist is not None and self.sizes:
            names = filters.blacklist.regions["chrom"].unique()
            chromosomes.check_style(names, self.sizes, settings.blacklist, "the samples")
        for source, library in self.libraries.items():
            used = [self.names[source][name] for name in library.read().reached]
            if len(set(map(chromosomes.chromosome_key, used))) < len(used):
                raise InputError(f"{source}: a chromosome goes by several names, such as 1 and chr1. Use one style.")
            if filters.sizes is not None:
                chromosomes.match_chromosomes(used, filters.sizes, source, settings.chrom_sizes)
                if absent := {name: n for name, n in self.reads([source]).items() if name not in filters.sizes}:
                    where = f"chromosomes not in {settings.chrom_sizes} ({listed(absent, 3)})"
                    note(f"{source}: left out {sum(absent.values()):,} reads on {where}.")
        sizes = {name: size for name, size in self.sizes.items() if filters.sizes is None or name in filters.sizes}
        return _Genome(sizes, self.names, self.libraries)

    def _on_blocks(self, sources: Sequence[Source], blocks: Sequence[Block], length: int) -> list[BlockReads]:
        return [
            BlockReads(
                block, tuple(LibraryOnBlock.of(self.libraries[s], self.names[s], block) for s in sources), length
            )
            for block in blocks
            if sources
        ]

    def sequenced(self, sample: ChipSample, given_length: int | None) -> ReadSample:
        own, controlled = self.reads(sample.reads), self.reads(sample.controls)
        if sample.controls and not controlled:
            raise InputError(f"{listed(sample.controls)}: a control with 0 usable reads. Give another, or none.")
        if sample.controls:
            chromosomes.match_chromosomes(own, controlled, listed(sample.reads), listed(sample.controls))
        libraries = [self.libraries[source].read() for source in sample.reads]
        length, origin = _fragment_length(sample.name, libraries, given_length)
        blocks = into_blocks(self.sizes, own)
        chip, control = (self._on_blocks(sources, blocks, length) for sources in (sample.reads, sample.controls))
        return ReadSample(sample.name, libraries, chip, control, length, origin)


def _ready_peaks(source: Source, filters: Filters) -> pd.DataFrame:
    peaks = filters.apply(read_intervals(source), source)
    return peaks.assign(end=np.maximum(peaks["end"], peaks["start"] + 1))


def load_samples(
    run: Run, samples: Sequence[ChipSample], filters: Filters
) -> tuple[list[ReadSample], dict[str, pd.DataFrame], list[str]]:
    """The samples of reads, the others' ready-made peaks by sample, and the chromosomes in order."""
    settings = filters.settings
    ready = {sample.peaks: _ready_peaks(sample.peaks, filters) for sample in samples if sample.peaks}
    sources = dict.fromkeys(source for sample in samples for source in (*sample.reads, *sample.controls))
    files = {source: ReadFile(source) for source in sources}
    declared: dict[Source, Mapping[str, int]] = {source: file.sizes for source, file in files.items()}
    if settings.chrom_sizes and filters.sizes:
        declared = {settings.chrom_sizes: filters.sizes, **declared}
    chromosomes.unite_chromosomes(declared, {})  # Headers from different builds are refused before any read is read.

    kept = ReadFilter(settings.min_mapq, run.put(filters.blacklist) if files and filters.blacklist else None)
    libraries = {source: read_file(run, file, kept, settings.max_duplicates) for source, file in files.items()}
    reached = {source: library.read().reached for source, library in libraries.items()}  # The blocks depend on it.
    reached |= {source: peaks.groupby("chrom")["end"].max().to_dict() for source, peaks in ready.items()}
    sizes, names = chromosomes.unite_chromosomes(declared, reached)
    genome = _Genome(sizes, names, libraries).filtered(filters)
    renamed = {s: peaks.assign(chrom=peaks["chrom"].map(names[s]).astype("str")) for s, peaks in ready.items()}
    given = {sample.name: renamed[sample.peaks][_GIVEN] for sample in samples if sample.peaks}
    return (
        [genome.sequenced(sample, settings.fragment_length) for sample in samples if sample.reads],
        with_scores(given, {sample.name: sample.factor for sample in samples}),
        list(genome.sizes),
    )
