"""How a window's count varies where nothing is bound.

Sonication and accessibility make chromatin uneven over a few hundred bases, so the count is Poisson around a rate that
is itself gamma-distributed: a negative binomial of mean m and shape a, with variance m + m^2 / a.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, betaln, xlogy

from dasknet.numerics.arrays import Array, Floats, Integers

VARIATION = (0.2, 0.4)
"""Limits on the SD of the rate over its mean. Beyond the upper one, variation cannot be told from weak peaks."""
MOST_NEEDED = 1 << 24
_TINY = 1e-250


@dataclass(frozen=True)
class NegativeBinomial:
    """A mean and a shape for each level of the background, or for each window."""

    mean: Floats
    shape: Floats

    @classmethod
    def of(cls, mean: Floats, variation: float, control_reads: Floats) -> "NegativeBinomial":
        """Each read that the control is expected to have in the window tells more of its rate, and adds 1 to a."""
        return cls(mean, np.clip(variation, *VARIATION) ** -2 + control_reads)

    def at(self, levels: Array | slice) -> "NegativeBinomial":
        return NegativeBinomial(self.mean[levels], self.shape[levels])

    def deviance(self, count: Array) -> Floats:
        """The log likelihood ratio n ln(n / m) - (n + a) ln((n + a) / (m + a)) of a count n above m, and 0 below."""
        ratio = xlogy(count, count / self.mean) - (count + self.shape) * np.log1p((count - self.mean) / self._sum)
        return np.where(count > self.mean, ratio, 0)

    def least_count(self, deviance: Floats) -> Integers:
        """The smallest count above the mean that has at least this deviance, by bisection."""
        below = np.zeros(np.broadcast_shapes(deviance.shape, self.mean.shape), np.int64)
        for step in MOST_NEEDED >> np.arange(1, MOST_NEEDED.bit_length()):
            below += step * (self.deviance(below + step) < np.maximum(deviance * (1 - 1e-9), 1e-12))
        return below + 1

    @property
    def _sum(self) -> Floats:
        return self.mean + self.shape

    def log_exactly(self, count: Array) -> Floats:
        """ln P(X = count), for counts of 1 or more."""
        weight = count * np.log(self.mean / self._sum) + self.shape * np.log(self.shape / self._sum)
        return np.asarray(weight - np.log(count) - betaln(count, self.shape))

    def at_least(self, count: Array) -> Floats:
        return np.asarray(betainc(count, self.shape, self.mean / self._sum))

    def log_p(self, count: Array) -> Floats:
        """-log10 P(X >= count), for counts above the mean. Where that underflows, the tail is a geometric series."""
        ratio = (count + self.shape) / (count + 1) * self.mean / self._sum
        tail, far_tail = self.at_least(count), self.log_exactly(count) - np.log1p(-ratio)
        return np.where(tail > _TINY, -np.log10(np.maximum(tail, _TINY)), -far_tail / np.log(10))
