"""Fitting the model: learn the prior on a sample of genes, then find every bound gene's edges."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from dasknet.engine.cost import Cost
from dasknet.engine.run import Run
from dasknet.engine.task import task
from dasknet.network.course.points import Points
from dasknet.network.model import schedule
from dasknet.network.model.genes import Genes
from dasknet.network.model.kinetics import Kinetics, half_lives
from dasknet.network.model.posterior import ListedEdges, Posterior
from dasknet.network.model.priors import Evidence, Prior, segments
from dasknet.network.model.tasks import costs
from dasknet.network.model.tasks.activities import Activities
from dasknet.numerics.arrays import Integers
from dasknet.store.records import Stored


@dataclass(frozen=True)
class Model:
    """What all genes share."""

    points: Points
    rates: bool
    regulators: int


@dataclass(frozen=True)
class Batch:
    """Some genes of one fold, with that fold's activities."""

    model: Stored[Model]
    genes: Stored[Genes]
    activities: Stored[Activities]
    rows: Integers
    sweeps: int

    def cost(self) -> Cost:
        model = self.model.read()
        return costs.sampling(len(self.rows), model.regulators, len(model.points.time), self.sweeps)

    def sample(self, prior: Stored[Prior]) -> Posterior:
        genes, points = self.genes.read(self.rows), self.model.read().points
        activities = genes.activities(self.activities.read().values, points)
        segment = segments(len(points.times))
        return Posterior.sample(
            genes, activities, _kinetics(self.model), prior.read(), segment, points.time_index, self.sweeps
        )


@lru_cache(maxsize=1)
def _kinetics(model: Stored[Model]) -> Kinetics:
    return Kinetics.of(model.read().points, model.read().rates)


@task("Learning the prior", lambda batch, _: batch.cost())
def gather_evidence(batch: Batch, prior: Stored[Prior]) -> Evidence:
    return batch.sample(prior).evidence()


@task("Updating the prior")
def update_prior(genes: Stored[Genes], rows: Integers, prior: Stored[Prior], parts: list[Stored[Evidence]]) -> Prior:
    evidence = Evidence(*map(np.concatenate, zip(*(part.read() for part in parts), strict=True)))
    pilot = genes.read(rows)
    return prior.read().updated(evidence, pilot.binding, pilot.stratum)


@task("Inferring edges", lambda batch, *_: batch.cost())
def infer_edges(batch: Batch, prior: Stored[Prior], least: float) -> ListedEdges:
    edges = batch.sample(prior).edges()
    return edges.listed(batch.rows, batch.genes.read(batch.rows).bound_at(edges.probability.shape[1]), least)


def fit_calibrated(
    run: Run, genes: Genes, folds: list[Stored[Activities]], model: Model, own_genes: Integers, least: float, seed: int
) -> list[Stored[ListedEdges]]:
    """The edges with a probability of at least `least`. `own_genes` are the regulators', or -1."""
    points, is_bound, stored, shared = model.points, genes.binding.any(axis=1), run.put(genes), run.put(model)
    work = schedule.sweep_work(model.regulators, len(points.time))

    def batches(rows: Integers, sweeps: int) -> list[Batch]:
        by_fold = [rows[rows % len(folds) == fold] for fold in range(len(folds))]
        return [
            Batch(shared, stored, activities, own[block], sweeps)
            for own, activities in zip(by_fold, folds, strict=True)
            for block in costs.sampling_blocks(len(own), model.regulators, len(points.time), sweeps)
        ]

    pilot = batches(schedule.pilot_genes(is_bound, work, seed), schedule.PILOT_SWEEPS)
    decays = len(half_lives(points, model.rates))
    prior = run.put(Prior.initial(genes.means, genes.binding, segments(len(points.times))[-1] + 1, decays))
    for _ in range(schedule.ROUNDS):
        evidence = run.submit(gather_evidence(batch, prior) for batch in pilot)
        prior = run.submit(update_prior(stored, np.concatenate([batch.rows for batch in pilot]), prior, evidence))
    groups = schedule.sweeps_by_group(is_bound, own_genes, work)
    return run.submit(infer_edges(batch, prior, least) for group in groups for batch in batches(*group))
