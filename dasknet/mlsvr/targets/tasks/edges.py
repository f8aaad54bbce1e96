"""Each regulator's targets: calibrate the ranks of the votes, and list the edges."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd

from dasknet.engine.cost import Cost
from dasknet.engine.run import Run
from dasknet.engine.shared import Shared, shared
from dasknet.engine.task import task
from dasknet.guards import memory
from dasknet.mlsvr.activities.tasks.fitting import Estimated
from dasknet.mlsvr.components.decomposition import Components
from dasknet.mlsvr.inputs.records import Binding, Chosen
from dasknet.mlsvr.tables import MEMBER
from dasknet.mlsvr.targets import edges
from dasknet.mlsvr.targets.edges import Calibration
from dasknet.mlsvr.targets.magnitude import learnt_slope
from dasknet.mlsvr.targets.probabilities import fit_curves, rank_genes
from dasknet.mlsvr.targets.similarity import unit_profiles
from dasknet.mlsvr.targets.tasks import costs
from dasknet.mlsvr.targets.tasks.vote import Ranked, Scaled, Vote
from dasknet.mlsvr.targets.vote import binding_sites
from dasknet.mlsvr.targets.vote_settings import Trial
from dasknet.numerics.arrays import Axes, Flags, Floats
from dasknet.store.records import Stored, joined

_COPIES = 3
"""Of the table of edges, that are held while it is joined, and again while it is published."""


@dataclass(frozen=True)
class Projected:
    activity: Annotated[Floats, Axes("regulator", "component")]


class Targets(NamedTuple):
    edges: pd.DataFrame
    """By regulator and falling probability. `source` and `target` are positions."""
    recovery: pd.DataFrame


@task("Projecting activities")
def project_activity(components: Stored[Components], activities: Stored[Estimated], members: Flags) -> Projected:
    return Projected(np.asarray(activities.read().activity, np.float32)[members].T @ components.read().axes)


@task("Calibrating the votes", lambda binding, *_: costs.calibrating(binding.read().shape[1]))
def calibrate_votes(
    binding: Stored[Binding], components: Stored[Components], ranked: list[Stored[Ranked]]
) -> Calibration:
    genes, width = components.read().shape
    curves = fit_curves(joined(ranked, lambda part: part.counts), genes, width)
    effects = edges.feature_effects(curves, joined(ranked, lambda part: part.sites), genes)
    resemblance = edges.resemblances(joined(ranked, lambda part: part.sketch), curves.active)
    size_effect = learnt_slope(curves, joined(ranked, lambda part: part.size_terms))
    return Calibration(curves, effects.tolist(), resemblance, size_effect)


def _profiles(components: Stored[Components]) -> Floats:
    return unit_profiles(components.read().scores, 1)


def _listing(binding: Stored[Binding], regulators: slice, *_: object) -> Cost:
    return costs.listing(binding.read().shape[0], regulators.stop - regulators.start)


@task("Listing targets", _listing)
def list_targets(
    binding: Stored[Binding],
    regulators: slice,
    ranked: Stored[Ranked],
    calibration: Stored[Calibration],
    scaled: Stored[Scaled],
    profiles: Shared[Floats],
    projected: Stored[Projected],
    chosen: Stored[Chosen],
    least: float,
) -> Targets:
    prior, found, fitted = binding.read(regulators).weights, ranked.read().found, calibration.read(regulators)
    sites, ranks = binding_sites(prior), rank_genes(found.votes)
    probability = edges.edge_probabilities(found, ranks, sites, scaled.read().magnitude, fitted)
    weight = edges.edge_weights(profiles.read(), projected.read(regulators).activity)
    is_listed = (probability >= least) & chosen.read().chosen
    recovery = edges.recovery(ranks, sites, fitted.curves, probability, MEMBER)
    return Targets(
        edges.edge_table(probability, is_listed, regulators.start, weight, found.votes, prior.T.toarray()),
        recovery.assign(resemblance=fitted.resemblance, size_effect=fitted.size_effect),
    )


@task("Joining the edges", Cost(memory=5e7))
def join_targets(settings: Stored[Trial], parts: list[Stored[Targets]]) -> Targets:
    memory.require(_COPIES * sum(part.nbytes for part in parts), "The table of edges", "raise --min-probability")
    table, recovery = (pd.concat(own, ignore_index=True) for own in zip(*(part.read() for part in parts), strict=True))
    return Targets(table, recovery.assign(power=settings.read().power, opposing=settings.read().opposing))


def find_targets(
    run: Run,
    binding: Stored[Binding],
    components: Stored[Components],
    vote: Vote,
    projected: Stored[Projected],
    chosen: Stored[Chosen],
    least: float,
) -> Stored[Targets]:
    """The edges to `chosen` genes from probability `least`, and how well each regulator's sites were recovered."""
    calibration, profiles = run.submit(calibrate_votes(binding, components, vote.ranked)), shared(_profiles, components)
    parts = run.submit(
        list_targets(binding, block, ranked, calibration, vote.scaled, profiles, projected, chosen, least)
        for block, ranked in zip(vote.regulators, vote.ranked, strict=True)
    )
    return run.submit(join_targets(vote.settings, parts))
