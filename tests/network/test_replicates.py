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


@pytest.mark.parametrize(("size", "left", "lost"), [(0.15, 0.33, 0.2), (0, 1.05, 0.02)])
def test_an_artefact_that_shows_between_replicates_is_taken_out_and_the_response_is_not(size, left, lost):
    """The samples of the start share an artefact, and the later ones respond to different degrees."""
    random, time = np.random.default_rng(0), np.repeat([0, 1, 2, 3], 3)
    effect, degree = random.normal(0, 3, 4000) * (np.arange(4000) < 400), (time > 0) * random.normal(1, 0.1, 12)
    artefact = np.outer(random.normal(0, size, 4000), random.normal(size=12) + 2 * (time == 0))
    values = random.normal(8, 1, (4000, 1)) + np.outer(effect, degree) + artefact + random.normal(0, 0.05, (4000, 12))
    means = profile(values, time=time).means
    change, raw = means[:, 1:].mean(axis=1) - means[:, 0], values[:, 3:].mean(axis=1) - values[:, :3].mean(axis=1)
    assert change[400:].std() < left * raw[400:].std()
    assert change @ effect / (effect @ effect) == pytest.approx(degree[3:].mean(), rel=lost)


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
