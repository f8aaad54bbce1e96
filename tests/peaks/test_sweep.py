import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logsumexp

from dasknet.peaks import coverage, optimum, sweep
from dasknet.peaks.background import Background, Track, local_rates
from dasknet.peaks.calling import call_regions, log_q_values
from dasknet.peaks.negative_binomial import NegativeBinomial

BOUNDS = optimum.Bounds(0.05, (100, 500), (0, 1))


def track(counts):
    totals = coverage.running_totals(counts)
    return Track(totals, *local_rates(totals))


def test_noise_is_the_negative_binomial():
    noise, counts = (
        NegativeBinomial(np.array([0.3, 4, 90]), np.array([6.25, 25, 300])),
        np.array([[1, 5, 100], [40, 60, 400]]),
    )
    reference = stats.nbinom(noise.shape, noise.shape / (noise.shape + noise.mean))
    np.testing.assert_allclose(noise.log_exactly(counts), reference.logpmf(counts))
    np.testing.assert_allclose(noise.at_least(counts), reference.sf(counts - 1))
    np.testing.assert_allclose(noise.log_p(counts), -np.log10(reference.sf(counts - 1)))
    np.testing.assert_array_equal(noise.least_count(noise.deviance(counts)), counts)
    for count in (150, 700, 2000, 600_000):
        tail = logsumexp(reference.logpmf(count + np.arange(200)[:, None]), axis=0)
        np.testing.assert_allclose(noise.log_p(count), -tail / np.log(10), rtol=1e-5)


def test_thresholds_are_percentiles_of_non_empty_bins():
    counts = np.random.default_rng(0).negative_binomial(0.3, 0.2, 25_200)
    cutoffs = sweep.thresholds(coverage.count_frequencies(coverage.running_totals(counts)), sweep.PERCENTILES)
    for width, found in zip(coverage.WIDTHS, cutoffs, strict=True):
        bins = counts.reshape(-1, width).sum(axis=1)
        np.testing.assert_array_equal(found, np.quantile(bins[bins > 0], sweep.PERCENTILES, method="inverted_cdf") + 1)


def test_peak_counts_match_a_plain_loop():
    random = np.random.default_rng(1)
    counts = random.poisson(np.repeat([0.2, 1, 0.2], 1000) + 4 * (random.random(3000) < 0.01))
    background, cutoffs = Background(track(counts), None), np.tile([5, 5, 8], (9, 1))
    peaks, _ = sweep.sweep_cells(background, cutoffs, 2)
    for (size, column), found in np.ndenumerate(peaks):
        width, cutoff = coverage.WIDTHS[size], cutoffs[size, column]
        noise = background.noise(width)
        least, deviances = noise.at(0).deviance(cutoff), noise.deviance(np.arange(99)[:, None])
        expected, last = 0, -99
        for start in range(len(counts) - width + 1):
            count, level = counts[start : start + width].sum(), background.tile_levels[(start + width // 2) // 10]
            if deviances[count, level] >= least and count >= 2 * noise.mean[level]:
                expected, last = expected + (start - last >= 10), start
        assert found == expected == len(call_regions(background, width, cutoff, 2))


@pytest.mark.parametrize("shape", [1e9, 10])
def test_expected_false_peaks_bound_those_in_noise(shape):
    random = np.random.default_rng(2)
    rates = np.repeat([0.1, 0.5, 0.1], 100_000) * np.repeat(random.gamma(shape, 1 / shape, 30_000), 10)
    chip = track(random.poisson(rates))
    cutoffs = sweep.thresholds(coverage.count_frequencies(chip.totals), np.array([0.7, 0.8, 0.9, 0.95]))
    peaks, false = sweep.sweep_cells(Background(chip, None), cutoffs, 2)
    assert (peaks <= false + 3 * np.sqrt(false) + 1).all()
    assert peaks.sum() > false.sum() / 10
    assert chip.genome.variation == pytest.approx(shape**-0.5, abs=0.12)


def test_a_tower_in_the_control_is_no_peak():
    chip, control = np.random.default_rng(3).poisson(0.1, (2, 20_000))
    chip[[5000, 9000]], control[9000] = 60, 60
    assert len(call_regions(Background(track(chip), None), 2, 9, 2)) == 2
    assert list(call_regions(Background(track(chip), track(control)), 2, 9, 2)["last"]) == [250_050]


def test_the_rate_leaves_out_gaps_and_peaks():
    counts = np.random.default_rng(4).poisson(0.1, 200_000)
    counts[:80_000], counts[100_000::500] = 0, 80
    assert track(counts).genome.rate == pytest.approx(1, rel=0.03)


def test_q_values_are_benjamini_hochberg():
    p = np.array([1e-9, 1e-4, 1.1e-4, 1e-6])
    expected = stats.false_discovery_control(np.concatenate([p, np.ones(96)]))[:4]
    np.testing.assert_allclose(10 ** -log_q_values(-np.log10(p), 100, 1), expected)


def test_the_optimum_of_a_real_sweep_is_searched_in_every_cell(data):
    belt = pd.read_csv(data / "er/belt_sweep_SRR015350.tsv", sep="\t")
    cells = belt.iloc[:, :3].set_axis(["bin_size", "percentile", "n_peaks"], axis=1)
    cells["fdr"] = belt["FDR"].str.rstrip("%").astype(float) / 100
    bounds = optimum.Bounds(cells["fdr"].median(), (150, 500), (0.5, 1))
    table, best = optimum.choose(cells, bounds)
    assert best["n_peaks"] == cells.query("fdr <= @bounds.fdr and bin_size >= 150")["n_peaks"].max()
    assert (len(table), table["chosen"].sum()) == (153, 1)


def test_track_rate_counts_detours():
    cells = pd.DataFrame({"bin_size": [100, 150, 100], "percentile": [0.999, 0.999, 0.996], "n_peaks": [1, 2, 3]})
    rates = optimum.track_rates(cells.assign(fdr=[0, 0.02, 0.04]), BOUNDS)["track_rate"]
    assert list(rates[:2]) == [1, pytest.approx(1 / 3)]


@pytest.mark.parametrize(("fdr", "expected"), [(0.01, sweep.LOOSER), (0.5, sweep.STRICTER), ([0.5] * 9 + [0] * 8, [])])
def test_the_grid_grows_past_the_edge_that_holds_the_optimum(fdr, expected):
    cells = pd.DataFrame({"bin_size": 100, "percentile": sweep.PERCENTILES, "n_peaks": range(17, 0, -1), "fdr": fdr})
    np.testing.assert_array_equal(optimum.extension(cells, BOUNDS), expected)
