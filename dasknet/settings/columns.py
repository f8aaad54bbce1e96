"""`--columns TABLE:ROLE=NAME`, which says what a table's column holds where its name and values do not."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from dasknet.errors import InputError, listed, suggestion
from dasknet.sources.source import Source

_MATRIX = ("gene", "values", "sample")
_SETS = ("term", "gene")
_LIST = ("gene", "cluster")
_INTERVALS = ("chrom", "start", "end")
ROLES = {
    "expression": _MATRIX,
    "cohort": _MATRIX,
    "covariates": _MATRIX,
    "binding": ("source", "target", "weight", "sign", "gene", "values"),
    "samples": ("sample", "condition", "time", "series", "batch", "control"),
    "chip": ("sample", "reads", "peaks", "control", "factor", "condition", "time", "replicate"),
    "clinical": ("sample", "patient", "last_contact", "death", "sample_type"),
    "gene_sets": _SETS,
    "signatures": (*_SETS, "condition", "time"),
    "genes": _LIST,
    "background": _LIST,
    "regulators": _LIST,
    "gene_map": ("probe", "gene"),
    "annotation": (*_INTERVALS, "strand", "id", "name", "tss"),
    "peaks": (*_INTERVALS, "summit", "score"),
    "blacklist": _INTERVALS,
    "peak_matrix": (*_INTERVALS, "values"),
}
"""The roles of each table's columns, by the setting that gives the table."""


def _sources(value: Any) -> list[Source]:
    return [item for item in (value if isinstance(value, tuple) else [value]) if isinstance(item, Source)]


def with_columns(values: Mapping[str, Any], entries: Sequence[str]) -> dict[str, Any]:
    """The settings' tables, each knowing its setting and the entries that are about it."""
    tables = {name: value for name, value in values.items() if _sources(value)}
    if any(source.setting for value in tables.values() for source in _sources(value)):
        return {}  # They come from the settings of an analysis that includes this one.
    chosen: dict[str, list[tuple[str, str]]] = {name: [] for name in tables}
    given = [name for name in tables if name in ROLES]
    for entry in entries:
        if not (parts := re.fullmatch(r"([\w-]+):([\w-]+)=(.*)", entry)):
            raise InputError(f"--columns {entry}: write TABLE:ROLE=NAME, as in expression:gene=gene_name.")
        table, role = parts[1].replace("-", "_"), parts[2].replace("-", "_")
        if table not in given:
            raise InputError(
                f"--columns {entry}: the tables given are {listed(given, 12) or 'none'}.{suggestion(table, given)}"
            )
        if role not in ROLES[table]:
            raise InputError(f"--columns {entry}: the roles in {table} are {listed(ROLES[table], 12)}.")
        chosen[table].append((role, parts[3]))

    for name, value in tables.items():
        told = tuple(replace(source, setting=name, columns=tuple(chosen[name])) for source in _sources(value))
        tables[name] = told if isinstance(value, tuple) else told[0]
    return tables
