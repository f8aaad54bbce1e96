"""How much more a regulon varies between replicates than as many independent genes would.

With few replicates, a regulon's own variance says little. Its inflation is taken to be 1 + e, where log e is normal
about a line in the log of the regulon's size; the line and the scatter are learnt from all regulons. Unlike limma's
prior, this one keeps every variance above that of independent genes, and allows for the few that are far above.
"""

from itertools import product

import numpy as np
from scipy.special import softmax

from dasknet.numerics.arrays import Floats

_LOG_EXCESS = np.linspace(-4, 8, 31)
INFLATIONS = 1 + np.exp(_LOG_EXCESS)
"""The grid on which priors and posteriors are given."""
_CENTRES, _SLOPES, _SCATTERS = np.arange(-4, 4.1, 0.5), (0, 0.5, 1), (0.8, 1.1, 1.5, 2)
_TYPICAL_SIZE = 30


def _likelihoods(observed: Floats, freedom: float) -> Floats:
    """Regulators x `INFLATIONS`, for variances that are chi-squared about the true ones."""
    return np.asarray(softmax(-freedom / 2 * (observed[:, None] / INFLATIONS + np.log(INFLATIONS)), axis=1)) + 1e-300


def learn_prior(observed: Floats, freedom: float, sizes: Floats) -> Floats:
    """Regulators x `INFLATIONS`, averaged over the lines and scatters by how well each explains the `observed`."""
    classes, members = np.unique(np.round(np.log(sizes / _TYPICAL_SIZE) * 2) / 2, return_inverse=True)
    centres, slopes, scatters = np.array(list(product(_CENTRES, _SLOPES, _SCATTERS))).T
    means = centres + np.outer(classes, slopes)
    priors = softmax(-np.square((_LOG_EXCESS - means[..., None]) / scatters[:, None]) / 2, axis=2)
    likelihoods = _likelihoods(observed, freedom)
    evidence = sum(np.log(likelihoods[members == at] @ own.T + 1e-300).sum(axis=0) for at, own in enumerate(priors))
    return np.asarray((softmax(evidence) @ priors)[members])


def posterior(prior: Floats, observed: Floats, freedom: float) -> Floats:
    joint = prior * _likelihoods(observed, freedom) + 1e-300
    return np.asarray(joint / joint.sum(axis=1, keepdims=True))
