"""The sample sheet: each sample's condition, time, series, batch and controls."""

import re
from collections.abc import Iterable

import pandas as pd

from dasknet.errors import InputError, listed, suggestion
from dasknet.guards.notes import note
from dasknet.readers.genes.identifiers import match_samples
from dasknet.readers.tables.grid import place
from dasknet.readers.tables.table import check_labels, check_unique, read_table
from dasknet.readers.tables.times import MINUTES, parse_times
from dasknet.sources.source import Source

SAMPLE = ("sample", "sample_id", "sample_name", "samples")
OPTIONAL = (("condition", "conditions"), ("time", "time_point"), "series", "batch", ("control", "is_control"))
FLAGS = dict.fromkeys(("true", "t", "yes", "y", "1"), True) | dict.fromkeys(("false", "f", "no", "n", "0"), False)


def _read_sheet(source: Source) -> pd.DataFrame:
    sheet = read_table(source, optional=[SAMPLE, *OPTIONAL], identifiers=["sample"])
    if "sample" not in sheet:
        if sheet.columns[0] in ("condition", "time", "series", "batch", "control"):
            raise InputError(f"{source}: no column called sample. Its columns are {listed(sheet.columns, 12)}.")
        sheet = sheet.rename(columns={sheet.columns[0]: "sample"})
    check_filled(sheet, "sample", source)
    check_unique(sheet["sample"], "samples", source)
    return sheet


def sample_names(source: Source) -> list[str]:
    """The samples that a sheet lists, for `read_expression(known_samples=...)`."""
    return list(_read_sheet(source)["sample"])


def read_samples(source: Source | None, names: Iterable[str], names_source: object = "the matrix") -> pd.DataFrame:
    """A row for each of the matrix's `names` that the sheet lists, in the matrix's order and indexed by sample.

    Samples that the sheet omits are left out with a note, so select the matrix's columns by the index.

    - `condition`: always there; `all` if the sheet has none, or there is no sheet.
    - `series`, `batch`: text, where given.
    - `time`: floats, where given, NaN for a sample without one. `attrs["minutes"]` says whether times had units.
    - `control`: where given, a tuple of the samples that are this one's controls; empty for a control itself.
    - `is_control`: beside `control`, whether the sample is marked as a control or is some sample's control.
    """
    names = list(names)
    if source is None:
        return pd.DataFrame({"condition": "all"}, pd.Index(names, name="sample"))
    sheet = _read_sheet(source)
    found = match_samples(sheet["sample"], names, source, names_source, partial=True)
    absent, unlisted = list(sheet["sample"][found < 0]), sorted(set(names) - set(sheet["sample"]))
    if absent and unlisted:
        match_samples(sheet["sample"], names, source, names_source)
    if absent:
        note(f"{source}: left out {len(absent):,} samples that {names_source} lacks: {listed(absent)}.")
    if unlisted:
        note(f"Left out {len(unlisted):,} samples of {names_source} that {source} does not list: {listed(unlisted)}.")
    sheet = sheet[found >= 0].iloc[found[found >= 0].argsort()].dropna(axis=1, how="all")

    samples = pd.DataFrame({"condition": "all"}, sheet.index)
    for column in ("condition", "series", "batch"):
        if column in sheet:
            check_filled(sheet, column, source)
            check_labels(sheet[column], source)
            samples[column] = sheet[column]
    clock, unit = time_column(sheet)
    has_units = False
    if clock:
        samples["time"], has_units = parse_times(sheet[clock], source, unit)
    samples.index = pd.Index(sheet["sample"], name="sample")
    if "control" in sheet:
        samples["control"], samples["is_control"] = _controls(sheet["control"], samples, source)
    if unused := [name for name in sheet.columns if name not in ("sample", clock, *samples.columns)]:
        note(f"{source}: only condition, time, series, batch and control are used, not {listed(unused)}.")
    samples.attrs["minutes"] = has_units
    return samples


def check_filled(sheet: pd.DataFrame, column: str, source: Source) -> None:
    for line in sheet.index[sheet[column].isna()][:1]:
        raise InputError(f"{place(source, line)}: the {column} is missing. Fill it in, or remove the row.")


def time_column(sheet: pd.DataFrame) -> tuple[str | None, str | None]:
    """The column of times and the unit in its name, as in `time (h)`."""
    if "time" in sheet:
        return "time", None
    for name in sheet.columns:
        found = re.fullmatch(r"time[\W_]+(?:in )?([a-z]+)\W*", name.casefold())
        if found and found[1] in MINUTES:
            return name, found[1]
    return None, None


def _controls(cells: pd.Series, samples: pd.DataFrame, source: Source) -> tuple[list[tuple[str, ...]], list[bool]]:
    """Flags mark the controls; names give a row's control samples or condition. The nearest of them are used."""
    given = cells.dropna()
    conditions = {str(name): list(rows.index) for name, rows in samples.groupby("condition")}
    named = conditions | {name: [name] for name in samples.index}
    rows = samples.to_dict("index")
    if given.str.casefold().isin(FLAGS).all() and not given.isin(named).all():
        marked = list(samples.index[[FLAGS.get(str(cell).casefold(), False) for cell in cells]])
        traits = ["condition", "batch", "series", "time"]
        controls = [() if name in marked else _nearest(name, marked, rows, traits) for name in samples.index]
        return controls, list(samples.index.isin(marked))

    controls = []
    for name, (line, cell) in zip(samples.index, cells.items(), strict=True):
        parts = [] if pd.isna(cell) else [cell] if cell in named else re.split(r"\s*[,;]\s*", cell)
        for part in parts:
            if part not in named:
                raise InputError(
                    f"{place(source, line)}: the control {part!r} is neither a sample nor a condition of the study."
                    + suggestion(part, named)
                )
        pool = [sample for part in parts for sample in named[part]]
        traits = ["batch", "series", "time"] if any(part in conditions for part in parts) else []
        controls.append(() if name in pool else _nearest(name, pool, rows, traits))
    return controls, list(samples.index.isin({sample for pool in controls for sample in pool}))


def _nearest(name: str, pool: list[str], rows: dict[str, dict[str, object]], traits: list[str]) -> tuple[str, ...]:
    """Narrow the controls to those that share each trait with the sample, wherever some do."""
    for trait in traits:
        pool = [other for other in pool if rows[other].get(trait) == rows[name].get(trait)] or pool
    return tuple(sorted(set(pool)))
