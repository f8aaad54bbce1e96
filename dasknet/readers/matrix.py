"""Matrices of numbers with identifiers down the side, among whatever else their files hold."""

from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl

from dasknet.errors import InputError, listed
from dasknet.notes import note
from dasknet.readers.grid import Grid, place, read_grid
from dasknet.readers.layout import name_key
from dasknet.readers.numerals import NO_NUMBER, NUMBER
from dasknet.source import Source

# Columns that describe a gene, although they may hold numbers.
ANNOTATIONS = frozenset(
    """
    chr chrom chromosome chromosomename seqnames start end stop strand txstart txend startposition endposition
    length width genelength effectivelength efflength exonlength transcriptlength gccontent
    id geneid entrez entrezid entrezgene entrezgeneid ncbigeneid taxid gweight gorder
    description symbol genesymbol genename biotype genebiotype genetype
    """.split()  # noqa: SIM905
)
# Rows that HTSeq, STAR and Cluster put among the genes.
SUMMARIES = (
    r"^(__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)$"
    r"|^N_(unmapped|multimapping|noFeature|ambiguous)$|^EWEIGHT$|^(?i:(grand )?total|sum):?$"
)


def read_matrix(source: Source) -> pd.DataFrame:
    """Floats, NaN where missing, in the file's order. The index is the first column as text, and may repeat."""
    return as_matrix(read_grid(source, numeric=True))


def is_text(cells: pl.Series) -> bool:
    """A stray word does not make a column text: it must be reported, not lose a sample."""
    if cells.dtype != pl.String:
        return False
    cells = cells.gather_every(max(1, len(cells) // 200)).drop_nulls()
    cells = cells.filter(~cells.is_in(NO_NUMBER))
    return 4 * cells.str.contains(f"^{NUMBER}$").sum() < len(cells)


def _sample_columns(grid: Grid) -> list[int]:
    described = [
        at
        for at, name in enumerate(grid.names)
        if at and (name in grid.annotations or name_key(name) in ANNOTATIONS or is_text(grid.columns[at]))
    ]
    samples = sorted(set(range(1, len(grid.names))) - set(described))
    if not samples:
        raise InputError(
            f"{grid.source}: no columns of numbers beside the identifiers. Its columns are {listed(grid.names)}."
        )
    if described:
        names = listed(grid.names[at] or f"column {at + 1}" for at in described)
        note(f"{grid.source}: left out {len(described)} columns that hold annotation, not values: {names}.")
    if nameless := [at + 1 for at in samples if not grid.names[at]]:
        raise InputError(f"{grid.source}: column {listed(nameless)} has values but no name. Name it in the header.")
    return samples


def as_matrix(grid: Grid) -> pd.DataFrame:
    source = grid.source
    if not len(grid.lines):
        raise InputError(f"{source}: the table has a header but no values.")
    if grid.short_lines:
        raise InputError(
            f"{place(source, grid.short_lines[0])}: fewer cells than the header. "
            "The file may be cut off; otherwise write NA for each missing value."
        )
    identifiers = grid.text(0)
    if identifiers.head(100).str.contains(r"^-?\d+\.\d+$").sum() > min(len(identifiers), 100) / 2:
        raise InputError(
            f"{source}: the first column holds values ({listed(identifiers[:3])}), not identifiers. "
            "Put the identifiers in the first column, or in a DataFrame's index."
        )
    samples = _sample_columns(grid)
    kept = identifiers.is_not_null() & ~identifiers.str.contains(SUMMARIES)
    if not kept.all():
        if identifiers.has_nulls():
            note(f"{source}: left out {identifiers.null_count():,} rows without an identifier.")
        if len(summaries := identifiers.filter(~kept).drop_nulls()):
            note(f"{source}: left out {len(summaries)} summary rows: {listed(summaries)}.")
        grid = replace(grid, columns=[cells.filter(kept) for cells in grid.columns], lines=grid.lines[kept.to_numpy()])
    values = grid.numbers(samples)
    if (infinite := np.isinf(values)).any():
        values[infinite] = np.nan
        note(f"{source}: took {infinite.sum():,} infinite values as missing.")
    names = np.array([grid.names[at] for at in samples], object)
    empty = np.isnan(values).all(axis=0)
    if empty.all():
        raise InputError(f"{source}: every value is missing.")
    if empty.any():
        note(f"{source}: left out {empty.sum()} columns without any value: {listed(names[empty])}.")
        values, names = values[:, ~empty], names[~empty]
    return pd.DataFrame(values, pd.Index(grid.text(0).to_list(), dtype="str"), pd.Index(names, dtype="str"), copy=False)
