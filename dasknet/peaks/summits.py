"""Summits, from where fragments end around a binding site.

A fragment holds the site, so it starts before it and ends after it. Let f(d) be the density of fragment ends whose
read points at the site from d bases away, background included. A peak's log likelihood of a site at x is

    L(x) = sum over first bases s of ln f(x - s) + sum over last bases e of ln f(e - x),

and its summit is the median of the posterior exp(L). The profile f depends on the factor and on how the chromatin was
cut, so it is learnt from the sample's strongest peaks, by finding summits and the profile around them in turn.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from dasknet.numerics.arrays import Array, Floats, Integers
from dasknet.numerics.compiled import kernel
from dasknet.peaks.fragments import smoothed

REACH = 500
DISTANCES = np.arange(-REACH, REACH + 1)
TRAINING_PEAKS = 1000
ROUNDS = 4
SMOOTHING_BASES = 10
PRIOR_ENDS = 2000
BACKGROUND_SHARE = 0.1


class PeakEnds(NamedTuple):
    """On one axis: the sorted first and last bases of fragments, and the range in which each summit is sought."""

    first: Integers
    last: Integers
    low: Integers
    high: Integers

    def only(self, peaks: Array) -> "PeakEnds":
        return self._replace(low=self.low[peaks], high=self.high[peaks])


def prior_profile(fragment_length: int) -> Floats:
    """The profile if the site lies anywhere in its fragment, and lengths vary by a quarter. Its mean is 1."""
    inside = ndtr(DISTANCES / 15) * ndtr((fragment_length - DISTANCES) / (fragment_length / 4)) + BACKGROUND_SHARE
    return np.asarray(inside / inside.mean())


@kernel
def _add_terms(ends: Array, begins: Array, stops: Array, lows: Array, offsets: Array, term: Array, out: Array) -> None:
    """For each peak, add `term`, centred on each of its ends, to its stretch of `out`."""
    for peak in range(len(lows)):
        length = offsets[peak + 1] - offsets[peak]
        for at in range(begins[peak], stops[peak]):
            shift = ends[at] - REACH - lows[peak]
            target = out[offsets[peak] + max(shift, 0) : offsets[peak] + min(shift + len(term), length)]
            source = term[max(-shift, 0) :]
            for base in range(len(target)):
                target[base] += source[base]


@kernel
def _posterior_medians(likelihood: Array, offsets: Array, medians: Array) -> None:
    for peak in range(len(medians)):
        values = likelihood[offsets[peak] : offsets[peak + 1]]
        top, total = values[0], 0.0
        for value in values:
            top = max(top, value)
        for at in range(len(values)):
            if values[at] > top - 12:
                total += np.exp(values[at] - top)
            values[at] = total
        while values[medians[peak]] < total / 2:
            medians[peak] += 1


def _spans(ends: Integers, low: Integers, high: Integers) -> tuple[Integers, Integers]:
    return np.searchsorted(ends, low - REACH), np.searchsorted(ends, high + REACH)


def locate_summits(peaks: PeakEnds, profile: Floats) -> Integers:
    term = np.log(np.maximum(profile / profile[: REACH // 2].mean(), 1)).astype(np.float32)
    offsets = np.concatenate([[0], np.cumsum(peaks.high - peaks.low)])
    likelihood = np.zeros(offsets[-1], np.float32)
    for ends, oriented in ((peaks.first, term), (peaks.last, term[::-1].copy())):
        _add_terms(ends, *_spans(ends, peaks.low, peaks.high), peaks.low, offsets, oriented, likelihood)
    medians = np.zeros(len(peaks.low), np.int64)
    _posterior_medians(likelihood, offsets, medians)
    return peaks.low + medians


def _distances(peaks: PeakEnds, summits: Integers) -> Floats:
    """How many ends point at a summit from each distance."""
    counts = np.zeros(len(DISTANCES))
    for ends, sign in ((peaks.first, -1), (peaks.last, 1)):
        begins, stops = _spans(ends, summits, summits + 1)
        sizes = stops - begins
        rows = np.arange(sizes.sum()) + np.repeat(stops - np.cumsum(sizes), sizes)
        counts += np.bincount(sign * (ends[rows] - np.repeat(summits, sizes)) + REACH, minlength=len(counts))
    return counts


def strongest(blocks: Sequence[PeakEnds], log_p: Sequence[Floats]) -> list[PeakEnds]:
    """The sample's most significant peaks, from which the profile is learnt."""
    weakest = np.sort(np.concatenate(log_p))[-TRAINING_PEAKS:].min(initial=np.inf)
    return [peaks.only(own >= weakest) for peaks, own in zip(blocks, log_p, strict=True)]


def learn_profile(blocks: Sequence[PeakEnds], fragment_length: int) -> Floats:
    """The profile around the summits of `blocks`. The prior counts as 2,000 ends, so it prevails if peaks are few."""
    prior = profile = prior_profile(fragment_length)
    for _ in range(ROUNDS):
        counts = np.sum([_distances(peaks, locate_summits(peaks, profile)) for peaks in blocks], axis=0)
        profile = smoothed(counts, SMOOTHING_BASES) + PRIOR_ENDS * prior / len(prior)
        profile /= profile.mean()
    return profile
