"""Binding from sequence: motifs and genes, their sequence, the scan, and each gene's binding strengths."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.motifs.tasks.reading import load_motifs
from dasknet.motifs.tasks.scan import Scan, scan
from dasknet.motifs.tasks.targets import Targets, find_targets, promoter_composition, promoter_groups
from dasknet.settings.binding import BindingSettings
from dasknet.store.bundle import Bundle
from dasknet.store.results import Result
from dasknet.store.tsv import write_tsv


def _binding(targets: Targets, found: Scan) -> pd.DataFrame:
    """weight(gene, motif) = sum over regions of link(gene, region) strength(region, motif)."""
    weights = (targets.weights @ found.strengths).tocsc()
    motif = np.arange(len(found.motifs), dtype=np.int16).repeat(np.diff(weights.indptr))
    columns = {
        "source": pd.Categorical.from_codes(motif, found.motifs["label"]),
        "target": pd.Categorical.from_codes(weights.indices, targets.genes["gene"]),
        "weight": weights.data,
        "gc": targets.genes["gc"].to_numpy(np.float32)[weights.indices],
        "promoter_group": targets.genes["promoter_group"].to_numpy()[weights.indices],
    }
    return pd.DataFrame(columns, copy=False)


def _logos(motifs: Bundle, table: pd.DataFrame) -> pd.DataFrame:
    labels = table["label"].repeat(table["width"]).reset_index(drop=True)
    places = pd.DataFrame({"motif": labels, "position": labels.groupby(labels).cumcount() + 1})
    return places.join(pd.DataFrame(motifs.array("frequencies"), columns=list("ACGT")))


def _write_sites(regions: pd.DataFrame, found: Scan, path: Path) -> None:
    """BED with three more columns, a block of regions at a time."""
    with path.open("wb") as bed:
        for part in found.parts:
            sites = part.table("sites")
            region, motif = regions.iloc[sites["region"]], found.motifs.iloc[sites["motif"]]
            start = region["start"].to_numpy() + sites["start"]
            columns = {
                "chrom": region["chrom"].array,
                "start": start,
                "end": start + motif["width"].to_numpy(),
                "motif": motif["label"].array,
                "score": np.rint(500 * (sites["matrix_similarity"] + sites["core_similarity"])).astype(int),
                "strand": pd.Categorical.from_codes(sites["reverse"].astype(np.int8), ["+", "-"]),
                "gene": region["name"].array,
            }
            write_tsv(pd.DataFrame(columns).join(sites[["matrix_similarity", "core_similarity"]]), bed, header=False)


def _findings(binding: pd.DataFrame, targets: Targets, found: Scan, settings: BindingSettings) -> list[str]:
    motifs, genes = found.motifs, len(targets.genes)
    typical = int(binding["source"].value_counts().median())
    return [
        f"{len(motifs):,} motifs in {motifs['family'].nunique():,} families have {motifs['hits'].sum():,} sites in the "
        f"{'regions near' if settings.peaks else 'promoters of'} {genes:,} genes, at p = {settings.motif_p_value:g} "
        f"against a background of {found.background_gc:.0%} GC.",
        f"The median motif binds {typical:,} genes ({typical / genes:.0%}).",
    ]


def analyse(run: Run, settings: BindingSettings) -> Result:
    motifs = run.load(load_motifs, settings.motifs)
    targets = find_targets(run, settings)
    found, groups, composition = run.together(
        partial(scan, run, targets.sequences, motifs, settings, keep_sites=settings.sites),
        partial(promoter_groups, run, targets, from_peaks=settings.peaks is not None),
        partial(promoter_composition, run, targets),
    )
    targets = replace(targets, genes=targets.genes.assign(promoter_group=groups))
    binding = _binding(targets, found)
    if binding.empty:
        raise InputError(
            f"No motif of {settings.motifs} has a site near any of the {len(targets.genes):,} genes. "
            "Scan more sequence, or raise --motif-p-value."
        )
    table = found.motifs.assign(n_targets=binding["source"].value_counts(sort=False).to_numpy())
    if unbound := table["label"][table["n_targets"] == 0].tolist():
        note(f"{len(unbound):,} motifs have no site near any gene ({listed(unbound, 3)}).")
    return Result(
        tables={"binding": binding, "promoters": targets.genes, "motifs": table, "promoter_composition": composition},
        details={"motif_matrices": _logos(motifs, table)},
        files={"sites.bed": partial(_write_sites, targets.regions, found)} if settings.sites else {},
        findings=_findings(binding, targets, found, settings),
    )
