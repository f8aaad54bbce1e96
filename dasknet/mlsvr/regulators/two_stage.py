"""The two-stage SVR of one regulator on one set of genes: Y (genes x samples) = x a + noise.

Stage 1 fits each sample on the binding x, for the activity a. Stage 2 fits each gene on the standardised activity,
for x', and moves x a fifth of the way to it. They alternate until successive activities agree.
"""

from typing import NamedTuple

import numpy as np

from dasknet.mlsvr.regulators.svr import fit_columns
from dasknet.numerics.arrays import Floats
from dasknet.numerics.compiled import kernel
from dasknet.numerics.simd import WIDTH, broadcast, if_above, load, padded, total

LEARNING_RATE = 0.2
AGREEMENT = 0.9
"""The cosine of successive activities at which to stop. It and the learning rate are those of Chen et al. (2010)."""
MOST_ROUNDS = 10


class Workspace(NamedTuple):
    """The arrays of one fit, so that a loop of fits allocates nothing. Vectors are matrices of one row."""

    expression: Floats
    binding: Floats
    activity: Floats
    transposed: Floats
    standardised: Floats
    refitted: Floats


def allocate(genes: int, samples: int) -> Workspace:
    shapes = (genes, samples), (1, genes), (1, samples), (samples, genes), (1, samples), (1, genes)
    return Workspace(*(padded(np.zeros(shape, np.float32)) for shape in shapes))


@kernel
def two_stage(work: Workspace, genes: int, samples: int, epsilon: float, tolerance: float) -> tuple[float, float]:
    """Fit `work.expression[:genes, :samples]`, refining `work.binding` and filling `work.activity`.

    Returns sum(Y * xa) and sum((xa)^2), from which sums of squares follow. Padding columns must be zero.
    """
    expression, binding, activity, transposed, standardised, refitted = work
    for sample in range(samples):
        for gene in range(genes):
            transposed[sample, gene] = expression[gene, sample]
        for gene in range(genes, genes + -genes % WIDTH):
            transposed[sample, gene] = 0

    for round_ in range(MOST_ROUNDS):
        fit_columns(expression, binding, genes, samples, activity, epsilon, tolerance)
        sum_squares, overlap = np.float32(0), np.float32(0)
        for column in range(0, samples, WIDTH):
            sum_squares += total(load(activity, 0, column) * load(activity, 0, column))
            overlap += total(load(activity, 0, column) * load(standardised, 0, column))
        if (
            sum_squares == 0
            or round_ == MOST_ROUNDS - 1
            or (round_ > 0 and overlap > AGREEMENT * np.sqrt(sum_squares * samples))
        ):
            break
        scale = np.float32(np.sqrt(samples / sum_squares))
        for sample in range(samples):
            standardised[0, sample] = scale * activity[0, sample]
        fit_columns(transposed, standardised, samples, genes, refitted, epsilon, tolerance)
        for gene in range(genes):
            binding[0, gene] += LEARNING_RATE * (refitted[0, gene] - binding[0, gene])

    zero, far = broadcast(0), broadcast(np.inf)
    cross, square = zero, zero
    for gene in range(genes):
        for column in range(0, samples, WIDTH):
            value, predicted = load(expression, gene, column), broadcast(binding[0, gene]) * load(activity, 0, column)
            cross += if_above(far, value, predicted * value, zero)
            square += if_above(far, value, predicted * predicted, zero)
    return total(cross), total(square)
