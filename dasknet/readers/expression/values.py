"""An expression matrix, brought to one row for each gene on a log scale."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dasknet.errors import InputError, listed
from dasknet.guards import limits
from dasknet.guards.notes import note
from dasknet.numerics import normalisation
from dasknet.numerics.arrays import Flags, Floats
from dasknet.readers.expression.columns import choose_columns
from dasknet.readers.expression.scales import SCALES, check_scale, detect_scale
from dasknet.readers.genes.gene_map import read_gene_map
from dasknet.readers.genes.identifiers import note_dates, texts
from dasknet.readers.genes.symbols import named_rows
from dasknet.readers.tables.matrix import read_matrix
from dasknet.readers.tables.naming import best_names, dates_apart, has_genes_in_columns
from dasknet.readers.tables.roles import doubt
from dasknet.readers.tables.table import check_unique
from dasknet.sources.source import Source

QUANTILE_GENES = 200
LARGEST_SIZE_FACTOR = 100
"""Against the median library. Beyond it, a column is a failed library or no library at all."""


@dataclass(frozen=True)
class Expression:
    values: pd.DataFrame
    """Genes x samples, float32, not centred, NaN where missing. Genes are sorted; samples are in the file's order."""
    scale: str
    """`log`, or `log-ratio` where zero means no change."""
    gene_names: pd.DataFrame
    """The `identifier` of each `gene` that goes by its symbol instead."""
    expressed: pd.Series | None = None
    """Whether each gene of the file has more than a few reads, the constant ones included. Only counts can tell."""
    reported: dict[str, pd.DataFrame] | None = None
    """From a table of differential expression: its `change` and any `q_value`, with the labels of `values`."""


def read_expression(
    source: Source,
    scale: str = "auto",
    known_genes: Collection[str] | None = None,
    known_samples: Collection[str] | None = None,
    gene_map: Source | None = None,
    normalise: str = "auto",
    organism: str | None = None,
) -> Expression:
    """`known_genes` and `known_samples` come from the other inputs, and tell which axis and column is which.

    `scale` is auto, counts, intensity, log or log-ratio. `normalise` is auto (library sizes for counts, quantiles for
    intensities, nothing for logs), quantile or none. Human and mouse identifiers become symbols, unless `organism` is
    none.
    """
    listed_samples = [] if known_samples is None else list(known_samples)
    known = None if gene_map else [*(() if known_genes is None else known_genes), *listed_samples] or None
    matrix = read_matrix(source, np.float32, known)
    probes = (
        None if gene_map is None else read_gene_map(gene_map, [*matrix.index, *matrix.columns], source, known_genes)
    )
    if has_genes_in_columns(matrix, known_genes if probes is None else probes, listed_samples):
        note(f"{source}: the samples are in rows, going by the identifiers.")
        matrix = matrix.T.set_axis(best_names({"": texts(matrix.columns)}, known)[1].to_list())
    limits.GENES.check(len(matrix), source)
    limits.SAMPLES.check(matrix.shape[1], source)
    check_unique(matrix.columns, "samples", source)
    matrix, results = choose_columns(matrix, source, listed_samples)
    scale = "log-ratio" if results else scale
    rows, samples, values = matrix.index.tolist(), matrix.columns.tolist(), matrix.to_numpy(np.float32)
    del matrix

    if scale == "auto":
        scale = detect_scale(values, source)
        note(f"{source}: the values look like {SCALES[scale]}; if they are not, give --expression-scale.")
    check_scale(values, scale, rows, samples, source)
    if probes is not None:
        mapped = np.array([row in probes for row in rows])
        note(f"{source}: {gene_map} gives a gene for {mapped.sum():,} of {len(rows):,} rows; the rest are left out.")
        rows, values = list(dates_apart(pd.Index([probes[row] for row in rows if row in probes]))), values[mapped]
        results = {role: own[mapped] for role, own in results.items()}
    mapped_names = probes.aliases if probes else ()
    rows, gene_names = named_rows(rows, _informative(values, scale), mapped_names, organism, source)
    note_dates(rows, source)
    codes, genes = pd.factorize(pd.Index(rows), sort=True)
    if len(genes) < len(rows):
        repeated = genes[np.bincount(codes) > 1]
        rule = "adding their counts" if scale == "counts" else "the mean of their logs"
        note(f"{source}: merged the rows of {len(repeated):,} genes that have several, by {rule}: {listed(repeated)}.")
    if scale == "intensity":
        values = normalisation.log_intensities(values)
        note(f"{source}: took log2 of the intensities.")
    values = normalisation.merge_rows(values, codes, add=scale == "counts")
    expressed = pd.Series(normalisation.expressed(values), genes) if scale == "counts" else None

    varies = _informative(values, scale)
    if not varies.any():
        raise InputError(
            f"{source}: no gene varies between samples. Give at least two samples, "
            "or log ratios with --expression-scale log-ratio."
        )
    if not varies.all():
        note(f"{source}: left out {(~varies).sum():,} genes that are constant or have no values.")
    values = _normalised(values, scale, normalise, samples, source)
    values = values if varies.all() else values[varies]
    table = pd.DataFrame(values, genes[varies].rename("gene"), pd.Index(samples, name="sample"), copy=False)
    if not results:
        return Expression(table, "log-ratio" if scale == "log-ratio" else "log", gene_names, expressed)
    reported = {role: own.groupby(genes[codes]).mean() for role, own in results.items()}
    if "reads" in reported:
        expressed = pd.Series(normalisation.expressed(reported.pop("reads").mean(axis=1).to_numpy()[:, None]), genes)
    return Expression(
        table, "log-ratio", gene_names, expressed, {role: own.loc[table.index] for role, own in reported.items()}
    )


def _informative(values: Floats, scale: str) -> Flags:
    """A log ratio is already a change, so the same one in every sample counts, as does no change in a contrast."""
    low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    if scale != "log-ratio":
        return np.asarray(high > low)
    return np.asarray((high > low) | (np.abs(high) > 0) | ((high == 0) & (values.shape[1] == 1)))


def _normalised(values: Floats, scale: str, normalise: str, samples: list[str], source: Source) -> Floats:
    has_values = (values > 0 if scale == "counts" else ~np.isnan(values)).any(axis=0)
    if not has_values.all():
        empty = listed(np.array(samples)[~has_values])
        raise InputError(f"{source}: nothing was measured in {empty}. Remove such samples from the matrix.")
    if scale == "counts":
        sizes = np.ones(len(samples)) if normalise == "none" else normalisation.size_factors(values)
        absurd = np.abs(np.log(sizes / np.median(sizes))) > np.log(LARGEST_SIZE_FACTOR)
        if absurd.any() and "values" not in dict(source.columns):
            cause = f"size factors over {LARGEST_SIZE_FACTOR} times from the rest: failed libraries, or not counts."
            raise doubt(source, f"{listed(np.array(samples)[absurd])} have {cause}", "values")
        values = normalisation.log_counts(values, sizes)
        scaled = f"divided the counts by size factors of {sizes.min():.2f} to {sizes.max():.2f} and "
        note(f"{source}: {'' if normalise == 'none' else scaled}took log2(count + {normalisation.PRIOR_COUNT:g}).")
    if normalise == "auto" and scale == "intensity" and len(values) < QUANTILE_GENES:
        note(f"{source}: not normalised, as {len(values)} genes are too few to show a sample's distribution.")
    elif normalise == "quantile" or (normalise == "auto" and scale == "intensity"):
        values = normalisation.quantile_normalise(values)
        note(f"{source}: normalised the samples to the same quantiles.")
    return values
