"""What the tasks of the vote take. `voters` is each regulator's number of them."""

import numpy as np

from dasknet.engine.cost import Cost, task_batches, task_blocks
from dasknet.mlsvr.components.decomposition import MOST_COMPONENTS
from dasknet.mlsvr.targets.similarity import GENE_TILE
from dasknet.mlsvr.targets.vote import MOST_VOTERS
from dasknet.mlsvr.targets.vote_settings import POWERS, SUBSAMPLE_GENES
from dasknet.numerics.arrays import Floats, Integers, blocks

_OVERHEAD_COMPONENTS = 150
"""What a pair of genes takes beside its cosine, in components."""
_PAIRS_TOGETHER, _REGULATORS_TOGETHER = 3_000_000, 100
_MOST_GENE_BLOCKS = 128
"""Each writes an array of votes for every block of regulators."""


def regulator_blocks(genes: int, regulators: int) -> list[slice]:
    """Those whose pairs with all genes are held at once. They are one matrix product, so they follow from the shape."""
    return blocks(regulators, min(_REGULATORS_TOGETHER, _PAIRS_TOGETHER // genes))


def describing(genes: int, sites: float) -> Cost:
    return Cost(1e-6 * genes + 2e-8 * sites, 200 * genes + 24 * sites)


def trying(genes: int) -> Cost:
    return Cost(1e-4 * min(genes, SUBSAMPLE_GENES), 1e8)


def scaling(genes: int, components: int) -> Cost:
    return Cost(2e-8 * genes * components, 12 * genes * components)


def comparing(block: int, genes: int, components: int) -> Cost:
    return Cost(2e-11 * block * genes * (components + _OVERHEAD_COMPONENTS), 2e7 + genes * (6 * components + 1100))


def _weighting_seconds(voters: Integers) -> Floats:
    return np.asarray(1e-3 + 1e-8 * np.square(voters, dtype=float))


def weighting(voters: Integers) -> Cost:
    return Cost(float(_weighting_seconds(voters).sum()), 1e8)


def weighting_blocks(voters: Integers) -> list[slice]:
    return task_batches(_weighting_seconds(voters))


def counting(block: int, genes: int, components: int, voters: Integers) -> Cost:
    cosines = comparing(block, min(genes, int(voters.sum())), components).seconds
    return Cost(cosines + 2e-10 * block * float(voters.sum()), 1e8 + 8 * block * len(voters))


def gene_blocks(genes: int, components: int, voters: Integers) -> list[slice]:
    """Whole tiles, for comparing genes and for counting votes."""
    tiles = -(-genes // GENE_TILE)
    cut = task_blocks(tiles, lambda count: counting(count * GENE_TILE, genes, components, voters), longer=2)
    cut = cut if len(cut) <= _MOST_GENE_BLOCKS else blocks(tiles, -(-tiles // _MOST_GENE_BLOCKS))
    return [slice(block.start * GENE_TILE, min(block.stop * GENE_TILE, genes)) for block in cut]


def ranking(genes: int, regulators: int) -> Cost:
    return Cost(2e-7 * genes * regulators, 60 * genes * regulators)


def calibrating(regulators: int) -> Cost:
    return Cost(5e-4 * regulators, 5e7 + 5e4 * regulators)


def listing(genes: int, regulators: int) -> Cost:
    return Cost(1.5e-7 * genes * regulators, 90 * genes * regulators)


def task_costs(genes: int, samples: int, bound: Integers) -> list[Cost]:
    """Every task of one condition's vote, but for joining the edges. `bound` is each regulator's number of genes."""
    components, voters = min(samples, MOST_COMPONENTS), np.minimum(bound, MOST_VOTERS)
    by_gene = [block.stop - block.start for block in gene_blocks(genes, components, voters)]
    by_regulator = [block.stop - block.start for block in regulator_blocks(genes, len(bound))]
    return [
        describing(genes, int(bound.sum())),
        *[trying(genes)] * (len(POWERS) + 1),
        scaling(genes, components),
        *(comparing(block, genes, components) for block in by_gene),
        *(weighting(voters[block]) for block in weighting_blocks(voters)),
        *(counting(block, genes, components, voters) for block in by_gene),
        *(step(genes, block) for block in by_regulator for step in (ranking, listing)),
        calibrating(len(bound)),
    ]
