"""Several priors at once: each is fitted on its own, and their z are added as far as each fits the study."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Annotated, NamedTuple

import numpy as np
from scipy.sparse import csc_array
from scipy.special import log_ndtr, logsumexp, ndtr, ndtri_exp

from dasknet.mlsvr.activities.calibration import centred, independent_samples, swing, with_normal_tails
from dasknet.mlsvr.activities.regulons import Regulons, ratio
from dasknet.mlsvr.activities.ridge import Activities, JointFit, Spectrum
from dasknet.numerics.arrays import Axes, Floats, Integers

SHUFFLED_EXCESS = 0.05
"""Shuffled priors reach this much variance of z beyond 1, as they keep the real one's liking for certain genes."""
ACTIVATING_SITES = 3.0
"""How many signed sites the assumption that a regulator activates is worth."""
FEW_REGULATORS = 12
"""The variance of so few z is skewed enough to need one more standard error."""
LEAST_FIT = 0.01
"""Where no prior fits, they all count alike."""


class Prior(NamedTuple):
    """The regulators that a prior has targets for, as positions among all regulators, and their regulons."""

    columns: Integers
    regulons: Regulons

    @classmethod
    def of(cls, binding: Floats | csc_array, presence: Floats | None = None, among_targets: bool = True) -> "Prior":
        strengths = csc_array(binding)
        columns = np.flatnonzero(strengths.count_nonzero(axis=0))
        lengths = 1.0 if presence is None else presence[columns]
        return cls(columns, Regulons.of(strengths[:, columns], lengths, among_targets))


class Learnt(NamedTuple):
    """What a study says about its priors."""

    ridges: Annotated[Floats, Axes("prior")]
    weights: Annotated[Floats, Axes("prior")]
    """The best has 1."""
    shares: Annotated[Floats, Axes("prior", "regulator")]
    """The coefficients that add the priors' z up to one of unit variance."""
    support: Annotated[Floats, Axes("regulator")]
    """The standard deviation of the weighted sum, over that of its best prior alone."""
    swings: Annotated[Floats, Axes("prior", "regulator")]


@dataclass(frozen=True)
class Model:
    """All priors' fits. Each prior is genes x regulators, on the same genes and regulators, with zeros for the rest."""

    priors: Sequence[Prior]
    fits: Sequence[JointFit]
    learnt: Learnt

    @classmethod
    def learn(
        cls, expression: Floats, bindings: Sequence[Floats | csc_array], presence: Floats | None = None
    ) -> "Model":
        """From genes x samples changes or test statistics, and each regulator's `Regulons.presence`."""
        priors = [Prior.of(binding, presence) for binding in bindings]
        fits = [JointFit.learn(expression, prior.regulons) for prior in priors]
        return cls(priors, fits, weigh(expression, priors, fits, bindings[0].shape[1]))

    @classmethod
    def restore(cls, priors: Sequence[Prior], spectra: Sequence[Spectrum], learnt: Learnt) -> "Model":
        parts = zip(priors, spectra, learnt.ridges, strict=True)
        return cls(priors, [JointFit(prior.regulons, spectrum, ridge) for prior, spectrum, ridge in parts], learnt)

    def combined(self, each: Sequence[Floats]) -> Floats:
        """Samples x regulators, from each prior's values for its own regulators."""
        total = np.zeros((len(each[0]), len(self.learnt.support)))
        for prior, shares, values in zip(self.priors, self.learnt.shares, each, strict=True):
            total[:, prior.columns] += shares[prior.columns] * values
        return total

    def scores(self, values: Floats) -> Floats:
        """A linear map with rows of unit length, from genes x samples values to samples x regulators."""
        return self.combined([fit.scores(values) for fit in self.fits])

    @property
    def units(self) -> Floats:
        """The score of a regulator whose activity is 1."""
        parts = zip(self.priors, self.fits, np.sign(self.learnt.shares), strict=True)
        return np.asarray(self.combined([(fit.units * signs[prior.columns])[None] for prior, fit, signs in parts])[0])

    def apply(self, expression: Floats) -> Activities:
        """Activities of a block of samples."""
        found = [fit.apply(expression) for fit in self.fits]
        scores = self.combined([own.activity * fit.units for own, fit in zip(found, self.fits, strict=True)])
        swings = (own[prior.columns] for own, prior in zip(self.learnt.swings, self.priors, strict=True))
        z = self.combined([own.z / swing for own, swing in zip(found, swings, strict=True)])
        return Activities(ratio(scores, self.units), favoured(z, self.learnt.support))


