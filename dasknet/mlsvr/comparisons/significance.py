"""Whether a regulator's activity differs between conditions, beyond replicate noise and a chance set of genes.

Each gene is put in units of its noise between replicates, and the joint fit of all regulators turns each sample
into a score for each regulator. A contrast of those scores has the variance

    u x inflation + max(s - u, 0).

u is the variance between replicates of a regulon of independent genes, and the inflation allows for genes that vary
together, as in CAMERA (Wu and Smyth 2012). s is the variance of the contrast across genes, so s - u is what a random
set of genes gains from the genes that do change. The p-value is averaged over what the inflation may be.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import log_ndtr, logsumexp, ndtr, ndtri_exp

from dasknet.mlsvr.activities.calibration import with_normal_tails
from dasknet.mlsvr.comparisons.inflation import INFLATIONS, learn_prior, posterior
from dasknet.numerics.arrays import Flags, Floats, Integers
from dasknet.numerics.design import Design
from dasknet.numerics.fdr import SIGNIFICANT, q_values
from dasknet.numerics.linear import estimator, indicators, residuals

MOST_FOLDS = 30
"""With more replicates than this, several are left out at a time."""
HALF_CREDIT_TARGETS = 20
"""A regulon of this size is expected to show as much signal as noise, if its regulator responds."""
_LEAST_FREEDOM = 0.4


def chance_z(scores: Floats, statistics: Floats, sizes: Floats) -> Floats:
    """Comparisons x regulators: z against a chance set of genes alone, from genes x comparisons `statistics`."""
    return np.asarray(scores / np.sqrt(_chance_variance(scores, statistics, sizes, 0, 0)).clip(1e-12))


def _chance_variance(
    scores: Floats, statistics: Floats, sizes: Floats, noise: Floats | float, floor: Floats | float
) -> Floats:
    """s - u, with s widened for the regulons that are small enough for one extreme gene to carry them."""
    centred = statistics - statistics.mean(axis=0)
    across = np.square(centred).mean(axis=0, dtype=float)[:, None]
    z = np.abs(scores) / np.sqrt(noise + (across - floor).clip(0)).clip(1e-12) + 1e-9
    kept = with_normal_tails(z, centred, np.full(len(centred), 1 / len(centred)), sizes) / z
    return np.asarray((across / kept.clip(1e-3) ** 2 - floor).clip(0))


def _pooling(weights: Floats, shares: Floats, groups: Integers) -> Floats:
    """Samples x comparisons: what each squared residual counts in the variance of a contrast of unit length.

    Each group has its own variance, as in Welch's test. One without replicates takes that of all the others.
    """
    members = indicators(groups)
    freedom, parts = shares @ members, members.T @ np.square(weights)
    is_own = freedom >= _LEAST_FREEDOM
    own = members[:, is_own] @ (parts[is_own] / freedom[is_own, None])
    return np.asarray(own + parts[~is_own].sum(axis=0) / shares.sum())


def _observed(scores: Floats, model: Floats, groups: Integers, weights: Floats) -> tuple[Floats, Floats]:
    """Comparisons x rows: the variance of each row of `scores` between replicates; and its degrees of freedom."""
    left, shares = residuals(scores, model)
    if shares.sum() < 0.5:
        return np.zeros((weights.shape[1], len(scores))), np.zeros(weights.shape[1])
    pooling = _pooling(weights / np.linalg.norm(weights, axis=0), shares, groups)
    return (np.square(left) @ pooling.astype(left.dtype)).T, 1 / (shares @ np.square(pooling))


def _mixed_z(scores: Floats, chance: Floats, independent: float, inflation: Floats) -> Floats:
    """The normal deviates whose tails are those of the scores, under each one's posterior of the `inflation`."""
    deviations = np.sqrt(independent * INFLATIONS + chance[:, None])
    tails = logsumexp(log_ndtr(-np.abs(scores)[:, None] / deviations), axis=1, b=inflation)
    return np.asarray(np.sign(scores) * np.abs(ndtri_exp(tails)))


