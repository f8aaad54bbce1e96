"""What stands for a regulator over time: its occupancy, its activity or its mRNA.

A driver is the regulator's change since the first time, over the interval that ends at each point.
"""

from dataclasses import dataclass

import numpy as np

from dasknet.arrays import Floats
from dasknet.mlsvr.activities import activities
from dasknet.network.course import Points
from dasknet.network.kinetics import half_lives, response
from dasknet.network.targets import Candidates

FOLDS = 5
HALF_SATURATION = 0.5
"""The share of its range at which a regulator has half the effect that it could have."""
REFINEMENTS = 3
SMOOTHING = 0.02


@dataclass(frozen=True)
class Drivers:
    shared: Floats
    """folds x regulators x points. Gene i belongs to the fold i % folds."""
    measured: list[int]
    own: Floats
    """genes x measured x points: the regulators whose occupancy at each gene is known."""

    @classmethod
    def of_mrna(cls, mrna: Floats, points: Points, rates: bool) -> "Drivers":
        return cls(from_mrna(mrna, points, rates)[None], [], np.empty((0, 0, 0)))

    @classmethod
    def of_binding(cls, candidates: Candidates, means: Floats, points: Points, rates: bool) -> "Drivers":
        """Occupancy where it was measured over time, and activities for the other regulators."""
        regulators, occupancy = candidates.regulators, candidates.occupancy
        measured = [regulators.index(name) for name in occupancy]
        own = np.empty((len(means), len(measured), len(points.time)), np.float32)
        for k, (times, levels) in enumerate(occupancy.values()):
            own[:, k] = from_occupancy(levels, times, points, rates)
        if len(measured) < len(regulators):
            shared = from_activities(means, candidates.binding, points, rates)
        else:
            shared = np.empty((1, len(regulators), len(points.time)))
        shared[:, measured] = own.mean(axis=0)
        return cls(shared, measured, own)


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


def from_activities(means: Floats, binding: Floats, points: Points, rates: bool) -> Floats:
    """folds x regulators x points: ml-SVR activities, each estimated without the genes of its fold.

    As in ml-SVR, activities and binding are refitted in turn, which parts regulators that share many bound genes.
    Activities read from mRNA lag by the targets' decay, so the lag of a typical gene is undone.
    """
    changes = points.from_start(means)
    fold = np.arange(len(means)) % FOLDS
    lag = response(points, float(np.median(half_lives(points, rates))))
    steps = np.eye(len(lag)) - np.eye(len(lag))[points.previous]
    undo = np.linalg.solve(lag.T @ lag + SMOOTHING * steps.T @ steps, lag.T)
    return np.array(
        [
            _comparable(points.from_start((undo @ _refined(changes[fold != k], binding[fold != k])).T))
            for k in range(FOLDS)
        ]
    )


def _refined(changes: Floats, binding: Floats) -> Floats:
    return activities(changes, binding).activity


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


def _comparable(drivers: Floats) -> Floats:
    """Scale the typical regulator to 1. One that changes more is expected to do more, but not in proportion."""
    reach = np.maximum(np.abs(drivers).max(axis=1, keepdims=True), 1e-12)
    return np.asarray(drivers / np.sqrt(reach * np.median(reach)))
