"""How each gene responds in each comparison."""

from typing import Annotated, NamedTuple

import numpy as np
from scipy.special import ndtri

from dasknet.numerics.arrays import Axes, Floats
from dasknet.numerics.design import Design
from dasknet.numerics.fdr import local_fdr, q_values
from dasknet.numerics.moderated import moderated_tests, trend_terms

_MAD_TO_DEVIATION = 1.4826
type ByGene = Annotated[Floats, Axes("gene", "comparison")]


class Responses(NamedTuple):
    """Genes x comparisons, or one comparison's column of each."""

    change: ByGene
    """The log2 fold change."""
    statistic: ByGene
    """The moderated t; without replicates, a results table's statistic or else the change."""
    z: ByGene
    """About standard normal for a gene that does not respond."""
    q_value: ByGene
    """NaN where there is nothing to estimate it from."""

    def column(self, number: int) -> "Responses":
        return Responses(*(values[:, number] for values in self))


class Noise(NamedTuple):
    deviation: Annotated[Floats, Axes("gene")]
    """Each gene's unit of noise: the geometric mean of its deviation between replicates and that of genes as abundant.

    A target varies the more because its regulator does, so its own deviation alone would discount the very targets.
    """
    freedom: float
    """The degrees of freedom of such a unit."""


def normal_scores(t: Floats, p_value: Floats) -> Floats:
    """The z with the sign of `t` and the same two-sided p-value."""
    return np.asarray(-np.sign(t) * ndtri((p_value / 2).clip(1e-300)))


def directions(change: Floats, z: Floats) -> Floats:
    """The probability that each gene changed in one comparison, with the sign of its change.

    Both `modules` and `network` hold a gene's edges to this, so they agree on which way it went.
    """
    return np.asarray(np.sign(change) * (1 - local_fdr(z)))


def unreplicated(statistic: Floats, change: Floats | None = None, q_value: Floats | None = None) -> Responses:
    """Most genes are taken not to respond, and to show what noise is."""
    known = np.nan_to_num(statistic.astype(float))
    sizes = np.abs(statistic - np.nanmedian(statistic, axis=0))
    noise = _MAD_TO_DEVIATION * np.nanmedian(sizes, axis=0)
    noise = np.where(noise > 0, noise, np.nanmean(sizes, axis=0)).clip(1e-12)
    unknown = np.full(known.shape, np.nan)
    return Responses(known if change is None else np.nan_to_num(change), known, known / noise,
                     unknown if q_value is None else q_value)  # fmt: skip


def replicated(values: Floats, design: Design) -> tuple[Responses, Noise | None]:
    """From genes x samples logs. Also the noise between replicates, if there are any."""
    tests = moderated_tests(values, design, design.weights)
    if np.isnan(tests.t).all():
        return unreplicated(tests.change), None
    z = normal_scores(tests.t, tests.p_value)
    terms = trend_terms(design.filled(values).mean(axis=1, dtype=float))
    usual = np.exp(terms @ np.linalg.lstsq(terms, np.log(tests.deviation))[0])
    noise = Noise(np.sqrt(tests.deviation * usual), 2 * tests.freedom)
    return Responses(tests.change, tests.t, z, q_values(tests.p_value.T).T), noise
