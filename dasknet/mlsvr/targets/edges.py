"""Targets from votes: what a site's strength and sign add to its rank, the final edges, and their summary."""

import numpy as np
import pandas as pd
from scipy.sparse import csc_array
from scipy.special import expit

from dasknet.mlsvr.components import lengths
from dasknet.mlsvr.targets.probabilities import Curves, bin_edges
from dasknet.mlsvr.targets.vote import Votes
from dasknet.numerics.arrays import Floats, Integers, blocks

# Expression cannot tell a target from a gene that only keeps its company. So the model's log odds are lowered for
# unbound genes, and for a regulator whose targets look like another's. These, and CLEARNESS, were set on simulated
# studies and on B. subtilis.
UNBOUND_LOG_ODDS = -0.55
LOOKALIKE_LOG_ODDS = -0.5
# The model's curves level off at both ends. This slope in log rank keeps the strongest responders first.
RANK_SLOPE = 0.2
# Drops in the votes, and the log odds that they add.
CLEARNESS = (0.4, 0.9, 1.6), (-0.2, 0.1, 1.4)
_MOST_LOG_ODDS = 6.0
_SITES_PER_REGULATOR = 200
_SKETCH_GENES = 512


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


def sketch(correlations: Floats) -> Floats:
    """Regulators x a few evenly spaced genes: enough of the correlations to compare regulators by."""
    return correlations[:, :: -(-correlations.shape[1] // _SKETCH_GENES)]


def resemblances(sketches: Floats, active: Floats) -> Floats:
    """Each regulator's largest squared correlation with another, weighted by the chance that the other is active."""
    rows = sketches / (np.linalg.norm(sketches, axis=1, keepdims=True) + 1e-20)
    largest = np.empty(len(rows))
    for block in blocks(len(rows), 256):
        shared = (rows[block] @ rows.T) ** 2 * active
        np.fill_diagonal(shared[:, block], 0)
        largest[block] = shared.max(axis=1)
    return largest


def edge_probabilities(
    found: Votes, places: Integers, sites: csc_array, curves: Curves, effects: Floats, resemblance: Floats
) -> Floats:
    """Regulators x genes: the probability that the gene is a target."""
    edges = bin_edges(places.shape[1])
    centres, log_ranks = np.log((edges[1:] + edges[:-1] - 1) / 2 + 3), np.log(np.arange(places.shape[1]) + 3)
    factors = np.exp(site_traits(sites, found.correlations) @ effects)
    log_odds = np.empty(places.shape)
    for regulator, place in enumerate(places):
        span = slice(sites.indptr[regulator], sites.indptr[regulator + 1])
        bound, row = sites.indices[span], log_odds[regulator]
        row[:] = np.interp(log_ranks, centres, curves.unbound[regulator])[place] + UNBOUND_LOG_ODDS
        row[bound] = np.interp(log_ranks[place[bound]], centres, curves.bound[regulator])
        row[bound] += np.log(factors[span] / factors[span].mean())
        # The slope turns about the doubtful edges, so that it moves their probabilities least.
        probability = expit(row)
        doubt = probability**2 * (1 - probability)
        row -= RANK_SLOPE * (log_ranks[place] - doubt @ log_ranks[place] / doubt.sum())
        # A steep drop does not help if another regulator could account for the genes above it.
        clearness = _clearness(found.votes[regulator], place, probability.sum())
        row += (
            min(clearness, clearness * max(1 - 2 * resemblance[regulator], 0))
            + LOOKALIKE_LOG_ODDS * resemblance[regulator]
        )
    log_odds = np.minimum(log_odds, _MOST_LOG_ODDS * np.tanh(log_odds.clip(0) / _MOST_LOG_ODDS))
    return np.asarray(expit(log_odds), np.float32)


def _clearness(votes: Floats, places: Integers, targets: float) -> float:
    """Log odds to add where the votes drop steeply past the regulon's end, which their ranks cannot show.

    The drop is the log ratio of the votes, above their median, at half and at twice the expected number of targets.
    """
    last = len(votes) // 3
    wanted = min(int(targets / 2), last), min(int(2 * targets) + 3, last), len(votes) // 2
    inside, outside, median = (votes[np.argmax(places == place)] for place in wanted)
    return float(np.interp(np.log((inside - median + 1e-9) / (outside - median + 1e-9)), *CLEARNESS))


def edge_weights(profiles: Floats, activities: Floats) -> Floats:
    """Regulators x genes: the cosine of the gene's changes with the regulator's activity.

    Both are given in components: genes as `profiles` of length 1, and regulators as the rows of `activities`.
    """
    return np.asarray((activities / (lengths(activities)[:, None] + 1e-20)) @ profiles.T).clip(-1, 1)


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
