"""Peaks and other intervals: BED, bedGraph, narrowPeak, broadPeak, MACS xls, or any table with named columns."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import polars as pl

from dasknet.errors import InputError
from dasknet.numerics.arrays import Floats
from dasknet.readers.tables.grid import place
from dasknet.readers.tables.numerals import is_text
from dasknet.readers.tables.roles import find_roles
from dasknet.readers.tables.table import find_name, numbers, read_table
from dasknet.readers.tables.text import first_bytes
from dasknet.sources.source import Source

COLUMNS = {
    "chrom": ("chrom", "chr", "chromosome", "seqnames", "seqname", "space", "contig"),
    "start": ("start", "chromStart"),
    "end": ("end", "chromEnd", "stop"),
    "length": ("length", "width"),
    "summit": ("abs_summit", "summit", "peak"),
    "score": ("signalValue", "fold_enrichment", "score", "signal", "Normalized Tag Count", "Peak Score"),
    "strand": ("strand",),
}
NO_RECORD = r"\s*(#|(track|browser)\b|$)"
HEAD_LINES = 200
_POSITION = r"\d+(\.\d*)?([eE]\+?\d+)?"  # R writes 100000 as 1e+05.
_GROUPED = "[1-9][0-9]{0,2}([,.' \u00a0][0-9]{3})+"


def named_columns(header: Sequence[str]) -> dict[str, int]:
    """Which column holds what, by a header's names; nothing unless it names chrom, start and end."""
    found = {role: header.index(name) for role, aliases in COLUMNS.items() if (name := find_name(header, aliases))}
    if find_name(header, COLUMNS["summit"]) == find_name(header, ["peak"]) and not find_name(header, ["signalValue"]):
        found.pop("summit", None)  # Outside narrowPeak, a column of this name numbers the peaks.
    return found if {"chrom", "start", "end"} <= found.keys() else {}


def is_interval(fields: Sequence[str]) -> bool:
    """Whether a line's fields start with a chromosome and two positions."""
    return len(fields) > 2 and all(re.fullmatch(_POSITION, field) for field in fields[1:3])


def _holds_nothing(source: Source) -> bool:
    """A sample without peaks: no bytes, no rows, or only comments and track lines."""
    if source.frame is not None or not source.size:
        return source.frame is None or source.frame.empty
    head = first_bytes(source, 1 << 16)
    return len(head) < 1 << 16 and all(re.match(NO_RECORD, line) for line in head.decode("latin-1").splitlines())


def _is_numeric(fields: pd.Series) -> bool:
    return bool(fields.notna().any()) and not is_text(pl.Series(fields))


def _positions(fields: pd.Series) -> Floats:
    """Missing where a field is no number. Positions are whole, so a mark in one can only set off thousands."""
    plain = fields.mask(fields.str.fullmatch(_GROUPED), fields.str.replace(r"\D", "", regex=True))
    return np.asarray(pl.Series(plain).cast(pl.Float64, strict=False).to_numpy())


def _bed_columns(table: pd.DataFrame, source: Source) -> dict[str, str]:
    """Which column holds what in a file without a header, by which columns hold numbers."""
    names = list(table.columns)
    columns = dict(zip(("chrom", "start", "end"), names, strict=False))
    numeric = {at for at, name in enumerate(names[:10]) if _is_numeric(table[name])}
    is_encode = {6, 7, 8} <= numeric
    if is_encode:  # BED's thickStart, in the place of a signal value, lies within its interval or is 0.
        start, end = _positions(table[names[1]]), _positions(table[names[2]])
        signal = numbers(table, names[6], source)
        within = (start <= signal) & (signal <= end)
        is_encode = within.sum() <= (~within & (signal != 0)).sum()
    if is_encode and len(names) == 10:
        columns["summit"] = names[9]
    for at in ([6] if is_encode else []) + [4] + ([3] if len(names) == 4 else []):
        if at in numeric and (numbers(table, names[at], source) > 0).any():
            return columns | {"score": names[at]}
    return columns


def to_intervals(table: pd.DataFrame, columns: Mapping[str, str], source: Source) -> pd.DataFrame:
    """Checked intervals from the rows of `read_table`, where `columns` says which holds chrom, start, end and so on."""
    nothing = np.full(len(table), np.nan)
    start, end = (_positions(table[columns[side]]) if side in columns else nothing for side in ("start", "end"))
    length, summit, score = (
        numbers(table, columns[role], source) if role in columns and _is_numeric(table[columns[role]]) else nothing
        for role in ("length", "summit", "score")
    )
    chrom = table[columns["chrom"]]
    is_named = chrom.notna() & ~chrom.str.fullmatch("total|sum", case=False)
    is_whole = (start == np.floor(start)) & (end == np.floor(end))
    for row in np.flatnonzero(~(is_whole & (start >= 0) & (end >= start) & (end < 2**40) & is_named))[:1]:
        raise InputError(
            f"{place(source, table.index[row])}: '{' '.join(table.iloc[row].dropna())[:60]}' is not a chromosome with "
            "a start and a later end. Give a BED, narrowPeak or MACS xls file, or name columns chrom, start and end."
        )
    is_homer = table.columns.str.contains(r"^PeakID|\(cmd=|(?i:focus.?ratio|find.?peaks)").any()
    origin = int(
        is_homer or (length == end - start + 1).sum() > (length == end - start).sum()
    )  # These, MACS and R count from 1.
    start, summit = start - origin, summit - origin
    if ((summit >= 0) & (summit <= end - start)).sum() > ((start <= summit) & (summit <= end)).sum():
        summit = summit + start
    summit = np.where((start <= summit) & (summit <= end), summit, (start + end) // 2)
    positions = {"start": start.astype(np.int64), "end": end.astype(np.int64), "summit": summit.astype(np.int64)}
    return pd.DataFrame({"chrom": chrom.reset_index(drop=True), **positions, "score": score})


def read_intervals(source: Source) -> pd.DataFrame:
    """The columns chrom, start, end, summit and score, in the file's order. Positions are 0-based and half-open.

    `summit` is a position on the chromosome: the middle, where the file has none. `score` is the signal value, the
    fold enrichment or BED's score, and missing where the file has none.
    """
    if _holds_nothing(source):
        return to_intervals(pd.DataFrame({"chrom": []}, dtype="str"), {"chrom": "chrom"}, source)
    if source.columns:
        table = read_table(source, header=not all(name.isdecimal() for _, name in source.columns))
        by_place = dict(zip(("chrom", "start", "end"), table.columns, strict=False))
        return to_intervals(table, by_place | find_roles(source, list(table.columns), COLUMNS), source)
    table = read_table(source, header=False)
    table = table[~table.iloc[:, 0].fillna("?").str.match(NO_RECORD)]
    found = named_columns(list(table.columns))
    for at, fields in enumerate([] if found else table.head(HEAD_LINES).fillna("").to_numpy().tolist()):
        if (found := named_columns(fields)) or is_interval(fields):
            table = table.iloc[at + bool(found) :]
            table.columns = [f"{name} ({at})" for at, name in enumerate(fields, 1)] if found else table.columns
            break
    if found:
        return to_intervals(table, {role: table.columns[at] for role, at in found.items()}, source)
    if len(table):
        table = table.loc[:, : table.dropna(axis=1, how="all").columns[-1]]
    return to_intervals(table, _bed_columns(table, source), source)
