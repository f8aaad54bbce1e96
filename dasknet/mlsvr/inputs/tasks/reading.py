"""Reading expression, priors and covariates onto the genes that they share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from dasknet.engine.task import task
from dasknet.errors import InputError, counted
from dasknet.guards.notes import note
from dasknet.mlsvr.inputs.records import Matched
from dasknet.mlsvr.inputs.regulons import expression_of
from dasknet.mlsvr.inputs.tasks.scan import Scanned
from dasknet.numerics.arrays import Floats, Integers
from dasknet.readers.expression.values import Expression, read_expression
from dasknet.readers.genes.identifiers import Aliases, match_genes, positions
from dasknet.readers.genes.symbols import aliases_in, regulator_symbols
from dasknet.readers.sets.binding import Binding, read_binding
from dasknet.readers.tables.matrix import read_matrix
from dasknet.settings.expression import ExpressionSettings
from dasknet.sources.source import Source
from dasknet.store.records import Parts, Stored

FEWEST_GENES = 20
GENES_PER_COVARIATE = 10


class ReadPrior(NamedTuple):
    name: str
    origin: object
    binding: Binding
    aliases: Aliases | None = None


def _names(sources: Sequence[Source]) -> list[str]:
    """What `evidence` calls the priors: their files' names up to the first dot, as far as that tells them apart."""
    short = [source.path.name.partition(".")[0] if source.location else "prior" for source in sources]
    return [f"{name} {place}" if short.count(name) > 1 else name for place, name in enumerate(short, 1)]


def _oriented(prior: ReadPrior, scale: str | None, genes: pd.Index) -> ReadPrior:
    """Regulators are genes too, so only the expression can say which axis, or which column, holds the targets."""
    if not isinstance(prior.origin, Source):
        return prior
    as_read, turned = (
        (positions(names, genes) >= 0).sum() for names in (prior.binding.genes, prior.binding.regulators)
    )
    is_wrong = turned > as_read if prior.binding.is_complete else 10 * as_read < len(prior.binding.genes)
    return prior._replace(binding=read_binding(prior.origin, scale, genes)) if is_wrong else prior


def _named(prior: ReadPrior, genes: pd.Index, aliases: Aliases) -> ReadPrior:
    """With the regulators of a file named as the genes are. Those of a scan are motifs or the user's own factors."""
    if not isinstance(prior.origin, Source):
        return prior._replace(aliases=[*(prior.aliases or ()), *aliases])
    regulators = regulator_symbols(prior.binding.regulators, genes.tolist(), prior.origin, aliases)
    return prior._replace(binding=replace(prior.binding, regulators=regulators), aliases=aliases)


def _places(prior: ReadPrior, genes: pd.Index, source: Source, is_alone: bool) -> Integers:
    """Each gene's row in the prior, or -1."""
    found = match_genes(genes, prior.binding.genes, source, prior.origin, prior.aliases)
    if unmeasured := len(prior.binding.genes) - int((found >= 0).sum()):
        note(f"Left out {counted(unmeasured, 'gene')} of {prior.origin} with no expression.")
    if (unlisted := int((found < 0).sum())) and prior.binding.is_complete and is_alone:
        note(f"Left out {counted(unlisted, 'gene')} of {source} that {prior.origin} has no row for.")
    elif unlisted:
        note(f"Took the {counted(unlisted, 'gene')} of {source} that {prior.origin} does not list as unbound.")
    return found


def _on_regulators(priors: Sequence[ReadPrior], places: Sequence[Integers]) -> tuple[pd.Index, list[csc_array]]:
    """All priors' regulators, spelt as the first that has them does, and each prior's genes x those regulators."""
    names, columns, matrices = list[str](), [], []
    for prior in priors:
        found = positions(prior.binding.regulators, names)
        found[found < 0] = len(names) + np.arange((found < 0).sum())
        names += [name for name, place in zip(prior.binding.regulators, found, strict=True) if place >= len(names)]
        columns.append(found)
    regulators, order = pd.Index(names, name="regulator").sort_values(return_indexer=True)
    for prior, rows, own in zip(priors, places, columns, strict=True):
        genes, weights = np.flatnonzero(rows >= 0), prior.binding.weights
        picker = csc_array((np.ones(len(genes), np.float32), (genes, rows[genes])), (len(rows), weights.shape[0]))
        placer = csc_array((np.ones(len(own), np.float32), (np.arange(len(own)), own)), (len(own), len(names)))
        matrices.append(csc_array(picker @ weights @ placer[:, order], dtype=np.float32).sorted_indices())
    return regulators, matrices


def _by_regulator(expressed: pd.Series | None, regulators: pd.Index) -> pd.Series | None:
    """Also under the prior's name for a regulator's gene, where that is another, such as its former symbol."""
    if expressed is None:
        return None
    found = positions(regulators, expressed.index)
    return pd.concat([expressed, expressed.iloc[found[found >= 0]].set_axis(regulators[found >= 0])])


