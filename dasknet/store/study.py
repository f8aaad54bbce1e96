"""A study's folder: its layout, its format version, and reading what analyses have published in it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pandas as pd
from upath import UPath

from dasknet.errors import InputError, suggestion
from dasknet.notes import note
from dasknet.source import locate
from dasknet.store.bundle import Bundle, read_group, write_group
from dasknet.store.files import PARTIAL, children
from dasknet.store.lock import locked

FORMAT_VERSION = 1
WORK = "work"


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
        version = (read_group(self.root) or {}).get("dasknet_format")
        if version is not None and version > FORMAT_VERSION:
            raise InputError(f"{self.location}: a later dasknet wrote this study (format {version}). Upgrade dasknet.")
        return version is not None

    def required(self) -> "Study":
        if not self.exists():
            raise InputError(f"{self.location}: no dasknet study here. Give the --out folder of an earlier run.")
        return self

    def _is_vacant(self) -> bool:
        """Empty, but for hidden files and what a run killed in its first moments leaves."""
        held = [child for child in children(self.folder) if not child.name.startswith(".") and child != self.root]
        return not held and not self.folder.is_file() and all(PARTIAL in child.name for child in children(self.root))

    @contextmanager
    def writing(self, say: Callable[[str], None] = note) -> Iterator[threading.Event]:
        """Become the study's only writer, creating it if the folder is new or empty."""
        if not self.exists() and not self._is_vacant():
            raise InputError(f"{self.location} holds other files and is not a study. Choose a new or empty --out.")
        if not self.folder.protocol:
            try:
                self.folder.mkdir(parents=True, exist_ok=True)
            except (PermissionError, NotADirectoryError, FileNotFoundError) as error:
                raise InputError(f"{self.location}: cannot create this folder ({error.strerror}).") from error
        with locked(self.folder, say) as lost:
            if not self.exists():
                write_group(self.root, {"dasknet_format": FORMAT_VERSION})
            yield lost

    def work(self, analysis: str) -> UPath:
        """The group that holds an analysis's finished tasks."""
        return self.root / WORK / analysis

    def bundle(self, analysis: str) -> Bundle:
        """An analysis's published result."""
        return Bundle(str(self.root / analysis))

    def records(self) -> dict[str, dict[str, Any]]:
        """The provenance of each finished analysis, by name."""
        found = {child.name: self.bundle(child.name).read_record() for child in children(self.root)}
        return {name: record for name, record in found.items() if record}

    def holders(self, name: str) -> list[str]:
        """The analyses that published a table or matrix of this name."""
        return [analysis for analysis, record in self.records().items() if name in record["entries"]]

    def names(self) -> list[str]:
        """Every table and matrix."""
        return sorted({name for record in self.records().values() for name in record["entries"]})

    def read(self, name: str, analysis: str | None = None) -> pd.DataFrame:
        """A table or matrix. Those of one name from several analyses are stacked, unless `analysis` picks one."""
        bundles = [self.bundle(holder) for holder in self.holders(name) if analysis in (None, holder)]
        if not bundles:
            raise InputError(f"{self.location} has no {name} table.{suggestion(name, self.names())}")
        if bundles[0].record["entries"][name]["kind"] == "matrix":
            return pd.concat([bundle.matrix(name) for bundle in bundles])
        return pd.concat([bundle.table(name) for bundle in bundles], ignore_index=True)
