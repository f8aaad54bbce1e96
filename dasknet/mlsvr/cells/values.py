"""What the values of a cells x genes matrix are, and their logs."""

import numpy as np
from scipy.sparse import csr_array

from dasknet.errors import InputError
from dasknet.mlsvr.activities.regulons import ratio
from dasknet.numerics.arrays import Floats

LIBRARY_SIZE = 10_000
FEWEST_CELLS = 100
GLIMPSE = 300
"""The rows from which cells are told from samples."""
_LARGEST_LOG = 30
_SHALLOW = 100_000
"""Counts. A droplet has far fewer, and a bulk library far more."""


def with_values(cells: csr_array, values: Floats) -> csr_array:
    """Other values in the same places."""
    return csr_array((values, cells.indices, cells.indptr), cells.shape)


def scale_of(cells: csr_array, stated: str, source: object) -> str:
    """`counts` for any unlogged values, `log`, or `scaled` for logs that were centred. `stated` may be `auto`."""
    low, high = cells.data.min(initial=0), cells.data.max(initial=0)
    is_fractional = bool((cells.data != np.floor(cells.data)).any())
    if stated in ("counts", "intensity"):
        check_values(cells, "counts", source)
        return "counts"
    if stated != "auto" and high > 10 * _LARGEST_LOG and low >= 0:
        raise InputError(f"{source} reaches {high:g}, so it cannot hold logs. Leave out --expression-scale.")
    if low < 0:
        return "scaled"
    return "log" if stated != "auto" or (is_fractional and high <= _LARGEST_LOG) else "counts"


def check_values(cells: csr_array, scale: str, source: object) -> None:
    if not np.isfinite(cells.data).all():
        raise InputError(f"{source} has missing or infinite values. Choose another --layer, or remove their genes.")
    if scale != "scaled" and (low := cells.data.min(initial=0)) < 0:
        raise InputError(
            f"{source} has values down to {low:.3g}, so it was scaled or centred, and does not hold "
            f"{'counts' if scale == 'counts' else 'logs of counts'}. Name the counts with --layer, such as --layer raw."
        )


def look_like_cells(rows: csr_array, count: int, stated: str) -> bool:
    """Whether some `rows` of a matrix of `count` are single cells: most genes are not seen in most of them."""
    rows = rows[:GLIMPSE]
    if count < FEWEST_CELLS or stated in ("log-ratio", "intensity") or not rows.nnz or np.isnan(rows.data).any():
        return False
    values = rows[:, np.unique(rows.indices)].toarray()
    unseen = (values == values.min(axis=0)).mean()  # Scaling moves the zeros, and leaves them equal.
    is_shallow = False
    if (scale := scale_of(rows, "auto", "")) != "scaled":
        counts = unlogged(rows, scale).toarray()  # Whatever the normalisation, a row's least value is one read.
        is_shallow = np.median(counts.sum(axis=1) / counts.min(axis=1, where=counts > 0, initial=np.inf)) < _SHALLOW
    return bool(unseen > (0.2 if is_shallow else 0.65))


def logs(cells: csr_array, scale: str) -> csr_array:
    """log(1 + counts per 10,000), as scanpy's `normalize_total` and `log1p` give. Logs stay as they are."""
    if scale != "counts":
        return cells
    factors = ratio(np.full(cells.shape[0], LIBRARY_SIZE), cells.sum(axis=1)).astype(np.float32)
    values = np.repeat(factors, np.diff(cells.indptr))
    values *= cells.data
    return with_values(cells, np.log1p(values, out=values))


def unlogged(cells: csr_array, scale: str) -> csr_array:
    """Counts, or what `log1p` was taken of."""
    return cells if scale == "counts" else with_values(cells, np.expm1(cells.data))
