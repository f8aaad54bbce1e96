"""Bringing a cohort's expression and follow-up into the study."""

from dataclasses import dataclass
from typing import Annotated

import pandas as pd

from dasknet.engine.run import Run
from dasknet.engine.task import task
from dasknet.errors import InputError
from dasknet.guards.notes import note
from dasknet.numerics.arrays import Axes, Floats
from dasknet.readers.cohorts.clinical import read_clinical
from dasknet.readers.expression.values import read_expression
from dasknet.readers.sets.signatures import read_signatures
from dasknet.settings.survival import SurvivalSettings
from dasknet.sources.source import Source
from dasknet.store.records import Stored
from dasknet.survival.assessment import Patients
from dasknet.survival.follow_up import FollowUp
from dasknet.survival.standardising import standardised
from dasknet.survival.tasks import costs

PATIENTS_IN_GROUP = 3


@dataclass(frozen=True)
class Cohort:
    expression: Annotated[Floats, Axes("gene", "sample")]
    genes: Annotated[pd.Index, Axes("gene")]
    samples: Annotated[list[str], Axes("sample")]
    gene_names: pd.DataFrame


@task("Reading the cohort")
def read_cohort(
    source: Source,
    scale: str,
    gene_map: Source | None,
    organism: str | None,
    patients: list[str],
    genes: list[str] | None,
) -> Cohort:
    read = read_expression(source, scale, genes, patients, gene_map, organism=organism)
    return Cohort(read.values.to_numpy(), read.values.index, list(read.values.columns), read.gene_names)


@task("Standardising the cohort", lambda cohort, *_: costs.standardising(cohort.nbytes))
def standardise(cohort: Stored[Cohort], patients: list[str], name: str) -> Cohort:
    given = cohort.read()
    values, usable = standardised(given.expression.take(pd.Index(given.samples).get_indexer(patients), axis=1), name)
    return Cohort(values, given.genes[usable], patients, given.gene_names)


def load_cohort(
    run: Run, settings: SurvivalSettings, genes: list[str] | None = None
) -> tuple[Stored[Cohort], Patients]:
    """The standardised expression of the patients who have follow-up, and what is known of them, in order of time.

    The genes of the signatures, or else `genes`, tell the cohort's column of identifiers.
    """
    endpoint = settings.time_column, settings.event_column, settings.event_values
    clinical = read_clinical(settings.clinical, *endpoint, settings.covariates, settings.features)
    reading = settings.expression_scale, settings.gene_map, settings.organism
    genes = sorted(set(read_signatures(settings.signatures)["gene"])) if settings.signatures else genes
    given = run.load(read_cohort(settings.cohort, *reading, clinical.names, genes))
    lines = clinical.lines_of(given.read().samples, settings.cohort)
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
    outcomes = clinical.outcomes.loc[lines]
    follow_up = FollowUp(outcomes["time"].to_numpy(), outcomes["event"].to_numpy(bool))
    cohort = run.submit(standardise(given, patients, settings.cohort.name))
    return cohort, Patients(patients, follow_up, covariates, features)
