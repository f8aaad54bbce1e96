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


class Body(NamedTuple):
    frame: pl.DataFrame
    lines: Integers
    short_lines: list[int]


class _Schema(NamedTuple):
    separator: str
    width: int
    typed: list[str]
    """The columns whose first rows hold plain numbers."""
    decimal_mark: str
    floats: type[pl.DataType]


def read_delimited(
    source: Source, lay_out: Callable[[list[Row]], Layout], floats: Precision | None
) -> tuple[Layout, Body, str]:
    """The header, the fields below it, and the separator."""
    text = read_text(source)
    head = head_of(text)
    separator = find_separator(head)
    layout = lay_out(split_rows(head, separator, source))
    if not layout.body:
        return layout, from_rows([], len(layout.names), source), separator
    if not any(layout.names) and len(head) < len(text) < PIECE_CHARACTERS:
        widest = max(len(row.fields) for row in split_rows(text, separator, source) if not row.is_comment)
        layout = replace(layout, names=[""] * widest)

    width, line = len(layout.names), layout.body[0].line
    sample = layout.body[: max(3, 10_000 // width)]
    mark = plain_mark(pl.Series([field for row in sample for field in row.fields[1:]], dtype=pl.String))
    is_typed = floats and mark and len(text) > len(head) + 1
    typed = [str(column) for column in numeric_columns(sample) if 0 < column < width] if is_typed else []
    schema = _Schema(separator, width, typed, mark or ".", pl.Float32 if floats is np.float32 else pl.Float64)
    blocks = []
    start = len(head) - len(head.split("\n", line - 1)[-1])
    for piece in pieces(text, start, PIECE_CHARACTERS * (1 + width // PIECE_COLUMNS)):
        count = _count(content := piece.encode(), "\n") + 1
        limits.CELLS.check((line + count) * width, source)
        blocks.append(_from_piece(piece, content, line, count, schema, source))
        line += count
    del text
    return layout, _joined(blocks, schema), separator


def _count(content: bytes, char: str) -> int:
    """Several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord(char)))


def _from_piece(piece: str, content: bytes, line: int, count: int, schema: _Schema, source: Source) -> Body:
    if len(body := piece.rstrip("\n").removesuffix(GEO_FOOTER)) < len(piece):
        piece, content, count = body, body.encode(), count - piece.count("\n", len(body))
    has_comments = any(char in piece for char in "#!`")
    if _is_regular(content, schema.separator, count * (schema.width - 1)):
        for typed in (schema.typed, []):
            frame = _parsed(content, schema._replace(typed=typed))
            if (
                frame is not None
                and frame.height == count
                and not (has_comments and frame["0"].str.contains("^[#!`]").any())
            ):
                return Body(frame if typed else _as_floats(frame, schema), np.arange(line, line + count), [])
    rows = from_rows(split_rows(piece, schema.separator, source, line), schema.width, source)
    return rows._replace(frame=_as_floats(rows.frame, schema))


def _is_regular(content: bytes, separator: str, separators: int) -> bool:
    """Whether quotes only wrap whole fields, and no line is short, which polars would pad without a word."""
    if b'"' in content:
        content = re.sub(rf'"(?<![^\n{separator}]")[^"\n]*"(?![^\n{separator}])'.encode(), b"q", content)
    return _count(content, separator) == separators and b'"' not in content


def _parsed(content: bytes, schema: _Schema) -> pl.DataFrame | None:
    if schema.typed and schema.decimal_mark == ",":
        return None  # With decimal commas polars reads points as decimal too, though they may set off thousands.
    typed = set(schema.typed)
    types = {name: schema.floats if name in typed else pl.String for name in map(str, range(schema.width))}
    missing = dict.fromkeys(schema.typed, "NA") if b"N" in content else None
    try:
        frame = pl.read_csv(content, has_header=False, separator=schema.separator, schema=types, null_values=missing)
    except pl.exceptions.PolarsError:
        return None
    if content.isascii() and not any(ord(char) in content for char in ' "\t' if char != schema.separator):
        return frame
    return frame.with_columns(pl.col(pl.String).str.strip_chars().replace("", None))


def _as_floats(frame: pl.DataFrame, schema: _Schema) -> pl.DataFrame:
    """A column that holds anything but plain numbers stays text, for its reader to judge."""
    if not schema.typed:
        return frame
    fields = pl.col(schema.typed)
    plain = fields if schema.decimal_mark == "." else fields.str.replace_many([",", "."], [".", "?"])
    values = frame.select(plain.cast(schema.floats, strict=False))
    return frame.with_columns(
        column
        for column, text in zip(values, frame.select(fields), strict=True)
        if column.null_count() == text.null_count() or not faults(text, column).any()
    )


def _joined(blocks: list[Body], schema: _Schema) -> Body:
    frames, lines, short = zip(*blocks, strict=True)
    texts = {name for frame in frames for name in frame.select(pl.col(pl.String)).columns}
    as_written = (selectors.by_name(texts) & selectors.float()).cast(pl.String).str.strip_suffix(".0")
    as_written = as_written.str.replace(".", schema.decimal_mark, literal=True)
    frame = pl.concat([own.with_columns(as_written) for own in frames], rechunk=False)
    return Body(frame, np.concatenate(lines), [line for block in short for line in block])


def from_rows(rows: list[Row], width: int, source: Source) -> Body:
    """Rows as columns of text, without comments and padded to `width`."""
    rows = [row for row in rows if row.is_record(width)]
    fields: list[str] = []
    for row in rows:
        if any(row.fields[width:]):
            raise InputError(
                f"{source}, line {row.line}: {len(row.fields)} fields, but the header has {width}. "
                "Remove the extra fields, or quote text that holds the separator."
            )
        fields += row.fields[:width] + [""] * (width - len(row.fields))
    flat = pl.Series(fields, dtype=pl.String).replace("", None)
    frame = pl.DataFrame({str(column): flat.gather_every(width, column) for column in range(width)})
    return Body(frame, np.array([row.line for row in rows], int), [row.line for row in rows if len(row.fields) < width])
