"""How alike two genes' profiles are: the cosine between them in a partly whitened space of sample components."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from dasknet.mlsvr.components.decomposition import norms
from dasknet.numerics.arrays import Floats, Integers
from dasknet.numerics.compiled import vector_kernel

NEIGHBOURS = 24
"""The k-th nearest counts 1 / (k + 1), so more would add little."""
GENE_TILE = 256
"""Genes are compared in tiles, counted from the first gene, so that rounding does not depend on a task's size."""


class GeneSpace(NamedTuple):
    """What a vote needs to know of each gene.

    `unit_profiles` is U s^power with rows of unit length, and `responses` the size of each row of U s. `background`
    (genes x 4) holds the means over all other genes, weighted by `propensity`, of c+^2, c-^2, c+^4 and c-^4, where c+
    and c- are the positive and negative parts of the cosine.
    """

    unit_profiles: Floats
    responses: Floats
    background: Floats


def unit_profiles(scores: Floats, power: float) -> Floats:
    """The rows of U s^power at unit length. Power 0 makes all components count alike; power 1 gives correlations."""
    rows = scores * (norms(scores.T) + 1e-20) ** (power - 1)
    rows /= norms(rows)[:, None] + 1e-20
    return np.ascontiguousarray(rows, np.float32)


def response(scores: Floats) -> Floats:
    """From 0 for a flat profile to 1 for a very large one. It levels off later where few components show a shape."""
    sizes = norms(scores)
    large = sizes.mean() * max(1, 8 / scores.shape[1])
    return np.asarray(sizes / np.sqrt(sizes**2 + large**2 + 1e-20), np.float32)


def propensity(binding: csc_array) -> Floats:
    """How likely each gene is to be bound by any regulator, with a mean of 1.

    Curated priors list the same well-studied genes under every regulator, and those genes are co-expressed. A gene's
    count of regulators is believed as far as counts vary beyond chance, and as there are regulators enough for the
    count to be more than any one of them.
    """
    genes, regulators = binding.shape
    counts, shares = np.bincount(binding.indices, minlength=genes), np.diff(binding.indptr) / genes
    reliability = max(1 - (shares @ (1 - shares)) / (counts.var() + 1e-9), 0) * regulators / (regulators + 20)
    return np.asarray(1 + reliability * (counts / counts.mean() - 1), np.float32)


def coding_genes(genes: Iterable[str], regulators: Iterable[str]) -> Integers:
    """The gene that encodes each regulator, or -1."""
    position = {gene.casefold(): row for row, gene in enumerate(genes)}
    return np.array([position.get(name.casefold(), -1) for name in regulators])


def compare_genes(profiles: Floats, weights: Floats, genes: slice) -> tuple[Floats, Integers]:
    """The `background` of a block of genes, given all genes' propensity as `weights`; and their neighbours.

    Those (genes x NEIGHBOURS) are the most similar genes, nearest first, and -1 where there are too few.
    """
    count = genes.stop - genes.start
    background = np.empty((count, 4), np.float32)
    neighbours = np.full((count, NEIGHBOURS), -1, np.int32)
    buffer = np.empty((min(count, GENE_TILE), len(profiles)), np.float32)
    for first in range(0, count, GENE_TILE):
        part = slice(first, min(first + GENE_TILE, count))
        cosines = np.matmul(profiles[genes][part], profiles.T, out=buffer[: part.stop - part.start])
        _summarise_cosines(cosines, weights, genes.start + part.start, background[part], neighbours[part])
    return background, neighbours


def gene_space(scores: Floats, weights: Floats, power: float) -> tuple[GeneSpace, Integers]:
    """The whole space and all neighbours in one step, from `scores` = U s."""
    profiles = unit_profiles(scores, power)
    background, neighbours = compare_genes(profiles, weights, slice(0, len(scores)))
    return GeneSpace(profiles, response(scores), background), neighbours


@vector_kernel
def _summarise_cosines(cosines: Floats, weights: Floats, first: int, background: Floats, neighbours: Integers) -> None:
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

        for slot in range(NEIGHBOURS):
            nearest[slot] = 0
        farthest = zero
        for other in range(len(row)):
            if row[other] > farthest:
                slot = NEIGHBOURS - 1
                while slot and row[other] > nearest[slot - 1]:
                    nearest[slot], neighbours[gene, slot] = nearest[slot - 1], neighbours[gene, slot - 1]
                    slot -= 1
                nearest[slot], neighbours[gene, slot] = row[other], other
                farthest = nearest[NEIGHBOURS - 1]
