"""The peaks of the chosen cell: their limits and their significance."""

import numpy as np
import pandas as pd
from scipy.special import gammaln, hyp1f1, xlogy

from dasknet.arrays import Array, Flags, Floats, Integers
from dasknet.peaks.background import Background
from dasknet.peaks.coverage import STEP
from dasknet.peaks.sweep import APART, deviance, enriched_windows, expected_counts, needed_counts

LONGEST_FLANK = APART * STEP // 2


def log_tail(count: Array, expected: Array) -> Floats:
    """-log10 P(X >= count) for Poisson X, where the count is above its expectation. It never underflows."""
    exactly = xlogy(count, expected) - expected - gammaln(count + 1)
    return np.asarray(-(exactly + np.log(hyp1f1(1, count + 1.0, expected))) / np.log(10))


def call_regions(background: Background, width: int, cutoff: int, min_fold: float) -> pd.DataFrame:
    """A row for each peak: the centres of its `first` and `last` windows, and `fold` and `log_p` of its best one."""
    rate = background.chip.rate
    windows = enriched_windows(background, width, needed_counts(np.array([cutoff]), rate, width, min_fold)[0])
    firsts = windows.firsts()
    expected = expected_counts(rate, width)[windows.levels]
    sizes = np.diff(firsts, append=len(expected))
    best = np.lexsort((-deviance(windows.counts, expected), np.repeat(firsts, sizes)))[firsts]
    centres = windows.starts * STEP + width * STEP // 2
    return pd.DataFrame(
        {
            "first": centres[firsts],
            "last": centres[firsts + sizes - 1],
            "fold": windows.counts[best] / expected[best],
            "log_p": log_tail(windows.counts[best], expected[best]),
        }
    )


def near_regions(positions: Integers, regions: pd.DataFrame, reach: int, length: int) -> Flags:
    """Which positions on an axis of `length` bases are within about `reach` of a region."""
    is_near = np.zeros(length // STEP, bool)
    for first, last in zip(regions["first"].tolist(), regions["last"].tolist(), strict=True):
        is_near[max(first - reach, 0) // STEP : (last + reach) // STEP + 1] = True
    return is_near[positions // STEP]


def peak_limits(regions: pd.DataFrame, summits: Integers, fragment_length: int) -> tuple[Integers, Integers]:
    """Half a fragment beyond the summit and the outer windows' centres, but never as far as the next peak."""
    first, last = regions["first"].to_numpy(), regions["last"].to_numpy()
    flank = max(fragment_length // 2, STEP)
    start = np.maximum(np.minimum(first, summits) - flank, first - LONGEST_FLANK)
    return start, np.minimum(np.maximum(last, summits) + flank, last + LONGEST_FLANK)


def log_q_values(log_p: Floats, tests: int, fdr: float) -> Floats:
    """-log10 of Benjamini-Hochberg q-values among `tests` windows, and of no more than the `fdr` of all the peaks."""
    order = np.argsort(log_p, kind="stable")
    ranked = log_p[order] - np.log10(tests / np.arange(len(order), 0, -1))
    log_q = np.empty(len(order))
    log_q[order] = np.maximum(np.maximum.accumulate(ranked), -np.log10(max(fdr, 1e-300)))
    return np.minimum(log_q, log_p)
