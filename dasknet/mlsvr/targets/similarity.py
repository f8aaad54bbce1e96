"""How alike two genes' profiles are: the cosine between them in a partly whitened space of sample components."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from dasknet.mlsvr.components import lengths
from dasknet.numerics.arrays import Floats, Integers, blocks
from dasknet.numerics.compiled import vector_kernel

NEIGHBOURS = 24
_GENES_AT_ONCE = 256


class Space(NamedTuple):
    """What a vote needs to know of each gene.

    `directions` is U s^power with rows of unit length, and `responses` the size of each row of U s. `background`
    (genes x 4) holds the means over all other genes, weighted by `popularity`, of c+^2, c-^2, c+^4 and c-^4, where c+
    and c- are the positive and negative parts of the cosine.
    """

    directions: Floats
    responses: Floats
    background: Floats


def directions(scores: Floats, power: float) -> Floats:
    """The rows of U s^power at unit length. Power 0 makes all components count alike; power 1 gives correlations."""
    rows = scores * (lengths(scores.T) + 1e-20) ** (power - 1)
    rows /= lengths(rows)[:, None] + 1e-20
    return np.ascontiguousarray(rows, np.float32)


def response(scores: Floats) -> Floats:
    """From 0 for a flat profile to 1 for a very large one. It levels off later where few components show a shape."""
    sizes = lengths(scores)
    large = sizes.mean() * max(1, 8 / scores.shape[1])
    return np.asarray(sizes / np.sqrt(sizes**2 + large**2 + 1e-20), np.float32)


def popularity(binding: csc_array) -> Floats:
    """How likely each gene is to be bound by any regulator, with a mean of 1.

    Curated priors list the same well-studied genes under every regulator, and those genes are co-expressed. A gene's
    count of regulators is believed as far as counts vary beyond chance, and as there are regulators enough for the
    count to be more than any one of them.
    """
    genes, regulators = binding.shape
    counts, shares = np.bincount(binding.indices, minlength=genes), np.diff(binding.indptr) / genes
    belief = max(1 - (shares @ (1 - shares)) / (counts.var() + 1e-9), 0) * regulators / (regulators + 20)
    return np.asarray(1 + belief * (counts / counts.mean() - 1), np.float32)


def surroundings(unit_rows: Floats, weights: Floats, genes: slice) -> tuple[Floats, Integers]:
    """The `background` of a block of genes, given all genes' popularity as `weights`; and their neighbours.

    Those (genes x NEIGHBOURS) are the most similar genes, nearest first, and -1 where there are too few.
    """
    count = genes.stop - genes.start
    background = np.empty((count, 4), np.float32)
    neighbours = np.full((count, NEIGHBOURS), -1, np.int32)
    room = np.empty((min(count, _GENES_AT_ONCE), len(unit_rows)), np.float32)
    for part in blocks(count, _GENES_AT_ONCE):
        cosines = np.matmul(unit_rows[genes][part], unit_rows.T, out=room[: part.stop - part.start])
        _survey(cosines, weights, genes.start + part.start, background[part], neighbours[part])
    return background, neighbours


def gene_space(scores: Floats, weights: Floats, power: float) -> tuple[Space, Integers]:
    """The whole space and all neighbours in one step, from `scores` = U s."""
    unit_rows = directions(scores, power)
    background, neighbours = surroundings(unit_rows, weights, slice(0, len(scores)))
    return Space(unit_rows, response(scores), background), neighbours


@vector_kernel
def _survey(cosines: Floats, weights: Floats, first: int, background: Floats, neighbours: Integers) -> None:
    zero = np.float32(0)
    nearest = np.empty(NEIGHBOURS, np.float32)
    for gene in range(len(cosines)):
        row = cosines[gene]
        row[first + gene] = 0
        others = len(weights) - weights[first + gene]
        positive_2 = negative_2 = positive_4 = negative_4 = zero
        for other in range(len(row)):
            square = row[other] * row[other]
            positive = square if row[other] > 0 else zero
            negative = square - positive
            positive_2 += weights[other] * positive
            negative_2 += weights[other] * negative
            positive_4 += weights[other] * positive * positive
            negative_4 += weights[other] * negative * negative
        background[gene, 0], background[gene, 1] = positive_2 / others, negative_2 / others
        background[gene, 2], background[gene, 3] = positive_4 / others, negative_4 / others

        for place in range(NEIGHBOURS):
            nearest[place] = 0
        farthest = zero
        for other in range(len(row)):
            if row[other] > farthest:
                place = NEIGHBOURS - 1
                while place and row[other] > nearest[place - 1]:
                    nearest[place], neighbours[gene, place] = nearest[place - 1], neighbours[gene, place - 1]
                    place -= 1
                nearest[place], neighbours[gene, place] = row[other], other
                farthest = nearest[NEIGHBOURS - 1]
