"""What every format of cells is read as."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from dasknet.numerics.arrays import Floats, batches, blocks

VALUES_AT_ONCE = 10_000_000


class CellMatrix(ABC):
    """Cells x genes values, and what is known of both axes. Nothing is read before it is asked for."""

    shape: tuple[int, int]
    stored: int
    """How many values the file holds: the non-zero ones, if it is sparse."""
    has_rows: bool = True
    """Whether `rows` is quick. Otherwise the file must be read from end to end, with `pieces`."""
    layers: tuple[str, ...] = ()
    """What `--layer` could name."""

    @property
    @abstractmethod
    def obs(self) -> pd.DataFrame:
        """The cells' annotations, by their names."""

    @property
    @abstractmethod
    def var(self) -> pd.DataFrame:
        """The genes' annotations, by their names."""

    @property
    def embeddings(self) -> dict[str, Any]:
        """Cells x dimensions arrays, not yet read."""
        return {}

    def rows(self, cells: slice) -> csr_array:
        raise NotImplementedError

    def pieces(self) -> Iterator[tuple[int, csr_array]]:
        """Runs of cells, each with the position of its first. The matrix is their sum, as they may overlap."""
        for cells in self.blocks():
            yield cells.start, self.rows(cells)

    def blocks(self) -> list[slice]:
        return blocks(self.shape[0], VALUES_AT_ONCE * self.shape[0] // max(self.stored, 1))

    def embedding(self) -> tuple[str, Floats] | None:
        """The name and first two dimensions of the embedding that a user would look at."""
        held = {name.lower().removeprefix("x_"): name for name in sorted(self.embeddings)}
        for kind in ("umap", "tsne", "draw_graph", "phate", "spatial", "pca"):
            for name in (name for plain, name in held.items() if kind in plain):
                if getattr(values := self.embeddings[name], "ndim", 0) == 2 and values.shape[1] >= 2:
                    return name, np.asarray(values[:, :2], np.float32)
        return None

    def dense(self) -> Floats:
        """The whole matrix, for one of bulk samples."""
        values = np.zeros(self.shape, np.float32)
        for first, piece in self.pieces():
            values[first : first + piece.shape[0]] += piece.toarray()
        return values


@dataclass(frozen=True)
class Compressed:
    """A sparse matrix's three arrays, in a group of HDF5 or Zarr. `width` is the length of its other axis."""

    group: Any
    width: int

    def __getitem__(self, lines: slice) -> csr_array:
        borders = self.group["indptr"][lines.start : lines.stop + 1].astype(np.int64)
        data, indices = (self.group[name][borders[0] : borders[-1]] for name in ("data", "indices"))
        matrix = csr_array(
            (data.astype(np.float32, copy=False), indices.astype(np.int32, copy=False), np.int32(borders - borders[0])),
            shape=(len(borders) - 1, self.width),
        )
        matrix.check_format()
        return matrix

    def transposed_pieces(self) -> Iterator[tuple[int, csr_array]]:
        """As `CellMatrix.pieces`, for a matrix that is stored gene by gene."""
        counts = np.diff(self.group["indptr"][:]).astype(np.int64)
        for genes in batches(counts, VALUES_AT_ONCE):
            piece = csr_array(self[genes].T)
            yield 0, csr_array((piece.data, piece.indices + genes.start, piece.indptr), (self.width, len(counts)))
