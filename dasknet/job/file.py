"""Reading a job file, and checking its tables and keys."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from dasknet.analyses import ANALYSES
from dasknet.errors import InputError, suggestion
from dasknet.readers.tables.text import read_text
from dasknet.settings.base import Execution, Location, Settings
from dasknet.settings.simulate import SimulateSettings
from dasknet.sources.source import Source, locate

SIMULATE = "simulate"
LARGEST_BYTES = 1 << 20
_QUOTED_BACKSLASH = re.compile(r'^[^#\'"]*"[^#]*?(?<!\\)\\(?![\\"])')
_OPTION = re.compile(r"(?<![^\s(])--([a-z][a-z-]*)")


class JobSettings(Execution):
    """The keys above the first table. Options of `dasknet run` override them."""

    out: Location
    """Folder of the study, local or s3://. Running again resumes it."""
    data: Location | None = None
    """Folder that the inputs' relative paths start from. The default is the job file's."""
    seed: int | None = Field(None, ge=0)
    """Seed of the analyses that set none of their own."""


@dataclass(frozen=True)
class Section:
    """A table of the job file. `title` is what messages call it."""

    kind: str
    title: str
    values: dict[str, Any]


@dataclass(frozen=True)
class Job:
    source: Source
    settings: JobSettings
    sections: list[Section]
    simulate: Section | None = None

    @property
    def data(self) -> str:
        """The folder that the inputs' relative paths start from."""
        return self.settings.data or str(self.source.path.parent)


def _as_key(option: re.Match[str]) -> str:
    return f"`{option[1]}`"


@contextmanager
def within(place: str) -> Iterator[None]:
    """Say which part of the job bad input belongs to, and call options by their keys."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(place.partition(", [")[0] + ", ["):  # It comes from a section that feeds this one.
            raise
        raise InputError(f"{place}: {_OPTION.sub(_as_key, str(error))}") from error


def _parse(source: Source) -> dict[str, Any]:
    if source.size > LARGEST_BYTES:
        raise InputError(f"{source}: too large for a job file. Give the TOML file that names the inputs.")
    text = read_text(source)
    # Checked first, because TOML would silently read the \t of "data\table.tsv" as a tab.
    for number, line in enumerate(text.splitlines(), 1):
        if _QUOTED_BACKSLASH.match(line):
            raise InputError(f"{source}, line {number}: write paths with /. Between double quotes, \\ is an escape.")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = ""
        if "\u00a0" in text:
            hint = " It holds non-breaking spaces, as text copied from a web page does. Replace them with plain ones."
        elif str(error).startswith("Invalid value"):
            hint = ' Text and paths go between straight quotes, as in out = "study"; true and false are lower case.'
        elif str(error).startswith("Cannot declare"):
            hint = " To repeat an analysis, head each of its tables with double brackets, as in [[survival]]."
        raise InputError(f"{source}: not valid TOML: {error}.{hint}") from None


def _keys(table: Mapping[str, Any], model: type[Settings]) -> dict[str, Any]:
    """A table's values under the names of the model's fields."""
    values: dict[str, Any] = {}
    for key, value in table.items():
        name = key.replace("-", "_")
        if name in values:
            raise InputError(f"{key} is set twice.")
        if name not in model.model_fields:
            known = [field.replace("_", "-") if "-" in key else field for field in model.model_fields]
            hint = " It belongs above the first table." if name in JobSettings.model_fields else suggestion(key, known)
            raise InputError(f"there is no key called {key}.{hint or ' The keys are ' + ', '.join(known) + '.'}")
        for text in value if isinstance(value, list) else [value]:
            if os.sep == "/" and isinstance(text, str) and re.search(r"\\.*\.\w+$|^[A-Za-z]:[\\/]|^\.*\\", text):
                raise InputError(f"{key}: {text} is a Windows path. Write the path that it has here, with /.")
        values[name] = value
    return values


def _sections(source: Source, kind: str, tables: Any) -> Iterator[Section]:
    if kind not in (kinds := [*ANALYSES, SIMULATE]):
        hint = suggestion(kind.lower(), kinds) or f" The tables are {', '.join(kinds)}."
        raise InputError(f"{source}: there is no table called [{kind}].{hint}")
    for number, table in enumerate(tables if isinstance(tables, list) else [tables], 1):
        title = f"{source}, [[{kind}]] number {number}" if isinstance(tables, list) else f"{source}, [{kind}]"
        with within(title):
            values = _keys(table, SimulateSettings if kind == SIMULATE else ANALYSES[kind].settings)
        yield Section(kind, title, values)


def _is_table(value: Any) -> bool:
    return all(isinstance(item, dict) for item in (value if isinstance(value, list) and value else [value]))


def read_job(path: str | os.PathLike[str], overrides: Mapping[str, Any]) -> Job:
    """Read a job file. `overrides` replace its top-level keys, and their paths start from the working folder."""
    source = Source.file(path)
    folder = str(source.path.parent)
    document = _parse(source)
    tables = {kind: value for kind, value in document.items() if _is_table(value)}
    sections = [section for kind, value in tables.items() for section in _sections(source, kind, value)]
    simulations = [section for section in sections if section.kind == SIMULATE]
    if not (sections := [section for section in sections if section.kind != SIMULATE]):
        raise InputError(f"{source}: the job has no analysis. Add a table such as [modules].")
    given = {name: value for name, value in overrides.items() if value is not None}
    with within(str(source)):
        values = _keys({key: value for key, value in document.items() if key not in tables}, JobSettings)
        if "out" not in values | given:
            raise InputError('no folder for the study. Put out = "study" above the first table, or give the option.')
        if isinstance(file := values.get("scheduler"), str) and ":" not in file:
            values["scheduler"] = str(locate(file, folder))
        own = JobSettings.parse({"out": "."} | {k: v for k, v in values.items() if k not in given}, folder)
        if simulations and (len(simulations) > 1 or "out" in simulations[0].values or "data" in values | given):
            raise InputError(
                "a job may have one [simulate]. Its files go into the study: set neither its out nor data."
            )
    return Job(source, JobSettings.parse(dict(own) | given), sections, *simulations)
