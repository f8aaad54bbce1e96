"""The neighbour vote: a regulator's bound genes vote for the genes that are expressed like them.

A gene's own binding takes no part in its votes, so the votes of bound genes test the prior as hidden data would.
Voters are weighted and votes completed for some regulators at a time, but votes are counted for some genes at a time:
a gene's cosines with the voters then serve every regulator.
"""

from collections.abc import Iterable
from typing import Annotated, Any, NamedTuple

import numpy as np
from scipy.sparse import csc_array, csr_array

from dasknet.mlsvr.targets.counting import accumulate, reweight, standardised, support, weight_terms
from dasknet.mlsvr.targets.similarity import NEIGHBOURS, GeneSpace, gene_space, response, unit_profiles
from dasknet.numerics.arrays import Axes, Floats, Integers
from dasknet.numerics.simd import padded

# Reweighting takes time and memory with the square of the voters.
MOST_VOTERS = 2000
# Of reweighting. Each round draws the weight further towards one tight group of the voters.
ROUNDS = 2
# The weight of a gene's nearest neighbours beside the whole regulon. They find a regulon's small parts, as operons.
NEAR_WEIGHT = 0.3
# With fewer components than this, most genes have many exact twins, and being like a voter is no support.
_LEAST_COMPONENTS = 4
# Their cosines with all voters stay in the cache. It divides `GENE_TILE`.
_GENES_AT_ONCE = 64


class Votes(NamedTuple):
    """Two regulators x genes arrays: the votes, and each gene's correlation with the voters' mean profile."""

    votes: Annotated[Floats, Axes("regulator", "gene")]
    correlations: Annotated[Floats, Axes("regulator", "gene")]


class Voters(NamedTuple):
    """The voters of some regulators, one regulator after another."""

    genes: Annotated[Integers, Axes("voter")]
    weights: Annotated[Floats, Axes("voter")]
    supports: Annotated[Floats, Axes("voter")]
    """Each voter's own votes, cross-validated."""
    sizes: Annotated[Integers, Axes("regulator")]
    """The number of voters."""
    sums: Annotated[Floats, Axes("regulator", "term")]
    """Of their `weight_terms`."""
    opposing: Annotated[Floats, Axes("regulator")]
    """How much a mirror image of the regulon's profile counts."""

    @classmethod
    def joined(cls, blocks: Iterable[tuple[Any, ...]]) -> "Voters":
        return cls(*map(np.concatenate, zip(*blocks, strict=True)))

    def block(self, regulators: slice) -> "Voters":
        own = slice(self.sizes[: regulators.start].sum(), self.sizes[: regulators.stop].sum())
        by_voter = self.genes[own], self.weights[own], self.supports[own]
        return Voters(*by_voter, self.sizes[regulators], self.sums[regulators], self.opposing[regulators])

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
    scores: Floats, propensity: Floats, sites: csc_array, coding_genes: Integers, power: float, opposing: float
) -> Votes:
    """Every gene's votes for each regulator of `sites` (genes x regulators), in one step from `scores` = U s."""
    space, neighbours = gene_space(scores, propensity, power)
    voters = weighted_voters(space, sites, coding_genes, opposing)
    counted = VoteCounter(space, voters).count(slice(0, len(scores)))
    return Neighbourhoods(scores, propensity, neighbours).complete(sites, voters, counted)


def _negative_shares(sites: csc_array) -> Floats:
    return np.asarray((sites < 0).sum(axis=0) / sites.count_nonzero(axis=0).clip(1))


def _orientations(sites: csc_array) -> Floats:
    return np.where(_negative_shares(sites) > 0.5, -1, 1).astype(np.float32)


def _initial_weights(sites: csc_array) -> csc_array:
    """The sites' initial weights: 1 on average, and mostly positive."""
    initial = sites.sign() * abs(sites).sqrt()
    scales = _orientations(sites) * sites.count_nonzero(axis=0) / (abs(initial).sum(axis=0) + 1e-20)
    return csc_array(initial * scales)


def weighted_voters(space: GeneSpace, sites: csc_array, coding_genes: Integers, opposing: float) -> Voters:
    """The voters for each regulator of `sites`, weighted by their support from each other.

    `coding_genes` gives the gene that encodes each regulator, or -1. `opposing` says how much a mirror image of the
    regulon's profile counts, from 0 to 1; it is raised for regulators whose sites have both signs.
    """
    negative, initial = _negative_shares(sites), _initial_weights(sites)
    shares = (2 * np.sqrt(np.minimum(negative, 1 - negative))).clip(opposing, 1).astype(np.float32)
    rounds = ROUNDS * (space.unit_profiles.shape[1] >= _LEAST_COMPONENTS)
    each = []
    for regulator, share in enumerate(shares):
        genes, start = _voters(initial, regulator, coding_genes[regulator], space.responses)
        profiles = space.unit_profiles[genes]
        weights, supports = reweight(profiles @ profiles.T, space.background[genes], start, share, rounds)
        each.append((genes, weights, supports, [len(genes)], [weight_terms(weights).sum(axis=1)], [share]))
    return Voters.joined(each)


