"""Tasks: plain functions whose output is stored under a hash of their code and arguments."""

import dataclasses
import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, get_type_hints

import numpy as np
import pandas as pd
from pydantic import BaseModel

from dasknet.engine.cost import Cost
from dasknet.engine.shared import Shared, positional
from dasknet.guards.notes import listening
from dasknet.sources.source import Source, frame_digest
from dasknet.store.bundle import Bundle
from dasknet.store.records import Stored, entries

type Costing = Cost | Callable[..., Cost]


@cache
def code_version() -> str:
    """A hash of the package's source: any change to an algorithm is a new version."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:16]


def _identity(value: Any) -> Any:
    """What stands for an argument in a task's key."""
    match value:
        case Stored():
            return value.bundle.key
        case Source():  # The file's name may name a sample; the folder, and how it was typed, mean nothing.
            return [os.path.basename(value.location) or value.name, value.fingerprint, *value.columns]
        case Shared():
            return [value.load.__module__, value.load.__name__, value.arguments]
        case slice():
            return [value.start, value.stop, value.step]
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
class Task[**P, R]:
    """A function that returns a record. Calling the task only notes the arguments, for `Run.submit`."""

    function: Callable[P, R]
    label: str
    cost: Costing | None

    @property
    def address(self) -> str:
        return f"{self.function.__module__}:{self.function.__name__}"

    @cached_property
    def returns(self) -> Any:
        return get_type_hints(self.function)["return"]

    def __reduce__(self) -> tuple[Any, ...]:
        return resolve_name, (self.address,)

    def __call__(self, *arguments: P.args, **keywords: P.kwargs) -> "Call[R]":
        return Call(self, positional(self.function, arguments, keywords))


@dataclass(frozen=True)
class Call[R]:
    """A task with its arguments: handles, sources, slices and small settings, but never bulk data."""

    task: Task[..., R]
    arguments: tuple[Any, ...]

    @cached_property
    def key(self) -> str:
        return f"{self.task.function.__name__}-{content_key(self.task.address, self.arguments)}"

    def execute(self, bundle: Bundle, **about: Any) -> None:
        """Run the function, store its record in `bundle`, and then write the completion record."""
        started, cpu = time.time(), time.thread_time()
        notes: list[str] = []
        with listening(notes.append), ExitStack() as files:
            for source in found_in(Source, self.arguments):
                if source.location:
                    files.enter_context(source.vouched())
            for argument in found_in(Shared, self.arguments):
                argument.read()
            loading = time.time() - started
            written = bundle.write(entries(self.task.function(*self.arguments)))
        about |= {"started": started, "seconds": time.time() - started, "cpu_seconds": time.thread_time() - cpu}
        bundle.complete(written, label=self.task.label, notes=notes, loading_seconds=loading, **about)


def task[**P, R](label: str, cost: Costing | None = None) -> Callable[[Callable[P, R]], Task[P, R]]:
    """Declare a module-level function as a task. `label` is shown beside the progress bar.

    `cost` is the task's cost, or a function that takes its arguments and gives it. Without one, the task is taken to
    need twice the memory of its stored inputs.
    """
    return lambda function: Task(function, label, cost)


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
    elif dataclasses.is_dataclass(value) and not isinstance(value, Stored | Source):
        yield from found_in(kind, [getattr(value, field.name) for field in dataclasses.fields(value)])
