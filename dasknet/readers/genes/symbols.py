"""The names that results show: the symbols of the study's own organism."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import pandas as pd

from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.numerics.arrays import Flags
from dasknet.readers.genes.catalogue import IDENTIFIER, identify
from dasknet.readers.genes.identifiers import Aliases, texts

GENE_NAMES = ["gene", "identifier"]


def _are_identifiers(names: Sequence[str]) -> bool:
    return 2 * texts(names).str.contains(IDENTIFIER).sum() > len(names)


def _are_capitals(names: Sequence[str]) -> bool:
    return 2 * sum(map(str.isupper, names)) > len(names)


def gene_symbols(genes: Sequence[str], organism: str | None, source: object) -> dict[str, str]:
    """The symbol of each of an expression matrix's genes that goes by an Ensembl or Entrez identifier."""
    if organism == "none" or not (organism or _are_identifiers(genes)):
        return {}
    known = identify(genes, organism)
    if known is None:
        if organism:
            raise InputError(
                f"--organism {organism}: {source} has other genes, such as {listed(genes[:: len(genes) // 4 + 1])}. "
                "Leave out --organism, or translate these names with --gene-map."
            )
        return {}
    if organism not in (None, known.organism):
        raise InputError(
            f"--organism {organism}: {source} has {known.organism} genes. Leave it out: priors and gene sets are "
            "matched to the matrix through orthologues."
        )
    symbols = known.symbols(known.organism, respelt=bool(organism))
    if symbols:
        note(f"{source}: {len(symbols):,} of {len(set(genes)):,} genes now go by their {known.organism} symbols.")
    return symbols


def named_rows(
    rows: list[str], varies: Flags, mapped: Aliases, organism: str | None, source: object
) -> tuple[list[str], pd.DataFrame]:
    """An expression matrix's rows under their symbols, and the table `gene_names`: each renamed `gene`'s `identifier`.

    `mapped` is what a gene map has renamed already. Most of a gene's further identifiers are alternative haplotypes
    without reads. Such a row keeps its identifier, or it would be averaged with the one that `varies`.
    """
    symbols = gene_symbols(rows, organism, source)
    if symbols:
        measured = {symbols.get(row, row) for row in compress(rows, varies)}
        idle = {row for row in compress(rows, ~varies) if symbols.get(row) in measured} - set(compress(rows, varies))
        symbols = {row: symbol for row, symbol in symbols.items() if row not in idle}
    pairs = [(symbols.get(gene, gene), identifier) for identifier, gene in mapped]
    pairs += [(symbol, row) for row, symbol in symbols.items()]
    table = pd.DataFrame(pairs, columns=GENE_NAMES, dtype="str").sort_values(GENE_NAMES, ignore_index=True)
    return [symbols.get(row, row) for row in rows], table


def aliases_in(*gene_names: pd.DataFrame | None) -> list[tuple[str, str]]:
    """The pairs of identifier and gene in tables of `gene_names`."""
    tables = [table for table in gene_names if table is not None]
    return [pair for table in tables for pair in zip(table["identifier"].tolist(), table["gene"].tolist(), strict=True)]


def regulator_symbols(
    regulators: Sequence[str], genes: Sequence[str], source: object, aliases: Aliases | None = None
) -> list[str]:
    """A prior's regulators as the study's `genes` are named: Trp53 for TP53 or its identifier, if they are a mouse's.

    `aliases` are pairs of an identifier and the name that the study shows. No two regulators get the same name.
    """
    shown = dict(aliases or ())
    names = {name: shown[name] for name in regulators if name in shown}
    is_alike = not _are_identifiers(regulators) and _are_capitals(regulators) == _are_capitals(genes)
    if not is_alike and not _are_identifiers(genes) and (study := identify(genes)) and (prior := identify(regulators)):
        names = prior.symbols(study.organism) | names
    count = Counter(names.get(name, name) for name in regulators)
    names = {name: new for name, new in names.items() if count[new] == 1 and new != name}
    if names:
        examples = listed((f"{name} is {new}" for name, new in names.items()), 2)
        note(f"{source}: {len(names):,} regulators now go by the study's symbols: {examples}.")
    return [names.get(name, name) for name in regulators]
