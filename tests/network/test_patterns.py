from collections import Counter
from math import prod

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import pearsonr

from dasknet.network.patterns import structure
from dasknet.network.patterns.core import LARGEST, find_modules
from dasknet.network.patterns.rewiring import KINDS, _count_and_rewire, count_patterns, pattern_significance

NETWORKS = arrays(np.int8, (6, 6), elements=st.sampled_from([0, 0, 1, -1]), fill=st.nothing())
SHAPES = {
    "self-loop": ([(0, 0)], 1),
    "mutual pair": ([(0, 1), (1, 0)], 2),
    "feed-forward loop": ([(0, 1), (1, 2), (0, 2)], 1),
    "bi-fan": ([(0, 2), (0, 3), (1, 2), (1, 3)], 4),
}


def network(size, *edges):
    signs = np.zeros((size, size), np.int8)
    for source, target in edges:
        signs[source, target] = 1
    return signs


@given(NETWORKS)
def test_counts_agree_with_networkx(signs):
    graph, expected = nx.from_numpy_array(signs, create_using=nx.DiGraph), Counter()
    for pattern, (edges, symmetries) in SHAPES.items():
        for match in nx.isomorphism.DiGraphMatcher(graph, nx.DiGraph(edges)).subgraph_monomorphisms_iter():
            hub = {place: node for node, place in match.items()}
            found = [int(signs[hub[a], hub[b]]) for a, b in edges]
            if len(edges) > 2:
                kind = "coherent" if prod(found) > 0 else "incoherent"
            else:
                kind = ("mixed", "activating", "repressing")[np.sign(sum(found))]
            expected[pattern, kind] += 1 / symmetries
    assert count_patterns(signs).tolist() == [expected[kind] for kind in KINDS]


@given(NETWORKS)
def test_rewiring_keeps_degrees_and_each_source_its_signs(signs):
    target, source = (np.ascontiguousarray(axis) for axis in np.nonzero(signs.T))
    rewired, swaps = signs.copy(), np.random.default_rng(0).integers(0, len(source) or 1, (3, len(source), 2), np.int32)
    _count_and_rewire(rewired, source, target, swaps, False, np.zeros((6, 6, 2), np.int32), np.zeros((3, 9), np.int64))
    assert (np.abs(rewired).sum(axis=0) == np.abs(signs).sum(axis=0)).all()
    assert (np.sort(rewired, axis=1) == np.sort(signs, axis=1)).all()
    assert not (rewired.diagonal() != 0)[signs.diagonal() == 0].any()


def test_planted_loops_are_significant_and_chance_ones_are_not():
    random = np.random.default_rng(0)
    loops = network(24, *((k + a, k + b) for k in range(0, 24, 3) for a, b in SHAPES["feed-forward loop"][0]))
    assert pattern_significance(loops, False, random).query("q_value < 0.05")["pattern"].tolist() == [
        "feed-forward loop"
    ]
    chance = [pattern_significance(random.choice([0, 0, 0, 1, -1], (10, 10)), True, random) for _ in range(20)]
    assert (pd.concat(chance)["p_value"] < 0.05).mean() < 0.08


def test_modules_are_the_separate_circuits_around_the_root():
    loop, fan, apart = [(0, 1), (0, 2), (1, 2)], [(0, 4), (0, 5), (3, 4), (3, 5)], [(6, 7), (7, 6)]
    assert find_modules({0.0: network(8, *loop, *fan, *apart)}, 0) == [[0, 1, 2], [0, 3, 4, 5]]


@given(NETWORKS)
def test_every_module_holds_the_root_and_a_pattern(signs):
    for hubs in find_modules({0.0: signs}, 2):
        assert hubs[0] == 2
        assert 1 < len(set(hubs)) == len(hubs) <= LARGEST
        assert count_patterns(signs[np.ix_(hubs, hubs)]).any()


def test_changes_ignore_edges_that_hover():
    rows = [
        (0, "lost", 1, 0.9),
        (0, "flip", 1, 0.9),
        (1, "flip", -1, 0.8),
        (0, "hover", 1, 0.45),
        (1, "hover", 1, 0.55),
    ]
    edges = pd.DataFrame([*rows, (1, "new", 1, 0.7)], columns=["time", "target", "weight", "probability"])
    found = structure.changes(edges.assign(source="a"), np.array([0, 1]), 0.5)
    assert dict(zip(found["target"], found["change"], strict=True)) == {
        "new": "gained",
        "lost": "lost",
        "flip": "flipped",
    }


def test_connectivity_and_snr():
    random = np.random.default_rng(0)
    snr = pd.Series(random.normal(size=30), [f"g{k}" for k in range(30)])
    edges = pd.DataFrame({"time": 0.0, "target": snr.index, "weight": random.uniform(-1, 1, 30)})
    row = structure.connectivity(edges, snr, np.zeros(1)).set_index("threshold").loc[0.5]
    strong = (edges["weight"].abs() >= 0.5).to_numpy()
    assert row["n_edges"] == strong.sum()
    assert row[["snr_correlation", "p_value"]].tolist() == pytest.approx(
        pearsonr(edges["weight"].abs()[strong], snr[strong])
    )
    assert structure.signal_to_noise(np.array([[9.0, 10, 11]])) == pytest.approx([20])
