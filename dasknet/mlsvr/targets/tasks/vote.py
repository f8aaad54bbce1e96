"""The neighbour vote as tasks: choose its settings, compare the genes, weight the voters, count, and rank."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from dasknet.engine.cost import Cost
from dasknet.engine.run import Run
from dasknet.engine.shared import Shared, shared
from dasknet.engine.task import task
from dasknet.mlsvr.components.decomposition import MOST_COMPONENTS, Components
from dasknet.mlsvr.inputs.records import Binding
from dasknet.mlsvr.targets import edges, similarity
from dasknet.mlsvr.targets.magnitude import magnitudes, scoring_terms
from dasknet.mlsvr.targets.probabilities import bound_counts, rank_genes
from dasknet.mlsvr.targets.similarity import GeneSpace
from dasknet.mlsvr.targets.tasks import costs
from dasknet.mlsvr.targets.vote import (
    MOST_VOTERS,
    Neighbourhoods,
    VoteCounter,
    Voters,
    Votes,
    binding_sites,
    weighted_voters,
)
from dasknet.mlsvr.targets.vote_settings import OPPOSING, POWERS, Subsample, Trial, best
from dasknet.numerics.arrays import Axes, Floats, Integers
from dasknet.store.records import Parts, Stored, joined

type _Pairs = Annotated[Floats, Axes("regulator", "gene")]


@dataclass(frozen=True)
class Genes:
    propensity: Annotated[Floats, Axes("gene")]
    coding: Annotated[Integers, Axes("regulator")]
    """The gene that encodes the regulator, or -1."""


@dataclass(frozen=True)
class Scaled:
    shape: tuple[int, int]
    unit_profiles: Annotated[Floats, Axes("gene", "component")]
    responses: Annotated[Floats, Axes("gene")]
    magnitude: Annotated[Floats, Axes("gene")]


@dataclass(frozen=True)
class Compared:
    background: Annotated[Floats, Axes("gene", "moment")]
    neighbours: Annotated[Integers, Axes("gene", "neighbour")]


@dataclass(frozen=True)
class Counted:
    votes: Parts[_Pairs]
    """A part for each block of regulators, so that its task reads only its own."""


@dataclass(frozen=True)
class Ranked:
    """A block of regulators' votes, and what the calibration needs of them."""

    found: Votes
    counts: Annotated[Floats, Axes("regulator", "bin")]
    size_terms: Annotated[Floats, Axes("regulator", "bin", "term")]
    sites: Annotated[Floats, Axes("site", "field")]
    sketch: Annotated[Floats, Axes("regulator", "sketched_gene")]


class Vote(NamedTuple):
    settings: Stored[Trial]
    scaled: Stored[Scaled]
    regulators: list[slice]
    ranked: list[Stored[Ranked]]
    """One for each block of `regulators`."""


def _voter_counts(binding: Stored[Binding]) -> Integers:
    return np.minimum(binding.read().n_bound, MOST_VOTERS)


@task("Describing genes", lambda binding: costs.describing(binding.read().shape[0], binding.read().n_bound.sum()))
def describe_genes(binding: Stored[Binding]) -> Genes:
    sites = binding.read()
    coding = similarity.coding_genes(sites.genes.tolist(), sites.regulators.tolist())
    return Genes(similarity.propensity(sites.weights), coding)


def _subsample(binding: Stored[Binding], components: Stored[Components], genes: Stored[Genes]) -> Subsample:
    return Subsample.of(components.read().scores, genes.read().propensity, binding.read().weights, genes.read().coding)


def _trying(subsample: Shared[Subsample], *_: object) -> Cost:
    return costs.trying(subsample.arguments[0].read().shape[0])


@task("Choosing the vote's settings", _trying)
def try_power(subsample: Shared[Subsample], power: float) -> Trial:
    return subsample.read().trial(power, 0.0)


@task("Choosing the vote's settings", _trying)
def choose_settings(subsample: Shared[Subsample], trials: list[Stored[Trial]]) -> Trial:
    plain = best(trial.read() for trial in trials)
    return best([plain, subsample.read().trial(plain.power, OPPOSING)])


@task("Scaling profiles", lambda components, _: costs.scaling(*components.read().shape))
def scale_profiles(components: Stored[Components], trials: list[Stored[Trial]]) -> Scaled:
    read, power = components.read(), best(trial.read() for trial in trials).power
    profiles = similarity.unit_profiles(read.scores, power)
    return Scaled(read.shape, profiles, similarity.response(read.scores), magnitudes(read.scores))


