"""A bundle: named arrays, tables and small values in one Zarr group that exists only once it is whole.

The group's `zarr.json` is written last and is the completion record. Every chunk is written and carries a checksum,
so a missing or damaged one raises `Damaged` and is never read as zeros.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import zarr
from upath import UPath
from zarr.codecs import Crc32cCodec, ZstdCodec

from dasknet.arrays import Array
from dasknet.errors import RunError
from dasknet.source import locate
from dasknet.store.files import remove, replace_bytes

CHUNK_BYTES = 1 << 22
_STRICT: Any = {"write_empty_chunks": True, "read_missing_chunks": False}
_TEXT = np.dtypes.StringDType()


class Damaged(RunError):
    """A bundle cannot be read back as it was written. Its only argument is the bundle's location."""

    def __str__(self) -> str:
        return f"{self.args[0]} is damaged. Run the command that made it again to repair it."


def write_group(path: UPath, attributes: Mapping[str, Any] | None = None) -> None:
    """Write a Zarr group's metadata in one step."""
    metadata = {"zarr_format": 3, "node_type": "group", "attributes": attributes or {}}
    replace_bytes(path / "zarr.json", json.dumps(metadata, default=lambda value: value.tolist()).encode())


def read_group(path: UPath) -> dict[str, Any] | None:
    """A Zarr group's attributes, or `None` if there is no readable group."""
    try:
        return dict(json.loads((path / "zarr.json").read_bytes())["attributes"])
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return None


def _write_array(path: UPath, values: Array, dimensions: Sequence[str]) -> None:
    if values.dtype.kind in "OU":
        values = values.astype(_TEXT)
    rest = [max(length, 1) for length in values.shape[1:]]
    rows = max(1, min(len(values), CHUNK_BYTES // (values.itemsize * int(np.prod(rest)))))
    zarr.create_array(
        str(path),
        data=values,
        chunks=(rows, *rest),
        compressors=[ZstdCodec(level=1), Crc32cCodec()],
        dimension_names=dimensions,
        config=_STRICT,
        overwrite=True,
    )


def _write_table(path: UPath, table: pd.DataFrame) -> dict[str, Any]:
    """Each column is an array along `row`. A text column holds positions in `<column>_labels`; -1 is missing."""
    columns = []
    for position, (name, column) in enumerate(table.items()):
        plain = isinstance(name, str) and name.isascii() and name.isidentifier() and name.islower()
        node = name if plain and name[0] != "_" and not name.endswith("_labels") else f"Column{position}"
        is_text = not pd.api.types.is_numeric_dtype(column.dtype)
        if is_text:
            codes, labels = pd.factorize(column)
            values = codes.astype(np.int32)
            _write_array(path / f"{node}_labels", np.asarray(labels, dtype=object), [f"{node}_label"])
        else:
            values = column.to_numpy(float, na_value=np.nan) if column.hasnans else column.to_numpy()
        _write_array(path / node, values, ["row"])
        columns.append({"name": name, "node": node, "text": is_text})
    write_group(path)
    return {"kind": "table", "columns": columns}


@dataclass(frozen=True)
class Matrix:
    """Marks a numeric DataFrame to be stored as one labelled array. Its axes' names are the dimension names."""

    frame: pd.DataFrame


def _write_matrix(path: UPath, frame: pd.DataFrame) -> dict[str, Any]:
    dimensions = [str(frame.index.name or "row"), str(frame.columns.name or "column")]
    _write_array(path / "values", frame.to_numpy(), dimensions)
    for dimension, labels in zip(dimensions, frame.axes, strict=True):
        _write_array(path / dimension, labels.to_numpy(), [dimension])
    write_group(path)
    return {"kind": "matrix", "dimensions": dimensions}


@dataclass(frozen=True)
class Bundle:
    """A bundle's address. It is cheap to send to a worker, and reads only what it is asked for."""

    location: str

    @property
    def path(self) -> UPath:
        return locate(self.location)

    def write(self, items: Iterable[tuple[str, Any]], dimensions: Mapping[str, Sequence[str]]) -> dict[str, Any]:
        """Write the contents, one at a time. Pass what this returns to `complete`."""
        entries: dict[str, Any] = {}
        for name, item in items:
            if isinstance(item, Matrix):
                entries[name] = _write_matrix(self.path / name, item.frame)
            elif isinstance(item, pd.DataFrame):
                entries[name] = _write_table(self.path / name, item)
            elif isinstance(item, np.ndarray) and item.ndim:
                unnamed = [f"{name}_{axis}" for axis in range(item.ndim)]
                _write_array(self.path / name, item, dimensions.get(name, unnamed))
                entries[name] = {"kind": "array"}
            else:
                entries[name] = {"kind": "value", "value": item}
        return entries

    def complete(self, entries: Mapping[str, Any], **record: Any) -> None:
        write_group(self.path, {"entries": entries, **record})

    def discard(self) -> None:
        """Remove the completion record first, so that an interruption leaves nothing that looks whole."""
        remove(self.path / "zarr.json")
        remove(self.path)

    def read_record(self) -> dict[str, Any] | None:
        """The completion record, or `None` while the bundle is not whole."""
        record = read_group(self.path)
        return record if record and "entries" in record else None

    @cached_property
    def record(self) -> dict[str, Any]:
        if (record := self.read_record()) is None:
            raise Damaged(self.location)
        return record

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.location,)

    def __contains__(self, name: str) -> bool:
        return name in self.record["entries"]

    def array(self, name: str, rows: slice | Array = slice(None)) -> Array:
        """An array, or some of its rows."""
        if name.partition("/")[0] not in self:
            raise KeyError(name)
        try:
            stored = zarr.open_array(str(self.path / name), mode="r", zarr_format=3)
            return np.asarray(stored.with_config(_STRICT).oindex[rows])
        except (FileNotFoundError, ValueError) as error:  # Zarr's errors for missing and corrupt nodes are these.
            raise Damaged(self.location) from error

    def names(self, name: str, rows: slice = slice(None)) -> list[str]:
        """An array of text, as a list."""
        return list(self.array(name, rows).tolist())

    def value(self, name: str) -> Any:
        """A small value, as JSON gives it back."""
        return self.record["entries"][name]["value"]

    def table(self, name: str) -> pd.DataFrame:
        """A table, with a plain index."""
        columns = {}
        for column in self.record["entries"][name]["columns"]:
            values: Any = self.array(f"{name}/{column['node']}")
            if column["text"]:
                labels = pd.array(self.names(f"{name}/{column['node']}_labels"), dtype="str")
                values = labels.take(values, allow_fill=True)
            columns[column["name"]] = values
        return pd.DataFrame(columns, copy=False)

    def matrix(self, name: str) -> pd.DataFrame:
        """What was stored as a `Matrix`."""
        dimensions = self.record["entries"][name]["dimensions"]
        index, columns = (pd.Index(self.array(f"{name}/{axis}").tolist(), name=axis) for axis in dimensions)
        return pd.DataFrame(self.array(f"{name}/values"), index, columns, copy=False)

    def verify(self) -> None:
        """Read everything, to raise `Damaged` if anything cannot be."""
        for name, entry in self.record["entries"].items():
            getattr(self, entry["kind"])(name)
