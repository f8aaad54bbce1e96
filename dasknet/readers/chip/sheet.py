"""ChIP-seq samples: a sheet of reads or of peak files, or a ready-made matrix of counts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
import pandas as pd
import polars as pl

from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.numerics.arrays import Floats
from dasknet.numerics.likeness import unlike_columns
from dasknet.readers.chip.intervals import read_regions_table
from dasknet.readers.expression.columns import one_unit_each
from dasknet.readers.expression.samples import time_column
from dasknet.readers.genes.identifiers import match_samples
from dasknet.readers.tables.grid import place
from dasknet.readers.tables.layout import name_key
from dasknet.readers.tables.naming import bare_names
from dasknet.readers.tables.numerals import is_text
from dasknet.readers.tables.roles import called, chosen, doubt, quantities
from dasknet.readers.tables.table import (
    check_filled,
    check_labels,
    check_unique,
    numbers,
    read_sizes,
    read_table,
    without_commented,
)
from dasknet.readers.tables.times import MINUTES, parse_times
from dasknet.readers.tables.vocabulary import ANNOTATION, OF_PEAKS, SAMPLE
from dasknet.sources.source import Source, locate

_OPTIONAL = (
    ("time", "time_point"),
    ("factor", "antibody", "tf"),
    ("condition",),
    ("reads", "bam_reads", "bam"),
    ("control", "bam_control", "input"),
    ("peaks", "peak_file"),
    ("replicate",),
)
_FILES = ("reads", "control", "peaks")
_DIVIDING = ("tissue", "treatment", "cell_line", "cell_type", "genotype")
_ENDINGS = re.compile(r"(?i)(\.(bam|sam|bed|bedpe|tagalign|txt|tsv))?(\.(gz|bgz|bz2|xz|zst))?$")
_UNIT = "|".join(sorted(MINUTES, key=len, reverse=True))
_TIME_IN_NAME = re.compile(rf"(?:^[tx]?|[_ ]t?)(\d+(?:[.,]\d+)? ?(?:{_UNIT})(?=$|[_ .-]))|^t?(\d+(?:\.\d+)?)$")
_UNIT_FIRST = re.compile(r"^(min|hr|hour|day)[._ ]?(\d+(?:\.\d+)?)$")
"""As in min.20, since a name in R cannot start with a digit. A single letter, as in D0, may be a replicate's."""


@dataclass(frozen=True)
class ChipSample:
    """It has `reads`, with any `controls`, or `peaks`, or reads to count in its peaks. Several files are pooled."""

    name: str
    time: float = np.nan
    factor: str | None = None
    condition: str | None = None
    reads: tuple[Source, ...] = ()
    controls: tuple[Source, ...] = ()
    peaks: Source | None = None
    in_minutes: bool = False
    """Whether the time came with a unit."""

    @property
    def group(self) -> tuple[object, ...]:
        """What replicates have in common. A sample with neither a time nor a condition has none."""
        if np.isnan(self.time):
            return (self.factor, self.condition) if self.condition else (self.name,)
        return self.factor, self.condition, self.time


def _in_order(samples: Sequence[ChipSample]) -> list[ChipSample]:
    return sorted(samples, key=lambda sample: (sample.factor or "", np.nan_to_num(sample.time), sample.name))


def samples_of_files(reads: Sequence[Source], controls: Sequence[Source]) -> list[ChipSample]:
    """A sample for each file, named after it, and after its folder too where names repeat."""
    paths = [PurePath(source.location or source.name) for source in reads]
    stems = [_ENDINGS.sub("", path.name, count=1) or path.name for path in paths]
    names = [f"{path.parent.name}_{s}" if stems.count(s) > 1 else s for path, s in zip(paths, stems, strict=True)]
    check_unique(names, "files", Source("--reads"))
    own = [(control,) for control in controls] if len(controls) == len(reads) else [_distinct(controls)] * len(reads)
    rows = zip(names, reads, own, strict=True)
    return _in_order([ChipSample(name, reads=(source,), controls=pooled) for name, source, pooled in rows])


def _distinct(files: Sequence[Source]) -> tuple[Source, ...]:
    return tuple(sorted({file.location: file for file in files}.values(), key=lambda file: file.location))