@task("Finding neighbours", lambda scaled, _, block: costs.comparing(block.stop - block.start, *scaled.read().shape))
def find_neighbours(scaled: Stored[Scaled], genes: Stored[Genes], block: slice) -> Compared:
    return Compared(*similarity.compare_genes(scaled.read().unit_profiles, genes.read().propensity, block))


def _gene_space(scaled: Stored[Scaled], compared: tuple[Stored[Compared], ...]) -> GeneSpace:
    read = scaled.read()
    return GeneSpace(read.unit_profiles, read.responses, joined(compared, lambda part: part.background))


@task("Weighting voters", lambda _, binding, block, *more: costs.weighting(_voter_counts(binding)[block]))
def weight_voters(
    space: Shared[GeneSpace], binding: Stored[Binding], regulators: slice, genes: Stored[Genes], settings: Stored[Trial]
) -> Voters:
    sites = binding_sites(binding.read(regulators).weights)
    return weighted_voters(space.read(), sites, genes.read(regulators).coding, settings.read().opposing)


@task("Joining voters")
def join_voters(parts: list[Stored[Voters]]) -> Voters:
    return Voters.joined(part.read() for part in parts)


def _counter(scaled: Stored[Scaled], compared: tuple[Stored[Compared], ...], voters: Stored[Voters]) -> VoteCounter:
    return VoteCounter(_gene_space(scaled, compared), voters.read())


def _counting(counter: Shared[VoteCounter], binding: Stored[Binding], genes: slice) -> Cost:
    count, components = counter.arguments[0].read().shape
    return costs.counting(genes.stop - genes.start, count, components, _voter_counts(binding))


@task("Counting votes", _counting)
def count_votes(counter: Shared[VoteCounter], binding: Stored[Binding], genes: slice) -> Counted:
    votes = counter.read().count(genes)
    return Counted(Parts(votes[block] for block in costs.regulator_blocks(*binding.read().shape)))


def _neighbourhoods(
    components: Stored[Components], genes: Stored[Genes], compared: tuple[Stored[Compared], ...]
) -> Neighbourhoods:
    neighbours = joined(compared, lambda part: part.neighbours)
    return Neighbourhoods(components.read().scores, genes.read().propensity, neighbours)


@task(
    "Ranking targets", lambda _, binding, block, *more: costs.ranking(binding.read().shape[0], block.stop - block.start)
)
def rank_targets(
    neighbourhoods: Shared[Neighbourhoods],
    binding: Stored[Binding],
    regulators: slice,
    number: int,
    scaled: Stored[Scaled],
    voters: Stored[Voters],
    counted: list[Stored[Counted]],
) -> Ranked:
    """`regulators` is the block of this `number`."""
    around, sites = neighbourhoods.read(), binding_sites(binding.read(regulators).weights)
    votes = joined(counted, lambda part: part.votes[number], axis=1)
    found = around.complete(sites, voters.read().block(regulators), votes)
    ranks = rank_genes(found.votes)
    sample = edges.sample_sites(sites, found.correlations, ranks, regulators.start)
    counts, terms = bound_counts(ranks, sites, around.propensity), scoring_terms(ranks, sites, scaled.read().magnitude)
    return Ranked(found, counts, terms, sample, edges.sketch(found.correlations))


def vote(run: Run, binding: Stored[Binding], components: Stored[Components], samples: int) -> Vote:
    """Every gene's votes for every regulator. `components` are those of so many `samples`."""
    shape, voter_counts = binding.read().shape, _voter_counts(binding)
    by_gene = costs.gene_blocks(shape[0], min(samples, MOST_COMPONENTS), voter_counts)
    by_regulator = costs.regulator_blocks(*shape)

    genes = run.submit(describe_genes(binding))
    subsample = shared(_subsample, binding, components, genes)
    trials = run.submit(try_power(subsample, power) for power in POWERS)
    scaled, settings = run.submit(scale_profiles(components, trials)), run.submit(choose_settings(subsample, trials))
    compared = tuple(run.submit(find_neighbours(scaled, genes, block) for block in by_gene))

    space, blocks = shared(_gene_space, scaled, compared), costs.weighting_blocks(voter_counts)
    voters = run.submit(
        join_voters(run.submit(weight_voters(space, binding, block, genes, settings) for block in blocks))
    )
    counter = shared(_counter, scaled, compared, voters)
    counted = run.submit(count_votes(counter, binding, block) for block in by_gene)

    around = shared(_neighbourhoods, components, genes, compared)
    ranked = run.submit(
        rank_targets(around, binding, block, number, scaled, voters, counted)
        for number, block in enumerate(by_regulator)
    )
    return Vote(settings, scaled, by_regulator, ranked)
