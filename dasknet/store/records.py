"""Typed records in bundles. A record is a dataclass or a named tuple, and each field is an entry of the bundle.

| A field declared as | is stored as |
|---|---|
| `Annotated[Floats, Axes("gene", "sample")]` | an array; so is a `list[str]` or a `pd.Index` that has `Axes` |
| `pd.DataFrame` | a table without its index, or with two `Axes` a labelled matrix |
| `csr_array` or `csc_array`, with two `Axes` | its three arrays |
| another record | that record's fields |
| `Parts[T]` | a numbered entry for each part |
| anything else | JSON, so keep it small |
"""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, TypeAliasType, Union, cast, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from dasknet.numerics.arrays import Array, Axes
from dasknet.sources.content import is_remote
from dasknet.store.bundle import Bundle, Matrix

type Rows = slice | Array
ALL = slice(None)


class Parts[T]:
    """A field that is written and read one part at a time. Given a generator, a task never holds all the parts."""

    def __init__(self, parts: Iterable[T]) -> None:
        self._parts = parts

    def __iter__(self) -> Iterator[T]:
        return iter(self._parts)

    def __getitem__(self, position: int) -> T:
        return cast(Sequence[T], self._parts)[position]


@dataclass(frozen=True)
class _StoredParts:
    read: Callable[[int], Any]
    count: int

    def __getitem__(self, position: int) -> Any:
        return self.read(range(self.count)[position])


class _Field(NamedTuple):
    kind: Any
    axes: Sequence[str] = ()

    @classmethod
    def of(cls, hint: Any, axes: Sequence[str] = ()) -> "_Field":
        """A declared type without its alias, its `| None` and its `Axes`."""
        if isinstance(hint, TypeAliasType):
            return cls.of(hint.__value__, axes)
        if get_origin(hint) is Annotated:
            return cls.of(hint.__origin__, next((one.names for one in hint.__metadata__ if type(one) is Axes), axes))
        if get_origin(hint) in (Union, UnionType) and len(kinds := set(get_args(hint)) - {NoneType}) == 1:
            return cls.of(kinds.pop(), axes)
        return cls(hint, axes)

    @property
    def part(self) -> "_Field":
        return _Field.of(get_args(self.kind)[0], self.axes)

    @property
    def is_record(self) -> bool:
        return dataclasses.is_dataclass(self.kind) or hasattr(self.kind, "_fields")

    @property
    def is_sparse(self) -> bool:
        return hasattr(self.kind, "tocsr")


@cache
def _fields(kind: Any) -> dict[str, _Field]:
    hints = get_type_hints(kind, include_extras=True)
    names = kind._fields if issubclass(kind, tuple) else [one.name for one in dataclasses.fields(kind)]
    return {name: _Field.of(hints[name]) for name in names}


def _entries(name: str, value: Any, declared: _Field) -> Iterator[tuple[str, Any, Sequence[str]]]:
    if value is None:
        yield name, None, ()
    elif declared.is_record:
        yield from entries(value, f"{name}.")
    elif isinstance(value, Parts):
        count = 0
        for count, part in enumerate(value, 1):
            yield from _entries(f"{name}.{count - 1}", part, declared.part)
        yield f"{name}.count", count, ()
    elif declared.is_sparse:
        sparse, pairs = declared.kind(value), ["_".join(declared.axes)]
        yield from [(f"{name}.data", sparse.data, pairs), (f"{name}.indices", sparse.indices, pairs)]
        yield from [(f"{name}.indptr", sparse.indptr, [f"{name}_border"]), (f"{name}.shape", sparse.shape, ())]
    elif isinstance(value, pd.DataFrame) and declared.axes:
        yield name, Matrix(value.rename_axis(index=declared.axes[0], columns=declared.axes[1])), ()
    elif declared.axes:
        is_text = declared.kind == list[str]
        yield name, np.array(value, object) if is_text else np.asarray(value), declared.axes
    else:
        yield name, value, ()


def entries(record: Any, prefix: str = "") -> Iterator[tuple[str, Any, Sequence[str]]]:
    """What `Bundle.write` takes: each entry's name, content and dimensions."""
    for name, declared in _fields(record.__class__).items():
        yield from _entries(prefix + name, getattr(record, name), declared)


