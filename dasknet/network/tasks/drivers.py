"""Choosing and computing each regulator's driver."""

from dataclasses import dataclass, field

import numpy as np

from dasknet.engine.run import Run
from dasknet.engine.task import Output, task
from dasknet.network.hubs.targets import Candidates
from dasknet.network.model import drivers
from dasknet.network.model.course import Points
from dasknet.network.model.replicates import Profiles
from dasknet.numerics.arrays import Floats
from dasknet.store.bundle import Bundle

FOLDS = 5


@dataclass(frozen=True)
class Drivers:
    shared: Floats
    """folds x regulators x points. Gene i belongs to the fold i % folds."""
    measured: list[int] = field(default_factory=list)
    own: Floats | None = None
    """genes x measured x points: the regulators whose occupancy at each gene is known."""


@task("Estimating activities", activities=("regulator", "point"))
def estimate_activities(stored: Bundle, fold: int, points: Points, rates: bool) -> Output:
    """From the genes of the other folds: a gene that helped to estimate an activity would be sure to fit it."""
    means, binding = stored.array("means"), stored.array("binding")
    others = np.arange(len(means)) % FOLDS != fold
    return {"activities": drivers.from_activities(means[others], binding[others], points, rates)}


def of_mrna(mrna: Floats, points: Points, rates: bool) -> Drivers:
    return Drivers(drivers.from_mrna(mrna, points, rates)[None])


def of_binding(run: Run, candidates: Candidates, profiles: Profiles, rates: bool) -> Drivers:
    """Occupancy where it was measured over time, and activities for the other regulators."""
    regulators, points = candidates.regulators, profiles.points
    measured = [regulators.index(name) for name in candidates.occupancy]
    own = np.empty((len(profiles.means), len(measured), len(points.time)), np.float32)
    for k, (times, levels) in enumerate(candidates.occupancy.values()):
        own[:, k] = drivers.from_occupancy(levels, times, points, rates)
    shared = np.empty((1, len(regulators), len(points.time)))
    if len(measured) < len(regulators):
        items = {"means": profiles.means, "binding": candidates.relative_binding}
        stored = run.put("targets", items, means=("gene", "point"), binding=("gene", "regulator"))
        parts = run.map(estimate_activities, [(stored, fold, points, rates) for fold in range(FOLDS)])
        shared = np.array([part.array("activities") for part in parts])
    shared[:, measured] = own.mean(axis=0)
    return Drivers(shared, measured, own if measured else None)
