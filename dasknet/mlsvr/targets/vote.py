"""The neighbour vote: a regulator's bound genes vote for the genes that are expressed like them.

A gene's own binding takes no part in its votes, so the votes of bound genes test the prior as hidden data would.
Voters are weighed and votes completed for some regulators at a time, but votes are counted for some genes at a time:
a gene's cosines with the voters then serve every regulator.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, csr_array

from dasknet.mlsvr.regulators.svr import padded
from dasknet.mlsvr.targets.ballots import reweigh, standardised, support, tally, weight_terms
from dasknet.mlsvr.targets.similarity import NEIGHBOURS, Space, directions, gene_space, response
from dasknet.numerics.arrays import Floats, Integers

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


class Voters(NamedTuple):
    """The voters of some regulators, one regulator after another. Those of two blocks join field by field."""

    genes: Integers
    weights: Floats
    supports: Floats
    """Each voter's own votes, counted with weights in which it had no say."""
    sizes: Integers
    """Regulators: the number of voters."""
    sums: Floats
    """Regulators x 4: the sums of their `weight_terms`."""
    shares: Floats
    """Regulators: how much a mirror image of the regulon's profile counts."""

    def matrix(self, genes: int) -> csc_array:
        """The weights, as genes x regulators."""
        starts = np.append(0, np.cumsum(self.sizes))
        return csc_array((self.weights, self.genes, starts), shape=(genes, len(self.sizes)))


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


def neighbour_vote(
    scores: Floats, popularity: Floats, sites: csc_array, own_genes: Integers, power: float, opposing: float
) -> Votes:
    """Every gene's votes for each regulator of `sites` (genes x regulators), in one step from `scores` = U s."""
    space, neighbours = gene_space(scores, popularity, power)
    voters = weighed_voters(space, sites, own_genes, opposing)
    counted = Electorate(space, voters).count(slice(0, len(scores)))
    return Neighbourhoods(scores, popularity, neighbours).complete(sites, voters, counted)


def _negative_shares(sites: csc_array) -> Floats:
    return np.asarray((sites < 0).sum(axis=0) / sites.count_nonzero(axis=0).clip(1))


def _orientations(sites: csc_array) -> Floats:
    return np.where(_negative_shares(sites) > 0.5, -1, 1).astype(np.float32)


def _ballots(sites: csc_array) -> csc_array:
    """The sites' first weights: 1 on average, and mostly positive."""
    ballots = sites.sign() * abs(sites).sqrt()
    scales = _orientations(sites) * sites.count_nonzero(axis=0) / (abs(ballots).sum(axis=0) + 1e-20)
    return csc_array(ballots * scales)


def weighed_voters(space: Space, sites: csc_array, own_genes: Integers, opposing: float) -> Voters:
    """The voters for each regulator of `sites`, weighed by their support from each other.

    `own_genes` gives the gene that encodes each regulator, or -1. `opposing` says how much a mirror image of the
    regulon's profile counts, from 0 to 1; it is raised for regulators whose sites have both signs.
    """
    negative, ballots = _negative_shares(sites), _ballots(sites)
    shares = (2 * np.sqrt(np.minimum(negative, 1 - negative))).clip(opposing, 1).astype(np.float32)
    rounds = ROUNDS * (space.directions.shape[1] >= _LEAST_COMPONENTS)
    each = []
    for regulator, share in enumerate(shares):
        genes, start = _voters(ballots, regulator, own_genes[regulator], space.responses)
        profiles = space.directions[genes]
        weights, supports = reweigh(profiles @ profiles.T, space.background[genes], start, share, rounds)
        each.append((genes, weights, supports, [len(genes)], [weight_terms(weights).sum(axis=1)], [share]))
    return Voters(*map(np.concatenate, zip(*each, strict=True)))


