"""Matrices of numbers with identifiers down the side, among whatever else their files hold."""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl

from dasknet.errors import InputError, listed
from dasknet.guards import limits
from dasknet.guards.notes import note
from dasknet.readers.tables.delimited import Precision
from dasknet.readers.tables.grid import TOTAL, Grid, place, read_grid
from dasknet.readers.tables.layout import name_key
from dasknet.readers.tables.naming import best_names, dates_apart
from dasknet.readers.tables.numerals import NO_NUMBER, is_number
from dasknet.readers.tables.roles import candidates, chosen, doubt, readings, say
from dasknet.readers.tables.vocabulary import ANNOTATION, CONTRAST, DESIGN, GENE, IDENTIFIER, SAMPLE, UNITS
from dasknet.sources.source import Source

# Rows that HTSeq, STAR and Cluster put among the genes.
SUMMARY_ROWS = (
    r"^(__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)$"
    rf"|^N_(unmapped|multimapping|noFeature|ambiguous)$|^EWEIGHT$|{TOTAL}"
)
_NAMING = re.compile(
    r"(?i)[\W_]id$|(?-i:[a-z]I[Dd]$)|gene(?!\W?\d+$)|symbol|probe|entrez|name|_ref|patient|^$"
    r"|^(orf|id|time|sample|transcript|feature|accession|row)s?\b"
)


def read_matrix(source: Source, floats: Precision = np.float64, known: Collection[str] | None = None) -> pd.DataFrame:
    """Floats, NaN where missing, in the file's order. The index is text that may repeat, matching `known` best."""
    return as_matrix(read_grid(source, floats=floats), floats, known=known)


def _with_header(grid: Grid, floats: Precision, known: Collection[str]) -> Grid:
    """Samples may be named by numbers, but those ascend or are `known`, and no gene's name stands before them."""
    source, (corner, *_) = grid.source, grid.names
    names = [name for name, label in zip(grid.names[1:], grid.labels[1:], strict=True) if label not in grid.texts]
    if source.frame is not None or not names or _NAMING.search(corner) or name_key(corner) in IDENTIFIER:
        return grid
    is_gene = corner.isupper() or bool(re.search(rf"\d|{SUMMARY_ROWS}", corner)) or corner in known
    are_values = all(not name or is_number(name) or name in NO_NUMBER for name in names)
    if len(names) == 1:  # A stray word beside a gene's value makes no header.
        are_values |= is_gene and (corner in known or bool(re.search(r" -?\d+[.,]\d+$", names[0])))
    elif {*names} <= {*known} or (not is_gene and pl.Series(names).cast(pl.Float64, strict=False).is_sorted()):
        return grid
    if not are_values:
        return grid
    if len(names) in (2, 3) and "values" not in dict(source.columns):
        cause = "Add a header line. If these are one sample's counts, as STAR writes them, first merge the samples."
        raise doubt(source, f"the first line holds values ({listed([corner, *names], 4)}). {cause}", "values")
    note(f"{source}: no header, so the first line is read as values.")
    whole = read_grid(source, header=False, floats=floats)
    values = ["" if own in whole.texts else own if len(names) > 1 else "value" for own in whole.labels[1:]]
    return replace(whole, names=["", *values])


def _side_by_side(grid: Grid, genes: pl.Series) -> list[int]:
    """Where further tables start, each with a column that has the genes in an order of its own."""

    def is_start(own: pl.Series) -> bool:
        misplaced = (own.is_in(genes.implode()) & (own != genes)).sum()
        return 10 * misplaced > own.count() and 2 * own.n_unique() > own.count()

    numeric = [at for at, label in enumerate(grid.labels) if label not in grid.texts] or [0]
    return [at for at in sorted({*range(numeric[0], numeric[-1])} - {*numeric}) if is_start(grid.text(at))]


