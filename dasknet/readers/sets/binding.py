"""Which regulators bind which genes, from a matrix, a long table or gene sets."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import polars as pl
from scipy.sparse import csc_array

from dasknet.errors import InputError, listed
from dasknet.guards import limits
from dasknet.guards.notes import note
from dasknet.numerics.arrays import Floats, Integers
from dasknet.readers.genes.identifiers import note_dates
from dasknet.readers.sets.gmt import is_gmt, read_described_sets, read_gmt_lines
from dasknet.readers.sets.pairs import find_pairs, find_repressed, find_weight
from dasknet.readers.tables.grid import Grid, read_grid
from dasknet.readers.tables.matrix import as_matrix
from dasknet.readers.tables.naming import has_genes_in_columns
from dasknet.readers.tables.roles import PROBABILITIES, doubt, find_roles, quantities, say
from dasknet.readers.tables.vocabulary import SOURCE, TARGET
from dasknet.sources.source import Source

P_VALUE_OFFSET = 1.5
P_VALUE_CAP = 4.0


@dataclass(frozen=True)
class Binding:
    weights: csc_array
    """Genes x regulators, float32, signed, without stored zeros."""
    genes: list[str]
    regulators: list[str]
    is_complete: bool
    """True for a matrix, whose absent genes were not measured. Genes absent from a list of pairs are unbound."""
    gc: Floats | None = None
    """Each gene's promoter GC content, NaN where it is not given."""
    groups: Floats | None = None
    """A positive number that the genes with the same promoter sequence have in common."""


type _Coded = tuple[list[str], Integers]
"""Distinct names in order, and each pair's position among them."""


def read_binding(source: Source, scale: str | None = None, known_genes: Collection[str] | None = None) -> Binding:
    """`scale` is strength or pvalue. `known_genes` tell which axis or column holds the genes.

    A p-value becomes the strength clip(-log10 p - P_VALUE_OFFSET, 0, P_VALUE_CAP). Missing values are unbound.
    """
    if is_gmt(source):
        return _from_sets(source, scale)
    grid = read_grid(source, known=[*SOURCE, *TARGET], floats=np.float64)
    return _from_long_table(grid, scale, known_genes) or _from_matrix(grid, scale, known_genes)


def _coded(names: pl.Series) -> _Coded:
    encoded = names.rechunk().to_arrow().dictionary_encode()  # One pass over the names, of which there are millions.
    distinct = pl.Series(encoded.dictionary)
    positions = distinct.arg_sort().arg_sort().to_numpy().astype(np.int32)
    return distinct.sort().to_list(), positions[encoded.indices.to_numpy()]


def _from_sets(source: Source, scale: str | None) -> Binding:
    if scale == "pvalue":
        raise InputError(f"{source}: gene sets hold no p-values. Leave out --binding-scale.")
    sets = (read_gmt_lines(source) or read_described_sets(source))[0]
    genes = pl.Series([gene for members in sets.values() for gene in members])
    regulators = pl.Series([name for name, members in sets.items() for _ in members])
    weights = [own[gene] if isinstance(own, dict) else 1.0 for own in sets.values() for gene in own]
    signs = np.where(regulators.str.ends_with("(-)"), -1, 1)  # pySCENIC's regulons are called ESR1(+) and ESR1(-).
    return _merged(_coded(genes), _coded(regulators.str.replace(r" ?\([+-]\)$", "")), signs * weights, source)


def _from_long_table(grid: Grid, scale: str | None, known_genes: Collection[str] | None) -> Binding | None:
    source, roles = grid.source, {"source": SOURCE, "target": TARGET}
    n_named = len(find_roles(source, grid.labels, roles))
    means = [name for name in grid.names if name.endswith("|Average")]  # ChIP-Atlas lists one factor's targets.
    is_list = n_named != 2 and len(grid.texts) > 1
    is_list = is_list and (len(grid.texts) == len(grid.names) or grid[grid.texts[0]].is_duplicated().any())
    is_list &= len(grid.names) - len(grid.texts) < 4
    if not (n_named == 2 or means or is_list or "source" in dict(source.columns) or "weight" in grid.names[:3]):
        return None
    grid, regulator, genes = find_pairs(grid, roles, known_genes)
    if genes is None or not (regulator or means):
        raise doubt(source, f"a list of pairs needs source and target, but has {listed(grid.labels)}.", "source")
    regulators = grid[regulator or ""] if not means else pl.repeat(means[0].partition("|")[0], len(genes), eager=True)
    (weight, is_p_value), (signs, is_repressed) = find_weight(grid, scale), find_repressed(grid)
    say(source, source=means or [regulator or ""], target=[genes.name], weight=[weight or ""], sign=signs)
    if scale is None and is_p_value:
        raise _p_value_error(source)
    if weight is None and scale == "pvalue":
        raise doubt(source, "no column of p-values, as --binding-scale says.", "weight")
    values = _strengths(grid.numbers([grid.labels.index(weight)])[:, 0], scale, source) if weight else 1.0
    values = np.where(is_repressed, -np.abs(values), values)
    named = (genes.is_not_null() & regulators.is_not_null()).to_numpy()
    if not named.any():
        raise InputError(f"{source}: the table lists no pairs.")
    if not named.all():
        note(f"{source}: left out {(~named).sum():,} rows without a source or a target.")
        genes, regulators = genes.filter(named), regulators.filter(named)
    targets, values = _coded(genes), values[named]
    pairs = _merged(targets, _coded(regulators), values, source)
    if len(pairs.regulators) > max(100, 20 * len(pairs.genes)) and not source.columns:
        raise doubt(source, f"{regulator} has far more names than {genes.name}, so it may hold the targets.", "source")
    described = find_roles(source, grid.names, {"gc": ["gc"], "groups": ["promoter_group"]})
    is_melted_matrix = len(values) > 0.9 * len(pairs.genes) * len(pairs.regulators) > 1000
    if scale is None and "gc" not in described and is_melted_matrix and _looks_like_p_values(values):
        raise _p_value_error(source)
    given = {role: pd.Series(grid.numbers([grid.names.index(name)])[named, 0]) for role, name in described.items()}
    return replace(pairs, **{role: own.groupby(targets[1]).max().to_numpy() for role, own in given.items()})


