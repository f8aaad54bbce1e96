"""The neighbour vote: a regulator's bound genes vote for the genes that are expressed like them.

A gene's own binding takes no part in its votes, so the votes of bound genes test the prior as hidden data would.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, csr_array

from dasknet.arrays import Floats, Integers
from dasknet.mlsvr.ballots import reweigh, standardised, support, tally, weight_terms
from dasknet.mlsvr.similarity import NEIGHBOURS, Space, directions, response

MOST_VOTERS = 2000
ROUNDS = 2
# The weight of a gene's nearest neighbours beside the whole regulon. They find a regulon's small parts, as operons.
NEAR_WEIGHT = 0.3
# With fewer components than this, most genes have many exact twins, and being like a voter is no support.
_LEAST_COMPONENTS = 4
_GENES_AT_ONCE = 64


class Votes(NamedTuple):
    """Two regulators x genes arrays: the votes, and each gene's correlation with the voters' mean profile."""

    votes: Floats
    correlations: Floats


def binding_sites(binding: csc_array) -> csc_array:
    """The pairs that count as bound. Where a regulator has a strength for most genes, those above their median."""
    sites = binding.astype(np.float32)
    for regulator in np.flatnonzero(2 * np.diff(sites.indptr) > sites.shape[0]):
        strengths = sites.data[sites.indptr[regulator] : sites.indptr[regulator + 1]]
        is_weak = np.abs(strengths) <= np.median(np.abs(strengths))
        if not is_weak.all():
            strengths[is_weak] = 0
    sites.eliminate_zeros()
    return sites


def neighbour_vote(space: Space, sites: csc_array, own_genes: Integers, opposing: float) -> Votes:
    """Every gene's votes for each regulator of `sites` (genes x regulators).

    `own_genes` gives the gene that encodes each regulator, or -1. `opposing` says how much a mirror image of the
    regulon's profile counts, from 0 to 1; it is raised for regulators whose sites have both signs.
    """
    responses = response(space.scores)
    has_shapes = space.scores.shape[1] >= _LEAST_COMPONENTS
    negative = (sites < 0).sum(axis=0) / sites.count_nonzero(axis=0).clip(1)
    orientation = np.where(negative > 0.5, -1, 1).astype(np.float32)
    shares = (2 * np.sqrt(np.minimum(negative, 1 - negative))).clip(opposing, 1).astype(np.float32)
    ballots = sites.sign() * abs(sites).sqrt()
    ballots = csc_array(ballots * (orientation * sites.count_nonzero(axis=0) / (abs(ballots).sum(axis=0) + 1e-20)))

    rows, weights, supports = [], [], []
    for regulator, share in enumerate(shares):
        genes, start = _voters(ballots, regulator, own_genes[regulator], responses)
        profiles = space.directions[genes]
        weight, held_out = reweigh(profiles @ profiles.T, space.background[genes], start, share, ROUNDS * has_shapes)
        rows.append(genes)
        weights.append(weight)
        supports.append(held_out)
    starts = np.cumsum([0, *map(len, rows)])
    voters = csc_array((np.concatenate(weights), np.concatenate(rows), starts), shape=sites.shape)

    votes = _count(space, voters, shares)
    votes[np.repeat(np.arange(len(shares)), np.diff(starts)), voters.indices] = np.concatenate(supports)
    # The 1 ranks genes by their response where the votes say nothing, and not by the votes' rounding.
    votes = (votes + 1) * responses
    if has_shapes:
        near = _near_votes(space, abs(ballots))
        votes += near * (NEAR_WEIGHT * votes.std(axis=1) / (near.std(axis=1) + 1e-20))[:, None]
    return Votes(votes, _correlations(space.scores, voters) * orientation[:, None])


def _voters(ballots: csc_array, regulator: int, own_gene: int, responses: Floats) -> tuple[Integers, Floats]:
    """The most strongly bound genes, and the regulator's own, whose mRNA sometimes follows its activity."""
    span = slice(ballots.indptr[regulator], ballots.indptr[regulator + 1])
    genes, weights = ballots.indices[span], ballots.data[span]
    kept = np.lexsort((-responses[genes], -np.abs(weights)))[:MOST_VOTERS]
    genes, weights = genes[kept], weights[kept]
    if own_gene >= 0 and own_gene not in genes:
        genes, weights = np.append(genes, own_gene), np.append(weights, 1)
    return genes, weights.astype(np.float32)


def _count(space: Space, voters: csc_array, shares: Floats) -> Floats:
    """Tally the weighted voters for a few genes at a time, so that no genes x genes matrix is ever held."""
    used, rows = np.unique(voters.indices, return_inverse=True)
    profiles, starts = space.directions[used], voters.indptr.astype(np.intp)
    sums = np.array([weight_terms(weights).sum(axis=1) for weights in np.split(voters.data, starts[1:-1])]).T
    votes = np.empty(voters.shape[::-1], np.float32)
    for first in range(0, voters.shape[0], _GENES_AT_ONCE):
        block = slice(first, first + _GENES_AT_ONCE)
        cosines = profiles @ space.directions[block].T
        even, odd = np.zeros((2, len(shares), cosines.shape[1]), np.float32)
        tally(cosines, starts, rows, voters.data, even, odd)
        votes[:, block] = support(*standardised(even.T, odd.T, sums, space.background[block]), shares).T
    return votes


def _near_votes(space: Space, strengths: csc_array) -> Floats:
    """The excess of binding among each gene's neighbours, of which the k-th counts 1 / (k + 1), either way round."""
    neighbours = space.neighbours
    genes, places = np.nonzero(neighbours >= 0)
    closeness = 1 / np.arange(2, NEIGHBOURS + 2, dtype=np.float32)
    graph = csr_array((closeness[places], (genes, neighbours[genes, places])), shape=(len(neighbours),) * 2)
    bound = strengths.astype(np.float32).toarray(order="C")
    return np.asarray(((graph + graph.T) @ (bound - np.outer(space.popularity, bound.mean(axis=0)))).T)


def _correlations(scores: Floats, voters: csc_array) -> Floats:
    """The cosine of each gene with the weighted sum of the other voters' profiles."""
    unit_rows = directions(scores, 1)
    sums, own = voters.T @ unit_rows, voters.T.toarray()
    products = sums @ unit_rows.T
    lengths = (sums**2).sum(axis=1, keepdims=True) - 2 * own * products + own**2
    return np.asarray(((products - own) / np.sqrt(lengths.clip(1e-4))).clip(-1, 1))