def _voters(initial: csc_array, regulator: int, coding_gene: int, responses: Floats) -> tuple[Integers, Floats]:
    """The most strongly bound genes, and the regulator's own, whose mRNA sometimes follows its activity."""
    span = slice(initial.indptr[regulator], initial.indptr[regulator + 1])
    genes, weights = initial.indices[span], initial.data[span]
    kept = np.lexsort((-responses[genes], -np.abs(weights)))[:MOST_VOTERS]
    genes, weights = genes[kept], weights[kept]
    if coding_gene >= 0 and coding_gene not in genes:
        genes, weights = np.append(genes, coding_gene), np.append(weights, 1)
    return genes.astype(np.int32), weights.astype(np.float32)


class VoteCounter:
    """All the voters, laid out for counting."""

    def __init__(self, space: GeneSpace, voters: Voters) -> None:
        weights = csr_array(voters.matrix(len(space.unit_profiles)))
        is_voter = np.diff(weights.indptr) > 0
        self._weights = np.append(0, weights.indptr[1:][is_voter]), weights.indices, weights.data
        self._profiles = space.unit_profiles if is_voter.all() else space.unit_profiles[is_voter]
        self._space, self._sums, self._opposing = space, voters.sums.T, voters.opposing

    def count(self, genes: slice) -> Floats:
        """Regulators x these genes. A few are counted at a time, so that no genes x genes matrix is ever held."""
        profiles, background = self._space.unit_profiles[genes], self._space.background[genes]
        votes = np.empty((len(self._opposing), len(profiles)), np.float32)
        heights = len(self._profiles), len(votes), len(votes)
        cosines, even, odd = (padded(np.zeros((height, _GENES_AT_ONCE), np.float32)) for height in heights)
        for first in range(0, len(profiles), _GENES_AT_ONCE):
            block = slice(first, first + _GENES_AT_ONCE)
            width = len(profiles[block])
            np.matmul(self._profiles, profiles[block].T, out=cosines[:, :width])
            even[:] = odd[:] = 0
            accumulate(cosines, *self._weights, even, odd)
            sides = standardised(even[:, :width].T, odd[:, :width].T, self._sums, background[block])
            votes[:, block] = support(*sides, self._opposing).T
        return votes


class Neighbourhoods:
    """What completes the counted votes: each gene's response, its profile and its nearest neighbours."""

    def __init__(self, scores: Floats, propensity: Floats, neighbours: Integers) -> None:
        self.propensity, self._responses, self._profiles = propensity, response(scores), unit_profiles(scores, 1)
        genes, order = np.nonzero(neighbours >= 0)
        closeness = 1 / np.arange(2, NEIGHBOURS + 2, dtype=np.float32)
        self._graph = csr_array((closeness[order], (genes, neighbours[genes, order])), shape=(len(neighbours),) * 2)

    def complete(self, sites: csc_array, voters: Voters, counted: Floats) -> Votes:
        """From the `counted` votes (regulators x genes) for the regulators of `sites`."""
        votes = (
            counted + 1
        )  # The 1 rank_genes genes by their response where the votes say nothing, and not by rounding.
        votes[np.repeat(np.arange(len(votes)), voters.sizes), voters.genes] = voters.supports + 1
        votes *= self._responses
        if self._profiles.shape[1] >= _LEAST_COMPONENTS:
            near = self._near_votes(abs(_initial_weights(sites)))
            votes += near * (NEAR_WEIGHT * votes.std(axis=1) / (near.std(axis=1) + 1e-20))[:, None]
        correlations = _correlations(self._profiles, voters.matrix(sites.shape[0]))
        return Votes(votes, correlations * _orientations(sites)[:, None])

    def _near_votes(self, strengths: csc_array) -> Floats:
        """The excess of binding among each gene's neighbours. The k-th counts 1 / (k + 1), either way round."""
        excess = strengths.astype(np.float32).toarray(order="C")
        excess -= np.outer(self.propensity, excess.mean(axis=0))
        return np.asarray((self._graph @ excess + self._graph.T @ excess).T)


def _correlations(profiles: Floats, voters: csc_array) -> Floats:
    """The cosine of each gene with the weighted sum of the other voters' profiles."""
    sums, own = voters.T @ profiles, voters.T.toarray()
    products = sums @ profiles.T
    squares = (sums**2).sum(axis=1, keepdims=True) - 2 * own * products + own**2
    return np.asarray(((products - own) / np.sqrt(squares.clip(1e-4))).clip(-1, 1))
