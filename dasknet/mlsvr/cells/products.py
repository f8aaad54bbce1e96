"""Products of a sparse cells x genes matrix. These kernels are several times faster than scipy's."""

import numpy as np
from scipy.sparse import csc_array, csr_array

from dasknet.numerics.arrays import Floats, Integers
from dasknet.numerics.compiled import kernel
from dasknet.numerics.simd import WIDTH, broadcast, load, padded, store

type _Sparse = tuple[Integers, Integers, Floats]


@kernel
def _times_dense(matrix: _Sparse, dense: Floats, out: Floats) -> None:
    """`dense` and `out` are `padded`. There are two sums, so that neither waits for the other's last term."""
    borders, columns, values = matrix
    for row in range(len(out)):
        first, stop = borders[row], borders[row + 1]
        for lane in range(0, dense.shape[1], WIDTH):
            even, odd = broadcast(0), broadcast(0)
            for at in range(np.uint64(first + 1), np.uint64(stop), np.uint64(2)):
                before = at - np.uint64(1)
                even += broadcast(values[before]) * load(dense, columns[before], lane)
                odd += broadcast(values[at]) * load(dense, columns[at], lane)
            if (stop - first) % 2:
                even += broadcast(values[stop - 1]) * load(dense, columns[stop - 1], lane)
            store(out, row, lane, even + odd)


@kernel
def _times_sparse(cells: _Sparse, sites: _Sparse, tile: Floats, sums: Floats, out: Floats) -> None:
    """Cells are laid out in `tile` gene by gene, one to a lane, so that each site is one operation on them all."""
    borders, genes, values = cells
    for first in range(0, len(out), WIDTH):
        count = min(WIDTH, len(out) - first)
        for gene in range(len(tile)):
            store(tile, gene, 0, broadcast(0))
        for lane in range(count):
            for at in range(np.uint64(borders[first + lane]), np.uint64(borders[first + lane + 1])):
                tile[np.uint64(genes[at]), lane] += values[at]
        _times_dense(sites, tile, sums)
        for lane in range(count):
            for regulator in range(len(sums)):
                out[first + lane, regulator] = sums[regulator, lane]


def _arrays(matrix: csr_array | csc_array) -> _Sparse:
    return matrix.indptr, matrix.indices, matrix.data


def times(cells: csr_array, other: Floats | csc_array) -> Floats:
    """`cells @ other`, dense and in single precision."""
    shape = cells.shape[0], other.shape[1]
    if isinstance(other, np.ndarray):
        _times_dense(_arrays(cells), padded(other), out := padded(np.zeros(shape, np.float32)))
        return out[:, : shape[1]]
    tile, sums = (padded(np.zeros((length, WIDTH), np.float32)) for length in other.shape)
    _times_sparse(_arrays(cells), _arrays(other), tile, sums, out := np.empty(shape, np.float32))
    return out


def load_kernels() -> None:
    """numba takes half a second over a process's first kernel, even from its cache."""
    times(csr_array((1, 1), dtype=np.float32), csc_array((1, 1), dtype=np.float32))
