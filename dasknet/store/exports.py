"""A folder of exported files. Its record tells dasknet's own files from the user's, and what they were made from."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from upath import UPath

from dasknet.errors import InputError, listed
from dasknet.store.files import remove, replace, replace_bytes
from dasknet.store.study import Study

EXPORTS = "export"
RECORD = "dasknet-export.json"

type Writer = Callable[[Path], object]


def _digest(path: UPath | Path) -> str:
    file: Any
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Exports:
    folder: UPath
    option: str = "--to"
    """The option that names the folder, for messages."""

    def _record(self) -> dict[str, Any]:
        try:
            record = json.loads((self.folder / RECORD).read_bytes())
            return {"study": record["study"], "made_from": record["made_from"], "files": dict(record["files"])}
        except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
            return {"study": None, "made_from": None, "files": {}}

    def withdraw(self) -> None:
        """Remove the exported files. One that the user has changed since is kept, under a name that dates it."""
        record = self._record()
        for name, written in record["files"].items():
            path = self.folder / Path(name).name
            if not path.is_file():
                continue
            if (digest := _digest(path)) == written:
                remove(path)
            else:
                path.rename(path.with_name(f"{path.stem}.outdated-{digest[:8]}{path.suffix}"))
        if record["study"]:
            remove(self.folder / RECORD)

    def write(self, study: Study, writers: Mapping[str, Writer]) -> list[UPath]:
        """Write a file for each of `writers`, replacing only what an earlier export of this study left untouched."""
        if self.folder.is_file():
            raise InputError(f"{self.folder} is a file. Give a folder with {self.option}.")
        record = self._record()
        if self.folder != study.folder / EXPORTS and record["study"] not in (None, study.location):
            raise InputError(
                f"{self.folder} holds an export of another study, {record['study']}. Choose another {self.option}."
            )
        made_from = {name: {key: one[key] for key in ("finished", "digest")} for name, one in study.records().items()}
        if record["made_from"] != made_from:
            self.withdraw()
            record = self._record()
        paths = [self.folder / name for name in writers]
        taken = [p.name for p in paths if p.exists() and (p.is_dir() or _digest(p) != record["files"].get(p.name))]
        if taken:
            raise InputError(
                f"{self.folder} already holds {listed(taken)}, not as dasknet left it. "
                f"Move or rename it, or choose another folder with {self.option}."
            )
        record |= {"study": study.location, "made_from": made_from}

        def write_and_record(name: str, local: Path) -> None:
            """The record comes before the file is in place, so that no export exists without one."""
            writers[name](local)
            remove(self.folder / name)
            record["files"][name] = _digest(local)
            replace_bytes(self.folder / RECORD, json.dumps(record, indent=2).encode())

        for path in paths:
            replace(path, partial(write_and_record, path.name))
        return paths
