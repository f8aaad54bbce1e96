"""Learning the prior from a sample of genes (empirical Bayes).

The sampler gives each gene's Bayes factor for following each regulator, with the other regulators summed out. The
prior's parameters maximise the product of those marginal likelihoods, under a normal hyperprior on their logs. The
hyperprior decides only where the genes say little, as when few of them are bound.

Regulators that look alike are rivals for the same genes, which that product cannot see: each would be given all that
is left to explain, and lose it all in the next round. So it is mixed with the objective of expectation maximisation,
which never overshoots, by as much as the regulators are rivals. Both lead to the same point.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from scipy.optimize import minimize

from dasknet.network.model.priors import SIZES, STRATA, Dose, Odds, Prior, nearness, relative
from dasknet.numerics.arrays import Axes, Floats, Integers

# The hyperprior's standard deviations, all of logs.
REGULATOR_SD = 1.5
"""Of the rates among regulators: wide, so that a few may have many targets while the rest have next to none."""
DIRECT_SD = np.array([[4.0], [1.0]])
"""Of the typical regulator's direct rate about its indirect one. Most factors activate, and many never repress."""
STRATUM_SD = 1.0
BEND_SD = 0.5
"""Of the second differences of responsiveness over the sizes, which is thus near a power law."""
DOSE_SD = np.array([0.05, 0.05, 0.3])
"""The power and the missed binding trade against the indirect odds, so only strong evidence moves them."""
CONTEXT_SD = 0.5
MOST_CONTEXT = 2.5
"""A greater difference between genes with a site and those without is taken for the sites' own doing."""
_VAGUE_SD = 3.0
_BENDS = np.kron(np.eye(2), np.diff(np.eye(SIZES), 2, axis=0))
_SIZE_PRECISION = _BENDS.T @ _BENDS / BEND_SD**2 + np.eye(2 * SIZES) / _VAGUE_SD**2
_ITERATIONS = 30


class Evidence(NamedTuple):
    """What a sample of genes says under one prior."""

    inclusion: Annotated[Floats, Axes("gene", "component", "regulator")]
    """The probability of following a regulator."""
    shapes: Annotated[Floats, Axes("gene", "shape")]
    regimes: Annotated[Floats, Axes("gene", "regime")]
    """Expected counts of each."""
    variances: Annotated[Floats, Axes("gene", "kind")]
    """Of the number of regulators that the gene follows: as it is, and as it would be if they were independent."""


class Pilot(NamedTuple):
    binding: Floats
    stratum: Integers
    weight: Floats
    """How many of the study's genes each one stands for."""
    root: int | None = None
    """The stimulus works through this regulator, so it is expected to do as much as all the others together."""


def updated(prior: Prior, evidence: Evidence, pilot: Pilot) -> Prior:
    """The prior that the evidence, which was gathered under this one, supports."""
    joint, apart = pilot.weight @ evidence.variances
    marginal = Marginal(prior, evidence.inclusion, pilot, float(max(apart - joint, 0) / max(apart, 1e-300)))
    start = np.log(_flat(prior.odds).clip(1e-12))
    # Steps are scaled by each parameter's information, which is about its expected number of edges.
    scale = marginal.is_free / np.sqrt(1 + np.abs(marginal.gradient(prior.odds, marginal.per_odds)))

    def loss(steps: Floats) -> tuple[float, Floats]:
        value, gradient = marginal.log_posterior(start + scale * steps)
        return -value, -scale * gradient

    limits = np.full((2, len(start)), [[-np.inf], [np.inf]])
    limits[:, -2:] = (np.log([[1 / MOST_CONTEXT], [MOST_CONTEXT]]) - start[-2:]) / np.maximum(scale[-2:], 1e-9)
    best = minimize(loss, 0 * start, jac=True, method="L-BFGS-B", bounds=limits.T, options={"maxiter": _ITERATIONS})
    shapes, regimes = (pilot.weight @ counts + 0.5 for counts in (evidence.shapes, evidence.regimes))
    return Prior(
        marginal.odds_at(start + scale * best.x), prior.strengths, shapes / shapes.sum(), regimes / regimes.sum()
    )


def _flat(odds: Odds) -> Floats:
    return np.concatenate([np.ravel(part) for part in odds])


