"""Zarr v3 arrays whose every chunk is written and checksummed, so that a damaged one is never read as zeros.

An array of many chunks goes through zarr-python. That library spends about 3 ms a call, on one event loop that all
threads share, and half a second to import, which is more than most tasks' arrays are worth. A few chunks therefore go
straight through the same codecs.
"""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import google_crc32c
import numpy as np
from numcodecs import VLenUTF8, Zstd

from dasknet.numerics.arrays import Array
from dasknet.sources.content import is_remote
from dasknet.store.files import read_files, write_files

if TYPE_CHECKING:
    import zarr

CHUNK_BYTES = 1 << 22
FEW_CHUNKS = 16
TEXT = "string"
_FAST_LEVEL = -7
"""Finds repeats, and does not try to shorten measurements or positions, which is slow and saves little."""


class Unreadable(Exception):
    """A file of an array is missing, or is not as it was written."""


@dataclass(frozen=True)
class RowBlocks:
    """A matrix of float32 that no process need hold whole. `read` gives its rows in order, a block at a time."""

    shape: tuple[int, int]
    read: Callable[[], Iterable[Array]]

    def chunks(self, rows: int) -> Iterator[Array]:
        """Blocks of exactly so many rows. The last is padded with zeros, as Zarr does."""
        left = np.empty((0, self.shape[1]), np.float32)
        for block in self.read():
            head, rest = np.split(block.astype(np.float32, copy=False), [rows - len(left)])
            if len(left := np.concatenate([left, head])) == rows:
                yield left
                *whole, left = np.split(rest, range(rows, len(rest) + 1, rows))
                yield from whole
        if len(left):
            yield np.pad(left, ((0, rows - len(left)), (0, 0)))


