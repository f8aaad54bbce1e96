import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare
from sklearn.cluster import KMeans

from dasknet.mlsvr.regulators import stopping
from dasknet.mlsvr.regulators.levels import cluster
from dasknet.mlsvr.regulators.permutation import OBSERVED, draw
from dasknet.mlsvr.regulators.strata import regulator_of


def drawn(regulator, replicate):
    genes = np.empty(len(regulator.genes), np.int32)
    draw(regulator, replicate, genes, np.empty_like(genes))
    return genes


@given(st.integers(0, 10**6), st.integers(1, 50), st.integers(1, 6))
def test_binding_moves_to_distinct_genes_of_the_same_strata(seed, bound, count):
    generator = np.random.default_rng(seed)
    strata, genes = generator.integers(0, count, 50), generator.choice(50, bound, replace=False)
    regulator = regulator_of(genes, genes.astype(np.float32), strata, seed)
    first = drawn(regulator, 5)
    assert len(set(first)) == bound
    assert (strata[first] == strata[regulator.genes]).all()
    assert (drawn(regulator, OBSERVED) == regulator.weights).all()
    assert (drawn(regulator, 5) == first).all()


def test_every_pair_of_genes_is_as_likely():
    regulator = regulator_of(np.array([0, 1]), np.ones(2, np.float32), np.zeros(6, int), 11)
    pairs = np.array([drawn(regulator, replicate) for replicate in range(6000)])
    counts = np.bincount(6 * pairs[:, 0] + pairs[:, 1], minlength=36).reshape(6, 6)
    assert chisquare(counts[~np.eye(6, dtype=bool)]).pvalue > 0.01


def test_clusters_are_as_tight_as_scikit_learns():
    points = np.random.default_rng(0).normal(size=(1500, 8)).astype(np.float32)
    labels = cluster(points, 40, np.random.default_rng(1))
    inertia = sum(np.square(points[labels == k] - points[labels == k].mean(axis=0)).sum() for k in set(labels))
    assert inertia < 1.03 * KMeans(40, random_state=0).fit(points).inertia_


def test_a_map_puts_like_genes_in_neighbouring_nodes():
    points = np.linspace(0, 1, 400, dtype=np.float32)[:, None]
    labels = cluster(points, 8, np.random.default_rng(0), radius=2)
    assert abs(np.corrcoef(points[:, 0], labels)[0, 1]) > 0.98


def test_stopping_early_keeps_p_values_valid():
    generator = np.random.default_rng(0)
    p, made = [], []
    for observed in generator.random(3000):
        values = stopping.sequential(lambda _, count: generator.random((count, 1)), observed, 1000, 100, 50)
        p.append(stopping.p_values((values >= observed).sum(), len(values)))
        made.append(len(values))
    for level in (0.01, 0.05, 0.2):
        assert np.mean(np.array(p) <= level) < level + 2.5 * np.sqrt(level / 3000)
    assert np.mean(made) < 300
