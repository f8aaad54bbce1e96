"""Every regulator's difference in activity in every comparison, from the joint fit of the priors."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from dasknet.mlsvr.activities.priors import Model, favoured
from dasknet.mlsvr.activities.regulons import ratio
from dasknet.mlsvr.comparisons.responses import Noise, Responses
from dasknet.mlsvr.comparisons.significance import ReplicateTest, chance_z, p_and_q
from dasknet.mlsvr.components.decomposition import unexplained
from dasknet.numerics.arrays import Axes, Flags, Floats, Integers
from dasknet.numerics.design import Design
from dasknet.numerics.fdr import SIGNIFICANT

type ByComparison = Annotated[Floats, Axes("comparison", "regulator")]
type BySample = Annotated[Floats | None, Axes("sample", "regulator")]


@dataclass(frozen=True)
class Calls:
    t: ByComparison
    z: ByComparison
    """The normal deviate of the p-value."""
    difference: ByComparison
    stability: ByComparison
    """The share of the replicates or donors without which the regulator is called, in the same direction."""
    prior_weights: Annotated[Floats, Axes("prior")]
    activity: BySample = None
    activity_z: BySample = None
    """These two where there are replicates. `difference` is then the comparison's contrast of `activity`."""


class Genes(NamedTuple):
    is_tested: Flags
    covariates: Floats | None

    def tested(self, values: Floats) -> Floats:
        """Genes x columns, with no response for the genes that are only background, nor from the covariates."""
        values = values if self.is_tested.all() else values * self.is_tested[:, None]
        values = values - values.mean(axis=0)
        return values if self.covariates is None else unexplained(values, self.covariates - self.covariates.mean(0))


def _sizes(model: Model) -> Floats:
    """How many equally weighted targets each regulator's combined score is worth, going by its kurtosis."""
    kurtosis, variance = np.zeros((2, len(model.learnt.support)))
    for prior, shares in zip(model.priors, model.learnt.shares, strict=True):
        kurtosis[prior.columns] += shares[prior.columns] ** 4 / prior.regulons.sizes
        variance += shares**2
    return ratio(variance**2, kurtosis).clip(1)


def without_replicates(model: Model, statistic: Floats, responses: Responses) -> Calls:
    """Against chance sets of genes alone. The difference is in the units of the fold changes, where there are any."""
    scores = model.scores(statistic)
    z = favoured(chance_z(scores, statistic, _sizes(model)), model.learnt.support)
    slopes = ratio((responses.change * responses.statistic).sum(axis=0), np.square(responses.statistic).sum(axis=0))
    difference = ratio(scores, model.units) * slopes[:, None]
    return Calls(z, z, difference, np.full(z.shape, np.nan), model.learnt.weights)


def with_replicates(
    model: Model, design: Design, values: Floats, noise: Noise, genes: Genes, bound: Integers, is_absent: Flags
) -> Calls:
    """From genes x samples logs."""
    values, precision = design.filled(values), (1 / noise.deviation[:, None]).astype(np.float32)
    # A constant changes no difference, but log ratios may be compared with zero.
    levels = 0 if design.is_ratio else values.mean(axis=1, keepdims=True)
    standardised = genes.tested((values - levels) * precision)
    scores, support = model.scores(standardised).T, model.learnt.support
    test = ReplicateTest.of(design, standardised, scores, _sizes(model), noise.freedom)
    t, z = (favoured(own, support) for own in test.t_and_z())

    is_main = np.array([one.is_main for one in design.comparisons])
    without, stability = favoured(test.leaving_out(is_main), support), np.full(z.shape, np.nan)
    survives = (p_and_q(without, bound, is_absent)[1] < SIGNIFICANT) & (without * z[is_main] > 0)
    with np.errstate(invalid="ignore"):
        stability[is_main] = survives.sum(axis=0) / np.isfinite(without).sum(axis=0)

    units = model.units * np.median(precision)
    activity, each_z = ratio(design.changes(scores).T, units), favoured(test.sample_z(), support)
    difference = ratio((scores @ design.weights).T, units)
    return Calls(t, z, difference, stability, model.learnt.weights, activity, each_z)
