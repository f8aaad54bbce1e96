"""Binding from sequence: motifs and genes, their sequence, the scan, and each gene's binding strengths."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.motifs import tables
from dasknet.motifs.composition import WORDS
from dasknet.motifs.tasks.genes import Links, count_words, group_promoters, sum_strengths
from dasknet.motifs.tasks.reading import load_motifs
from dasknet.motifs.tasks.regions import find_regions
from dasknet.motifs.tasks.scan import Scan, scan
from dasknet.settings.binding import BindingSettings
from dasknet.store.results import Result
from dasknet.store.tsv import write_tsv


def _write_sites(regions: pd.DataFrame, found: Scan, path: Path) -> None:
    motifs = found.motifs
    with path.open("wb") as bed:
        for part in found.parts:
            write_tsv(tables.sites_table(part.read().sites, regions, motifs), bed, header=False)


def analyse(run: Run, settings: BindingSettings) -> Result:
    assert settings.motifs
    from_peaks = settings.peaks is not None
    motifs = run.load(load_motifs(settings.motifs))
    near = find_regions(run, settings)
    links = run.put(Links(near.weights))
    found = scan(run, near.sequences, motifs, settings, keep_sites=settings.sites)
    strengths = run.submit(sum_strengths(links, found))
    groups = run.submit(group_promoters(near.sequences, links, from_peaks))
    words = run.submit(count_words(near.sequences, links))

    genes, weights = near.genes.assign(promoter_group=groups.read().numbers), strengths.read().weights
    if not weights.nnz:
        raise InputError(
            f"No motif of {settings.motifs} has a site near any of the {len(genes):,} genes. "
            "Scan more sequence, or raise --motif-p-value."
        )
    table = found.motifs.assign(n_targets=np.diff(weights.indptr).astype(int))
    if unbound := table["label"][table["n_targets"] == 0].tolist():
        note(f"{len(unbound):,} motifs have no site near any gene ({listed(unbound, 3)}).")
    return Result(
        tables={
            "binding": tables.binding_table(weights, genes, table),
            "promoters": genes,
            "motifs": table,
            "promoter_composition": genes[["gene"]].join(pd.DataFrame(words.read().frequencies, columns=WORDS)),
        },
        details={"motif_matrices": tables.logos_table(motifs.read().frequencies, table)},
        files={"sites.bed": partial(_write_sites, near.regions, found)} if settings.sites else {},
        findings=tables.findings(table, len(genes), from_peaks, settings.motif_p_value, found.background_gc),
    )
