"""Taking out of a time course what also differs between its replicates, after RUVs (Risso et al. 2014).

Library preparation and hybridisation move thousands of genes together, by their GC content or length. Such a pattern
shows between replicates, and the times differ in it too. Binding goes with GC content, so left in, it reads as
regulation. The patterns are the principal components of the replicates' deviations, and each point's share of one is
found by regression over the genes that do not respond strongly.
"""

import numpy as np

from dasknet.numerics.arrays import Floats

GENES_PER_PATTERN = 200
"""With fewer, a regression would find shares by chance."""
STANDS_OUT = 1.5
"""A component is a pattern if it has this many times the variance of the median one, which is noise."""
CLIP = 3
"""In robust standard deviations. Genes that change by more have no say, and no gene has more of a pattern."""
BIOLOGICAL = 3
"""Replicates also differ in how strongly they respond. A pattern that differs this many times more between the times
than between replicates is taken for the response, and stays."""
_MAD_TO_DEVIATION = 1.4826


def _limits(columns: Floats) -> Floats:
    return np.asarray(CLIP * _MAD_TO_DEVIATION * np.median(np.abs(columns), axis=0))


def artefacts(means: Floats, deviations: Floats, noise: Floats, df: int) -> Floats:
    """What to take from the `means` (genes x points).

    `deviations` (genes x samples) are from those means, with `df` degrees of freedom, and `noise` is the standard
    deviation that is usual at each gene's level.
    """
    scaled, changes = deviations / noise[:, None], (means - means.mean(axis=1, keepdims=True)) / noise[:, None]
    changes -= np.median(changes, axis=0)
    size = np.sqrt((changes**2).mean(axis=1))
    is_control = size <= _limits(size)
    controls = scaled[is_control] - scaled[is_control].mean(axis=0)
    variances, directions = (part[..., ::-1][..., :df] for part in np.linalg.eigh(controls.T @ controls))
    count = min((variances > STANDS_OUT * np.median(variances)).sum(), len(controls) // GENES_PER_PATTERN)
    if not count:
        return np.zeros(means.shape)
    patterns = (scaled - scaled[is_control].mean(axis=0)) @ directions[:, :count]
    patterns = patterns.clip(-_limits(patterns), _limits(patterns))
    shares = np.linalg.lstsq(patterns[is_control], changes[is_control])[0]
    shares -= shares.mean(axis=1, keepdims=True)
    # A pattern's shares in the replicates are a unit vector, so their variance is 1 / df.
    is_technical = shares.var(axis=1, ddof=1) * df < BIOLOGICAL**2
    return np.asarray(noise[:, None] * patterns[:, is_technical] @ shares[is_technical])
