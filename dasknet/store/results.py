"""Publishing an analysis's result in the study, and withdrawing whatever it makes stale."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from dasknet.source import frame_digest
from dasknet.store.bundle import Bundle, Damaged, Matrix
from dasknet.store.exports import EXPORTS, Exports
from dasknet.store.files import remove, replace
from dasknet.store.study import Study
from dasknet.store.tsv import write_tsv


@dataclass
class Result:
    """What an analysis found. Tables, details and matrices share one set of names."""

    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Stored, and written as `tables/<name>.tsv`. They come sorted, and their index is not kept."""
    details: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Tables that are only stored, such as the points of a figure."""
    matrices: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Stored as labelled arrays; name both axes."""
    files: dict[str, Callable[[Path], object]] = field(default_factory=dict)
    """Other files, by path within the study's folder; each function fills the local file that it is given."""
    findings: list[str] = field(default_factory=list)
    """Plain sentences, most important first, for the closing summary and the top of the report."""


def _is_intact(bundle: Bundle, digest: str) -> bool:
    try:
        if bundle.record["digest"] != digest:
            return False
        bundle.verify()
    except Damaged:
        return False
    return True


def _withdraw(study: Study, analysis: str) -> None:
    """Remove an analysis's files and then its record, so that no file outlives the record that lists it."""
    bundle = study.bundle(analysis)
    if record := bundle.read_record():
        for path in (*record["files"], *(f"tables/{name}.tsv" for name in record["tables"]), "report.html"):
            remove(study.folder / path)
    bundle.discard()


def publish(study: Study, analysis: str, result: Result, provenance: Mapping[str, Any]) -> list[str]:
    """Make `result` the study's current one for this analysis; return the analyses that were withdrawn as stale.

    `provenance["reads"]` holds, for each table that the analysis read from the study, the hash of what it read.
    """
    frames = result.tables | result.details | result.matrices
    digests = {name: frame_digest(frame) for name, frame in frames.items()}
    record = {
        **provenance,
        "digests": digests,
        "tables": list(result.tables),
        "files": list(result.files),
        "findings": result.findings,
    }
    digest = hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()
    bundle = study.bundle(analysis)
    changed = not _is_intact(bundle, digest)
    stale = []
    if changed:
        Exports(study.folder / EXPORTS).withdraw()
        others = {name: other for name, other in study.records().items() if name != analysis}
        for name, other in others.items():
            if any(read.get(analysis) != digests.get(table) for table, read in other["reads"].items()):
                stale.append(name)
                _withdraw(study, name)
        _withdraw(study, analysis)
        items = result.tables | result.details | {name: Matrix(frame) for name, frame in result.matrices.items()}
        finished = datetime.now(UTC).isoformat(timespec="seconds")
        bundle.complete(bundle.write(items.items(), {}), **record, digest=digest, finished=finished)
    for path, write in result.files.items():
        if changed or not (study.folder / path).exists():
            replace(study.folder / path, write)
    _write_tables(study, analysis, result.tables)
    return stale


def _write_tables(study: Study, analysis: str, tables: Mapping[str, pd.DataFrame]) -> None:
    """Write this analysis's tables, and any other that is missing."""
    for name in sorted({name for record in study.records().values() for name in record["tables"]}):
        path = study.folder / "tables" / f"{name}.tsv"
        if name in tables or not path.exists():
            table = tables[name] if study.holders(name) == [analysis] else study.read(name)
            replace(path, partial(write_tsv, table))
