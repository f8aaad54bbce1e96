"""The gene sets that are over-represented in each module, against the genes that could have been in it."""

import numpy as np

from dasknet.engine.run import Run
from dasknet.enrichment.findings import findings
from dasknet.enrichment.tables import named_tables
from dasknet.enrichment.tasks.backgrounds import backgrounds_of, in_background, sets_within
from dasknet.enrichment.tasks.gene_sets import KnownGenes, read_gene_sets
from dasknet.enrichment.tasks.modules import enrich_modules
from dasknet.guards.notes import note
from dasknet.numerics.signatures import MODULE, number_modules
from dasknet.readers.genes.symbols import aliases_in
from dasknet.readers.sets.signatures import chosen_modules
from dasknet.settings.enrich import EnrichSettings
from dasknet.store.results import Result


def analyse(run: Run, settings: EnrichSettings) -> Result:
    modules, members = number_modules(chosen_modules(settings.signatures, run.earlier))
    courses = modules.groupby([*MODULE[:-1], modules["time"].isna()], dropna=False).ngroup()
    members["course"] = courses.to_numpy()[members["number"]]
    backgrounds = backgrounds_of(run, list(modules["analysis"].unique()), settings)
    aliases = aliases_in(None if settings.signatures and settings.background else run.earlier("gene_names"))

    known = run.put(KnownGenes(sorted(set(members["gene"].unique()).union(*backgrounds.values()))))
    given = run.load(read_gene_sets(known, settings.ontology, settings.namespace, *settings.gene_sets)).read()

    parts = []
    modules["n_genes"] = modules["n_background"] = 0
    for analysis, background in backgrounds.items():
        if not background:
            note("The background is every gene of the gene sets. If fewer could have been chosen, give --background.")
        sets, terms = sets_within(given.sets, background or given.sets.genes, aliases, settings)
        is_own = (modules["analysis"] == analysis).to_numpy()
        own = in_background(members[is_own[members["number"]]], sets.genes, aliases, settings)
        modules["n_genes"] += np.bincount(own["number"], minlength=len(modules))
        modules["n_background"] += is_own * len(sets.genes)
        parts += [(part, terms) for part in enrich_modules(run, sets, own, settings)]

    tables = named_tables([(part.read(), terms) for part, terms in parts], modules, given.terms)
    said = findings(tables["enrichment"], tables["enrichment_scores"], tables["enrichment_changes"], settings.fdr)
    return Result(tables=tables, findings=said)
