"""How alike the regulators' binding is."""

import numpy as np
from scipy.sparse import csc_array

from dasknet.mlsvr.activities.regulons import ratio
from dasknet.numerics.arrays import Floats
from dasknet.numerics.products import cross_products


def correlations(binding: csc_array) -> Floats:
    """X'X: the regulators x regulators matrix of correlations in binding."""
    mean, inverse_length = standardising(binding)
    products = cross_products(binding, binding)
    products -= binding.shape[0] * np.outer(mean, mean)
    products *= inverse_length
    products *= inverse_length[:, None]
    return products


def standardising(binding: csc_array) -> tuple[Floats, Floats]:
    """Each regulator's mean strength, and one over its length about that mean (0 if it does not vary)."""
    strengths = binding.astype(np.float64)
    mean, squares = strengths.sum(axis=0) / binding.shape[0], strengths.power(2).sum(axis=0)
    variation = squares - binding.shape[0] * mean**2
    return mean, ratio(variation > 1e-9 * squares, np.sqrt(variation.clip(0)))
