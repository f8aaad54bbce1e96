"""Targets from votes: what a site's strength and sign add to its rank, the final edges, and their summary."""

from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csc_array
from scipy.special import expit

from dasknet.mlsvr.components.decomposition import norms
from dasknet.mlsvr.targets.magnitude import trimming, within_bins
from dasknet.mlsvr.targets.probabilities import Curves, bin_edges
from dasknet.mlsvr.targets.vote import Votes
from dasknet.numerics.arrays import Axes, Flags, Floats, Integers, blocks

# Expression cannot tell a target from a gene that only keeps its company. So the model's log odds are lowered for
# unbound genes, and for a regulator whose targets look like another's. These, and the gap's, were set on simulated
# studies and on B. subtilis.
UNBOUND_LOG_ODDS = -0.55
LOOKALIKE_LOG_ODDS = -0.5
# The model's curves level off at both ends. This slope in log rank keeps the strongest responders first.
RANK_SLOPE = 0.2
# Gaps in the votes, and the log odds that they add.
GAP_LOG_ODDS = (0.4, 0.9, 1.6), (-0.2, 0.1, 1.4)
# No edge is surer than 400 to 1, since the model itself may be wrong.
_MOST_LOG_ODDS = 6.0
# Samples that fix an effect, and a correlation to about 0.04, without one task holding every pair.
_SITES_PER_REGULATOR = 200
_SKETCH_GENES = 512


def site_features(sites: csc_array, correlations: Floats) -> Floats:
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


