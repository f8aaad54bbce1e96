"""From a posterior to the edges at each time.

An edge exists at a time if the gene follows the regulator then, does so because the regulator acts on it directly, and
is moved by it noticeably: by the edge's strength times the regulator's activity at that time.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from dasknet.mlsvr.comparisons.targets import UNBOUND
from dasknet.network.course.points import Points
from dasknet.network.model.activities import Activities
from dasknet.network.model.attribution import Attribution
from dasknet.network.model.posterior import Posterior
from dasknet.network.model.priors import SIZES, shapes
from dasknet.network.patterns.structure import IMPROBABLE
from dasknet.numerics.arrays import Axes, Flags, Floats, Integers

Z_90 = 1.6449
"""The half-width of a 90% normal interval, in standard deviations."""
CONTENDER = 0.1
"""The least probability of a group's member."""
LARGEST_GROUP = 5
DOUBTED = 0.45
"""The most probability of an edge whose gene has surely gone the other way."""
FAINT = 0.01
"""The least probability at which an edge without a site is listed."""


def scaled(strength: Floats) -> Floats:
    """Strengths within [-1, 1], where 0.5 is a doubling."""
    return np.asarray(strength / (1 + np.abs(strength)))


class ListedEdges(NamedTuple):
    places: Annotated[Integers, Axes("edge", "axis")]
    """The positions of each edge's time, source and target."""
    values: Annotated[Floats, Axes("edge", "measure")]
    """The fields of `Edges`."""

    @staticmethod
    def table(parts: Iterable["ListedEdges"]) -> pd.DataFrame:
        """All the edges, sorted by their places."""
        places, values = map(np.concatenate, zip(*parts, strict=True))
        order = np.lexsort(places.T[::-1])
        columns = (column[order] for column in (*places.T, *values.T))
        return pd.DataFrame(dict(zip(("time", "source", "target", *Edges._fields), columns, strict=True)), copy=False)


class Edges(NamedTuple):
    """Each is genes x times x regulators. The weight and its 90% interval are those of an edge that exists."""

    probability: Floats
    weight: Floats
    lower: Floats
    upper: Floats

    def with_sites(self, bound: Flags, binds: Flags, least: float) -> tuple["Edges", Flags]:
        """The edges as the binding allows them, and which to list. `binds` is genes x regulators, at any time.

        Where a regulator has no site it may still act through one that was missed, but that is never probable.
        """
        probability = self.probability * np.where(binds[:, None], bound, 0.999 * UNBOUND)
        is_listed = np.where(bound, probability >= min(least, IMPROBABLE), probability >= max(least, FAINT))
        return self._replace(probability=probability), is_listed

    def listed(self, rows: Integers, is_listed: Flags) -> ListedEdges:
        """`rows` are the genes' positions."""
        gene, time, regulator = where = np.nonzero(is_listed)
        values = np.column_stack([measure[where] for measure in self])
        return ListedEdges(np.column_stack([time, regulator, rows[gene]]).astype(np.int32), values.astype(np.float32))


class Groups(NamedTuple):
    """Regulators of which one probably acts on a gene, though the data cannot say which."""

    places: Annotated[Integers, Axes("group", "axis")]
    """The positions of the time and the target."""
    members: Annotated[Integers, Axes("group", "member")]
    """The likeliest first, and -1 after the last."""
    probability: Annotated[Floats, Axes("group")]
    """That at least one of them acts."""
    weight: Annotated[Floats, Axes("group")]
    """That of the likeliest."""


class Found(NamedTuple):
    edges: ListedEdges
    groups: Groups | None = None


class Levels(NamedTuple):
    """As shares of each regulator's fullest activity: genes (or one for all) x times x regulators."""

    level: Floats
    error: Floats
    fullest_error: Floats
    direction: Floats
    """1 where the activity has risen since the start, and -1 where it has fallen."""

    @classmethod
    def of(cls, felt: Activities, measured: Sequence[int], points: Points) -> "Levels":
        """An activity counts by its change since the start, but a factor that leaves acts until it has left."""
        fullest = np.abs(felt.values).argmax(axis=1, keepdims=True)
        extreme, level = np.take_along_axis(felt.values, fullest, axis=1), np.abs(felt.values)
        level[:, :, measured] = (felt.values - extreme.clip(max=0))[:, :, measured].clip(0)
        size, times = np.maximum(np.abs(extreme), 1e-12), range(len(points.times))
        level, error = (
            np.stack([part[:, points.time_index == time].max(axis=1) for time in times], axis=1)
            for part in (level, felt.error)
        )
        direction = np.sign(points.by_time(felt.values.mT).mT)
        return cls(level / size, error / size, np.take_along_axis(felt.error, fullest, axis=1) / size, direction)


