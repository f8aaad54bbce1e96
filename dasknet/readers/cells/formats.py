"""Opening a matrix of cells, whatever its format."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from dasknet.errors import InputError
from dasknet.guards import limits
from dasknet.guards.notes import note
from dasknet.numerics.arrays import Flags, Floats
from dasknet.readers.tables.text import first_bytes
from dasknet.sources.cells import InMemory, MatrixMarket, ZarrFolder
from dasknet.sources.source import Source

if TYPE_CHECKING:
    from dasknet.readers.cells.matrix import CellMatrix


def _is_hdf5(source: Source, unpack: bool = True) -> bool:
    return first_bytes(source, 4, unpack) == b"\x89HDF"


def is_annotated(source: Source) -> bool:
    """Whether the source is in one of AnnData's or 10x's formats. It may still hold bulk samples."""
    return isinstance(source, InMemory | ZarrFolder | MatrixMarket) or _is_hdf5(source)


def _hdf5(source: Source, files: ExitStack) -> Any:
    import h5py

    if not _is_hdf5(source, unpack=False):
        unpacked = files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with source.open() as packed:
            shutil.copyfileobj(packed, unpacked)
        return files.enter_context(h5py.File(unpacked))
    if source.path.protocol:
        return files.enter_context(h5py.File(files.enter_context(source.open(unpack=False))))
    try:
        return files.enter_context(h5py.File(source.location, locking=False))
    except OSError:  # HDF5 refuses a file that this process has open in another way, as a backed AnnData does.
        return files.enter_context(h5py.File(files.enter_context(source.open(unpack=False))))


def _opened(source: Source, layer: str | None, files: ExitStack) -> "CellMatrix":
    from dasknet.readers.cells.annotated import AnnDataGroup, AnnDataObject  # Plain tables need no sparse matrices.
    from dasknet.readers.cells.tenx import TenxFile, TenxFolder

    if isinstance(source, InMemory):
        return AnnDataObject(source.annotated, layer, source)
    if not isinstance(source, MatrixMarket) and not find_spec("anndata"):
        raise InputError(f"{source}: reading it needs anndata. Run: pip install '.[anndata]'")
    if isinstance(source, ZarrFolder):
        import zarr

        return AnnDataGroup(zarr.open_group(source.location, mode="r"), layer, source)
    matrix: CellMatrix
    if isinstance(source, MatrixMarket):
        matrix = TenxFolder(source)
    else:
        root = _hdf5(source, files)
        matrix = AnnDataGroup(root, layer, source) if "obs" in root else TenxFile(root, source)
        matrix.has_rows &= _is_hdf5(source, unpack=False)
    if layer not in (None, "X") and not isinstance(matrix, AnnDataGroup):
        raise InputError(f"{source} has no layer called {layer}: only AnnData has layers. Leave --layer out.")
    return matrix


@contextmanager
def open_cells(source: Source, layer: str | None = None) -> Iterator["CellMatrix"]:
    """`layer` is the name of one, `raw`, or `None` for X. A fault while reading is an `InputError`."""
    try:
        with ExitStack() as files:
            matrix = _opened(source, layer, files)
            limits.SINGLE_CELLS.check(matrix.shape[0], source)
            limits.GENES.check(matrix.shape[1], source)
            if not all(matrix.shape):
                raise InputError(f"{source} has {matrix.shape[0]:,} cells and {matrix.shape[1]:,} genes.")
            yield matrix
    except InputError:
        raise
    except (OSError, KeyError, ValueError) as error:
        if getattr(error, "errno", None) or isinstance(source, InMemory):  # The system failed, not the file.
            raise
        raise InputError(f"{source}: the file is cut off or damaged ({error}). Copy or save it again.") from error


def gene_names(matrix: "CellMatrix", source: Source) -> tuple[pd.DataFrame, Flags]:
    """The index and the text columns of `var`, any of which may name the genes; and which features are genes."""
    var, kinds = matrix.var, matrix.var.get("feature_types")
    is_gene = np.ones(len(var), bool)
    if kinds is not None and 0 < (kinds == "Gene Expression").sum() < len(var):
        is_gene = (kinds == "Gene Expression").to_numpy(bool)
        note(f"{source}: left out {(~is_gene).sum():,} features that are not Gene Expression, such as antibodies.")
    texts = {str(name): column for name, column in var.items() if not pd.api.types.is_numeric_dtype(column)}
    columns = {name: column.astype("str").to_numpy() for name, column in ({"var_names": var.index} | texts).items()}
    return pd.DataFrame(columns), is_gene


def read_samples_matrix(source: Source, layer: str | None = None) -> tuple[Floats, list[str], pd.DataFrame]:
    """A matrix of bulk samples: its genes x samples values, its samples, and each column that may name its genes."""
    with open_cells(source, layer) as matrix:
        limits.SAMPLES.check(matrix.shape[0], source)
        limits.CELLS.check(matrix.shape[0] * matrix.shape[1], source)
        (names, is_gene), values = gene_names(matrix, source), matrix.dense().T
        samples = matrix.obs.index.astype(str).tolist()
    return (values, samples, names) if is_gene.all() else (values[is_gene], samples, names[is_gene])