class Layout(NamedTuple):
    """All that is needed to read an array. It is chunked along its first axis only, by `rows`."""

    dtype: str
    shape: Sequence[int]
    rows: int
    dimensions: Sequence[str]
    level: int = 1

    @classmethod
    def of(cls, values: Array | RowBlocks, dimensions: Sequence[str]) -> "Layout":
        if isinstance(values, RowBlocks):
            values = np.broadcast_to(np.float32(0), values.shape)
        if len(dimensions) != values.ndim or values.dtype.kind not in "biufOUT":
            raise TypeError(f"cannot store {values.dtype} of shape {values.shape} with dimensions {dimensions}")
        if values.dtype.kind in "OUT":
            return cls(TEXT, values.shape, max(len(values), 1), dimensions)
        row_bytes = max(values.itemsize * math.prod(values.shape[1:]), 1)
        layout = cls(values.dtype.name, values.shape, max(min(len(values), CHUNK_BYTES // row_bytes), 1), dimensions)
        is_noisy = values.dtype in (np.float32, np.float64, np.uint16, np.uint32)
        return layout._replace(level=_FAST_LEVEL) if is_noisy else layout

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * (16 if self.dtype == TEXT else np.dtype(self.dtype).itemsize)

    @property
    def chunks(self) -> list[str]:
        """The names of the chunks' files."""
        count = -(-self.shape[0] // self.rows) if all(self.shape) else 0
        return [f"c.{index}" + ".0" * (len(self.shape) - 1) for index in range(count)]

    @property
    def metadata(self) -> dict[str, Any]:
        serialiser = ("vlen-utf8", {}) if self.dtype == TEXT else ("bytes", {"endian": "little"})
        codecs = [serialiser, ("zstd", {"level": self.level, "checksum": False})]
        chunk_shape = [self.rows, *(max(length, 1) for length in self.shape[1:])]
        return {
            "zarr_format": 3,
            "node_type": "array",
            "shape": list(self.shape),
            "data_type": self.dtype,
            "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": chunk_shape}},
            "chunk_key_encoding": {"name": "default", "configuration": {"separator": "."}},
            "fill_value": {TEXT: "", "bool": False}.get(self.dtype, 0),
            "codecs": [*({"name": name, "configuration": how} for name, how in codecs), {"name": "crc32c"}],
            "dimension_names": list(self.dimensions),
            "attributes": {},
        }


def checksum(content: bytes) -> int:
    return int(google_crc32c.value(content))


def _checked(chunk: bytes | None) -> bytes:
    if not chunk or len(chunk) <= 4 or checksum(body := chunk[:-4]) != int.from_bytes(chunk[-4:], "little"):
        raise Unreadable
    return body


def _opened(location: str, layout: Layout) -> "zarr.Array[Any]":
    import zarr
    from zarr.storage import FsspecStore, LocalStore, StorePath

    store = FsspecStore.from_url(location) if is_remote(location) else LocalStore(location)
    strict: Any = {"write_empty_chunks": True, "read_missing_chunks": False}
    return zarr.Array.from_dict(StorePath(store), layout.metadata).with_config(strict)


def _encoded(chunk: Array, layout: Layout) -> bytes:
    if layout.dtype == TEXT:
        plain = VLenUTF8().encode(chunk.astype(np.dtypes.StringDType()).astype(object).ravel())
    else:
        plain = np.ascontiguousarray(chunk, np.dtype(layout.dtype).newbyteorder("<"))
    body = bytes(Zstd(layout.level).encode(plain))
    return body + checksum(body).to_bytes(4, "little")


def write_array(location: str, layout: Layout, values: Array | RowBlocks) -> dict[str, bytes]:
    """Write an array of many chunks, and return the small files that are left to write."""
    files = {f"{location}/zarr.json": json.dumps(layout.metadata).encode()}
    if isinstance(values, RowBlocks):
        for name, chunk in zip(layout.chunks, values.chunks(layout.rows), strict=True):
            write_files({f"{location}/{name}": _encoded(chunk, layout)})
    elif len(layout.chunks) > FEW_CHUNKS:
        _opened(location, layout)[...] = values
    else:
        for number, name in enumerate(layout.chunks):
            chunk = values[number * layout.rows :][: layout.rows]
            if missing := layout.rows - len(chunk):  # Zarr's last chunk is as large as the others.
                chunk = np.concatenate([chunk, np.zeros((missing, *chunk.shape[1:]), chunk.dtype)])
            files[f"{location}/{name}"] = _encoded(chunk, layout)
    return files


def _read_chunks(location: str, layout: Layout, numbers: range) -> Array:
    """Consecutive chunks of numbers, end to end."""
    values = np.empty((len(numbers), layout.rows, *layout.shape[1:]), np.dtype(layout.dtype).newbyteorder("<"))
    contents = read_files([f"{location}/{name}" for name in layout.chunks[numbers.start : numbers.stop]])
    for content, chunk in zip(contents, values, strict=True):
        Zstd().decode(_checked(content), out=chunk)
    return values.reshape(-1, *layout.shape[1:])


def read_array(location: str, layout: Layout, rows: slice | Array) -> Array:
    """Some rows of an array."""
    if len(layout.chunks) > 1:
        if isinstance(rows, slice) and (wanted := range(layout.shape[0])[rows]) and wanted.step == 1:
            numbers = range(wanted.start // layout.rows, -(-wanted.stop // layout.rows))
            if len(numbers) <= FEW_CHUNKS:
                held = _read_chunks(location, layout, numbers)
                chosen = held[wanted.start % layout.rows :][: len(wanted)]
                return chosen if 2 * len(chosen) > len(held) else chosen.copy()
        layout_rows = np.empty((layout.shape[0], 0))[rows]  # A bad selection is the caller's fault, and no damage.
        try:
            stored = _opened(location, layout)
            return np.asarray(stored.oindex[rows if len(layout_rows) else slice(0)])
        except (FileNotFoundError, ValueError) as error:  # Zarr's errors for missing and corrupt chunks are these.
            raise Unreadable from error
    dtype = np.dtypes.StringDType() if layout.dtype == TEXT else np.dtype(layout.dtype).newbyteorder("<")
    values = np.empty(layout.shape, dtype)
    if layout.chunks:
        body = _checked(read_files([f"{location}/{layout.chunks[0]}"])[0])
        if layout.dtype == TEXT:
            values[...] = VLenUTF8().decode(Zstd().decode(body)).reshape(layout.shape)
        else:
            Zstd().decode(body, out=values)
    chosen = values[rows]
    return chosen if chosen.size == values.size and chosen.flags.c_contiguous else chosen.copy()


def verify_arrays(layouts: dict[str, Layout], batch: int = 16) -> None:
    """Check the metadata and the chunks of the arrays at these locations, without decoding them."""
    described = read_files([f"{location}/zarr.json" for location in layouts])
    if described != [json.dumps(layout.metadata).encode() for layout in layouts.values()]:
        raise Unreadable
    chunks = [f"{location}/{chunk}" for location, layout in layouts.items() for chunk in layout.chunks]
    for start in range(0, len(chunks), batch):
        for chunk in read_files(chunks[start : start + batch]):
            _checked(chunk)
