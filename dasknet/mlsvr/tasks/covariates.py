"""Traits of genes that go with expression without regulating it, such as the composition of their promoters."""

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.engine.task import Output, task
from dasknet.errors import InputError
from dasknet.guards.notes import note
from dasknet.readers.genes.identifiers import Aliases, match_genes
from dasknet.readers.tables.matrix import read_matrix
from dasknet.sources.source import Source
from dasknet.store.bundle import Bundle, Matrix

GENES_PER_COVARIATE = 10


@task("Reading covariates")
def read_covariates(source: Source) -> Output:
    matrix = read_matrix(source).groupby(level=0).mean()
    if matrix.isna().all(axis=None):
        raise InputError(f"{source}: no values in it. Give genes in rows and a column of numbers for each covariate.")
    return {"covariates": Matrix(matrix.rename_axis(index="gene", columns="covariate"))}


def store_covariates(
    run: Run, given: Bundle, genes: pd.Index, source: object, expression: Source, aliases: Aliases | None
) -> Bundle | None:
    """Genes x covariates, centred, on the study's genes. What is missing counts as the mean."""
    matrix = given.matrix("covariates")
    found = match_genes(genes, matrix.index, expression, source, aliases)
    if (found >= 0).sum() < GENES_PER_COVARIATE * matrix.shape[1]:
        note(f"Did not use the {matrix.shape[1]} covariates of {source}, which need {GENES_PER_COVARIATE} genes each.")
        return None
    note(f"Regulators are tested on what the {matrix.shape[1]} covariates of {source} leave unexplained.")
    values = matrix.reset_index(drop=True).reindex(found).astype(float)
    centred = (values - values.mean()).fillna(0).to_numpy(np.float32)
    return run.put("covariates", {"covariates": centred}, covariates=("gene", "covariate"))