def weigh(expression: Floats, priors: Sequence[Prior], fits: Sequence[JointFit], regulators: int) -> Learnt:
    """Learn how far each prior counts, from genes x samples changes."""
    changes, _ = centred(expression)
    independent = independent_samples(expression)
    z = np.zeros((len(priors), changes.shape[1], regulators))
    swings, known = np.ones((len(priors), regulators)), np.zeros((len(priors), regulators), bool)
    for number, ((columns, regulons), fit) in enumerate(zip(priors, fits, strict=True)):
        scores, noise = fit.standardised(changes)
        z[number][:, columns] = own = ratio(scores, noise[:, None])
        swings[number, columns] = swing(with_normal_tails(own, changes, regulons.leverage, regulons.sizes), independent)
        known[number, columns] = fit.lengths > 0
    overlaps = _overlaps(priors, fits, regulators)
    weights = prior_weights(z, known, overlaps, independent)
    counted = weights[:, None] * known * _modes(priors, weights, regulators)
    spread = np.sqrt(np.einsum("kr,klr,lr->r", counted, overlaps, counted).clip(0))
    ridges = np.array([fit.ridge for fit in fits])
    return Learnt(ridges, weights, ratio(counted, spread), ratio(spread, np.abs(counted).max(axis=0)), swings)


def _modes(priors: Sequence[Prior], weights: Floats, regulators: int) -> Floats:
    """Priors x regulators, from -1 to 1: the direction in which a prior's sites act.

    ChIP-seq lists a repressor's targets without a sign, and its z would cancel that of a curated prior. So a prior
    without signs takes each regulator's sign from those that have them, in full once three sites in four agree.
    """
    is_signed = np.array([(prior.regulons.sites.data < 0).any() for prior in priors])
    net, sites = np.full((2, regulators), ACTIVATING_SITES)
    for (columns, regulons), weight in zip(priors, weights * is_signed, strict=True):
        net[columns] += weight * regulons.sites.sign().sum(axis=0)
        sites[columns] += weight * regulons.sites.count_nonzero(axis=0)
    return np.where(is_signed[:, None], 1, (2 * net / sites).clip(-1, 1))


def _overlaps(priors: Sequence[Prior], fits: Sequence[JointFit], regulators: int) -> Floats:
    """Priors x priors x regulators: the correlation, in pure noise, of a regulator's z in two priors."""
    overlaps = np.repeat(np.eye(len(priors))[:, :, None], regulators, axis=2)
    unmixing = [fit.unmixing() for fit in fits] if len(fits) > 1 else []
    for one, other in combinations(range(len(priors)), 2):
        shared, here, there = np.intersect1d(priors[one].columns, priors[other].columns, return_indices=True)
        products = priors[one].regulons.products(priors[other].regulons)
        correlation = (unmixing[one][here] @ products * unmixing[other][there]).sum(axis=1)
        overlaps[one, other, shared] = overlaps[other, one, shared] = correlation
    return overlaps


def prior_weights(z: Floats, known: Floats, overlaps: Floats, independent: float) -> Floats:
    """Each prior's weight, from priors x samples x regulators z and the regulators that each prior knows.

    A prior's signal s shows in the variance of its z, and in their covariance with another prior's, beyond what pure
    noise gives. The weight is s / (s + SHUFFLED_EXCESS), and fades where s is within two standard errors of 0. It
    levels off because much of a large s comes from genes that many factors bind, and names no factor.
    """
    shared = known[:, None] * known[None]
    counts = shared.sum(axis=2)
    excess = (np.einsum("ksr,lsr->klr", z, z) / z.shape[1] - overlaps) * shared
    means, own = ratio(excess.sum(axis=2), counts), np.eye(len(z))
    signal, variances = (means - SHUFFLED_EXCESS * own).clip(0), 1 + np.diag(means).clip(0)
    error = np.sqrt(np.where(own, 2, np.outer(variances, variances)) / (counts * independent).clip(1))
    # A few very active regulators can carry a covariance by chance, which the scatter among regulators shows.
    scatter = np.sqrt(ratio(((excess - means[:, :, None]) ** 2 * shared).sum(axis=2), counts * (counts - 1)))
    sureness = signal / np.maximum(error, scatter * (1 - own)) - 2 - FEW_REGULATORS / counts.clip(1)
    fit = (signal / (signal + SHUFFLED_EXCESS) * ndtr(sureness)).max(axis=1) + LEAST_FIT
    return np.asarray(fit / fit.max())


def favoured(z: Floats, support: Floats) -> Floats:
    """Rank regulators by the priors' summed evidence, z x `support`, and keep z standard normal across regulators.

    This is weighted testing (Roquain and van de Wiel 2009): regulators that several priors know take a larger share
    of the false positives, and the false discovery rate holds. The sum's null is a mixture of normals, one for each
    regulator, and each sum becomes the normal deviate with the same tail.
    """
    known = support[support > 0]
    if not len(known) or np.ptp(known) < 1e-6:
        return z
    sums = np.abs(z) * support
    grid = np.append(0, np.geomspace(0.02, 1e5, 400))
    tails = logsumexp(log_ndtr(-grid[:, None] / known), axis=1) - np.log(len(known))
    return np.asarray(np.sign(z) * np.interp(sums, grid, np.abs(ndtri_exp(tails))))
