"""A bundle: named arrays, tables and small values in one Zarr group that exists only once it is whole.

The group's `zarr.json` is written last and is the completion record. It has a checksum of its own, and holds the
layout of every array, so whatever is missing or altered raises `Damaged`.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, is_dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from upath import UPath

from dasknet.errors import RunError
from dasknet.numerics.arrays import Array
from dasknet.sources.source import locate
from dasknet.store.arrays import Layout, RowBlocks, Unreadable, checksum, read_array, verify_arrays, write_array
from dasknet.store.files import read_files, refresh, remove, write_files

type Nodes = list[tuple[str, Array, Sequence[str]]]
"""Arrays with their paths within an entry, and the names of their dimensions."""


class Damaged(RunError):
    """A bundle cannot be read back as it was written. Its only argument is the bundle's location."""

    def __str__(self) -> str:
        return f"{self.args[0]} is damaged. Run the command that made it again to repair it."


def _encoded(value: Any) -> bytes:
    return json.dumps(value, default=lambda item: asdict(item) if is_dataclass(item) else item.tolist()).encode()  # type: ignore[arg-type]


def _group(attributes: Mapping[str, Any]) -> bytes:
    return _encoded({"zarr_format": 3, "node_type": "group", "attributes": attributes})


def _attributes(content: bytes | None) -> dict[str, Any] | None:
    try:
        return dict(json.loads(content or b"")["attributes"])
    except (ValueError, KeyError, TypeError):
        return None


def write_group(path: UPath, attributes: Mapping[str, Any] | None = None) -> None:
    """Write a Zarr group's metadata in one step."""
    write_files({f"{path}/zarr.json": _group(attributes or {})})


def read_group(path: UPath) -> dict[str, Any] | None:
    """A Zarr group's attributes, or `None` if there is no readable group."""
    return _attributes(read_files([f"{path}/zarr.json"])[0])


def read_records(bundles: Sequence["Bundle"]) -> list[dict[str, Any] | None]:
    """Each bundle's completion record, which it then remembers, or `None` while it is not whole."""
    records = []
    for bundle, content in zip(bundles, read_files([f"{one.location}/zarr.json" for one in bundles]), strict=True):
        record = _attributes(content) or {}
        if is_whole := record.pop("checksum", None) == checksum(_encoded(record)):
            vars(bundle)["record"] = record
        records.append(record if is_whole else None)
    return records


@dataclass(frozen=True)
class Matrix:
    """Marks a numeric DataFrame to be stored as one labelled array. Its axes' names are the dimension names."""

    frame: pd.DataFrame


@dataclass(frozen=True)
class LargeMatrix:
    """A `Matrix` that is written a block of rows at a time. `digest` must change whenever its content does."""

    values: RowBlocks
    axes: tuple[pd.Index, pd.Index]
    digest: str


def _column_nodes(node: str, column: pd.Series) -> Nodes:
    """A column is an array along `row`. One of text holds positions in `<column>_labels`, where -1 is missing."""
    if pd.api.types.is_numeric_dtype(column.dtype):
        is_masked = not isinstance(column.dtype, np.dtype) and column.hasnans
        return [(node, column.to_numpy(float, na_value=np.nan) if is_masked else column.to_numpy(), ["row"])]
    codes, labels = pd.factorize(column)
    return [(node, codes.astype(np.int32), ["row"]), (f"{node}_labels", np.asarray(labels, object), [f"{node}_label"])]


def _table_nodes(table: pd.DataFrame, columns: list[dict[str, Any]]) -> Iterator[tuple[str, Array, Sequence[str]]]:
    """A table's arrays, one column at a time. Each column is described in `columns` on the way."""
    for position, (name, column) in enumerate(table.items()):
        plain = isinstance(name, str) and name.isascii() and name.isidentifier() and name.islower()
        node = name if plain and name[0] != "_" and not name.endswith("_labels") else f"Column{position}"
        nodes = _column_nodes(node, column)
        columns.append(
            {"name": name, "node": node, "text": len(nodes) > 1}
            | ({"flags": True} if column.dtype == "boolean" else {})
        )
        yield from nodes


def _taken_apart(item: Any, dimensions: Sequence[str]) -> tuple[dict[str, Any], Iterable[Any]]:
    """An item's entry in the record, and its arrays."""
    if isinstance(item, Matrix | LargeMatrix):
        frame = item.frame if isinstance(item, Matrix) else item
        axes = [str(names.name or default) for names, default in zip(frame.axes, ("row", "column"), strict=True)]
        labels = [(axis, names.to_numpy(), [axis]) for axis, names in zip(axes, frame.axes, strict=True)]
        return {"kind": "matrix", "dimensions": axes}, [("values", frame.values, axes), *labels]
    if isinstance(item, pd.DataFrame):
        columns: list[dict[str, Any]] = []
        return {"kind": "table", "columns": columns} | ({} if item.shape[1] else {"rows": len(item)}), _table_nodes(
            item, columns
        )
    if isinstance(item, np.ndarray) and item.ndim:
        return {"kind": "array"}, [("", item, dimensions)]
    return {"kind": "value", "value": item}, []