def sample_sites(sites: csc_array, correlations: Floats, ranks: Integers, first: int) -> Floats:
    """Enough of each regulator's sites to learn the features' effects.

    A row holds the regulator, numbered from `first`, the rank and the two features.
    """
    sizes = np.diff(sites.indptr)
    regulators = np.repeat(np.arange(len(sizes)), sizes)
    kept = np.arange(len(regulators)) % -(-sizes[regulators] // _SITES_PER_REGULATOR) == 0
    fields = first + regulators, ranks[regulators, sites.indices], site_features(sites, correlations)
    return np.column_stack([field[kept] for field in fields])


def feature_effects(curves: Curves, sample: Floats, genes: int) -> Floats:
    """How much each feature adds to a site's log odds: its posterior mean on a grid, the same for all regulators.

    If a feature multiplies the odds by k, then a site whose rank alone gives it probability q, where its regulator's
    sites average m, has the likelihood (q k + 1 - q) / (m k + 1 - m).
    """
    (regulators, ranks), features = sample[:, :2].T.astype(np.intp), sample[:, 2:]
    by_rank = expit(curves.bound[regulators, np.searchsorted(bin_edges(genes), ranks, "right") - 1])
    average = np.bincount(regulators, by_rank)[regulators] / np.bincount(regulators)[regulators]
    effects = []
    for feature, grid in zip(features.T, (np.linspace(0, 3, 13), np.linspace(0, -4, 13)), strict=True):
        logs = np.array(
            [
                np.log((1 + by_rank * gain) / (1 + average * gain)).sum()
                for gain in map(np.expm1, np.outer(grid, feature))
            ]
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


class Calibration(NamedTuple):
    """What is learnt from all regulators together."""

    curves: Curves
    effects: list[float]
    """Of the sites' features."""
    resemblance: Annotated[Floats, Axes("regulator")]
    size_effect: float
    """The slope of the log odds in a gene's magnitude."""


def edge_probabilities(
    found: Votes, ranks: Integers, sites: csc_array, magnitude: Floats, calibration: Calibration
) -> Floats:
    """Regulators x genes: the probability that the gene is a target."""
    curves, effects, resemblance, size_effect = calibration
    edges = bin_edges(ranks.shape[1])
    centres, log_ranks = np.log((edges[1:] + edges[:-1] - 1) / 2 + 3), np.log(np.arange(ranks.shape[1]) + 3)
    factors = np.exp(site_features(sites, found.correlations) @ effects)
    log_odds = np.empty(ranks.shape)
    for regulator, rank in enumerate(ranks):
        span = slice(sites.indptr[regulator], sites.indptr[regulator + 1])
        bound, row = sites.indices[span], log_odds[regulator]
        row[:] = np.interp(log_ranks, centres, curves.unbound[regulator])[rank] + UNBOUND_LOG_ODDS
        row[bound] = np.interp(log_ranks[rank[bound]], centres, curves.bound[regulator])
        row[bound] += np.log(factors[span] / factors[span].mean())
        # The slope turns about the doubtful edges, so that it moves their probabilities least.
        probability = expit(row)
        doubt = probability**2 * (1 - probability)
        row -= RANK_SLOPE * (log_ranks[rank] - doubt @ log_ranks[rank] / doubt.sum())
        # A steep drop does not help if another regulator could account for the genes above it.
        gap = _gap_log_odds(found.votes[regulator], rank, probability.sum())
        row += min(gap, gap * max(1 - 2 * resemblance[regulator], 0)) + LOOKALIKE_LOG_ODDS * resemblance[regulator]
        row += size_effect * within_bins(rank, magnitude)[1]
    log_odds = np.minimum(log_odds, _MOST_LOG_ODDS * np.tanh(log_odds.clip(0) / _MOST_LOG_ODDS))
    log_odds += trimming(expit(log_odds).sum(axis=1), magnitude, size_effect)
    return np.asarray(expit(log_odds), np.float32)


def _gap_log_odds(votes: Floats, ranks: Integers, targets: float) -> float:
    """Log odds to add where the votes drop steeply past the regulon's end, which their ranks cannot show.

    The drop is the log ratio of the votes, above their median, at half and at twice the expected number of targets.
    """
    last = len(votes) // 3
    wanted = min(int(targets / 2), last), min(int(2 * targets) + 3, last), len(votes) // 2
    inside, outside, median = (votes[np.argmax(ranks == rank)] for rank in wanted)
    return float(np.interp(np.log((inside - median + 1e-9) / (outside - median + 1e-9)), *GAP_LOG_ODDS))


def edge_weights(profiles: Floats, activities: Floats) -> Floats:
    """Regulators x genes: the cosine of the gene's changes with the regulator's activity.

    Both are given in components: genes as `profiles` of length 1, and regulators as the rows of `activities`.
    """
    return np.asarray((activities / (norms(activities)[:, None] + 1e-20)) @ profiles.T).clip(-1, 1)


def edge_table(
    probability: Floats, is_listed: Flags, first: int, weight: Floats, votes: Floats, prior: Floats
) -> pd.DataFrame:
    """The listed pairs of regulators x genes, by position, regulator and falling probability."""
    listed = [np.flatnonzero(row) for row in is_listed]
    genes = [kept[np.argsort(-row[kept], stable=True)] for row, kept in zip(probability, listed, strict=True)]
    pairs = np.repeat(np.arange(len(listed), dtype=np.int32), list(map(len, listed))), np.concatenate(genes)
    ends = {"source": pairs[0] + first, "target": pairs[1].astype(np.int32)}
    values = {"weight": weight, "probability": probability, "votes": votes, "prior": prior}
    return pd.DataFrame(ends | {name: matrix[pairs] for name, matrix in values.items()}, copy=False)


def recovery(ranks: Integers, sites: csc_array, curves: Curves, probabilities: Floats, member: float) -> pd.DataFrame:
    """For each regulator: how well the votes find its bound genes, and what that says of the prior."""
    is_bound = sites.T.toarray() != 0
    genes, bound = ranks.shape[1], is_bound.sum(axis=1)
    unbound_ahead = ranks.sum(axis=1, where=is_bound) - bound * (bound - 1) / 2
    top = -(-genes // 20)
    columns = {
        "auc": 1 - unbound_ahead / (bound * (genes - bound)).clip(1),
        "enrichment": (is_bound & (ranks < top)).sum(axis=1) / (bound * top / genes),
        "recovered": curves.active,
        "prior_precision": probabilities.sum(axis=1, where=is_bound, dtype=float) / bound,
        "n_new_targets": (~is_bound & (probabilities >= member)).sum(axis=1),
    }
    return pd.DataFrame(columns)
