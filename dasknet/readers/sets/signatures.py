"""Gene lists to interpret in place of a study's modules."""

from collections.abc import Callable, Collection
from pathlib import PurePath

import numpy as np
import pandas as pd

from dasknet.errors import InputError
from dasknet.readers.genes.identifiers import note_dates
from dasknet.readers.sets.gmt import read_gmt_lines, read_members
from dasknet.readers.tables.times import parse_times
from dasknet.readers.tables.vocabulary import TERM
from dasknet.sources.source import Source

GIVEN = "signatures"
"""The `analysis` of modules that come from a file."""


def read_signatures(source: Source, known: Collection[str] | None = None) -> pd.DataFrame:
    """A `modules` table from GMT, a table of modules and genes with any conditions and times, or one list."""
    if (found := read_gmt_lines(source)) is not None:
        table = pd.Series({name: list(genes) for name, genes in found[0].items()}, name="gene").explode().reset_index()
        table = table.rename(columns={"index": "term"}).astype("str")
    elif "term" not in (table := read_members(source, TERM, known, "condition", "time")):
        table["term"] = PurePath(source.location).name.partition(".")[0] or "genes"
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
