"""The plain files beside `study.zarr`: tables, and the analyses' own files.

`run/files.json` says what each was made from and how it was left, so one that is missing, edited or out of date is
known without being read.
"""

import json
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from dasknet.store.files import remove, replace, replace_bytes, stamp
from dasknet.store.study import Study

LEDGER = "files.json"
WRITERS = 3
"""Tables that are worked on at once. Every worker is idle by then."""

type Records = Mapping[str, Mapping[str, Any]]


def _table_path(name: str) -> str:
    return f"tables/{name}.tsv"


def _origins(records: Records) -> dict[str, str]:
    """For each file that these results call for, what it is made from. Several analyses may share a table."""
    origins: dict[str, str] = {}
    for _, record in sorted(records.items()):
        origins |= dict.fromkeys(record["files"], record["digest"])
        for name in record["tables"]:
            path = _table_path(name)
            origins[path] = origins.get(path, "") + record["versions"].get("code", "") + record["digests"][name]
    return origins


def _written(study: Study) -> dict[str, list[str | None]]:
    with suppress(FileNotFoundError, ValueError, TypeError):
        ledger = dict(json.loads((study.run / LEDGER).read_bytes()))
        return {path: [origin, left] for path, (origin, left) in ledger.items()}
    return {}


def unwritten(study: Study, records: Records) -> set[str]:
    """The files that are not as these results call for."""
    written = _written(study)
    return {
        path for path, origin in _origins(records).items() if written.get(path) != [origin, stamp(study.folder / path)]
    }


def remove_outdated(study: Study, before: Records, after: Records) -> None:
    """Remove the files that a change of results is about to make wrong."""
    wanted = _origins(after)
    made = {path: origin for path, (origin, _) in _written(study).items()} | _origins(before)
    for path in ["report.html", *(path for path, origin in made.items() if wanted.get(path) != origin)]:
        if not Path(path).is_absolute() and ".." not in Path(path).parts:
            remove(study.folder / path)


def _write(study: Study, records: Records, writers: Mapping[str, Callable[[Path], object]]) -> None:
    if not (needed := unwritten(study, records) & writers.keys()):
        return
    origins = _origins(records)
    written = {path: entry for path, entry in _written(study).items() if path in origins}

    def write(path: str) -> None:
        replace(study.folder / path, writers[path])
        written[path] = [origins[path], stamp(study.folder / path)]

    tables = {path for path in needed if path.endswith(".tsv")}
    with ThreadPoolExecutor(WRITERS) as threads:
        list(threads.map(write, sorted(tables)))
    for path in sorted(needed - tables):
        write(path)
    replace_bytes(study.run / LEDGER, json.dumps(written, sort_keys=True).encode())


def _write_table(read: Callable[[str], pd.DataFrame], name: str, path: Path) -> None:
    from dasknet.store.tsv import write_tsv  # A finished study need not import Polars.

    write_tsv(read(name), path)


def write_own(study: Study, tables: Mapping[str, pd.DataFrame], files: Mapping[str, Callable[[Path], object]]) -> None:
    """Write the files of a result that is at hand, and those of its tables that no other result shares."""
    records = study.records()
    own = [name for name in tables if sum(name in record["entries"] for record in records.values()) == 1]
    _write(study, records, {_table_path(n): partial(_write_table, tables.__getitem__, n) for n in own} | dict(files))


def write_tables(study: Study) -> None:
    """Write every table that needs it, from the stored results."""
    records = study.records()
    names = {name for record in records.values() for name in record["tables"]}
    _write(study, records, {_table_path(name): partial(_write_table, study.read, name) for name in names})
