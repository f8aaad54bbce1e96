"""The gene sets that are over-represented in each module, against the genes that could have been in it."""

import numpy as np
import pandas as pd
from scipy import sparse

from dasknet.engine.run import Run
from dasknet.enrichment.findings import findings
from dasknet.enrichment.ontology import incidence
from dasknet.enrichment.tables import TABLES
from dasknet.enrichment.tasks.gene_sets import DIMENSIONS, load_sets, read_gene_sets, stored_sets
from dasknet.enrichment.tasks.modules import enrich_block
from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.numerics.arrays import Integers
from dasknet.numerics.rows import gather
from dasknet.numerics.signatures import MODULE, number_modules
from dasknet.readers.genes.identifiers import match_genes
from dasknet.readers.sets.gmt import read_gene_list
from dasknet.readers.sets.signatures import GIVEN, chosen_modules, locate_genes
from dasknet.settings.enrich import EnrichSettings
from dasknet.store.results import Result

MODULES_IN_TASK = 250


def _backgrounds(run: Run, analyses: list[str], settings: EnrichSettings) -> dict[str, list[str]]:
    """The sorted genes that could have been in each analysis's modules; none where that is not known."""
    if settings.background:
        return dict.fromkeys(analyses, sorted(set(read_gene_list(settings.background)["gene"])))
    tested = run.earlier("tested_genes")
    if tested is None:
        return {analysis: [] for analysis in analyses}
    return {name: sorted(set(tested["gene"][(tested["analysis"] == name) | (name == GIVEN)])) for name in analyses}


def _within(
    genes: list[str], members: sparse.csr_array, background: list[str], settings: EnrichSettings
) -> tuple[sparse.csr_array, Integers]:
    """The background's genes x the terms that are of a size to be tested there, and which terms those are."""
    found = match_genes(genes, background, listed(settings.gene_sets), settings.background or "the tested genes")
    matched = np.flatnonzero(found >= 0)
    members = incidence(found[matched], matched, (len(background), len(genes))) @ members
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
        f"{len(background):,}, of which {len(matched):,} are in the gene sets' files."
    )
    return members[:, kept], kept


def _in_background(members: pd.DataFrame, background: list[str], settings: EnrichSettings) -> pd.DataFrame:
    """The members, with each gene as its position in the background."""
    found = locate_genes(members["gene"], background, settings.signatures or "the modules", "the background")
    if outside := sorted(set(members["gene"][found < 0])):
        note(f"Left out {len(outside):,} genes of the modules that are not in the background: {listed(outside)}.")
    return members.assign(gene=found)[found >= 0].drop_duplicates().sort_values(["number", "gene"])


def _named(table: pd.DataFrame, modules: pd.DataFrame, terms: pd.DataFrame) -> pd.DataFrame:
    """The table in order of modules, with their names and the terms' in place of their numbers."""
    table = table.sort_values("number", kind="stable", ignore_index=True)
    whose = modules[["module", "analysis", "condition", "time"]].take(table.pop("number"))
    what = terms.reindex(table.pop("term"))
    return pd.concat([whose.reset_index(drop=True), what.reset_index(drop=True), table], axis=1)


def analyse(run: Run, settings: EnrichSettings) -> Result:
    modules, members = number_modules(chosen_modules(settings.signatures, run.earlier))
    courses = modules.groupby([*MODULE[:-1], modules["time"].isna()], dropna=False).ngroup()
    members["course"] = courses.to_numpy()[members["number"]]
    backgrounds = _backgrounds(run, list(modules["analysis"].unique()), settings)

    known = sorted(set(members["gene"].unique()).union(*backgrounds.values()))
    stored = run.put("known", {"genes": np.array(known, object)})
    sets = run.load(read_gene_sets, stored, settings.ontology, settings.namespace, *settings.gene_sets)
    genes, membership = load_sets(sets)

    calls, term_numbers = [], []
    modules["n_genes"] = modules["n_background"] = 0
    for analysis, background in backgrounds.items():
        if not background:
            background = genes
            note("The background is every gene of the gene sets. If fewer could have been chosen, give --background.")
        within, kept = _within(genes, membership, background, settings)
        tested = run.put("terms", stored_sets(background, within), **DIMENSIONS)
        is_own = (modules["analysis"] == analysis).to_numpy()
        own = _in_background(members[is_own[members["number"]]], background, settings)
        modules["n_genes"] += np.bincount(own["number"], minlength=len(modules))
        modules["n_background"] += is_own * len(background)
        for _, block in own.groupby(own.groupby("course")["number"].transform("min") // MODULES_IN_TASK):
            calls.append((tested, run.put("modules", {"members": block}), settings.fdr, settings.max_p))
            term_numbers.append(np.append(kept, -1))
    parts = run.map(enrich_block, calls)

    tables = {}
    for name, schema in TABLES.items():
        pieces = zip((part.table(name) for part in parts), term_numbers, strict=True)
        tables[name] = gather([piece.assign(term=numbers[piece["term"]]) for piece, numbers in pieces], schema)
    changes = tables["enrichment_changes"]
    changes["time_before"] = modules["time"].to_numpy()[changes["time_before"]]
    scores = modules[["n_genes", "n_background"]].join(tables["enrichment_scores"].set_index("number"))
    tables["enrichment_scores"] = (
        scores.fillna({"n_enriched": 0}).astype({"n_enriched": int}).reset_index(names="number")
    )
    terms = sets.table("terms")
    tables = {name: _named(table, modules, terms) for name, table in tables.items()}
    said = findings(tables["enrichment"], tables["enrichment_scores"], tables["enrichment_changes"], settings.fdr)
    return Result(tables=tables, findings=said)
