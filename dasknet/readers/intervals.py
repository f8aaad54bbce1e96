"""Peaks and other intervals: BED, bedGraph, narrowPeak, broadPeak, MACS xls, or any table with named columns."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from dasknet.errors import InputError
from dasknet.source import Source

_NAMES = {
    "chrom": ("chrom", "chr", "chromosome", "seqnames", "seqname", "space", "contig"),
    "start": ("start", "chromstart"),
    "end": ("end", "chromend", "stop"),
    "length": ("length", "width"),
    "summit": ("abs_summit", "summit", "peak"),
    "score": ("signalvalue", "fold_enrichment", "score", "signal"),
    "strand": ("strand",),
}
_POSITION = re.compile(r"\d+(\.\d*)?([eE]\+?\d+)?")  # R writes 100000 as 1e+05.


def named_columns(header: Sequence[object]) -> dict[str, int]:
    """Which column holds what, by a header's names; nothing unless it names chrom, start and end."""
    names = [str(name).strip("#\"' ").lower() for name in header]
    found = {role: names.index(name) for role, aliases in _NAMES.items() for name in aliases[::-1] if name in names}
    return found if {"chrom", "start", "end"} <= found.keys() else {}


def is_interval(fields: Sequence[str]) -> bool:
    """Whether a line's fields start with a chromosome and two positions."""
    return len(fields) > 2 and not fields[0].startswith("#") and all(_POSITION.fullmatch(f) for f in fields[1:3])


def _cells(source: Source) -> pd.DataFrame:
    """The file's fields as text, by line number."""
    if source.frame is not None:
        return pd.DataFrame([source.frame.columns, *source.frame.to_numpy(object)]).astype("str")
    with source.open() as file:
        lines = file.read().decode("utf-8-sig", "replace").splitlines()
    return pd.DataFrame([line.split() for line in lines], range(1, len(lines) + 1), dtype="str")


def _bed_columns(numbers: pd.DataFrame) -> dict[str, int]:
    """Which column holds what in a file without a header, by which columns hold numbers."""
    filled = {column for column in numbers if numbers[column].notna().all()}
    columns = {"chrom": 0, "start": 1, "end": 2}
    # BED's thickStart, in the place of a signal value, lies within its interval.
    is_encode = {6, 7, 8} <= filled and not numbers[6].between(numbers[1], numbers[2]).all()
    if is_encode and numbers.shape[1] == 10:
        columns["summit"] = 9
    for column in ([6] if is_encode else []) + [4] + ([3] if numbers.shape[1] == 4 else []):
        if column in filled and (numbers[column] > 0).any():
            return columns | {"score": column}
    return columns


def read_intervals(source: Source) -> pd.DataFrame:
    """The columns chrom, start, end, summit and score, in the file's order. Positions are 0-based and half-open.

    `summit` is a position on the chromosome: the middle, where the file has none. `score` is the signal value, the
    fold enrichment or BED's score, and missing where the file has none.
    """
    cells = _cells(source).dropna(how="all")
    columns: dict[str, int] = {}
    if len(cells):
        for line, row in cells.head(200).iterrows():
            if columns := named_columns(row.tolist()):
                cells = cells.loc[cells.index > line]
                break
            if is_interval(row.dropna().tolist()):
                break
        cells = cells[~cells[0].str.match(r"#|(track|browser)\b")]
        if source.frame is not None and not columns:
            cells = cells.iloc[1:]
    cells = cells.dropna(axis=1, how="all")
    cells = cells.reindex(columns=range(max([2, *cells.columns, *columns.values()]) + 1)).astype("str")
    numbers = cells.apply(pd.to_numeric, errors="coerce").astype(float)
    columns = columns or _bed_columns(numbers)
    chrom, start, end = cells[columns["chrom"]], numbers[columns["start"]], numbers[columns["end"]]
    if (bad := ~((start >= 0) & (end >= start) & (end < 2**62) & chrom.notna())).any():
        text = " ".join(cells[bad].iloc[0].dropna())[:60]
        raise InputError(
            f"{source}, line {bad.idxmax()}: '{text}' is not a chromosome with a start and a later end. "
            "Give a BED, narrowPeak or MACS xls file, or a table with the columns chrom, start and end."
        )
    given = {role: numbers[columns[role]] if role in columns else start * np.nan for role in _NAMES}
    origin = int(len(start) > 0 and (given["length"] == end - start + 1).all())  # MACS and R count from 1.
    start, summit = start - origin, given["summit"] - origin
    if not summit.between(start, end).all():
        summit = start + summit.where(summit.between(0, end - start))
    summit = summit.fillna((start + end) // 2)
    positions = pd.DataFrame({"start": start, "end": end, "summit": summit}).astype(np.int64)
    return pd.concat([chrom.rename("chrom"), positions, given["score"].rename("score")], axis=1).reset_index(drop=True)
