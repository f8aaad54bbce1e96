"""False discovery rates."""

import numpy as np
from numpy.typing import ArrayLike

from dasknet.numerics.arrays import Floats

SIGNIFICANT = 0.05


def q_values(p_values: ArrayLike) -> Floats:
    """Benjamini-Hochberg q-values along the last axis. A missing p-value stays missing and counts as no test.

    This stands in for `scipy.stats.false_discovery_control`, whose import alone takes most of a second.
    """
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p, axis=-1)
    tests = np.isfinite(p).sum(axis=-1, keepdims=True)
    ranked = np.take_along_axis(p, order, -1) * tests / np.arange(1, p.shape[-1] + 1)
    q = np.empty_like(p)
    np.put_along_axis(q, order, np.fmin.accumulate(ranked[..., ::-1], axis=-1)[..., ::-1], -1)
    return q


def local_fdr(z: Floats) -> Floats:
    """The probability that each z is noise, from a mixture of normals about 0 that is fitted to all (Stephens 2017)."""
    variances = np.array([1, *np.geomspace(4, 4096, 6)])
    logs = -np.square(z)[:, None] / (2 * variances) - np.log(variances) / 2
    densities = np.exp(logs - logs.max(axis=1, keepdims=True))
    sample = densities[np.argsort(np.abs(z), kind="stable")[:: -(len(z) // 2000 + 1)]]
    shares = prior = np.array([1, *np.full(6, 1 / 6)]) / 2
    for _ in range(100):  # Expectation maximisation, with the prior worth one value.
        shares = (shares * (1 / (sample @ shares) @ sample) + prior) / (len(sample) + 1)
    return np.asarray(densities[:, 0] * shares[0] / (densities @ shares))
