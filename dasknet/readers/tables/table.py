"""Sheets and other small tables, as text fields."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from unicodedata import normalize

import numpy as np
import pandas as pd
import polars as pl

from dasknet.errors import InputError, listed, suggestion
from dasknet.guards.notes import note
from dasknet.numerics.arrays import Floats
from dasknet.readers.tables.grid import Grid, place, read_grid
from dasknet.readers.tables.numerals import MISSING, parse_numbers
from dasknet.readers.tables.roles import called, candidates, doubt, say
from dasknet.sources.source import Source

type Column = str | tuple[str, ...]
"""A column's name, or its name followed by the other names that it goes by."""


def read_table(
    source: Source,
    required: Sequence[Column] = (),
    optional: Sequence[Column] = (),
    header: bool = True,
    identifiers: Sequence[str] = (),
) -> pd.DataFrame:
    """A table of stripped text fields with at least one row, indexed by line number, NaN where missing.

    `required` and `optional` columns are found in any case and renamed to their first name. A column without a name,
    as all are with `header=False`, is called `column 1`, `column 2` and so on. `NA` and `nan` are missing, except in
    the first column and those of `identifiers`.
    """
    wanted = [(column,) if isinstance(column, str) else column for column in (*required, *optional)]
    grid = read_grid(source, header, [alias for aliases in wanted for alias in aliases])
    check_unique(names := grid.labels, "columns", source)
    roles: dict[str, str] = {}
    for at, aliases in enumerate(wanted):
        if found := [name for name in candidates(source, aliases[0], names, aliases) if name not in roles]:
            roles[found[0]] = aliases[0]
        elif at < len(required):
            cause = f"no column called {aliases[0]}. Its columns are {listed(names, 12)}."
            raise doubt(source, cause + suggestion(aliases[0], names), aliases[0])
    say(source, **{role: [name] for name, role in roles.items() if role not in identifiers})
    displaced = {aliases[0]: f"{aliases[0]} (not used)" for aliases in wanted}
    names = [roles.get(name) or displaced.get(name, name) for name in names]
    if not len(grid.lines):
        raise InputError(f"{source}: the table has a header but no rows.")
    table = as_table(replace(grid, names=names))
    return table.mask(table.isin(MISSING) & ~table.columns.isin([names[0], *identifiers]))


def as_table(grid: Grid) -> pd.DataFrame:
    """The fields as they are written, indexed by line number."""
    fields = pl.DataFrame({name: grid[name] for name in grid.labels}).to_pandas()
    table = fields.astype("str").set_axis(pd.Index(grid.lines, name="line"))
    table.attrs["separator"] = grid.separator
    return table


def check_unique(names: Iterable[str], what: str, source: Source) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{source}: several {what} are called {listed(repeated)}. Give each its own name.")


def without_commented(sheet: pd.DataFrame, column: str, source: Source, known: Collection[str] = ()) -> pd.DataFrame:
    """`#2` is a name, as is any that is `known`. Any other that starts with # was put there to leave its row out."""
    names = sheet[column]
    if (commented := names.str.match(r"#\D") & ~names.isin(known)).any():
        note(f"{source}: left out {commented.sum():,} rows that start with #: {listed(names[commented])}.")
    return sheet[~commented]


def label_key(label: str) -> str:
    """What the spellings of one label have in common."""
    return " ".join(normalize("NFKC", label).casefold().rstrip(".").split())


def check_labels(labels: pd.Series, source: Source) -> None:
    """Labels such as `wt` and `WT` would silently split one group in two."""
    spellings: dict[str, str] = {}
    for line, label in labels.dropna().drop_duplicates().items():
        other = spellings.setdefault(label_key(label), label)
        if other != label:
            raise InputError(
                f"{place(source, line, str(labels.name))}: {label!r} is nearly the same as {other!r}. "
                "Spell them alike if they are one group, and less alike if they are two."
            )


def check_filled(sheet: pd.DataFrame, column: str, source: Source) -> None:
    for line in sheet.index[sheet[column].isna()][:1]:
        raise InputError(f"{place(source, line)}: the {column} is missing. Fill it in, or remove the row.")


def asked_column(table: pd.DataFrame, name: str, option: str, source: Source, aliases: Iterable[str] = ()) -> str:
    """The column that an option names."""
    if not (found := called(table.columns, [name, *aliases])):
        raise InputError(
            f"{option} {name}: {source} has no such column. Its columns are {listed(table.columns, 30)}."
            + suggestion(name, table.columns)
        )
    return found[0]


def numbers(table: pd.DataFrame, column: str, source: Source) -> Floats:
    """A column of `read_table` as finite floats, NaN where missing."""
    fields = pl.Series(table[column].astype("str")).cast(pl.String)
    values = parse_numbers(fields, lambda at: place(source, table.index[at], column), table.attrs.get("separator", ""))
    for at in np.flatnonzero(np.isinf(values))[:1].tolist():
        raise InputError(f"{place(source, table.index[at], column)}: {fields[at]} is not a finite number.")
    return values


def read_sizes(source: Source, what: str, only: Collection[str] = ()) -> pd.Series:
    """The positive numbers in a table's second column, by all the names in its first or `only` some."""
    table = read_table(source, header=False)
    if table.shape[1] < 2 or not (starts := table.iloc[:, 1].str.match(r"\d")).any():
        raise InputError(f"{source}: no sizes of {what}. Each line needs a name and a number.")
    table = table[table.iloc[:, 0].isin(only)] if only else table if starts.iloc[0] else table.iloc[1:]
    names, sizes = table.iloc[:, 0], numbers(table, table.columns[1], source)
    for line in table.index[~(sizes > 0) | names.isna()][:1]:
        raise InputError(f"{place(source, line)}: not a name and a positive number.")
    check_unique(names, what, source)
    return pd.Series(sizes, names)
