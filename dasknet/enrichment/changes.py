"""Terms whose enrichment in a module changes from one time to the next."""

import numpy as np

from dasknet.enrichment.hypergeometric import upper_tail
from dasknet.enrichment.over_representation import Enrichment
from dasknet.numerics.arrays import Array, Floats
from dasknet.numerics.fdr import q_values


def _share_p_values(before: Enrichment, after: Enrichment) -> Floats:
    """Fisher's test, as twice its smaller tail, of whether a term holds the same share of both gene lists.

    Genes that are in both lists make the shares more alike than the test assumes, so it errs on the safe side.
    """
    marked, total = before.overlap + after.overlap, len(before.genes) + len(after.genes)
    tails = [upper_tail(one.overlap, marked, len(one.genes), total) for one in (before, after)]
    return np.asarray(2 * np.minimum(*tails)).clip(max=1)


def changes(before: Enrichment, after: Enrichment, fdr: float) -> dict[str, Array]:
    """The terms that are enriched at one time only, or at both but in shares that differ. The clearest come first."""
    was, now = before.q_value <= fdr, after.q_value <= fdr
    p_value = _share_p_values(before, after)
    q_value = q_values(p_value)
    rose = after.overlap * len(before.genes) > before.overlap * len(after.genes)
    kind = np.select([now & ~was, was & ~now, rose], ["gained", "lost", "stronger"], "weaker")
    chosen = np.flatnonzero((was != now) | (was & (q_value <= fdr)))
    chosen = chosen[np.argsort(p_value[chosen], kind="stable")]
    return {
        "term": chosen,
        "change": kind[chosen],
        "overlap_before": before.overlap[chosen],
        "overlap": after.overlap[chosen],
        "q_before": before.q_value[chosen],
        "q_value": after.q_value[chosen],
        "change_p": p_value[chosen],
        "change_q": q_value[chosen],
    }
