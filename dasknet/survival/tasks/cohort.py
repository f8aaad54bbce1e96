"""Bringing a cohort's expression into the study."""

import numpy as np

from dasknet.engine.task import Output, task
from dasknet.errors import InputError
from dasknet.guards.notes import note
from dasknet.readers.expression.values import read_expression
from dasknet.sources.source import Source
from dasknet.store.bundle import Bundle


@task("Reading the cohort", expression=("gene", "sample"), genes=("gene",), samples=("sample",))
def read_cohort(source: Source, scale: str, gene_map: Source | None, patients: list[str]) -> Output:
    values = read_expression(source, scale, known_samples=patients, gene_map=gene_map).values
    return {"expression": values.to_numpy(), "genes": values.index.to_numpy(), "samples": values.columns.to_numpy()}


@task(
    "Standardising the cohort",
    memory=lambda cohort, *_: 5e7 + 4 * cohort.nbytes,
    expression=("gene", "patient"),
    genes=("gene",),
)
def standardise(cohort: Bundle, patients: list[str], name: str) -> Output:
    """Give each gene a mean of 0 and an SD of 1 over `patients`, so that all weigh alike. Missing values become 0."""
    column = {sample: at for at, sample in enumerate(cohort.names("samples"))}
    values = cohort.array("expression").take([column[patient] for patient in patients], axis=1)
    measured = 2 * np.isnan(values).sum(axis=1) <= len(patients)
    usable = measured & (np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1))
    if not usable.any():
        raise InputError(f"{name}: no gene varies and has values in half of the patients who have follow-up.")
    if not usable.all():
        note(f"{name}: left out {(~usable).sum():,} genes that are constant in these patients or missing in most.")
    values = values[usable]
    missing = np.isnan(values)
    values -= np.nanmean(values, axis=1, keepdims=True)
    values /= np.nanstd(values, axis=1, keepdims=True)
    if missing.any():
        values[missing] = 0
        note(f"{name}: put the gene's mean in place of {missing.sum():,} missing values.")
    return {"expression": values, "genes": cohort.array("genes")[usable]}
