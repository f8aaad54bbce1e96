"""The conjugate model of Tang et al. (2012), fitted at each time on its own.

    rate_i(t) = sum_j a_ij(t) x_j(t) + noise,    a_ij(t) ~ N(0, tau^2) where j binds i at t

x_j is the regulator's mRNA, and a rate is the change over the interval before t (at the first time, after it).
"""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from dasknet.network.course.points import Points
from dasknet.network.model.edges import Z_90, Edges
from dasknet.numerics.arrays import Flags, Floats


def transcription_rates(means: Floats, points: Points) -> Floats:
    """genes x points. A course of a single point has the rate 0."""
    end = np.minimum(np.arange(len(points.time)) + points.is_first, len(points.time) - 1)
    return np.asarray((means[:, end] - means[:, points.previous[end]]) / points.interval[end])


def rates_and_noise(means: Floats, points: Points, are_rates: bool) -> tuple[Floats, Floats]:
    """Each gene's rates (genes x points), and the variance of a rate at each time."""
    rates = points.from_start(means) if are_rates else transcription_rates(means, points)
    return rates, np.maximum(points.by_time((rates**2).mean(axis=0)), 1e-12)


def conjugate_edges(rates: Floats, mrna: Floats, bound: Flags, noise: Floats, points: Points) -> Edges:
    """The posterior, not yet scaled; an edge's probability is that of its sign.

    rates: genes x points. mrna: regulators x points. bound: genes x times x regulators. noise: the variance of a rate
    at each time. tau^2 is such that one regulator would explain as much as the noise.
    """
    mean, variance = np.zeros((2, *bound.shape))
    for time, scale in enumerate(noise):
        x = mrna[:, points.time_index == time].T
        prior = scale / max((x**2).mean(), 1e-12)
        design = x * bound[:, time, None, :]
        gain = prior * np.linalg.solve(prior * design @ design.mT + scale * np.eye(len(x)), design)
        mean[:, time] = np.einsum("gcj,gc->gj", gain, rates[:, points.time_index == time])
        variance[:, time] = prior * (1 - (gain * design).sum(axis=1))
    sd = np.sqrt(variance)
    return Edges(ndtr(np.abs(mean) / sd), mean, mean - Z_90 * sd, mean + Z_90 * sd)


def relative(edges: pd.DataFrame) -> pd.DataFrame:
    """The edges with their strengths over the largest at their time, as the paper reports them."""
    largest = edges["weight"].abs().groupby(edges["time"]).transform("max").clip(lower=1e-30)
    return edges.assign(**{name: (edges[name] / largest).clip(-1, 1) for name in ("weight", "lower", "upper")})
