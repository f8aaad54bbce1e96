"""The principal components of the samples, in which genes are clustered, fitted and compared."""

import numpy as np

from dasknet.arrays import Floats

MOST_COMPONENTS = 128


def components(expression: Floats, most: int = MOST_COMPONENTS) -> Floats:
    """U s (genes x components) from the singular value decomposition of genes x samples log changes.

    Each sample is centred across genes, and a missing value counts as that mean.
    """
    observed = np.isfinite(expression)
    changes = np.where(observed, expression, 0).astype(np.float32, copy=False)
    changes -= changes.sum(axis=0, dtype=float) / observed.sum(axis=0).clip(1)
    changes *= observed
    if changes.shape[1] > 4 * most:  # Project on the leading samples' space, found by power iteration.
        probes = np.random.default_rng(0).standard_normal((len(changes), 2 * most), np.float32)
        for _ in range(3):
            probes = changes @ np.linalg.qr(changes.T @ probes)[0]
        changes = probes
    variances, axes = np.linalg.eigh(changes.T.astype(float) @ changes)
    kept = np.flatnonzero(variances >= 1e-3 * variances.mean())[::-1][:most]
    return np.asarray(changes @ axes[:, kept].astype(np.float32))


def unexplained(scores: Floats, covariates: Floats) -> Floats:
    """What least squares on the centred `covariates` (genes x traits) leaves of `scores`."""
    traits = covariates / np.linalg.norm(covariates.astype(float), axis=0).clip(1e-30)
    return np.asarray(scores - traits @ np.linalg.lstsq(traits, scores, rcond=1e-6)[0], np.float32)