@dataclass(frozen=True)
class Marginal:
    """The log posterior of the parameters of `Odds`, as a function of their logs end to end."""

    prior: Prior
    inclusion: Floats
    pilot: Pilot
    rivalry: float
    """The share of the doubt about a gene's edges that is only doubt as to which regulator it follows."""

    def _total(self, odds: Odds) -> Floats:
        return np.add(*replace(self.prior, odds=odds).odds_of(self.pilot.binding, self.pilot.stratum)) + 1e-30

    @cached_property
    def per_odds(self) -> Floats:
        return np.asarray(self.inclusion / self._total(self.prior.odds))

    @cached_property
    def _bayes_factors(self) -> Floats:
        return np.asarray(self.per_odds / np.maximum(1 - self.inclusion.sum(axis=1, keepdims=True), 1e-4))

    @cached_property
    def is_free(self) -> Floats:
        """0 for what cannot be learnt: indirect odds without genes to compare, and a context without graded binding."""
        odds = self.prior.odds
        is_compared, sizes = odds.indirect.any(), np.abs(self.pilot.binding[self.pilot.binding != 0])
        is_graded = len(sizes) > 1 and sizes.std() > sizes.mean() / 2
        freedom = True, is_compared, True, is_compared, is_graded
        return np.repeat(np.array(freedom, float), [np.size(part) for part in odds])

    def _split(self, values: Floats) -> Odds:
        borders = np.cumsum([np.size(part) for part in self.prior.odds])[:-1]
        direct, indirect, strata, dose, context = np.split(values, borders)
        return Odds(direct.reshape(2, -1), indirect.reshape(2, -1), strata.reshape(STRATA, -1), Dose(*dose), context)

    def odds_at(self, logs: Floats) -> Odds:
        odds = self._split(np.where(self.is_free, np.exp(logs.clip(-30, 10)), _flat(self.prior.odds)))
        return odds._replace(dose=Dose(*np.minimum(odds.dose, 6).tolist()))

    @cached_property
    def _covariates(self) -> tuple[Floats, Floats, Floats]:
        binding, members = self.pilot.binding, self.pilot.stratum == np.arange(STRATA)[:, None]
        return np.log(np.abs(binding) + (binding == 0), dtype=float), nearness(binding), members.astype(float)

    def gradient(self, odds: Odds, slopes: Floats) -> Floats:
        """By the parameters' logs, from the `slopes` by each gene's odds (genes x components x regulators)."""
        (binding, stratum, weight, _), (log_binding, near, members) = self.pilot, self._covariates
        factors = slopes.reshape(len(slopes), 2, SIZES, -1)
        powered = np.exp(odds.dose.power * log_binding) * (binding != 0)
        dose = powered + odds.dose.missed
        responsive = (weight[:, None] * odds.responsiveness[stratum]).reshape(-1, 2, 1, SIZES)
        # The direct route and the indirect one, each as its odds by size and by regulator.
        by_size = responsive * (self.prior.sizes**odds.dose.tilt).reshape(2, 1, SIZES), responsive
        by_regulator = relative(odds.direct, binding) * dose[:, None], odds.indirect_of(near)
        direct, indirect = ((size @ factors)[:, :, 0] * rate for size, rate in zip(by_size, by_regulator, strict=True))
        direct_sizes, indirect_sizes = (
            (size * (rate[:, :, None] @ factors.mT)).reshape(len(binding), -1)
            for size, rate in zip(by_size, by_regulator, strict=True)
        )
        per_dose = direct.sum(axis=1) / np.maximum(dose, 1e-300)
        by_dose = (
            (per_dose * powered * log_binding).sum(),
            per_dose.sum(),
            (direct_sizes @ np.log(self.prior.sizes)).sum(),
        )
        expected = Odds(
            relative(direct, binding).sum(axis=0),
            indirect.sum(axis=0),
            members @ (direct_sizes + indirect_sizes),
            Dose(*np.multiply(odds.dose, by_dose)),
            (indirect * near[:, None]).sum(axis=(0, 2)),
        )
        return _flat(expected)

    def log_posterior(self, logs: Floats) -> tuple[float, Floats]:
        odds = self.odds_at(logs)
        total, rivalry = self._total(odds), self.rivalry
        found, expected = 1 + np.einsum("gkj,gkj->gj", total, self._bayes_factors), 1 + total.sum(axis=1)
        value = ((1 - rivalry) * np.log(found) - np.log(expected)).sum(axis=1)
        slopes = self._bayes_factors * ((1 - rivalry) / found)[:, None] - (1 / expected)[:, None]
        if rivalry:
            value += rivalry * np.einsum("gkj,gkj->g", self.inclusion, np.log(total))
            slopes += rivalry * self.inclusion / total
        offsets = self._split(logs.copy())
        if self.pilot.root is not None:
            offsets.direct[:, self.pilot.root] -= np.log(offsets.direct.shape[1])
        offsets = offsets._replace(dose=Dose(*offsets.dose - np.log(Dose())))
        pull = self.is_free * _flat(self._pull(offsets))
        return float(self.pilot.weight @ value - pull @ _flat(offsets) / 2), self.gradient(odds, slopes) - pull

    def _pull(self, offsets: Odds) -> Odds:
        """The hyperprior's precision times the parameters' `offsets` from its centre."""
        direct, indirect = (rates.mean(axis=1, keepdims=True) for rates in offsets[:2])
        excess = (direct - indirect) * self.prior.odds.indirect.any() / DIRECT_SD**2 / offsets.direct.shape[1]
        overall = offsets.responsiveness.mean(axis=0)
        return Odds(
            (offsets.direct - direct) / REGULATOR_SD**2 + excess,
            (offsets.indirect - indirect) / REGULATOR_SD**2 - excess,
            (offsets.responsiveness - overall) / STRATUM_SD**2 + overall @ _SIZE_PRECISION / STRATA,
            Dose(*offsets.dose / DOSE_SD**2),
            offsets.context / CONTEXT_SD**2,
        )
