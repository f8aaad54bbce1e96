"""What is reported of a module's tests. Modules and terms are numbers until the last step."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from dasknet.enrichment.changes import changes
from dasknet.enrichment.over_representation import Enrichment, GeneSets
from dasknet.numerics.arrays import Integers
from dasknet.numerics.rows import Rows, Schema, gather

ALWAYS_LISTED = 100
TABLES: dict[str, Schema] = {
    "enrichment": {"number": int, "term": int, "overlap": int, "term_size": int}
    | dict.fromkeys(("expected", "odds_ratio", "p_value", "q_value"), float)
    | {"genes": str},
    "enrichment_changes": {"number": int, "time_before": int, "term": int, "change": str}
    | {"overlap_before": int, "overlap": int}
    | dict.fromkeys(("q_before", "q_value", "change_p", "change_q"), float),
    "enrichment_scores": {"number": int, "n_enriched": int, "score": float, "term": int},
}


def tabulate(tests: Mapping[int, Enrichment], fdr: float, max_p: float) -> Iterator[Rows]:
    """The rows of each table for one module at its successive times. A term enriched at any time is listed at all."""
    ever = np.any([test.q_value <= fdr for test in tests.values()], axis=0)
    for number, test in tests.items():
        listed = ever | ((test.p_value <= max_p) & (test.overlap > 0))
        best = test.ranked(test.overlap > 0)[:ALWAYS_LISTED]
        listed[best] = True
        yield "enrichment", {"number": number, **test.columns(test.ranked(listed))}
        summary = {"n_enriched": (test.q_value <= fdr).sum(), "score": abs(np.log10(test.q_value.min()))}
        yield "enrichment_scores", {"number": number, **summary, "term": best[0] if len(best) else -1}
    for before, number in pairwise(tests):
        yield (
            "enrichment_changes",
            {"number": number, "time_before": before, **changes(tests[before], tests[number], fdr)},
        )


class Tested(NamedTuple):
    """The `TABLES` of some modules."""

    enrichment: pd.DataFrame
    changes: pd.DataFrame
    scores: pd.DataFrame


def tabulate_all(sets: GeneSets, members: pd.DataFrame, fdr: float, max_p: float) -> Tested:
    """`members` has rows of a module's `number`, its `course` and a `gene`'s position in the background."""
    pieces = defaultdict(list)
    for _, course in members.groupby("course"):
        tests = {number: Enrichment(sets, genes.to_numpy()) for number, genes in course.groupby("number")["gene"]}
        for table, rows in tabulate(tests, fdr, max_p):
            pieces[table].append(rows)
    return Tested(*(gather(pieces[table], schema) for table, schema in TABLES.items()))


def _named(table: pd.DataFrame, modules: pd.DataFrame, terms: pd.DataFrame) -> pd.DataFrame:
    """The table in order of modules, with their names and the terms' in place of their numbers."""
    table = table.sort_values("number", kind="stable", ignore_index=True)
    whose = modules[["module", "analysis", "condition", "time"]].take(table.pop("number"))
    what = terms.reindex(table.pop("term"))
    return pd.concat([whose.reset_index(drop=True), what.reset_index(drop=True), table], axis=1)


def named_tables(
    parts: Sequence[tuple[Tested, Integers]], modules: pd.DataFrame, terms: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """The tables of all modules. Each part comes with the rows of `terms` that it tested."""
    enriched, changed, scores = (
        gather([own[at].assign(term=np.append(kept, -1)[own[at]["term"]]) for own, kept in parts], schema)
        for at, schema in enumerate(TABLES.values())
    )
    changed["time_before"] = modules["time"].to_numpy()[changed["time_before"]]
    scores = modules[["n_genes", "n_background"]].join(scores.set_index("number"))
    scores = scores.fillna({"n_enriched": 0}).astype({"n_enriched": int}).reset_index(names="number")
    return {
        name: _named(table, modules, terms) for name, table in zip(TABLES, (enriched, changed, scores), strict=True)
    }
