"""Lists of genes and long tables: which columns hold the set or regulator, the gene, the weight and the sign."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from dasknet.errors import listed
from dasknet.numerics.arrays import Flags
from dasknet.readers.tables import vocabulary as words
from dasknet.readers.tables.grid import Grid, read_grid
from dasknet.readers.tables.layout import name_key
from dasknet.readers.tables.naming import best_names
from dasknet.readers.tables.numerals import NO_NUMBER, NUMBER
from dasknet.readers.tables.roles import PROBABILITIES, called, candidates, doubt, has_signs, readings

_LIST = r"^[^\s;,/]+( ?[;,/] ?[^\s;,/]+){2}|^\[\(?'"
_SIGNED_OR_FRACTION = r"^-\d|^\d*[.,]\d*[1-9]\d*$|[eE]-"


def _one_gene_a_row(grid: Grid, column: str) -> Grid:
    """A field may list a set's genes, as `A;B;C`, or with their weights, as pySCENIC's `[('A', 0.5), ('B', 2.0)]`."""
    is_python = grid[column].str.starts_with("[").any()
    lists = grid[column].str.extract_all(r"'[^']+'(, [^')]+)?" if is_python else r"[^\s;,/]+")
    grid, items = grid.rows(np.arange(len(lists)).repeat(lists.list.len().fill_null(0))), lists.explode().drop_nulls()
    grid.columns[grid.labels.index(column)] = items.str.extract("([^']+)")
    weights = items.str.extract(r"', (?:np\.\w+\()?(.+)")
    return replace(grid, names=[*grid.names, "weight"], columns=[*grid.columns, weights]) if weights.count() else grid


def find_pairs(
    grid: Grid, roles: Mapping[str, Sequence[str]], known: Collection[str] | None
) -> tuple[Grid, str | None, pl.Series | None]:
    """The table, read again if its first line was no header; the column of its sets, if any; and its genes.

    `roles` has the names of the sets' column and then of the genes'. Unnamed, the sets' is the one with fewer values.
    """
    source, (of_set, of_gene) = grid.source, roles
    header = {*words.IDENTIFIER, *roles[of_gene], *(name_key(name) for _, name in source.columns)}
    over_numbers = [own for own in grid.names[1:] if own not in (*grid.texts, *NO_NUMBER)]
    has_words_over_numbers = any(re.match(rf"(?!{NUMBER}$|.*\d{{4}}).*[A-Za-z]{{2}}", name) for name in over_numbers)
    if not has_words_over_numbers and header.isdisjoint(map(name_key, grid.names)):
        grid = read_grid(source, header=False)
    sets, genes = (candidates(source, role, grid.labels, names) for role, names in roles.items())
    texts = [name for name in grid.texts if not has_signs(grid[name])]
    for name in genes[:1] or texts[1:] * (len(grid.names) == 2):
        if 2 * (top := grid[name].head(200)).str.contains(_LIST).sum() > len(top):
            grid, genes, sets = _one_gene_a_row(grid, name), [name], sets or [own for own in texts if own != name]
    texts = [name for name in texts or grid.labels[:1] if name_key(name) not in words.ANNOTATION or name in genes]
    ends = texts[:2] if len(grid.names) > 2 else grid.labels
    if not sets and of_set not in dict(source.columns) and len(ends) == 2:
        first, second = (grid[name].n_unique() for name in ends)
        fewer = ends[first > second or ends[1] not in grid.texts]
        is_plain = fewer not in genes[:1] and readings(fewer)[0].role == "sample"
        sets = [fewer] if is_plain and 2 * grid[fewer].n_unique() <= len(grid.lines) else []
    others = [name for name in texts if name_key(name) not in words.DESIGN and of_gene not in dict(source.columns)]
    genes = [name for name in genes + others if name not in sets[:1]]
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
            weights = [name for name in spare if is_third or grid[name].str.contains(_SIGNED_OR_FRACTION).any()]
            if len(weights) > 1:
                raise doubt(grid.source, f"any of {listed(weights)} may be the weight.", "weight")
            p_values += [name for name in weights if 0 < np.nanmedian(grid.numbers([grid.labels.index(name)])) < 0.05]
        weights = p_values + weights if scale == "pvalue" else weights + p_values
    return (weights[0], weights[0] in p_values) if weights else (None, False)


def find_repressed(grid: Grid) -> tuple[list[str], Flags]:
    """The columns of signs, words or flags, and the pairs that they say are repression and not activation too."""
    signs = candidates(grid.source, "sign", grid.labels, words.SIGN)
    if "sign" not in dict(grid.source.columns):
        down, up = (called(grid.labels, own)[:1] for own in (words.INHIBITS, words.STIMULATES))
        if down:
            flags = [grid[name].str.contains("(?i)^[1t]").fill_null(False).to_numpy() for name in down + up]
            return down + up, flags[0] & ~np.any(flags[1:], axis=0)
        worded = [name for name in grid.texts if has_signs(grid[name]) and not re.search("(?i)strand|orient", name)]
        signs = [name for name in signs if name not in grid.texts] + worded
    if not signs:
        return [], np.zeros(len(grid.lines), bool)
    return signs[:1], grid[signs[0]].str.contains(words.NEGATIVE).fill_null(False).to_numpy()
