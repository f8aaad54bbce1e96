"""Products of a sparse cells x genes matrix. These kernels are several times faster than scipy's."""

import numpy as np
from scipy.sparse import csr_array

from dasknet.numerics.arrays import Floats, Integers
from dasknet.numerics.compiled import vector_kernel

_TILE = 32


@vector_kernel
def _times_dense(borders: Integers, genes: Integers, values: Floats, dense: Floats, out: Floats) -> None:
    for cell in range(len(out)):
        total, at, stop = out[cell], borders[cell], borders[cell + 1]
        while at + 4 <= stop:  # Four rows to one pass over the total, which is what takes the time.
            a, b, c, d = dense[genes[at]], dense[genes[at + 1]], dense[genes[at + 2]], dense[genes[at + 3]]
            p, q, r, s = values[at], values[at + 1], values[at + 2], values[at + 3]
            for column in range(len(total)):
                total[column] += p * a[column] + q * b[column] + r * c[column] + s * d[column]
            at += 4
        for rest in range(at, stop):
            row, value = dense[genes[rest]], values[rest]
            for column in range(len(total)):
                total[column] += value * row[column]


@vector_kernel
def _times_sparse(
    borders: Integers, genes: Integers, values: Floats, starts: Integers, columns: Integers, sites: Floats, out: Floats
) -> None:
    """A tile of cells is laid out gene by gene, so that each site is one vector operation on them all."""
    tile, totals = np.zeros((len(starts) - 1, _TILE), np.float32), np.zeros((out.shape[1], _TILE), np.float32)
    for first in range(0, len(out), _TILE):
        count = min(_TILE, len(out) - first)
        for lane in range(count):
            for at in range(borders[first + lane], borders[first + lane + 1]):
                tile[np.uint64(genes[at]), lane] += values[at]
        for gene in range(len(tile)):
            for site in range(starts[gene], starts[gene + 1]):
                column, weight = np.uint64(columns[site]), sites[site]
                for lane in range(tile.shape[1]):
                    totals[column, lane] += weight * tile[gene, lane]
        out[first : first + count] = totals.T[:count]
        tile[:], totals[:] = 0, 0


def times(cells: csr_array, other: Floats | csr_array) -> Floats:
    """`cells @ other`, dense and in single precision."""
    out = np.zeros((cells.shape[0], other.shape[1]), np.float32)
    if isinstance(other, np.ndarray):
        _times_dense(cells.indptr, cells.indices, cells.data, np.ascontiguousarray(other, np.float32), out)
    else:
        _times_sparse(cells.indptr, cells.indices, cells.data, other.indptr, other.indices, other.data, out)
    return out


def with_values(cells: csr_array, values: Floats) -> csr_array:
    """Other values in the same places."""
    return csr_array((values, cells.indices, cells.indptr), cells.shape)
