"""The fragment length of a library: the median of its pairs, or from the cross-correlation of single reads' strands."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from dasknet.numerics.arrays import Floats, Integers
from dasknet.numerics.compiled import kernel
from dasknet.peaks.library import pair_lengths

DEFAULT_LENGTH = 200
LONGEST_LAG = 800
SHORTEST_LENGTH = 30
PHANTOM_BASES = 10
SMOOTHING_BASES = 15
TOP_SHARE = 0.3
"""The part of the correlation's height whose centre is the length."""
MIN_Z = 5
MOST_PAIRS, MOST_READS = 30_000_000, 5_000_000
"""More would not move the estimate."""


@kernel
def _add_lags(singles: Integers, sums: Floats, squares: Floats, budget: int) -> int:
    """Add each forward read's distances to the reverse reads near it, and return what is left of the budget."""
    low = high = 0
    for key in singles:
        if key & 1:
            continue
        position = np.int64(key >> 1)
        while np.int64(singles[low] >> 1) < position - LONGEST_LAG:
            low += 1
        while high < len(singles) and np.int64(singles[high] >> 1) <= position + LONGEST_LAG:
            high += 1
        # Pairs grow with the square of a pile's height, so a few towers of reads would outvote all the peaks.
        weight = 1 / np.sqrt(high - low)
        for other in range(low, high):
            lag = np.int64(singles[other] >> 1) - position + LONGEST_LAG
            sums[lag] += weight * (singles[other] & 1)
            squares[lag] += weight * weight * (singles[other] & 1)
        budget -= high - low + MOST_PAIRS // MOST_READS
        if budget < 0:
            break
    return budget


def cross_correlation(chromosomes: Iterable[Integers]) -> tuple[Floats, Floats]:
    """Weighted counts of forward-reverse pairs of 5' ends at lags -800 to 800, and their variances.

    Each of `chromosomes` holds sorted single reads. A few million reads settle the curve, and no more are used.
    """
    sums, squares = np.zeros((2, 2 * LONGEST_LAG + 1))
    budget = MOST_PAIRS
    for singles in chromosomes:
        if budget > 0:
            budget = _add_lags(singles, sums, squares, budget)
    return sums, squares


def smoothed(values: Floats, width: float, power: int = 1) -> Floats:
    """A Gaussian moving average of SD `width`; with `power` 2, the variance of that average from those of values."""
    reach = int(4 * width)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    return np.convolve(np.pad(values, reach, "reflect"), (weights / weights.sum()) ** power, "valid")


def estimate_length(sums: Floats, variances: Floats, read_length: int) -> int | None:
    """The centre of the top 30% of the smoothed curve's hill, or None where the reads do not show one.

    Mappability adds a phantom peak at the read length, which is bridged, and a hill around it, so a top there does
    not count. Copy number adds a hill about lag 0, so the top must also stand above the curve at the opposite lag.
    """
    lengths = np.arange(-LONGEST_LAG, LONGEST_LAG + 1) + 1
    clear = np.abs(lengths - read_length) > PHANTOM_BASES
    curve = smoothed(sums * clear, SMOOTHING_BASES) / smoothed(clear * 1.0, SMOOTHING_BASES)
    noise = np.sqrt(2 * smoothed(variances, SMOOTHING_BASES, 2))
    top = int(np.argmax(np.where(lengths >= SHORTEST_LENGTH, curve, -1)))
    above = np.maximum(curve - curve[top] + TOP_SHARE * (curve[top] - np.percentile(curve, 10)), 0)
    length = round(np.average(lengths, weights=above)) if above.any() else 0
    is_inside = SHORTEST_LENGTH < length < LONGEST_LAG - 2 * SMOOTHING_BASES
    stands_out = curve[top] - curve[2 * LONGEST_LAG - top] > MIN_Z * noise[top]
    return length if is_inside and stands_out and abs(length - read_length) > 2 * PHANTOM_BASES else None


def median_length(frequencies: Integers) -> int:
    """From how often each length 0, 1, 2, ... occurs."""
    return int(np.searchsorted(np.cumsum(frequencies), frequencies.sum() / 2))


def length_of_pairs(pairs: Integers) -> int:
    return median_length(np.bincount(pair_lengths(pairs[:: 1 + len(pairs) // MOST_READS])))


def correlation_curve(sums: Floats) -> pd.DataFrame:
    """Points to plot: every fifth positive lag, and the smoothed correlation over its mean."""
    curve = smoothed(sums, 3)[LONGEST_LAG:] / (sums.mean() or 1)
    points = pd.DataFrame({"lag": np.arange(len(curve)) + 1, "correlation": curve})
    return points.iloc[4::5] if sums.any() else points.iloc[:0]
