"""Scanning regions for motifs as tasks. Promoters and ChIP-seq peaks both come through here.

motifs = run.load(load_motifs, settings.motifs)
sequences = cut_regions(run, peaks, settings.genome)
found = scan(run, sequences, motifs)
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from dasknet.engine.run import Run
from dasknet.engine.task import Output, task
from dasknet.errors import InputError, listed
from dasknet.guards import limits
from dasknet.guards.notes import note
from dasknet.motifs.matrices import Matrices, prepare
from dasknet.motifs.scanner import Scanner, Sites, cut, strengths
from dasknet.motifs.tasks.reading import frequencies_of, group_motifs, load_regions
from dasknet.numerics.arrays import Floats, Integers
from dasknet.settings.binding import Scoring
from dasknet.sources.source import Source
from dasknet.store.bundle import Bundle, joined

BLOCK_WORK = 5_000_000_000
"""Bases times motifs in one task."""
BLOCK_BASES = 1 << 25
BLOCK_REGIONS = 100_000
_DEFAULT = Scoring()


@dataclass(frozen=True)
class Sequences:
    """The bases of some regions, in the study."""

    bundle: Bundle
    source: Source

    @property
    def sizes(self) -> dict[str, int]:
        """The length of each of the genome's chromosomes."""
        return dict(self.bundle.table("sizes").itertuples(index=False))

    @property
    def known(self) -> Integers:
        """Each region's number of bases that are not N."""
        return self.bundle.array("known")

    @property
    def gc(self) -> Floats:
        """The share of G and C among each region's known bases; NaN where it has none."""
        known = self.known
        return np.asarray(self.bundle.array("strong") / np.where(known, known, np.nan))


@dataclass(frozen=True)
class Scan:
    motifs: pd.DataFrame
    """label, name, id, family (the label of its most central member), width, cutoff, p_value and hits."""
    strengths: csr_array
    """Regions x motifs: the sum of (mss + css) / 2 over the sites."""
    background_gc: float
    parts: list[Bundle]
    """Each has the table `sites` with the fields of `Sites`, if they were kept."""


def cut_regions(run: Run, regions: pd.DataFrame, genome: Source) -> Sequences:
    """Read `regions` (chrom, start, end) from the genome, in their order. What the genome does not have is N.

    Check the names and the build afterwards, against `sizes`.
    """
    table = regions[["chrom", "start", "end"]].reset_index(drop=True)
    table = table.assign(start=table["start"].clip(lower=0))
    limits.SCANNED_BASES.check(int((table["end"] - table["start"]).sum()), f"The regions of {genome}")
    return Sequences(run.load(load_regions, genome, run.put("regions", {"regions": table})), genome)


@task(
    "Setting cut-offs",
    losses=("motif", "position", "base"),
    widths=("motif",),
    cores=("motif",),
    allowed=("motif",),
    p_values=("motif",),
)
def set_cutoffs(motifs: Bundle, score: str, gc: float, p_value: float) -> Output:
    return prepare(frequencies_of(motifs), score, gc, p_value)._asdict()


def _matrices(cutoffs: Bundle) -> Matrices:
    return Matrices(*map(cutoffs.array, Matrices._fields))


@task("Scanning", counts=("region",), motif=("pair",), strength=("pair",), hits=("motif",))
def scan_block(sequences: Bundle, block: slice, cutoffs: Bundle, keep_sites: bool) -> Output:
    """A block of rows of the sparse strengths, and each motif's number of hits."""
    matrices, offsets = _matrices(cutoffs), sequences.array("offsets", slice(block.start, block.stop + 1))
    bases = sequences.array("bases", slice(offsets[0], offsets[-1]))
    hits, pairs, kept = np.zeros(len(matrices.widths), np.int64), [], []
    for sites in Scanner(matrices).sites(bases, offsets - offsets[0]):
        hits += np.bincount(sites.motif, minlength=len(hits))
        pairs.append(strengths(sites, len(hits)))
        if keep_sites:
            kept.append(sites._replace(region=sites.region + block.start))
    region, motif, strength = map(np.concatenate, zip(*pairs, strict=True))
    counts = np.bincount(region, minlength=len(offsets) - 1)
    output = {"counts": counts, "motif": motif.astype(np.int16), "strength": strength.astype(np.float32), "hits": hits}
    if keep_sites:
        columns = Sites(*map(np.concatenate, zip(*kept, strict=True)))
        output["sites"] = pd.DataFrame(columns._asdict()).sort_values(["region", "start", "motif", "reverse"])
    return output


def scan(run: Run, sequences: Sequences, motifs: Bundle, scoring: Scoring = _DEFAULT, keep_sites: bool = False) -> Scan:
    """Find the motifs that `load_motifs` read on both strands of every region."""
    offsets, known = sequences.bundle.array("offsets"), sequences.known.sum()
    if not known:
        raise InputError(f"{sequences.source}: the regions to scan hold no A, C, G or T. Check that it is not masked.")
    gc = scoring.background_gc or float(np.clip(round(sequences.bundle.array("strong").sum() / known, 2), 0.1, 0.9))
    table = motifs.table("motifs")

    def scan_blocks() -> tuple[Matrices, list[Bundle]]:
        cutoffs = run.one(set_cutoffs, motifs, scoring.motif_score, gc, scoring.motif_p_value)
        work = BLOCK_WORK * min(1, _DEFAULT.motif_p_value / scoring.motif_p_value)
        cuts = cut(offsets, min(int(work) // len(table), BLOCK_BASES), BLOCK_REGIONS)
        return _matrices(cutoffs), run.map(scan_block, [(sequences.bundle, b, cutoffs, keep_sites) for b in cuts])

    (matrices, parts), centres = run.together(scan_blocks, lambda: run.one(group_motifs, motifs).array("centres"))
    counts, motif, strength = (joined(parts, name) for name in ("counts", "motif", "strength"))
    if (short := matrices.p_values > scoring.motif_p_value * (1 + 1e-9)).any():
        note(
            f"{short.sum():,} motifs are too short or too vague to reach p = {scoring.motif_p_value:g}, so only their "
            f"best words count ({listed(table['label'][short], 3)})."
        )
    table.insert(3, "family", table["label"].to_numpy()[centres])
    table = table.assign(cutoff=matrices.cutoffs, p_value=matrices.p_values, hits=sum(p.array("hits") for p in parts))
    borders = np.concatenate([[0], np.cumsum(counts)]).astype(np.int32 if len(motif) < 2**31 else np.int64)
    return Scan(table, csr_array((strength, motif, borders), shape=(len(counts), len(table))), gc, parts)
