from itertools import product

import lightmotif
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dasknet.motifs import scanner
from dasknet.motifs.matrices import background, prepare, weights
from dasknet.motifs.scanner import Scanner, strengths
from dasknet.simulate.genome import LETTERS, random_bases, random_motif
from tests.motifs.reference import assert_same_sites


def text(bases):
    return LETTERS[bases].tobytes().decode()


def scanned(matrices, regions):
    """{(region, motif, start, strand): similarities}"""
    offsets = np.cumsum([0, *map(len, regions)])
    tiles = Scanner(matrices).sites(np.concatenate(regions), offsets)
    sites = [site for tile in tiles for site in zip(*(column.tolist() for column in tile), strict=True)]
    found = {(region, motif, start, "+-"[minus]): scores for region, start, motif, minus, *scores in sites}
    assert len(found) == len(sites)
    return found


def sequence_with_sites(rng, motifs, length):
    """Near-best words of the motifs on both strands, up to the very ends, and a few N."""
    words = [np.argmax(motif + rng.uniform(0, 0.8, motif.shape), axis=1) for motif in motifs]
    words = [3 - word[::-1] if rng.random() < 0.5 else word for word in words]
    bases = np.concatenate([words[0], random_bases(rng, length), *words[1:], words[0]]).astype(np.uint8)
    bases[rng.random(len(bases)) < 0.01] = 4
    return bases


@settings(max_examples=15)
@given(st.lists(st.integers(4, 35), min_size=1, max_size=4), st.sampled_from([1e-2, 1e-4]), st.integers(0, 10**6))
def test_sites_are_those_of_the_definition(widths, p_value, seed):
    rng = np.random.default_rng(seed)
    motifs = [random_motif(rng, width) for width in widths]
    whole = sequence_with_sites(rng, motifs, 150)
    regions = [whole, *np.split(whole, np.sort(rng.integers(0, len(whole), 3))), whole[:0]]
    matrices = prepare(motifs, "match", 0.4, p_value)
    found = scanned(matrices, regions)
    for (r, region), (m, motif) in product(enumerate(regions), enumerate(motifs)):
        sites = {key[2:]: scores for key, scores in found.items() if key[:2] == (r, m)}
        assert_same_sites(sites, text(region), motif, matrices.cutoffs[m])


def test_the_filter_loses_no_site_across_lanes_and_tiles(monkeypatch):
    monkeypatch.setattr(scanner, "TILE_BASES", 300)
    rng = np.random.default_rng(1)
    motifs = [random_motif(rng, width) for width in [*range(4, 36)] * 3]
    regions = [sequence_with_sites(rng, motifs[i::8], 200) for i in range(8)]
    matrices = prepare(motifs, "match", 0.5, 5e-3)
    expected = set()
    for (r, region), (m, width) in product(enumerate(regions), enumerate(matrices.widths)):
        words = np.lib.stride_tricks.sliding_window_view(region, width).astype(int)
        for strand, read in (("+", words), ("-", 3 - words[:, ::-1])):
            is_hit = matrices.losses[m, np.arange(width), read % 4].sum(axis=1) <= matrices.allowed[m]
            expected |= {(r, m, start, strand) for start in np.flatnonzero(is_hit & (words.max(axis=1) < 4))}
    assert len(expected) > 1000
    assert scanned(matrices, regions).keys() == expected


def test_a_palindrome_is_a_site_on_both_strands():
    e_box = np.eye(4)[[1, 0, 1, 2, 3, 2]]
    bases = np.array([0, 0, 1, 0, 1, 2, 3, 2, 0], np.uint8)
    (sites,) = Scanner(prepare([e_box], "match", 0.5, 1e-4)).sites(bases, np.array([0, 9]))
    assert (sites.start.tolist(), sites.reverse.tolist()) == ([2, 2], [False, True])
    assert [column.tolist() for column in strengths(sites, 1)] == [[0], [0], [2]]


@pytest.mark.parametrize("score", ["match", "log-odds"])
@pytest.mark.parametrize(("width", "gc", "p_value"), [(8, 0.5, 1e-3), (8, 0.3, 1e-4), (5, 0.6, 1e-2), (5, 0.5, 1e-4)])
def test_p_values_are_those_of_all_words(score, width, gc, p_value):
    matrices = prepare([random_motif(np.random.default_rng(width), width)], score, gc, p_value)
    words = np.indices([4] * width).reshape(width, -1).T
    loss, chance = matrices.losses[0, np.arange(width), words].sum(axis=1), background(gc)[words].prod(axis=1)
    allowed = matrices.allowed[0]
    assert matrices.p_values[0] == pytest.approx(chance[loss <= allowed].sum())
    assert matrices.p_values[0] <= p_value or allowed == 0
    assert chance[loss <= loss[loss > allowed].min()].sum() > p_value


def test_log_odds_sites_are_those_of_lightmotif():
    rng = np.random.default_rng(2)
    motifs = [random_motif(rng, width) for width in (6, 9, 12, 19, 30)]
    bases = sequence_with_sites(rng, motifs, 100_000)
    matrices = prepare(motifs, "log-odds", 0.42, 3e-4)
    found = scanned(matrices, [bases])
    striped = lightmotif.stripe(text(bases))
    for m, motif in enumerate(motifs):
        scores = weights(motif, "log-odds", 0.42)
        low, high = scores.min(axis=1).sum(), scores.max(axis=1).sum()
        for strand, matrix in (("+", scores), ("-", scores[::-1, ::-1])):
            peer = lightmotif.ScoringMatrix(dict(zip("ACGTN", [*matrix.T.tolist(), [-1e3] * len(motif)], strict=True)))
            similarity = (np.array(list(peer.calculate(striped))) - low) / (high - low)
            ours = {key[2]: value[0] for key, value in found.items() if key[1::2] == (m, strand)}
            assert len(ours) > 10
            assert np.allclose(list(ours.values()), similarity[list(ours)], atol=5e-4)
            assert set(np.flatnonzero(similarity >= matrices.cutoffs[m] + 5e-4)) <= ours.keys()
            assert min(similarity[list(ours)]) >= matrices.cutoffs[m] - 5e-4
