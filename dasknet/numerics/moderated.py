"""Moderated t-tests of contrasts between samples (Smyth 2004), for genes and for regulators' activities."""

import numpy as np
from scipy.special import digamma, polygamma, stdtr

from dasknet.numerics.arrays import Floats, Integers


def log_variances(squares: Floats, freedom: Floats) -> tuple[Floats, Floats]:
    """Unbiased estimates of log variances from residual sums of squares, and the variance of each estimate."""
    return np.log(squares / 2) - digamma(freedom / 2), polygamma(1, freedom / 2)


def variance_prior(centre: Floats, excess: float, least: float = 0.1, most: float = 2e4) -> tuple[Floats, float]:
    """The scale and degrees of freedom of the scaled inverse chi-squared whose logs have this centre and variance."""
    halves = np.geomspace(most / 2, least / 2, 2000)
    half = np.interp(excess, polygamma(1, halves), halves)
    return np.exp(centre + digamma(half) - np.log(half)), float(2 * half)


def moderate(variances: Floats, freedom: Floats) -> tuple[Floats, Floats]:
    """Shrink each variance towards a prior fitted to all of them; return the variances and degrees of freedom."""
    usable = (freedom > 0) & (variances > 0)
    if usable.sum() < 3:
        return variances, freedom
    logs, errors = log_variances((variances * freedom)[usable], freedom[usable])
    prior, prior_freedom = variance_prior(np.asarray(logs.mean()), float(logs.var(ddof=1) - errors.mean()))
    prior_freedom = min(prior_freedom, float(freedom.sum()))
    return (prior_freedom * prior + freedom * variances) / (prior_freedom + freedom), prior_freedom + freedom


def contrast_p_values(values: Floats, design: Floats, groups: Integers, contrasts: Floats) -> Floats:
    """Two-sided p-values (features x contrasts) that `values @ contrasts` is zero.

    `values` is features x samples, `design` samples x terms, and `contrasts` samples x contrasts. Each of `groups`
    has its own variance, as in Welch's test, if it has residual degrees of freedom of its own.
    """
    projection = np.linalg.pinv(design)
    squares = np.square(values - values @ projection.T @ design.T)
    shares = 1 - np.einsum("st,ts->s", design, projection)
    variance, uncertainty = (np.zeros((len(values), contrasts.shape[1])) for _ in range(2))
    own = [group for group in np.unique(groups) if shares[groups == group].sum() >= 1.99]
    for members in [*(groups == group for group in own), ~np.isin(groups, own)]:
        pool = members if shares[members].sum() >= 1.99 else np.ones(len(groups), bool)
        freedom = shares[pool].sum()
        noise, moderated_freedom = moderate(squares[:, pool].sum(axis=1) / freedom, np.full(len(values), freedom))
        part = np.outer(noise, np.square(contrasts[members]).sum(axis=0))
        variance += part
        uncertainty += part**2 / moderated_freedom[:, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        p = 2 * stdtr(variance**2 / uncertainty, -np.abs(values @ contrasts) / np.sqrt(variance))
    return np.asarray(np.nan_to_num(p, nan=1))