def _of_genes(values: Floats | None, places: Integers) -> Floats | None:
    known = None if values is None else np.where(places >= 0, values[places], np.nan)
    return known if known is not None and np.isfinite(known).any() else None


def _covariates(
    matrix: pd.DataFrame, origin: object, genes: pd.Index, source: Source, aliases: Aliases | None
) -> Floats | None:
    """Traits of genes that go with expression without regulating it. What is missing counts as the mean."""
    if matrix.isna().all(axis=None):
        raise InputError(f"{origin}: no values in it. Give genes in rows and a column of numbers for each covariate.")
    found, traits = match_genes(genes, matrix.index, source, origin, aliases), counted(matrix.shape[1], "covariate")
    if (found >= 0).sum() < GENES_PER_COVARIATE * matrix.shape[1]:
        note(f"Did not use the {traits} of {origin}: each needs {GENES_PER_COVARIATE} genes.")
        return None
    note(f"Regulators are tested on what is left unexplained by the {traits} of {origin}.")
    values = matrix.reset_index(drop=True).reindex(found).astype(float)
    return np.asarray(values.fillna(values.mean()).fillna(0), np.float32)


def _read_expression(
    settings: ExpressionSettings, samples: list[str] | None, priors: Sequence[ReadPrior]
) -> Expression:
    known = [name for prior in priors for name in (*prior.binding.genes, *prior.binding.regulators)]
    known += [name for prior in priors for names in prior.aliases or () for name in names]
    scale = settings.expression_scale
    return read_expression(
        settings.expression, scale, known, samples, settings.gene_map, settings.normalise, settings.organism
    )


def read_priors(files: tuple[Source, ...], scale: str | None, scanned: Stored[Scanned] | None) -> list[ReadPrior]:
    scan = scanned.read() if scanned else None
    priors = [ReadPrior(name, file, read_binding(file, scale)) for name, file in zip(_names(files), files, strict=True)]
    priors += [ReadPrior(scan.name, scan.origin, scan.binding, scan.aliases)] if scan else []
    return priors


@task("Reading the inputs")
def read_inputs(
    settings: ExpressionSettings,
    samples: list[str] | None,
    files: tuple[Source, ...],
    scale: str | None,
    scanned: Stored[Scanned] | None,
    covariates: Source | None,
) -> Matched:
    priors = read_priors(files, scale, scanned)
    return match_inputs(
        _read_expression(settings, samples, priors), settings.expression, priors, scale, scanned, covariates
    )


def match_inputs(
    read: Expression,
    source: Source,
    priors: Sequence[ReadPrior],
    scale: str | None,
    scanned: Stored[Scanned] | None,
    covariates: Source | None,
) -> Matched:
    scan = scanned.read() if scanned else None
    aliases = aliases_in(read.gene_names)
    priors = [_named(_oriented(prior, scale, read.values.index), read.values.index, aliases) for prior in priors]
    places = [_places(prior, read.values.index, source, len(priors) == 1) for prior in priors]

    kept = places[0] >= 0 if len(priors) == 1 and priors[0].binding.is_complete else np.ones(len(read.values), bool)
    if kept.sum() < FEWEST_GENES:
        raise InputError(
            f"{source} and {priors[0].origin} leave only {counted(kept.sum(), 'gene')}; at least {FEWEST_GENES} "
            "are needed. Give the whole matrix, and name the genes of interest with --genes."
        )
    values, places = read.values if kept.all() else read.values[kept], [found[kept] for found in places]
    regulators, matrices = _on_regulators(priors, places)
    reported = {name: table[kept] for name, table in (read.reported or {}).items()}

    # Only a prior from sequence knows its promoters, and they matter only where it is the one prior.
    first, traits = priors[0].binding, None
    gc, groups = (_of_genes(own, places[0]) if len(priors) == 1 else None for own in (first.gc, first.groups))
    if covariates:
        matrix = read_matrix(covariates, known=values.index).groupby(level=0).mean()
        traits = _covariates(matrix, covariates, values.index, source, priors[-1].aliases)
    elif scan:
        traits = _covariates(scan.covariates, scan.kind_of_covariates, values.index, source, priors[-1].aliases)
    return Matched(
        expression=values,
        genes=values.index,
        gene_names=read.gene_names,
        samples=values.columns.tolist(),
        is_ratio=read.scale == "log-ratio",
        change=reported.get("change"),
        q_value=reported.get("q_value"),
        has_reads=None if read.expressed is None else read.expressed[values.index].to_numpy(bool),
        regulators=regulators,
        expressed=expression_of(regulators.tolist(), _by_regulator(read.expressed, regulators)),
        priors=Parts(matrices),
        prior_names=[prior.name for prior in priors],
        gc=None if gc is None else np.nan_to_num(gc, nan=float(np.nanmedian(gc))),
        promoter_groups=groups,
        covariates=traits,
    )
