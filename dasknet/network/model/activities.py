"""A regulator's activity over time, from its occupancy, its targets or its mRNA.

An activity is the regulator's change since the first time, over the interval that ends at each point.
"""

import numpy as np

from dasknet.mlsvr.activities.ridge import activities
from dasknet.network.course.points import Points
from dasknet.network.model.kinetics import half_lives, response
from dasknet.numerics.arrays import Floats

HALF_SATURATION = 0.5
"""The share of its range at which a regulator has half the effect that it could have."""
REFINEMENTS = 3
COMPONENTS = 12
SMOOTHING = 0.02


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


def from_targets(means: Floats, binding: Floats, points: Points, rates: bool) -> Floats:
    """regulators x points: ml-SVR activities, from genes x points `means` and genes x regulators `binding`.

    Activities read from mRNA lag by the targets' decay, so the lag of a typical gene is undone.
    """
    lag = response(points, float(np.median(half_lives(points, rates))))
    steps = np.eye(len(lag)) - np.eye(len(lag))[points.previous]
    undo = np.linalg.solve(lag.T @ lag + SMOOTHING * steps.T @ steps, lag.T)
    return _comparable(points.from_start((undo @ _two_stage(points.from_start(means), binding)).T))


def _two_stage(changes: Floats, binding: Floats) -> Floats:
    """points x regulators. As in ml-SVR, each gene's binding is refitted on the activities, and they on it, in turn.

    This parts regulators that bind many of the same genes, and lets repressed targets add to the evidence.
    """
    activity, strength = activities(changes, binding).activity, np.abs(binding)
    noise = np.median((changes**2).mean(axis=1)) + 1e-12
    for _ in range(REFINEMENTS):
        basis = np.linalg.svd(activity, full_matrices=False)[0][:, :COMPONENTS]
        courses = activity.T @ basis
        products = (courses[:, :, None] * courses[:, None]).reshape(len(courses), -1)
        covariance = (strength @ products).reshape(len(strength), basis.shape[1], -1) + noise * np.eye(basis.shape[1])
        misfit = np.linalg.solve(covariance, (changes @ basis - binding @ courses)[:, :, None])[:, :, 0]
        activity = activities(changes, binding + strength * (misfit @ courses.T)).activity
    return activity


def from_mrna(means: Floats, points: Points, rates: bool) -> Floats:
    """regulators x points, from the regulators' own expression.

    A factor's effect saturates, and its protein lags its mRNA. So the level goes through a Michaelis-Menten curve and
    is taken from the start of the interval and before; the level at its end would find co-regulated genes instead.
    """
    span = np.ptp(means, axis=1, keepdims=True)
    level = (means - means.min(axis=1, keepdims=True)) / np.maximum(span, 1e-12)
    effect = points.from_start(span * level / (level + HALF_SATURATION))[:, points.previous]
    interval = float(np.median(points.interval[~points.is_first]))
    return _comparable(effect @ response(points, interval if rates else interval / 2).T)


def _comparable(courses: Floats) -> Floats:
    """Scale the typical regulator to 1. One that changes more is expected to do more, but not in proportion."""
    reach = np.maximum(np.abs(courses).max(axis=1, keepdims=True), 1e-12)
    return np.asarray(courses / np.sqrt(reach * np.median(reach)))
