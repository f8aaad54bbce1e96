"""Any table as named columns of fields: the one layer under sheets, matrices and long tables."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
import polars as pl

from dasknet.errors import InputError
from dasknet.guards import limits
from dasknet.guards.notes import note
from dasknet.numerics.arrays import Floats, Integers
from dasknet.readers.tables import containers
from dasknet.readers.tables.delimited import Precision, from_rows, read_delimited
from dasknet.readers.tables.layout import find_layout, name_key
from dasknet.readers.tables.numerals import MISSING, is_number, is_text, parse_numbers
from dasknet.sources.source import Source

_GUARDED = r"^'([=@+-])"  # The apostrophe that keeps a name from being taken for a formula.
TOTAL = r"^(?i:(grand )?total|sum):?$"


@dataclass(frozen=True)
class Grid:
    source: Source
    names: list[str]
    """Empty where the header has no name. Names may repeat."""
    columns: list[pl.Series]
    """Stripped text, null where empty; or floats."""
    lines: Integers
    short_lines: list[int] = field(default_factory=list)
    """Lines with fewer fields than the header."""
    annotations: Collection[str] = ()
    separator: str = ""
    """That of a text file."""

    @cached_property
    def labels(self) -> list[str]:
        """The names, with `column 2` and the like where there is none."""
        return [name or f"column {at}" for at, name in enumerate(self.names, 1)]

    @cached_property
    def texts(self) -> list[str]:
        return [label for label, fields in zip(self.labels, self.columns, strict=True) if is_text(fields)]

    def __getitem__(self, label: str) -> pl.Series:
        return self.text(self.labels.index(label))

    def rows(self, kept: Integers | pl.Series) -> "Grid":
        return replace(self, columns=[own.gather(kept) for own in self.columns], lines=self.lines[kept])

    def only(self, columns: Collection[int]) -> "Grid":
        return replace(self, names=[self.names[at] for at in columns], columns=[self.columns[at] for at in columns])

    def text(self, column: int) -> pl.Series:
        fields = self.columns[column]
        return fields if fields.dtype == pl.String else fields.cast(pl.String).str.strip_suffix(".0")

    def numbers(self, columns: list[int], floats: Precision = np.float64) -> Floats:
        """(rows, columns). The text columns are parsed together, as one decimal mark holds for them all."""
        height = len(self.lines)
        values = np.empty((len(columns), height), floats)
        texts = [at for at, column in enumerate(columns) if self.columns[column].dtype == pl.String]
        if texts:
            fields = pl.concat([self.columns[columns[at]] for at in texts], rechunk=True)
            labels = [self.labels[columns[at]] for at in texts]
            parsed = parse_numbers(
                fields, lambda at: place(self.source, self.lines[at % height], labels[at // height]), self.separator
            )
            with np.errstate(over="ignore"):
                values[texts] = parsed.reshape(len(texts), height)
        for at in set(range(len(columns))) - set(texts):
            values[at] = self.columns[columns[at]].to_numpy()
        return values.T


def place(source: Source, line: object, column: str = "") -> str:
    """Where a field is, for a message."""
    return f"{source}, {'line' if source.frame is None else 'row'} {line}" + (
        column and f", column {column.removeprefix('column ')}"
    )


def read_grid(
    source: Source, header: bool = True, known: Collection[str] = (), floats: Precision | None = None
) -> Grid:
    """`known` are names that the header may hold. With `floats`, columns of plain numbers may come as that type."""
    lay_out = partial(find_layout, name=source, header=header, known={name_key(name) for name in known})
    if (frame := containers.read_frame(source)) is not None:
        return _tidied(_from_frame(source, frame, floats))
    if containers.is_workbook(source):
        layout = lay_out(containers.workbook_rows(source))
        body, separator = from_rows(layout.body, len(layout.names), source), ""
    else:
        layout, body, separator = read_delimited(source, lay_out, floats)
    columns = body.frame.get_columns()
    return _tidied(Grid(source, layout.names, columns, body.lines, body.short_lines, layout.annotations, separator))


def _from_frame(source: Source, frame: pd.DataFrame, floats: Precision | None) -> Grid:
    limits.COLUMNS.check(frame.shape[1], source)
    index = frame.index
    # A nameless index of whole numbers counts rows, unless a matrix has nothing else to be known by.
    is_counter = index.names == [None] and pd.api.types.is_integer_dtype(index)
    if is_counter and floats and all(kind.kind in "iufb" for kind in frame.dtypes):
        is_counter = index.equals(pd.RangeIndex(len(index)))
    levels = [] if is_counter else [(name or "", index.get_level_values(at)) for at, name in enumerate(index.names)]
    parts = [*levels, *frame.items()]
    names = ["_".join(map(str, name)) if isinstance(name, tuple) else containers.field_text(name) for name, _ in parts]
    columns = [_from_series(values, floats if at else None) for at, (_, values) in enumerate(parts)]
    return Grid(source, names, columns, np.arange(1, len(frame) + 1))


def _from_series(values: pd.Series, floats: Precision | None) -> pl.Series:
    if floats and values.dtype.kind in "iufb":
        exact = np.float64 if values.dtype.kind in "iu" else floats
        return pl.Series(values.to_numpy(exact, na_value=np.nan), nan_to_null=True)
    if not isinstance(values.dtype, pd.StringDtype):
        values = values.astype(object).map(containers.field_text, na_action="ignore").astype("str")
    return pl.Series(values).cast(pl.String).str.strip_chars().replace("", None)


def _plain(fields: pl.Series) -> pl.Series:
    """Text without guarding apostrophes, and with one spelling of accents and spaces."""
    if fields.dtype == pl.String and fields.str.starts_with("'").any():
        fields = fields.str.replace(_GUARDED, "${1}")
    if fields.dtype == pl.String and fields.str.len_bytes().sum() > fields.str.len_chars().sum():
        fields = fields.str.normalize("NFC").str.replace_all("\u00a0", " ", literal=True)
    return fields


def _tidied(grid: Grid) -> Grid:
    """Without empty rows, nameless empty columns, row numbers, repeats of the header and a last row of totals."""
    grid = grid.only([at for at, name in enumerate(grid.names) if name or grid.columns[at].count()])
    if not grid.columns:
        raise InputError(f"{grid.source}: the table is empty.")
    names = _plain(pl.Series(grid.names)).str.replace(r"^Unnamed: \d+$|^'(.+)'$", "${1}").to_list()
    grid = replace(grid, names=names, columns=(columns := list(map(_plain, grid.columns))))
    if len(names) > 1 and columns[1].dtype == pl.String and (columns[1] == names[1]).any():  # Files joined end to end.
        grid = grid.rows(((grid.text(0).fill_null("") != names[0]) | columns[1].ne_missing(names[1])).arg_true())
    if columns[0].has_nulls():
        grid = grid.rows(np.flatnonzero(np.logical_or.reduce([own.is_not_null().to_numpy() for own in grid.columns])))
    if len(grid.lines) > 2 and re.match(TOTAL, str(grid.columns[0][-1])):
        sums = [str(own[-1]) for own in grid.columns[1:] if own[-1] is not None]
        if sums and all(map(is_number, sums)):
            note(f"{place(grid.source, grid.lines[-1])}: left out this row of totals.")
            grid = grid.rows(np.arange(len(grid.lines) - 1))
    return grid.only(range(1, len(names))) if _has_row_numbers(grid) else grid


def _has_row_numbers(grid: Grid) -> bool:
    """R and pandas number the rows in a nameless first column, before the column of names."""
    if len(grid.names) < 2 or grid.names[0] or not grid.names[1] or not len(grid.lines):
        return False
    numbers, second = grid.text(0).cast(pl.Int64, strict=False), grid.text(1).head(50).drop_nulls()
    if numbers.has_nulls() or all(is_number(field) or field in MISSING for field in second):
        return False
    return numbers[0] in (0, 1) and bool((numbers.diff() == 1).all())
