"""Reading motifs, genes and sequence into the study."""

from typing import Any

import numpy as np
import pandas as pd

from dasknet.engine.task import Output, task
from dasknet.motifs.families import families
from dasknet.motifs.scanner import UNKNOWN
from dasknet.numerics.arrays import Floats, Integers, blocks
from dasknet.readers.genes.annotation import read_annotation
from dasknet.readers.sequence.genome import read_regions, read_sequences
from dasknet.readers.sequence.motifs import read_motifs
from dasknet.sources.source import Source
from dasknet.store.bundle import Bundle

LONGEST_PROMOTER = 200_000
_SEQUENCE: dict[str, Any] = {"bases": ("base",), "offsets": ("border",), "known": ("region",), "strong": ("region",)}


@task("Reading motifs", frequencies=("position", "base"))
def load_motifs(source: Source | str) -> Output:
    """`motifs` (label, name, id, width), sorted by label, and their `frequencies` one after another."""
    motifs = read_motifs(source)
    rows = [(motif.label, motif.name, motif.id, len(motif.frequencies)) for motif in motifs]
    return {
        "motifs": pd.DataFrame(rows, columns=["label", "name", "id", "width"]),
        "frequencies": np.concatenate([motif.frequencies for motif in motifs]),
    }


def frequencies_of(motifs: Bundle) -> list[Floats]:
    """Each motif's (width, 4) matrix, from the output of `load_motifs`."""
    return np.split(motifs.array("frequencies"), np.cumsum(motifs.array("motifs/width"))[:-1])


@task("Grouping motifs", centres=("motif",))
def group_motifs(motifs: Bundle) -> Output:
    return {"centres": families(frequencies_of(motifs))}


@task("Reading genes")
def load_annotation(source: Source) -> Output:
    return {"genes": read_annotation(source)}


def _with_composition(bases: Integers, offsets: Integers) -> dict[str, Integers]:
    """Adds each region's count of known bases, and of G and C."""
    known, strong = np.zeros((2, len(offsets) - 1), np.int64)
    for block in blocks(len(known), 200):
        borders = offsets[block.start : block.stop + 1]
        part, filled = bases[borders[0] : borders[-1]], np.flatnonzero(np.diff(borders))
        for counts, flags in ((known, part < UNKNOWN), (strong, (part == 1) | (part == 2))):
            counts[block.start + filled] = np.add.reduceat(flags, borders[filled] - borders[0], dtype=np.int32)
    return {"bases": bases, "offsets": offsets, "known": known, "strong": strong}


def _bases_to_read(_genome: Source, regions: Bundle) -> float:
    return 5e7 + float((regions.array("regions/end") - regions.array("regions/start")).sum())


@task("Reading the genome", memory=_bases_to_read, **_SEQUENCE)
def load_regions(genome: Source, regions: Bundle) -> Output:
    sizes, bases, offsets = read_regions(genome, regions.table("regions"))
    return {"sizes": pd.DataFrame(sizes.items(), columns=["chrom", "size"]), **_with_composition(bases, offsets)}


@task("Reading promoters", names=("region",), **_SEQUENCE)
def load_promoters(source: Source) -> Output:
    names, bases, offsets = read_sequences(source, LONGEST_PROMOTER)
    return {"names": np.array(names, object), **_with_composition(bases, offsets)}
