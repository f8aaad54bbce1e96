"""AnnData: in memory, as h5ad and as Zarr."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse

from dasknet.errors import InputError, listed, suggestion
from dasknet.readers.cells.matrix import CellMatrix, Compressed
from dasknet.sources.source import Source

RAW = "raw"


def _layers(names: Iterable[str | None], has_raw: bool, has_x: bool, layer: str | None, source: Source) -> list[str]:
    held = [*sorted(name for name in names if name), *[RAW] * has_raw]
    if layer not in held and not (layer in (None, "X") and has_x):
        raise InputError(
            f"{source} has no {f'layer called {layer}' if layer else 'X'}.{suggestion(layer or '', held)} "
            f"Beside X, --layer can be: {listed(held, 10) or 'nothing, as there are no layers'}."
        )
    return held


class AnnDataObject(CellMatrix):
    def __init__(self, data: Any, layer: str | None, source: Source) -> None:
        has_x = "X" in data.file if data.isbacked else data.X is not None
        self.layers = tuple(_layers(data.layers, data.raw is not None, has_x, layer, source))
        is_layer = layer is not None and layer in data.layers
        self._data, self._owner = data, data.raw if layer == RAW and not is_layer else data
        self._matrix = data.layers[layer] if is_layer else self._owner.X
        self.shape = self._matrix.shape
        if hasattr(self._matrix, "group"):
            self.stored = self._matrix.group["data"].shape[0]
        else:
            self.stored = self._matrix.nnz if issparse(self._matrix) else self.shape[0] * self.shape[1]
        self.has_rows = not (hasattr(self._matrix, "group") and self._matrix.format == "csc")

    @property
    def obs(self) -> pd.DataFrame:
        return cast(pd.DataFrame, self._data.obs)

    @property
    def var(self) -> pd.DataFrame:
        return cast(pd.DataFrame, self._owner.var)

    @property
    def embeddings(self) -> dict[str, Any]:
        return {name: values for name, values in self._data.obsm.items() if isinstance(values, np.ndarray)}

    def rows(self, cells: slice) -> csr_array:
        block = self._matrix[cells]
        return csr_array(block if issparse(block) else np.asarray(block), dtype=np.float32, copy=True)

    def pieces(self) -> Iterator[tuple[int, csr_array]]:
        return super().pieces() if self.has_rows else Compressed(self._matrix.group, self.shape[0]).transposed_pieces()


class AnnDataGroup(CellMatrix):
    """The root group of an h5ad file or a Zarr folder."""

    def __init__(self, root: Any, layer: str | None, source: Source) -> None:
        if hasattr(root["obs"], "dtype"):
            raise InputError(f"{source} was written by anndata before 0.7. Read it with anndata, and write it again.")
        named = root["layers"] if "layers" in root else {}  # noqa: SIM401  Zarr's `get` is not a mapping's.
        self.layers = tuple(_layers(named, "raw/X" in root, "X" in root, layer, source))
        is_layer = layer is not None and layer in named
        self._root, self._owner = root, root[RAW] if layer == RAW and not is_layer else root
        self._matrix = node = named[layer] if is_layer else self._owner["X"]
        self._by_genes = node.attrs.get("encoding-type") == "csc_matrix"
        self.has_rows = not self._by_genes
        is_dense = hasattr(node, "dtype")
        cells, genes = map(int, node.shape if is_dense else node.attrs["shape"])
        self.shape, self.stored = (cells, genes), cells * genes if is_dense else node["data"].shape[0]
        if not is_dense:
            self._matrix = Compressed(node, cells if self._by_genes else genes)

    @cached_property
    def obs(self) -> pd.DataFrame:
        return _frame(self._root["obs"])

    @cached_property
    def var(self) -> pd.DataFrame:
        return _frame(self._owner["var"])

    @property
    def embeddings(self) -> dict[str, Any]:
        return {name: self._root["obsm"][name] for name in self._root["obsm"]} if "obsm" in self._root else {}

    def rows(self, cells: slice) -> csr_array:
        return csr_array(self._matrix[cells], dtype=np.float32)

    def pieces(self) -> Iterator[tuple[int, csr_array]]:
        return cast(Compressed, self._matrix).transposed_pieces() if self._by_genes else super().pieces()


def _column(node: Any) -> Any:
    match node.attrs.get("encoding-type"):
        case "array":
            return node[:]
        case "string-array":
            return pd.array((node.asstr() if hasattr(node, "asstr") else node)[:].tolist(), "str")
        case "nullable-string-array":
            return pd.Series(_column(node["values"])).mask(node["mask"][:]).array
        case "categorical":
            return pd.Categorical.from_codes(node["codes"][:], _column(node["categories"]), bool(node.attrs["ordered"]))
    return _read_element(node)


def _frame(group: Any) -> pd.DataFrame:
    """`obs` or `var`. Importing anndata takes a tenth of a run on 50,000 cells, so only rare encodings go to it."""
    if group.attrs.get("encoding-version") != "0.2.0":
        return cast(pd.DataFrame, _read_element(group))
    index = group.attrs["_index"]
    names = pd.Index(_column(group[index]), name=None if index == "_index" else index)
    return pd.DataFrame({name: _column(group[name]) for name in group.attrs["column-order"]}, names)


def _read_element(node: Any) -> Any:
    from anndata.io import read_elem

    return read_elem(node)
