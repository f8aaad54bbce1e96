"""Cox's proportional-hazards model, with Efron's treatment of tied times."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from dasknet.numerics.arrays import Floats
from dasknet.survival.follow_up import FollowUp
from dasknet.survival.kaplan_meier import Z_95

MOST_STEPS = 60
# On the standardised scale. Newton's steps towards an infinite coefficient stay far longer than this.
SETTLED_STEP = 1e-3


@dataclass(frozen=True)
class CoxFit:
    """A term that has no finite estimate, such as a group without events, has a missing coefficient and error."""

    coefficients: Floats
    errors: Floats

    def columns(self) -> dict[str, Floats]:
        """Each term's estimate, with its hazard ratio's 95% interval and Wald p-value."""
        with np.errstate(over="ignore"):
            return {
                "coefficient": self.coefficients,
                "standard_error": self.errors,
                "hazard_ratio": np.exp(self.coefficients),
                "lower": np.exp(self.coefficients - Z_95 * self.errors),
                "upper": np.exp(self.coefficients + Z_95 * self.errors),
                "p_value": 2 * ndtr(-np.abs(self.coefficients / self.errors)),
            }


def fit_cox(follow_up: FollowUp, terms: Floats) -> CoxFit:
    """Maximise the partial likelihood of `terms` (terms x patients) by Newton's method.

    With w = exp(b'x), and the r-th (from 0) of the d events at a time:

        log L = sum over events of b'x - log(sum of w at risk - r / d * sum of w over those d events)
    """
    missing = np.full(len(terms), np.nan)
    if not follow_up.event.any():
        return CoxFit(missing, missing)
    spread = np.where(np.ptp(terms, axis=1) > 0, terms.std(axis=1), np.inf)
    x = (terms - terms.mean(axis=1, keepdims=True)) / spread[:, None]
    ties = follow_up.failing(np.ones(x.shape[1])).astype(int)
    time = np.repeat(np.arange(len(ties)), ties)
    fraction = (np.arange(len(time)) - (ties.cumsum() - ties)[time]) / ties[time]
    passed = np.searchsorted(follow_up.time[follow_up.event], follow_up.time, side="right")
    with_one = np.vstack([np.ones(x.shape[1]), x])

    def evaluate(b: Floats) -> tuple[float, Floats, Floats]:
        linear = b @ x
        linear -= linear.max()
        weighted = with_one * np.exp(linear.clip(min=-600))
        sums = follow_up.at_risk(weighted)[:, time] - fraction * follow_up.failing(weighted)[:, time]
        means = sums[1:] / sums[0]
        hazard = np.concatenate([[0], np.cumsum(1 / sums[0])])[passed]
        hazard[follow_up.event] -= np.bincount(time, fraction / sums[0])[time]
        likelihood = linear[follow_up.event].sum() - np.log(sums[0]).sum()
        gradient = x[:, follow_up.event].sum(axis=1) - means.sum(axis=1)
        return likelihood, gradient, (weighted[1:] * hazard) @ x.T - means @ means.T

    b = np.zeros(len(x))
    likelihood, gradient, information = evaluate(b)
    # Constant and collinear terms lie in directions that the data say nothing about.
    curvatures, directions = np.linalg.eigh(information)
    flat = directions[:, curvatures < 1e-8]
    ridge = flat @ flat.T + 1e-12 * np.eye(len(x))
    step = np.linalg.solve(information + ridge, gradient)
    for _ in range(MOST_STEPS):
        if step @ gradient < 1e-9:
            break
        trial = evaluate(b + step)
        if trial[0] >= likelihood:
            b += step
            likelihood, gradient, information = trial
            step = np.linalg.solve(information + ridge, gradient)
        else:
            step /= 2
    step = np.linalg.solve(information + ridge, gradient)
    variances = np.diag(np.linalg.inv(information + ridge))
    finite = (np.abs(step) < SETTLED_STEP) & (np.diag(ridge) < 1e-8) & (variances > 0) & (variances < 1e4)
    return CoxFit(np.where(finite, (b + step) / spread, np.nan), np.sqrt(np.where(finite, variances, np.nan)) / spread)
