"""Each regulator's activity over the course."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from dasknet.engine.run import Run
from dasknet.engine.task import task
from dasknet.network.course.points import Points
from dasknet.network.hubs.candidates import Candidates
from dasknet.network.model import activities
from dasknet.network.model.activities import Activities
from dasknet.network.model.genes import Genes
from dasknet.network.model.schedule import FOLDS
from dasknet.network.model.tasks import costs
from dasknet.numerics.arrays import Axes, Flags, Floats, Integers
from dasknet.store.records import Stored


@dataclass(frozen=True)
class Targets:
    """The genes whose binding is known."""

    rows: Annotated[Integers, Axes("gene")]
    means: Annotated[Floats, Axes("gene", "point")]
    binding: Annotated[Floats, Axes("gene", "regulator")]
    measured: list[int]
    occupancy: Annotated[Floats, Axes("factor", "point")]
    """Of the `measured` regulators, at the average gene."""
    is_carried: Annotated[Flags, Axes("factor", "point")]


@task("Estimating activities", lambda targets, *_: costs.estimating(targets.nbytes))
def estimate_activities(targets: Stored[Targets], fold: int, points: Points, rates: bool) -> Activities:
    """From the genes of the other folds: a gene that helped to estimate an activity would be sure to fit it."""
    known = targets.read()
    others, measured = known.rows % FOLDS != fold, known.measured
    others |= not others.any()
    means, binding = known.means[others], known.binding[others]
    found = activities.from_targets(means, binding, points, rates)
    found.values[measured], found.error[measured] = activities.persistence(
        means, binding[:, measured], known.occupancy, known.is_carried, points, rates
    )
    return found


def from_binding(
    run: Run, genes: Genes, candidates: Candidates, points: Points, rates: bool
) -> list[Stored[Activities]]:
    """The activities for each fold of the genes. Gene i belongs to the fold i % folds.

    That of a factor with an occupancy is what to multiply this by.
    """
    ends = np.array([times[-1] for times, _ in candidates.occupancy.values()])
    is_carried, measured = points.time > ends[:, None], list(genes.measured)
    ones = np.ones((len(candidates.regulators), len(points.time)))
    if len(measured) == len(ones) and not is_carried.any():
        return [run.put(Activities.known(ones))]
    rows, occupancy = np.flatnonzero(candidates.is_covered), genes.typical_activities(ones)[measured]
    targets = run.put(Targets(rows, genes.means[rows], genes.binding[rows], measured, occupancy, is_carried))
    return run.submit(estimate_activities(targets, fold, points, rates) for fold in range(FOLDS))


def from_mrna(run: Run, genes: Genes, candidates: Candidates, points: Points, rates: bool) -> list[Stored[Activities]]:
    return [run.put(activities.from_mrna(genes.means[candidates.own_gene], points, rates))]
