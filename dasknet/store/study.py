"""A study's folder: its layout, its format version, and reading what analyses have published in it."""

import errno
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import pandas as pd
from upath import UPath

from dasknet.errors import InputError, suggestion
from dasknet.guards.notes import note
from dasknet.sources.content import is_remote
from dasknet.sources.source import locate, reaching
from dasknet.store.bundle import Bundle, read_group, read_records, write_group
from dasknet.store.files import PARTIAL, names_in, remove
from dasknet.store.lock import locked

FORMAT_VERSION = 1
WORK = "work"
_UNWRITABLE = (PermissionError, NotADirectoryError, FileNotFoundError, FileExistsError)


@dataclass(frozen=True)
class Study:
    location: str

    @property
    def folder(self) -> UPath:
        return locate(self.location)

    @property
    def root(self) -> UPath:
        return self.folder / "study.zarr"

    @property
    def run(self) -> UPath:
        """The folder of the status and the log."""
        return self.folder / "run"

    def exists(self) -> bool:
        """Whether the folder holds a study. One in a later format is an error."""
        with reaching(self.location):
            root = read_group(self.root)
            if root is None:  # Damage to this one file must not disown the study.
                return (self.run / "status.json").is_file() and WORK in names_in(self.root)
        version = root.get("dasknet_format")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise InputError(f"{self.location}: a later dasknet wrote this study (format {version}). Upgrade dasknet.")
        return version is not None

    def required(self) -> "Study":
        if not self.exists():
            raise InputError(f"{self.location}: no dasknet study here. Give the --out folder of an earlier run.")
        return self

    def check_writable(self) -> None:
        """Refuse a folder that holds anything but a study, hidden files, or the traces of a run killed at its start."""
        if self.exists():
            return
        held = [name for name in names_in(self.folder) if not name.startswith(".") and name != self.root.name]
        if held or self.folder.is_file() or not all(map(PARTIAL.fullmatch, names_in(self.root))):
            raise InputError(f"{self.location} holds other files and is not a study. Choose a new or empty --out.")
        if is_remote(self.folder) and not self.folder.fs.exists(bucket := self.folder.path.partition("/")[0]):
            raise InputError(f"{self.location}: there is no bucket called {bucket}. Create it first.")

    def _sweep(self) -> None:
        """Remove the half-written files that a killed run left on a disk."""
        for folder in (self.folder, *(self.folder / name for name in names_in(self.folder) if name[0] != ".")):
            for name in filter(PARTIAL.fullmatch, names_in(folder)):
                remove(folder / name)

    @contextmanager
    def writing(self, say: Callable[[str], None] = note) -> Iterator[threading.Event]:
        """Become the study's only writer, creating it if the folder is new or empty."""
        with ExitStack() as holding:
            try:
                self.check_writable()
                if not is_remote(self.folder):
                    self.folder.mkdir(parents=True, exist_ok=True)
                lost = holding.enter_context(locked(self.folder, say))
            except OSError as error:
                if not isinstance(error, _UNWRITABLE) and error.errno != errno.EROFS:
                    raise
                reason = error.strerror or "access is denied"
                raise InputError(f"{self.location}: cannot write here ({reason}). Choose another --out.") from None
            if read_group(self.root) is None:
                write_group(self.root, {"dasknet_format": FORMAT_VERSION})
            if not is_remote(self.folder):
                self._sweep()
            yield lost

    def work(self, analysis: str) -> UPath:
        """The group that holds an analysis's finished tasks."""
        return self.root / WORK / analysis

    def bundle(self, analysis: str) -> Bundle:
        """An analysis's published result."""
        return Bundle(str(self.root / analysis))

    def records(self) -> dict[str, dict[str, Any]]:
        """The provenance of each finished analysis, by name."""
        names = [name for name in names_in(self.root) if name not in (WORK, "zarr.json")]
        records = read_records([self.bundle(name) for name in names])
        return {name: record for name, record in zip(names, records, strict=True) if record}

    def holders(self, name: str) -> list[str]:
        """The analyses that published a table or matrix of this name."""
        return [analysis for analysis, record in self.records().items() if name in record["entries"]]

    def names(self) -> list[str]:
        """Every table and matrix."""
        return sorted({name for record in self.records().values() for name in record["entries"]})

    def read(self, name: str, analysis: str | Collection[str] | None = None) -> pd.DataFrame:
        """A table or matrix. Those of one name from several analyses are stacked, unless `analysis` picks some."""
        chosen = [analysis] if isinstance(analysis, str) else analysis
        bundles = [self.bundle(holder) for holder in self.holders(name) if chosen is None or holder in chosen]
        if not bundles:
            raise InputError(f"{self.location} has no {name} table.{suggestion(name, self.names())}")
        if bundles[0].record["entries"][name]["kind"] == "matrix":
            return pd.concat([bundle.matrix(name) for bundle in bundles])
        return pd.concat([bundle.table(name) for bundle in bundles], ignore_index=True)
