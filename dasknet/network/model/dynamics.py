"""The posterior of a block of genes' edges.

The regulators' input to gene i is u_i(t) = sum_j a_ij(t) x_ij(t), where x_ij is the regulator's driver. Strengths are
reported for drivers scaled to at most 1: the log2 change at which the gene would settle under the fullest activity.
"""

from dataclasses import dataclass

import numpy as np

from dasknet.network.model.kinetics import RATIOS, Kinetics
from dasknet.network.model.priors import Evidence, Prior, shapes
from dasknet.network.model.sampler import CELL_MOVES, sample_gene
from dasknet.numerics.arrays import Floats, Integers

SLOTS = 5
Z_90 = 1.6449


@dataclass(frozen=True)
class Genes:
    means: Floats
    squares: Floats
    df: Floats
    """As in `Profiles`."""
    drivers: Floats
    """genes (or one for all) x points x regulators."""
    binding: Floats
    """genes x regulators, signed, with a mean size of 1 where a regulator binds."""
    stratum: Integers


@dataclass(frozen=True)
class Edges:
    """Each is genes x times x regulators. The weight and its 90% interval are those of an edge that exists."""

    probability: Floats
    weight: Floats
    lower: Floats
    upper: Floats


def scaled(strength: Floats) -> Floats:
    """Strengths within [-1, 1], where 0.5 is a doubling."""
    return np.asarray(strength / (1 + np.abs(strength)))


def _norms(drivers: Floats, gram: Floats, signs: Floats, segment: Integers) -> Floats:
    """u' gram u for every column u of one gene's drivers: cells x columns."""
    columns = (signs[:, segment].T[:, :, None] * drivers[:, None]).reshape(len(drivers), -1)
    return np.asarray(np.einsum("cnk,nk->ck", gram @ columns, columns).clip(0))


@dataclass(frozen=True)
class Posterior:
    moments: Floats
    """genes x 3 (probability, and its product with the mean and mean square) x components x shapes x regulators."""
    direct: Floats
    """genes x components x regulators: the chance that following a regulator is an edge."""
    cells: Floats
    """genes x cells."""
    segment: Integers
    """Of each time."""

    @classmethod
    def sample(
        cls, genes: Genes, kinetics: Kinetics, prior: Prior, segment: Integers, moment: Integers, sweeps: int,
        keys: Integers,
    ) -> "Posterior":  # fmt: skip
        """Sample each gene from the stream of its own key. `segment` is that of each time, and `moment` of each point.

        Every product is taken gene by gene: BLAS rounds a row differently according to the rows around it.
        """
        signs, slab, at = shapes(segment[-1] + 1), prior.slab, segment[moment]
        count, regulators = genes.binding.shape
        slots, burn_in = min(SLOTS, regulators), sweeps // 5
        gram, drivers = kinetics.gram.astype(np.float32), np.ascontiguousarray(genes.drivers, np.float32)
        log_prior = np.log(prior.cells) + kinetics.log_volume
        direct, indirect = prior.odds(genes.binding, genes.stratum)
        odds = direct + indirect
        by_column = (odds[:, :, None] * prior.shapes[:, None]).astype(np.float32).reshape(count, len(slab), -1)
        moments = np.zeros((count, 3, len(slab), len(signs), regulators), np.float32)
        visits = np.zeros((count, len(gram)))
        for gene, means in enumerate(genes.means):
            projected = (means @ kinetics.projection).astype(np.float32)
            squares, random = (
                means @ kinetics.precision @ means + genes.squares[gene],
                np.random.default_rng(keys[gene]),
            )
            if gene < len(drivers):
                own, norms = drivers[gene], _norms(drivers[gene], gram, signs, at)
            uniform, normal = random.random((sweeps, slots + 2 * CELL_MOVES)), random.normal(size=(sweeps, 2, slots))
            sample_gene(
                own, signs, at, norms, by_column[gene], slab, gram, projected, squares, log_prior,
                genes.squares[gene] / genes.df[gene], len(RATIOS), uniform, normal,
                random.chisquare(genes.df[gene] + kinetics.df, sweeps), burn_in,
                moments[gene].reshape(3, len(slab), -1), visits[gene],
            )  # fmt: skip
        kept = sweeps - burn_in
        moments *= np.abs(drivers).max(axis=1)[:, None, None, None] ** np.arange(3)[:, None, None, None]
        return cls(moments / kept, direct / np.maximum(odds, 1e-30), visits / kept, segment)

    def evidence(self) -> Evidence:
        chances = self.moments[:, 0]
        return Evidence(chances.sum(axis=2), chances.sum(axis=(1, 3)), self.cells)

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
