"""Gene lists to interpret in place of a study's modules, and finding their genes in another file."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from dasknet.errors import InputError
from dasknet.guards.notes import note
from dasknet.numerics.arrays import Integers
from dasknet.readers.genes.identifiers import Aliases, match_genes, note_dates
from dasknet.readers.sets.gmt import GENE, SET, read_described_sets
from dasknet.readers.tables.table import read_table
from dasknet.readers.tables.times import parse_times
from dasknet.sources.source import Source

GIVEN = "signatures"
"""The `analysis` of modules that come from a file."""


def read_signatures(source: Source) -> pd.DataFrame:
    """A `modules` table from GMT, or from a table of modules and genes that may also have conditions and times."""
    sets, descriptions = read_described_sets(source)
    if descriptions:
        table = pd.DataFrame([(name, gene) for name, genes in sets.items() for gene in genes], columns=["term", "gene"])
    else:
        table = read_table(source, [SET, GENE], ["condition", "time"], identifiers=["gene"])
        complete = table[["term", "gene"]].notna().all(axis=1)
        if not complete.any():
            raise InputError(f"{source}: no row has both a module and a gene.")
        if not complete.all():
            note(f"{source}: left out {(~complete).sum():,} rows without a module or a gene.")
        table = table[complete]
    note_dates(table["gene"].unique(), source)
    return pd.DataFrame(
        {
            "module": table["term"],
            "analysis": GIVEN,
            "condition": table["condition"].fillna("all") if "condition" in table else "all",
            "time": parse_times(table["time"], source)[0] if "time" in table else np.nan,
            "gene": table["gene"],
        }
    )


def chosen_modules(signatures: Source | None, earlier: Callable[[str], pd.DataFrame | None]) -> pd.DataFrame:
    """The modules of `signatures`, or else those of the study, which `earlier` reads."""
    members = read_signatures(signatures) if signatures else earlier("modules")
    if members is None:
        raise InputError(
            "The study has no modules yet. Run dasknet modules or dasknet network with the same --out first, "
            "or give gene lists with --signatures."
        )
    return members


def locate_genes(
    genes: pd.Series,
    reference: list[str],
    genes_source: object,
    reference_source: object,
    aliases: Aliases | None = None,
) -> Integers:
    """Each gene's position in `reference`, or -1. Only a complete lack of overlap is an error."""
    codes, names = pd.factorize(genes, sort=True)
    if not len(names):
        return np.zeros(0, np.int64)
    found = match_genes(names, reference, genes_source, reference_source, aliases, pooled=True, least_overlap=0)
    located: Integers = found[codes]
    return located
