import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from dasknet.peaks.consensus import find_consensus
from dasknet.peaks.depth import relative_depths


def peaks(*rows):
    frame = pd.DataFrame(rows, columns=["chrom", "start", "end", "score"])
    return frame.assign(summit=frame["start"] + 1)


def test_half_the_replicates_of_one_time_must_agree():
    everywhere, late, stray = ("chr2", 0, 10, 2.0), ("chr10", 50, 60, 3.0), ("chr2", 10, 20, 9.0)
    samples = {"a": peaks(everywhere, stray), "b": peaks(everywhere), "c": peaks(everywhere), "d": peaks(late)}
    groups = {"a": 0, "b": 0, "c": 0, "d": 45}
    regions, scores = find_consensus(samples, groups, ["chr2", "chr10"], None)
    assert list(regions["peak"]) == ["chr2:0-10", "chr10:50-60"]
    np.testing.assert_array_equal(scores, [[2, 2, 2, 0], [0, 0, 0, 3]])
    assert len(find_consensus(samples, groups, ["chr2", "chr10"], 1)[0]) == 3


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(0, 80), st.integers(2, 15)), min_size=2, max_size=12))
def test_regions_cover_exactly_the_peaks(spans):
    rows = [("1", start, start + length, 1.0) for start, length in spans]
    regions, _ = find_consensus({"a": peaks(*rows[::2]), "b": peaks(*rows[1::2])}, {"a": 0, "b": 1}, ["1"], None)
    covered = [base for start, end in zip(regions["start"], regions["end"], strict=True) for base in range(start, end)]
    assert covered == sorted({base for start, length in spans for base in range(start, start + length)})
    assert regions["summit"].between(regions["start"], regions["end"]).all()


def test_depth_is_not_mistaken_for_a_rise_at_most_peaks():
    random = np.random.default_rng(0)
    binding = np.where(random.random((3000, 1)) < 0.2, 1, [0.2, 1, 1, 1]) * random.lognormal(4, 0.5, (3000, 1))
    depths = np.array([1, 1, 0.25, 2])
    found = relative_depths(random.poisson(binding * depths), np.array([True, False, False, False]))
    np.testing.assert_allclose(found, depths, rtol=0.1)