def _files(rows: pd.DataFrame, column: str, sheet: Source) -> tuple[Source, ...]:
    files = []
    for line, text in rows[column].dropna().items():
        try:
            path = locate(text, str(sheet.path.parent) if sheet.location else ".")
            is_empty = column == "peaks" and path.is_file() and not path.stat().st_size  # A time without peaks.
            files.append(Source(text, str(path)) if is_empty else sheet.beside(text))
        except InputError as error:
            raise InputError(f"{place(sheet, line)}: {error} Paths start from the sheet's folder.") from error
    return _distinct(files)


def _as_samples(sheet: pd.DataFrame, dividing: list[str], source: Source) -> pd.DataFrame:
    """The sheets of nf-core and DiffBind, with a name for each replicate and a file for each control."""
    if (is_control := sheet["sample"].isin(sheet["control"])).any():
        note(f"{source}: used the reads of {listed(sheet['sample'][is_control].unique())} as controls, not as samples.")
        files = sheet[is_control].groupby("sample")["reads"].agg(list)
        sheet = sheet.assign(control=[files.get(own, own) for own in sheet["control"]])[~is_control].explode("control")
    if (several := sheet.groupby("sample")["replicate"].transform("nunique") > 1).any():
        if sheet[["time", "condition"]].isna().all(axis=None):
            sheet = sheet.assign(condition=sheet["sample"])
        sheet = sheet.assign(sample=sheet["sample"].mask(several, sheet["sample"] + "_REP" + sheet["replicate"]))
    for name in ("factor", "condition", *dividing):
        check_labels(sheet[name], source)
        if name in dividing and sheet.groupby(["time", "factor", "condition"], dropna=False)[name].nunique().max() > 1:
            note(f"{source}: samples that differ in {name} are not replicates, so it is part of their condition.")
            sheet["condition"] = ["_".join(row.dropna()) or None for _, row in sheet[["condition", name]].iterrows()]
    return sheet


def _read_fields(source: Source, has_files: bool, apart: Sequence[str]) -> tuple[pd.DataFrame, str | None]:
    """The sheet as text, with all the known columns, and the unit of its times."""
    sheet = read_table(source, required=[SAMPLE], optional=_OPTIONAL, identifiers=["sample"])
    sheet = without_commented(sheet, "sample", source)
    if not has_files:
        sheet = sheet.drop(columns=list(_FILES), errors="ignore")
    elif "reads" not in sheet and "peaks" not in sheet:
        raise doubt(source, f"no column called reads or peaks. Its columns are {listed(sheet.columns, 12)}.", "reads")
    column, unit = time_column(sheet)
    sheet = sheet.rename(columns={column: "time"})
    dividing = [name for name in called(sheet.columns, _DIVIDING) if not called(apart, [name])]
    sheet = sheet.reindex(columns=list(dict.fromkeys([*sheet.columns, *(names[0] for names in _OPTIONAL)])))
    check_filled(sheet, "sample", source)
    sheet = _as_samples(sheet, dividing, source)
    if sheet["time"].notna().any():
        check_filled(sheet, "time", source)
    return sheet, unit


def read_chip_sheet(source: Source) -> list[ChipSample]:
    return read_with_traits(source)[0]


def read_with_traits(
    source: Source, has_files: bool = True, apart: Sequence[str] = (), needs_counts: bool = False
) -> tuple[list[ChipSample], pd.DataFrame]:
    """The samples, by factor, time and name, and their traits as text. Rows with one name are sequencing runs.

    The columns `apart` have a place in the design, so they never become part of the condition.
    """
    sheet, unit = _read_fields(source, has_files, apart)
    if (both := sheet["reads"].notna() & sheet["peaks"].notna()).any():
        use = "counted their reads in them" if needs_counts else "not their reads, which --reference would count"
        note(f"{source}: used the samples' own peaks, and {use}. To call peaks anew, give --columns chip:peaks=")
        sheet = sheet if needs_counts else sheet.assign(reads=sheet["reads"].mask(both))
    traits = sheet.drop(columns=[*_FILES, "factor"]).dropna(axis=1, how="all")
    of_runs = traits.groupby("sample").nunique().max() > 1  # Such as the lane.
    traits = traits.drop(columns=of_runs.index[of_runs]).drop_duplicates("sample")
    sheet["time"], in_minutes = parse_times(sheet["time"], source, unit)
    samples = []
    for name, rows in sheet.groupby("sample"):
        reads, peaks = _files(rows, "reads", source), _files(rows, "peaks", source)
        where = place(source, rows.index[-1])
        if len(rows[["time", "factor", "condition"]].drop_duplicates()) > 1 or len(peaks) > 1:
            raise InputError(f"{where}: several samples are called {name}. Give each its own name.")
        if has_files and not reads and not peaks:
            raise InputError(f"{where}: {name} needs either reads or peaks.")
        if len(reads) > 1:
            note(f"{source}: pooled the {len(reads)} files of reads of {name}.")
        factor, condition = (next(iter(rows[column].dropna()), None) for column in ("factor", "condition"))
        controls = _files(rows, "control", source) if reads else ()
        time, ready = float(rows["time"].iloc[0]), next(iter(peaks), None)
        samples.append(ChipSample(name, time, factor, condition, reads, controls, ready, in_minutes))
    return _in_order(samples), traits


