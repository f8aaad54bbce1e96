"""Regulators' courses from the genes that they bind, by a factor analysis whose loadings follow the binding.

    y_i = m + sum_j a_ij x_j + e_i,    a_ij ~ N(b_ij, LOADING_VARIANCE |b_ij|),    e_i ~ N(0, S)

y_i is gene i's change at each point, b its binding and x_j a regulator's course. S is a full covariance, so what all
genes do, bound or not, is not put down to a regulator. A ridge regression of y on b gives the start, and EM then
refits each gene's loadings a on the courses and the courses on them. That parts regulators which bind many of the same
genes, and lets repressed targets add to the evidence.
"""

from typing import NamedTuple

import numpy as np

from dasknet.numerics.arrays import Floats

LOADING_VARIANCE = 1.5
"""In units of the mean loading. It is that of binding which works at two genes in five, and else does nothing."""
STEPS = 4
DIMENSIONS = 12
"""A longer course is fitted in its leading principal components."""
_PENALTIES = np.geomspace(1e-3, 10, 25)


class Courses(NamedTuple):
    values: Floats
    """regulators x points."""
    variance: Floats
    covariance: Floats
    """The covariance (points x points) of regulator j's estimate is variance[j] * covariance."""


def _ridge(binding: Floats, changes: Floats) -> tuple[Floats, Floats, Floats]:
    """The coefficients, and each regulator's penalty and variance, under the penalty of highest marginal likelihood."""
    length = np.maximum(np.linalg.norm(binding - binding.mean(axis=0), axis=0), 1e-6)
    design = (binding - binding.mean(axis=0)) / length
    values, vectors = np.linalg.eigh(design.T @ design)
    values, projected = values.clip(0), vectors.T @ (design.T @ changes)
    left = (changes**2).sum() - (1 / (values + _PENALTIES[:, None])) @ (projected**2).sum(axis=1)
    deviance = np.log1p(values / _PENALTIES[:, None]).sum(axis=1) + len(changes) * np.log(left.clip(1e-300))
    penalty = _PENALTIES[deviance.argmin()]
    coefficients = vectors @ (projected / (values + penalty)[:, None]) / length[:, None]
    return coefficients, penalty * length**2, vectors**2 @ (values / (values + penalty) ** 2) / length**2


def fit_courses(changes: Floats, binding: Floats) -> Courses:
    """From genes x points `changes` and genes x regulators `binding`."""
    changes = changes - changes.mean(axis=0)
    basis = np.linalg.eigh(changes.T @ changes)[1][:, ::-1][:, :DIMENSIONS]
    # In these units the binding is 1 at the gene that carries a typical share of it.
    size = np.abs(binding, dtype=float)
    binding = binding * (size.sum(axis=0) / np.maximum((size**2).sum(axis=0), 1e-300))
    y, prior_variance = changes @ basis, LOADING_VARIANCE * np.abs(binding)
    courses, penalties, variance = _ridge(binding, y)
    loadings, floor = binding, (1e-6 * y.var() + 1e-12) * np.eye(y.shape[1])
    residual = y - (binding - binding.mean(axis=0)) @ courses
    background = residual.T @ residual / len(y) / 2
    for _ in range(STEPS):
        outer = (courses[:, :, None] * courses[:, None]).reshape(len(courses), -1)
        precision = np.linalg.inv((prior_variance @ outer).reshape(len(y), *floor.shape) + background + floor)
        misfit = y - (binding - loadings.mean(axis=0)) @ courses
        loadings = binding + prior_variance * (np.einsum("gab,gb->ga", precision, misfit) @ courses.T)
        # The loadings' posterior variances, summed over the genes. Their covariances are left out.
        unsure = (prior_variance - prior_variance**2 * (precision.reshape(len(y), -1) @ outer.T)).sum(axis=0)
        centred = loadings - loadings.mean(axis=0)
        weights = np.linalg.solve(centred.T @ centred + np.diag(unsure + penalties), centred.T @ changes)
        courses = weights @ basis
        residual = y - centred @ courses
        background = residual.T @ residual / len(y)
    return Courses(weights, variance, changes.T @ changes / len(changes))
