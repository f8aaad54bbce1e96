"""Which of the columns of `var` names the genes."""

from collections.abc import Collection

import pandas as pd

from dasknet.guards.notes import note
from dasknet.readers.genes.gene_map import read_gene_map
from dasknet.readers.genes.identifiers import Aliases, positions
from dasknet.sources.source import Source


def best_gene_names(
    columns: pd.DataFrame, known: Collection[str], gene_map: Source | None, source: Source
) -> tuple[pd.Series, Aliases]:
    """The first column, unless another matches more of the `known` genes; NaN where `gene_map` has no gene.

    The aliases are those of `gene_map`.
    """
    names = columns.iloc[:, 0]
    if gene_map:
        genes = read_gene_map(gene_map, names.tolist(), source, known)
        return names.map(lambda name: genes[name] if name in genes else None), genes.aliases  # noqa: SIM401
    varied = [name for name, own in columns.items() if name == names.name or own.nunique() > len(own) / 2]
    if len(varied) == 1:
        return names, ()
    best = max(varied, key=lambda name: int((positions(columns[name].dropna().unique(), known) >= 0).sum()))
    if best != names.name:
        note(f"{source}: the genes are named by {best}, which matches the prior best.")
    return columns[best], ()
