"""Principal components, from the samples' matrix of products. `benchmarks.libraries` times it beside scikit-learn."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from dasknet.numerics.arrays import Axes, Flags, Floats, blocks

# Once whitened, the small components still tell genes apart, so the vote uses all of these. The test uses fewer.
MOST_COMPONENTS = 256
# With more, the matrix of their products takes longer than a randomised decomposition.
MOST_EXACT_SAMPLES = 4 * MOST_COMPONENTS
# Single precision is enough for a sum over so few.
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

    @classmethod
    def of(cls, scores: Floats, axes: Floats) -> "Components":
        return cls((len(scores), scores.shape[1]), scores, axes)


def sample_sums(expression: Floats) -> Floats:
    """2 x samples: the sum of the values, and their number. Those of blocks of genes add up."""
    is_known = np.isfinite(expression)
    return np.array([np.where(is_known, expression, 0).sum(axis=0, dtype=float), is_known.sum(axis=0)])


def centred(expression: Floats, sums: Floats) -> Floats:
    """Each sample about its mean across genes. A missing value counts as that mean."""
    changes = np.subtract(expression, sums[0] / sums[1].clip(1), dtype=np.float32)
    changes[~np.isfinite(changes)] = 0
    return np.asarray(changes)


def sample_products(changes: Floats) -> Floats:
    """Samples x samples. Those of blocks of genes add up."""
    products = np.zeros((changes.shape[1],) * 2)
    for block in blocks(len(changes), _GENES_AT_ONCE):
        products += changes[block].T @ changes[block]
    return products


def _has_variance(variances: Floats) -> Flags:
    """Centring leaves directions without any, which whitening would fill with rounding errors."""
    return np.asarray(variances >= 1e-3 * variances.mean())


def leading_axes(products: Floats, most: int = MOST_COMPONENTS) -> Floats:
    variances, axes = np.linalg.eigh(products)
    return axes[:, np.flatnonzero(_has_variance(variances))[::-1][:most]].astype(np.float32)


def components(expression: Floats, most: int = MOST_COMPONENTS) -> Components:
    """The leading components of genes x samples log changes."""
    changes = centred(expression, sample_sums(expression))
    if changes.shape[1] <= MOST_EXACT_SAMPLES:
        axes = leading_axes(sample_products(changes), most)
    else:
        from sklearn.utils.extmath import randomized_svd

        _, values, rows = randomized_svd(changes, most, n_oversamples=most, n_iter=2, random_state=0)
        axes = rows[_has_variance(values**2)].T
    return Components.of(changes @ axes, axes)


def unexplained(scores: Floats, covariates: Floats) -> Floats:
    """What least squares on the centred `covariates` (genes x traits) leaves of `scores`."""
    traits = covariates / np.linalg.norm(covariates.astype(float), axis=0).clip(1e-30)
    return np.asarray(scores - traits @ np.linalg.lstsq(traits, scores, rcond=1e-6)[0], np.float32)
