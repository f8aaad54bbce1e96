"""A regulator's activity over time, from its occupancy, its targets or its mRNA.

An activity is the regulator's change since the first time, over the interval that ends at each point.
"""

from typing import Annotated, NamedTuple

import numpy as np

from dasknet.network.course.points import Points
from dasknet.network.model.factor_analysis import fit_courses
from dasknet.network.model.kinetics import half_lives, response
from dasknet.numerics.arrays import Axes, Flags, Floats

HALF_SATURATION = 0.5
"""The share of its range at which a regulator has half the effect that it could have."""
SMOOTHING = 0.02
"""The penalty on steps in an activity, without which undoing the lag over a short interval would blow up noise."""


class Activities(NamedTuple):
    values: Annotated[Floats, Axes("regulator", "point")]
    error: Annotated[Floats, Axes("regulator", "point")]
    """The standard error of each value."""

    @classmethod
    def known(cls, values: Floats) -> "Activities":
        return cls(values, np.zeros(values.shape))


def interpolation(measured: Floats, points: Points, rates: bool) -> Floats:
    """measured times x points: the weights that average a course over each interval, or read it at a rate's time.

    The course runs straight between its measurements, and keeps its first and last values beyond them.
    """
    start = points.time if rates else points.time[points.previous]
    grid = start + (points.time - start) * (np.arange(32)[:, None] + 0.5) / 32
    return np.array([np.interp(grid, measured, unit).mean(axis=0) for unit in np.eye(len(measured))])


def from_occupancy(occupancy: Floats, measured: Floats, points: Points, rates: bool) -> Floats:
    """genes x points, at most 1 in size, from each gene's linked peaks (genes x measured times).

    One gene's peaks are a noisy measure, so its course is drawn towards that of all genes, the more so the weaker they
    are. An unbound gene has the course of all genes.
    """
    typical = occupancy[occupancy.any(axis=1)].mean(axis=0)
    typical *= np.median(occupancy.max(axis=1)[occupancy.any(axis=1)]) / typical.max()
    change = points.from_start((occupancy + typical) @ interpolation(measured, points, rates))
    return np.asarray(change / np.maximum(np.abs(change).max(axis=1, keepdims=True), 1e-6 * typical.max()))


def from_targets(means: Floats, binding: Floats, points: Points, rates: bool) -> Activities:
    """From genes x points `means` and genes x regulators `binding`. The error is that of the fit and of the lag."""
    courses = fit_courses(points.from_start(means), binding)
    values, lag_error = _deconvolved(courses.values, points, rates)
    undo = _deconvolution(points, _typical_half_life(points, rates))
    sampling = np.outer(courses.variance, (courses.covariance @ undo * undo).sum(axis=0).clip(0))
    return Activities(values * _scale(values), np.sqrt(sampling + lag_error**2) * _scale(values))


def _typical_half_life(points: Points, rates: bool) -> float:
    return float(np.median(half_lives(points, rates)))


def _deconvolution(points: Points, half_life: float) -> Floats:
    """points x points: from levels to the inputs that caused them, since the start (Tikhonov regularisation)."""
    lag = response(points, half_life)
    steps = np.eye(len(lag)) - np.eye(len(lag))[points.previous]
    return points.from_start(np.linalg.solve(lag.T @ lag + SMOOTHING * bool(half_life) * steps.T @ steps, lag.T).T)


def _deconvolved(levels: Floats, points: Points, rates: bool) -> Activities:
    """mRNA lags by its decay, so the lag of a typical gene is undone. Its half-life is known to a factor of two."""
    typical = _typical_half_life(points, rates)
    fast, usual, slow = (levels @ _deconvolution(points, typical * factor) for factor in (0.5, 1, 2))
    return Activities(usual, np.abs(slow - fast) / 2)


def persistence(
    means: Floats, binding: Floats, occupancy: Floats, is_carried: Flags, points: Points, rates: bool
) -> Activities:
    """What to multiply a factor's occupancy by: 1 while the ChIP-seq lasts, and then whatever its targets show.

    `occupancy` (factors x points) is that of the average gene, kept at its last value where `is_carried`. Each gene
    counts by its `binding` and by how far it follows that course, up or down, and their common course takes its place.
    """
    changes = points.from_start(means - means.mean(axis=0))
    lag = response(points, _typical_half_life(points, rates))
    following = changes * points.weight @ lag @ occupancy.T
    values, error = _deconvolved((binding * following).T @ changes, points, rates)
    scale = (values * occupancy).sum(axis=1, keepdims=True) / np.maximum((values**2).sum(axis=1, keepdims=True), 1e-300)
    inverse = is_carried * occupancy / (occupancy**2 + 1e-3)
    return Activities((1 + (scale * values - occupancy) * inverse).clip(0), np.abs(scale * error * inverse))


def from_mrna(means: Floats, points: Points, rates: bool) -> Activities:
    """From the regulators' own expression.

    A factor's effect saturates, and its protein lags its mRNA. So the level goes through a Michaelis-Menten curve and
    is taken from the start of the interval and before; the level at its end would find co-regulated genes instead.
    """
    span = np.ptp(means, axis=1, keepdims=True)
    level = (means - means.min(axis=1, keepdims=True)) / np.maximum(span, 1e-12)
    effect = points.from_start(span * level / (level + HALF_SATURATION))[:, points.previous]
    interval = float(np.median(points.interval[~points.is_first]))
    values = effect @ response(points, interval if rates else interval / 2).T
    return Activities.known(values * _scale(values))


def _scale(courses: Floats) -> Floats:
    """Brings the typical regulator to 1. One that changes more is expected to do more, but not in proportion."""
    reach = np.maximum(np.abs(courses).max(axis=1, keepdims=True), 1e-12)
    return np.asarray(1 / np.sqrt(reach * np.median(reach)))
