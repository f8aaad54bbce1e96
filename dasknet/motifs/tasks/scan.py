"""Scanning regions for motifs as tasks. Promoters and ChIP-seq peaks both come through here."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from dasknet.engine.cost import Cost
from dasknet.engine.run import Run
from dasknet.engine.task import task
from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.motifs.families import families
from dasknet.motifs.matrices import Matrices, prepare
from dasknet.motifs.scanner import cut, scan_regions
from dasknet.motifs.tasks import costs
from dasknet.motifs.tasks.reading import Motifs, Sequences
from dasknet.numerics.arrays import Axes, Floats, Integers
from dasknet.settings.binding import Scoring
from dasknet.store.records import Stored, joined

MOST_REGIONS = 100_000
"""In one task."""
_DEFAULT = Scoring()


@dataclass(frozen=True)
class Families:
    centres: Annotated[Integers, Axes("motif")]


@task("Grouping motifs")
def group_motifs(motifs: Stored[Motifs]) -> Families:
    return Families(families(motifs.read().matrices))


@task("Setting cut-offs")
def set_cutoffs(motifs: Stored[Motifs], score: str, gc: float, p_value: float) -> Matrices:
    return prepare(motifs.read().matrices, score, gc, p_value)


@dataclass(frozen=True)
class Scanned:
    """A block of regions. A pair is a region and a motif that has a site in it."""

    pairs: Annotated[Integers, Axes("region")]
    motif: Annotated[Integers, Axes("pair")]
    strength: Annotated[Floats, Axes("pair")]
    hits: Annotated[Integers, Axes("motif")]
    sites: pd.DataFrame | None
    """With the fields of `Sites`, if they were kept."""


def _borders(sequences: Stored[Sequences], block: slice) -> Integers:
    return sequences.read(slice(block.start, block.stop + 1)).offsets


def _scanning_cost(sequences: Stored[Sequences], block: slice, cutoffs: Stored[Matrices], keep_sites: bool) -> Cost:
    p_values = cutoffs.read().p_values
    return costs.scanning(float(np.ptp(_borders(sequences, block))), len(p_values), float(p_values.mean()), keep_sites)


@task("Scanning", _scanning_cost)
def scan_block(sequences: Stored[Sequences], block: slice, cutoffs: Stored[Matrices], keep_sites: bool) -> Scanned:
    offsets = _borders(sequences, block)
    bases = sequences.read(slice(offsets[0], offsets[-1])).bases
    pairs, motif, strength, hits, sites = scan_regions(cutoffs.read(), bases, offsets - offsets[0], keep_sites)
    return Scanned(
        pairs, motif, strength, hits, None if sites is None else sites.assign(region=sites["region"] + block.start)
    )


@dataclass(frozen=True)
class Summary:
    motifs: pd.DataFrame


@task("Counting sites", Cost(memory=5e7))
def count_sites(
    motifs: Stored[Motifs],
    grouped: Stored[Families],
    cutoffs: Stored[Matrices],
    parts: list[Stored[Scanned]],
    p_value: float,
) -> Summary:
    table, matrices = motifs.read().motifs, cutoffs.read()
    if (short := matrices.p_values > p_value * (1 + 1e-9)).any():
        note(
            f"{short.sum():,} motifs are too short or too vague to reach p = {p_value:g}, so only their "
            f"best words count ({listed(table['label'][short], 3)})."
        )
    table.insert(3, "family", table["label"].to_numpy()[grouped.read().centres])
    hits = sum(part.read().hits for part in parts)
    return Summary(table.assign(cutoff=matrices.cutoffs, p_value=matrices.p_values, hits=hits))


@dataclass(frozen=True)
class Scan:
    """The handles of a scan, which a task can take as an argument."""

    parts: list[Stored[Scanned]]
    summary: Stored[Summary]
    background_gc: float

    @property
    def motifs(self) -> pd.DataFrame:
        """label, name, id, family (the label of its most central member), width, cutoff, p_value and hits."""
        return self.summary.read().motifs

    @property
    def strengths(self) -> csr_array:
        """Regions x motifs: the sum of (mss + css) / 2 over the sites."""
        pairs, motif = joined(self.parts, lambda part: part.pairs), joined(self.parts, lambda part: part.motif)
        borders = np.concatenate([[0], np.cumsum(pairs)]).astype(np.int32 if len(motif) < 2**31 else np.int64)
        shape = len(pairs), len(self.parts[0].read().hits)
        return csr_array((joined(self.parts, lambda part: part.strength), motif, borders), shape=shape)


def scan(
    run: Run,
    sequences: Stored[Sequences],
    motifs: Stored[Motifs],
    scoring: Scoring = _DEFAULT,
    keep_sites: bool = False,
) -> Scan:
    """Submit the search for the motifs on both strands of every region."""
    regions, p_value = sequences.read(), scoring.motif_p_value
    if not (known := regions.known.sum()):
        raise InputError(f"{regions.origin}: the regions to scan hold no A, C, G or T. Check that it is not masked.")
    gc = scoring.background_gc or float(np.clip(round(regions.strong.sum() / known, 2), 0.1, 0.9))
    cutoffs = run.submit(set_cutoffs(motifs, scoring.motif_score, gc, p_value))
    bases = costs.scan_blocks(int(regions.offsets[-1]), len(motifs.read().motifs), p_value)[0].stop + 1
    grouped = run.submit(group_motifs(motifs))
    parts = run.submit(scan_block(sequences, b, cutoffs, keep_sites) for b in cut(regions.offsets, bases, MOST_REGIONS))
    return Scan(parts, run.submit(count_sites(motifs, grouped, cutoffs, parts, p_value)), gc)
