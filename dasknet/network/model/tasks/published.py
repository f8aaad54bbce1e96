"""Fitting the paper's conjugate model."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from dasknet.engine.cost import task_blocks
from dasknet.engine.run import Run
from dasknet.engine.task import task
from dasknet.network.course.points import Points
from dasknet.network.course.replicates import Profiles
from dasknet.network.hubs.candidates import Candidates
from dasknet.network.model import published
from dasknet.network.model.activities import Activities
from dasknet.network.model.edges import Found
from dasknet.network.model.genes import bound_at
from dasknet.network.model.tasks import costs
from dasknet.numerics.arrays import Axes, Flags, Floats, Integers
from dasknet.store.records import Stored


@dataclass(frozen=True)
class Rates:
    values: Annotated[Floats, Axes("gene", "point")]
    noise: Annotated[Floats, Axes("time")]
    binds: Annotated[Flags, Axes("gene", "regulator")]
    bound: Annotated[Flags | None, Axes("gene", "time", "regulator")]


@task("Inferring edges", lambda _, rows, mrna, *__: costs.conjugating(len(rows), *mrna.read().values.shape))
def conjugate_edges(rates: Stored[Rates], rows: Integers, mrna: Stored[Activities], points: Points) -> Found:
    genes = rates.read(rows)
    bound = bound_at(genes.bound, genes.binds, len(points.times))
    edges = published.conjugate_edges(genes.values, mrna.read().values, bound, rates.read().noise, points)
    return Found(edges.listed(rows, bound))


def fit_published(
    run: Run, profiles: Profiles, candidates: Candidates, mrna: Stored[Activities], are_rates: bool
) -> list[Stored[Found]]:
    points, binds = profiles.points, candidates.binding != 0
    rates = run.put(Rates(*published.rates_and_noise(profiles.means, points, are_rates), binds, candidates.bound))
    rows = np.flatnonzero(binds.any(axis=1))
    blocks = task_blocks(len(rows), lambda genes: costs.conjugating(genes, binds.shape[1], len(points.time)))
    return run.submit(conjugate_edges(rates, rows[block], mrna, points) for block in blocks)
