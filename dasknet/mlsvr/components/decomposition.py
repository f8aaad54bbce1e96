"""Principal components, from the samples' matrix of products. `benchmarks.libraries` times it beside scikit-learn."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from dasknet.numerics.arrays import Axes, Floats, blocks

# Once whitened, the small components still tell genes apart, so the vote uses all of these. The test uses fewer.
MOST_COMPONENTS = 256
_GENES_AT_ONCE = 4096


def norms(rows: Floats) -> Floats:
    """Each row's length, without a copy of the matrix."""
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", rows, rows)))


@dataclass(frozen=True)
class Components:
    """The singular value decomposition U s V' of genes x samples."""

    shape: tuple[int, int]
    scores: Annotated[Floats, Axes("gene", "component")]
    """U s."""
    axes: Annotated[Floats, Axes("sample", "component")]
    """V."""


def components(expression: Floats, most: int = MOST_COMPONENTS) -> Components:
    """The leading components of genes x samples log changes.

    Each sample is centred across genes, and a missing value counts as that mean.
    """
    changes, missing = expression.astype(np.float32), ~np.isfinite(expression)
    changes[missing] = 0
    changes -= (changes.sum(axis=0, dtype=float) / (len(changes) - missing.sum(axis=0)).clip(1)).astype(np.float32)
    changes[missing] = 0
    basis = None
    if changes.shape[1] > 4 * most:  # Project on the leading samples' space, found by power iteration.
        probes = np.random.default_rng(0).standard_normal((len(changes), 2 * most), np.float32)
        for _ in range(3):
            basis = np.linalg.qr(changes.T @ probes)[0]
            probes = changes @ basis
        changes = probes
    products = np.zeros((changes.shape[1],) * 2)
    for block in blocks(len(changes), _GENES_AT_ONCE):  # Single precision is enough for the sum over so few.
        products += changes[block].T @ changes[block]
    variances, axes = np.linalg.eigh(products)
    # Centring leaves directions without variance, which whitening would fill with rounding errors.
    kept = np.flatnonzero(variances >= 1e-3 * variances.mean())[::-1][:most]
    axes = axes[:, kept].astype(np.float32)
    return Components((len(changes), len(kept)), changes @ axes, axes if basis is None else basis @ axes)


def unexplained(scores: Floats, covariates: Floats) -> Floats:
    """What least squares on the centred `covariates` (genes x traits) leaves of `scores`."""
    traits = covariates / np.linalg.norm(covariates.astype(float), axis=0).clip(1e-30)
    return np.asarray(scores - traits @ np.linalg.lstsq(traits, scores, rcond=1e-6)[0], np.float32)
