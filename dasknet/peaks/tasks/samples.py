"""The samples on one genome: their files read, their chromosomes matched, and their reads cut into blocks."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.peaks.coverage import into_blocks
from dasknet.peaks.fragments import DEFAULT_LENGTH
from dasknet.peaks.tasks.reading import Portion, Share, on_blacklist, read_library
from dasknet.readers.chip.intervals import read_intervals
from dasknet.readers.chip.reads import ReadFile
from dasknet.readers.chip.sheet import ChipSample
from dasknet.readers.sequence import chromosomes
from dasknet.settings.peaks import PeaksSettings
from dasknet.sources.source import Source
from dasknet.store.bundle import Bundle


@dataclass(frozen=True)
class Filters:
    """The user's chromosome sizes and blacklist."""

    settings: PeaksSettings
    sizes: dict[str, int] | None
    blacklist: pd.DataFrame | None

    @classmethod
    def read(cls, settings: PeaksSettings) -> "Filters":
        sizes = chromosomes.read_chromosome_sizes(settings.chrom_sizes) if settings.chrom_sizes else None
        blacklist = read_intervals(settings.blacklist)[["chrom", "start", "end"]] if settings.blacklist else None
        return cls(settings, sizes, blacklist)

    def apply(self, peaks: pd.DataFrame, source: Source) -> pd.DataFrame:
        """The ready-made peaks that pass, with their index kept."""
        if self.sizes is not None:
            peaks = chromosomes.on_genome(peaks, self.sizes, source, self.settings.chrom_sizes)
        if self.blacklist is None:
            return peaks
        chrom, names = pd.factorize(peaks["chrom"])
        is_listed = on_blacklist(self.blacklist, list(names), chrom, peaks["start"].to_numpy(), peaks["end"].to_numpy())
        if is_listed.any():
            note(f"{source}: left out {is_listed.sum():,} peaks on the blacklist.")
        return peaks[~is_listed]


@dataclass(frozen=True)
class Sequenced:
    """A sample of reads. `chip` and `control` hold the same blocks; `control` is empty if it has none."""

    name: str
    libraries: list[Bundle]
    chip: list[Portion]
    control: list[Portion]
    fragment_length: int
    fragment_source: str

    @property
    def usable(self) -> int:
        """Fragments on the chromosomes that are used."""
        return _fragments(self.chip)

    def quality(self) -> dict[str, Any]:
        total, duplicates, kept = (
            sum(library.value(figure) for library in self.libraries) for figure in ("total", "duplicates", "usable")
        )
        return {
            "total_reads": total,
            "usable_reads": self.usable,
            "duplicate_share": duplicates / max(duplicates + kept, 1),
            "control_reads": _fragments(self.control),
            "fragment_length": self.fragment_length,
            "fragment_source": self.fragment_source,
        }


def _fragments(portions: Sequence[Portion]) -> int:
    return sum(share.count() for portion in portions for share in portion.shares)


def _fragment_length(name: str, libraries: Sequence[Bundle], given: int | None) -> tuple[int, str]:
    if given and not all(library.value("is_paired") for library in libraries):
        return given, "given"
    if known := [library for library in libraries if library.value("fragment_length")]:
        deepest = max(known, key=lambda library: library.value("usable"))
        return deepest.value("fragment_length"), "pairs" if deepest.value("is_paired") else "cross-correlation"
    if any(library.value("usable") for library in libraries):
        note(f"{name}: the strands' cross-correlation shows no fragment length, so {DEFAULT_LENGTH} is used.")
    return DEFAULT_LENGTH, "default"


