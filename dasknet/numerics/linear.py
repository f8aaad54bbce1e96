"""Linear models of samples: their terms, their contrasts and their residuals."""

import numpy as np

from dasknet.numerics.arrays import Floats, Integers


def indicators(labels: Integers) -> Floats:
    """Samples x distinct labels."""
    return np.asarray(labels[:, None] == np.unique(labels), float)


def estimator(model: Floats, terms: Floats) -> Floats:
    """Samples x contrasts: the least-squares weights for contrasts of the model's terms. NaN where there are none."""
    weights = np.linalg.pinv(model, rtol=1e-10).T @ terms
    return np.where(np.isclose(model.T @ weights, terms, atol=1e-7).all(axis=0), weights, np.nan)


def residuals(values: Floats, model: Floats) -> tuple[Floats, Floats]:
    """What the model leaves of features x samples, and each sample's share of the residual degrees of freedom."""
    axes, sizes, _ = np.linalg.svd(model, full_matrices=False)
    axes = axes[:, sizes > 1e-10 * sizes[0]]
    own = axes.astype(values.dtype)
    return values - values @ own @ own.T, (1 - np.square(axes).sum(axis=1)).round(9)
