"""From the sequence under the root's peaks to the hubs and their sites."""

import numpy as np
import pandas as pd

from dasknet.binding.factors import Factor
from dasknet.engine.run import Run
from dasknet.errors import InputError, listed, suggestion
from dasknet.guards.notes import note
from dasknet.motifs.tasks.reading import Motifs, cut_regions
from dasknet.motifs.tasks.scan import scan
from dasknet.network.hubs import families as hubs
from dasknet.network.hubs.selection import Wishes, motif_details, select_hubs
from dasknet.network.hubs.sites import OPEN_CHROMATIN, overlaps
from dasknet.numerics.arrays import Flags
from dasknet.readers.genes.annotation import check_build
from dasknet.readers.sequence.chromosomes import on_genome
from dasknet.settings.network import NetworkSettings
from dasknet.sources.source import Source
from dasknet.store.records import Stored
from dasknet.store.results import Result

ENOUGH_PEAKS = 300
"""So many real peaks always hold some enriched motif."""


def check_names(motifs: Stored[Motifs], settings: NetworkSettings) -> None:
    table = motifs.read().motifs
    for name in (*settings.add_hubs, *settings.remove_hubs):
        if hubs.named_by(table, name).empty:
            raise InputError(f"{settings.motifs} has no motif of the hub {name}.{suggestion(name, table['name'])}")


def find_hubs(
    run: Run, settings: NetworkSettings, genome: Source, motifs: Stored[Motifs], peaks: pd.DataFrame,
    genes: pd.DataFrame, factors: dict[str, Factor], levels: pd.Series,
) -> tuple[dict[str, Flags], Result]:  # fmt: skip
    """Which of `peaks` hold each hub's motif, and the tables of hubs. The root is the first of `factors`."""
    (root, binding), source = next(iter(factors.items())), settings.chip or settings.peak_matrix
    own = np.flatnonzero(binding.present.any(axis=1))
    stored = cut_regions(run, hubs.windows(peaks.iloc[own]), genome)
    sequences = stored.read()
    on_genome(peaks, sequences.sizes, source, genome)
    check_build(genes, sequences.sizes, settings.annotation, genome)
    known = sequences.known / (2 * hubs.HALF_WINDOW)
    is_known, is_peak = known >= hubs.LEAST_KNOWN, np.arange(len(known)) < len(own)
    if not is_known[: len(own)].any():
        raise InputError(f"{genome} has no sequence under the peaks of {source}. Use one genome build for both.")
    found = scan(run, stored, motifs)
    hits = found.strengths.sign()
    scanned = hubs.Windows(hits[is_known], is_peak[is_known], sequences.gc[is_known], known[is_known])
    is_published = settings.method == "published"
    ranked = hubs.rank_families(found.motifs[["label", "name", "id", "family"]], scanned, is_published)
    compared = min(scanned.is_peak.sum(), (~scanned.is_peak).sum())
    if root != OPEN_CHROMATIN:
        _check_root(ranked, root, int(compared), source, genome)

    present = binding.present[own] & is_known[: len(own), None]
    by_time = hits[: len(own)].T @ present.astype(np.float32) / np.maximum(present.sum(axis=0), 1)
    measured = [name for name in factors if name != OPEN_CHROMATIN]
    wishes = Wishes(measured, settings.add_hubs, settings.remove_hubs, settings.max_hubs, is_published)
    best = select_hubs(ranked, scanned, by_time[:, present.any(axis=0)] > 0, levels, wishes)
    selected = best[best["selected"]]

    sites = {}
    for motif, hub in selected["hub"].items():
        sites[hub] = np.zeros(len(peaks), bool)
        # A peak without sequence is not held against the root.
        sites[hub][own] = (hits[: len(own), [motif]].toarray().ravel() > 0) | (~is_known[: len(own)] & (hub == root))
    details = motif_details(selected, motifs.read().matrices, by_time, binding.times)
    shared = overlaps({"motif families": by_time[best.index] >= hubs.LEAST_FREQUENCY}, binding.times)
    described = (
        f"{hub.hub} (in {hub.frequency:.0%} of peaks, {hub.enrichment:.1f}-fold)" for hub in selected.itertuples()
    )
    finding = f"Hubs under the peaks of {root}: {listed(described, 6) or 'none is enriched'}."
    return sites, Result({"hubs": best, "overlaps": shared}, details, findings=[finding])


def _check_root(ranked: pd.DataFrame, root: str, peaks: int, source: object, genome: object) -> None:
    own = hubs.named_by(ranked, root)
    if own.empty:
        note(f"No motif is named after {root}, so all its peaks count as direct binding.")
    elif not hubs.is_enriched(own).any():
        if peaks >= ENOUGH_PEAKS and own["z"].max() < hubs.LEAST_OWN_Z and not hubs.is_enriched(ranked).any():
            raise InputError(
                f"{source}: neither the motif of {root} nor any other is enriched under {peaks:,} peaks in {genome}. "
                "They seem to be from different genome builds. Use files from one build, or lift the peaks over."
            )
        note(f"The motif of {root} is not enriched under its peaks. Check --root and the genome build.")
