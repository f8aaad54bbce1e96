"""Each regulator's activity over the course."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from dasknet.engine.run import Run
from dasknet.engine.task import task
from dasknet.network.course.points import Points
from dasknet.network.course.replicates import Profiles
from dasknet.network.hubs.candidates import Candidates
from dasknet.network.model import activities
from dasknet.network.model.schedule import FOLDS
from dasknet.network.model.tasks import costs
from dasknet.numerics.arrays import Axes, Floats
from dasknet.store.records import Stored


@dataclass(frozen=True)
class Targets:
    means: Annotated[Floats, Axes("gene", "point")]
    binding: Annotated[Floats, Axes("gene", "regulator")]


@dataclass(frozen=True)
class Activities:
    values: Annotated[Floats, Axes("regulator", "point")]


@task("Estimating activities", lambda targets, *_: costs.estimating(targets.nbytes))
def estimate_activities(targets: Stored[Targets], fold: int, points: Points, rates: bool) -> Activities:
    """From the genes of the other folds: a gene that helped to estimate an activity would be sure to fit it."""
    genes = targets.read()
    others = np.arange(len(genes.means)) % FOLDS != fold
    return Activities(activities.from_targets(genes.means[others], genes.binding[others], points, rates))


def from_binding(run: Run, candidates: Candidates, profiles: Profiles, rates: bool) -> list[Stored[Activities]]:
    """The activities for each fold of the genes. Gene i belongs to the fold i % folds."""
    if len(candidates.occupancy) == len(candidates.regulators):
        return [run.put(Activities(np.zeros((len(candidates.regulators), len(profiles.points.time)))))]
    targets = run.put(Targets(profiles.means, candidates.relative_binding))
    return run.submit(estimate_activities(targets, fold, profiles.points, rates) for fold in range(FOLDS))


def from_mrna(run: Run, candidates: Candidates, profiles: Profiles, rates: bool) -> list[Stored[Activities]]:
    return [run.put(Activities(activities.from_mrna(profiles.means[candidates.own_gene], profiles.points, rates)))]
