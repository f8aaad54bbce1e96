"""Which genes a regulator controls in a comparison, from the size and sign of their responses and from its sites.

A site is functional with the probability pi, whose odds grow as its strength to the power `strength`. If it is, its
gene's response is drawn from those of the unbound genes, tilted by

    L = P(the gene changed) x (its quantile, counted from the largest fold change of that sign)^-`steepness`,

and has the regulator's sign in a share `agreeing` of cases. This is a beta-uniform mixture (Pounds and Morris 2003).
Each regulator has its own pi and `agreeing`; the `Shape` is learnt from the study's leading regulators together.

Genes are ranked by fold change and not by t, which favours well expressed genes, as binding does.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from dasknet.mlsvr.comparisons.responses import Responses, directions
from dasknet.numerics.arrays import Floats, Integers

ODDS = np.geomspace(0.01, 5, 10)
AGREEING = np.array([0.5, 0.8, 0.97])
UNBOUND = 0.5
"""One comparison cannot say which regulator moved an unbound gene, so such a gene is never more probable than this."""
_TIED_SHARE = 0.002
"""The top genes, by this share, are not told apart much: the very first may be no better a target than the tenth."""
_STEEPNESSES, _STRENGTHS = (1, 1.5, 2), (0.5, 0.25, 0)
"""Binding gets at most half the weight of the response, or strong sites of genes that hardly move would come first."""
_LEADING, _SITES_TO_LEARN_FROM = 8, 4000


class Shape(NamedTuple):
    steepness: float
    strength: float


class Regulon(NamedTuple):
    genes: Integers
    strengths: Floats
    """Positive where the gene is expected to rise in this comparison."""


def regulons(binding: csc_array, z: Floats) -> list[Regulon]:
    ends = zip(binding.indptr[:-1], binding.indptr[1:], np.where(z < 0, -1, 1), strict=True)
    return [Regulon(binding.indices[first:last], sign * binding.data[first:last]) for first, last, sign in ends]


def quantiles(values: Floats) -> Floats:
    """The share of the values below each one, with ties counted half."""
    ordered = np.sort(values)
    return np.asarray((ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / (2 * len(values)))


def tilts(responses: Responses, moved: Floats, steepness: float) -> Floats:
    """2 x genes: L for a gene that is expected to rise, and to fall. `moved` are the genes' `directions`."""
    gates, below = np.array([moved, -moved]).clip(0) + 1e-4, quantiles(responses.change)
    return np.asarray(gates * (np.array([1 - below, below]) + _TIED_SHARE) ** -steepness)


@dataclass(frozen=True)
class Mixture:
    """One regulator's fit, averaged over the grid of `ODDS` x `AGREEING`."""

    regulon: Regulon
    tilts: Floats
    totals: Floats
    """Of the two rows of `tilts`."""
    strength: float
    step: int = 1
    """Only every so many sites are fitted."""

    @cached_property
    def _scales(self) -> Floats:
        """What gives L a mean of 1 over the unbound genes, with a tenth of all genes to steady it."""
        genes, bound = self.tilts.shape[1], self.regulon.genes
        return np.asarray((1.1 * self.totals - self.tilts[:, bound].sum(axis=1)) / (1.1 * genes - len(bound)))[:, None]

    @cached_property
    def _odds(self) -> Floats:
        """`ODDS` x sites: before the gene's response is seen."""
        relative = np.abs(self.regulon.strengths[:: self.step]) ** self.strength
        return np.outer(ODDS, relative / relative.mean())

    @cached_property
    def _posterior_odds(self) -> Floats:
        """`AGREEING` x `ODDS` x sites."""
        genes, strengths = self.regulon.genes[:: self.step], self.regulon.strengths[:: self.step]
        rising, falling = self.tilts[:, genes] / self._scales
        along, against = np.where(strengths > 0, [rising, falling], [falling, rising])
        return np.asarray((np.outer(AGREEING, along) + np.outer(1 - AGREEING, against))[:, None] * self._odds)

    @cached_property
    def log_likelihoods(self) -> Floats:
        return np.asarray(np.log1p(self._posterior_odds).sum(axis=2) - np.log1p(self._odds).sum(axis=1))

    @cached_property
    def _weights(self) -> Floats:
        weights = np.exp(self.log_likelihoods - self.log_likelihoods.max())
        return np.asarray(weights / weights.sum())

    @cached_property
    def bound(self) -> Floats:
        """The probability that each site's gene is a target."""
        return np.tensordot(self._weights, self._posterior_odds / (1 + self._posterior_odds))

    def unbound(self, direction: float) -> Floats:
        """The same for any gene without a site. The prior is taken to lack as many targets as it has."""
        odds = self.bound.sum() / max(self.tilts.shape[1] - len(self.bound), 1)
        odds, agreeing = min(odds, self._weights.sum(axis=0) @ self._odds.mean(axis=1)), self._weights.sum(1) @ AGREEING
        odds = odds * np.array([agreeing, 1 - agreeing])[:: -1 if direction < 0 else 1] @ (self.tilts / self._scales)
        return np.asarray(UNBOUND * odds / (1 + odds))


def learn_shape(tilted: dict[float, Floats], leading: list[Regulon]) -> Shape:
    """The likeliest shape for the `leading` regulons, from the `tilts` at each steepness."""
    step = -(-sum(len(regulon.genes) for regulon in leading) // _SITES_TO_LEARN_FROM)

    def evidence(shape: Shape) -> float:
        own, totals = tilted[shape.steepness], tilted[shape.steepness].sum(axis=1)
        fits = (Mixture(regulon, own, totals, shape.strength, step) for regulon in leading)
        return round(sum(float(np.logaddexp.reduce(fit.log_likelihoods, axis=None)) for fit in fits), 6)

    return max((Shape(*pair) for pair in product(_STEEPNESSES, _STRENGTHS)), key=evidence)


def fit_targets(responses: Responses, binding: csc_array, z: Floats) -> list[Mixture]:
    """A fit for each regulator, from one comparison's responses and the regulators' signed z in it."""
    each, moved = regulons(binding, z), directions(responses.change, responses.z)
    leading = np.argsort(-np.abs(z), kind="stable")[:_LEADING]
    tilted = {steepness: tilts(responses, moved, steepness) for steepness in _STEEPNESSES}
    shape = learn_shape(tilted, [each[regulator] for regulator in leading])
    own = tilted[shape.steepness]
    totals = own.sum(axis=1)
    return [Mixture(regulon, own, totals, shape.strength) for regulon in each]
