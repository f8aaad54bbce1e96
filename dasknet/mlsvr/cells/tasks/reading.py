"""Telling cells from bulk samples, and storing them in sparse blocks."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from dasknet.engine.run import Run
from dasknet.engine.task import task
from dasknet.errors import InputError, counted, listed
from dasknet.guards.notes import note
from dasknet.mlsvr.cells.groups import sampled
from dasknet.mlsvr.cells.tasks import costs
from dasknet.mlsvr.cells.values import GLIMPSE, LIBRARY_SIZE, check_values, look_like_cells, scale_of
from dasknet.numerics.arrays import Array, Axes, Flags, Floats, Integers
from dasknet.readers.cells.formats import gene_names, is_annotated, open_cells, read_samples_matrix
from dasknet.readers.cells.matrix import VALUES_AT_ONCE, CellMatrix
from dasknet.readers.tables.roles import chosen, say
from dasknet.readers.tables.table import check_unique, read_table
from dasknet.settings.activities import ActivitiesSettings
from dasknet.settings.base import option
from dasknet.sources.source import Source
from dasknet.store.records import Parts, Stored

_SCALES = {
    "counts": f"counts; each cell is scaled to {LIBRARY_SIZE:,} and logged for its activities",
    "log": "logs, and are used as they are",
    "scaled": "scaled logs, and are used as they are",
}


@dataclass(frozen=True)
class Cells:
    """What the driver knows of a matrix of cells."""

    source: Source
    layer: str | None
    layers: tuple[str, ...]
    obs: pd.DataFrame
    genes: pd.DataFrame
    """The columns that may name them."""
    is_gene: Flags
    embedding: tuple[str, Floats] | None
    scale: str
    stored: int
    has_rows: bool

    @property
    def blocks(self) -> list[slice]:
        return costs.cell_blocks(len(self.obs), self.stored)


def _glimpse(matrix: CellMatrix) -> csr_array:
    count = min(GLIMPSE, matrix.shape[0])
    return matrix.rows(slice(0, count)) if matrix.has_rows else next(matrix.pieces(), (0, csr_array((1, 1))))[1][:count]


def _with_sheet(obs: pd.DataFrame, sheet: Source, source: Source) -> pd.DataFrame:
    """The columns of a table of cells, as Seurat's metadata is saved, added to `obs`."""
    table = read_table(sheet)
    naming = chosen(sheet, "sample", list(table.columns)) or table.columns
    key = max(naming, key=lambda name: table[name].isin(obs.index).sum())
    say(sheet, barcode=[key])
    check_unique(table[key], "cells", sheet)
    if (unlisted := obs.index[~obs.index.isin(table[key])]).size:
        raise InputError(
            f"{sheet} lacks {counted(len(unlisted), 'cell')} of {source}: {listed(unlisted)}. "
            "For single cells, --samples has a row for each barcode."
        )
    table = table.set_index(key).loc[obs.index].set_axis(obs.index)
    return obs.assign(**{str(name): column.array for name, column in table.items()})


def describe_cells(settings: ActivitiesSettings) -> Cells | None:
    """The matrix's annotations if it holds single cells, and `None` if it holds samples."""
    source, given = settings.expression, settings.cell_options
    if not is_annotated(source) or settings.observations == "samples":
        if given:
            raise InputError(f"{option(given[0])} is for single cells, as AnnData or in one of 10x's formats.")
        return None
    with open_cells(source, settings.layer) as matrix:
        rows = _glimpse(matrix)
        if not given and not look_like_cells(rows, matrix.shape[0], settings.expression_scale):
            return None
        scale = scale_of(rows, settings.expression_scale, source)
        note(
            f"{source} holds {counted(matrix.shape[0], 'single cell')}, whose values look like {_SCALES[scale]}. "
            "--observations and --expression-scale say otherwise."
        )
        obs = matrix.obs.rename(columns=str).set_axis(matrix.obs.index.astype(str))
        obs = _with_sheet(obs, settings.samples, source) if settings.samples else obs
        names, is_gene = gene_names(matrix, source)
        about = matrix.embedding(), scale, matrix.stored, matrix.has_rows
        return Cells(source, settings.layer, matrix.layers, obs, names[is_gene], is_gene, *about)


def obs_table(obs: pd.DataFrame) -> pd.DataFrame:
    """The user's annotations, as a study stores them."""
    table = obs.rename(columns=str).drop(columns="obs_names", errors="ignore")
    texts = [name for name, column in table.items() if not pd.api.types.is_numeric_dtype(column)]
    return table.astype(dict.fromkeys(texts, "str")).rename_axis("obs_names").reset_index()


