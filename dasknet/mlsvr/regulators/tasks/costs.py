"""What the tasks of the regulators' test take."""

import numpy as np

from dasknet.engine.cost import Cost, task_batches, task_blocks
from dasknet.mlsvr.regulators.levels import VIEWS, level_plan
from dasknet.mlsvr.regulators.null import PILOT, WIDTH
from dasknet.mlsvr.regulators.strata import MOST_BOUND
from dasknet.numerics.arrays import Floats, Integers

MOST_CANDIDATES = 40
"""The most active regulators, among which cooperation is looked for. The search grows with the square of them."""
_OVERHEAD_GENES = 50
"""What a replicate takes whatever its size, in bound genes."""


def making_views(genes: int) -> Cost:
    return Cost(5e-6 * genes, 3500 * genes)


def clustering(genes: int, count: int, view: int) -> Cost:
    return Cost(genes * (5e-6 + 6e-10 * count * VIEWS[view].components), 2e7 + 6 * len(VIEWS) * WIDTH * genes)


def _replicate_seconds(bound: Integers, permutations: int) -> Floats:
    """Of each regulator, if it does not stop early."""
    return np.asarray(1.3e-7 * (np.minimum(bound, MOST_BOUND) + _OVERHEAD_GENES) * (permutations + 2 * PILOT))


def permuting(bound: Integers, permutations: int) -> Cost:
    return Cost(float(_replicate_seconds(bound, permutations).sum()), 3e7 + 20 * float(bound.sum()))


def permutation_blocks(bound: Integers, permutations: int) -> list[slice]:
    """These are most of a large study's work and the last of it, so they are short."""
    return task_batches(_replicate_seconds(bound, permutations), longer=0.4)


def summarising(genes: int, sites: float) -> Cost:
    """One pass over the binding, with the genes' components at hand."""
    return Cost(5e-8 * sites, 5e7 + 2000 * genes + 50 * sites)


def correlating(genes: int, regulators: int, sites: float) -> Cost:
    return Cost(2e-11 * genes * regulators**2, 40 * sites + 16 * regulators * (regulators + 2048))


def fitting_jointly(genes: int, regulators: int, sites: float) -> Cost:
    return Cost(1e-7 * sites + 3e-11 * regulators**3, 1200 * genes + 40 * sites + 32 * regulators**2)


def searching(starts: int, permutations: int) -> Cost:
    return Cost(1e-4 * starts * permutations, 3e7)


def search_blocks(regulators: int, permutations: int) -> list[slice]:
    return task_blocks(min(regulators, MOST_CANDIDATES), lambda starts: searching(starts, permutations), longer=0.2)


def task_costs(genes: int, bound: Integers, permutations: int) -> list[Cost]:
    """Every task of one condition's test. `bound` is each regulator's number of genes."""
    regulators, sites = len(bound), float(bound.sum())
    return [
        making_views(genes),
        *[summarising(genes, sites)] * 2,
        *(clustering(genes, *level) for level in level_plan(genes)),
        *(permuting(bound[block], permutations) for block in permutation_blocks(bound, permutations)),
        correlating(genes, regulators, sites),
        fitting_jointly(genes, regulators, sites),
        *(searching(block.stop - block.start, permutations) for block in search_blocks(regulators, permutations)),
    ]