def _from_matrix(grid: Grid, scale: str | None, known_genes: Collection[str] | None) -> Binding:
    matrix = as_matrix(grid, finite=False, known=known_genes)
    # Regulators are genes too, so the number of matches decides. Without known genes, the longer axis is theirs.
    if matrix.shape[1] > len(matrix) if known_genes is None else has_genes_in_columns(matrix, known_genes):
        note(f"{grid.source}: the regulators are in rows, going by the identifiers.")
        matrix = matrix.T
    roles = quantities(matrix, () if known_genes is None else set(known_genes))
    kept = [name for name in matrix.columns if (roles[name].role in PROBABILITIES) == (scale == "pvalue")]
    if 0 < len(kept) < matrix.shape[1] and not grid.source.columns:
        say(grid.source, regulators=kept)
        matrix = matrix.loc[:, matrix.columns.isin(kept)]
    if scale is None and _looks_like_p_values(matrix.to_numpy()):
        raise _p_value_error(grid.source)
    values = _strengths(matrix.to_numpy(), scale, grid.source)
    (genes, rows), (regulators, columns) = _coded(pl.Series(matrix.index)), _coded(pl.Series(matrix.columns))
    row, column = np.nonzero(values)
    return _merged((genes, rows[row]), (regulators, columns[column]), values[row, column], grid.source, True)


def _p_value_error(source: Source) -> InputError:
    return InputError(
        f"{source}: the values look like p-values, where small means bound. "
        "Give --binding-scale pvalue if they are, or --binding-scale strength if large means bound."
    )


def _looks_like_p_values(values: Floats) -> bool:
    known = values[~np.isnan(values)]
    is_dense = 2 * np.count_nonzero(known) > len(known)
    return bool(is_dense and known.min() >= 0 and known.max() <= 1 and ((known > 0) & (known < 1)).any())


def _strengths(values: Floats, scale: str | None, source: Source) -> Floats:
    is_missing = np.isnan(values)
    low, high = np.nanmin(values, initial=0), np.nanmax(values, initial=0)
    if is_missing.any():
        note(f"{source}: took {is_missing.sum():,} missing values as unbound.")
    if max(high, -low) > 1e30:
        raise InputError(f"{source}: {high if high > -low else low:g} is too large for a weight. Correct it.")
    if scale == "pvalue":
        if low < 0 or high > 1:
            raise InputError(
                f"{source}: {low if low < 0 else high:g} is not a p-value. "
                "For scores such as -log10 p, give --binding-scale strength."
            )
        values = np.clip(-np.log10(np.maximum(values, 1e-300)) - P_VALUE_OFFSET, 0, P_VALUE_CAP)
        note(f"{source}: turned p-values into strengths; those above {10**-P_VALUE_OFFSET:.2g} are unbound.")
    return np.where(is_missing, 0, values)


def _merged(genes: _Coded, regulators: _Coded, values: Floats, source: Source, is_complete: bool = False) -> Binding:
    """A repeated pair keeps its strongest weight, and the positive one of two as strong."""
    shape, bound = (len(genes[0]), len(regulators[0])), values != 0
    limits.GENES.check(shape[0], source)
    limits.REGULATORS.check(shape[1], source)
    note_dates(genes[0], source)
    rows, columns, values = genes[1][bound], regulators[1][bound], values[bound].astype(np.float32)
    weights = csc_array((values, (rows, columns)), shape=shape)
    if weights.nnz < len(values):
        note(f"{source}: merged {len(values) - weights.nnz:,} repeats of a pair, keeping the strongest weight.")
        keys = columns.astype(np.int64) * shape[0] + rows
        order = np.lexsort((-values, -np.abs(values), keys))
        kept = order[np.diff(keys[order], prepend=-1) > 0]
        weights = csc_array((values[kept], (rows[kept], columns[kept])), shape=shape)
    weights.eliminate_zeros()
    if not weights.nnz:
        raise InputError(f"{source}: no regulator binds any gene. Check the values and --binding-scale.")
    return Binding(weights, genes[0], regulators[0], is_complete)
