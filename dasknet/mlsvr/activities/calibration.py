"""What makes a regulon's score a standard normal z on real expression."""

import numpy as np
from scipy.special import ndtri

from dasknet.mlsvr.activities.regulons import ratio
from dasknet.numerics.arrays import Floats

SPREAD_PRIOR = 2.0
"""How many independent samples the assumption that a regulator varies no more than a shuffled one is worth."""
_BINS_PER_UNIT = 20


def centred(expression: Floats) -> tuple[Floats, Floats]:
    """Each sample about its mean, with zeros for missing values; and the share of it that was observed."""
    observed = np.isfinite(expression)
    values = np.where(observed, expression, 0).astype(np.float64)
    return (values - ratio(values.sum(axis=0), observed.sum(axis=0))) * observed, observed.mean(axis=0)


def independent_samples(expression: Floats) -> float:
    """How many uncorrelated samples these are worth: the participation ratio of their correlations."""
    changes, _ = centred(expression)
    changes = ratio(changes, np.linalg.norm(changes, axis=0))
    products = changes.T @ changes
    return max(1.0, float(np.trace(products) ** 2 / max((products**2).sum(), 1)))


def swing(z: Floats, independent: float) -> Floats:
    """What to divide each regulator's z by, to discount those that swing in every sample.

    Real regulons are co-expressed, so a large z is less remarkable for some regulators than for others. Dividing by
    a regulator's whole spread would hide one that is truly active in most samples, so this is the geometric mean of
    that spread and the spread of a shuffled regulator, which is 1. The spread is read from a quantile, so that the
    few samples in which a regulator was perturbed do not count against it.
    """
    spread = np.quantile(np.abs(z), 0.9, axis=0, method="median_unbiased") / ndtri(0.95)
    others = independent - 1
    return np.asarray(((SPREAD_PRIOR + others * spread**2) / (SPREAD_PRIOR + others)) ** 0.25)


def with_normal_tails(z: Floats, changes: Floats, leverage: Floats, targets: Floats) -> Floats:
    """Allow for the heavy tails of expression, by which one extreme gene can carry a small regulon.

    A sum of m draws from a sample's (symmetrised, standardised) changes is as unlikely to reach z as a normal
    variable is to reach sqrt(2 m I(z / sqrt(m))), where I is the Legendre transform of their cumulant function.
    Genes are drawn in proportion to their `leverage`, and m is each regulator's number of `targets`.
    """
    sizes = np.abs(ratio(changes, np.sqrt(leverage @ changes**2))).clip(max=250)
    bins = np.rint(np.arcsinh(sizes) * _BINS_PER_UNIT).astype(np.intp)
    centres = np.sinh(np.arange(bins.max(initial=0) + 1) / _BINS_PER_UNIT)
    shares = np.array([np.bincount(column, leverage, len(centres)) for column in bins.T])
    tilts = np.geomspace(0.01, 2.5, 40)
    moments = shares @ np.cosh(np.outer(centres, tilts))
    means = shares * centres @ np.sinh(np.outer(centres, tilts)) / moments
    factors = ratio(np.sqrt(2 * (tilts * means - np.log(moments)).clip(0)), means).clip(max=1)
    reached = np.abs(z) / np.sqrt(targets)
    return np.multiply(z, [np.interp(*sample) for sample in zip(reached, means, factors, strict=True)])
