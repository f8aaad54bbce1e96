"""Lists of genes and long tables: which columns hold the set or regulator, the gene, the weight and the sign."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import polars as pl

from dasknet.errors import listed
from dasknet.numerics.arrays import Flags
from dasknet.readers.tables import vocabulary as words
from dasknet.readers.tables.grid import Grid, read_grid
from dasknet.readers.tables.layout import name_key
from dasknet.readers.tables.naming import best_names
from dasknet.readers.tables.roles import PROBABILITIES, candidates, doubt, readings


def _has_signs(fields: pl.Series) -> bool:
    """Words such as Activation and Repression. A dash without any plus is only a missing value."""
    distinct = fields.head(10_000).drop_nulls().unique()
    signs = distinct.filter(distinct.str.contains(f"{words.NEGATIVE}|{words.POSITIVE}"))
    return 3 * len(signs) >= len(distinct) and bool(set(signs) - {"-", "--"})


def find_pairs(
    grid: Grid, roles: Mapping[str, Sequence[str]], known: Collection[str] | None
) -> tuple[Grid, str | None, pl.Series | None]:
    """The table, read again if its first line was no header; the column of its sets, if any; and its genes.

    `roles` has the names of the sets' column and then of the genes'. Unnamed, the sets' is the one with fewer values.
    """
    source, (of_set, of_gene) = grid.source, roles
    header = {*words.IDENTIFIER, *roles[of_gene], *(name_key(name) for _, name in source.columns)}
    has_words_over_numbers = any(re.search("[A-Za-z]{2}", name) for name in grid.names[1:] if name not in grid.texts)
    if not has_words_over_numbers and header.isdisjoint(map(name_key, grid.names)):
        grid = read_grid(source, header=False)
    sets, genes = (candidates(source, role, grid.labels, names) for role, names in roles.items())
    texts = [name for name in grid.texts if not _has_signs(grid[name])]
    texts = [name for name in texts or grid.labels[:1] if name_key(name) not in words.ANNOTATION or name in genes]
    ends = texts[:2] if len(grid.names) > 2 else grid.labels
    if not sets and of_set not in dict(source.columns) and len(ends) == 2:
        first, second = (grid[name].n_unique() for name in ends)
        fewer = ends[first > second or ends[1] not in grid.texts]
        is_plain = fewer not in genes[:1] and readings(fewer)[0].role == "sample"
        sets = [fewer] if is_plain and 2 * grid[fewer].n_unique() <= len(grid.lines) else []
    genes = [name for name in genes + ([] if of_gene in dict(source.columns) else texts) if name not in sets[:1]]
    form, names = best_names({name: grid[name] for name in genes}, known) if genes else ("", None)
    return grid, next(iter(sets), None), None if names is None else names.rename(form)


def find_weight(grid: Grid, scale: str | None) -> tuple[str | None, bool]:
    """The column of weights, and whether it may hold p-values. One of unknown name needs fractions or signs."""
    numeric = [name for name in grid.labels if name not in grid.texts]
    p_values = [name for name in numeric if readings(name)[0].role in PROBABILITIES and "log" not in name.lower()]
    weights = candidates(grid.source, "weight", grid.labels, words.WEIGHT)
    if "weight" not in dict(grid.source.columns):
        weights = [name for name in grid.labels if name.endswith("|Average")] + [*filter(numeric.count, weights)]
        if not weights and not (scale == "pvalue" and p_values):
            spare = [own for own in numeric if own not in (*p_values, "gc") and name_key(own) not in words.ANNOTATION]
            is_third = len(grid.names) == 3 and not any(grid.names)
            weights = [name for name in spare if is_third or grid[name].str.contains(r"^-\d|[.,]0*[1-9]|e-").any()]
            if len(weights) > 1:
                raise doubt(grid.source, f"any of {listed(weights)} may be the weight.", "weight")
            p_values += [name for name in weights if 0 < np.nanmedian(grid.numbers([grid.labels.index(name)])) < 0.05]
        weights = p_values + weights if scale == "pvalue" else weights + p_values
    return (weights[0], weights[0] in p_values) if weights else (None, False)


def find_repressed(grid: Grid) -> tuple[list[str], Flags]:
    """The columns of signs, words or flags, and the pairs that they say are repression and not activation too."""
    signs = candidates(grid.source, "sign", grid.labels, words.SIGN)
    if "sign" not in dict(grid.source.columns):
        down, up = (candidates(grid.source, "", grid.labels, own)[:1] for own in (words.INHIBITS, words.STIMULATES))
        if down:
            flags = [grid[name].str.contains("(?i)^[1t]").fill_null(False).to_numpy() for name in down + up]
            return down + up, flags[0] & ~np.any(flags[1:], axis=0)
        worded = [name for name in grid.texts if _has_signs(grid[name]) and not re.search("(?i)strand|orient", name)]
        signs = [name for name in signs if name not in grid.texts] + worded
    if not signs:
        return [], np.zeros(len(grid.lines), bool)
    return signs[:1], grid[signs[0]].str.contains(words.NEGATIVE).fill_null(False).to_numpy()
