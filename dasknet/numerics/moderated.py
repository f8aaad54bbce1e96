"""Moderated t-tests of contrasts between samples (Smyth 2004), with a trend in the variance (Law et al. 2014)."""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma, polygamma, stdtr

from dasknet.numerics.arrays import Floats
from dasknet.numerics.design import Design
from dasknet.numerics.linear import indicators, residuals

_MOST_KNOTS, _FEATURES_PER_KNOT = 10, 100


def log_variances(squares: Floats, freedom: Floats) -> tuple[Floats, Floats]:
    """Unbiased estimates of log variances from residual sums of squares, and the variance of each estimate."""
    distinct, places = np.unique(freedom / 2, return_inverse=True)
    return np.log(squares / 2) - digamma(distinct)[places], polygamma(1, distinct)[places]


def variance_prior(centre: Floats, excess: float, least: float = 0.1, most: float = 2e4) -> tuple[Floats, float]:
    """The scale and degrees of freedom of the scaled inverse chi-squared whose logs have this centre and variance."""
    halves = np.geomspace(most / 2, least / 2, 2000)
    half = np.interp(excess, polygamma(1, halves), halves)
    return np.exp(centre + digamma(half) - np.log(half)), float(2 * half)


def trend_terms(covariate: Floats, most: int = _MOST_KNOTS) -> Floats:
    """Features x the terms of a broken line along a covariate, with knots at its quantiles; few features get a mean."""
    count = int(np.clip(len(covariate) // _FEATURES_PER_KNOT, 1, most))
    knots = np.unique(np.quantile(covariate, np.linspace(0, 1, count)))
    return np.column_stack([np.interp(covariate, knots, unit) for unit in np.eye(len(knots))])


def moderate(variances: Floats, freedom: Floats, trend: Floats | None = None) -> tuple[Floats, Floats]:
    """Shrink each variance towards a prior fitted to all of them; return the variances and degrees of freedom.

    `trend` is features x terms, as from `trend_terms`, along which the prior varies.
    """
    usable = (freedom > 0) & (variances > 1e-12 * variances.max())
    if usable.sum() < 3:
        return variances, freedom
    logs, errors = log_variances((variances * freedom)[usable], freedom[usable])
    terms = np.ones((len(variances), 1)) if trend is None else trend
    fitted = np.linalg.lstsq(terms[usable].T @ terms[usable], terms[usable].T @ (logs - logs.mean()))[0]
    centre = logs.mean() + terms @ fitted
    scatter = np.square(logs - centre[usable]).sum() / max(len(logs) - terms.shape[1], 1)
    prior, prior_freedom = variance_prior(centre, float(scatter - errors.mean()))
    prior_freedom = min(prior_freedom, float(freedom.sum()))
    return (prior_freedom * prior + freedom * variances) / (prior_freedom + freedom), prior_freedom + freedom


class ModeratedTests(NamedTuple):
    """Features x contrasts. Without replicates, `t` and `p_value` are NaN and `deviation` is 1."""

    change: Floats
    t: Floats
    p_value: Floats
    deviation: Floats
    """Each feature's moderated standard deviation between replicates."""
    freedom: float = np.inf
    """Of a typical feature's t."""


def moderated_tests(values: Floats, design: Design, contrasts: Floats) -> ModeratedTests:
    """limma's test with `trend=TRUE`, of logs (features x samples) in contrasts (samples x contrasts).

    A missing value costs a degree of freedom, and its group's mean is that much less certain.
    """
    filled, is_missing = design.filled(values), np.isnan(values)
    level = filled.mean(axis=1, dtype=float)
    centred = filled - level[:, None].astype(filled.dtype)
    change = centred @ contrasts.astype(filled.dtype) + np.outer(level, contrasts.sum(axis=0).round(9))
    left, shares = residuals(centred, design.model)
    freedom = (round(shares.sum()) - is_missing.sum(axis=1)).clip(0).astype(float)
    variances = np.einsum("ij,ij->i", left, left, dtype=float) / freedom.clip(1)
    if not (variances[freedom > 0] > 1e-10).any():
        unknown = np.full(change.shape, np.nan)
        return ModeratedTests(change, unknown, unknown, np.ones(len(values)))
    variances, freedom = moderate(variances, freedom, trend_terms(level))
    members = indicators(design.groups).astype(np.float32)
    observed = 1 - is_missing.astype(np.float32) @ members / members.sum(axis=0)
    errors = np.sqrt(variances[:, None] * (1 / observed.clip(1e-12) @ (members.T @ np.square(contrasts))))
    t = change / errors.clip(1e-12)
    p = np.nan_to_num(2 * stdtr(freedom[:, None], -np.abs(t)), nan=1)
    return ModeratedTests(change, t, p, np.sqrt(variances).clip(1e-6), float(np.median(freedom)))
