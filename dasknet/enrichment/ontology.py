"""Propagation: a gene that is annotated to a term also belongs to every term above it."""

import numpy as np
from scipy import sparse

from dasknet.numerics.arrays import Integers


def incidence(rows: Integers, columns: Integers, shape: tuple[int, int]) -> sparse.csr_array:
    """A matrix that is true at the given places, however often each is given."""
    return sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), shape=shape)


def propagate(members: sparse.csr_array, parents: sparse.csr_array) -> sparse.csr_array:
    """Extend `members` (genes x terms) along `parents` (terms x terms, true from a child to its parent)."""
    reach = parents + sparse.eye_array(parents.shape[0], dtype=bool, format="csr")
    while (further := reach @ reach).nnz > reach.nnz:
        reach = further
    return members @ reach
