"""A folder of exported files. Its record tells dasknet's own files from the user's, and what they were made from."""

import json
from collections.abc import Mapping
from typing import Any

from upath import UPath

from dasknet.errors import InputError
from dasknet.store.files import remove, replace_bytes
from dasknet.store.owned import Entry, OwnedFiles, Writer
from dasknet.store.study import Study

EXPORTS = "export"
RECORD = "dasknet-export.json"


class Exports(OwnedFiles):
    def __init__(self, folder: UPath, option: str = "--to") -> None:
        self._about: dict[str, Any] = {"study": None, "made_from": None}
        super().__init__(folder, folder / RECORD, option)

    def _decoded(self, content: Any) -> dict[str, Entry]:
        self._about = {key: content[key] for key in self._about}
        return {name: Entry(EXPORTS, digest=digest) for name, digest in dict(content["files"]).items()}

    def _save(self) -> None:
        if files := {name: entry.digest for name, entry in self.entries.items()}:
            replace_bytes(self.ledger, json.dumps(self._about | {"files": files}, indent=2).encode())
        else:
            remove(self.ledger)

    def withdraw(self) -> None:
        """Remove the exported files."""
        self.replace({}, EXPORTS, list(self.entries))

    def write(self, study: Study, writers: Mapping[str, Writer]) -> list[UPath]:
        """Write a file for each of `writers`, replacing only what an earlier export of this study left untouched."""
        if self.folder.is_file():
            raise InputError(f"{self.folder} is a file. Give a folder with {self.option}.")
        if self.folder != study.folder / EXPORTS and (other := self._about["study"]) not in (None, study.location):
            raise InputError(f"{self.folder} holds an export of another study, {other}. Choose another {self.option}.")
        made_from = {name: {key: one[key] for key in ("finished", "digest")} for name, one in study.records().items()}
        outdated = list(self.entries) if self._about["made_from"] != made_from else []
        self._about = {"study": study.location, "made_from": made_from}
        self.replace(writers, EXPORTS, outdated)
        return [self.folder / name for name in writers]
