"""Gene sets and gene lists."""

import re
from collections.abc import Collection, Sequence
from itertools import zip_longest

import pandas as pd
import polars as pl

from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.readers.genes.identifiers import note_dates
from dasknet.readers.sets.pairs import find_pairs
from dasknet.readers.tables import containers
from dasknet.readers.tables.dialect import Row, find_separator, head_of, split_rows
from dasknet.readers.tables.grid import read_grid
from dasknet.readers.tables.layout import name_key
from dasknet.readers.tables.numerals import MISSING
from dasknet.readers.tables.roles import called, doubt, find_roles, has_signs, say
from dasknet.readers.tables.table import check_labels
from dasknet.readers.tables.text import first_bytes, read_text
from dasknet.readers.tables.vocabulary import GENE, IDENTIFIER, TERM
from dasknet.sources.source import Source

CLUSTER = ("cluster", "module", "group", "label", "class")
_SYMBOL = re.compile(rb"[A-Za-z][\w.-]+(,[\d.-]+)?")
_ACCESSION = re.compile(r"\d{5}|^Y[A-P][LR]\d{3}")
_WEIGHTED = re.compile(r"(.+),(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")
_GMT = re.compile(r"\.gmt(\.\w+)?$", re.IGNORECASE)


def _rows(source: Source) -> list[Row]:
    """The rows of a text file or workbook, which may differ in length; none for a table of another kind."""
    if containers.read_frame(source) is not None:
        return []
    if containers.is_workbook(source):
        rows = containers.workbook_rows(source)
    else:
        text = read_text(source)
        rows = split_rows(text, find_separator(head_of(text)), source)
    rows = [row for row in rows if not row.is_comment]
    return rows if not rows or source.columns or _GMT.search(source.location) else _turned(rows) or rows


def _may_be_one_gene(one: str, other: str) -> bool:
    return one.casefold() == other.casefold() or bool(_ACCESSION.search(one)) != bool(_ACCESSION.search(other))


def _turned(rows: list[Row]) -> list[Row]:
    """The GMT lines of a spreadsheet that has a long column of distinct genes for each set; none for other tables."""
    names, width = rows[0].fields, max(len(row.fields) for row in rows)
    if width > len(names) or len(rows) <= 2 * width or called(names, [*IDENTIFIER, *TERM]):
        return []
    columns = zip_longest(*(row.fields for row in rows), fillvalue="")
    sets = {name: [gene for gene in own if gene and gene not in MISSING] for name, *own in columns if name}
    are_lists = len({*map(tuple, sets.values())}) == len(sets) > 1
    if len(sets) == 2 and not has_signs(pl.Series(names)):  # Two columns may instead be each gene's two names.
        are_lists &= 2 * sum(map(_may_be_one_gene, *sets.values())) < min(map(len, sets.values()))
    are_lists &= all(
        len({own for own in genes if _SYMBOL.fullmatch(own.encode())}) > 0.9 * len(genes) for genes in sets.values()
    )
    return [Row(rows[0].line, [name, "", *genes]) for name, genes in sets.items() if are_lists]


def _is_table(rows: list[Row], source: Source) -> bool:
    """A header makes a table, but a GMT line may hold genes called SET and TARGET."""
    if source.columns or not any(any(row.fields[2:]) for row in rows):
        return True
    for at, row in enumerate(rows[:10]):
        keys, below = [name_key(field) for field in row.fields[:30]], rows[at + 1 :]
        gene, term = (next((at for at, key in enumerate(keys) if key in own), len(keys)) for own in (GENE, TERM))
        sets = {own.fields[term] for own in below if term < min(len(keys), len(own.fields))}
        is_header = gene < len(keys) and (gene < 2 or not row.fields[gene].isupper() or 1 < len(sets) <= len(below) / 2)
        is_even = not _GMT.search(source.location) and all(len(own.fields) <= len(row.fields) + 1 for own in below)
        if max(gene, term) < min(2, len(keys)) or (is_header and is_even):
            return True
    return any(re.fullmatch(r"-?\d+\.\d+(e-\d+)?", field) for field in rows[-1].fields[2:])