def _samples_of_columns(table: pd.DataFrame, source: Source) -> list[ChipSample]:
    others = list(table.columns)
    values = [name for name in others if name_key(name) not in (*ANNOTATION, *OF_PEAKS) and not re.match("Conc_", name)]
    values = [name for name in values if not is_text(pl.Series(table[name]))]
    values = list(one_unit_each(quantities(table[values].head(200).apply(pd.to_numeric, errors="coerce"))))
    spelt = {name: _UNIT_FIRST.sub(r"\2\1", name.casefold()) for name in others}
    found = {name: match[1] or match[2] for name in others if (match := _TIME_IN_NAME.search(spelt[name]))}
    names = chosen(source, "values", others) or [name for name in values if name in found] or values
    if not names:
        raise InputError(f"{source}: no columns of counts. It needs chrom, start, end, then a column for each time.")
    times, in_minutes = parse_times(pd.Series([found.get(name) for name in names], [1] * len(names)), source)
    return _in_order([ChipSample(n, float(t), in_minutes=in_minutes) for n, t in zip(names, times, strict=True)])


def read_peak_matrix(
    source: Source, described: Sequence[ChipSample] = ()
) -> tuple[pd.DataFrame, list[ChipSample], Floats]:
    """The peaks as `read_intervals` gives them, the samples by time, and their counts (peaks x samples).

    The columns are those of the `described` samples. Without any, a column's name is its time, or holds a time with a
    unit, as `ER_45min_rep1` does.
    """
    peaks, table = read_regions_table(source)
    others = list(table.columns)
    if described:
        bare = bare_names(others, [sample.name for sample in described])
        spelt = [bare.get(name, name) for name in others] if len({*bare.values()}) == len(bare) else others
        found = match_samples([sample.name for sample in described], spelt, "--samples", source)
        if (found < 0).any():
            absent = listed(sample.name for sample, at in zip(described, found, strict=True) if at < 0)
            raise InputError(f"{source} has no column for {absent} of --samples. Its columns are {listed(others, 12)}.")
        samples, names = list(described), [others[at] for at in found]
    else:
        samples = _samples_of_columns(table, source)
        names = [sample.name for sample in samples]
    if unused := [name for name in others if name not in names]:
        what = "--samples does not list" if described else "are not the counts of a time"
        note(f"{source}: left out columns that {what}: {listed(unused)}.")
    counts = np.column_stack([numbers(table, name, source) for name in names])
    if not (described or source.columns) and (is_odd := unlike_columns(counts)[1]).any():
        raise doubt(source, f"{listed(np.array(names)[is_odd])} may not be samples: the others are unlike.", "values")
    for row, column in np.argwhere(counts < 0)[:1]:
        where = place(source, table.index[row], names[column])
        raise InputError(f"{where}: {counts[row, column]:g} is negative. Give counts, not logarithms or differences.")
    if (incomplete := np.isnan(counts).any(axis=1)).all():
        raise InputError(f"{source}: every peak has a missing count. Fill them in, or remove the empty columns.")
    if incomplete.any():
        note(f"{source}: left out {incomplete.sum():,} peaks with a missing count.")
    return peaks[~incomplete].reset_index(drop=True), samples, counts[~incomplete]


def read_library_sizes(source: Source, samples: Sequence[str]) -> Floats:
    """The total reads of each of `samples`, from a table's first two columns."""
    sizes = read_sizes(source, "libraries", samples)
    if absent := [name for name in samples if name not in sizes]:
        raise InputError(f"{source}: it needs a row with a name and a number of reads for {listed(absent)}.")
    return np.asarray(sizes[list(samples)])
