"""The posterior of a block of genes' edges.

The regulators' input to gene i is u_i(t) = sum_j a_ij(t) x_ij(t), where x_ij is the regulator's activity. Strengths are
reported for activities scaled to at most 1: the log2 change at which the gene would settle under the fullest activity.
"""

from dataclasses import dataclass

import numpy as np

from dasknet.network.model.genes import Genes
from dasknet.network.model.kinetics import DRIFTS, Kinetics
from dasknet.network.model.learning import Evidence
from dasknet.network.model.priors import Prior, shapes
from dasknet.network.model.sampler import REGIME_MOVES, sample_gene
from dasknet.numerics.arrays import Floats, Integers

SLOTS = 5
"""The most regulators of one gene: more than ten or so times could tell apart."""


def _norms(activities: Floats, gram: Floats, signs: Floats) -> Floats:
    """u' gram u for every column u of one gene's activities: regimes x columns. `signs` is points x shapes x 1."""
    columns = (signs * activities[:, None]).reshape(len(activities), -1)
    images = (gram.reshape(-1, len(columns)) @ columns).reshape(len(gram), *columns.shape)
    return np.asarray(np.maximum(np.einsum("cnk,nk->ck", images, columns), 0))


@dataclass(frozen=True)
class Posterior:
    moments: Floats
    """genes x 3 (probability, and its product with the mean and mean square) x components x shapes x regulators."""
    reach: Floats
    """genes (or one for all) x regulators: the fullest activity, by which the strengths were multiplied."""
    regimes: Floats
    """genes x regimes."""
    draws: Integers
    """genes x sweeps x slots: the position of each slot's state among components x shapes x regulators, or -1."""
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
        odds = np.add(*prior.odds_of(genes.binding, genes.stratum))
        by_column = (odds[:, :, None] * prior.shapes[:, None]).astype(np.float32).reshape(count, len(slab), -1)
        moments = np.zeros((count, 3, len(slab), len(signs), regulators), np.float32)
        visits = np.zeros((count, len(gram)))
        draws = np.empty((count, sweeps - burn_in, slots), np.int32)
        by_point, rows = np.ascontiguousarray(signs[:, at].T[:, :, None]), genes.means[:, None, None]
        projected = (rows @ kinetics.projection)[:, :, 0].astype(np.float32)
        squares = (rows @ kinetics.precision @ rows.mT)[:, :, 0, 0] + genes.squares[:, None]
        for gene in range(count):
            random = np.random.default_rng(genes.key[gene])
            if gene < len(activities):
                own, norms = activities[gene], _norms(activities[gene], gram, by_point)
            uniform, normal = random.random((sweeps, slots + 2 * REGIME_MOVES)), random.normal(size=(sweeps, 2, slots))
            sample_gene(
                own, signs, at, norms, by_column[gene], slab, gram, projected[gene], squares[gene], log_prior,
                genes.squares[gene] / genes.df[gene], len(DRIFTS), uniform, normal,
                random.chisquare(genes.df[gene] + kinetics.df, sweeps), burn_in,
                moments[gene].reshape(3, len(slab), -1), visits[gene], draws[gene],
            )  # fmt: skip
        kept, reach = sweeps - burn_in, np.abs(activities).max(axis=1)
        moments *= reach[:, None, None, None] ** np.arange(3)[:, None, None, None]
        return cls(moments / kept, reach, visits / kept, draws, segment)

    def evidence(self) -> Evidence:
        inclusion = self.moments[:, 0]
        (genes, *_, regulators), is_filled = inclusion.shape, self.draws >= 0
        pairs = (np.arange(genes)[:, None, None] * regulators + self.draws % regulators)[is_filled]
        drawn = np.bincount(pairs, minlength=genes * regulators).reshape(genes, -1) / self.draws.shape[1]
        variances = np.column_stack([is_filled.sum(axis=2).var(axis=1), (drawn * (1 - drawn)).sum(axis=1)])
        return Evidence(inclusion.sum(axis=2), inclusion.sum(axis=(1, 3)), self.regimes, variances)