def _voters(ballots: csc_array, regulator: int, own_gene: int, responses: Floats) -> tuple[Integers, Floats]:
    """The most strongly bound genes, and the regulator's own, whose mRNA sometimes follows its activity."""
    span = slice(ballots.indptr[regulator], ballots.indptr[regulator + 1])
    genes, weights = ballots.indices[span], ballots.data[span]
    kept = np.lexsort((-responses[genes], -np.abs(weights)))[:MOST_VOTERS]
    genes, weights = genes[kept], weights[kept]
    if own_gene >= 0 and own_gene not in genes:
        genes, weights = np.append(genes, own_gene), np.append(weights, 1)
    return genes.astype(np.int32), weights.astype(np.float32)


class Electorate:
    """All the voters, laid out for counting."""

    def __init__(self, space: Space, voters: Voters) -> None:
        weights = csr_array(voters.matrix(len(space.directions)))
        is_voter = np.diff(weights.indptr) > 0
        self._cast = np.append(0, weights.indptr[1:][is_voter]), weights.indices, weights.data
        self._profiles = space.directions if is_voter.all() else space.directions[is_voter]
        self._space, self._sums, self._shares = space, voters.sums.T, voters.shares

    def count(self, genes: slice) -> Floats:
        """Regulators x these genes. A few are tallied at a time, so that no genes x genes matrix is ever held."""
        unit_rows, background = self._space.directions[genes], self._space.background[genes]
        votes = np.empty((len(self._shares), len(unit_rows)), np.float32)
        heights = len(self._profiles), len(votes), len(votes)
        cosines, even, odd = (padded(np.zeros((height, _GENES_AT_ONCE), np.float32)) for height in heights)
        for first in range(0, len(unit_rows), _GENES_AT_ONCE):
            block = slice(first, first + _GENES_AT_ONCE)
            width = len(unit_rows[block])
            np.matmul(self._profiles, unit_rows[block].T, out=cosines[:, :width])
            even[:] = odd[:] = 0
            tally(cosines, *self._cast, even, odd)
            sides = standardised(even[:, :width].T, odd[:, :width].T, self._sums, background[block])
            votes[:, block] = support(*sides, self._shares).T
        return votes


class Neighbourhoods:
    """What completes the counted votes: each gene's response, its profile and its nearest neighbours."""

    def __init__(self, scores: Floats, popularity: Floats, neighbours: Integers) -> None:
        self.popularity, self._responses, self._profiles = popularity, response(scores), directions(scores, 1)
        genes, places = np.nonzero(neighbours >= 0)
        closeness = 1 / np.arange(2, NEIGHBOURS + 2, dtype=np.float32)
        self._graph = csr_array((closeness[places], (genes, neighbours[genes, places])), shape=(len(neighbours),) * 2)

    def complete(self, sites: csc_array, voters: Voters, counted: Floats) -> Votes:
        """From the `counted` votes (regulators x genes) for the regulators of `sites`."""
        votes = counted + 1  # The 1 ranks genes by their response where the votes say nothing, and not by rounding.
        votes[np.repeat(np.arange(len(votes)), voters.sizes), voters.genes] = voters.supports + 1
        votes *= self._responses
        if self._profiles.shape[1] >= _LEAST_COMPONENTS:
            near = self._near_votes(abs(_ballots(sites)))
            votes += near * (NEAR_WEIGHT * votes.std(axis=1) / (near.std(axis=1) + 1e-20))[:, None]
        correlations = _correlations(self._profiles, voters.matrix(sites.shape[0]))
        return Votes(votes, correlations * _orientations(sites)[:, None])

    def _near_votes(self, strengths: csc_array) -> Floats:
        """The excess of binding among each gene's neighbours. The k-th counts 1 / (k + 1), either way round."""
        excess = strengths.astype(np.float32).toarray(order="C")
        excess -= np.outer(self.popularity, excess.mean(axis=0))
        return np.asarray((self._graph @ excess + self._graph.T @ excess).T)


def _correlations(profiles: Floats, voters: csc_array) -> Floats:
    """The cosine of each gene with the weighted sum of the other voters' profiles."""
    sums, own = voters.T @ profiles, voters.T.toarray()
    products = sums @ profiles.T
    lengths = (sums**2).sum(axis=1, keepdims=True) - 2 * own * products + own**2
    return np.asarray(((products - own) / np.sqrt(lengths.clip(1e-4))).clip(-1, 1))