def _signed(matrix: pd.DataFrame, grid: Grid) -> pd.DataFrame:
    """Absolute changes, with the sign of the next column of Up and Down."""
    for words in (at for at, label in enumerate(grid.labels) if label in grid.texts):
        is_down = grid.text(words).str.contains("(?i)^(down(.?regulated)?|decreased?)$").fill_null(False).to_numpy()
        for name in matrix.columns.intersection(grid.names[:words]) if is_down.any() else ():
            least = {"fold": 1, "change": 0}.get(readings(name)[0].role)
            if least is not None and np.nanmin(matrix[name]) >= least:
                say(grid.source, **{f"the sign of {name}": [grid.labels[words]]})
                matrix[name] = matrix[name].mul(np.where(is_down, -1, 1), axis=0)
    return matrix


def _identifiers(grid: Grid, known: Collection[str] | None) -> pl.Series:
    """The column that best matches the `known` names; else the first, unless another is plainly meant."""
    first, top = grid.labels[0], grid.text(0).drop_nulls().head(100)
    named = [name for name in grid.names if name_key(name) in GENE or (name in grid.texts and _NAMING.search(name))]
    is_first = first in grid.texts or bool(_NAMING.search(grid.names[0]))
    is_first &= bool(grid.names[0]) or "gene" not in named  # R adds a number to row names that repeat.
    order = sorted([first] * is_first + [*named, first, *grid.texts], key=lambda name: name_key(name) in DESIGN)
    if 2 * top.str.contains(r"^-?\d+[.,]\d+$").sum() >= len(top) and name_key(first) not in ("id", *GENE):
        order = [name for name in order if name != first]
    if not (order := chosen(grid.source, "gene", grid.labels) or order):
        raise doubt(grid.source, f"the first column holds values ({listed(top[:3])}), not identifiers.", "gene")
    form, names = best_names({name: grid[name] for name in order}, known)
    say(grid.source, identifiers=[form] * ({form} != {*order}))
    return grid[order[0]].zip_with(names.is_in(NO_NUMBER).fill_null(True), names).rename(form.split(", part ")[0])


def _keys(grid: Grid, genes: pl.Series) -> list[str]:
    """The columns that tell apart the rows of one gene in a long table, or name the contrasts of stacked results."""
    named, height = candidates(grid.source, "sample", grid.labels, DESIGN), len(genes)
    if "sample" in dict(grid.source.columns):
        return named
    keys = [name for name in named if name_key(name) in CONTRAST][:1]
    keys = keys if keys and any(readings(name)[0].role == "change" for name in grid.labels) else []

    def repeats(*names: str) -> int:
        return height - pl.DataFrame([genes.rename(""), *(grid[name].rename(name) for name in names)]).n_unique()

    if 10 * (at_first := repeats()) < height:
        return keys
    others = [name for name in grid.texts if name_key(name) not in ANNOTATION and name not in (genes.name, *named)]
    for name in [name for name in named if name not in (genes.name, *keys)] + sorted(others, key=repeats):
        is_sparse = grid[name].n_unique() * (height - at_first) > 20 * height or 2 * grid[name].n_unique() > height
        if not is_sparse and 50 * (left := repeats(*keys)) > at_first and repeats(*keys, name) < left:
            keys.append(name)
    keys.sort(key=grid.labels.index)
    return keys if 10 * repeats(*keys) < at_first or set(keys) & set(named) & set(grid.texts) else []


def _spread(matrix: pd.DataFrame, grid: Grid, keys: list[str]) -> pd.DataFrame:
    """A column for each key and each column of values. A gene that repeats within a key keeps several rows."""
    key = pl.select(pl.concat_str([grid[name].fill_null("NA") for name in keys], separator="_")).to_series().to_pandas()
    matrix = matrix.loc[:, (matrix.groupby(key.array).std() != 0).any()]  # A sample's age is the same on all its rows.
    roles = np.array([readings(name)[0].role for name in matrix.columns])
    if np.isin(roles[roles != "sample"], list(UNITS)).any():
        matrix = matrix.loc[:, roles != "sample"]
    elif any(name_key(name) in SAMPLE for name in keys) and (roles == "sample").sum() > 1:
        raise doubt(grid.source, f"each sample has several values: {listed(matrix.columns)}.", "values")
    limits.CELLS.check(key.nunique() * matrix.index.nunique() * matrix.shape[1], grid.source)
    note(f"{grid.source}: a long table; made a column of {listed(matrix.columns)} for each {' and '.join(keys)}.")
    wide = matrix.set_index([key.groupby([matrix.index, key]).cumcount(), key], append=True).unstack().droplevel(1)
    return wide.set_axis([f"{own} {name}" if matrix.shape[1] > 1 else own for name, own in wide.columns], axis=1)