@dataclass(frozen=True)
class Inference:
    """The edges of a block of genes."""

    posterior: Posterior
    attribution: Attribution
    levels: Levels
    noticeable: float
    """The least change, in log2, that counts as acting on a gene."""
    moved: Floats
    """genes x times, as in `Genes`."""

    @cached_property
    def _signs(self) -> Floats:
        """times x shapes."""
        segment = self.posterior.segment
        return shapes(segment[-1] + 1)[:, segment].T

    @cached_property
    def _direct(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The probability of a direct edge of the likelier sign, and the mean and variance of its strength.

        Last, the mean square about that mean of an edge of either sign, so that a doubtful sign widens the interval.
        """
        negative, positive = self.attribution.moments(self.posterior.moments, self.posterior.reach)
        kept, flipped = self._signs.clip(0), (-self._signs).clip(0)
        mirror = np.array([1, -1, 1])[:, None, None]
        up, down = kept @ positive + flipped @ negative * mirror, kept @ negative + flipped @ positive * mirror
        probability, first, second = np.where(up[:, :1] >= down[:, :1], up, down).swapaxes(0, 1)
        mean = first / np.maximum(probability, 1e-35)
        # Averages over slots are unbiased, but can pass 1 by chance.
        excess = np.maximum(self.posterior.moments[:, 0].sum(axis=(1, 2)), 1)[:, None]
        either, either_first, either_second = (up + down).swapaxes(0, 1)
        error = (either_second - 2 * mean * either_first) / np.maximum(either, 1e-35) + mean**2
        return probability / excess, mean, (second / np.maximum(probability, 1e-35) - mean**2).clip(0), error.clip(0)

    @cached_property
    def _acts(self) -> Floats:
        """The probability that an edge, if there is one, moves its gene noticeably at each time."""
        (_, mean, variance, _), (level, error, *_) = self._direct, self.levels
        sd = np.sqrt(variance * level**2 + (mean * error) ** 2)
        return np.asarray(ndtr((np.abs(mean) * level - self.noticeable) / np.maximum(sd, 1e-12)) * (level > 0))

    @cached_property
    def edges(self) -> Edges:
        """A strength is the gene's response over the regulator's activity, so it has the errors of both."""
        probability, mean, _, error = self._direct
        margin = Z_90 * np.sqrt(error + (mean * self.levels.fullest_error) ** 2)
        probability = self._in_keeping(probability * self._acts, np.sign(mean) * self.levels.direction)
        return Edges(probability, scaled(mean), scaled(mean - margin), scaled(mean + margin))

    def _in_keeping(self, probability: Floats, push: Floats) -> Floats:
        """No edge is probable against the gene's own change, unless another edge accounts for that change."""
        agreement = push * self.moved[:, :, None]
        unexplained = (1 - probability * (agreement > 0)).prod(axis=2, keepdims=True)
        return np.asarray(np.minimum(probability, np.maximum(1 + agreement * unexplained, DOUBTED)))

    def groups(self, rows: Integers, bound: Flags, probable: float) -> Groups:
        """Among the `bound` regulators whose own edges are not `probable`. Each draw says whether any of them acts."""
        alone = self.edges.probability * bound
        alone *= (alone >= CONTENDER) & (alone < probable)
        gene, time = np.nonzero(alone.sum(axis=2) >= probable)
        order = np.argsort(-alone[gene, time], axis=1, kind="stable")[:, :LARGEST_GROUP]
        each = np.take_along_axis(alone[gene, time], order, axis=1)
        members = np.where(each > 0, order, -1)

        draws, at = self.posterior.draws[gene], (gene[:, None, None], time[:, None, None])
        component, shape, regulator = np.unravel_index(draws.clip(0), self.posterior.moments.shape[2:])
        sign = self._signs[at[1], shape] * np.where(component < SIZES, -1, 1)
        counts = (draws >= 0) & (regulator[..., None] == members[:, None, None]).any(axis=3)
        counts &= sign * self.edges.weight[*at, regulator] > 0
        acts = counts * self.attribution.is_direct[at[0], component, regulator] * self._acts[*at, regulator]
        probability = np.minimum(1 - (1 - acts).prod(axis=2).mean(axis=1), each.sum(axis=1))
        kept, weight = probability >= probable, self.edges.weight[gene, time, order[:, 0]]
        places = np.column_stack([time, rows[gene]])
        return Groups(places[kept], members[kept], probability[kept].astype("f4"), weight[kept].astype("f4"))
