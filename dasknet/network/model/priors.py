"""The prior on edges, and learning it from the genes themselves.

Against no edge, the odds that gene i follows regulator j with a strength from component k are

    responsiveness[stratum of i, k] * (direct[sign, j] * |binding[i, j]| * size[k] ^ TILT + indirect[sign, j])

The last term is how often genes follow j without being bound by it, so only the first term's share is an edge. If
bound genes respond no more often than others that are as highly expressed, that share is nil, however well they fit.
"""

from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import numpy as np

from dasknet.numerics.arrays import Axes, Floats, Integers

SEGMENTS = 5
STRATA = 6
SIZES = 3
SMALLEST = 1.5
"""The weakest component's mean, over the range of the median gene."""
TILT = 1.5
"""Direct effects are larger than indirect ones: the larger a response, the likelier it is direct."""
RELATIVE_SD = 0.45
"""A component's standard deviation over its mean: an edge too weak to tell from none is not called an edge."""
STEPS = 6
# Pseudocounts, so that no sign, stratum or component is ruled out for want of examples.
_SIGN_GENES, _STRATUM_GENES, _LEAST_SHARE = 2, 8, 0.01
_DRIFT_SHARES = (0.4, 0.3, 0.2, 0.08, 0.02)
_DIRECT = np.geomspace(1e-3, 10, 21)
_INDIRECT = np.geomspace(1e-3, 4, 19)


def strata(level: Floats) -> Integers:
    """Equal groups of genes by their mean level."""
    return np.searchsorted(np.quantile(level, np.arange(1, STRATA) / STRATA), level)