def is_gmt(source: Source) -> bool:
    """By its name or, as Enrichr's libraries end in .txt, by lines of words that differ in length."""
    if source.frame is not None or _GMT.search(source.location):
        return source.frame is None
    lines = [line.rstrip().split(b"\t") for line in first_bytes(source, 1 << 18).splitlines()[:-1][:500]]
    lengths = {len(fields) for fields in lines if len(fields) > 3 and all(map(_SYMBOL.fullmatch, fields[2:4]))}
    return len(lengths) > 4 and not any(re.fullmatch(rb"-?[\d.,]+", field) for field in lines[-1][2:])


def read_described_sets(
    source: Source, known: Collection[str] | None = None
) -> tuple[dict[str, list[str]], dict[str, str]]:
    """Each set's distinct genes, from GMT or a long table, and any descriptions. `known` genes choose a column."""
    if (found := read_gmt_lines(source)) is not None:
        return {name: list(members) for name, members in found[0].items()}, found[1]
    if "term" not in (table := read_members(source, TERM, known)):
        raise doubt(source, "no gene sets in it. Give GMT, or a table with the columns term and gene.", "term")
    return {str(name): list(dict.fromkeys(own)) for name, own in table.groupby("term", sort=False)["gene"]}, {}


def _weights(fields: list[str]) -> dict[str, float]:
    """Enrichr writes a weight after each gene, as in `ESR1,0.8`."""
    if "," in fields[0] and all(pairs := [_WEIGHTED.fullmatch(field) for field in fields]):
        return {pair[1]: float(pair[2]) for pair in pairs if pair}
    return dict.fromkeys(fields, 1.0)


def read_gmt_lines(source: Source) -> tuple[dict[str, dict[str, float]], dict[str, str]] | None:
    """Each set's genes with their weights, and its description; None for a table or a list."""
    if _is_table(rows := _rows(source), source):
        return None
    sets: dict[str, dict[str, float]] = {}
    descriptions, repeated = {}, []
    for row in rows:
        name = row.fields[0]
        if name and any(row.fields[2:]):
            if name in sets:
                repeated.append(name)
            sets.setdefault(name, {}).update(_weights(list(filter(None, row.fields[2:]))))
            descriptions[name] = row.fields[1]
    if not sets:
        raise InputError(f"{source}: no gene sets in it. A GMT line is a name, a description and genes.")
    if repeated:
        note(f"{source}: merged the sets that share a name: {listed(dict.fromkeys(repeated))}.")
    if empty := len(rows) - len(sets) - len(repeated):
        note(f"{source}: left out {empty:,} lines without a name or genes.")
    return sets, descriptions


def read_members(source: Source, sets: Sequence[str], known: Collection[str] | None, *others: str) -> pd.DataFrame:
    """A list or table with the column `gene`, that of `sets` if it has one, and any `others`."""
    grid = read_grid(source, known=[*sets, *IDENTIFIER])
    if not len(grid.lines) and set(IDENTIFIER).isdisjoint(map(name_key, grid.names)):  # All on one line.
        return pd.DataFrame({"gene": list(filter(None, grid.names))})
    grid, label, genes = find_pairs(grid, {sets[0]: sets, "gene": IDENTIFIER}, known)
    if genes is None or not genes.count():
        raise InputError(f"{source}: the list has no genes.")
    roles = find_roles(source, grid.labels, {name: [name] for name in others}) | ({sets[0]: label} if label else {})
    say(source, gene=[genes.name] * (len(grid.names) > 1), **{role: [name] for role, name in roles.items()})
    fields = {role: grid[name].replace(list(MISSING) * (role != "term"), None) for role, name in roles.items()}
    table = pl.DataFrame(fields | {"gene": genes}).to_pandas().astype("str").set_axis(grid.lines)
    if not (complete := table.filter([sets[0], "gene"]).notna().all(axis=1)).all():
        note(f"{source}: left out {(~complete).sum():,} rows without a gene or a {sets[0]}.")
    if not complete.any():
        raise InputError(f"{source}: no row has both a gene and a {sets[0]}.")
    for name in table.filter(["cluster", "condition"]):
        check_labels(table[name], source)
    return table[complete]


def read_gene_list(source: Source, known: Collection[str] | None = None) -> pd.DataFrame:
    """Distinct rows of `gene` and, where a second column has labels, `cluster`."""
    genes = read_members(source, CLUSTER, known).filter(["gene", "cluster"])
    note_dates(genes["gene"], source)
    return genes.drop_duplicates().reset_index(drop=True)