def as_samples[S: ActivitiesSettings](settings: S) -> tuple[S, dict[str, pd.DataFrame]]:
    """For an AnnData of bulk samples: settings that read its layer and its `obs`, and that `obs` to store."""
    source = settings.expression
    if not is_annotated(source):
        if settings.layer:
            raise InputError(f"--layer {settings.layer}: {source} is not an AnnData.")
        return settings, {}
    with open_cells(source, settings.layer) as matrix:
        obs, changed = obs_table(matrix.obs), {}
    if not settings.samples and any(map(settings.model_dump().get, ("condition_column", "adjust_for", "reference"))):
        sheet = obs.rename(columns={"sample": "sample in obs", "obs_names": "sample"})
        changed["samples"] = Source(f"the obs of {source}", frame=sheet)
    if settings.layer:
        values, samples, names = read_samples_matrix(source, settings.layer)
        frame = pd.concat([names.reset_index(drop=True), pd.DataFrame(values, columns=samples)], axis=1)
        changed["expression"] = Source(f"{source} ({settings.layer})", frame=frame.set_index("var_names"))
    return settings.model_copy(update=changed), {"obs": obs} if obs.shape[1] > 1 else {}


class Packed(NamedTuple):
    """Cells x genes, in the narrowest types that hold them exactly."""

    values: Annotated[Array, Axes("value")]
    genes: Annotated[Integers, Axes("value")]
    borders: Annotated[Integers, Axes("border")]
    width: int

    @classmethod
    def of(cls, cells: csr_array) -> "Packed":
        with np.errstate(invalid="ignore"):
            narrow = cells.data.astype(np.uint8 if cells.data.max(initial=0) < 256 else np.uint16)
        genes = cells.indices.astype(np.min_scalar_type(cells.shape[1]))
        return cls(narrow if np.array_equal(narrow, cells.data) else cells.data, genes, cells.indptr, cells.shape[1])

    def unpack(self) -> csr_array:
        arrays = self.values.astype(np.float32), self.genes.astype(np.int32), self.borders.astype(np.int32)
        return csr_array(arrays, (len(self.borders) - 1, self.width))


@dataclass(frozen=True)
class Block:
    size: int
    """The number of values."""
    cells: Packed
    teachers: Packed
    """Those of the cells that the programs are learnt from."""


@dataclass(frozen=True)
class Pieces:
    pieces: Parts[Annotated[csr_array, Axes("cell", "gene")]]
    spans: list[tuple[int, int]]
    """The cells that each piece covers."""


def _block(cells: csr_array, is_gene: Flags, teachers: Flags, scale: str, source: object) -> Block:
    cells = cells if is_gene.all() else cells[:, np.flatnonzero(is_gene)]
    check_values(cells, scale, source)
    cells.sum_duplicates()
    return Block(cells.nnz, Packed.of(cells), Packed.of(cells[teachers]))


@task("Reading cells", costs.storing(VALUES_AT_ONCE))
def read_block(source: Source, layer: str | None, cells: slice, is_gene: Flags, teachers: Flags, scale: str) -> Block:
    with open_cells(source, layer) as matrix:
        return _block(matrix.rows(cells), is_gene, teachers, scale, source)


@task("Reading cells", costs.storing(2 * VALUES_AT_ONCE))
def read_pieces(source: Source, layer: str | None) -> Pieces:
    """One pass through a file that cannot be read a block of cells at a time."""
    spans: list[tuple[int, int]] = []

    def pieces() -> Iterator[csr_array]:
        with open_cells(source, layer) as matrix:
            for first, piece in matrix.pieces():
                spans.append((first, first + piece.shape[0]))
                yield piece

    return Pieces(Parts(pieces()), spans)  # Fields are written in order, so `spans` is full by its turn.


@task("Sorting cells", costs.storing(2 * VALUES_AT_ONCE))
def gather_block(read: Stored[Pieces], name: str, cells: slice, is_gene: Flags, teachers: Flags, scale: str) -> Block:
    found = [(np.zeros(0, np.float32), np.zeros(0, np.int32), np.zeros(0, np.int32))]
    for number, (first, stop) in enumerate(read.read().spans):
        if (low := max(first, cells.start)) < (high := min(stop, cells.stop)):
            part = read.read(slice(low - first, high - first)).pieces[number].tocoo()
            found.append((part.data, part.row + (low - cells.start), part.col))
    values, rows, genes = map(np.concatenate, zip(*found, strict=True))
    matrix = csr_array((values, (rows, genes)), (cells.stop - cells.start, len(is_gene)))
    return _block(matrix, is_gene, teachers, scale, name)


def store_cells(run: Run, cells: Cells) -> list[Stored[Block]]:
    teachers = sampled(cells.obs.index, costs.MOST_TEACHERS)
    each = [(own, cells.is_gene, teachers[own], cells.scale) for own in cells.blocks]
    if cells.has_rows:
        return [run.load(read_block(cells.source, cells.layer, *own)) for own in each]
    pieces = run.load(read_pieces(cells.source, cells.layer))
    return run.submit(gather_block(pieces, cells.source.name, *own) for own in each)