def _value_columns(grid: Grid, used: set[str]) -> list[int]:
    source, labels = grid.source, grid.labels
    described = {*grid.texts, *grid.annotations, *(name for name in labels if name_key(name) in ANNOTATION)}
    described |= {labels[0]} if _NAMING.search(grid.names[0]) else set()
    if own := chosen(source, "values", labels):
        described = {*grid.texts, *labels} - ({*own} - {*grid.texts})
    if not (samples := [at for at, name in enumerate(labels) if name not in described and name not in used]):
        raise InputError(f"{source}: no columns of numbers beside the identifiers. Its columns are {listed(labels)}.")
    if unused := [name for name in labels if name in described and name not in used]:
        note(f"{source}: left out {len(unused)} columns that hold annotation, not values: {listed(unused)}.")
    if nameless := [at + 1 for at in samples if not grid.names[at]]:
        raise InputError(f"{source}: column {listed(nameless)} has values but no name. Name it in the header.")
    return samples


def as_matrix(
    grid: Grid, floats: Precision = np.float64, finite: bool = True, known: Collection[str] | None = None
) -> pd.DataFrame:
    """With `finite`, infinities such as the log of 0 become missing."""
    source, grid = grid.source, _with_header(grid, floats, () if known is None else known)
    if not len(grid.lines):
        raise InputError(f"{source}: the table has a header but no values.")
    if grid.short_lines:
        raise InputError(
            f"{place(source, grid.short_lines[0])}: fewer fields than the header. "
            "The file may be cut off; otherwise write NA for each missing value."
        )
    identifiers = _identifiers(grid, known)
    if not source.columns and (starts := _side_by_side(grid, identifiers)):
        note(f"{source}: tables side by side, each with its own genes: {listed(grid.labels[at] for at in starts)}.")
        spans = pairwise([0, *starts, len(grid.names)])
        parts = (as_matrix(grid.only(range(*span)), floats, finite, known) for span in spans)
        numbered = (part.set_index(part.groupby(level=0).cumcount(), append=True) for part in parts)  # Genes repeat.
        return pd.concat(numbered, axis=1).droplevel(1)
    if not (kept := identifiers.is_not_null() & ~identifiers.str.contains(SUMMARY_ROWS)).all():
        if identifiers.has_nulls():
            note(f"{source}: left out {identifiers.null_count():,} rows without an identifier.")
        if len(summaries := identifiers.filter(~kept).drop_nulls()):
            note(f"{source}: left out {len(summaries)} summary rows: {listed(summaries)}.")
        grid, identifiers = grid.rows(kept.fill_null(False).arg_true()), identifiers.filter(kept)
    samples = _value_columns(grid, {identifiers.name, *(keys := _keys(grid, identifiers))})
    values = grid.numbers(samples, floats)
    if finite and (infinite := np.isinf(values)).any():
        values[infinite] = np.nan
        note(f"{source}: took {infinite.sum():,} infinite values as missing.")
    names = np.array([grid.names[at] for at in samples], object)
    empty = np.isnan(values).all(axis=0)
    if empty.all():
        raise InputError(f"{source}: every value is missing.")
    if empty.any():
        note(f"{source}: left out {empty.sum()} columns without any value: {listed(names[empty])}.")
        values, names = values[:, ~empty], names[~empty]
    matrix = pd.DataFrame(values, identifiers.to_list(), pd.Index(names, dtype="str"), copy=False)
    matrix = _spread(_signed(matrix, grid), grid, keys) if keys else _signed(matrix, grid)
    return matrix.set_axis(dates_apart(matrix.index))
