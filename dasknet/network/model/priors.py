"""The prior on edges.

Against no edge, the odds that gene i follows regulator j with a strength from component k of the slab are

    responsiveness[stratum of i, k] * (direct[sign, j] * (|b| ^ power + missed) * size[k] ^ tilt
                                       + indirect[sign, j] * context[sign] ^ nearness(b))

where b is the binding. The last term is how often genes follow j without its acting on them, so only the
first term's share is an edge. If bound genes respond no more often than others that are as highly expressed, that
share is nil, however well they fit. `learning` finds all of this from the study.
"""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from dasknet.numerics.arrays import Axes, Floats, Integers

SEGMENTS = 5
"""An edge can change between this many stretches of a course."""
STRATA = 6
SIZES = 5
"""Components of the slab, of each sign."""
SMALLEST = 0.75
"""The weakest component's mean, over the range of the median gene."""
RELATIVE_SD = 0.45
"""A component's standard deviation over its mean: an edge too weak to tell from none is not called an edge."""
_DRIFT_SHARES = (0.4, 0.3, 0.2, 0.08, 0.02)


def strata(level: Floats) -> Integers:
    """Equal groups of genes by their mean level. Genes of one level are one group."""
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


class Dose(NamedTuple):
    """How the odds of a direct edge grow with the binding and with the strength. These are the values to start from."""

    power: float = 1.0
    missed: float = 0.3
    """What every gene has from sites that the binding lacks, since they are weak or far away."""
    tilt: float = 1.5
    """Direct effects are larger than indirect ones: the larger a response, the likelier it is direct."""


class Odds(NamedTuple):
    direct: Annotated[Floats, Axes("sign", "regulator")]
    indirect: Annotated[Floats, Axes("sign", "regulator")]
    """Of repression and activation. Under a negative binding weight, the direct ones change places."""
    responsiveness: Annotated[Floats, Axes("stratum", "component")]
    dose: Dose
    context: Annotated[Floats, Axes("sign")]
    """Genes near any site at all are of another kind than the rest, such as specific to the cell type, and so respond
    differently without being targets. Unlike a direct effect, this does not grow with further binding."""

    def indirect_of(self, near: Floats) -> Floats:
        """genes x signs x regulators, from the genes' `nearness`."""
        return np.asarray(self.indirect * np.exp(np.log(self.context)[:, None] * near[:, None]))


def nearness(binding: Floats) -> Floats:
    """From 0 without a site to 1. Half of it is reached at under a third of the usual binding."""
    return np.asarray(np.abs(binding) / (np.abs(binding) + 0.3), float)


@dataclass(frozen=True)
class Prior:
    odds: Odds
    strengths: Annotated[Floats, Axes("component")]
    """The mean of each component, from the strongest repression to the strongest activation."""
    shapes: Annotated[Floats, Axes("shape")]
    regimes: Annotated[Floats, Axes("regime")]
    """Probabilities of each."""

    @classmethod
    def initial(cls, changes: Floats, binding: Floats, segment_count: int, decays: int) -> "Prior":
        """Start from about one edge to a gene, of the sizes by which genes change (genes x points)."""
        ranges = np.ptp(changes, axis=1)
        typical, large = np.quantile(ranges[ranges > 1e-9] if ranges.max() > 1e-9 else 1, [0.5, 0.999])
        sizes = np.geomspace(SMALLEST * typical, max(large, 3 * SMALLEST * typical), SIZES)
        even = np.full((2, binding.shape[1]), 0.5)
        changing = 3 * (segment_count - 1)
        # Where every gene but the regulator's own is a candidate, there is none to compare them with.
        is_compared = (binding == 0).sum(axis=0).max() > 1 or np.ptp(binding[binding != 0]) > 0
        shares = sizes**-2.0 / (sizes**-2.0).sum()
        odds = Odds(
            even / max(np.abs(binding).sum(axis=1).mean(), 4),
            even * 0.5 / max(binding.shape[1], 2) * is_compared,
            np.tile(np.concatenate([shares[::-1], shares]), (STRATA, 1)),
            Dose() if is_compared else Dose(missed=0),
            np.ones(2),
        )
        return cls(
            odds,
            np.concatenate([-sizes[::-1], sizes]),
            np.array([0.8, *np.full(changing, 0.2 / changing)]),
            np.tile(_DRIFT_SHARES, decays) / decays,
        )

    @property
    def slab(self) -> Floats:
        """The mean and variance of each component."""
        return np.column_stack([self.strengths, (RELATIVE_SD * self.strengths) ** 2])

    @property
    def noticeable(self) -> float:
        """The least change that counts as acting on a gene: that of the weakest component, or 1.75-fold if less.

        A regulator's mRNA says too little of when its protein works for any edge to be ruled out by it.
        """
        return float(min(self.strengths[SIZES], np.log2(1.75)) * self.odds.indirect.any())

    @property
    def sizes(self) -> Floats:
        """Of each component, over that of the middle one."""
        return np.asarray(np.abs(self.strengths) / self.strengths[SIZES + SIZES // 2])

    def odds_of(self, binding: Floats, stratum: Integers) -> tuple[Floats, Floats]:
        """The direct and the indirect odds of following each regulator: genes x components x regulators."""
        odds, (power, missed, tilt) = self.odds, self.odds.dose
        direct = relative(odds.direct, binding) * (np.abs(binding[:, None]) ** power + missed)
        responsive = odds.responsiveness[stratum, :, None]
        return (
            responsive * self.sizes[:, None] ** tilt * direct.repeat(SIZES, axis=1),
            responsive * odds.indirect_of(nearness(binding)).repeat(SIZES, axis=1),
        )


def relative(by_sign: Floats, binding: Floats) -> Floats:
    """Exchange activation and repression (the last axis but one) where the binding weight is negative."""
    return np.where(binding[:, None] < 0, by_sign[..., ::-1, :], by_sign)
