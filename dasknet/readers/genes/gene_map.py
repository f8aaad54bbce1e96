"""The table or annotation that gives each probe or identifier its gene."""

from collections.abc import Collection, Sequence

import pandas as pd

from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.readers.genes.annotation import read_annotation
from dasknet.readers.genes.catalogue import identify
from dasknet.readers.genes.gff import is_gff
from dasknet.readers.genes.identifiers import LEAST_OVERLAP, match_genes
from dasknet.readers.tables import vocabulary
from dasknet.readers.tables.naming import count_known
from dasknet.readers.tables.roles import called, doubt, find_roles, say
from dasknet.readers.tables.table import read_table
from dasknet.sources.source import Source

SYMBOL = (*vocabulary.SYMBOL, "gene")
_ASSIGNMENT = r"\S+ // (\S+).*?( /// |$)"  # Affymetrix writes each gene as `accession // symbol // description`.
GENE_ID = ("gene", "gene_id", "orf", "locus_tag", "systematic_name")
"""Columns whose identifiers are those of genes, not of probes."""


class GeneMap(dict[str, str]):
    """The gene of each of a matrix's names that has one."""

    aliases: list[tuple[str, str]]
    """Pairs of an identifier by which other files may know a gene, and the gene's name here."""


def _read(source: Source, names: Sequence[str]) -> pd.DataFrame:
    if is_gff(source):
        return read_annotation(source)[["id", "name"]].set_axis(["gene_id", "symbol"], axis=1)
    table = read_table(source, optional=[("gene_symbol", *SYMBOL)])
    if table.shape[1] < 2:
        raise InputError(f"{source}: a gene map needs two columns, the matrix's identifiers and their genes.")
    if not set(names).isdisjoint(table.columns) and not called(table.columns, SYMBOL):
        return read_table(source, header=False)
    return table.apply(lambda fields: fields.str.replace(_ASSIGNMENT, r"\1\2", regex=True).str.removesuffix(".0"))


def _single(table: pd.DataFrame, key: str, gene: str, source: Source) -> pd.Series:
    """For each `key` that has exactly one, its `gene`."""
    pairs = table[[key, gene]].dropna().set_axis(["key", "gene"], axis=1)
    pairs = pairs.assign(gene=pairs["gene"].str.split(r"\s*///\s*")).explode("gene").drop_duplicates()
    pairs = pairs[~pairs["gene"].isin(["", "-", "---", "-666"])]
    shared = pairs["key"].duplicated(keep=False)
    if shared.any():
        note(f"{source}: {pairs['key'][shared].nunique():,} identifiers belong to several genes, and get none.")
    return pairs[~shared].set_index("key")["gene"]


def read_gene_map(
    source: Source, names: Sequence[str], names_source: Source, known_genes: Collection[str] | None = None
) -> GeneMap:
    """The gene of each of `names` that has exactly one. A gene that has a symbol goes by it.

    The probes are the column that holds most of `names`. The genes are the one that holds most of `known_genes`, or
    else the column of symbols, or else the only other. Where the first column holds genes already, as yeast's
    systematic names are, one without a symbol keeps its identifier.
    """
    table = _read(source, names)
    spelt = {column: int(table[column].drop_duplicates().isin(names).sum()) for column in table.columns}
    spelt = spelt if any(spelt.values()) else {column: count_known(table[column], names) for column in table.columns}
    told = find_roles(source, list(table.columns), {"probe": (), "gene": ()})
    probe = told.get("probe") or max(spelt, key=spelt.__getitem__)
    symbol = told.get("gene") or next(iter(called(table.columns.drop(probe), SYMBOL)), None)
    known = {column: count_known(table[column], known_genes) for column in table.columns}
    gene = max(table.columns.drop(probe), key=lambda column: (known[column], column == symbol))
    if symbol and ("gene" in told or known[symbol] >= 0.9 * known[gene]):
        gene = symbol
    elif not known[gene] and table.shape[1] > 2:
        raise doubt(source, f"no column is known to hold genes. Its columns are {listed(table.columns, 12)}.", "gene")
    say(source, probe=[probe], gene=[gene])

    genes, probes = _single(table, probe, gene, source), table[probe].dropna().unique().tolist()
    symbols = pd.Series(dtype=str)
    if symbol and symbol != gene:
        symbols = _single(table, gene, symbol, source)
        genes = genes.map(symbols).fillna(genes)
    elif (
        called([probe], GENE_ID)
        or known[probe] > LEAST_OVERLAP * min(len(probes), 0 if known_genes is None else len(known_genes))
        or identify(probes)
    ):
        symbols, genes = genes, genes.reindex(probes).fillna(pd.Series(probes, probes))
    found, values = match_genes(names, genes.index, names_source, source), genes.tolist()
    mapped = GeneMap((name, values[at]) for name, at in zip(names, found, strict=True) if at >= 0)
    shown = set(mapped.values())
    mapped.aliases = [(str(key), name) for key, name in symbols.items() if name in shown and name != key]
    return mapped
