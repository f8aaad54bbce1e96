import numpy as np
import pandas as pd
import pytest

from dasknet.network.course.replicates import noise_prior, profiles
from dasknet.readers.expression.samples import read_samples
from dasknet.sources.source import Source


def profile(values, **columns):
    names = [f"s{k}" for k in range(np.shape(values)[1])]
    sheet = Source("sheet", frame=pd.DataFrame({"sample": names, **columns}))
    return profiles(pd.DataFrame(values, columns=names), read_samples(sheet, names))


def test_times_are_sorted_by_value_and_gaps_interpolated():
    found = profile([[4, 1, np.nan, 0, 6], [1, 1, 2, 0, 1]], time=["2h", "30min", "1h", "0", "120min"])
    assert found.points.time.tolist() == [0, 30, 60, 120]
    assert found.means[0] == pytest.approx([0, 1, 1 + 4 / 3, 5])


def test_batch_offsets_are_removed_even_when_unbalanced():
    found = profile([[0, 1, 2, 11, 12], [0, 0, 1, 5, 6]], time=[0, 1, 2, 1, 2], batch=list("aaabb"))
    assert found.points.from_start(found.means) == pytest.approx(np.array([[0, 1, 2], [0, 0, 1]]))


def test_matched_controls_take_out_drift():
    sheet = {"time": [0, 1, 2, 1, 2], "condition": list("vvvee"), "control": ["yes"] * 3 + ["no"] * 2}
    found = profile([[5, 6, 7, 6, 7], [5, 6, 7, 8, 9]], **sheet)
    assert found.points.course.tolist() == [0, 0, 0]
    assert found.means == pytest.approx(np.array([[5, 5, 5], [5, 7, 7]]))


def test_a_noisy_sample_counts_less():
    values = np.random.default_rng(0).normal(size=(1000, 9)) * [1, 1, 1, 1, 1, 1, 1, 1, 5]
    assert profile(values, time=np.repeat([0, 1, 2], 3)).points.weight[2] < 1


def test_noise_prior_recovers_its_parameters():
    random = np.random.default_rng(0)
    level = random.uniform(0, 1, 8000)
    squares = (1 + level) * 8 / random.chisquare(8, 8000) * random.chisquare(6, 8000)
    scale, df = noise_prior(squares, np.full(8000, 6.0), level)
    assert df == pytest.approx(8, rel=0.15)
    assert scale == pytest.approx(1 + level, rel=0.15)
