"""The sample sheet: each sample's condition, time, series, controls, and traits to adjust for."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import pandas as pd

from dasknet.errors import InputError, listed, suggestion
from dasknet.guards.notes import note
from dasknet.readers.genes.identifiers import match_samples
from dasknet.readers.tables.grid import place, read_grid
from dasknet.readers.tables.naming import best_samples
from dasknet.readers.tables.roles import called, doubt, say
from dasknet.readers.tables.table import (
    asked_column,
    check_filled,
    check_labels,
    check_unique,
    numbers,
    read_table,
    without_commented,
)
from dasknet.readers.tables.times import MINUTES, parse_times
from dasknet.readers.tables.vocabulary import SAMPLE
from dasknet.sources.source import Source

OPTIONAL = (("condition", "conditions"), ("time", "time_point"), "series", "batch", ("control", "is_control"))
FLAGS = dict.fromkeys(("true", "t", "yes", "y", "1"), True) | dict.fromkeys(("false", "f", "no", "n", "0"), False)
_REPLACED = "condition in the sheet"
_LABELS = re.compile(
    r"^(donor|patient|subject|individual|participant|animal|mouse|litter|cage|pair|block|rep(licate)?|clone"
    r"|(cell.?)?line|lane|run|plate|flow.?cell|site|cent(er|re))s?([\W_]?(no|number))?$|batch|(^|[\W_])id$|(?-i:ID)$",
    re.IGNORECASE,
)


def _read_sheet(source: Source, names: Collection[str] = ()) -> tuple[pd.DataFrame, list[str]]:
    """The sheet, and the columns that may name the samples: that called so, the first, and any without repeats."""
    grid = read_grid(source, known=(known := [*SAMPLE, "condition", "time"]))
    is_row = grid.names[0] in names or any((grid[name] == name).any() for name in grid.labels)
    has_header = not is_row or bool(called(grid.names, known))
    if not has_header and not source.columns:
        if len(grid.names) > 2:
            raise doubt(source, "no header says which column, by number, holds what.", "condition")
        source = replace(source, columns=(("sample", "1"), ("condition", "2"))[: len(grid.names)])
    sheet = read_table(source, optional=[SAMPLE, *OPTIONAL], header=has_header, identifiers=["sample"])
    free = [name for name in sheet.columns if name not in ("condition", "time", "series", "batch", "control")]
    naming = ["sample"] if "sample" in sheet else [name for name in free if name == sheet.columns[0]]
    if "sample" not in dict(source.columns):
        naming += [name for name in free if sheet[name].is_unique and not sheet[name].str.fullmatch(r"\d\d?").all()]
    if not naming:
        raise doubt(source, f"no column called sample. Its columns are {listed(sheet.columns, 12)}.", "sample")
    return sheet, list(dict.fromkeys(naming))


def sample_names(source: Source) -> list[str]:
    """Whatever may be a sample's name in a sheet, for `read_expression(known_samples=...)`."""
    sheet, naming = _read_sheet(source)
    return list(sheet[naming].melt()["value"].dropna().unique())


def _rows_of(names: list[str], source: Source, used: Sequence[str]) -> pd.DataFrame:
    """The sheet by the column that best matches the matrix's `names`. A sample's lanes, which agree, become one row."""
    sheet, naming = _read_sheet(source, names)
    best, spelt = best_samples(sheet[naming], names)
    say(source, sample=[best])
    sheet = sheet.drop(columns=best).rename(columns={"sample": "sample (not used)"}).assign(sample=spelt[best])
    check_filled(sheet, "sample", source)
    design = ("sample", "condition", "series", "batch", "control", time_column(sheet)[0] or "time", *used)
    if (lanes := sheet.duplicated(called(sheet.columns, design))).any():
        note(f"{source}: took {lanes.sum():,} rows that repeat a sample and its design as its further lanes.")
    check_unique(sheet["sample"][~lanes], "samples", source)
    return without_commented(sheet[~lanes], "sample", source, names)


def read_samples(
    source: Source | None,
    names: Iterable[str],
    names_source: object = "the matrix",
    condition_column: Sequence[str] = (),
    adjust_for: Sequence[str] = (),
) -> pd.DataFrame:
    """A row for each of the matrix's `names` that the sheet lists, in the matrix's order and indexed by sample.

    Samples that the sheet omits are left out with a note, so select the matrix's columns by the index.

    - `condition`: always there; `all` if the sheet has none, or there is no sheet.
    - `series`, `batch`: text, where given.
    - `time`: floats, where given, NaN for a sample without one. `attrs["minutes"]` says whether times had units.
    - `control`: where given, a tuple of the samples that are this one's controls; empty for a control itself.
    - `is_control`: beside `control`, whether the sample is marked as a control or is some sample's control.
    - The columns that `attrs["traits"]` names, to adjust for: factors as text, and continuous traits as floats.

    `attrs["unused"]` names the sheet's other columns that would divide the samples into groups, and
    `attrs["conditions"]` the conditions in the sheet's order.
    """
    names = list(names)
    if source is None:
        if condition_column or adjust_for:
            given = "--condition-column" if condition_column else "--adjust-for"
            raise InputError(f"{given} names a column of the sample sheet. Give the sheet with --samples.")
        return pd.DataFrame({"condition": "all"}, pd.Index(names, name="sample"))
    sheet = _rows_of(names, source, [*condition_column, *adjust_for])
    found = match_samples(sheet["sample"], names, source, names_source, nested=True)
    absent, unlisted = list(sheet["sample"][found < 0]), sorted(set(names) - set(sheet["sample"]))
    if absent:
        note(f"{source}: left out {len(absent):,} samples that {names_source} lacks: {listed(absent)}.")
    if unlisted:
        note(f"Left out {len(unlisted):,} samples of {names_source} that {source} does not list: {listed(unlisted)}.")
    sheet = sheet[found >= 0].iloc[found[found >= 0].argsort()]
    return describe_samples(sheet, source, condition_column, adjust_for)


