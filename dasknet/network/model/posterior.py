"""The posterior of a block of genes' edges.

The regulators' input to gene i is u_i(t) = sum_j a_ij(t) x_ij(t), where x_ij is the regulator's activity. Strengths are
reported for activities scaled to at most 1: the log2 change at which the gene would settle under the fullest activity.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd

from dasknet.network.model.genes import Genes
from dasknet.network.model.kinetics import DRIFTS, Kinetics
from dasknet.network.model.priors import Evidence, Prior, shapes
from dasknet.network.model.sampler import REGIME_MOVES, sample_gene
from dasknet.numerics.arrays import Axes, Flags, Floats, Integers

SLOTS = 5
"""The most regulators of one gene: more than ten or so times could tell apart."""
Z_90 = 1.6449
"""The half-width of a 90% normal interval, in standard deviations."""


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

    def listed(self, rows: Integers, bound: Flags, least: float) -> ListedEdges:
        """Those that are `bound` and have a probability of at least `least`. `rows` are the genes' positions."""
        gene, time, regulator = where = np.nonzero(bound & (self.probability >= least))
        values = np.column_stack([measure[where] for measure in self])
        return ListedEdges(np.column_stack([time, regulator, rows[gene]]).astype(np.int32), values.astype(np.float32))


def scaled(strength: Floats) -> Floats:
    """Strengths within [-1, 1], where 0.5 is a doubling."""
    return np.asarray(strength / (1 + np.abs(strength)))


def _norms(activities: Floats, gram: Floats, signs: Floats, segment: Integers) -> Floats:
    """u' gram u for every column u of one gene's activities: regimes x columns."""
    columns = (signs[:, segment].T[:, :, None] * activities[:, None]).reshape(len(activities), -1)
    return np.asarray(np.einsum("cnk,nk->ck", gram @ columns, columns).clip(0))


@dataclass(frozen=True)
class Posterior:
    moments: Floats
    """genes x 3 (probability, and its product with the mean and mean square) x components x shapes x regulators."""
    direct: Floats
    """genes x components x regulators: the chance that following a regulator is an edge."""
    regimes: Floats
    """genes x regimes."""
    segment: Integers
    """Of each time."""

    @classmethod
    def sample(
        cls, genes: Genes, activities: Floats, kinetics: Kinetics, prior: Prior, segment: Integers,
        time_index: Integers, sweeps: int,
    ) -> "Posterior":  # fmt: skip
        """Sample each gene from its own stream. `segment` is that of each time, and `time_index` of each point.

        Every product is taken gene by gene: BLAS rounds a row differently according to the rows around it.
        """
        signs, slab, at = shapes(segment[-1] + 1), prior.slab, segment[time_index]
        count, regulators = genes.binding.shape
        slots, burn_in = min(SLOTS, regulators), sweeps // 5
        gram, activities = kinetics.gram.astype(np.float32), np.ascontiguousarray(activities, np.float32)
        log_prior = np.log(prior.regimes) + kinetics.log_volume
        direct, indirect = prior.odds(genes.binding, genes.stratum)
        odds = direct + indirect
        by_column = (odds[:, :, None] * prior.shapes[:, None]).astype(np.float32).reshape(count, len(slab), -1)
        moments = np.zeros((count, 3, len(slab), len(signs), regulators), np.float32)
        visits = np.zeros((count, len(gram)))
        for gene, means in enumerate(genes.means):
            projected = (means @ kinetics.projection).astype(np.float32)
            squares, random = (
                means @ kinetics.precision @ means + genes.squares[gene],
                np.random.default_rng(genes.key[gene]),
            )
            if gene < len(activities):
                own, norms = activities[gene], _norms(activities[gene], gram, signs, at)
            uniform, normal = random.random((sweeps, slots + 2 * REGIME_MOVES)), random.normal(size=(sweeps, 2, slots))
            sample_gene(
                own, signs, at, norms, by_column[gene], slab, gram, projected, squares, log_prior,
                genes.squares[gene] / genes.df[gene], len(DRIFTS), uniform, normal,
                random.chisquare(genes.df[gene] + kinetics.df, sweeps), burn_in,
                moments[gene].reshape(3, len(slab), -1), visits[gene],
            )  # fmt: skip
        kept = sweeps - burn_in
        moments *= np.abs(activities).max(axis=1)[:, None, None, None] ** np.arange(3)[:, None, None, None]
        return cls(moments / kept, direct / np.maximum(odds, 1e-30), visits / kept, segment)

    def evidence(self) -> Evidence:
        inclusion = self.moments[:, 0]
        return Evidence(inclusion.sum(axis=2), inclusion.sum(axis=(1, 3)), self.regimes)

    def edges(self) -> Edges:
        signs = shapes(self.segment[-1] + 1)[:, self.segment].T
        # Averages over slots are unbiased, but can pass 1 by chance.
        excess = np.maximum(self.moments[:, 0].sum(axis=(1, 2)), 1)[:, None]
        moments = np.einsum("gksmj,gsj->kgmj", self.moments, self.direct)
        probability = np.abs(signs) @ moments[0]
        present = np.maximum(probability, 1e-35)
        mean = signs @ moments[1] / present
        margin = Z_90 * np.sqrt(np.maximum(np.abs(signs) @ moments[2] / present - mean**2, 0))
        return Edges(probability / excess, scaled(mean), scaled(mean - margin), scaled(mean + margin))
