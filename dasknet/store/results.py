"""Publishing an analysis's result in the study, and withdrawing whatever it makes stale."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from dasknet.sources.source import frame_digest
from dasknet.store.bundle import Bundle, Damaged, Matrix
from dasknet.store.exports import EXPORTS, Exports
from dasknet.store.files import is_remote
from dasknet.store.outputs import WRITERS, Records, remove_outdated, write_own, write_tables
from dasknet.store.study import Study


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


def _stale(records: Records) -> list[str]:
    """The analyses that read tables which these results no longer hold, and those that read theirs in turn."""
    stale = [analysis for analysis, record in records.items() if is_stale(analysis, record["reads"], records)]
    return stale and _stale({name: record for name, record in records.items() if name not in stale}) + stale


def digests_of(table: str, records: Records, reader: str) -> dict[str, str]:
    """The hash of a table in each analysis that holds it, other than its reader. `analysis/table` picks one."""
    only, _, table = table.rpartition("/")
    held = {name: record["digests"] for name, record in records.items() if name != reader and only in ("", name)}
    return {name: digests[table] for name, digests in held.items() if table in digests}


def is_stale(analysis: str, reads: Mapping[str, Mapping[str, str]], records: Records) -> bool:
    """Whether any table that an analysis read is now another."""
    return any(read != digests_of(table, records, analysis) for table, read in reads.items())


def publish(study: Study, analysis: str, result: Result, provenance: Mapping[str, Any]) -> list[str]:
    """Make `result` the study's current one for this analysis; return the analyses that were withdrawn as stale.

    `provenance["reads"]` holds, for each table that the analysis read from the study, the hash of what it read.
    Whatever rests on the earlier result goes before that does, so an interruption leaves nothing stale behind.
    """
    frames = result.tables | result.details | result.matrices
    with ThreadPoolExecutor(WRITERS) as threads:
        digests = dict(zip(frames, threads.map(frame_digest, frames.values()), strict=True))
    record = {
        **provenance,
        "digests": digests,
        "tables": list(result.tables),
        "files": list(result.files),
        "findings": result.findings,
    }
    record["digest"] = hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()
    before, bundle, stale = study.records(), study.bundle(analysis), []
    if before.get(analysis, {}).get("digest") != record["digest"] or not bundle.is_intact():
        items = result.tables | result.details | {name: Matrix(frame) for name, frame in result.matrices.items()}
        record["finished"] = datetime.now(UTC).isoformat(timespec="seconds")
        # A disk can fill, so the result is written aside first. S3 cannot, and has no way to move it afterwards.
        aside = None if is_remote(study.location) else Bundle(str(study.work(analysis) / "publishing"))
        if aside:
            aside.discard()
            aside.complete(aside.write(items.items(), {}), **record)
        stale = [name for name in _stale(before | {analysis: record}) if name != analysis]
        after = {name: other for name, other in before.items() if name not in stale} | {analysis: record}
        Exports(study.folder / EXPORTS).withdraw()
        remove_outdated(study, before, after)
        for name in (*stale, analysis):
            study.bundle(name).discard()
        if aside:
            os.rename(aside.location, bundle.location)
        else:
            bundle.complete(bundle.write(items.items(), {}), **record)
    write_own(study, result.tables, result.files)
    with suppress(Damaged):  # Another analysis of the job may be about to repair its result.
        write_tables(study)
    return stale
