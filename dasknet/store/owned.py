"""Replacing dasknet's own files in a folder that the user writes to as well.

A file is dasknet's own only while a ledger shows it to be as dasknet left it. No other file is removed or overwritten,
nor is any input of the run, and no old file goes before all the new ones are written.
"""

import hashlib
import json
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from upath import UPath

from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.sources.content import stamp
from dasknet.sources.source import is_input
from dasknet.store.files import put, remove, replace_bytes, staging

WRITERS = 3
"""Tables that are worked on at once. Every worker is idle by then."""
SPARED = ""
"""The origin of a file that would have been removed, had it not been an input. It is never out of date."""

type Writer = Callable[[Path], object]


@dataclass
class Entry:
    """What a file was made from, and how it was left. The stamp saves reading it; the digest survives copying it."""

    origin: str
    stamp: str | None = None
    digest: str | None = None


def _digest(path: UPath | Path) -> str:
    file: Any
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class OwnedFiles:
    """The files of `folder` that the file `ledger` lists. `option` names the folder in messages."""

    def __init__(self, folder: UPath, ledger: UPath, option: str = "--out") -> None:
        self.folder, self.ledger, self.option = folder, ledger, option
        self.entries: dict[str, Entry] = {}
        with suppress(FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
            entries = self._decoded(json.loads(ledger.read_bytes()))
            self.entries = {n: e for n, e in entries.items() if not Path(n).is_absolute() and ".." not in Path(n).parts}

    def _decoded(self, content: Any) -> dict[str, Entry]:
        return {name: Entry(*fields) for name, fields in dict(content).items()}

    def _save(self) -> None:
        content = {name: astuple(entry) for name, entry in self.entries.items()}
        replace_bytes(self.ledger, json.dumps(content, sort_keys=True).encode())

    def holds(self, name: str, origin: str) -> bool:
        """Whether the file was made from `origin` and is still there, changed or not."""
        return name in self.entries and self.entries[name].origin == origin and stamp(self.folder / name) is not None

    def is_users(self, name: str) -> bool:
        """Whether there is something at this name that is not as dasknet left it."""
        path, entry = self.folder / name, self.entries.get(name, Entry(SPARED))
        return stamp(path) not in (None, entry.stamp) and (path.is_dir() or _digest(path) != entry.digest)

    def _check(self, names: Collection[str], outdated: Collection[str]) -> None:
        if inputs := [name for name in names if is_input(self.folder / name)]:
            raise InputError(
                f"{self.folder / inputs[0]} is an input of this run, and the results would replace it. "
                f"Give a copy of it instead, or choose another {self.option}."
            )
        if taken := [name for name in names if name not in outdated and self.is_users(name)]:
            raise InputError(
                f"{self.folder} already holds {listed(taken)}, not as dasknet left it. "
                f"Move or rename it, or choose another folder with {self.option}."
            )

    def _retire(self, name: str) -> None:
        path = self.folder / name
        if is_input(path):
            self.entries.setdefault(name, Entry(SPARED)).origin = SPARED
            return
        if not self.is_users(name):
            remove(path)
        elif path.is_file():
            kept = path.with_name(f"{path.stem}.outdated-{_digest(path)[:8]}{path.suffix}")
            while kept.exists() and _digest(kept) != _digest(path):
                kept = kept.with_stem(kept.stem + "_")
            path.rename(kept)
            note(f"{path} is out of date and may hold changes of yours, so it is kept as {kept.name}.")
        self.entries.pop(name, None)

    @contextmanager
    def replacing(
        self, writers: Mapping[str, Writer], origins: Mapping[str, str], outdated: Collection[str] = ()
    ) -> Iterator[None]:
        """Write the new files aside and remove the `outdated` ones; after the block, put the new ones in place.

        An outdated file that the user has changed is renamed. Any other file of the user's that is in the way is
        refused, unless it already has the new content. A writer that leaves no file is passed over.
        """

        def write(name: str) -> str | None:
            writers[name](staged[name])
            return _digest(staged[name]) if staged[name].exists() else None

        with ExitStack() as stack:
            staged = {name: stack.enter_context(staging(self.folder / name)) for name in sorted(writers)}
            tables = [name for name in staged if name.endswith(".tsv")]
            with ThreadPoolExecutor(WRITERS) as threads:
                digests = dict(zip(tables, threads.map(write, tables), strict=True))
            digests |= {name: write(name) for name in staged if name not in digests}
            new = {name: Entry(origins[name], digest=digest) for name, digest in digests.items() if digest}
            same = {n for n in new if (self.folder / n).is_file() and _digest(self.folder / n) == digests[n]}
            self._check(sorted(new.keys() - same), outdated)
            for name in sorted({*outdated, *new} - same):
                self._retire(name)
            yield
            self.entries |= new
            if new:
                self._save()  # First, so that no file of ours is ever in place without its entry.
            for name, entry in new.items():
                if name not in same:
                    put(staged[name], self.folder / name)
                entry.stamp = stamp(self.folder / name)
            if new or outdated:
                self._save()

    def replace(self, writers: Mapping[str, Writer], origin: str, outdated: Collection[str] = ()) -> None:
        """`replacing`, for files of one origin and with nothing to do in between."""
        with self.replacing(writers, dict.fromkeys(writers, origin), outdated):
            pass
