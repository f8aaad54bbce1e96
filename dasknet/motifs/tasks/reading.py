"""Reading motifs, genes and sequence into the study."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd

from dasknet.engine.cost import Cost
from dasknet.engine.run import Run
from dasknet.engine.task import task
from dasknet.guards import limits
from dasknet.motifs.composition import base_counts
from dasknet.motifs.tasks import costs
from dasknet.numerics.arrays import Axes, Floats, Integers
from dasknet.readers.genes.annotation import read_annotation
from dasknet.readers.sequence.genome import read_regions, read_sequences
from dasknet.readers.sequence.motifs import read_motifs
from dasknet.sources.source import Source
from dasknet.store.records import Stored

LONGEST_PROMOTER = 200_000


@dataclass(frozen=True)
class Motifs:
    motifs: pd.DataFrame
    """label, name, id and width, sorted by label."""
    frequencies: Annotated[Floats, Axes("position", "base")]
    """Of one motif after another."""

    @property
    def matrices(self) -> list[Floats]:
        """Each motif's (width, 4) frequencies."""
        return np.split(self.frequencies, np.cumsum(self.motifs["width"].to_numpy())[:-1])


@task("Reading motifs")
def load_motifs(source: Source | str) -> Motifs:
    motifs = read_motifs(source)
    rows = [(motif.label, motif.name, motif.id, len(motif.frequencies)) for motif in motifs]
    table = pd.DataFrame(rows, columns=["label", "name", "id", "width"])
    return Motifs(table, np.concatenate([motif.frequencies for motif in motifs]))


@dataclass(frozen=True)
class Annotation:
    genes: pd.DataFrame


@task("Reading genes")
def load_annotation(source: Source) -> Annotation:
    return Annotation(read_annotation(source))


@dataclass(frozen=True)
class Sequences:
    """Region r is bases[offsets[r] : offsets[r + 1]]."""

    origin: str
    """The file's name, for messages."""
    names: Annotated[list[str], Axes("record")]
    lengths: Annotated[Integers, Axes("record")]
    """Of the file's records, which in a genome are the chromosomes."""
    bases: Annotated[Integers, Axes("base")]
    offsets: Annotated[Integers, Axes("border")]
    known: Annotated[Integers, Axes("region")]
    """The number of bases that are not N."""
    strong: Annotated[Integers, Axes("region")]
    """The number of G and C."""

    @property
    def sizes(self) -> dict[str, int]:
        return dict(zip(self.names, self.lengths.tolist(), strict=True))

    @property
    def gc(self) -> Floats:
        """The share of G and C among each region's known bases; NaN where it has none."""
        return np.asarray(self.strong / np.where(self.known, self.known, np.nan))


@dataclass(frozen=True)
class Regions:
    table: pd.DataFrame

    @property
    def bases(self) -> int:
        return int((self.table["end"] - self.table["start"]).sum())


def _reading_cost(genome: Source, regions: Stored[Regions]) -> Cost:
    return costs.reading_genome(genome.size, regions.read().bases)


@task("Reading the genome", _reading_cost)
def load_regions(genome: Source, regions: Stored[Regions]) -> Sequences:
    sizes, bases, offsets = read_regions(genome, regions.read().table)
    lengths = np.array(list(sizes.values()), np.int64)
    return Sequences(genome.name, list(sizes), lengths, bases, offsets, *base_counts(bases, offsets))


@task("Reading promoters")
def load_promoters(source: Source) -> Sequences:
    names, bases, offsets = read_sequences(source, LONGEST_PROMOTER)
    return Sequences(source.name, names, np.diff(offsets), bases, offsets, *base_counts(bases, offsets))


def cut_regions(run: Run, regions: pd.DataFrame, genome: Source) -> Stored[Sequences]:
    """Read `regions` (chrom, start, end) from the genome, in their order. What the genome does not have is N.

    Check the names and the build afterwards, against `sizes`.
    """
    table = regions[["chrom", "start", "end"]].reset_index(drop=True)
    wanted = Regions(table.assign(start=table["start"].clip(lower=0)))
    limits.SCANNED_BASES.check(wanted.bases, f"The regions of {genome}")
    return run.load(load_regions(genome, run.put(wanted)))
