import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csc_array

from dasknet.mlsvr.components.decomposition import components
from dasknet.mlsvr.targets import counting
from dasknet.mlsvr.targets.probabilities import rank_genes
from dasknet.mlsvr.targets.similarity import NEIGHBOURS, gene_space, propensity
from dasknet.mlsvr.targets.vote import VoteCounter, Voters, binding_sites, neighbour_vote


def clustered(genes, samples, seed=0):
    """Genes that share a few strong factors, as real ones do."""
    rng = np.random.default_rng(seed)
    loadings = rng.normal(size=(genes, 6)) * (rng.random((genes, 6)) < 0.2)
    return components(loadings @ rng.normal(size=(6, samples)) + 0.5 * rng.normal(size=(genes, samples))).scores


def space_of(scores):
    return gene_space(scores, np.ones(len(scores), np.float32), 0.5)[0]


def cosines_of(space):
    cosines = space.unit_profiles.astype(float) @ space.unit_profiles.T
    np.fill_diagonal(cosines, 0)
    return cosines


@given(st.integers(2, 300), st.integers(1, 12), st.integers(0, 99))
def test_background_and_neighbours_are_those_of_the_whole_matrix_of_cosines(genes, samples, seed):
    weights = np.random.default_rng(seed).uniform(0.5, 2, genes).astype(np.float32)
    space, neighbours = gene_space(clustered(genes, samples, seed), weights / weights.mean(), 0.5)
    cosines = cosines_of(space)
    parts = [np.maximum(sign * cosines, 0) ** power for power in (2, 4) for sign in (1, -1)]
    expected = np.column_stack([part @ weights / (weights.sum() - weights) for part in parts])
    np.testing.assert_allclose(space.background, expected, atol=1e-4)
    found = np.where(neighbours < 0, 0, np.take_along_axis(cosines, neighbours, 1))
    np.testing.assert_allclose(found[:, :genes], -np.sort(-cosines.clip(0))[:, :NEIGHBOURS], atol=1e-5)


def test_votes_are_the_standardised_sums_of_the_definition():
    rng = np.random.default_rng(0)
    space = space_of(clustered(150, 10))
    weights = (rng.normal(size=(150, 2)) * (rng.random((150, 2)) < 0.2)).astype(np.float32)
    cast, sums = csc_array(weights), counting.weight_terms(weights).sum(axis=1).T
    voters = Voters(cast.indices, cast.data, cast.data, np.diff(cast.indptr), sums, np.array([0, 0.8], np.float32))
    votes = VoteCounter(space, voters).count(slice(0, 150))
    cosines = cosines_of(space)

    def side(gene, voters):
        drawn = np.maximum(np.outer(np.sign(voters), np.delete(cosines[gene], gene)), 0) ** 2
        cast = np.maximum(np.sign(voters) * cosines[gene], 0) ** 2
        return np.abs(voters) @ (cast - drawn.mean(axis=1)) / np.sqrt(voters**2 @ drawn.var(axis=1))

    for gene in np.flatnonzero(~weights.any(axis=1))[::10]:
        expected = side(gene, weights[:, 0]), max(side(gene, weights[:, 1]), 0.8 * side(gene, -weights[:, 1]))
        assert votes[:, gene] == pytest.approx(expected, abs=1e-3)


def test_a_voters_support_does_not_depend_on_its_own_weight():
    space = space_of(clustered(200, 10))
    profiles, background = space.unit_profiles[: counting.FOLDS], space.background[: counting.FOLDS]

    def support(first_weight):
        start = np.append(first_weight, np.ones(counting.FOLDS - 1)).astype(np.float32)
        return counting.reweight(profiles @ profiles.T, background, start, np.float32(0.8), 2)[1]

    assert support(1)[0] == pytest.approx(support(-5)[0], abs=1e-3)
    assert support(1)[1:] != pytest.approx(support(-5)[1:], abs=1e-3)


@pytest.mark.parametrize(("samples", "opposing"), [(1, 0.8), (3, 0.8), (6, 0), (30, 0.8)])
def test_randomly_bound_genes_rank_like_any_others(samples, opposing):
    is_bound = np.random.default_rng(1).random((800, 60)) < 0.25
    sites, popular = csc_array(is_bound, dtype=np.float32), np.ones(800, np.float32)
    votes = neighbour_vote(clustered(800, samples), popular, sites, np.full(60, -1), 0.5, opposing).votes
    assert np.mean(rank_genes(votes)[is_bound.T] / 800) == pytest.approx(0.5, abs=0.012)


def test_propensity_is_believed_only_where_regulators_share_genes_beyond_chance():
    rng = np.random.default_rng(0)
    appeal = rng.gamma(1, size=(2000, 1))
    assert propensity(csc_array(rng.random((2000, 200)) < 0.05)).std() < 0.05
    assert propensity(csc_array(rng.random((2000, 1)) < 0.05)).std() < 0.01
    assert np.corrcoef(propensity(csc_array(rng.random((2000, 200)) < 0.05 * appeal)), appeal[:, 0])[0, 1] > 0.9


def test_a_strength_for_every_gene_keeps_its_stronger_half():
    binding = np.column_stack([np.arange(1, 11), np.arange(10) < 8, np.arange(10) % 5 == 0])
    assert binding_sites(csc_array(binding)).count_nonzero(axis=0).tolist() == [5, 8, 2]
