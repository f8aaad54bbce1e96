"""Fitting the model: learn the prior on a sample of genes, then find every bound gene's edges."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from dasknet.engine.cost import Cost
from dasknet.engine.run import Run
from dasknet.engine.task import task
from dasknet.mlsvr.comparisons.targets import UNBOUND
from dasknet.network.course.points import Points
from dasknet.network.hubs.candidates import Candidates
from dasknet.network.model import schedule
from dasknet.network.model.activities import Activities
from dasknet.network.model.attribution import Attribution
from dasknet.network.model.edges import Found, Inference, Levels
from dasknet.network.model.genes import Genes
from dasknet.network.model.kinetics import Kinetics, half_lives
from dasknet.network.model.learning import Evidence, Pilot, updated
from dasknet.network.model.posterior import Posterior
from dasknet.network.model.priors import Prior, segments
from dasknet.network.model.tasks import costs
from dasknet.network.patterns.structure import PROBABLE
from dasknet.numerics.arrays import Floats, Integers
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

    def sample(self, prior: Prior) -> tuple[Posterior, Activities]:
        genes, points = self.genes.read(self.rows), self.model.read().points
        felt, segment = genes.felt(self.activities.read(), points), segments(len(points.times))
        kinetics = _kinetics(self.model)
        return Posterior.sample(genes, felt.values, kinetics, prior, segment, points.time_index, self.sweeps), felt


@lru_cache(maxsize=1)
def _kinetics(model: Stored[Model]) -> Kinetics:
    return Kinetics.of(model.read().points, model.read().rates)


@task("Learning the prior", lambda batch, _: batch.cost())
def gather_evidence(batch: Batch, prior: Stored[Prior]) -> Evidence:
    return batch.sample(prior.read())[0].evidence()


@task("Updating the prior", lambda *arguments: costs.updating(sum(part.nbytes for part in arguments[-1])))
def update_prior(
    genes: Stored[Genes],
    rows: Integers,
    weights: Floats,
    root: int | None,
    prior: Stored[Prior],
    parts: list[Stored[Evidence]],
) -> Prior:
    evidence = Evidence(*map(np.concatenate, zip(*(part.read() for part in parts), strict=True)))
    pilot = genes.read(rows)
    return updated(prior.read(), evidence, Pilot(pilot.binding, pilot.stratum, weights, root))


@task("Inferring edges", lambda batch, *_: batch.cost())
def infer_edges(batch: Batch, learnt: Stored[Prior], least: float) -> Found:
    """The edges from the probability `least`, and those from which changes between times are told."""
    prior, genes, points = learnt.read(), batch.genes.read(batch.rows), batch.model.read().points
    posterior, felt = batch.sample(prior)
    attribution, levels = Attribution.of(prior, genes.binding, genes.stratum), Levels.of(felt, genes.measured, points)
    # A regulator's mRNA does not say which way it pushes at a time, nor need a gene go the same way in every series.
    moved = genes.moved * prior.odds.indirect.any()
    inference = Inference(posterior, attribution, levels, prior.noticeable, moved)
    bound = genes.bound_at(len(points.times))
    edges, is_listed = inference.edges.with_sites(bound, genes.binding != 0, least)
    return Found(edges.listed(batch.rows, is_listed), inference.groups(batch.rows, bound, max(least, PROBABLE)))


def fit_calibrated(
    run: Run, genes: Genes, candidates: Candidates, folds: list[Stored[Activities]], model: Model, least: float,
    seed: int,
) -> list[Stored[Found]]:  # fmt: skip
    points, covered, stored, shared = model.points, candidates.is_covered, run.put(genes), run.put(model)
    work = schedule.sweep_work(model.regulators, len(points.time))

    def batches(rows: Integers, sweeps: int) -> list[Batch]:
        by_fold = [rows[rows % len(folds) == fold] for fold in range(len(folds))]
        return [
            Batch(shared, stored, activities, own[block], sweeps)
            for own, activities in zip(by_fold, folds, strict=True)
            for block in costs.sampling_blocks(len(own), model.regulators, len(points.time), sweeps)
        ]

    weights = schedule.pilot_weights(genes.means, genes.binding, covered, work, seed)
    stretches, decays = segments(len(points.times))[-1] + 1, len(half_lives(points, model.rates))
    prior = run.put(Prior.initial(genes.means[covered], genes.binding[covered], stretches, decays))
    root = candidates.regulators.index(candidates.root) if candidates.root else None
    for sweeps in schedule.pilot_rounds(genes.binding[weights > 0], work):
        pilot = batches(np.flatnonzero(weights), sweeps)
        rows = np.concatenate([batch.rows for batch in pilot])
        evidence = run.submit(gather_evidence(batch, prior) for batch in pilot)
        prior = run.submit(update_prior(stored, rows, weights[rows], root, prior, evidence))

    is_fitted = genes.binding.any(axis=1) | (covered & schedule.responders(genes.means) & (least < UNBOUND))
    groups = schedule.sweeps_by_group(genes.means, genes.binding, is_fitted, candidates.own_gene, work)
    return run.submit(infer_edges(batch, prior, least) for group in groups for batch in batches(*group))