def _read_sparse(bundle: Bundle, name: str, kind: Any, rows: Rows) -> Any:
    """`rows` is a slice of the compressed axis, which in a `csc_array` is the columns."""
    shape, axis = list(bundle.value(f"{name}.shape")), int(kind.__name__.startswith("csc"))
    first, stop, _ = cast(slice, rows).indices(shape[axis])
    borders, shape[axis] = bundle.array(f"{name}.indptr", slice(first, stop + 1)), stop - first
    data, indices = (bundle.array(f"{name}.{part}", slice(borders[0], borders[-1])) for part in ("data", "indices"))
    return kind((data, indices, borders - borders[0]), shape=tuple(shape))


_adapter = cache(TypeAdapter)


def _read_field(bundle: Bundle, name: str, declared: _Field, rows: Rows) -> Any:
    match bundle.record["entries"].get(name, {}).get("kind"):
        case "array" if declared.kind is pd.Index:
            return pd.Index(bundle.array(name, rows).tolist(), name=declared.axes[0])
        case "array":
            values = bundle.array(name, rows)
            return values.tolist() if get_origin(declared.kind) is list else values
        case "table":
            return bundle.table(name, rows)
        case "matrix":
            return bundle.matrix(name, rows)
        case "value":
            value = bundle.value(name)
            return _adapter(declared.kind).validate_python(value) if isinstance(value, list | dict) else value
    if declared.is_record:
        return _read(bundle, declared.kind, rows, f"{name}.")
    if declared.is_sparse:
        return _read_sparse(bundle, name, declared.kind, rows)
    count = bundle.value(f"{name}.count")
    return Parts(cast(Any, _StoredParts(lambda n: _read_field(bundle, f"{name}.{n}", declared.part, rows), count)))


@cache
def _lazy(kind: Any) -> type:
    """A subclass whose instances read each field when it is first used."""
    fields = {name: cached_property(partial(lambda name, self: self._read(name), name)) for name in _fields(kind)}
    return type(kind.__name__, (kind,), fields)


def _read(bundle: Bundle, kind: Any, rows: Rows, prefix: str = "") -> Any:
    def read(name: str) -> Any:
        return _read_field(bundle, prefix + name, _fields(kind)[name], rows)

    if hasattr(kind, "_fields"):
        return kind(*map(read, _fields(kind)))
    record: Any = object.__new__(_lazy(kind))
    vars(record)["_read"] = read
    return record


@dataclass(frozen=True)
class _Path:
    """Stands in for a record, to learn which field is picked from it."""

    _names: tuple[str, ...] = ()

    def __getattr__(self, name: str) -> "_Path":
        return _Path((*self._names, name))


@dataclass(frozen=True)
class Stored[R]:
    """The handle of a record in the study, whose task may not have run yet. Pass it to other tasks, or read it."""

    bundle: Bundle
    kind: type[R] = field(compare=False)
    done: Future[None] | None = field(default=None, compare=False)
    """Set in the process that submitted the task."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Stored, (self.bundle, self.kind)

    def wait(self) -> None:
        if self.done:
            self.done.result()

    @property
    def nbytes(self) -> int:
        """The memory that all the record's arrays would take."""
        self.wait()
        return self.bundle.nbytes

    def shape(self, pick: Callable[[R], Array]) -> Sequence[int]:
        """The shape of one of its arrays, which is not read: `handle.shape(lambda record: record.counts)`."""
        self.wait()
        return self.bundle.layouts[".".join(cast(_Path, pick(cast(R, _Path())))._names)].shape

    def read(self, rows: Rows = ALL) -> R:
        """The record, once its task has ended, with only these `rows` of its arrays and tables.

        A dataclass reads each field when it is first used. A named tuple is read whole.
        """
        self.wait()
        return cast(R, _read(self.bundle, self.kind, rows))


def joined[R](parts: Sequence[Stored[R]], pick: Callable[[R], Array], axis: int = 0) -> Array:
    """One array of several records, end to end: `joined(parts, lambda part: part.counts)`. On S3 requests overlap."""
    with ThreadPoolExecutor(16 if is_remote(parts[0].bundle.location) else 1) as readers:
        return np.concatenate(list(readers.map(lambda part: pick(part.read()), parts)), axis)
