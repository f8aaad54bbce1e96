"""The genes that could have been in a module, and the modules and gene sets within them."""

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.enrichment.ontology import incidence
from dasknet.enrichment.over_representation import GeneSets
from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.numerics.arrays import Integers
from dasknet.readers.genes.identifiers import Aliases, match_genes
from dasknet.readers.sets.gmt import read_gene_list
from dasknet.readers.sets.signatures import GIVEN
from dasknet.settings.enrich import EnrichSettings


def backgrounds_of(run: Run, analyses: list[str], settings: EnrichSettings) -> dict[str, list[str]]:
    """The sorted genes that could have been in each analysis's modules; none where that is not known."""
    if settings.background:
        return dict.fromkeys(analyses, sorted(set(read_gene_list(settings.background)["gene"])))
    tested = run.earlier("tested_genes")
    if tested is None:
        return {analysis: [] for analysis in analyses}
    return {name: sorted(set(tested["gene"][(tested["analysis"] == name) | (name == GIVEN)])) for name in analyses}


def sets_within(
    sets: GeneSets, background: list[str], aliases: Aliases, settings: EnrichSettings
) -> tuple[GeneSets, Integers]:
    """The terms that are of a size to be tested in the background, over its genes, and which terms those are."""
    genes = sets.genes
    sources = listed(settings.gene_sets), settings.background or "the tested genes"
    found = match_genes(genes, background, *sources, aliases, pooled=True)
    matched = np.flatnonzero(found >= 0)
    members = incidence(found[matched], matched, (len(background), len(genes))) @ sets.members
    sizes = members.sum(axis=0)
    kept = np.flatnonzero((sizes >= settings.min_size) & (sizes <= (settings.max_size or np.inf)))
    wanted = f"{settings.min_size} to {settings.max_size}" if settings.max_size else f"at least {settings.min_size}"
    if not len(kept):
        raise InputError(
            f"{listed(settings.gene_sets)}: no gene set has {wanted} of the {len(background):,} background genes. "
            "Change --min-size or --max-size, or give other gene sets."
        )
    note(
        f"Tested the {len(kept):,} of {len(sizes):,} gene sets that have {wanted} genes in a background of "
        f"{len(background):,}, of which {len(set(found[matched])):,} are in the gene sets' files."
    )
    return GeneSets(background, members[:, kept]), kept


def in_background(
    members: pd.DataFrame, background: list[str], aliases: Aliases, settings: EnrichSettings
) -> pd.DataFrame:
    """The members, with each gene as its position in the background."""
    sources = settings.signatures or "the modules", "the background"
    found = match_genes(members["gene"], background, *sources, aliases, pooled=True, least_overlap=0)
    if outside := sorted(set(members["gene"][found < 0])):
        note(f"Left out {len(outside):,} genes of the modules that are not in the background: {listed(outside)}.")
    return members.assign(gene=found)[found >= 0].drop_duplicates().sort_values(["number", "gene"])
