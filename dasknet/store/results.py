"""Publishing an analysis's result in the study, and withdrawing whatever it makes stale."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import pandas as pd

from dasknet.sources.content import is_remote
from dasknet.sources.source import frame_digest
from dasknet.store.bundle import Bundle, Damaged, LargeMatrix, Matrix
from dasknet.store.exports import EXPORTS, Exports
from dasknet.store.outputs import Records, replacing_files
from dasknet.store.owned import WRITERS, Writer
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
    large_matrices: dict[str, LargeMatrix] = field(default_factory=dict)
    """The same, for those that no process need hold whole."""
    files: dict[str, Writer] = field(default_factory=dict)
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


def _reader(
    study: Study, records: Records, analysis: str, result: Result, stored: Bundle | None
) -> Callable[[str], pd.DataFrame | None]:
    """Reads tables as they will be once `result` is published. A shared one is stacked from the stored results."""

    def read(name: str) -> pd.DataFrame | None:
        holders = [holder for holder in sorted(records) if name in records[holder]["digests"]]
        if holders == [analysis]:
            return result.tables[name]
        bundles = [stored if holder == analysis else study.bundle(holder) for holder in holders]
        with suppress(Damaged):  # Another analysis of the job may be about to repair its result.
            if all(bundles):
                return pd.concat([bundle.table(name) for bundle in bundles if bundle], ignore_index=True)
        return None

    return read


def _store(bundle: Bundle, items: Mapping[str, object], record: Mapping[str, Any]) -> None:
    with ThreadPoolExecutor(WRITERS) as threads:
        entries = threads.map(lambda name: bundle.write([(name, items[name], ())])[name], items)
        bundle.complete(dict(zip(items, entries, strict=True)), **record)


def publish(study: Study, analysis: str, result: Result, provenance: Mapping[str, Any]) -> list[str]:
    """Make `result` the study's current one for this analysis; return the analyses that were withdrawn as stale.

    `provenance["reads"]` holds, for each table that the analysis read from the study, the hash of what it read.
    Nothing goes until the new result and its files are written aside. Whatever rests on the earlier result then goes
    before that does, so an interruption leaves nothing stale behind.
    """
    frames = result.tables | result.details | result.matrices
    with ThreadPoolExecutor(WRITERS) as threads:
        digests = dict(zip(frames, threads.map(frame_digest, frames.values()), strict=True))
    digests |= {name: matrix.digest for name, matrix in result.large_matrices.items()}
    record = {
        **provenance,
        "digests": digests,
        "tables": list(result.tables),
        "files": list(result.files),
        "findings": result.findings,
    }
    record["digest"] = hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()
    before, bundle = study.records(), study.bundle(analysis)
    if before.get(analysis, {}).get("digest") == record["digest"] and bundle.is_intact():
        with replacing_files(study, before, before, _reader(study, before, analysis, result, bundle), result.files):
            return []
    items = result.tables | result.details | {name: Matrix(frame) for name, frame in result.matrices.items()}
    items |= result.large_matrices
    record["finished"] = datetime.now(UTC).isoformat(timespec="seconds")
    # A disk can fill, so the result is written aside first. S3 cannot, and has no way to move it afterwards.
    aside = None if is_remote(study.location) else Bundle(str(study.work(analysis) / "publishing"))
    if aside:
        aside.discard()
        _store(aside, items, record)
    stale = [name for name in _stale(before | {analysis: record}) if name != analysis]
    after = {name: other for name, other in before.items() if name not in stale} | {analysis: record}
    with replacing_files(study, before, after, _reader(study, after, analysis, result, aside), result.files):
        Exports(study.folder / EXPORTS).withdraw()
        for name in (*stale, analysis):
            study.bundle(name).discard()
        if aside:
            os.rename(aside.location, bundle.location)
        else:
            _store(bundle, items, record)
    return stale
