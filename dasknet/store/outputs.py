"""The plain files beside `study.zarr`: tables, the report, and the analyses' own files.

`run/files.json` says what each was made from and how it was left, so one that is missing or out of date is known
without being read.
"""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from dasknet.guards.notes import note
from dasknet.sources.source import is_input
from dasknet.store.owned import SPARED, OwnedFiles, Writer
from dasknet.store.study import Study

REPORT = "report.html"

type Records = Mapping[str, Mapping[str, Any]]


def plain_files(study: Study) -> OwnedFiles:
    return OwnedFiles(study.folder, study.run / "files.json")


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


def unwritten(study: Study, records: Records) -> set[str]:
    """The files that these results call for, and that are missing or out of date."""
    files = plain_files(study)
    return {path for path, origin in _origins(records).items() if not files.holds(path, origin)}


def _write_table(read: Callable[[str], pd.DataFrame | None], name: str, path: Path) -> None:
    from dasknet.store.tsv import write_tsv  # A finished study need not import Polars.

    if (table := read(name)) is not None:
        write_tsv(table, path)


def replacing_files(
    study: Study,
    before: Records,
    after: Records,
    read: Callable[[str], pd.DataFrame | None],
    others: Mapping[str, Writer],
) -> AbstractContextManager[None]:
    """Bring the files up to date, around a block that changes the results from `before` to `after`.

    `read` gives a table as it will be, or `None` to leave it for later.
    """
    files, wanted, needed = plain_files(study), _origins(after), unwritten(study, after)
    made = _origins(before) | {path: entry.origin for path, entry in files.entries.items()}
    outdated = {path for path, origin in made.items() if wanted.get(path, SPARED) != origin or path in needed}
    outdated = outdated - {REPORT} if before == after else outdated | {REPORT}
    names = {name for record in after.values() for name in record["tables"]}
    writers = {_table_path(name): partial(_write_table, read, name) for name in names} | dict(others)
    outdated -= {path for path in needed - writers.keys() if made.get(path) == wanted[path]}
    return files.replacing({path: writers[path] for path in needed & writers.keys()}, wanted, outdated)


def write_tables(study: Study) -> None:
    """Write every table that needs it, from the stored results, and name the files that the user has changed."""
    records = study.records()
    with replacing_files(study, records, records, study.read, {}):
        pass
    files = plain_files(study)
    for path in filter(files.is_users, _origins(records)):
        if not is_input(study.folder / path):
            note(f"{study.folder / path} has been changed, and is left as it is. Delete it to have it written again.")
