"""Expression programs: the principal components of cells' standardised genes that stand out from noise."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array

from dasknet.errors import InputError
from dasknet.mlsvr.activities.regulons import ratio
from dasknet.mlsvr.cells.products import times
from dasknet.mlsvr.cells.values import with_values
from dasknet.numerics.arrays import Axes, Floats
from dasknet.numerics.streams import stream

MOST_PROGRAMS = 40
RARE = 0.01
"""Genes that are seen in a smaller share of the cells are scaled up no more than if they were seen in this share."""
CLEARANCE = 1.5
"""Times the largest component of pure noise. A weaker one is real, but its direction is mostly noise."""
_OVERSAMPLING = 8
_ITERATIONS = 3


class Programs(NamedTuple):
    """A cell x is standardised as y = (x - means) * scales, and its programs' levels are y @ axes."""

    means: Annotated[Floats, Axes("gene")]
    scales: Annotated[Floats, Axes("gene")]
    axes: Annotated[Floats, Axes("gene", "program")]
    variances: Annotated[Floats, Axes("program")]
    noise: Annotated[Floats, Axes("gene")]
    """The variance of y that the programs leave."""

    @property
    def deviations(self) -> Floats:
        """What takes y back to logs."""
        return ratio(np.ones(len(self.scales)), self.scales)

    def project(self, cells: csr_array, directions: Floats) -> Floats:
        """y @ directions for cells x genes logs, which stay sparse."""
        scaled = directions * self.scales[:, None]
        return np.asarray(times(cells, scaled) - (self.means @ scaled).astype(np.float32))


def _orthonormal(columns: Floats) -> tuple[Floats, Floats]:
    """The left singular vectors and squared singular values of a tall matrix, largest first."""
    squares, vectors = eigh(columns.T.astype(float) @ columns)
    kept = np.flatnonzero(squares > 1e-10 * squares[-1])[::-1]
    return columns @ (vectors[:, kept] / np.sqrt(squares[kept])), squares[kept]


def find_programs(cells: csr_array, names: Sequence[str], seed: int) -> Programs:
    """From cells x genes logs and the genes' `names`, by subspace iteration (Halko et al. 2011).

    A component is kept if it clears the largest that independent genes would give (Marchenko and Pastur 1967).
    """
    count, genes = cells.shape
    by_gene = csr_array(cells.T)
    means = by_gene.sum(axis=1).astype(float) / count
    squares = with_values(by_gene, by_gene.data**2).sum(axis=1).astype(float)
    variances = (squares / count - means**2).clip(0)
    floor = RARE * squares.sum() / max(cells.nnz, 1)
    scales = ratio(variances > 1e-5 * means**2, np.sqrt(variances + floor))
    shares = variances * scales**2
    if not shares.any():
        raise InputError("No gene varies between the cells.")
    found = Programs(means, scales, np.zeros((genes, 0)), np.zeros(0), shares)

    axes: Floats = stream(seed, "programs").standard_normal((genes, min(MOST_PROGRAMS + _OVERSAMPLING, count, genes)))
    axes = axes[np.argsort(names, kind="stable").argsort()]  # The genes' order does not change their start.
    for _ in range(_ITERATIONS):
        levels, _ = _orthonormal(found.project(cells, axes))
        axes, strengths = _orthonormal((times(by_gene, levels) - np.outer(means, levels.sum(axis=0))) * scales[:, None])
    edge = (np.sqrt(count * shares.max()) + np.sqrt(shares.sum())) ** 2
    kept = min(int((strengths > CLEARANCE * edge).sum()), MOST_PROGRAMS)
    axes, explained = axes[:, :kept], strengths[:kept] / count
    return Programs(means, scales, axes, explained, np.maximum(shares - axes**2 @ explained, 0.01 * shares))
