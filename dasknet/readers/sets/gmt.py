"""Gene sets and gene lists."""

import re

import pandas as pd

from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.readers.genes.identifiers import note_dates
from dasknet.readers.tables import containers
from dasknet.readers.tables.dialect import Row, find_separator, head_of, split_rows
from dasknet.readers.tables.layout import name_key
from dasknet.readers.tables.table import check_labels, find_column, read_table
from dasknet.readers.tables.text import read_text
from dasknet.sources.source import Source

GENE = ("gene", "genes", "target", "symbol", "gene_symbol", "gene_name", "gene_id", "hgnc_symbol", "ensembl_gene_id")
SET = ("term", "set", "gene_set", "gs_name", "signature", "module", "pathway", "source", "go_id")
_LIST_HEADERS = {
    name_key(name) for name in (*GENE, "id", "name", "x", "orf", "tf", "regulator", "factor", "probe", "V1")
}
_SYMBOL = re.compile(rb"[A-Za-z][\w.-]+")


def _rows(source: Source) -> list[Row]:
    """The rows of a text file or workbook, which may differ in length; none for a table of another kind."""
    if containers.read_frame(source) is not None:
        return []
    if containers.is_workbook(source):
        rows = containers.workbook_rows(source)
    else:
        text = read_text(source)
        rows = split_rows(text, find_separator(head_of(text)), source)
    return [row for row in rows if not row.is_comment]


def is_gmt(source: Source) -> bool:
    """By its name or, as Enrichr's libraries end in .txt, by lines of words that differ in length."""
    if source.frame is not None or re.search(r"\.gmt(\.\w+)?$", source.location, re.IGNORECASE):
        return source.frame is None
    with source.open() as file:
        lines = [line.rstrip().split(b"\t") for line in file.read(1 << 18).splitlines()[:-1]]
    lengths = {len(fields) for fields in lines if len(fields) > 3 and all(map(_SYMBOL.fullmatch, fields[2:4]))}
    return len(lengths) > 4 and not any(re.fullmatch(rb"-?[\d.,]+", field) for field in lines[-1][2:])


def read_gmt(source: Source) -> dict[str, list[str]]:
    """Each set's distinct genes, in the file's order, from GMT or a long table of sets and genes."""
    return read_described_sets(source)[0]


def read_described_sets(source: Source) -> tuple[dict[str, list[str]], dict[str, str]]:
    """The sets of `read_gmt`, and the description that a GMT file gives each."""
    rows = _rows(source)
    genes, terms = {name_key(name) for name in GENE}, {name_key(name) for name in SET}
    headers = [{name_key(field) for field in row.fields[:30]} for row in rows[:10]]
    if not rows or any(keys & genes and keys & terms for keys in headers):
        table = read_table(source, [SET, GENE], identifiers=[GENE[0]]).dropna(subset=[SET[0], GENE[0]])
        groups = table.groupby(SET[0], sort=False)[GENE[0]]
        return {str(name): list(dict.fromkeys(members)) for name, members in groups}, {}

    sets: dict[str, dict[str, None]] = {}
    descriptions, repeated = {}, []
    for row in rows:
        name = row.fields[0]
        if name and any(row.fields[2:]):
            if name in sets:
                repeated.append(name)
            sets.setdefault(name, {}).update(dict.fromkeys(filter(None, row.fields[2:])))
            descriptions[name] = row.fields[1]
    if not sets:
        raise InputError(
            f"{source}: no gene sets in it. A GMT line is a name, a description and genes, separated by tabs; "
            "a table needs the columns term and gene."
        )
    if repeated:
        note(f"{source}: merged the sets that share a name: {listed(dict.fromkeys(repeated))}.")
    if empty := len(rows) - len(sets) - len(repeated):
        note(f"{source}: left out {empty:,} lines without a name or genes.")
    return {name: list(members) for name, members in sets.items()}, descriptions


def read_gene_list(source: Source) -> pd.DataFrame:
    """Distinct rows of `gene` and, where a second column has labels, `cluster`. Genes may also share one line."""
    rows = _rows(source)
    top = rows[:5] if any(row.filled > 1 for row in rows[:5]) else rows[:1]  # TF is a gene too.
    has_header = not rows or any(_LIST_HEADERS & {name_key(field) for field in row.fields} for row in top)
    if len(rows) == 1 and not has_header:
        return pd.DataFrame({"gene": list(dict.fromkeys(filter(None, rows[0].fields)))})
    names = (*GENE, "regulator", "tf", "factor", "id", "name", "orf", "x")
    table = read_table(source, optional=[names], header=has_header, identifiers=["gene"])
    gene = "gene" if "gene" in table else table.columns[0]
    cluster = find_column(table, "cluster", "module", "group", "label", "class")
    if cluster is None and table.shape[1] == 2 and gene == table.columns[0]:
        labels = table.iloc[:, 1]
        cluster = table.columns[1] if 0 < 2 * labels.nunique() <= len(labels) else None
    genes = pd.DataFrame({"gene": table[gene]} | ({"cluster": table[cluster]} if cluster else {}))
    if unlabelled := int(genes.isna().any(axis=1).sum()):
        note(f"{source}: left out {unlabelled:,} rows without a gene or a cluster.")
    if cluster:
        check_labels(table[cluster], source)
    genes = genes.dropna().drop_duplicates().reset_index(drop=True)
    if genes.empty:
        raise InputError(f"{source}: the list has no genes.")
    note_dates(genes["gene"], source)
    return genes
