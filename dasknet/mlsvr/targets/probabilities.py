"""From the ranks of the votes to the probability that a gene is a target.

The prior is taken for a noisy label of the truth. A regulator is either inactive, and has no targets here, or has

- a *precision*: the share of its bound genes that are targets;
- a *sensitivity* a: the share of its targets that are bound;
- a *separation* d: on a scale where other genes' votes are N(0, 1), its targets' are N(d, 1).

These fix the share t(r) of targets at each rank r, and the rate b at which other genes are bound. A gene at rank r is
then bound with probability a t + b (1 - t), which gives the likelihood. It is a target with probability
a t / (a t + b (1 - t)) if bound, and (1 - a) t / ((1 - a) t + (1 - b) (1 - t)) if not. Those are averaged over a
grid of the three parameters, whose weights are learnt from all regulators together.
"""

from functools import lru_cache
from typing import Annotated, NamedTuple

import numpy as np
from scipy.sparse import csc_array
from scipy.special import logit, ndtr

from dasknet.numerics.arrays import Axes, Flags, Floats, Integers, blocks

PRECISIONS = np.array([0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.85, 0.95])
SENSITIVITIES = np.array([0.15, 0.3, 0.5, 0.7, 0.85, 0.95])
SEPARATIONS = np.array([0.8, 1.3, 2, 2.8, 3.8, 5, 7])
# The weights of the three grids before a study is seen, and how many regulators they are worth.
_HYPERPRIOR = (np.full(9, 1 / 9), np.array([0.2, 0.3, 0.3, 0.12, 0.05, 0.03]), np.full(7, 1 / 7))
_HYPERPRIOR_REGULATORS = 20
# Two similar bound genes vote for each other, so the likelihood meets each coincidence twice.
_TEMPERING = 0.5
# With fewer components, other regulators' targets look the same, which bounds the separation.
_ENOUGH_COMPONENTS = 10
# For which the share of targets at each rank is tabulated: steps of about a tenth.
_REGULON_SIZES = 96


class Curves(NamedTuple):
    """For each regulator: the probability that it is active, and the log odds (regulators x bins) of being a target."""

    active: Annotated[Floats, Axes("regulator")]
    bound: Annotated[Floats, Axes("regulator", "bin")]
    unbound: Annotated[Floats, Axes("regulator", "bin")]


def rank_genes(votes: Floats) -> Integers:
    """Each gene's rank along the last axis, from 0 for the most votes."""
    ranks = np.empty(votes.shape, np.int32)
    np.put_along_axis(ranks, np.argsort(-votes), np.arange(votes.shape[-1]), -1)
    return ranks


def bin_edges(genes: int) -> Integers:
    """Bins of ranks: single genes at the top, and ever wider below."""
    return np.unique(np.rint(np.geomspace(3, genes + 3, 48)).astype(np.intp) - 3)


def bound_counts(ranks: Integers, sites: csc_array, propensity: Floats) -> Floats:
    """Regulators x bins: how many bound genes each bin of ranks holds. Genes that many regulators bind count less."""
    edges = bin_edges(ranks.shape[1])
    counts = np.zeros((len(ranks), len(edges) - 1))
    for regulator, genes in enumerate(np.split(sites.indices, sites.indptr[1:-1])):
        if len(genes):
            weights = 1 / propensity[genes]
            counts[regulator] = np.histogram(ranks[regulator, genes], edges, weights=weights / weights.mean())[0]
    return np.minimum(counts, np.diff(edges))


def evidence(counts: Floats, genes: int, components: int) -> float:
    """The log Bayes factor for the ranks saying anything about which genes are bound, summed over regulators."""
    likelihoods, scale = _likelihoods(counts, genes, components)
    mean = np.tensordot(likelihoods, np.einsum("i,j,k->ijk", *_HYPERPRIOR), 3)
    return float(np.logaddexp(np.log(mean) + scale, 0).sum() - len(counts) * np.log(2))


