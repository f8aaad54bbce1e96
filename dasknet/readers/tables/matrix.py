"""Matrices of numbers with identifiers down the side, among whatever else their files hold."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl

from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.readers.tables.delimited import Precision
from dasknet.readers.tables.grid import Grid, place, read_grid
from dasknet.readers.tables.layout import name_key
from dasknet.readers.tables.numerals import NO_NUMBER, NUMBER, is_number
from dasknet.sources.source import Source

# Columns that describe a gene, although they may hold numbers.
ANNOTATIONS = frozenset(
    """
    chr chrom chromosome chromosomename seqnames start end stop strand txstart txend startposition endposition
    length width genelength effectivelength efflength exonlength transcriptlength gccontent
    id geneid entrez entrezid entrezgene entrezgeneid ncbigeneid taxid gweight gorder
    description symbol genesymbol genename biotype genebiotype genetype total sum
    """.split()  # noqa: SIM905
)
# Rows that HTSeq, STAR and Cluster put among the genes.
SUMMARIES = (
    r"^(__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)$"
    r"|^N_(unmapped|multimapping|noFeature|ambiguous)$|^EWEIGHT$|^(?i:(grand )?total|sum):?$"
)
IDENTIFIER = re.compile(r"id$|gene|symbol|probe|entrez|name|_ref|^orf|^sample$|patient|^$", re.IGNORECASE)


def read_matrix(source: Source, floats: Precision = np.float64) -> pd.DataFrame:
    """Floats, NaN where missing, in the file's order. The index is the first column as text, and may repeat."""
    return as_matrix(read_grid(source, floats=floats), floats)


def _is_annotation(name: str) -> bool:
    return name_key(name) in ANNOTATIONS or "detectionp" in name_key(name)


def is_text(fields: pl.Series) -> bool:
    """A stray word does not make a column text: it must be reported, not lose a sample."""
    if fields.dtype != pl.String:
        return False
    fields = fields.gather_every(max(1, len(fields) // 200)).drop_nulls()
    fields = fields.filter(~fields.is_in(NO_NUMBER))
    return 4 * fields.str.contains(f"^{NUMBER}$").sum() < len(fields)


def _identifiers_first(grid: Grid) -> Grid:
    """The first column holds the identifiers, unless it plainly holds values and another is named for them."""
    first = grid.text(0).drop_nulls().head(100)
    if first.is_empty():
        raise InputError(f"{grid.source}: the first column is empty. It must hold the identifiers.")
    if is_text(first):
        return grid
    are_fractions = 2 * first.str.contains(r"^-?\d+[.,]\d+$").sum() > len(first)
    if are_fractions or not IDENTIFIER.search(grid.names[0]):
        for at, name in enumerate(grid.names):
            if name and IDENTIFIER.search(name) and is_text(grid.columns[at]):
                return grid.only([at, *range(at), *range(at + 1, len(grid.names))])
    if are_fractions and not (grid.names[0] and IDENTIFIER.search(grid.names[0])):
        raise InputError(
            f"{grid.source}: the first column holds values ({listed(first[:3])}), not identifiers. "
            "Put the identifiers in the first column, or in a DataFrame's index."
        )
    return grid


def _check_header(grid: Grid, names: list[str]) -> None:
    """Samples may be named by numbers, but then no gene's name stands before them."""
    corner = grid.names[0]
    is_gene = not IDENTIFIER.search(corner) and (corner.isupper() or re.search(r"\d", corner))
    if grid.separator and is_gene and all(is_number(name) or name in NO_NUMBER for name in names):
        raise InputError(
            f"{grid.source}: the first line holds values ({listed([corner, *names], 4)}). "
            "Add a header line that names the columns."
        )


def _sample_columns(grid: Grid) -> list[int]:
    described = [
        at
        for at, name in enumerate(grid.names)
        if at and (name in grid.annotations or _is_annotation(name) or is_text(grid.columns[at]))
    ]
    samples = sorted(set(range(1, len(grid.names))) - set(described))
    if not samples:
        raise InputError(
            f"{grid.source}: no columns of numbers beside the identifiers. Its columns are {listed(grid.names)}."
        )
    if described:
        names = listed(grid.names[at] or f"column {at + 1}" for at in described)
        note(f"{grid.source}: left out {len(described)} columns that hold annotation, not values: {names}.")
    _check_header(grid, [grid.names[at] for at in samples])
    if nameless := [at + 1 for at in samples if not grid.names[at]]:
        raise InputError(f"{grid.source}: column {listed(nameless)} has values but no name. Name it in the header.")
    return samples


def as_matrix(grid: Grid, floats: Precision = np.float64, finite: bool = True) -> pd.DataFrame:
    """With `finite`, infinities such as the log of 0 become missing."""
    source = grid.source
    if not len(grid.lines):
        raise InputError(f"{source}: the table has a header but no values.")
    if grid.short_lines:
        raise InputError(
            f"{place(source, grid.short_lines[0])}: fewer fields than the header. "
            "The file may be cut off; otherwise write NA for each missing value."
        )
    grid = _identifiers_first(grid)
    identifiers = grid.text(0)
    samples = _sample_columns(grid)
    kept = identifiers.is_not_null() & ~identifiers.str.contains(SUMMARIES)
    if not kept.all():
        if identifiers.has_nulls():
            note(f"{source}: left out {identifiers.null_count():,} rows without an identifier.")
        if len(summaries := identifiers.filter(~kept).drop_nulls()):
            note(f"{source}: left out {len(summaries)} summary rows: {listed(summaries)}.")
        grid = replace(
            grid, columns=[fields.filter(kept) for fields in grid.columns], lines=grid.lines[kept.to_numpy()]
        )
    values = grid.numbers(samples, floats)
    if finite and (infinite := np.isinf(values)).any():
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
