"""Regulators' activities in each cell.

A cell's logs, about the mean of all cells, are split into its programs and a residual. For a regulon x,

    score = x . programs + trust * x . residual,

where `trust` squared is the share of the variance of x . residual, across cells, that independent genes would not
give. So a cell borrows strength from cells like it, and keeps what is its own as far as that is more than noise.

Regulators are scored one at a time. Cells differ in a few dozen ways at most, and a joint fit of a thousand regulons
to those shares the credit out arbitrarily: it turns CEBPB down in monocytes.
"""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np
from scipy.sparse import csc_array, csr_array, diags_array

from dasknet.mlsvr.activities.calibration import with_normal_tails
from dasknet.mlsvr.activities.priors import Prior, weigh
from dasknet.mlsvr.activities.regulons import Regulons, ratio
from dasknet.mlsvr.activities.ridge import JointFit
from dasknet.mlsvr.cells.products import times
from dasknet.mlsvr.cells.programs import Programs
from dasknet.mlsvr.cells.values import with_values
from dasknet.numerics.arrays import Axes, Floats

LEAST_TRUST = 0.2
"""Where cells share no program, z is then the plain regression of a cell on the regulon."""
_TAIL = 2.5
"""The z at which heavy tails are allowed for exactly."""


class Scores(NamedTuple):
    activity: Annotated[Floats, Axes("cell", "regulator")]
    """The change of a typical target from the mean of all cells, in the units of the cells' logs."""
    noise: Annotated[Floats, Axes("cell", "source")]
    """Each cell's variance in its programs, in the direction that all regulons share, and in its residual."""


class CellModel(NamedTuple):
    programs: Programs
    sites: Annotated[csc_array, Axes("gene", "regulator")]
    """What a cell's logs add to the activities directly."""
    loadings: Annotated[Floats, Axes("term", "regulator")]
    """What its programs' levels add, then the sum of its logs, then a constant."""
    moments: Annotated[Floats, Axes("program", "other")]
    """The covariance of the programs' axes among the prior's targets."""
    common: Annotated[Floats, Axes("program")]
    """Their mean there, beyond that of all genes."""
    sensitivity: Annotated[Floats, Axes("source", "regulator")]
    """How much of each of `Scores.noise` a shuffled regulon's activity has."""
    weights: Annotated[Floats, Axes("prior")]
    usual_noise: Annotated[Floats, Axes("source")]

    def score(self, cells: csr_array) -> Scores:
        """From cells x genes logs."""
        programs = self.programs
        directions = np.column_stack([programs.axes, programs.deviations, programs.means * programs.scales])
        projected = programs.project(cells, directions)
        levels, along_means = projected[:, :-2], projected[:, -1].copy()
        projected[:, -1] = 1
        activity = times(cells, self.sites)
        activity += projected @ self.loadings

        squares = with_values(cells, cells.data**2) @ (programs.scales**2).astype(np.float32)
        lengths = squares - 2 * along_means - ((programs.means * programs.scales) ** 2).sum()
        residual = (lengths - (levels**2).sum(axis=1)).clip(0) / programs.noise.sum()
        noise = np.column_stack([(levels @ self.moments * levels).sum(axis=1), (levels @ self.common) ** 2, residual])
        return Scores(activity, noise.astype(np.float32))

    def z(self, scores: Scores) -> Floats:
        """Each activity over the standard deviation that a shuffled regulon's has in that cell.

        A cell's own variance rests on a few programs, so it is averaged with that of all cells.
        """
        spread = (scores.noise + self.usual_noise) / 2 @ self.sensitivity
        np.sqrt(spread.clip(1e-30, out=spread), out=spread)
        return np.asarray(np.divide(scores.activity, spread, out=spread))


def _as_one(bindings: Sequence[csc_array], signal: Floats) -> tuple[Regulons, Floats]:
    """The priors' regulons added up as far as each prior fits the programs, and the priors' weights."""
    if len(bindings) == 1:
        return Regulons.of(bindings[0]), np.ones(1)
    priors, regulators = [Prior.of(binding) for binding in bindings], bindings[0].shape[1]
    learnt = weigh(signal, priors, [JointFit.learn(signal, prior.regulons) for prior in priors], regulators)
    sites = strengths = csc_array(bindings[0].shape)
    for (columns, regulons), shares in zip(priors, learnt.shares, strict=True):
        places = np.arange(len(columns)), columns
        placer = csc_array((shares[columns] * regulons.inverse_lengths, places), (len(columns), regulators))
        sites, strengths = sites + regulons.sites @ placer, strengths + regulons.strengths @ placer
    merged = Regulons.of(strengths)
    return Regulons(csc_array(sites), merged.background, merged.strengths), learnt.weights


def learn_cells(cells: csr_array, programs: Programs, bindings: Sequence[csc_array]) -> CellModel:
    """From a sample of cells x genes logs, their programs, and each prior's genes x regulators strengths."""
    varies = programs.scales > 0
    axes, noise = (
        (programs.axes * programs.deviations[:, None])[varies],
        (programs.noise * programs.deviations**2)[varies],
    )
    signal = axes * np.sqrt(programs.variances) if axes.size else np.zeros((varies.sum(), 1))
    among_targets, weights = _as_one([csc_array(binding[varies]) for binding in bindings], signal)
    genes = len(signal)
    regulons = Regulons(among_targets.sites, np.full(genes, 1 / genes), among_targets.strengths)
    sites = regulons.sites @ diags_array(regulons.inverse_lengths)
    totals, seen = regulons.totals * regulons.inverse_lengths, regulons.project(axes)
    expected = sites.power(2).T @ noise - 2 * totals / genes * (sites.T @ noise) + (totals / genes) ** 2 * noise.sum()
    placer = csr_array((np.ones(genes), (np.flatnonzero(varies), np.arange(genes))), (len(varies), genes))
    direct = placer @ sites
    residual = np.vstack([-seen, -totals / genes, -(programs.means @ direct)])

    def model(trust: Floats, own: Floats, units: Floats, sensitivity: Floats, usual: Floats) -> CellModel:
        loadings = (trust * residual + np.vstack([own, np.zeros((2, len(trust)))])) * units
        leverage = regulons.leverage[:, None]
        about_mean = axes - among_targets.background @ axes
        return CellModel(
            programs,
            csc_array(direct @ diags_array(trust * units), dtype=np.float32),
            loadings.astype(np.float32),
            about_mean.T @ (leverage * about_mean),
            (among_targets.background - 1 / genes) @ axes,
            (sensitivity * units**2).astype(np.float32),
            weights,
            usual,
        )

    ones = np.ones(len(totals))
    trial = model(ones, 0 * seen, ones, ones[None], ones).score(cells)
    observed = trial.activity.var(axis=0, dtype=float)
    trust = np.sqrt((1 - ratio(expected, observed)).clip(LEAST_TRUST**2, 1))
    tails = with_normal_tails(np.full((signal.shape[1], len(ones)), _TAIL), signal, regulons.leverage, regulons.sizes)
    heavy = ratio(_TAIL * ones, np.average(tails, axis=0, weights=(signal**2).sum(axis=0) + 1e-30)).clip(1)
    responses = sites.multiply(regulons.strengths).sum(axis=0) - totals / genes * regulons.strengths.sum(axis=0)
    sensitivity = np.array([heavy**2, totals**2, trust**2 * expected])
    return model(trust, seen, ratio(ones, responses), sensitivity, trial.noise.mean(axis=0))
