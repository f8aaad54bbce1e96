"""The neighbour vote as tasks: choose its settings, survey the genes, weigh the voters, and count."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from dasknet.engine.run import Run
from dasknet.engine.shared import Shared, shared
from dasknet.engine.task import Output, task
from dasknet.mlsvr.inputs.tasks.preparing import stored_binding
from dasknet.mlsvr.targets import edges as targets
from dasknet.mlsvr.targets.probabilities import bound_counts, ranks
from dasknet.mlsvr.targets.similarity import Space, directions, response, surroundings
from dasknet.mlsvr.targets.vote import MOST_VOTERS, Electorate, Neighbourhoods, Voters, binding_sites, weighed_voters
from dasknet.mlsvr.targets.vote_settings import OPPOSING, POWERS, Trial
from dasknet.numerics.arrays import Integers, batches, blocks
from dasknet.store.bundle import Bundle, joined

# Every worker that takes a task of a stage first loads all genes' directions, so the tasks are long.
_PRODUCTS_PER_TASK = 60_000_000_000
_OVERHEAD_COMPONENTS = 150
"""What a pair of genes costs beside its cosine, in components."""
_VOTER_PAIRS_PER_TASK = 200_000_000
_VOTES_PER_TASK = 6_000_000_000
_EDGES_PER_TASK = 3_000_000
_MOST_REGULATORS_PER_TASK = 100
_MOST_BLOCKS = 128
"""Of genes in the count, each of which writes an array for every block of regulators."""
_PAIR, _VOTER = ("regulator", "gene"), ("voter",)


@dataclass(frozen=True)
class Vote:
    groups: list[slice]
    """Blocks of regulators."""
    parts: list[Bundle]
    """The votes for each block."""
    power: float
    opposing: float


def _trial(components: Bundle, binding: Bundle) -> Trial:
    scores, popularity, own_genes = components.array("scores"), binding.array("popularity"), binding.array("own_genes")
    return Trial.of(scores, popularity, stored_binding(binding), own_genes)


@task("Choosing the vote's settings", memory=lambda *_: 1e8)
def try_settings(trial: Trial, power: float, opposing: float) -> Output:
    return {"merit": trial.merit(power, opposing)}


@task(
    "Turning genes into directions",
    memory=lambda components, _: 3 * components.nbytes,
    directions=("gene", "component"),
    responses=("gene",),
)
def direct_genes(components: Bundle, power: float) -> Output:
    scores = components.array("scores")
    return {"directions": directions(scores, power), "responses": response(scores)}


def _surveying_bytes(directed: Bundle, binding: Bundle, _genes: slice) -> float:
    return 2e7 + 1.5 * directed.nbytes + 1100 * int(binding.value("shape")[0])


@task("Finding neighbours", memory=_surveying_bytes, background=("gene", "moment"), neighbours=("gene", "place"))
def survey_genes(directed: Bundle, binding: Bundle, genes: slice) -> Output:
    background, neighbours = surroundings(directed.array("directions"), binding.array("popularity"), genes)
    return {"background": background, "neighbours": neighbours}


def _space(directed: Bundle, surveys: tuple[Bundle, ...]) -> Space:
    return Space(directed.array("directions"), directed.array("responses"), joined(surveys, "background"))


@task("Weighing voters", memory=lambda *_: 1e8, genes=_VOTER, weights=_VOTER, supports=_VOTER)
def weigh_voters(space: Space, binding: Bundle, regulators: slice, opposing: float) -> Output:
    sites = binding_sites(stored_binding(binding, regulators))
    return weighed_voters(space, sites, binding.array("own_genes", regulators), opposing)._asdict()


def _voters(parts: tuple[Bundle, ...]) -> Voters:
    return Voters(*(joined(parts, name) for name in Voters._fields))


def _electorate(directed: Bundle, surveys: tuple[Bundle, ...], weighed: tuple[Bundle, ...]) -> Electorate:
    return Electorate(_space(directed, surveys), _voters(weighed))


@task("Counting votes", memory=lambda _, genes, groups: 1e8 + 8 * (genes.stop - genes.start) * groups[-1].stop)
def count_votes(electorate: Electorate, genes: slice, groups: list[slice]) -> Output:
    """An array for each block of regulators, so that its task reads only its own votes."""
    votes = electorate.count(genes)
    return {f"from_{group.start}": votes[group] for group in groups}


def _neighbourhoods(components: Bundle, binding: Bundle, surveys: tuple[Bundle, ...]) -> Neighbourhoods:
    return Neighbourhoods(components.array("scores"), binding.array("popularity"), joined(surveys, "neighbours"))


def edges_bytes(binding: Bundle, regulators: slice) -> float:
    """What a task takes that works on every pair of these regulators with a gene."""
    return 60.0 * int(binding.value("shape")[0]) * int(regulators.stop - regulators.start)


@task(
    "Ranking targets",
    memory=lambda _, binding, regulators, *parts: edges_bytes(binding, regulators),
    votes=_PAIR,
    correlations=_PAIR,
    counts=("regulator", "bin"),
    sites=("site", "field"),
)
def rank_targets(
    around: Neighbourhoods, binding: Bundle, regulators: slice, weighed: tuple[Bundle, ...], counted: list[Bundle]
) -> Output:
    sites = binding_sites(stored_binding(binding, regulators))
    found = around.complete(sites, _voters(weighed), joined(counted, f"from_{regulators.start}", axis=1))
    places = ranks(found.votes)
    sample = targets.sample_sites(sites, found.correlations, places)
    sample[:, 0] += regulators.start
    return found._asdict() | {
        "counts": bound_counts(places, sites, around.popularity),
        "sites": sample,
        "sketch": targets.sketch(found.correlations),
    }


def _weigh(
    run: Run, space: Shared, binding: Bundle, voters: Integers, groups: list[slice], opposing: float
) -> list[tuple[Bundle, ...]]:
    """The voters of each block of regulators, in parts: weighing takes time with the square of their number."""
    parts = [batches(voters[group] ** 2, _VOTER_PAIRS_PER_TASK, group.start) for group in groups]
    return run.map_groups(weigh_voters, [[(space, binding, part, opposing) for part in group] for group in parts])


def vote(run: Run, components: Bundle, binding: Bundle) -> Vote:
    genes, regulators = binding.value("shape")
    groups = blocks(regulators, min(_MOST_REGULATORS_PER_TASK, _EDGES_PER_TASK // genes))
    voters = np.minimum(binding.array("n_bound"), MOST_VOTERS)
    products = genes * (components.value("shape")[1] + _OVERHEAD_COMPONENTS)
    at_once = min(_PRODUCTS_PER_TASK // products, _VOTES_PER_TASK // int(voters.sum()))
    gene_blocks = blocks(genes, max(at_once, -(-genes // _MOST_BLOCKS)))

    trial = shared(_trial, components, binding)
    merits = [part.value("merit") for part in run.map(try_settings, [(trial, power, 0.0) for power in POWERS])]
    power = POWERS[np.argmax(merits)]
    directed = run.one(direct_genes, components, power)
    mirrored, surveys = run.together(
        partial(run.one, try_settings, trial, power, OPPOSING),
        lambda: tuple(run.map(survey_genes, [(directed, binding, block) for block in gene_blocks])),
    )
    opposing = OPPOSING if mirrored.value("merit") > max(merits) else 0.0

    weighed = _weigh(run, shared(_space, directed, surveys), binding, voters, groups, opposing)
    electorate = shared(_electorate, directed, surveys, sum(weighed, ()))
    counted = run.map(count_votes, [(electorate, block, groups) for block in gene_blocks])
    around = shared(_neighbourhoods, components, binding, surveys)
    calls = [(around, binding, group, own, counted) for group, own in zip(groups, weighed, strict=True)]
    return Vote(groups, run.map(rank_targets, calls), power, opposing)
