"""The prior on edges, and learning it from the genes themselves.

Against no edge, the odds that gene i follows regulator j are

    direct[j] * binding[i, j] + indirect[j]

The second term is how often genes follow j without being bound by it, so only the first term's share is an edge.
If bound genes respond no more often than others, that share is nil, however well a gene's profile fits.
"""

from dataclasses import dataclass, replace

import numpy as np

from dasknet.arrays import Flags, Floats, Integers

SEGMENTS = 5
SIZES = 3
RELATIVE_SPREAD = 0.45
"""A component's standard deviation over its mean: an edge too weak to tell from none is not called an edge."""
_DIRECT = np.geomspace(1e-3, 10, 17)
_INDIRECT = np.geomspace(1e-3, 1, 10)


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


@dataclass(frozen=True)
class Evidence:
    """What a sample of genes says under one prior."""

    signs: Floats
    """genes x 2 x regulators: the probability of following a regulator upwards, and downwards."""
    sizes: Floats
    shapes: Floats
    cells: Floats
    """Expected counts of each."""


@dataclass(frozen=True)
class Prior:
    direct: Floats
    indirect: Floats
    """Odds, 2 (activation, repression) x regulators. Under a negative binding weight the direct ones change places."""
    strengths: Floats
    """The mean strength of each size of edge."""
    sizes: Floats
    shapes: Floats
    cells: Floats
    """Probabilities of each."""

    @classmethod
    def initial(cls, changes: Floats, binding: Floats, segment_count: int, cells: int) -> "Prior":
        """Start from about one edge to a gene, of the sizes by which genes change (genes x points)."""
        small, large = np.quantile(np.ptp(changes, axis=1), [0.5, 0.99])
        strengths = np.geomspace(small / 2, max(large, 2 * small), SIZES)
        direct = np.full((2, binding.shape[1]), 0.5 / max(np.abs(binding).sum(axis=1).mean(), 4))
        # A regulator's own gene is no comparison group.
        has_unbound = (binding == 0).sum(axis=0) > 1
        indirect = np.full_like(direct, 0.1 / max(binding.shape[1], 2)) * has_unbound
        changing = 3 * (segment_count - 1)
        shape_shares = np.array([0.8, *np.full(changing, 0.2 / changing)])
        return cls(direct, indirect, strengths, np.full(SIZES, 1 / SIZES), shape_shares, np.full(cells, 1 / cells))

    @property
    def slab(self) -> Floats:
        """The mean and variance of each component: the sizes of activation, then those of repression."""
        means = np.concatenate([self.strengths, -self.strengths])
        return np.column_stack([means, (RELATIVE_SPREAD * means) ** 2])

    def odds(self, binding: Floats) -> tuple[Floats, Floats]:
        """The odds of following each regulator, and the share of them that is direct: genes x 2 x regulators."""
        direct = _relative(self.direct, binding) * np.abs(binding[:, None])
        total = direct + self.indirect
        return total, direct / np.maximum(total, 1e-30)

    def updated(self, evidence: Evidence, binding: Floats) -> "Prior":
        """The prior that the evidence, which was gathered under this one, supports."""
        odds, share = self.odds(binding)
        absent = np.maximum(1 - evidence.signs.sum(axis=1, keepdims=True), 1e-4)
        factors = np.where(odds > 0, evidence.signs / absent / np.maximum(odds, 1e-30), 1)
        direct_signs = _shares(_relative(evidence.signs * share, binding).sum(axis=0), 2.0)
        indirect_signs = _shares((evidence.signs * (1 - share)).sum(axis=0), 2.0)
        routes = (_relative(factors, binding) * direct_signs).sum(axis=1), (factors * indirect_signs).sum(axis=1)
        direct, indirect = _rates(*routes, np.abs(binding), self.indirect[0] > 0)
        return replace(
            self,
            direct=direct * direct_signs,
            indirect=indirect * indirect_signs,
            sizes=_shares(evidence.sizes, 1.0),
            shapes=_shares(evidence.shapes, 0.2),
            cells=_shares(evidence.cells, 0.5),
        )


def _relative(by_sign: Floats, binding: Floats) -> Floats:
    """Exchange activation and repression (the last axis but one) where the binding weight is negative."""
    return np.where(binding[:, None] < 0, by_sign[..., ::-1, :], by_sign)


def _shares(counts: Floats, pseudocount: float) -> Floats:
    return np.asarray((counts + pseudocount) / (counts + pseudocount).sum(axis=0))


def _rates(direct: Floats, indirect: Floats, binding: Floats, has_unbound: Flags) -> tuple[Floats, Floats]:
    """Each regulator's direct and indirect odds, from Bayes factors (genes x regulators) for the two routes.

    They are posterior means on a grid. The regulators share a distribution of direct odds, which is learnt too, so
    that a few may have many targets while the rest have next to none.
    """
    others = _INDIRECT * has_unbound[:, None]
    likelihood = np.empty((binding.shape[1], len(_DIRECT), len(_INDIRECT)))
    for j, row in enumerate(others):
        bound = _DIRECT[:, None, None] * binding[:, j]
        unbound = row[: None if has_unbound[j] else 1, None]
        likelihood[j] = np.log((1 + bound * direct[:, j] + unbound * indirect[:, j]) / (1 + bound + unbound)).sum(
            axis=2
        )
    likelihood = np.exp(likelihood - likelihood.max(axis=(1, 2), keepdims=True))
    common = np.full(len(_DIRECT), 1 / len(_DIRECT))
    for _ in range(20):
        posterior = likelihood * common[:, None]
        posterior /= posterior.sum(axis=(1, 2), keepdims=True)
        common = _shares(posterior.sum(axis=(0, 2)), 0.5)
    return posterior.sum(axis=2) @ _DIRECT, (posterior.sum(axis=1) * others).sum(axis=1)