def describe_samples(
    sheet: pd.DataFrame, source: Source, condition_column: Sequence[str] = (), adjust_for: Sequence[str] = ()
) -> pd.DataFrame:
    """What `read_samples` gives, from the text fields of a sheet with one row for each `sample`."""
    joined = [_column(sheet, name, "--condition-column", source) for name in condition_column]
    traits = [_column(sheet, name, "--adjust-for", source) for name in adjust_for]
    for name in (*joined, *traits):
        check_filled(sheet, name, source)
        check_labels(sheet[name], source)
    for name in {*joined, *([] if joined else ["condition"])} & set(traits):
        raise InputError(f"--adjust-for {name}: that column gives the conditions, whose effect would be removed.")
    if joined:
        sheet = sheet.rename(columns={"condition": _REPLACED})
        joined, traits = ([_REPLACED if name == "condition" else name for name in own] for own in (joined, traits))
        sheet = sheet.drop(columns=joined).assign(condition=sheet[joined].agg("_".join, axis=1))
    sheet = sheet.dropna(axis=1, how="all")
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
    if "batch" in samples and samples.batch.nunique() > 1:
        traits.append("batch")
    traits = ["time" if name == clock else name for name in traits if name not in ("sample", "control")]
    for name in traits:
        samples[name] = samples[name] if name in samples else _trait(sheet, name, source)
    samples.index = pd.Index(sheet["sample"], name="sample")
    if "control" in sheet:
        samples["control"], samples["is_control"] = _controls(sheet["control"], samples, source)
    if unused := [name for name in sheet.columns if name not in ("sample", clock, *samples.columns)]:
        note(f"{source}: did not use the column{'s' * (len(unused) > 1)} {listed(unused)}.")
    dividing = [name for name in unused if 1 < sheet[name].nunique() < max(len(sheet), 3)]
    samples.attrs = {"minutes": has_units, "traits": list(dict.fromkeys(traits)), "unused": dividing}
    samples.attrs["conditions"] = list(dict.fromkeys(samples.condition.iloc[sheet.index.argsort()]))
    return samples


def _column(sheet: pd.DataFrame, name: str, option: str, source: Source) -> str:
    aliases = next((own for own in OPTIONAL if isinstance(own, tuple) and called(own, [name])), ())
    return asked_column(sheet, name, option, source, aliases)


def _trait(sheet: pd.DataFrame, name: str, source: Source) -> pd.Series:
    """Numbers are a continuous trait, unless they are labels: by the column's name, or whole and all repeated."""
    fields = sheet[name]
    is_number = fields.str.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?")
    if _LABELS.search(name) or is_number.mean() <= 0.5:
        return fields
    if fields.nunique() < len(fields) / 2 + 1 and not is_number.all():
        return fields
    values = pd.Series(numbers(sheet, name, source), sheet.index)
    check_filled(values.to_frame(name), name, source)  # A spreadsheet's #DIV/0! is read as missing.
    return fields if (values % 1 == 0).all() and values.duplicated(keep=False).all() else values


def time_column(sheet: pd.DataFrame) -> tuple[str | None, str | None]:
    """The column of times and the unit in its name, as in `time (h)`."""
    if "time" in sheet:
        return "time", None
    for name in sheet.columns:
        found = re.fullmatch(r"time[\W_]+(?:in )?([a-z]+)\W*", name.casefold())
        if found and found[1] in MINUTES:
            return name, found[1]
    return None, None


def _controls(fields: pd.Series, samples: pd.DataFrame, source: Source) -> tuple[list[tuple[str, ...]], list[bool]]:
    """Flags mark the controls; names give a row's control samples or condition. The nearest of them are used."""
    given = fields.dropna()
    conditions = {str(name): list(rows.index) for name, rows in samples.groupby("condition")}
    named = conditions | {name: [name] for name in samples.index}
    rows = samples.to_dict("index")
    if given.str.casefold().isin(FLAGS).all() and not given.isin(named).all():
        marked = list(samples.index[[FLAGS.get(str(field).casefold(), False) for field in fields]])
        traits = ["condition", "batch", "series", "time"]
        controls = [() if name in marked else _nearest(name, marked, rows, traits) for name in samples.index]
        return controls, list(samples.index.isin(marked))

    controls = []
    for name, (line, field) in zip(samples.index, fields.items(), strict=True):
        parts = [] if pd.isna(field) else [field] if field in named else re.split(r"\s*[,;]\s*", field)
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
