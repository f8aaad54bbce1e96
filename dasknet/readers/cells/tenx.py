"""Cell Ranger's matrices: the h5 file, and the folder of matrix.mtx, features.tsv and barcodes.tsv."""

import io
from collections.abc import Iterator
from functools import cached_property
from typing import IO, Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from dasknet.errors import InputError, listed
from dasknet.readers.cells.matrix import VALUES_AT_ONCE, CellMatrix, Compressed
from dasknet.readers.tables.text import read_text
from dasknet.sources.cells import MatrixMarket
from dasknet.sources.source import Source


class TenxFile(CellMatrix):
    """Cell Ranger 3 and later write the group `matrix`; earlier ones a group for each genome."""

    def __init__(self, root: Any, source: Source) -> None:
        groups = [name for name in root if f"{name}/barcodes" in root]
        if not groups:
            raise InputError(f"{source}: an HDF5 file, but neither AnnData's nor Cell Ranger's. Save it as h5ad.")
        if len(groups) > 1:
            raise InputError(f"{source} holds the genomes {listed(groups)}. Save the one that you need as h5ad.")
        self._group = root[groups[0]]
        genes, cells = map(int, self._group["shape"][:])
        self.shape, self.stored = (cells, genes), self._group["data"].shape[0]

    def _texts(self, name: str) -> list[str]:
        return list(self._group[name].asstr("utf-8")[:])

    @cached_property
    def obs(self) -> pd.DataFrame:
        return pd.DataFrame(index=self._texts("barcodes"))

    @cached_property
    def var(self) -> pd.DataFrame:
        if "features" not in self._group:
            return pd.DataFrame({"gene_ids": self._texts("genes")}, self._texts("gene_names"))
        columns = {"gene_ids": self._texts("features/id"), "feature_types": self._texts("features/feature_type")}
        return pd.DataFrame(columns, self._texts("features/name"))

    def rows(self, cells: slice) -> csr_array:
        return Compressed(self._group, self.shape[1])[cells]


def _names(source: Source) -> pd.DataFrame:
    return pd.read_csv(io.StringIO(read_text(source)), sep="\t", header=None, dtype=str, keep_default_na=False)


class TenxFolder(CellMatrix):
    has_rows = False

    def __init__(self, source: MatrixMarket) -> None:
        self._source = source
        with source.open() as file:
            rows, columns, self.stored = self._header(file)
        cells, genes = self.shape = len(self.obs), len(self.var)
        self._axes = ["gene", "cell"] if (rows, columns) == (genes, cells) else ["cell", "gene"]
        if sorted((rows, columns)) != sorted(self.shape):
            raise InputError(
                f"{source} is {rows:,} x {columns:,}, but {source.features} has {genes:,} lines and "
                f"{source.barcodes} has {cells:,}. The three must be of one run, and the lists have no header."
            )

    def _header(self, file: IO[bytes]) -> tuple[int, int, int]:
        line = file.readline(1000)
        kind = line.lower().split()
        if kind[:3] != [b"%%matrixmarket", b"matrix", b"coordinate"] or kind[4:] != [b"general"]:
            raise InputError(f"{self._source}: not a general, sparse Matrix Market file, as Cell Ranger writes.")
        while line.startswith(b"%"):
            line = file.readline()
        rows, columns, stored = map(int, line.split())
        return rows, columns, stored

    @cached_property
    def obs(self) -> pd.DataFrame:
        return pd.DataFrame(index=_names(self._source.barcodes)[0].tolist())

    @cached_property
    def var(self) -> pd.DataFrame:
        table = _names(self._source.features).rename(columns={0: "gene_ids", 1: "name", 2: "feature_types"})
        names = table.get("name", table.gene_ids).tolist()
        return table.filter(["gene_ids", "feature_types"]).set_axis(names)

    def pieces(self) -> Iterator[tuple[int, csr_array]]:
        from pyarrow import csv

        types = {"gene": "int32", "cell": "int32", "value": "float32"}
        options = csv.ReadOptions(use_threads=False, block_size=VALUES_AT_ONCE, column_names=[*self._axes, "value"])
        count = 0
        with self._source.open() as file:
            self._header(file)
            for batch in csv.open_csv(
                file, options, csv.ParseOptions(delimiter=" "), csv.ConvertOptions(column_types=types)
            ):
                genes, cells, values = (batch[name].to_numpy() for name in types)
                first, last, count = int(cells.min()), int(cells.max()), count + len(values)
                if first < 1 or last > self.shape[0]:
                    raise ValueError("a cell lies outside the matrix")
                shape = last - first + 1, self.shape[1]
                yield first - 1, csr_array((values, (cells - first, genes - 1)), shape, np.float32)
        if count != self.stored:
            raise ValueError(f"it has {count:,} of its {self.stored:,} values")
