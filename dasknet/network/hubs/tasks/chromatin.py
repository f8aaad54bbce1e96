"""The motifs that a matrix of open regions lists in columns of its own."""

import numpy as np
import pandas as pd
import polars as pl

from dasknet.errors import InputError, listed
from dasknet.guards.notes import listening, note
from dasknet.numerics.arrays import Flags
from dasknet.readers.chip.intervals import read_regions_table
from dasknet.readers.chip.sheet import read_peak_matrix
from dasknet.readers.tables.layout import name_key
from dasknet.readers.tables.numerals import is_text
from dasknet.readers.tables.table import numbers
from dasknet.readers.tables.vocabulary import ANNOTATION, OF_PEAKS
from dasknet.settings.network import NetworkSettings

_PLACE = ["chrom", "start", "end"]
MOST_MARKED = 0.75
"""A column with a value in a greater share of the regions is a score or a cluster's number, and marks no motif."""


def read_motif_columns(settings: NetworkSettings) -> pd.DataFrame:
    """Whether each region holds each motif, by chrom, start and end. A motif's column is empty or 0 where it is not."""
    marks: dict[str, Flags] = {}
    if source := settings.peak_matrix:
        with listening(lambda _: None):  # Peak calling reads the same file, and makes the same notes.
            counts = {sample.name for sample in read_peak_matrix(source)[1]}
            regions, table = read_regions_table(source)
        for name in table.columns.difference(list(counts)):
            if name_key(name) not in (*ANNOTATION, *OF_PEAKS) and not is_text(pl.Series(table[name])):
                values = np.nan_to_num(numbers(table, name, source))
                if values.min() == 0 and 0 < (values > 0).mean() <= MOST_MARKED:
                    marks[name] = values > 0
    if not marks:
        raise InputError(
            f"{settings.chip or settings.peak_matrix} names no factor. Give --root, the factor that it measured. If it "
            "is of open chromatin, give --genome and --motifs, or a peak matrix with a column for each motif."
        )
    note(f"{source}: took the columns {listed(marks)} for the motifs in each region.")
    return pd.DataFrame(marks, pd.MultiIndex.from_frame(regions[_PLACE])).groupby(level=_PLACE).any()


def motifs_of_peaks(marked: pd.DataFrame, peaks: pd.DataFrame) -> dict[str, Flags]:
    held = marked.reindex(pd.MultiIndex.from_frame(peaks[_PLACE]), fill_value=False)
    return {str(name): column.to_numpy() for name, column in held.items()}
