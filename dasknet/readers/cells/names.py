"""Which of the columns of `var` names the genes."""

from collections.abc import Collection

import pandas as pd

from dasknet.readers.genes.gene_map import read_gene_map
from dasknet.readers.genes.identifiers import Aliases, texts
from dasknet.readers.tables.naming import best_names
from dasknet.readers.tables.roles import say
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
    form, best = best_names({str(name): texts(own) for name, own in columns.items()}, known)
    say(source, identifiers=[form] * (form != names.name))
    return best.to_pandas().set_axis(names.index), ()
