"""MATCH written down from its definition, to test the scanner against."""

import numpy as np

CODES = {letter: code for code, letter in enumerate("ACGT")}


def similarity(weights, word):
    low, high = weights.min(axis=1).sum(), weights.max(axis=1).sum()
    return (weights[np.arange(len(word)), word].sum() - low) / (high - low)


def match_sites(sequence, frequencies, lowest):
    """{(start, strand): (matrix similarity, core similarity)} for the sites of at least `lowest`."""
    information = np.array([sum(f * np.log(4 * f) for f in position if f) for position in frequencies])
    weights, width = information[:, None] * frequencies, len(frequencies)
    first = max(range(max(width - 4, 1)), key=lambda start: round(information[start : start + 5].sum(), 7))
    core, sites = slice(first, first + 5), {}
    codes = np.array([CODES.get(letter, -1) for letter in sequence.upper()], int)
    for start in range(len(codes) - width + 1):
        word = codes[start : start + width]
        if word.min() >= 0:
            for strand, read in (("+", word), ("-", 3 - word[::-1])):
                if (whole := similarity(weights, read)) >= lowest:
                    sites[start, strand] = whole, similarity(weights[core], read[core])
    return sites


def assert_same_sites(found, sequence, frequencies, cutoff):
    """The scanner rounds weights to 1/20,000 of their range, so a site that near the cut-off may go either way."""
    margin = len(frequencies) / 20_000
    expected = match_sites(sequence, frequencies, cutoff - margin)
    assert {site for site, (whole, _) in expected.items() if whole >= min(cutoff + margin, 1 - 1e-9)} <= found.keys()
    assert found.keys() <= expected.keys()
    for site, similarities in found.items():
        assert np.allclose(similarities, expected[site], atol=2e-3)
