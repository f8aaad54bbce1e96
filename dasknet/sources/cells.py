"""Matrices that are not one file: AnnData in memory or as Zarr, and 10x's folder."""

import hashlib
import os
import re
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, Any

from upath import UPath

from dasknet.errors import InputError, listed
from dasknet.sources.source import Source, frame_digest, locate, reaching

_MATRIX_MARKET = re.compile(r"(.*?)(matrix)?\.mtx(\.\w+)?", re.IGNORECASE)


class _NoFile(Source):
    def open(self, unpack: bool = True) -> AbstractContextManager[IO[bytes]]:  # type: ignore[override]
        raise InputError(f"{self}: an AnnData serves only as a matrix of expression.")


@dataclass(frozen=True)
class InMemory(_NoFile):
    """An AnnData object, which may be backed by a file."""

    annotated: Any = field(default=None, compare=False, repr=False)

    @cached_property
    def fingerprint(self) -> str:
        import numpy as np
        from scipy.sparse import issparse

        data, digest = self.annotated, hashlib.sha256()
        for frame in (data.obs, data.var, *([] if data.raw is None else [data.raw.var])):
            digest.update(frame_digest(frame).encode())
        matrices: dict[str, Any] = {f"obsm {name}": one for name, one in data.obsm.items() if type(one) is np.ndarray}
        matrices |= {f"layer {name}": data.layers[name] for name in data.layers if name}
        if data.isbacked:
            digest.update(Source.file(data.filename).fingerprint.encode())
        else:
            matrices |= {"X": data.X, "raw": data.raw and data.raw.X}
        for name, matrix in matrices.items():
            if matrix is not None:
                digest.update(f"{name} {matrix.shape} {matrix.dtype} {getattr(matrix, 'format', '')}".encode())
                for array in (matrix.data, matrix.indices, matrix.indptr) if issparse(matrix) else (matrix,):
                    digest.update(np.ascontiguousarray(array))
        return digest.hexdigest()


class ZarrFolder(_NoFile):
    """AnnData's Zarr. It is known by its files' names, sizes and dates."""

    @cached_property
    def _files(self) -> dict[str, dict[str, Any]]:
        return dict(sorted(self.path.fs.find(self.path.path, detail=True).items()))

    @cached_property
    def size(self) -> int:
        return sum(int(about["size"]) for about in self._files.values())

    @cached_property
    def digest(self) -> str:
        stamps = [(name, about["size"], about.get("ETag") or about.get("mtime")) for name, about in self._files.items()]
        return hashlib.sha256(repr(stamps).encode()).hexdigest()

    @cached_property
    def _stamp(self) -> str | None:
        return self.digest if self._files else None


class MatrixMarket(Source):
    """A `matrix.mtx`, with the names of its genes and cells in files beside it."""

    def _named(self, *stems: str) -> Source:
        match = _MATRIX_MARKET.fullmatch(self.path.name)
        prefixes = dict.fromkeys(start + link for start in (match[1] if match else "", "") for link in ("", ".", "_"))
        endings = (".tsv.gz", ".tsv", ".txt.gz", ".txt")
        for name in (prefix + stem + ending for prefix in prefixes for stem in stems for ending in endings):
            if (path := self.path.with_name(name)).is_file():
                return Source.file(str(path))
        raise InputError(f"{self}: there is no {stems[0]}.tsv beside it. Keep 10x's three files in one folder.")

    @cached_property
    def features(self) -> Source:
        return self._named("features", "genes")

    @cached_property
    def barcodes(self) -> Source:
        return self._named("barcodes")

    @cached_property
    def digest(self) -> str:
        files = Source(self.name, self.location), self.features, self.barcodes
        return hashlib.sha256(" ".join(file.digest for file in files).encode()).hexdigest()


def _in_folder(folder: UPath, name: str) -> Source | None:
    held = sorted(path.name for path in folder.iterdir())
    if "obs" in held and "var" in held:
        return ZarrFolder(name, str(folder))
    matrices = [file for file in held if _MATRIX_MARKET.fullmatch(file)]
    if len(matrices) > 1:
        raise InputError(f"{name} holds several matrices: {listed(matrices)}. Name one of them.")
    return MatrixMarket(name, str(folder / matrices[0])) if matrices else None


def file_or_cells(text: str | os.PathLike[str], base: str = ".") -> Source:
    """A file, or a folder that holds one matrix of cells."""
    path = locate(text, base)
    with reaching(str(path)):
        if path.is_dir() and (source := _in_folder(path, str(text))):
            return source
    return (MatrixMarket if _MATRIX_MARKET.fullmatch(path.name) else Source).file(text, base)
