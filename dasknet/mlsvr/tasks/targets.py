"""Each regulator's targets: choose the vote's settings, vote, calibrate the ranks, and list the edges."""

import numpy as np
import pandas as pd

from dasknet.arrays import Array, blocks
from dasknet.engine.run import Run
from dasknet.engine.task import Output, task
from dasknet.mlsvr import targets
from dasknet.mlsvr.components import components
from dasknet.mlsvr.probabilities import Curves, bound_counts, fit_curves, ranks
from dasknet.mlsvr.similarity import COMPONENTS, Space, directions, popularity, surroundings
from dasknet.mlsvr.tables import MEMBER
from dasknet.mlsvr.tasks.inputs import stored_binding
from dasknet.mlsvr.vote import Votes, binding_sites, neighbour_vote
from dasknet.mlsvr.vote_settings import choose_settings
from dasknet.store.bundle import Bundle
from dasknet.streams import stream

_GENE_PAIRS_PER_TASK = 200_000_000
_EDGES_PER_TASK = 8_000_000
_MOST_REGULATORS_PER_TASK = 200
_PAIR, _CURVE = ("regulator", "gene"), ("regulator", "bin")


def _joined(parts: list[Bundle], name: str) -> Array:
    return np.concatenate([part.array(name) for part in parts])


@task(
    "Choosing the vote's settings",
    memory=lambda profiles, *_: 3 * profiles.nbytes,
    scores=("gene", "component"),
    popularity=("gene",),
    own_genes=("regulator",),
)
def prepare_vote(profiles: Bundle, binding: Bundle, seed: int) -> Output:
    scores = components(profiles.array("expression"), COMPONENTS)
    position = {gene.casefold(): row for row, gene in enumerate(binding.names("genes"))}
    own_genes = np.array([position.get(name.casefold(), -1) for name in binding.names("regulators")])
    prior = stored_binding(binding)
    power, opposing = choose_settings(scores, prior, own_genes, stream(seed, "vote"))
    arrays = {"scores": scores, "popularity": popularity(prior), "own_genes": own_genes}
    return arrays | {"shape": scores.shape, "power": power, "opposing": opposing}


@task("Finding neighbours", background=("gene", "moment"), neighbours=("gene", "place"))
def survey_genes(prepared: Bundle, genes: slice) -> Output:
    unit_rows = directions(prepared.array("scores"), prepared.value("power"))
    background, neighbours = surroundings(unit_rows, prepared.array("popularity"), genes)
    return {"background": background, "neighbours": neighbours}


@task("Voting for targets", votes=_PAIR, correlations=_PAIR, counts=_CURVE, sites=("site", "field"))
def vote_for_targets(prepared: Bundle, surveys: list[Bundle], binding: Bundle, regulators: slice) -> Output:
    scores, weights = prepared.array("scores"), prepared.array("popularity")
    unit_rows = directions(scores, prepared.value("power"))
    space = Space(scores, unit_rows, weights, _joined(surveys, "background"), _joined(surveys, "neighbours"))
    sites = binding_sites(stored_binding(binding, regulators))
    found = neighbour_vote(space, sites, prepared.array("own_genes", regulators), prepared.value("opposing"))
    places = ranks(found.votes)
    sample = targets.sample_sites(sites, found.correlations, places)
    sample[:, 0] += regulators.start
    return found._asdict() | {
        "counts": bound_counts(places, sites, weights),
        "sites": sample,
        "sketch": targets.sketch(found.correlations),
    }


@task("Calibrating the votes", active=("regulator",), resemblance=("regulator",), bound=_CURVE, unbound=_CURVE)
def calibrate_votes(prepared: Bundle, voted: list[Bundle]) -> Output:
    genes, dimensions = prepared.value("shape")
    curves = fit_curves(_joined(voted, "counts"), genes, dimensions)
    return curves._asdict() | {
        "effects": targets.trait_effects(curves, _joined(voted, "sites"), genes).tolist(),
        "resemblance": targets.resemblances(_joined(voted, "sketch"), curves.active),
    }


@task("Listing targets", pairs=("edge", "end"), values=("edge", "field"))
def list_targets(
    prepared: Bundle, voted: Bundle, calibration: Bundle, binding: Bundle, regulators: slice, min_probability: float
) -> Output:
    prior = stored_binding(binding, regulators)
    sites = binding_sites(prior)
    found = Votes(*(voted.array(name) for name in Votes._fields))
    curves = Curves(*(calibration.array(name, regulators) for name in Curves._fields))
    places = ranks(found.votes)
    resemblance = calibration.array("resemblance", regulators)
    probability = targets.edge_probabilities(found, places, sites, curves, calibration.value("effects"), resemblance)
    weight = targets.edge_weights(found.correlations, sites, prepared.value("shape")[1])

    listed = [np.flatnonzero(row >= min_probability) for row in probability]
    genes = np.concatenate(
        [kept[np.argsort(-row[kept], stable=True)] for row, kept in zip(probability, listed, strict=True)]
    )
    sources = np.repeat(np.arange(len(listed)), [len(kept) for kept in listed])
    values = (weight, probability, found.votes, prior.T.toarray())
    return {
        "pairs": np.column_stack([sources + regulators.start, genes]).astype(np.int32),
        "values": np.column_stack([matrix[sources, genes] for matrix in values]),
        "recovery": targets.recovery(places, sites, curves, probability, MEMBER).assign(resemblance=resemblance),
    }


def find_targets(
    run: Run, profiles: Bundle, binding: Bundle, seed: int, min_probability: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The edges, by regulator and falling probability; and how well each regulator's hidden sites were recovered."""
    genes, regulators = (pd.Index(binding.names(name)) for name in ("genes", "regulators"))
    groups = blocks(len(regulators), min(_MOST_REGULATORS_PER_TASK, _EDGES_PER_TASK // len(genes)))
    prepared = run.one(prepare_vote, profiles, binding, seed)
    surveys = run.map(survey_genes, [(prepared, b) for b in blocks(len(genes), _GENE_PAIRS_PER_TASK // len(genes))])
    voted = run.map(vote_for_targets, [(prepared, surveys, binding, group) for group in groups])
    calibration = run.one(calibrate_votes, prepared, voted)
    calls = [(prepared, part, calibration, binding, g, min_probability) for part, g in zip(voted, groups, strict=True)]
    listed = run.map(list_targets, calls)

    sources, ends = _joined(listed, "pairs").T
    names = {"source": pd.Categorical.from_codes(sources, regulators), "target": pd.Categorical.from_codes(ends, genes)}
    values = dict(zip(("weight", "probability", "votes", "prior"), _joined(listed, "values").T, strict=True))
    recovery = pd.concat([part.table("recovery") for part in listed], ignore_index=True)
    recovery.insert(0, "regulator", regulators)
    settings = {name: prepared.value(name) for name in ("power", "opposing")}
    return pd.DataFrame(names | values, copy=False), recovery.assign(**settings)
