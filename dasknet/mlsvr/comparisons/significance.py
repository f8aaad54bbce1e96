"""Whether a regulator's activity differs between conditions, beyond replicate noise and a chance set of genes.

Each gene is put in units of its deviation between replicates, and the joint fit of all regulators turns each sample
into a score for each regulator. A contrast of those scores has the variance

    max(v, u) + max(s - u, 0).

v is the variance of the regulator's score between replicates, moderated across regulators of like size. It is large
for a co-expressed regulon, as in CAMERA (Wu and Smyth 2012), and u is what it would be for independent genes. s is the
variance of the contrast across genes, so s - u is what a random set of genes gains from the genes that do change. The
degrees of freedom are Satterthwaite's.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri_exp, stdtr

from dasknet.mlsvr.activities.calibration import with_normal_tails
from dasknet.numerics.arrays import Flags, Floats, Integers
from dasknet.numerics.design import Design, estimator, indicators
from dasknet.numerics.fdr import SIGNIFICANT, q_values
from dasknet.numerics.moderated import moderate, residuals, trend_terms

MOST_FOLDS = 30
"""With more replicates than this, several are left out at a time."""
HALF_CREDIT_TARGETS = 10
_LEAST_FREEDOM = 0.4
_SIZE_KNOTS = 4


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


@dataclass(frozen=True)
class ReplicateTest:
    design: Design
    values: Floats
    """Genes x samples, in units of each gene's deviation between replicates."""
    scores: Floats
    """Regulators x samples."""
    sizes: Floats
    """How many equally weighted targets each regulon is worth."""
    floor: Floats
    """u, for each comparison, as a column."""

    @classmethod
    def of(cls, design: Design, values: Floats, scores: Floats, sizes: Floats) -> Self:
        left, shares = residuals(values, design.model)
        pooling = _pooling(design.weights / np.linalg.norm(design.weights, axis=0), shares, design.groups)
        return cls(design, values, scores, sizes, (left.var(axis=0, dtype=float) @ pooling)[:, None])

    def z(self, kept: Flags | slice = slice(None), chosen: Flags | slice = slice(None)) -> Floats:
        """The `chosen` comparisons x regulators, from the `kept` samples. NaN where they cannot make a comparison."""
        model, wanted = self.design.model, self.design.weights[:, chosen]
        weights = np.zeros(wanted.shape)
        weights[kept] = estimator(model[kept], model.T @ wanted)
        is_made = ~np.isnan(weights).any(axis=0)
        weights = np.where(is_made, weights, wanted)
        weights /= np.linalg.norm(weights, axis=0)

        scores, floor = (self.scores @ weights).T, self.floor[chosen]
        noise, freedom = self._noise(kept, weights) or self._noise(slice(None), wanted) or (floor, np.inf)
        noise = np.maximum(noise, floor).clip(1e-12)
        statistics = self.values @ weights.astype(self.values.dtype)
        variance = noise + _chance_variance(scores, statistics, self.sizes, noise, floor)
        t = np.abs(scores) / np.sqrt(variance)
        with np.errstate(divide="ignore"):
            z = np.minimum(-ndtri_exp(np.log(stdtr(freedom * (variance / noise) ** 2, -t))), t)
        return np.where(is_made[:, None], np.sign(scores) * z, np.nan)

    def _noise(self, kept: Flags | slice, weights: Floats) -> tuple[Floats, Floats] | None:
        """v and its degrees of freedom, if the `kept` samples hold replicates."""
        left, shares = residuals(self.scores[:, kept], self.design.model[kept])
        if shares.sum() < 0.5:
            return None
        pooling = _pooling(weights[kept] / np.linalg.norm(weights[kept], axis=0), shares, self.design.groups[kept])
        trend = trend_terms(np.log(self.sizes), _SIZE_KNOTS)
        pairs = zip((np.square(left) @ pooling).T, 1 / (shares @ np.square(pooling)), strict=True)
        noise, freedom = zip(*(moderate(own, np.full(len(own), df), trend) for own, df in pairs), strict=True)
        return np.array(noise), np.array(freedom)

    def sample_z(self) -> Floats:
        """Samples x regulators: each sample's change, as if it were a comparison with its controls."""
        everyone, counts = np.ones((len(self.design.samples), 1)), self.design.samples.control.map(len).to_numpy()
        noise, _ = self._noise(slice(None), everyone) or (self.floor.mean(), None)
        lengths = 1 + (1 / np.where(counts > 0, counts, np.inf))[:, None]
        noise, floor = lengths * np.maximum(noise, self.floor.mean()), lengths * self.floor.mean()
        scores = self.design.changes(self.scores).T
        variance = noise + _chance_variance(scores, self.design.changes(self.values), self.sizes, noise, floor)
        return np.asarray(scores / np.sqrt(variance).clip(1e-12))

    def leaving_out(self, chosen: Flags) -> Floats:
        """Folds x `chosen` comparisons x regulators: z without one replicate or donor; NaN if that changes nothing."""
        folds = self.design.replicates % MOST_FOLDS
        z = np.full((folds.max() + 1, len(chosen), len(self.scores)), np.nan)
        for fold, found in enumerate(z):
            if (affected := chosen & (np.abs(self.design.weights[folds == fold]) > 1e-9).any(axis=0)).any():
                found[affected] = self.z(folds != fold, affected)
        return z[:, chosen]


def p_and_q(z: Floats, is_absent: Flags) -> tuple[Floats, Floats]:
    """Two-sided, along the last axis. A factor that is not expressed is no hypothesis, and gets 1 for both."""
    p = np.where(is_absent, np.nan, 2 * ndtr(-np.abs(z)))
    return np.nan_to_num(p, nan=1), np.nan_to_num(q_values(p), nan=1)


def call_table(z: Floats, difference: Floats, bound: Integers, is_absent: Flags) -> pd.DataFrame:
    """One comparison's calls, with a row for each regulator.

    The score is |z|, discounted where it rests on few genes. That is how Bayes factors rank regulators if a regulon of
    `HALF_CREDIT_TARGETS` genes is expected to show as much signal as noise.
    """
    p, q = p_and_q(z, is_absent)
    score = np.abs(z) * np.sqrt(bound / (bound + HALF_CREDIT_TARGETS)) * ~is_absent
    columns = {"score": score, "p_value": p, "q_value": q, "active": q < SIGNIFICANT}
    return pd.DataFrame(columns | {"direction": np.where(z < 0, "down", "up"), "difference": difference})
