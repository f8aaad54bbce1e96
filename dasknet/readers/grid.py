"""Any table as named columns of cells: the one layer under sheets, matrices and long tables."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import polars as pl

from dasknet import limits
from dasknet.arrays import Floats, Integers
from dasknet.errors import InputError
from dasknet.readers import containers
from dasknet.readers.dialect import Row, find_separator, head_of, pieces, split_rows
from dasknet.readers.layout import Layout, find_layout, is_number, name_key, numeric_columns
from dasknet.readers.numerals import MISSING, parse_numbers
from dasknet.readers.text import read_text
from dasknet.source import Source

PIECE_CHARACTERS = 1 << 24
_GUARDED = r"^'([=@+-])"  # The apostrophe that keeps a name from being taken for a formula.


@dataclass(frozen=True)
class Grid:
    source: Source
    names: list[str]
    """Empty where the header has no name. Names may repeat."""
    columns: list[pl.Series]
    """Stripped text, null where empty; or floats."""
    lines: Integers
    short_lines: list[int] = field(default_factory=list)
    """Lines with fewer cells than the header."""
    annotations: list[str] = field(default_factory=list)
    semicolons: bool = False

    def place(self, row: int, column: int) -> str:
        return place(self.source, self.lines[row], self.names[column] or str(column + 1))

    def only(self, columns: Collection[int]) -> "Grid":
        return replace(self, names=[self.names[at] for at in columns], columns=[self.columns[at] for at in columns])

    def text(self, column: int) -> pl.Series:
        cells = self.columns[column]
        if cells.dtype == pl.String:
            return cells
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")

    def numbers(self, columns: list[int]) -> Floats:
        """(rows, columns). The text columns are parsed together, as one decimal mark holds for them all."""
        height = len(self.lines)
        values = np.empty((len(columns), height))
        texts = [at for at, column in enumerate(columns) if self.columns[column].dtype == pl.String]
        if texts:
            cells = pl.concat([self.columns[columns[at]] for at in texts], rechunk=True)
            parsed = parse_numbers(
                cells, lambda at: self.place(at % height, columns[texts[at // height]]), self.semicolons
            )
            values[texts] = parsed.reshape(len(texts), height)
        for at in set(range(len(columns))) - set(texts):
            values[at] = self.columns[columns[at]].to_numpy()
        return values.T


def place(source: Source, line: object, column: str = "") -> str:
    """Where a cell is, for a message."""
    return f"{source}, {'line' if source.frame is None else 'row'} {line}" + (f", column {column}" if column else "")


def read_grid(source: Source, header: bool = True, known: Collection[str] = (), numeric: bool = False) -> Grid:
    """`known` are names that the header may hold. With `numeric`, columns of plain numbers may come as floats."""
    keys = {name_key(name) for name in known}
    if source.frame is not None:
        return _tidied(_from_frame(source, source.frame, numeric))
    with source.open() as file:
        magic = file.read(4)
    if magic == containers.PARQUET:
        return _tidied(_from_frame(source, containers.parquet_frame(source), numeric))
    if magic == containers.HDF5:
        return _tidied(_from_frame(source, containers.anndata_frame(source), numeric))
    if magic in containers.WORKBOOKS:
        layout = find_layout(containers.workbook_rows(source), source, header, keys)
        return _tidied(_joined(source, layout, [_from_rows(source, layout.body, len(layout.names))]))
    return _tidied(_from_text(source, lambda rows: find_layout(rows, source, header, keys), header, numeric))


type _Block = tuple[pl.DataFrame, Integers, list[int]]


def _from_text(source: Source, lay_out: Callable[[list[Row]], Layout], header: bool, numeric: bool) -> Grid:
    text = read_text(source)
    head = head_of(text)
    separator = find_separator(head)
    layout = lay_out(split_rows(head, separator, source))
    width = len(layout.names)
    if not layout.body:
        return _joined(source, layout, [_from_rows(source, [], width)])
    if not header and len(head) < len(text) < PIECE_CHARACTERS:
        width = max(width, *(len(row.cells) for row in split_rows(text, separator, source) if not row.is_comment))
        layout = replace(layout, names=[""] * width)

    sample = layout.body[:20]
    typed = set(numeric_columns(sample)) - {0} if numeric and separator != ";" else set()
    if any("," in cell and is_number(cell) for row in sample for cell in row.cells):
        typed = set()
    schema: dict[str, pl.DataType] = {
        str(column): pl.Float64() if column in typed else pl.String() for column in range(width)
    }
    line = layout.body[0].line
    start = len(head) - len(head.split("\n", line - 1)[-1])
    blocks = []
    for piece in pieces(text, start, PIECE_CHARACTERS):
        count = piece.count("\n") + 1
        limits.CELLS.check((line + count) * width, source)
        cells = _parse_regular(piece, count, separator, schema)
        if cells is None:
            blocks.append(_from_rows(source, split_rows(piece, separator, source, line), width))
        else:
            blocks.append((cells, np.arange(line, line + count), []))
        line += count
    del text
    return replace(_joined(source, layout, blocks), semicolons=separator == ";")


def _parse_regular(piece: str, count: int, separator: str, schema: dict[str, pl.DataType]) -> pl.DataFrame | None:
    """Lines that all have the header's width, at polars' speed; None if they need a closer look."""
    if piece.count(separator) != count * (len(schema) - 1) or re.search(r'(?m)^"?[#!]', piece) or ' "' in piece:
        return None
    missing = {name: "NA" for name, kind in schema.items() if kind == pl.Float64}
    try:
        cells = pl.read_csv(piece.encode(), has_header=False, separator=separator, schema=schema, null_values=missing)
    except pl.exceptions.PolarsError:
        return None
    stripped = pl.col(pl.String).str.strip_chars().replace("", None)
    return cells.with_columns(stripped) if cells.height == count else None


def _from_rows(source: Source, rows: list[Row], width: int) -> _Block:
    rows = [row for row in rows if not row.is_comment]
    cells: list[str] = []
    for row in rows:
        if any(row.cells[width:]):
            raise InputError(
                f"{place(source, row.line)}: {len(row.cells)} cells, but the header has {width}. "
                "Remove the extra cells, or quote text that holds the separator."
            )
        cells += row.cells[:width] + [""] * (width - len(row.cells))
    flat = pl.Series(cells, dtype=pl.String).replace("", None)
    frame = pl.DataFrame({str(column): flat.gather_every(width, column) for column in range(width)})
    return frame, np.array([row.line for row in rows], int), [row.line for row in rows if len(row.cells) < width]


def _joined(source: Source, layout: Layout, blocks: list[_Block]) -> Grid:
    frames, lines, short = zip(*blocks, strict=True)
    return Grid(
        source,
        layout.names,
        pl.concat(frames, how="vertical_relaxed", rechunk=False).get_columns(),
        np.concatenate(lines),
        [line for block in short for line in block],
        [layout.names[column] for column in layout.annotations if column < len(layout.names)],
    )


def _from_frame(source: Source, frame: pd.DataFrame, numeric: bool) -> Grid:
    limits.COLUMNS.check(frame.shape[1], source)
    parts = list(frame.items())
    index = frame.index
    all_numbers = all(pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes)
    is_counter = index.names == [None] and pd.api.types.is_integer_dtype(index)
    if not is_counter or (numeric and all_numbers and not index.equals(pd.RangeIndex(len(index)))):
        parts[:0] = [(name or "", index.get_level_values(level)) for level, name in enumerate(index.names)]
    names = ["_".join(map(str, name)) if isinstance(name, tuple) else containers.cell_text(name) for name, _ in parts]
    grid = Grid(source, names, [_from_series(values) for _, values in parts], np.arange(1, len(frame) + 1))
    return grid if numeric else replace(grid, columns=[grid.text(column) for column in range(len(names))])


def _from_series(values: pd.Series) -> pl.Series:
    if values.dtype.kind in "iuf":
        return pl.Series(values.to_numpy(np.float64, na_value=np.nan))
    if not isinstance(values.dtype, pd.StringDtype):
        values = values.astype(object).map(containers.cell_text, na_action="ignore").astype("str")
    return pl.Series(values).cast(pl.String).str.strip_chars().replace("", None)


def _tidied(grid: Grid) -> Grid:
    """Without empty rows, nameless empty columns, row numbers and guarding apostrophes."""
    grid = grid.only([at for at, name in enumerate(grid.names) if name or grid.columns[at].count()])
    if not grid.columns:
        raise InputError(f"{grid.source}: the table is empty.")
    names = [re.sub(_GUARDED, r"\1", "" if re.fullmatch(r"Unnamed: \d+", name) else name) for name in grid.names]
    columns, lines = grid.columns, grid.lines
    if columns[0].has_nulls():
        filled = np.logical_or.reduce([column.is_not_null().to_numpy() for column in columns])
        columns, lines = [column.filter(filled) for column in columns], lines[filled]
    columns = [
        column.str.replace(_GUARDED, "${1}")
        if column.dtype == pl.String and column.str.starts_with("'").any()
        else column
        for column in columns
    ]
    grid = replace(grid, names=names, columns=columns, lines=lines)
    return grid.only(range(1, len(names))) if _has_row_numbers(grid) else grid


def _has_row_numbers(grid: Grid) -> bool:
    """R and pandas number the rows in a nameless first column, before the column of names."""
    if len(grid.names) < 2 or grid.names[0] or not grid.names[1] or not len(grid.lines):
        return False
    numbers, second = grid.text(0).cast(pl.Int64, strict=False), grid.text(1).head(50).drop_nulls()
    if numbers.has_nulls() or all(is_number(cell) or cell in MISSING for cell in second):
        return False
    return numbers[0] in (0, 1) and bool((numbers.diff() == 1).all())
