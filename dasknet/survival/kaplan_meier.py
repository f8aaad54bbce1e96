"""Kaplan-Meier curves."""

import numpy as np
from scipy.special import ndtri

from dasknet.numerics.arrays import Array
from dasknet.survival.follow_up import FollowUp

Z_95 = float(ndtri(0.975))


def kaplan_meier(follow_up: FollowUp) -> dict[str, Array]:
    """The curve at time 0 and at each time that a patient leaves; `at_risk` still counts those who leave then.

    S(t) = prod (1 - d / n) over times up to t, with d events among n at risk. The 95% interval is Greenwood's,
    sum d / (n (n - d)), on the log(-log S) scale, so that it stays within [0, 1].
    """
    time = np.union1d([0.0], follow_up.time)
    step = np.searchsorted(time, follow_up.time)
    leaving = np.bincount(step, minlength=len(time))
    events = np.bincount(step[follow_up.event], minlength=len(time))
    at_risk = leaving[::-1].cumsum()[::-1]
    survival = np.cumprod(1 - events / at_risk)
    with np.errstate(divide="ignore", invalid="ignore"):
        error = np.sqrt(np.cumsum(events / (at_risk * (at_risk - events)))) / -np.log(survival)
    power = np.exp(Z_95 * np.nan_to_num(error))
    return {
        "time": time,
        "at_risk": at_risk,
        "events": events,
        "censored": leaving - events,
        "survival": survival,
        "lower": survival**power,
        "upper": survival ** (1 / power),
    }


def median_survival(curve: dict[str, Array]) -> float:
    """The first time at which the curve is at or below one half; missing if it never is."""
    reached = curve["time"][curve["survival"] <= 0.5 + 1e-12]
    return float(reached[0]) if len(reached) else np.nan
