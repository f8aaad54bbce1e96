"""What the size of a gene's response adds to its profile, as far as the study's own binding bears that out.

A gene's magnitude x adds k x to its log odds of being a target. Binding is a noisy label of that, so it adds
k x (q1 - q0) to the log odds of being bound, where q1 and q0 are the chances that a bound and an unbound gene with
such votes are targets. The slope k comes from one Fisher scoring step of that logistic model, over all regulators,
with an intercept for each regulator and bin of its votes' ranks.
"""

import numpy as np
from scipy.sparse import csc_array
from scipy.special import expit

from dasknet.mlsvr.components.decomposition import norms
from dasknet.mlsvr.targets.probabilities import Curves, bin_edges
from dasknet.numerics.arrays import Floats, Integers

LARGE_REGULON = 0.025
"""As a share of the genes: some hundreds of a mammal's. Nine in ten regulons of yeast by ChIP, and of B. subtilis,
are about this size or smaller. The exact value was set on the Th17 course."""
_STEEPEST = 6.0
"""Twice the response then multiplies the odds by 64. Any steeper, and binding would hardly count."""


def magnitudes(scores: Floats) -> Floats:
    """The log size of each gene's response, from `scores` = U s. It is 0 at the largest, but for a few outliers.

    The size is taken in U s^0.5, so that the one programme that moves most genes does not decide it alone. A tenth of
    the mean size is added, since flat genes would be infinitely far below.
    """
    sizes = norms(scores / np.sqrt(norms(scores.T) + 1e-20)).astype(float)
    logs = np.log(sizes + sizes.mean() / 10 + 1e-20)
    return np.asarray(logs - np.quantile(logs, 0.995))


def within_bins(rank: Integers, magnitude: Floats) -> tuple[Integers, Floats]:
    """Each gene's bin of one regulator's ranks, and its magnitude about that bin's mean."""
    sizes = np.diff(bin_edges(len(rank)))
    bins = np.repeat(np.arange(len(sizes)), sizes)[rank]
    return bins, magnitude - (np.bincount(bins, magnitude) / sizes)[bins]


def scoring_terms(ranks: Integers, sites: csc_array, magnitude: Floats) -> Floats:
    """Regulators x bins x 2: the score and the information of the slope of being bound on magnitude."""
    sizes, terms = np.diff(bin_edges(len(magnitude))), []
    for rank, bound in zip(ranks, np.split(sites.indices, sites.indptr[1:-1]), strict=True):
        bins, centred = within_bins(rank, magnitude)
        share = np.bincount(bins[bound], minlength=len(sizes)) / sizes
        score = np.bincount(bins[bound], centred[bound], len(sizes))
        terms.append(np.column_stack([score, share * (1 - share) * np.bincount(bins, centred**2)]))
    return np.array(terms)


def learnt_slope(curves: Curves, terms: Floats) -> float:
    """k, less its standard error, so that a study which cannot tell leaves the size out. It is never negative."""
    contrast = expit(curves.bound) - expit(curves.unbound)
    score, information = (contrast * terms[..., 0]).sum(), (contrast**2 * terms[..., 1]).sum() + 1e-9
    return float(max(score / information - information**-0.5, 0))


def trimming(targets: Floats, magnitude: Floats, slope: float) -> Floats:
    """Regulators x genes: log odds to add, given each one's expected number of `targets`.

    Far more than a `LARGE_REGULON` are a whole programme, of which only a share f are targets. The labels then
    understate the slope by f. What is added for that only lowers the weaker responders.
    """
    excess = targets / (LARGE_REGULON * len(magnitude))
    return np.outer((np.minimum(slope * excess, _STEEPEST) - slope).clip(0), magnitude)
