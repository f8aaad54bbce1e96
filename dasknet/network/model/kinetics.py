"""How a gene's level follows its inputs, for each of a grid of decay rates and amounts of unexplained input.

    dy/dt = decay * (baseline + u(t) + e(t) - y),    measured y = y + noise

`u` is the regulators' input and `e` an unexplained one that drifts; both are constant between points. Solving gives
y = baseline + F (u + e), so the measurements are normal with covariance variance * (1 / weight + drift * F K F'),
where K is the correlation of `e`. A *regime* is one decay with one drift.
"""

from dataclasses import dataclass

import numpy as np

from dasknet.network.course.points import Points
from dasknet.numerics.arrays import Floats

DECAYS = 5
DRIFTS = (0.0, 0.5, 3.0, 16.0, 100.0)
"""Variances of the unexplained input, in units of the gene's noise: from none to ten times its standard deviation."""
PERSISTENCE = 0.7
"""Correlation of the unexplained input between successive intervals."""


def half_lives(points: Points, rates: bool) -> Floats:
    """From half the shortest interval to half the whole course. Measured rates follow their inputs at once."""
    if rates:
        return np.zeros(1)
    return np.geomspace(points.interval.min() / 2, np.ptp(points.time) / 2, DECAYS)


def response(points: Points, half_life: float) -> Floats:
    """F, points x points: the level at each point that a unit input during each interval leaves."""
    if not half_life:
        return np.eye(len(points.time))
    elapsed = points.time[:, None] - points.time
    reaches = (points.course[:, None] == points.course) & (elapsed >= 0)
    return np.asarray(reaches * 0.5 ** (np.abs(elapsed) / half_life) * (1 - 0.5 ** (points.interval / half_life)))


@dataclass(frozen=True)
class Kinetics:
    """For each regime, with P the precision of the measurements once the baseline is integrated out."""

    precision: Floats
    """P: regimes x points x points."""
    projection: Floats
    """P F."""
    gram: Floats
    """F' P F."""
    log_volume: Floats
    """The part of the log likelihood that depends on the regime alone."""
    df: int

    @classmethod
    def of(cls, points: Points, rates: bool) -> "Kinetics":
        steps = np.arange(len(points.time))
        correlation = (points.course[:, None] == points.course) * PERSISTENCE ** np.abs(steps[:, None] - steps)
        baseline = np.ones((len(steps), 1))
        responses = np.repeat([response(points, h) for h in half_lives(points, rates)], len(DRIFTS), axis=0)
        drifts = np.resize(DRIFTS, len(responses))[:, None, None]
        covariance = np.diag(1 / points.weight) + drifts * (responses @ correlation @ responses.mT)
        inverse = np.linalg.inv(covariance)
        loading = inverse @ baseline
        information = baseline.T @ loading
        precision = inverse - loading @ np.linalg.solve(information, loading.mT)
        log_volume = -(np.linalg.slogdet(covariance)[1] + np.linalg.slogdet(information)[1]) / 2
        projection = precision @ responses
        return cls(precision, projection, responses.mT @ projection, log_volume, len(steps) - 1)
