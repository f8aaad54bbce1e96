from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dasknet.peaks import fragments, library, summits
from dasknet.simulate.reads import READ_LENGTH, Chromatin, single_reads

CHROMATIN = Chromatin.planted({"chr1": 5_000_000}, 150)


def singles(share, length):
    reads = single_reads(CHROMATIN.fragments(30_000, share, np.random.default_rng(0), length))
    return np.sort(library.single_keys(*(c.to_numpy() for c in (reads["start"], reads["end"], reads["strand"] == "-"))))


@pytest.mark.parametrize("length", [110, 200, 400])
def test_fragment_length_is_recovered(length):
    found = fragments.estimate_length(*fragments.cross_correlation([singles(0.15, length)]), READ_LENGTH)
    assert found == pytest.approx(length, rel=0.08)


def test_a_control_with_a_phantom_peak_gives_no_length():
    keys = singles(0, 200)
    phantom = keys[keys % 2 == 0][::5] + np.uint32(2 * (READ_LENGTH - 1) + 1)
    for reads in (keys, np.sort(np.concatenate([keys, phantom]))):
        assert fragments.estimate_length(*fragments.cross_correlation([reads]), READ_LENGTH) is None


@pytest.mark.parametrize("assumed_length", [120, 200, 300])
def test_summits_find_sites_even_from_a_wrong_length(assumed_length):
    ends = library.Reads(singles(0.2, 200).astype(np.int64), np.zeros(0, np.int64)).ends()
    peaks = summits.PeakEnds(*ends, CHROMATIN.sites - 300, CHROMATIN.sites + 170)
    errors = summits.locate_summits(peaks, summits.learn_profile([peaks], assumed_length)) - CHROMATIN.sites
    assert np.median(np.abs(errors)) <= 7
    assert abs(np.median(errors)) <= 2


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 9)), max_size=40), st.integers(1, 3))
def test_a_buffer_sorts_and_caps_duplicates(reads, most):
    buffer = library.Collector().singles
    for part in np.array_split(np.array(reads, np.int32).reshape(-1, 2), 3):
        buffer.add(part[:, 0], part[:, 1].astype(np.uint32))
    keys, offsets = buffer.deduplicated([0, 1, 2], most)
    expected = [read for read, count in sorted(Counter(reads).items()) for _ in range(min(count, most))]
    assert list(zip(np.repeat([0, 1, 2], np.diff(offsets)), keys, strict=True)) == expected
