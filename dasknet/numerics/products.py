"""Products of the columns of sparse matrices, such as two priors' genes x regulators."""

import numpy as np
from scipy.sparse import csc_array, csr_array

from dasknet.numerics.arrays import Floats, blocks

SPARSE = 0.06
"""Where a larger share of the entries is set, dense blocks are multiplied faster."""
_ROWS_AT_ONCE = 2048


def cross_products(left: csc_array, right: csc_array) -> Floats:
    """left' right, dense and in double precision. Of a matrix with itself, BLAS works out only one triangle."""
    if left.nnz < SPARSE * np.prod(left.shape):
        return np.asarray((left.astype(float, copy=False).T @ right).toarray())
    rows = csr_array(left, dtype=float)
    others = None if right is left else csr_array(right, dtype=float)
    products = np.zeros((left.shape[1], right.shape[1]))
    for block in blocks(left.shape[0], _ROWS_AT_ONCE):
        dense = rows[block].toarray()
        products += dense.T @ (dense if others is None else others[block].toarray())
    return products
