"""The SVR and its two stages, written to be read. The kernels are tested against these."""

import numpy as np

from dasknet.mlsvr.regulators.svr import C
from dasknet.mlsvr.regulators.two_stage import AGREEMENT, LEARNING_RATE, MOST_ROUNDS
from dasknet.numerics.arrays import Floats


def objective(x: Floats, y: Floats, a: float, epsilon: float) -> float:
    """a^2 / 2 + C sum_i max(0, |y_i - x_i a| - epsilon), over the y_i that are not missing."""
    return float(a * a / 2 + C * np.nansum(np.maximum(np.abs(y - x * a) - epsilon, 0)))


def svr(x: Floats, y: Floats, epsilon: float) -> float:
    """The exact minimum. It lies at a kink of the loss, or at the vertex of the parabola between two kinks.

    >>> round(svr(np.array([1.0, 1.0, 1.0]), np.array([0.5, 0.6, 9.0]), 0.1), 6)
    0.6
    """
    used = (x != 0) & ~np.isnan(y)
    x, y = x[used].astype(float), y[used].astype(float)
    kinks = np.concatenate([(y - epsilon) / x, (y + epsilon) / x])
    passed = np.cumsum(np.tile(np.abs(x), 2)[np.argsort(kinks)])
    vertices = C * (np.abs(x).sum() - np.append(0, passed))
    return float(min([*kinks, *vertices], key=lambda a: objective(x, y, a, epsilon)))


def two_stage(expression: Floats, binding: Floats, epsilon: float) -> tuple[Floats, Floats]:
    """The refined binding (genes) and the activity (samples), for `expression` of genes x samples."""
    activity = np.array([svr(binding, sample, epsilon) for sample in expression.T])
    for _ in range(MOST_ROUNDS - 1):
        if not activity.any():
            break
        standardised = activity / np.sqrt(np.mean(activity**2))
        refitted = np.array([svr(standardised, gene, epsilon) for gene in expression])
        binding = binding + LEARNING_RATE * (refitted - binding)
        activity = np.array([svr(binding, sample, epsilon) for sample in expression.T])
        if activity @ standardised > AGREEMENT * np.linalg.norm(activity) * np.linalg.norm(standardised):
            break
    return binding, activity
