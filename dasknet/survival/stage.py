"""Whether modules predict patients' survival (Tang et al. 2012), and whether they do so better than random genes."""

import numpy as np

from dasknet.engine.run import Run
from dasknet.numerics.signatures import number_modules
from dasknet.readers.genes.identifiers import match_genes, positions
from dasknet.readers.genes.symbols import aliases_in
from dasknet.readers.sets.signatures import chosen_modules
from dasknet.settings.survival import SurvivalSettings
from dasknet.store.results import Result
from dasknet.survival.findings import findings
from dasknet.survival.random_signatures import null_size
from dasknet.survival.tables import named, null_table, patients_table, survival_table
from dasknet.survival.tasks.cohort import load_cohort
from dasknet.survival.tasks.signatures import assess_signatures, assessments, try_random_signatures

DETAILS = ("survival_cohorts", "survival_curves", "survival_patients", "survival_feature_counts", "survival_null")


def analyse(run: Run, settings: SurvivalSettings) -> Result:
    cohort, patients = load_cohort(run, settings)  # First, so that a job checks it before waiting for modules.
    modules, members = number_modules(chosen_modules(settings.signatures, run.earlier))

    renamed = None if settings.signatures else run.earlier("gene_names")
    if not settings.signatures:  # The cohort was read before these genes were known, and another column may hold them.
        wanted = sorted(set(members["gene"]))
        if 2 * (positions(wanted, cohort.read().genes, aliases_in(renamed)) >= 0).sum() < len(wanted):
            cohort, patients = load_cohort(run, settings, [*wanted, *(name for name, _ in aliases_in(renamed))])

    genes = list(cohort.read().genes)
    modules["module_size"] = np.bincount(members["number"], minlength=len(modules))
    aliases = aliases_in(cohort.read().gene_names, renamed)
    sources = settings.signatures or "the modules", settings.cohort
    members["gene"] = match_genes(members["gene"], genes, *sources, aliases, pooled=True, least_overlap=0)
    members = members[members["gene"] >= 0].drop_duplicates().sort_values(["number", "gene"])
    modules["n_genes"] = np.bincount(members["number"], minlength=len(modules))
    testable = modules["n_genes"][(modules["n_genes"] >= settings.min_genes) & patients.follow_up.event.any()]
    size_of = {number: null_size(size, len(genes)) for number, size in testable.items()}
    sizes = sorted(set(size_of.values()))

    assessed = assess_signatures(run, cohort, patients, members[members["number"].isin(size_of)], settings)
    random = try_random_signatures(run, cohort, patients.follow_up, sizes, settings)

    found = assessments(assessed)
    statistics = np.concatenate([np.empty(0), *(part.read().statistics for part in random)])
    nulls = dict(zip(sizes, statistics.reshape(len(sizes), settings.random_signatures), strict=True))
    signatures = modules.join(found.pop("survival").set_index("number"))
    tables = {
        "survival": survival_table(signatures, size_of, nulls, patients.follow_up, settings.min_genes),
        **{name: named(table, modules["signature"]) for name, table in found.items()},
        "survival_cohorts": patients_table(patients),
        "survival_null": null_table(nulls),
    }
    for table in tables.values():
        table.insert(0, "cohort", settings.cohort_name)
    details = {name: tables.pop(name) for name in DETAILS}
    return Result(
        tables, details, findings=findings(tables["survival"], settings.cohort_name, bool(settings.covariates))
    )
