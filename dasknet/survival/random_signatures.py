"""The headline test: a signature's log-rank statistic against those of random genes, grouped in the same way."""

import numpy as np

from dasknet.numerics.arrays import Floats
from dasknet.numerics.streams import stream
from dasknet.survival.follow_up import FollowUp
from dasknet.survival.kmeans import STARTS, patient_groups
from dasknet.survival.log_rank import log_rank

EXACT_SIZES = 20
SIZE_STEP = 1.1


def null_size(size: int, genes: int) -> int:
    """The size of the random signatures that a signature is compared with, in a cohort of `genes` genes.

    Sizes above 20 go to the nearest of a geometric series, about 5% away at most, so that like sizes share a null.
    A signature that holds most of the cohort's genes keeps its size, since the genes left out then matter.

    >>> [null_size(size, 1000) for size in (7, 20, 60, 62, 65, 900)]
    [7, 20, 63, 63, 63, 900]
    """
    if size <= EXACT_SIZES or 2 * size > genes:
        return size
    steps = round(np.log(size / EXACT_SIZES) / np.log(SIZE_STEP))
    return round(EXACT_SIZES * float(SIZE_STEP**steps))


def start_draws(seed: int, groups: int) -> Floats:
    """The k-means starts. All signatures use the same, so a statistic depends on nothing but its genes."""
    return stream(seed, "k-means").random((STARTS, groups))


def random_statistics(
    expression: Floats, follow_up: FollowUp, size: int, replicates: range, groups: int, seed: int
) -> Floats:
    """The log-rank statistic of each replicate's random `size` rows of `expression` (genes x patients)."""
    draws = start_draws(seed, groups)
    picks = (stream(seed, "signature", size, i).choice(len(expression), size, replace=False) for i in replicates)
    labels = np.array([patient_groups(expression[np.sort(genes)], draws) for genes in picks])
    return log_rank(follow_up, labels)[0]


def random_p_value(statistic: float, random: Floats) -> float:
    """(1 + random statistics at least as large) / (1 + their number). The same groups, renumbered, count as a tie."""
    return float((1 + (random >= statistic - 1e-8).sum()) / (1 + len(random)))