def segments(times: int) -> Integers:
    """The stretch of time that each time belongs to. The first time has no interval, so it joins the second."""
    return np.asarray(np.maximum(np.arange(times) - 1, 0) * min(SEGMENTS, times - 1) // (times - 1))


def shapes(count: int) -> Floats:
    """An edge's sign in each of `count` segments: constant, then gained, lost or flipped at each boundary.

    >>> shapes(2).tolist()
    [[1.0, 1.0], [0.0, 1.0], [1.0, 0.0], [1.0, -1.0]]
    """
    after = (np.arange(count) >= np.arange(1, count)[:, None]).astype(np.float32)
    return np.vstack([np.ones((1, count), np.float32), after, 1 - after, 1 - 2 * after])


class Evidence(NamedTuple):
    """What a sample of genes says under one prior."""

    inclusion: Annotated[Floats, Axes("gene", "component", "regulator")]
    """The probability of following a regulator."""
    shapes: Annotated[Floats, Axes("gene", "shape")]
    regimes: Annotated[Floats, Axes("gene", "regime")]
    """Expected counts of each."""


@dataclass(frozen=True)
class Prior:
    direct: Annotated[Floats, Axes("sign", "regulator")]
    indirect: Annotated[Floats, Axes("sign", "regulator")]
    """Of repression and activation. Under a negative binding weight, the direct ones change places."""
    responsiveness: Annotated[Floats, Axes("stratum", "component")]
    strengths: Annotated[Floats, Axes("component")]
    """The mean of each component, from the strongest repression to the strongest activation."""
    shapes: Annotated[Floats, Axes("shape")]
    regimes: Annotated[Floats, Axes("regime")]
    """Probabilities of each."""

    @classmethod
    def initial(cls, changes: Floats, binding: Floats, segment_count: int, decays: int) -> "Prior":
        """Start from about one edge to a gene, of the sizes by which genes change (genes x points)."""
        ranges = np.ptp(changes, axis=1)
        typical, large = np.quantile(ranges[ranges > 1e-9] if ranges.max() > 1e-9 else 1, [0.5, 0.99])
        sizes = np.geomspace(SMALLEST * typical, max(large, 3 * SMALLEST * typical), SIZES)
        even = np.full((2, binding.shape[1]), 0.5)
        changing = 3 * (segment_count - 1)
        return cls(
            even / max(np.abs(binding).sum(axis=1).mean(), 4),
            # A regulator's own gene is no comparison group.
            even * 0.2 / max(binding.shape[1], 2) * ((binding == 0).sum(axis=0) > 1),
            np.tile(_shares(np.concatenate([1 / sizes[::-1], 1 / sizes]), 0) * 2, (STRATA, 1)),
            np.concatenate([-sizes[::-1], sizes]),
            np.array([0.8, *np.full(changing, 0.2 / changing)]),
            np.tile(_DRIFT_SHARES, decays) / decays,
        )

    @property
    def slab(self) -> Floats:
        """The mean and variance of each component."""
        return np.column_stack([self.strengths, (RELATIVE_SD * self.strengths) ** 2])

    def odds(self, binding: Floats, stratum: Integers) -> tuple[Floats, Floats]:
        """The direct and the indirect odds of following each regulator: genes x components x regulators."""
        responsive, size = self.responsiveness[stratum, :, None], np.abs(self.strengths[:, None])
        direct = (_relative(self.direct, binding) * np.abs(binding[:, None])).repeat(SIZES, axis=1)
        return responsive * (size / np.median(size)) ** TILT * direct, responsive * self.indirect.repeat(SIZES, axis=0)

    def updated(self, evidence: Evidence, binding: Floats, stratum: Integers) -> "Prior":
        """The prior that the evidence, which was gathered under this one, supports."""
        absent = np.maximum(1 - evidence.inclusion.sum(axis=1, keepdims=True), 1e-4)
        odds = np.add(*self.odds(binding, stratum))
        bayes_factors = np.where(odds > 0, evidence.inclusion / absent / np.maximum(odds, 1e-30), 1)
        shapes, regimes = evidence.shapes.sum(axis=0), evidence.regimes.sum(axis=0)
        kept = self.direct, self.indirect, self.responsiveness, self.strengths
        prior = Prior(*kept, _shares(shapes, 0.2), _shares(regimes, 0.5))
        for _ in range(STEPS):
            prior = prior._with_rates(bayes_factors, binding, stratum)._with_responsiveness(
                bayes_factors, binding, stratum
            )
        signs = replace(prior, direct=_shares(prior.direct, 0), indirect=_shares(prior.indirect, 0))
        direct, indirect = _rates(*signs.odds(binding, stratum), bayes_factors)
        return replace(prior, direct=signs.direct * direct, indirect=signs.indirect * indirect)

    def _counts(self, bayes_factors: Floats, binding: Floats, stratum: Integers) -> tuple[Floats, Floats]:
        """The inclusion (direct and indirect x genes x components x regulators) with the Bayes factors, and without."""
        routes = np.array(self.odds(binding, stratum))
        after = routes * bayes_factors
        return after / (1 + after.sum(axis=(0, 2))[:, None]), routes / (1 + routes.sum(axis=(0, 2))[:, None])

    def _with_rates(self, bayes_factors: Floats, binding: Floats, stratum: Integers) -> "Prior":
        """Move the odds by the ratio of the count that the data imply to the count that the prior expects."""
        counts = np.array(self._counts(bayes_factors, binding, stratum))
        by_sign = counts.reshape(2, 2, len(binding), 2, SIZES, -1).sum(axis=4)
        by_sign[:, 0] = _relative(by_sign[:, 0], binding)
        found, expected = by_sign.sum(axis=2)
        found = (
            (found + _SIGN_GENES)
            / (found + _SIGN_GENES).sum(axis=1, keepdims=True)
            * (found.sum(axis=1, keepdims=True) + 0.5)
        )
        direct, indirect = found / np.maximum(expected, 1e-30)
        return replace(self, direct=self.direct * direct, indirect=self.indirect * indirect)

    def _with_responsiveness(self, bayes_factors: Floats, binding: Floats, stratum: Integers) -> "Prior":
        """The same step for each stratum, which is drawn towards all strata together."""
        members = (stratum == np.arange(STRATA)[:, None]).astype(float)
        found, expected = (
            members @ counts.sum(axis=(0, 3)) for counts in self._counts(bayes_factors, binding, stratum)
        )
        exposure = expected / self.responsiveness
        overall = (found.sum(axis=0) + _LEAST_SHARE * found.sum() + 1) / exposure.sum(axis=0)
        moved = (found + _STRATUM_GENES) / (exposure + _STRATUM_GENES / overall)
        by_sign = moved.mean(axis=0).reshape(2, SIZES).sum(axis=1, keepdims=True)
        return replace(self, responsiveness=moved / by_sign.repeat(SIZES))


def _relative(by_sign: Floats, binding: Floats) -> Floats:
    """Exchange activation and repression (the last axis but one) where the binding weight is negative."""
    return np.where(binding[:, None] < 0, by_sign[..., ::-1, :], by_sign)


def _shares(counts: Floats, pseudocount: float) -> Floats:
    return np.asarray((counts + pseudocount) / np.maximum((counts + pseudocount).sum(axis=0), 1e-300))


def _rates(direct: Floats, indirect: Floats, bayes_factors: Floats) -> tuple[Floats, Floats]:
    """What to multiply each regulator's odds (genes x components x regulators) by, given the Bayes factors.

    These are posterior means on a grid. The regulators share a distribution of direct rates, which is learnt too, so
    that a few may have many targets while the rest have next to none.
    """
    sums = np.array([(odds * weight).sum(axis=1).T for weight in (bayes_factors, 1) for odds in (direct, indirect)])
    likelihood = np.empty((bayes_factors.shape[2], len(_DIRECT), len(_INDIRECT)))
    for j, (bound_found, other_found, bound, other) in enumerate(sums.swapaxes(0, 1)):
        a, b = _DIRECT[:, None, None], _INDIRECT[: None if other.any() else 1, None]
        likelihood[j] = np.log((1 + a * bound_found + b * other_found) / (1 + a * bound + b * other)).sum(axis=2)
    likelihood = np.exp(likelihood - likelihood.max(axis=(1, 2), keepdims=True))
    common = np.full(len(_DIRECT), 1 / len(_DIRECT))
    for _ in range(20):
        posterior = likelihood * common[:, None]
        posterior /= posterior.sum(axis=(1, 2), keepdims=True)
        common = _shares(posterior.sum(axis=(0, 2)), 0.5)
    return posterior.sum(axis=2) @ _DIRECT, posterior.sum(axis=1) @ _INDIRECT