@dataclass(frozen=True)
class ReplicateTest:
    design: Design
    values: Floats
    """Genes x samples, in units of each gene's deviation between replicates."""
    scores: Floats
    """Regulators x samples."""
    sizes: Floats
    """How many equally weighted targets each regulon is worth."""
    independent: Floats
    """u, for each comparison."""
    priors: list[Floats]
    """Of the inflation, for each comparison."""
    widening: float
    """The variance of a gene's t over that of its residuals, which are divided by a deviation that grows with them."""

    @classmethod
    def of(cls, design: Design, values: Floats, scores: Floats, sizes: Floats, gene_freedom: float) -> Self:
        fit = design.model, design.groups, design.weights
        independent = _observed(values, *fit)[0].mean(axis=1, dtype=float).clip(1e-6)
        observed = zip(*_observed(scores, *fit), independent, strict=True)
        priors = [learn_prior(variances / u, freedom, sizes) for variances, freedom, u in observed]
        return cls(design, values, scores, sizes, independent, priors, 1 + 2 / max(gene_freedom - 2, 1))

    def t_and_z(self, kept: Flags | slice = slice(None), chosen: Flags | slice = slice(None)) -> tuple[Floats, Floats]:
        """The `chosen` comparisons x regulators, from the `kept` samples. NaN where they cannot make a comparison.

        t is the difference over its likeliest standard error, and z the normal deviate of its p-value.
        """
        model, wanted = self.design.model, self.design.weights[:, chosen]
        weights = np.zeros(wanted.shape)
        weights[kept] = estimator(model[kept], model.T @ wanted)
        is_made = ~np.isnan(weights).any(axis=0)
        weights = np.where(is_made, weights, wanted)
        weights /= np.linalg.norm(weights, axis=0)

        scores, statistics = (self.scores @ weights).T, self.values @ weights.astype(self.values.dtype)
        variances, freedom = _observed(self.scores[:, kept], model[kept], self.design.groups[kept], weights[kept])
        t, z = np.full((2, *scores.shape), np.nan)
        for row, number in enumerate(np.arange(len(self.priors))[chosen]):
            inflation = posterior(self.priors[number], variances[row] / self.independent[number], freedom[row])
            u = self.widening * self.independent[number]
            noise = u * np.exp(inflation @ np.log(INFLATIONS))
            chance = _chance_variance(scores[[row]], statistics[:, [row]], self.sizes, noise, u)[0]
            if is_made[row]:
                t[row], z[row] = scores[row] / np.sqrt(noise + chance), _mixed_z(scores[row], chance, u, inflation)
        return t, z

    def sample_z(self) -> Floats:
        """Samples x regulators: each sample's change, as if it were a comparison with its controls."""
        design, u = self.design, float(self.independent.mean())
        (variances,), (freedom,) = _observed(self.scores, design.model, design.groups, np.ones((len(design.model), 1)))
        inflation = posterior(learn_prior(variances / u, freedom, self.sizes), variances / u, freedom) @ INFLATIONS
        counts = design.samples.control.map(len).to_numpy()[:, None]
        independent, scores = u * (1 + 1 / np.where(counts > 0, counts, np.inf)), design.changes(self.scores).T
        chance = _chance_variance(scores, design.changes(self.values), self.sizes, independent * inflation, independent)
        return np.asarray(scores / np.sqrt(independent * inflation + chance))

    def leaving_out(self, chosen: Flags) -> Floats:
        """Folds x `chosen` comparisons x regulators: z without one replicate or donor; NaN if that changes nothing."""
        folds = self.design.replicates % MOST_FOLDS
        z = np.full((folds.max() + 1, len(chosen), len(self.scores)), np.nan)
        for fold, found in enumerate(z):
            if (affected := chosen & (np.abs(self.design.weights[folds == fold]) > 1e-9).any(axis=0)).any():
                found[affected] = self.t_and_z(folds != fold, affected)[1]
        return z[:, chosen]


def _credit(bound: Integers) -> Floats:
    return np.asarray(bound / (bound + HALF_CREDIT_TARGETS))


def discounted(t: Floats, bound: Integers) -> Floats:
    """What regulators are ranked by: one extreme gene gives a large t to every small regulon that has it."""
    return np.asarray(t * np.sqrt(_credit(bound)))


def p_and_q(z: Floats, bound: Integers, is_absent: Flags) -> tuple[Floats, Floats]:
    """Two-sided, along the last axis. A factor that is not expressed is no hypothesis, and gets 1 for both.

    Large regulons, which have the power, take a larger share of the false discoveries (Genovese et al. 2006).
    """
    p, weights = np.where(is_absent, np.nan, 2 * ndtr(-np.abs(z))), _credit(bound)
    mean_weight = weights @ ~is_absent / max(int((~is_absent).sum()), 1)
    return np.nan_to_num(p, nan=1), np.nan_to_num(np.maximum(q_values(p * mean_weight / weights), p), nan=1).clip(max=1)


def call_table(t: Floats, z: Floats, difference: Floats, bound: Integers, is_absent: Flags) -> pd.DataFrame:
    """One comparison's calls, with a row for each regulator."""
    p, q = p_and_q(z, bound, is_absent)
    columns = {"score": discounted(np.abs(t), bound) * ~is_absent, "p_value": p, "q_value": q}
    columns |= {"active": q < SIGNIFICANT, "direction": np.where(z < 0, "down", "up"), "difference": difference}
    return pd.DataFrame(columns)
