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
