"""The table that gives each probe or identifier its gene."""

from collections.abc import Collection, Sequence

from dasknet.errors import InputError
from dasknet.guards.notes import note
from dasknet.readers.genes.identifiers import match_genes, positions
from dasknet.readers.tables.table import find_column, read_table
from dasknet.sources.source import Source

SYMBOL = ("gene_symbol", "symbol", "pr_gene_symbol", "hgnc_symbol", "external_gene_name", "gene_name", "gene")


def read_gene_map(
    source: Source, names: Sequence[str], names_source: Source, known_genes: Collection[str] | None = None
) -> dict[str, str]:
    """The gene of each of `names` that has exactly one.

    The probes are the column that holds most of `names`. The genes are the one that holds most of `known_genes`, or
    else the column of symbols, or else the first other.
    """
    table = read_table(source, optional=[SYMBOL])
    if table.shape[1] < 2:
        raise InputError(f"{source}: a gene map needs two columns, the matrix's identifiers and their genes.")
    if not set(names).isdisjoint(table.columns) and not find_column(table, *SYMBOL):
        table = read_table(source, header=False)

    def matches(column: str, known: Collection[str] | None) -> int:
        return 0 if known is None else int((positions(table[column].dropna().unique(), known) >= 0).sum())

    probe = max(table.columns, key=lambda column: matches(column, names))
    others = table.drop(columns=probe)
    symbol = find_column(others, *SYMBOL)
    gene = max(others.columns, key=lambda column: (matches(column, known_genes), column == symbol))
    pairs = table[[probe, gene]].dropna().set_axis(["probe", "gene"], axis=1)
    pairs = pairs.assign(gene=pairs["gene"].str.split(r"\s*///\s*")).explode("gene").drop_duplicates()
    pairs = pairs[~pairs["gene"].isin(["", "-", "---", "-666"])]
    shared = pairs["probe"].duplicated(keep=False)
    if shared.any():
        note(f"{source}: {pairs['probe'][shared].nunique():,} probes belong to several genes, and get none.")
    pairs = pairs[~shared]
    genes = list(pairs["gene"])
    found = match_genes(names, pairs["probe"], names_source, source)
    return {name: genes[at] for name, at in zip(names, found, strict=True) if at >= 0}
