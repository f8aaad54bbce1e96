"""The conjugate model of Tang et al. (2012), fitted at each time on its own.

    rate_i(t) = sum_j a_ij(t) x_j(t) + noise,    a_ij(t) ~ N(0, tau^2) where j binds i at t

x_j is the regulator's mRNA, and a rate is the change over the interval before t (at the first time, after it).
"""

import numpy as np
from scipy.special import ndtr

from dasknet.network.model.course import Points
from dasknet.network.model.dynamics import Z_90, Edges
from dasknet.numerics.arrays import Flags, Floats


def transcription_rates(means: Floats, points: Points) -> Floats:
    """genes x points. A course of a single point has the rate 0."""
    end = np.minimum(np.arange(len(points.time)) + points.is_first, len(points.time) - 1)
    return np.asarray((means[:, end] - means[:, points.previous[end]]) / points.interval[end])


def conjugate_edges(rates: Floats, mrna: Floats, bound: Flags, noise: Floats, points: Points) -> Edges:
    """The posterior, not yet scaled; an edge's probability is that of its sign.

    rates: genes x points. mrna: regulators x points. bound: genes x times x regulators. noise: the variance of a rate
    at each time. tau^2 is such that one regulator would explain as much as the noise.
    """
    mean, variance = np.zeros((2, *bound.shape))
    for time, scale in enumerate(noise):
        x = mrna[:, points.moment == time].T
        prior = scale / max((x**2).mean(), 1e-12)
        design = x * bound[:, time, None, :]
        gain = prior * np.linalg.solve(prior * design @ design.mT + scale * np.eye(len(x)), design)
        mean[:, time] = np.einsum("gcj,gc->gj", gain, rates[:, points.moment == time])
        variance[:, time] = prior * (1 - (gain * design).sum(axis=1))
    spread = np.sqrt(variance)
    return Edges(ndtr(np.abs(mean) / spread), mean, mean - Z_90 * spread, mean + Z_90 * spread)
