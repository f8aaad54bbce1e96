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
from dasknet.network.hubs.targets import overlaps
from dasknet.numerics.arrays import Flags
from dasknet.readers.genes.annotation import check_build
from dasknet.readers.sequence.chromosomes import on_genome
from dasknet.settings.network import NetworkSettings
from dasknet.sources.source import Source
from dasknet.store.records import Stored
from dasknet.store.results import Result

ENOUGH_PEAKS = 300
"""So many real peaks always hold some enriched motif."""
COLUMNS = ["rank", "hub", "members", "frequency", "enrichment", "q_value", "selected", "motif", "z", "n_times"]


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
    _check_root(ranked, root, int(compared), source, genome)

    present = binding.present[own] & is_known[: len(own), None]
    by_time = hits[: len(own)].T @ present.astype(np.float32) / np.maximum(present.sum(axis=0), 1)
    best = ranked.drop_duplicates("rank").rename(columns={"label": "motif"})
    best["n_times"] = (by_time[best.index] > 0).sum(axis=1)
    given: dict[int, str] = {}
    for name in (*factors, *settings.add_hubs):
        if len(named := hubs.named_by(ranked, name)):
            given.setdefault(named["rank"].iloc[0], name if name in factors else _spelling(name, named, levels))
    removed = {rank for name in settings.remove_hubs for rank in hubs.named_by(ranked, name)["rank"]}
    if clashing := [name for rank, name in given.items() if rank in removed]:
        raise InputError(f"--remove-hubs names the family of {listed(clashing)}, which is measured or added.")
    eligible = best["n_times"] == present.any(axis=0).sum() if is_published else hubs.is_enriched(best)
    chosen = hubs.choose(
        best.index[eligible & ~best["rank"].isin(removed)].tolist(),
        best.index[best["rank"].isin(given)].tolist(),
        settings.max_hubs - (root not in given.values()),
        None if is_published else scanned,
    )
    best["hub"] = best["rank"].map(hubs.name_families(ranked, levels, given))
    best["members"] = best["rank"].map(ranked.groupby("rank")["name"].unique().str.join(","))
    best["selected"] = best.index.isin(chosen)
    selected = best[best["selected"]]

    sites = {}
    for motif, hub in selected["hub"].items():
        sites[hub] = np.zeros(len(peaks), bool)
        # A peak without sequence is not held against the root.
        sites[hub][own] = (hits[: len(own), [motif]].toarray().ravel() > 0) | (~is_known[: len(own)] & (hub == root))
    matrices = motifs.read().matrices
    logos = {hub: pd.DataFrame(matrices[motif], columns=list("ACGT")) for motif, hub in selected["hub"].items()}
    times = binding.times
    details = {
        "hub_motifs": pd.concat(
            logos or {"": pd.DataFrame(columns=list("ACGT"), dtype=float)}, names=["hub", "position"]
        ).reset_index(),
        "hub_frequencies": pd.DataFrame(
            {
                "hub": selected["hub"].repeat(len(times)),
                "time": np.tile(times, len(selected)),
                "frequency": by_time[selected.index].ravel(),
            }
        ),
    }
    shared = overlaps({"motif families": by_time[best.index] >= hubs.LEAST_FREQUENCY}, times)
    described = (
        f"{hub.hub} (in {hub.frequency:.0%} of peaks, {hub.enrichment:.1f}-fold)" for hub in selected.itertuples()
    )
    finding = f"Hubs under the peaks of {root}: {listed(described, 6) or 'none is enriched'}."
    return sites, Result({"hubs": best[COLUMNS], "overlaps": shared}, details, findings=[finding])


def _spelling(name: str, named: pd.DataFrame, levels: pd.Series) -> str:
    """An added hub is called what the expression matrix calls it, or else after its motif."""
    return str(next((gene for gene in levels.index if gene.casefold() == name.casefold()), named["label"].iloc[0]))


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
