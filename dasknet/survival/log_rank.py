"""Log-rank tests of patient groups."""

import numpy as np
from scipy.special import chdtrc

from dasknet.numerics.arrays import Floats, Integers
from dasknet.survival.follow_up import FollowUp


def log_rank(follow_up: FollowUp, labels: Integers) -> tuple[Floats, Floats]:
    """The statistic and p-value of each grouping in `labels` (... x patients, numbered from 0).

    With d events among n patients at risk at a time, of whom a share s_g is in group g, and sums over those times:

        U_g = observed_g - sum d s_g
        V_gh = sum d (n - d) / (n - 1) s_g ([g = h] - s_h)
        statistic = U' V^+ U, a chi-square with rank(V) degrees of freedom

    The p-value is missing where no two groups are at risk at any event.
    """
    members = labels[..., None, :] == np.arange(labels.max() + 1)[:, None]
    everyone = np.ones(labels.shape[-1])
    events, at_risk = follow_up.failing(everyone), follow_up.at_risk(everyone)
    shares = follow_up.at_risk(members) / at_risk
    excess = members[..., follow_up.event].sum(axis=-1) - (shares * events).sum(axis=-1)
    weighted = shares * (events * (at_risk - events) / np.maximum(at_risk - 1, 1))
    covariance = weighted.sum(axis=-1)[..., None] * np.eye(members.shape[-2]) - weighted @ shares.mT
    variances, directions = np.linalg.eigh(covariance)
    informative = variances > 1e-9
    along = (excess[..., None] * directions).sum(axis=-2)
    statistic = (along**2 / np.where(informative, variances, np.inf)).sum(axis=-1)
    freedom = informative.sum(axis=-1)
    return statistic, np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), statistic), np.nan)


def holm(p_values: Floats) -> Floats:
    """Holm's adjustment, which bounds the chance of any false call. A missing p-value counts as no test."""
    order = np.argsort(p_values)
    remaining = np.isfinite(p_values).sum() - np.arange(len(order))
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * remaining).clip(max=1)
    return adjusted
