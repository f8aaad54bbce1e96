"""P-values beyond the reach of the permutations, from a generalised Pareto tail (Knijnenburg et al., 2009).

The largest replicates exceed the next one by amounts x with P(X > x) = (1 + shape x / scale)^(-1 / shape). A hundred
of them fix the shape poorly, and the best fit alone often gives far too small a p-value. So the probability is
averaged over the posterior of both parameters.
"""

import numpy as np

from dasknet.mlsvr.regulators.stopping import p_values
from dasknet.numerics.arrays import Floats

ENOUGH_TO_COUNT = 10
"""With this many replicates at least as large, their share is the p-value to within about a third."""
_TAIL = 100
"""The replicates that are fitted, if they are at most a quarter of all."""
# The statistic is a sum of squares, so its tail is exponential (shape 0), or heavier where a few genes dominate.
_SHAPES = np.linspace(0.001, 0.6, 25)[:, None]
_MEAN_SHAPE = 0.1
"""Of the shape's exponential prior. At 0.03, long runs show too many small p-values for small regulons."""
_SCALES = np.geomspace(0.1, 4, 64)
"""In units of the mean excess."""


def tail_p_value(observed: float, replicates: Floats) -> float:
    """The chance of a replicate at least as large as `observed`: counted where there are enough, and else modelled.

    >>> replicates = np.random.default_rng(0).exponential(size=1000)
    >>> f"{tail_p_value(10, replicates):.0e}, and {np.exp(-10):.0e} in theory"
    '2e-04, and 5e-05 in theory'
    """
    exceeding = int((replicates >= observed).sum())
    counted = float(p_values(exceeding, len(replicates)))
    largest = np.sort(replicates)[-min(_TAIL, len(replicates) // 4) - 1 :].astype(float)
    threshold, excesses = largest[0], largest[1:] - largest[0]
    # Few genes give few distinct values, and the largest may then be the largest possible.
    if exceeding >= ENOUGH_TO_COUNT or 2 * len(np.unique(excesses)) < len(excesses):
        return counted
    scales = _SCALES * excesses.mean()
    rates = _SHAPES / scales
    log_posterior = -len(excesses) * np.log(scales) - _SHAPES / _MEAN_SHAPE
    log_posterior -= (1 + 1 / _SHAPES) * np.log1p(rates[..., None] * excesses).sum(axis=-1)
    posterior = np.exp(log_posterior - log_posterior.max())
    beyond = np.average((1 + rates * (observed - threshold)) ** (-1 / _SHAPES), weights=posterior)
    modelled = beyond * len(largest) / (len(replicates) + 1)
    return float(max(modelled, exceeding / len(replicates)))
