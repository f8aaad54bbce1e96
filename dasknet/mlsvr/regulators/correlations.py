"""How alike the regulators' binding is."""

import numpy as np
from scipy.sparse import csc_array, csr_array

from dasknet.mlsvr.activities.regulons import ratio
from dasknet.numerics.arrays import Floats, blocks

_GENES_AT_ONCE = 2048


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


def standardising(binding: csc_array) -> tuple[Floats, Floats]:
    """Each regulator's mean strength, and one over its length about that mean (0 if it does not vary)."""
    strengths = binding.astype(np.float64)
    mean, squares = strengths.sum(axis=0) / binding.shape[0], strengths.power(2).sum(axis=0)
    variation = squares - binding.shape[0] * mean**2
    return mean, ratio(variation > 1e-9 * squares, np.sqrt(variation.clip(0)))