@dataclass(frozen=True)
class _Genome:
    sizes: dict[str, int]
    names: dict[Source, dict[str, str]]
    libraries: dict[Source, Bundle]

    def reads(self, sources: Sequence[Source]) -> Counter[str]:
        """Usable reads on each chromosome."""
        counts: Counter[str] = Counter()
        for source in sources:
            library = self.libraries[source]
            own = np.diff(list(library.value("offsets").values())).sum(axis=0).tolist()
            counts.update(dict(zip(map(self.names[source].__getitem__, library.value("reached")), own, strict=True)))
        return counts

    def filtered(self, filters: Filters) -> "_Genome":
        """Only the chromosomes that the user's sizes list. The reads on others are counted."""
        settings = filters.settings
        if filters.blacklist is not None and self.sizes:
            chromosomes.check_style(filters.blacklist["chrom"].unique(), self.sizes, settings.blacklist, "the samples")
        for source, library in self.libraries.items():
            used = [self.names[source][name] for name in library.value("reached")]
            if len(set(map(chromosomes.chromosome_key, used))) < len(used):
                raise InputError(f"{source}: a chromosome goes by several names, such as 1 and chr1. Use one style.")
            if filters.sizes is not None:
                chromosomes.match_chromosomes(used, filters.sizes, source, settings.chrom_sizes)
                if absent := {name: n for name, n in self.reads([source]).items() if name not in filters.sizes}:
                    where = f"chromosomes not in {settings.chrom_sizes} ({listed(absent, 3)})"
                    note(f"{source}: left out {sum(absent.values()):,} reads on {where}.")
        sizes = {name: size for name, size in self.sizes.items() if filters.sizes is None or name in filters.sizes}
        return _Genome(sizes, self.names, self.libraries)

    def sequenced(self, sample: ChipSample, given_length: int | None) -> Sequenced:
        own, controlled = self.reads(sample.reads), self.reads(sample.controls)
        if sample.controls and not controlled:
            raise InputError(f"{listed(sample.controls)}: a control with 0 usable reads. Give another, or none.")
        if sample.controls:
            chromosomes.match_chromosomes(own, controlled, listed(sample.reads), listed(sample.controls))
        libraries = [self.libraries[source] for source in sample.reads]
        length, origin = _fragment_length(sample.name, libraries, given_length)
        blocks = into_blocks(self.sizes, own)
        chip, control = (
            [
                Portion(block, tuple(Share.of(self.libraries[s], self.names[s], block) for s in sources), length)
                for block in (blocks if sources else ())
            ]
            for sources in (sample.reads, sample.controls)
        )
        return Sequenced(sample.name, libraries, chip, control, length, origin)


def _ready_peaks(source: Source, filters: Filters) -> pd.DataFrame:
    peaks = filters.apply(read_intervals(source), source)
    return peaks.assign(end=np.maximum(peaks["end"], peaks["start"] + 1))


def load_samples(
    run: Run, samples: Sequence[ChipSample], filters: Filters
) -> tuple[list[Sequenced], dict[str, pd.DataFrame], list[str]]:
    """The samples of reads, the others' ready-made peaks by sample, and the chromosomes in order."""
    settings = filters.settings
    ready = {sample.peaks: _ready_peaks(sample.peaks, filters) for sample in samples if sample.peaks}
    files = list(dict.fromkeys(source for sample in samples for source in (*sample.reads, *sample.controls)))
    declared: dict[Source, Mapping[str, int]] = {source: ReadFile(source).sizes for source in files}
    if settings.chrom_sizes and filters.sizes:
        declared = {settings.chrom_sizes: filters.sizes, **declared}
    chromosomes.unite_chromosomes(declared, {})  # Headers from different builds are refused before any read is read.

    if files:  # Hashing large files takes a while, so it is done side by side.
        run.together(*(partial(getattr, source, "fingerprint") for source in files))
    blacklist = run.put("blacklist", {"regions": filters.blacklist}) if files and settings.blacklist else None
    calls = [(source, settings.min_mapq, settings.max_duplicates, blacklist) for source in files]
    libraries = dict(zip(files, run.map(read_library, calls), strict=True))
    reached = {source: library.value("reached") for source, library in libraries.items()}
    reached |= {source: peaks.groupby("chrom")["end"].max().to_dict() for source, peaks in ready.items()}
    sizes, names = chromosomes.unite_chromosomes(declared, reached)
    genome = _Genome(sizes, names, libraries).filtered(filters)
    renamed = {s: peaks.assign(chrom=peaks["chrom"].map(names[s]).astype("str")) for s, peaks in ready.items()}
    return (
        [genome.sequenced(sample, settings.fragment_length) for sample in samples if sample.reads],
        {sample.name: renamed[sample.peaks] for sample in samples if sample.peaks},
        list(genome.sizes),
    )
