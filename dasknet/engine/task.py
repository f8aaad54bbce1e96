"""Tasks: plain functions whose output is stored under a hash of their code and arguments."""

import dataclasses
import hashlib
import json
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from dasknet.engine.shared import Shared, loaded
from dasknet.guards.notes import listening
from dasknet.sources.source import Source, frame_digest
from dasknet.store.bundle import Bundle

type Output = Mapping[str, Any] | Iterable[tuple[str, Any]]
"""Arrays, DataFrames and small JSON values by name. A task that yields them never holds them all at once."""


@cache
def code_version() -> str:
    """A hash of the package's source: any change to an algorithm is a new version."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _identity(value: Any) -> Any:
    """What stands for an argument in a task's key."""
    match value:
        case Bundle():
            return value.key
        case Source():  # The file's name may name a sample; the folder, and how it was typed, mean nothing.
            return [os.path.basename(value.location) or value.name, value.fingerprint]
        case Shared():
            return [value.load.__module__, value.load.__name__, value.arguments]
        case slice():
            return [value.start, value.stop]
        case np.ndarray() if value.dtype.kind in "biuf":
            return [value.dtype.str, value.shape, hashlib.sha256(np.ascontiguousarray(value)).hexdigest()]
        case np.ndarray() | np.generic() | pd.Index():
            return value.tolist()
        case pd.DataFrame():
            return frame_digest(value)
        case BaseModel():
            return dict(value)
        case _ if dataclasses.is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(f"a task cannot take {type(value).__name__} as an argument")


def content_key(*values: Any) -> str:
    return hashlib.sha256(json.dumps([code_version(), values], default=_identity).encode()).hexdigest()[:20]


@dataclass(frozen=True)
class Task:
    function: Callable[..., Output]
    label: str
    dimensions: Mapping[str, Sequence[str]]
    memory: Callable[..., float] | None = None

    @property
    def address(self) -> str:
        return f"{self.function.__module__}:{self.function.__name__}"

    def __reduce__(self) -> tuple[Any, ...]:
        return resolve_name, (self.address,)

    def key(self, arguments: Sequence[Any]) -> str:
        return f"{self.function.__name__}-{content_key(self.address, arguments)}"

    def execute(self, arguments: Sequence[Any], bundle: Bundle) -> Bundle:
        """Run the function, store its output in `bundle`, and then write the completion record."""
        started, cpu = time.time(), time.thread_time()
        notes: list[str] = []
        with listening(notes.append):
            arguments = [loaded(argument) for argument in arguments]
            loading = time.time() - started
            output = self.function(*arguments)
            entries = bundle.write(output.items() if isinstance(output, Mapping) else output, self.dimensions)
        times = {"started": started, "seconds": time.time() - started, "cpu_seconds": time.thread_time() - cpu}
        bundle.complete(entries, label=self.label, notes=notes, loading_seconds=loading, **times)
        return bundle


def task(
    label: str, *, memory: Callable[..., float] | None = None, **dimensions: Sequence[str]
) -> Callable[[Callable[..., Output]], Task]:
    """Declare a module-level function as a task.

    `label` is shown beside the progress bar. `memory` takes the task's arguments and estimates its peak in bytes,
    where twice its stored inputs would be far off. The other keywords name the dimensions of its arrays.
    """
    return lambda function: Task(function, label, dimensions, memory)


def found_in[T](kind: type[T], value: Any) -> Iterator[T]:
    """Everything of a kind among arguments or settings, however deeply it is nested."""
    if isinstance(value, kind):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            if not isinstance(item, str | int | float):
                yield from found_in(kind, item)
    elif isinstance(value, Mapping | BaseModel):
        yield from found_in(kind, list(dict(value).values()))
    elif dataclasses.is_dataclass(value) and not isinstance(value, Bundle | Source):
        yield from found_in(kind, [getattr(value, field.name) for field in dataclasses.fields(value)])
