"""Every regulator's activity in every sample, from one joint fit of all regulators.

For a sample y (genes) and binding X (genes x regulators, each column centred and of unit length), the ridge fit is

    a = W y,  W = (X'X + RIDGE I)^-1 X'.

A regulator's activity is its entry of a with the shrinkage undone. Its z is that entry over its standard deviation
when the regulator's binding is shuffled across genes.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, csr_array

from dasknet.numerics.arrays import Floats, blocks

# In units of a regulator's own length: enough to share credit between copies of a motif, however many there are.
RIDGE = 2.0
# How many independent samples the assumption that a regulator varies no more than a shuffled one is worth.
SPREAD_PRIOR = 4.0
_GENES_AT_ONCE = 2048
_BINS_PER_UNIT = 20


class Activities(NamedTuple):
    """Two samples x regulators arrays. `activity` is the log change of a target of typical binding strength."""

    activity: Floats
    z: Floats


class JointFit(NamedTuple):
    """The part of the fit that all samples share: the eigenvalues and eigenvectors of X'X."""

    values: Floats
    vectors: Floats


def activities(expression: Floats, binding: Floats | csc_array) -> Activities:
    """Activities from genes x samples log changes (NaN where missing) and genes x regulators signed strengths.

    A regulator that binds no gene, or all alike, gets zeros.
    """
    strengths = csc_array(binding)
    activity, z = fit_samples(expression, strengths, joint_fit(correlations(strengths)))
    return Activities(activity, tempered(z, independent_samples(expression)))


def correlations(binding: csc_array) -> Floats:
    """X'X: the regulators x regulators matrix of correlations in binding."""
    rows = csr_array(binding, dtype=np.float64)
    mean, inverse_length = standardising(binding)
    products = np.zeros((len(mean), len(mean)))
    for block in blocks(rows.shape[0], _GENES_AT_ONCE):
        columns = rows[block].toarray()
        columns -= mean
        products += columns.T @ columns
    products *= inverse_length
    products *= inverse_length[:, None]
    return products


def joint_fit(products: Floats) -> JointFit:
    values, vectors = np.linalg.eigh(products)
    return JointFit(values.clip(0), vectors)


def fit_samples(expression: Floats, binding: csc_array, fit: JointFit) -> Activities:
    """Activities of a block of samples, each on its own, with z not yet tempered."""
    changes, observed_share = _centred(expression)
    genes = len(changes)
    _, inverse_length = standardising(binding)
    inverse = 1 / (fit.values + RIDGE)
    projected = (binding.T @ changes).T * inverse_length @ fit.vectors
    estimate = projected * inverse @ fit.vectors.T
    retained = fit.vectors**2 @ (fit.values * inverse)
    error = np.sqrt(fit.vectors**2 @ (fit.values * inverse**2))

    unexplained = (RIDGE * inverse) ** 2
    residual = (changes**2).sum(axis=0) - projected**2 @ (inverse + RIDGE * inverse**2)
    noise = np.sqrt(residual.clip(0) / max(genes - 1 - (1 - unexplained).sum(), 1e-9))
    z = _ratio(estimate * (inverse_length > 0), np.outer(noise, error))

    squares, fourths = (binding.astype(np.float64).power(power).sum(axis=0) for power in (2, 4))
    typical_strength = np.sqrt(_ratio(squares, binding.count_nonzero(axis=0)))
    activity = _ratio(estimate * inverse_length * typical_strength, np.outer(observed_share, retained))
    targets = _ratio(squares**2, fourths).clip(1)
    return Activities(activity, _with_normal_tails(z, changes, np.minimum(targets, (genes - targets).clip(1))))


def independent_samples(expression: Floats) -> float:
    """How many uncorrelated samples these are worth: the participation ratio of their correlations."""
    changes, _ = _centred(expression)
    changes = _ratio(changes, np.linalg.norm(changes, axis=0))
    products = changes.T @ changes
    return max(1.0, float(np.trace(products) ** 2 / max((products**2).sum(), 1)))


def tempered(z: Floats, independent: float) -> Floats:
    """Discount regulators that swing in every sample.

    Real regulons are co-expressed, so a large z is less remarkable for some regulators than for others. Dividing by
    a regulator's whole spread would hide one that is truly active in most samples, so z is divided by the geometric
    mean of that spread and the spread of a shuffled regulator, which is 1.
    """
    others = independent - 1
    variance = (SPREAD_PRIOR + others * (z**2).mean(axis=0)) / (SPREAD_PRIOR + others)
    return np.asarray(z / variance**0.25)


def _with_normal_tails(z: Floats, changes: Floats, targets: Floats) -> Floats:
    """Allow for the heavy tails of expression, by which one extreme gene can carry a small regulon.

    A sum of m draws from a sample's (symmetrised, standardised) changes is as unlikely to reach z as a normal
    variable is to reach sqrt(2 m I(z / sqrt(m))), where I is the Legendre transform of their cumulant function.
    """
    sizes = np.abs(_ratio(changes, changes.std(axis=0))).clip(max=250)
    bins = np.rint(np.arcsinh(sizes) * _BINS_PER_UNIT).astype(np.intp)
    centres = np.sinh(np.arange(bins.max(initial=0) + 1) / _BINS_PER_UNIT)
    shares = np.array([np.bincount(column, minlength=len(centres)) for column in bins.T]) / len(bins)
    tilts = np.geomspace(0.01, 2.5, 40)
    moments = shares @ np.cosh(np.outer(centres, tilts))
    means = shares * centres @ np.sinh(np.outer(centres, tilts)) / moments
    factors = _ratio(np.sqrt(2 * (tilts * means - np.log(moments)).clip(0)), means).clip(max=1)
    reached = np.abs(z) / np.sqrt(targets)
    return np.multiply(z, [np.interp(*sample) for sample in zip(reached, means, factors, strict=True)])


def _centred(expression: Floats) -> tuple[Floats, Floats]:
    """Each sample about its mean, with zeros for missing values; and the share of it that was observed."""
    observed = np.isfinite(expression)
    values = np.where(observed, expression, 0).astype(np.float64)
    return (values - _ratio(values.sum(axis=0), observed.sum(axis=0))) * observed, observed.mean(axis=0)


def standardising(binding: csc_array) -> tuple[Floats, Floats]:
    """Each regulator's mean strength, and one over its length about that mean (0 if it does not vary)."""
    strengths = binding.astype(np.float64)
    mean, squares = strengths.sum(axis=0) / binding.shape[0], strengths.power(2).sum(axis=0)
    variation = squares - binding.shape[0] * mean**2
    return mean, _ratio(variation > 1e-9 * squares, np.sqrt(variation.clip(0)))


def _ratio(above: Floats, below: Floats) -> Floats:
    """A quotient that is 0 where there is nothing to divide by."""
    return np.asarray(above / np.where(below > 0, below, np.inf))
