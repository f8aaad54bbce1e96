"""The calibrated test of one regulator: its statistic, and the same statistic with its binding moved to other genes.

The clusters stay fixed. With z_l the gain of level l's best cluster, standardised on pilot replicates,

    statistic = z_1 + FINE_WEIGHT * standardised(mean over l > 1 of z_l).

Level 1 sees a response spread over many bound genes; the finer levels see a few bound genes that move together.
The pilots are not counted, so the observed value and the counted replicates are treated alike.
"""

from dataclasses import dataclass

import numpy as np

from dasknet.mlsvr.regulators.levels import VIEWS
from dasknet.mlsvr.regulators.permutation import EPSILON, OBSERVED, Levels, Regulator, fit_levels
from dasknet.mlsvr.regulators.svr import svr
from dasknet.mlsvr.regulators.two_stage import allocate
from dasknet.numerics.arrays import Floats, Integers
from dasknet.numerics.simd import padded

PILOT = 128
"""Replicates that standardise the clusters, and as many that standardise the levels: to about a sixteenth."""
FINE_WEIGHT = 1.4
"""About the square root of 2, which gives each of the three views a third of the statistic's variance."""
WIDTH = max(view.components for view in VIEWS)
_LEAST_DEVIATION = 0.25
"""That of a fine level's log gain where every replicate has clusters to choose from. A few bound genes may never
share a cluster in the pilot, and one chance pair would otherwise count as hundreds of standard deviations."""


def stack_views(scores: Floats) -> Floats:
    """(views x genes) x components, as the kernels read them, from `scores` = U s."""
    points = np.zeros((len(VIEWS), len(scores), WIDTH), np.float32)
    for view, block in zip(VIEWS, points, strict=True):
        values = view.of(scores)
        block[:, : values.shape[1]] = values
    # The SVR has no intercept. Level 1 is centred on its own fit to all genes, so that random genes have no activity.
    points[0] -= svr(points[0], np.ones(len(scores)), EPSILON)
    return points.reshape(-1, WIDTH)


def levels_of(points: Floats, views: list[int], clusters: Integers, components: int) -> Levels:
    first_rows = np.array(views) * clusters.shape[1]
    widths = np.array([min(VIEWS[view].components, components) for view in views])
    return Levels(padded(points), np.square(points).sum(axis=1), first_rows, widths, clusters)


@dataclass(frozen=True)
class _Standardiser:
    """Standardises by a pilot's mean and standard deviation."""

    mean: Floats
    deviation: Floats

    @classmethod
    def of(cls, pilot: Floats, least_deviation: Floats | float) -> "_Standardiser":
        return cls(pilot.mean(axis=0), np.maximum(pilot.std(axis=0), least_deviation))

    def __call__(self, values: Floats) -> Floats:
        return (values - self.mean) / self.deviation


class PermutationTest:
    """Statistics are rows of the combined value and then each level's."""

    def __init__(self, levels: Levels, regulator: Regulator) -> None:
        self._levels, self._regulator = levels, regulator
        self._work = allocate(len(regulator.genes), WIDTH)
        counts = levels.clusters.max(axis=1) + 1
        self._moments = np.zeros((len(counts), counts.max(), 2), np.float32)
        self._fit(0, PILOT, learning=True)
        mean, square = self._moments.transpose(2, 0, 1) / PILOT
        variance = np.maximum(square - mean**2, 0)
        # A small cluster is seldom hit, so its own variance is unreliable: add half of the level's mean.
        variance += variance.sum(axis=1, keepdims=True) / (2 * counts[:, None])
        self._moments = np.stack([mean, 1 / np.sqrt(np.where(variance > 0, variance, 1))], axis=2).astype(np.float32)

        pilot = self._log_gains(self._fit(PILOT, PILOT))
        self._by_level = _Standardiser.of(pilot, np.where(np.arange(len(counts)) > 0, _LEAST_DEVIATION, 1e-3))
        self._fine = _Standardiser.of(self._by_level(pilot)[:, 1:].sum(axis=1), 1)
        self.pilot = self._combined(pilot)
        best = self._fit(OBSERVED, 1)
        self.observed = self._combined(self._log_gains(best))[0]
        self.clusters, self.explained = best[0, :, 1].astype(int), best[0, :, 2]

    def replicates(self, first: int, count: int) -> Floats:
        """The statistics of the counted replicates from number `first` on."""
        return self._combined(self._log_gains(self._fit(2 * PILOT + first, count)))

    def _fit(self, first: int, count: int, learning: bool = False) -> Floats:
        best = np.empty((count, len(self._moments), 3), np.float32)
        fit_levels(self._levels, self._regulator, first, self._moments, learning, self._work, best)
        return best

    @staticmethod
    def _log_gains(best: Floats) -> Floats:
        """Maxima over many small clusters have long tails, which would let one chance pair of genes decide."""
        gains = best[:, :, 0].astype(float)
        gains[:, 1:] = np.log1p(np.maximum(gains[:, 1:], 0))
        return gains

    def _combined(self, gains: Floats) -> Floats:
        z = self._by_level(gains)
        return np.column_stack([z[:, 0] + FINE_WEIGHT * self._fine(z[:, 1:].sum(axis=1)), z])
