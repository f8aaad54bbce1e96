"""What is reported of a module's tests. Modules and terms are still numbers here."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np

from dasknet.enrichment.changes import changes
from dasknet.enrichment.over_representation import Enrichment
from dasknet.numerics.rows import Rows, Schema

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