def fit_curves(counts: Floats, genes: int, components: int) -> Curves:
    """Learn the grid's weights by expectation-maximisation, and average each regulator's curves over its posterior."""
    likelihoods, scale = _likelihoods(counts, genes, components)
    weights, active_share = list(_HYPERPRIOR), 0.5
    for _ in range(30):
        posterior = likelihoods * np.einsum("i,j,k->ijk", *weights)
        total = posterior.sum(axis=(1, 2, 3))
        posterior /= total[:, None, None, None]
        active = total / (total + np.exp(-scale.clip(-50)) * (1 - active_share) / active_share)
        expected = np.tensordot(active, posterior, 1)
        weights = [
            (expected.sum(axis=others) + _HYPERPRIOR_REGULATORS * start) / (active.sum() + _HYPERPRIOR_REGULATORS)
            for others, start in zip([(1, 2), (0, 2), (0, 1)], _HYPERPRIOR, strict=True)
        ]
        active_share = (active.sum() + 2) / (len(active) + 4)

    posterior *= active[:, None, None, None]
    bound, unbound = np.empty((2, *counts.shape))
    for block in blocks(len(counts), 32):
        targets, rates, _ = _grid(counts[block], genes, components)
        sensitivity = SENSITIVITIES[:, None, None]
        bound[block] = np.einsum("rijk,rijkb->rb", posterior[block], targets * sensitivity / rates)
        unbound[block] = np.einsum("rijk,rijkb->rb", posterior[block], targets * (1 - sensitivity) / (1 - rates))

    # The fewer the components, the likelier that a regulator has targets that no vote can see. The prior then decides.
    unseen = (1 - active[:, None]) * (weights[0] @ PRECISIONS) / (2 + components / 4)
    bound += unseen
    unbound += unseen * _bound_share(counts, genes)[:, None] / 2
    return Curves(active, logit(bound), logit(unbound))


def _likelihoods(counts: Floats, genes: int, components: int) -> tuple[Floats, Floats]:
    """Each grid point's likelihood over that of an inactive regulator, divided by exp(scale); and that scale."""
    sizes = np.diff(bin_edges(genes))
    logs = np.empty((len(counts), len(PRECISIONS), len(SENSITIVITIES), len(SEPARATIONS)))
    for block in blocks(len(counts), 32):
        bound = counts[block]
        _, rates, is_possible = _grid(bound, genes, components)
        overall = _bound_share(bound, genes)[:, None]
        inactive = (bound * np.log(overall) + (sizes - bound) * np.log1p(-overall)).sum(axis=1)
        fitted = np.einsum("rijkb,rb->rijk", np.log(rates), bound)
        fitted += np.einsum("rijkb,rb->rijk", np.log1p(-rates), sizes - bound)
        logs[block] = np.where(is_possible, _TEMPERING * (fitted - inactive[:, None, None, None]), -1e3)
    scale = logs.max(axis=(1, 2, 3))
    return np.exp(logs - scale[:, None, None, None]), scale


def _bound_share(counts: Floats, genes: int) -> Floats:
    return np.asarray(counts.sum(axis=1).clip(0.5, genes - 0.5) / genes)


def _grid(counts: Floats, genes: int, components: int) -> tuple[Floats, Floats, Flags]:
    """The shares of targets and of bound genes, as regulators x precisions x sensitivities x separations x bins.

    The flags mark the points at which targets are bound more often than other genes, and those at times too.
    """
    bound = _bound_share(counts, genes)[:, None, None]
    regulons, table = _target_shares(genes, components)
    wanted = np.log(bound * PRECISIONS[:, None] / SENSITIVITIES)
    targets = table[np.rint(np.interp(wanted, np.log(regulons), np.arange(_REGULON_SIZES))).astype(np.intp)]
    overall = (targets @ np.diff(bin_edges(genes)) / genes)[..., None]
    sensitivity = SENSITIVITIES[:, None, None]
    false_rate = (bound[..., None, None] - sensitivity * overall) / (1 - overall)
    is_possible = ((false_rate > 0) & (false_rate < sensitivity))[..., 0]
    false_rate = false_rate.clip(1e-7, 0.999)
    return targets, false_rate + (sensitivity - false_rate) * targets, is_possible


@lru_cache(maxsize=4)
def _target_shares(genes: int, components: int) -> tuple[Floats, Floats]:
    """Regulon sizes, as shares of all genes; and sizes x separations x bins: the share of targets in each bin."""
    regulons = np.geomspace(0.1 / genes, 0.6, _REGULON_SIZES)
    edges = bin_edges(genes) / genes
    thresholds = np.linspace(16, -6, 400)
    others = ndtr(-thresholds)
    table = np.empty((_REGULON_SIZES, len(SEPARATIONS), len(edges) - 1))
    for column, separation in enumerate(SEPARATIONS * min(1, components / _ENOUGH_COMPONENTS) ** 0.5):
        targets = ndtr(separation - thresholds)
        for row, regulon in enumerate(regulons):
            found = np.interp(edges, (1 - regulon) * others + regulon * targets, regulon * targets)
            table[row, column] = np.diff(found) / np.diff(edges)
    return regulons, np.minimum.accumulate(table, axis=2).clip(1e-7, 0.995)
