"""Whether modules predict patients' survival (Tang et al. 2012), and whether they do so better than random genes."""

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.errors import InputError
from dasknet.guards.notes import note
from dasknet.numerics.arrays import Floats, blocks
from dasknet.numerics.fdr import q_values
from dasknet.numerics.rows import gather
from dasknet.numerics.signatures import number_modules
from dasknet.readers.cohorts.clinical import read_clinical
from dasknet.readers.sets.signatures import chosen_modules, locate_genes
from dasknet.settings.survival import SurvivalSettings
from dasknet.store.bundle import Bundle
from dasknet.store.results import Result
from dasknet.survival.assessment import TABLES
from dasknet.survival.findings import findings
from dasknet.survival.random_signatures import null_size, random_p_value, replicates_in_task
from dasknet.survival.tasks.cohort import read_cohort, standardise
from dasknet.survival.tasks.signatures import assess_signatures, assessed, try_random

SIGNATURES_IN_TASK = 100
PATIENTS_IN_GROUP = 3
DETAILS = ("survival_cohorts", "survival_curves", "survival_patients", "survival_feature_counts", "survival_null")
COLUMNS = ["cohort", "signature", "logrank_p", "hazard_ratio", "p_value", "q_value"]


def _prepare(run: Run, settings: SurvivalSettings) -> tuple[Bundle, Bundle, pd.DataFrame]:
    """The standardised expression, the patients' covariates and features, and their outcomes, all in order of time."""
    endpoint = settings.time_column, settings.event_column, settings.event_values
    clinical = read_clinical(settings.clinical, *endpoint, settings.covariates, settings.features)
    read = run.load(read_cohort, settings.cohort, settings.expression_scale, settings.gene_map, clinical.names)
    lines = clinical.lines_of(read.names("samples"), settings.cohort)
    patients = list(lines.index)
    if len(patients) < PATIENTS_IN_GROUP * settings.groups:
        raise InputError(
            f"{settings.cohort}: {len(patients)} patients have follow-up, too few for {settings.groups} groups. "
            f"Check --time-column and --event-column, or lower --groups: each needs {PATIENTS_IN_GROUP} patients."
        )
    replaced = run.replaced("survival_cohorts")
    if replaced is not None and not settings.name and replaced["patient"].isin(patients).mean() < 0.5:
        raise InputError(
            f"The study has results for another cohort called {settings.cohort_name}. Give this one its own --name, "
            "or give that name to replace them."
        )
    covariates, features = clinical.covariates.loc[lines], clinical.features.loc[lines]
    if incomplete := covariates.isna().any(axis=1).sum():
        note(f"{settings.clinical}: {incomplete:,} patients lack a covariate, and are left out of the Cox models only.")
    facts = run.put("facts", {"patients": np.array(patients, object), "covariates": covariates, "features": features})
    outcomes = clinical.outcomes.loc[lines].astype({"event": bool}).assign(patient=patients)
    return run.one(standardise, read, patients, settings.cohort.name), facts, outcomes


def _random_nulls(
    run: Run, cohort: Bundle, outcomes: Bundle, sizes: list[int], settings: SurvivalSettings
) -> dict[int, Floats]:
    patients, count = len(outcomes.array("time")), settings.random_signatures
    calls = [(size, block) for size in sizes for block in blocks(count, replicates_in_task(size, patients))]
    parts = run.map(try_random, [(cohort, outcomes, *call, settings.groups, settings.seed) for call in calls])
    statistics = np.concatenate([np.empty(0), *(part.array("statistics") for part in parts)])
    return dict(zip(sizes, statistics.reshape(len(sizes), count), strict=True))


def _assessments(
    run: Run, inputs: tuple[Bundle, Bundle, Bundle], members: pd.DataFrame, settings: SurvivalSettings
) -> dict[str, pd.DataFrame]:
    batches = members.groupby(pd.factorize(members["number"])[0] // SIGNATURES_IN_TASK)
    stored = [run.put("signatures", {"members": batch}) for _, batch in batches]
    parts = run.map(assess_signatures, [(*inputs, batch, settings.groups, settings.seed) for batch in stored])
    return {name: assessed(parts, name) for name in TABLES}


def analyse(run: Run, settings: SurvivalSettings) -> Result:
    cohort, facts, patients = _prepare(run, settings)  # First, so that a job checks it before waiting for modules.
    modules, members = number_modules(chosen_modules(settings.signatures, run.earlier))
    outcomes = run.put("outcomes", {name: patients[name].to_numpy() for name in ("time", "event")})
    events = int(patients["event"].sum())

    genes = cohort.names("genes")
    modules["module_size"] = np.bincount(members["number"], minlength=len(modules))
    members["gene"] = locate_genes(members["gene"], genes, settings.signatures or "the modules", settings.cohort)
    members = members[members["gene"] >= 0].drop_duplicates().sort_values(["number", "gene"])
    modules["n_genes"] = np.bincount(members["number"], minlength=len(modules))
    testable = modules["n_genes"][(modules["n_genes"] >= settings.min_genes) & bool(events)]
    sizes = {number: null_size(size, len(genes)) for number, size in testable.items()}

    tables, nulls = run.together(
        lambda: _assessments(run, (cohort, outcomes, facts), members[members["number"].isin(sizes)], settings),
        lambda: _random_nulls(run, cohort, outcomes, sorted(set(sizes.values())), settings),
    )

    survival = modules.join(tables.pop("survival").set_index("number")).assign(cohort=settings.cohort_name)
    tested = survival["statistic"][survival["logrank_p"].notna()]
    p_values = {number: random_p_value(statistic, nulls[sizes[number]]) for number, statistic in tested.items()}
    survival["p_value"] = pd.Series(p_values, dtype=float)
    survival["q_value"] = q_values(survival["p_value"])
    survival = survival.assign(null_size=pd.Series(sizes, dtype=float), n_patients=len(patients), n_events=events)
    reasons = {
        "no patient had the event": np.full(len(survival), not events),
        f"the cohort has fewer than {settings.min_genes} of the genes": survival["n_genes"] < settings.min_genes,
        "no two patient groups were at risk at any event": survival["p_value"].isna(),
    }
    survival["untested"] = pd.Series(np.select(list(reasons.values()), list(reasons), ""), dtype="str").replace(
        "", None
    )

    for table in tables.values():
        table.insert(0, "signature", modules["signature"].array.take(table.pop("number").to_numpy()))
    tables["survival_cohorts"] = patients[["patient", "time", "event"]].reset_index(drop=True)
    random = ({"null_size": size, "statistic": statistics} for size, statistics in nulls.items())
    tables["survival_null"] = gather(random, {"null_size": int, "statistic": float})
    for table in tables.values():
        table.insert(0, "cohort", settings.cohort_name)
    details = {name: tables.pop(name) for name in DETAILS}
    survival = survival[[*COLUMNS, *survival.columns.drop(COLUMNS)]]
    said = findings(survival, settings.cohort_name, bool(settings.covariates))
    return Result(tables={"survival": survival, **tables}, details=details, findings=said)
