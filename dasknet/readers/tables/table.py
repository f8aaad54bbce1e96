"""Sheets and other small tables, as text fields."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from unicodedata import normalize

import numpy as np
import pandas as pd
import polars as pl

from dasknet.errors import InputError, listed, suggestion
from dasknet.guards.notes import note
from dasknet.numerics.arrays import Floats
from dasknet.readers.tables.grid import place, read_grid
from dasknet.readers.tables.numerals import MISSING, parse_numbers
from dasknet.readers.tables.roles import candidates, doubt, say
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
            cause = f"no column called {' or '.join(aliases[:4])}. Its columns are {listed(names, 12)}."
            raise doubt(source, cause + suggestion(aliases[0], names), aliases[0])
    say(source, **{role: [name] for name, role in roles.items() if role not in identifiers})
    displaced = {aliases[0]: f"{aliases[0]} (not used)" for aliases in wanted}
    names = [roles.get(name) or displaced.get(name, name) for name in names]
    if not len(grid.lines):
        raise InputError(f"{source}: the table has a header but no rows.")
    fields = {
        name: column if name == names[0] or name in identifiers else column.replace(list(MISSING), None)
        for name, column in zip(names, grid.columns, strict=True)
    }
    spaced = pl.DataFrame(fields).select(pl.all().str.normalize("NFC").str.replace_all("\u00a0", " ", literal=True))
    table = spaced.to_pandas().astype("str").set_axis(pd.Index(grid.lines, name="line"))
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


def find_name(names: Sequence[str], aliases: Iterable[str]) -> str | None:
    """The name that the earliest alias means."""
    return next(iter(candidates(Source(""), "", names, aliases)), None)


def find_column(table: pd.DataFrame, *aliases: str) -> str | None:
    """The column that the earliest alias names, whatever its case, spaces, dots and underscores."""
    return find_name(list(table.columns), aliases)


def numbers(table: pd.DataFrame, column: str, source: Source) -> Floats:
    """A column of `read_table` as finite floats, NaN where missing."""
    fields = pl.Series(table[column].astype("str")).cast(pl.String)
    values = parse_numbers(fields, lambda at: place(source, table.index[at], column), table.attrs.get("separator", ""))
    for at in np.flatnonzero(np.isinf(values))[:1].tolist():
        raise InputError(f"{place(source, table.index[at], column)}: {fields[at]} is not a finite number.")
    return values
