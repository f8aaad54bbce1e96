"""Peaks and other intervals: BED, bedGraph, narrowPeak, broadPeak, MACS xls, SEACR, or any table with named columns."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import polars as pl

from dasknet.errors import InputError, listed
from dasknet.numerics.arrays import Floats
from dasknet.readers.tables.grid import place, read_grid
from dasknet.readers.tables.numerals import is_number, is_text
from dasknet.readers.tables.roles import called, doubt, find_roles, say
from dasknet.readers.tables.table import as_table, check_unique, numbers
from dasknet.readers.tables.text import first_bytes
from dasknet.readers.tables.vocabulary import ONE_BASED
from dasknet.sources.source import Source

COLUMNS = {
    "chrom": ("chrom", "chr", "chromosome", "seqnames", "seqname", "space", "contig"),
    "start": ("start", "chromStart"),
    "end": ("end", "chromEnd", "stop"),
    "length": ("length", "width"),
    "summit": ("abs_summit", "summit"),
    "score": ("signalValue", "fold_enrichment", "score", "signal", "Normalized Tag Count", "Peak Score"),
    "strand": ("strand",),
}
NO_RECORD = r"\s*(#|(track|browser)\b|$)"
PLACE = ("chrom", "start", "end")
_LOCUS = r"^(?P<chrom>\S+?)[:_-](?P<start>\d+)[-_](?P<end>\d+)$"
_POSITION = r"\d+(\.\d*)?([eE]\+?\d+)?"  # R writes 100000 as 1e+05.
_GROUPED = "[1-9][0-9]{0,2}([,.' \u00a0][0-9]{3})+"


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


def positions_of(fields: pd.Series) -> Floats:
    """Missing where a field is no number. Positions are whole, so a mark in one can only set off thousands."""
    text = pl.Series(fields).cast(pl.String).str.normalize("NFKC")
    plain = text.str.replace_all(r"\D", "").zip_with(text.str.contains(f"^{_GROUPED}$"), text)
    return np.asarray(plain.cast(pl.Float64, strict=False).to_numpy())


def read_located(
    source: Source, aliases: Mapping[str, Sequence[str]] = COLUMNS, header: bool = False
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The fields of a table of places on the genome, and the column of each role that its header or the user names."""
    header |= any(name and not name.isdecimal() for _, name in source.columns)
    grid = read_grid(source, header, [alias for own in aliases.values() for alias in own])
    last = [str(own[-1]) for own in grid.columns[:3] if len(own)]
    is_locus = grid.text(0).head(10).str.contains(_LOCUS)
    has_loci = is_locus.any() and not called(grid.names, aliases["start"]) and (header or not is_interval(last))
    grid = read_grid(source) if has_loci and not is_locus[0] else grid
    check_unique(grid.labels if header else (), "columns", source)
    table = as_table(grid).loc[lambda own: ~own.iloc[:, 0].fillna("?").str.match(NO_RECORD)]
    if has_loci:
        table = pd.concat([table.iloc[:, 0].str.extract(_LOCUS), table.iloc[:, 1:]], axis=1)
    elif len(table) and not any(grid.names):  # Lines of words above the places are a header of unknown names.
        table = table.iloc[table.head(30).map(lambda field: is_number(str(field))).any(axis=1).argmax() :]
    columns = find_roles(source, list(table.columns), aliases)
    say(source, **{role: [name] for role, name in columns.items() if role not in (*PLACE, "length")})
    return table, columns


def _bed_columns(table: pd.DataFrame, source: Source) -> dict[str, str]:
    """Which column holds what in a file without a header, by which columns hold numbers."""
    names = list(table.columns)
    columns = dict(zip(PLACE, names, strict=False))
    if len(names) == 6 and table[names[5]].str.match(_LOCUS).all():  # SEACR: total and highest signal, and where.
        return columns | {"score": names[3], "summit": names[5]}
    if len(names) > 5 and table[names[4]].isin([*"+-."]).all() and _is_numeric(table[names[5]]):
        names.insert(3, names[0])  # The strand comes early where the peaks' names were empty.
    numeric = {at for at, name in enumerate(names[:10]) if _is_numeric(table[name])}
    is_encode = {6, 7, 8} <= numeric
    if is_encode:  # BED's thickStart, in the place of a signal value, lies within its interval or is 0.
        start, end = positions_of(table[names[1]]), positions_of(table[names[2]])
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
    start, end = (positions_of(table[columns[side]]) if side in columns else nothing for side in ("start", "end"))
    length, summit, score = (
        numbers(table, columns[role], source) if role in columns and _is_numeric(table[columns[role]]) else nothing
        for role in ("length", "summit", "score")
    )
    if "summit" in columns and summit is nothing:
        highest = table[columns["summit"]].str.extract(_LOCUS)
        summit = (positions_of(highest["start"]) + positions_of(highest["end"])) // 2
    chrom = table[columns["chrom"]]
    is_whole = (start == np.floor(start)) & (end == np.floor(end))
    for row in np.flatnonzero(~(is_whole & (start >= 0) & (end >= start) & (end < 2**40) & chrom.notna()))[:1]:
        raise InputError(
            f"{place(source, table.index[row])}: '{' '.join(table.iloc[row].dropna())[:60]}' is not a chromosome with "
            "a start and a later end. Give a BED, narrowPeak or MACS xls file, or name columns chrom, start and end."
        )
    from_one = (length == end - start + 1).sum() - (length == end - start).sum()  # As MACS and R count.
    origin = int(from_one > 0 if from_one else table.columns.str.contains(ONE_BASED).any())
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
    table, columns = read_located(source)
    if called(table.columns, ["signalValue"]):  # Outside narrowPeak, a column called peak numbers the peaks.
        columns = find_roles(source, list(table.columns), {"summit": ["peak"]}) | columns
    return to_intervals(table, columns if columns.keys() >= {*PLACE} else _bed_columns(table, source) | columns, source)


def read_regions_table(source: Source) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A table with a header as its intervals, and the fields of its other columns."""
    table, columns = read_located(source, {role: COLUMNS[role] for role in (*PLACE, "length")}, header=True)
    for role in (role for role in PLACE if role not in columns):
        raise doubt(source, f"no column called {role}. Its columns are {listed(table.columns, 12)}.", role)
    if table.empty:
        raise InputError(f"{source}: the table has a header but no rows.")
    return to_intervals(table, columns, source), table.drop(columns=[columns[role] for role in PLACE])
