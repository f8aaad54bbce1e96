"""The body of a delimited text file as columns. Regular lines go through polars, and the rest row by row."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from polars import selectors

from dasknet.errors import InputError
from dasknet.guards import limits
from dasknet.numerics.arrays import Integers
from dasknet.readers.tables.dialect import Row, find_separator, head_of, pieces, split_rows
from dasknet.readers.tables.layout import Layout, numeric_columns
from dasknet.readers.tables.numerals import faults, plain_mark
from dasknet.readers.tables.text import read_text
from dasknet.sources.source import Source

PIECE_CHARACTERS = 1 << 24
PIECE_COLUMNS = 8000  # Each column of each piece has a cost, so wide tables are cut into fewer pieces.
GEO_FOOTER = "\n!series_matrix_table_end"

type Precision = type[np.float32] | type[np.float64]


class Cells(NamedTuple):
    frame: pl.DataFrame
    lines: Integers
    short_lines: list[int]


class _Form(NamedTuple):
    separator: str
    width: int
    typed: list[str]
    """The columns whose first rows hold plain numbers."""
    mark: str
    floats: type[pl.DataType]


def read_delimited(
    source: Source, lay_out: Callable[[list[Row]], Layout], floats: Precision | None
) -> tuple[Layout, Cells, str]:
    """The header, the cells below it, and the separator."""
    text = read_text(source)
    head = head_of(text)
    separator = find_separator(head)
    layout = lay_out(split_rows(head, separator, source))
    if not layout.body:
        return layout, from_rows([], len(layout.names), source), separator
    if not any(layout.names) and len(head) < len(text) < PIECE_CHARACTERS:
        widest = max(len(row.cells) for row in split_rows(text, separator, source) if not row.is_comment)
        layout = replace(layout, names=[""] * widest)

    width, line = len(layout.names), layout.body[0].line
    sample = layout.body[: max(3, 10_000 // width)]
    mark = plain_mark([cell for row in sample for cell in row.cells[1:]])
    is_typed = floats and mark and len(text) > len(head) + 1
    typed = [str(column) for column in numeric_columns(sample) if 0 < column < width] if is_typed else []
    form = _Form(separator, width, typed, mark or ".", pl.Float32 if floats is np.float32 else pl.Float64)
    blocks = []
    start = len(head) - len(head.split("\n", line - 1)[-1])
    for piece in pieces(text, start, PIECE_CHARACTERS * (1 + width // PIECE_COLUMNS)):
        count = piece.count("\n") + 1
        limits.CELLS.check((line + count) * width, source)
        blocks.append(_from_piece(piece, line, count, form, source))
        line += count
    del text
    return layout, _joined(blocks, form), separator


def _from_piece(piece: str, line: int, count: int, form: _Form, source: Source) -> Cells:
    body = piece.rstrip("\n").removesuffix(GEO_FOOTER)
    piece, count = body, count - piece.count("\n", len(body))
    has_marks = any(mark in piece for mark in "#!`")
    if _is_regular(piece, form.separator, count * (form.width - 1)):
        for typed in (form.typed, []):
            frame = _parsed(piece, form._replace(typed=typed))
            if (
                frame is not None
                and frame.height == count
                and not (has_marks and frame["0"].str.contains("^[#!`]").any())
            ):
                return Cells(frame if typed else _as_floats(frame, form), np.arange(line, line + count), [])
    cells = from_rows(split_rows(piece, form.separator, source, line), form.width, source)
    return cells._replace(frame=_as_floats(cells.frame, form))


def _is_regular(piece: str, separator: str, separators: int) -> bool:
    """Whether quotes only wrap whole cells, and no line is short, which polars would pad without a word."""
    if '"' in piece:
        piece = re.sub(rf'"(?<![^\n{separator}]")[^"\n]*"(?![^\n{separator}])', "q", piece)
    return piece.count(separator) == separators and '"' not in piece


def _parsed(piece: str, form: _Form) -> pl.DataFrame | None:
    if form.typed and form.mark == ",":
        return None  # With decimal commas polars reads points as decimal too, though they may set off thousands.
    typed = set(form.typed)
    schema = {name: form.floats if name in typed else pl.String for name in map(str, range(form.width))}
    missing = dict.fromkeys(form.typed, "NA") if "N" in piece else None
    try:
        frame = pl.read_csv(
            piece.encode(), has_header=False, separator=form.separator, schema=schema, null_values=missing
        )
    except pl.exceptions.PolarsError:
        return None
    if piece.isascii() and not any(mark in piece for mark in ' "\t' if mark != form.separator):
        return frame
    return frame.with_columns(pl.col(pl.String).str.strip_chars().replace("", None))


def _as_floats(frame: pl.DataFrame, form: _Form) -> pl.DataFrame:
    """A column that holds anything but plain numbers stays text, for its reader to judge."""
    if not form.typed:
        return frame
    cells = pl.col(form.typed)
    plain = cells if form.mark == "." else cells.str.replace_many([",", "."], [".", "?"])
    values = frame.select(plain.cast(form.floats, strict=False))
    return frame.with_columns(
        column
        for column, text in zip(values, frame.select(cells), strict=True)
        if column.null_count() == text.null_count() or not faults(text, column).any()
    )


def _joined(blocks: list[Cells], form: _Form) -> Cells:
    frames, lines, short = zip(*blocks, strict=True)
    texts = {name for frame in frames for name, kind in frame.schema.items() if kind == pl.String}
    as_written = (selectors.by_name(texts) & selectors.float()).cast(pl.String).str.strip_suffix(".0")
    as_written = as_written.str.replace(".", form.mark, literal=True)
    frame = pl.concat([frame.with_columns(as_written) for frame in frames], rechunk=False)
    return Cells(frame, np.concatenate(lines), [line for block in short for line in block])


def from_rows(rows: list[Row], width: int, source: Source) -> Cells:
    """Rows as columns of text, without comments and padded to `width`."""
    rows = [row for row in rows if not row.is_comment]
    cells: list[str] = []
    for row in rows:
        if any(row.cells[width:]):
            raise InputError(
                f"{source}, line {row.line}: {len(row.cells)} cells, but the header has {width}. "
                "Remove the extra cells, or quote text that holds the separator."
            )
        cells += row.cells[:width] + [""] * (width - len(row.cells))
    flat = pl.Series(cells, dtype=pl.String).replace("", None)
    frame = pl.DataFrame({str(column): flat.gather_every(width, column) for column in range(width)})
    return Cells(frame, np.array([row.line for row in rows], int), [row.line for row in rows if len(row.cells) < width])