@dataclass(frozen=True)
class Bundle:
    """A bundle's address. It is cheap to send to a worker, and reads only what it is asked for."""

    location: str

    @property
    def path(self) -> UPath:
        return locate(self.location)

    @property
    def key(self) -> str:
        return self.location.rpartition("/")[2]

    def write(self, items: Iterable[tuple[str, Any, Sequence[str]]]) -> dict[str, Any]:
        """Write entries, each a name, content and any dimensions, in turn. Pass what this returns to `complete`.

        Nothing is removed first, so two workers that are given the same task cannot spoil each other's output.
        """
        entries: dict[str, Any] = {}
        for name, item, dimensions in items:
            entry, nodes = _taken_apart(item, dimensions)
            is_group = entry["kind"] in ("table", "matrix")
            files = {f"{self.location}/{name}/zarr.json": _group({})} if is_group else {}
            for node, values, axes in nodes:
                path = f"{name}/{node}" if is_group else name
                entry.setdefault("arrays", {})[path] = layout = Layout.of(values, axes)
                files |= write_array(f"{self.location}/{path}", layout, values)
            write_files(files)
            entries[name] = entry
        return entries

    def complete(self, entries: Mapping[str, Any], **record: Any) -> None:
        record = {"entries": entries, **record}
        write_files({f"{self.location}/zarr.json": _group(record | {"checksum": checksum(_encoded(record))})})
        vars(self).pop("record", None)

    def discard(self) -> None:
        """Remove the completion record first, so that an interruption leaves nothing that looks whole."""
        remove(self.path / "zarr.json")
        remove(self.path)

    def read_record(self) -> dict[str, Any] | None:
        """The completion record, or `None` while the bundle is not whole."""
        return read_records([self])[0]

    def _expected[T](self, read: Callable[[], T]) -> T:
        """Read what ought to be there. Another machine may have written it since this one last looked."""
        with suppress(Unreadable):
            return read()
        refresh(self.location)
        try:
            return read()
        except Unreadable as error:
            raise Damaged(self.location) from error

    def _whole_record(self) -> dict[str, Any]:
        if (record := self.read_record()) is None:
            raise Unreadable
        return record

    @cached_property
    def record(self) -> dict[str, Any]:
        return self._expected(self._whole_record)

    @cached_property
    def layouts(self) -> dict[str, Layout]:
        """The type and shape of every array, by its path within the bundle. No array is read."""
        entries = self.record["entries"].values()
        return {path: Layout(*layout) for entry in entries for path, layout in entry.get("arrays", {}).items()}

    @cached_property
    def nbytes(self) -> int:
        """The memory that all the arrays would take."""
        return sum(layout.nbytes for layout in self.layouts.values())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.location,)

    def __contains__(self, name: str) -> bool:
        return name in self.record["entries"]

    def array(self, name: str, rows: slice | Array = slice(None)) -> Array:
        """An array, or some of its rows."""
        return self._expected(lambda: read_array(f"{self.location}/{name}", self.layouts[name], rows))

    def names(self, name: str) -> list[str]:
        """An array of text, as a list."""
        return list(self.array(name).tolist())

    def value(self, name: str) -> Any:
        """A small value, as JSON gives it back."""
        return self.record["entries"][name]["value"]

    def table(self, name: str, rows: slice | Array = slice(None)) -> pd.DataFrame:
        """A table or some of its rows, with a plain index."""
        columns = {}
        for column in self.record["entries"][name]["columns"]:
            values: Any = self.array(f"{name}/{column['node']}")[rows]
            if column["text"]:
                labels = pd.array(self.names(f"{name}/{column['node']}_labels"), dtype="str")
                values = labels.take(values, allow_fill=True)
            columns[column["name"]] = pd.array(values, "boolean") if column.get("flags") else values
        if not columns:
            return pd.DataFrame(index=range(len(np.empty(self.record["entries"][name].get("rows", 0))[rows])))
        return pd.DataFrame(columns, copy=False)

    def axes(self, name: str) -> tuple[pd.Index, pd.Index]:
        """The labels of a `Matrix`."""
        dimensions = self.record["entries"][name]["dimensions"]
        index, columns = (pd.Index(self.names(f"{name}/{axis}"), name=axis) for axis in dimensions)
        return index, columns

    def matrix(self, name: str, rows: slice | Array = slice(None)) -> pd.DataFrame:
        """What was stored as a `Matrix`, or some of its rows."""
        index, columns = self.axes(name)
        return pd.DataFrame(self.array(f"{name}/values", rows), index[rows], columns, copy=False)

    def is_intact(self) -> bool:
        """Whether the record, and every file of every array, is as it was written."""
        try:
            layouts = {f"{self.location}/{path}": layout for path, layout in self.layouts.items()}
            self._expected(lambda: verify_arrays(layouts))
        except Damaged:
            return False
        return True
