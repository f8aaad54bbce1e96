"""The body of a delimited text file as columns. Regular lines go through polars, and the rest row by row."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from dasknet import limits
from dasknet.arrays import Integers
from dasknet.errors import InputError
from dasknet.readers.dialect import Row, find_separator, head_of, pieces, split_rows
from dasknet.readers.layout import Layout, numeric_columns
from dasknet.readers.numerals import NO_NUMBER, is_plain
from dasknet.readers.text import read_text
from dasknet.source import Source

PIECE_CHARACTERS = 1 << 24
GEO_FOOTER = "\n!series_matrix_table_end"

type Precision = type[np.float32] | type[np.float64]


class Cells(NamedTuple):
    frame: pl.DataFrame
    lines: Integers
    short_lines: list[int]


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
    sample = layout.body[: max(5, 10_000 // width)]
    typed = []
    if floats and len(text) > len(head) + 1 and is_plain([cell for row in sample for cell in row.cells[1:]]):
        typed = [str(column) for column in numeric_columns(sample) if 0 < column < width]
    blocks = []
    for piece in pieces(text, len(head) - len(head.split("\n", line - 1)[-1]), PIECE_CHARACTERS):
        count = piece.count("\n") + 1
        limits.CELLS.check((line + count) * width, source)
        block = _from_piece(piece.rstrip("\n").removesuffix(GEO_FOOTER), line, separator, width, typed, source)
        if floats is np.float32:
            block = block._replace(frame=block.frame.cast({pl.Float64: pl.Float32}))
        blocks.append(block)
        line += count
    del text
    frames, lines, short = zip(*blocks, strict=True)
    frame = pl.concat(frames, how="vertical_relaxed", rechunk=False)
    return layout, Cells(frame, np.concatenate(lines), [line for block in short for line in block]), separator


def _from_piece(piece: str, line: int, separator: str, width: int, typed: list[str], source: Source) -> Cells:
    count = piece.count("\n") + 1
    texts: dict[str, type[pl.DataType]] = {str(column): pl.String for column in range(width)}
    if _is_regular(piece, separator, count * (width - 1)):
        for schema in (texts | dict.fromkeys(typed, pl.Float64), texts):
            frame = _parsed(piece, separator, schema)
            if frame is not None and frame.height == count and not frame["0"].str.contains("^[#!`]").any():
                return Cells(_as_floats(frame, typed), np.arange(line, line + count), [])
    cells = from_rows(split_rows(piece, separator, source, line), width, source)
    return cells._replace(frame=_as_floats(cells.frame, typed))


def _is_regular(piece: str, separator: str, separators: int) -> bool:
    """Whether quotes only wrap whole cells, and no line is short, which polars would pad without a word."""
    if '"' in piece:
        piece = re.sub(rf'"(?<![^\n{separator}]")[^"\n]*"(?![^\n{separator}])', "q", piece)
    return piece.count(separator) == separators and '"' not in piece


def _parsed(piece: str, separator: str, schema: dict[str, type[pl.DataType]]) -> pl.DataFrame | None:
    missing = {name: "NA" for name, kind in schema.items() if kind == pl.Float64}
    try:
        frame = pl.read_csv(piece.encode(), has_header=False, separator=separator, schema=schema, null_values=missing)
    except pl.exceptions.PolarsError:
        return None
    return frame.with_columns(pl.col(pl.String).str.strip_chars().replace("", None))


def _as_floats(frame: pl.DataFrame, typed: list[str]) -> pl.DataFrame:
    """If one of the columns holds anything but plain numbers, they all stay text, to be judged together."""
    if not typed or frame[typed[0]].dtype != pl.String:
        return frame
    try:
        return frame.with_columns(pl.col(typed).replace(list(NO_NUMBER), None).cast(pl.Float64))
    except pl.exceptions.InvalidOperationError:
        return frame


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
