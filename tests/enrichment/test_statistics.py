import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

from dasknet.enrichment.hypergeometric import upper_tail
from dasknet.enrichment.ontology import propagate


@given(st.sampled_from([1, 7, 300, 20_000]), st.floats(0, 1), st.floats(0, 1))
def test_the_tail_equals_scipy_at_every_overlap(total, marked, drawn):
    marked, drawn = round(marked * total), round(drawn * total)
    overlaps = np.unique(np.linspace(0, min(marked, drawn), 60).astype(int))
    expected = stats.hypergeom.sf(overlaps - 1, total, marked, drawn)
    np.testing.assert_allclose(upper_tail(overlaps, marked, drawn, total), expected, rtol=1e-8, atol=1e-300)


@given(st.integers(0, 2**32))
def test_propagation_reaches_every_ancestor_even_with_cycles(seed):
    random = np.random.default_rng(seed)
    parents, members = random.random((25, 25)) < 0.05, random.random((6, 25)) < 0.1
    graph = nx.DiGraph(parents)
    found = propagate(sparse.csr_array(members), sparse.csr_array(parents)).toarray()
    for direct, reached in zip(members, found, strict=True):
        terms = set(np.flatnonzero(direct))
        assert set(np.flatnonzero(reached)) == terms.union(*(nx.descendants(graph, term) for term in terms))
