"""Targets from votes: the settings that suit a study, what a site's strength and sign add, and the final edges."""

import numpy as np
import pandas as pd
from scipy.sparse import csc_array
from scipy.special import expit

from dasknet.arrays import Floats, Integers
from dasknet.mlsvr.probabilities import Curves, bin_edges, bound_counts, evidence, ranks
from dasknet.mlsvr.similarity import gene_space
from dasknet.mlsvr.vote import binding_sites, neighbour_vote

POWERS = (0.0, 0.25, 0.5, 1.0)
OPPOSING = 0.8
TRIAL_GENES = 4000
TRIAL_REGULATORS = 96
# Expression cannot tell a target from a gene that only keeps its company, so the model's log odds are cut.
BOUND_LOG_ODDS = -0.15
UNBOUND_LOG_ODDS = -0.7
# The model's curves level off at both ends. This slope in log rank keeps the strongest responders first.
RANK_SLOPE = 0.2
_MOST_LOG_ODDS = 6.0
_SITES_PER_REGULATOR = 200


def choose_settings(
    scores: Floats, binding: csc_array, own_genes: Integers, generator: np.random.Generator
) -> tuple[float, float]:
    """The `power` and `opposing` under which hidden sites are best predicted, on a sample of regulators and genes."""
    is_small = np.diff(binding.indptr) < 10
    regulators = np.sort(np.lexsort((generator.random(len(is_small)), is_small))[:TRIAL_REGULATORS])
    sites = binding_sites(binding[:, regulators])
    is_unbound = sites.count_nonzero(axis=1) == 0
    genes = np.sort(np.lexsort((generator.random(len(is_unbound)), is_unbound))[:TRIAL_GENES])
    trial = sites[genes]
    positions = np.full(len(scores) + 1, -1)
    positions[genes] = np.arange(len(genes))
    spaces = {power: gene_space(scores[genes], power) for power in POWERS}

    def merit(power: float, opposing: float) -> float:
        votes = neighbour_vote(spaces[power], trial, positions[own_genes[regulators]], opposing).votes
        return evidence(bound_counts(ranks(votes), trial), len(genes), scores.shape[1])

    merits = {power: merit(power, 0) for power in POWERS}
    power = max(POWERS, key=merits.__getitem__)
    return power, OPPOSING if merit(power, OPPOSING) > merits[power] else 0.0


def site_traits(sites: csc_array, correlations: Floats) -> Floats:
    """Sites x 2, centred within each regulator: log relative strength, and whether expression contradicts the sign.

    Signs count only where a regulator's sites have both.
    """
    sizes = np.diff(sites.indptr)
    regulators = np.repeat(np.arange(len(sizes)), sizes)

    def mean(values: Floats) -> Floats:
        return np.asarray((np.bincount(regulators, values, len(sizes)) / sizes.clip(1))[regulators])

    strength = np.log(np.abs(sites.data) / mean(np.abs(sites.data)) + 0.1)
    is_signed = np.abs(mean(np.sign(sites.data))) < 1
    conflict = 1.0 * (is_signed & (sites.data * correlations[regulators, sites.indices] < 0))
    return np.column_stack([strength - mean(strength), conflict - mean(conflict)])


def sample_sites(sites: csc_array, correlations: Floats, places: Integers) -> Floats:
    """Enough of each regulator's sites to learn the traits' effects, as rows of regulator, rank and the two traits."""
    sizes = np.diff(sites.indptr)
    regulators = np.repeat(np.arange(len(sizes)), sizes)
    kept = np.arange(len(regulators)) % -(-sizes[regulators] // _SITES_PER_REGULATOR) == 0
    fields = regulators, places[regulators, sites.indices], site_traits(sites, correlations)
    return np.column_stack([field[kept] for field in fields])


def trait_effects(curves: Curves, sample: Floats, genes: int) -> Floats:
    """How much each trait adds to a site's log odds: its posterior mean on a grid, the same for all regulators.

    If a trait multiplies the odds by k, then a site whose rank alone gives it probability q, where its regulator's
    sites average m, has the likelihood (q k + 1 - q) / (m k + 1 - m).
    """
    (regulators, places), traits = sample[:, :2].T.astype(np.intp), sample[:, 2:]
    by_rank = expit(curves.bound[regulators, np.searchsorted(bin_edges(genes), places, "right") - 1])
    average = np.bincount(regulators, by_rank)[regulators] / np.bincount(regulators)[regulators]
    effects = []
    for trait, grid in zip(traits.T, (np.linspace(0, 3, 13), np.linspace(0, -4, 13)), strict=True):
        logs = np.array(
            [np.log((1 + by_rank * gain) / (1 + average * gain)).sum() for gain in map(np.expm1, np.outer(grid, trait))]
        )
        posterior = np.exp(logs - logs.max())
        effects.append(posterior @ grid / posterior.sum())
    return np.array(effects)


def edge_probabilities(
    places: Integers, sites: csc_array, correlations: Floats, curves: Curves, effects: Floats
) -> Floats:
    """Regulators x genes: the probability that the gene is a target."""
    edges = bin_edges(places.shape[1])
    centres, log_ranks = np.log((edges[1:] + edges[:-1] - 1) / 2 + 3), np.log(np.arange(places.shape[1]) + 3)
    by_traits = site_traits(sites, correlations) @ effects + BOUND_LOG_ODDS
    log_odds = np.empty(places.shape)
    for regulator, place in enumerate(places):
        span = slice(sites.indptr[regulator], sites.indptr[regulator + 1])
        bound, row = sites.indices[span], log_odds[regulator]
        row[:] = np.interp(log_ranks, centres, curves.unbound[regulator])[place] + UNBOUND_LOG_ODDS
        row[bound] = np.interp(log_ranks[place[bound]], centres, curves.bound[regulator])
        row[bound] += by_traits[span]
        # The slope turns about the doubtful edges, so that it moves their probabilities least.
        doubt = expit(row) ** 2 * expit(-row)
        row -= RANK_SLOPE * (log_ranks[place] - doubt @ log_ranks[place] / doubt.sum())
    log_odds = np.minimum(log_odds, _MOST_LOG_ODDS * np.tanh(log_odds.clip(0) / _MOST_LOG_ODDS))
    return np.asarray(expit(log_odds), np.float32)


def edge_weights(correlations: Floats, sites: csc_array, components: int) -> Floats:
    """Regulators x genes: the correlation with the regulon, in which a site's sign counts as half a component."""
    return np.asarray((components * correlations + sites.T.sign().toarray() / 2) / (components + 0.5), np.float32)


def recovery(places: Integers, sites: csc_array, curves: Curves, probabilities: Floats, member: float) -> pd.DataFrame:
    """For each regulator: how well the votes find its bound genes, and what that says of the prior."""
    is_bound = sites.T.toarray() != 0
    genes, bound = places.shape[1], is_bound.sum(axis=1)
    unbound_ahead = places.sum(axis=1, where=is_bound) - bound * (bound - 1) / 2
    top = -(-genes // 20)
    columns = {
        "auc": 1 - unbound_ahead / (bound * (genes - bound)).clip(1),
        "enrichment": (is_bound & (places < top)).sum(axis=1) / (bound * top / genes),
        "recovered": curves.active,
        "prior_precision": probabilities.sum(axis=1, where=is_bound, dtype=float) / bound,
        "n_new_targets": (~is_bound & (probabilities >= member)).sum(axis=1),
    }
    return pd.DataFrame(columns)
