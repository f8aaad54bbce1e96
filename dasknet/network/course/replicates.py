"""From samples to each gene's mean at each point of the time course, and what is known of its noise."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dasknet.guards.notes import note
from dasknet.network.course.artefacts import artefacts
from dasknet.network.course.points import Points
from dasknet.numerics.arrays import Floats, Integers
from dasknet.numerics.moderated import log_variances, variance_prior

TREND_GENES = 400
"""Genes in one step of the trend of noise with level, which is then known to about 5%."""
UNREPLICATED_DF = 4.0
"""What the trend is worth without replicates: little, so that a gene may be twice or half as noisy as it says."""
NOTABLE_SHARE = 0.05


@dataclass(frozen=True)
class Profiles:
    points: Points
    means: Floats
    """genes x points."""
    squares: Floats
    df: Floats
    """What the replicates and the other genes say of each gene's noise variance, which is about squares / df."""
    abundance: Floats
    """Each gene's mean level, or 0 where the values are ratios, whose mean is the response itself."""


def profiles(expression: pd.DataFrame, samples: pd.DataFrame, are_ratios: bool = False) -> Profiles:
    """`expression` is genes x samples, and `samples` the sheet of `read_samples`, with a time in every row."""
    expression, samples = _against_controls(expression[samples.index].astype(float), samples)
    samples = samples.sort_index()
    values, batches = _without_batches(expression[samples.index].to_numpy(), samples)
    course = samples.groupby([name for name in ("condition", "series") if name in samples]).ngroup()
    places, point = np.unique(np.column_stack([course, samples["time"]]), axis=0, return_inverse=True)
    weights = _sample_weights(values, point)
    points = Points(places[:, 0].astype(np.int64), places[:, 1], np.bincount(point, weights))
    means, squares, df = _point_means(values, point, weights)
    if gaps := np.isnan(means).sum():
        note(f"Interpolated {gaps:,} points at which a gene has no value in any replicate.")
    means = _fill_gaps(means, points)
    df = np.maximum(df - batches + 1, 0)
    if df.any():
        scale, prior_df = noise_prior(squares, df, means.mean(axis=1))
        deviations = np.nan_to_num(values - means[:, point]) * np.sqrt(weights)
        means = _without_artefacts(means, artefacts(means, deviations, np.sqrt(scale), int(df.max())))
    else:
        scale, prior_df = noise_prior(*_roughness(means, points), means.mean(axis=1))[0], UNREPLICATED_DF
    return Profiles(points, means, squares + prior_df * scale, df + prior_df, means.mean(axis=1) * (not are_ratios))


def _against_controls(expression: pd.DataFrame, samples: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Take the drift of controls out of their samples. Controls from before the samples begin start their course."""
    if "control" not in samples or samples["is_control"].all() or not samples["is_control"].any():
        return expression, samples
    controls, treated = samples[samples["is_control"]], samples[~samples["is_control"]]
    if controls["time"].nunique() > 1:
        start = expression[controls.index[controls["time"] == controls["time"].min()]].mean(axis=1)
        for name, own in treated["control"].items():
            if present := [control for control in own if control in controls.index]:
                expression[name] -= (expression[present].mean(axis=1) - start).fillna(0)
        note(f"Took the change over time of {len(controls)} control samples out of the other samples.")
        controls = controls[controls["time"] < treated["time"].min()]
    if treated["condition"].nunique() == 1:
        controls = controls.assign(condition=treated["condition"].iloc[0])
    return expression, pd.concat([controls, treated])


def _without_batches(values: Floats, samples: pd.DataFrame) -> tuple[Floats, int]:
    """Remove each batch's offset, as far as batches that share a condition and a time reveal it."""
    if "batch" not in samples or samples["batch"].nunique() == 1:
        return values, 1
    batches = pd.get_dummies(samples["batch"], dtype=float)
    group = samples.groupby(["condition", "time"]).ngroup().to_numpy()
    within = (batches - batches.groupby(group).transform("mean")).to_numpy()
    deviations = np.nan_to_num(values - _point_means(values, group, np.ones(len(group)))[0][:, group])
    revealed = int(np.linalg.matrix_rank(within)) + 1
    note(
        f"Adjusted for {batches.shape[1]} batches."
        if revealed == batches.shape[1]
        else "Some batches share no time with the others, so their offsets cannot be told from change over time."
    )
    return values - deviations @ np.linalg.pinv(within, rtol=1e-9).T @ batches.to_numpy().T, revealed


def _without_artefacts(means: Floats, found: Floats) -> Floats:
    total = means.var(axis=1).sum()
    if found.var(axis=1).sum() > NOTABLE_SHARE * total:
        note(
            f"Took out {found.var(axis=1).sum() / total:.0%} of the variation over time, which follows patterns that "
            "also differ between replicates and so seems technical."
        )
    return means - found


def _sample_weights(values: Floats, point: Integers) -> Floats:
    """Less weight for a sample, such as a shallow library, that strays from its replicates in most genes."""
    counts, weights = np.bincount(point)[point], np.ones(len(point))
    if (replicated := counts > 1).any() and len(values) >= TREND_GENES:
        deviations = (values - _point_means(values, point, weights)[0][:, point])[:, replicated]
        variance = np.nanmedian(deviations**2, axis=0) * counts[replicated] / (counts[replicated] - 1)
        if (variance > 0).all():
            weights[replicated] = np.clip(np.median(variance) / variance, 0.1, 2)
    return weights


def _point_means(values: Floats, point: Integers, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Weighted means (genes x points) of replicates (genes x samples), and each gene's residual squares and their df.

    A point at which a gene was never measured is NaN.
    """
    members = (point[:, None] == np.arange(point.max() + 1)).astype(float)
    known = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        means = np.where(known, values * weights, 0) @ members / ((known * weights) @ members)
    squares = np.nansum(weights * (values - means[:, point]) ** 2, axis=1)
    return means, squares, known.sum(axis=1) - np.isfinite(means).sum(axis=1)


def _fill_gaps(means: Floats, points: Points) -> Floats:
    """Interpolate missing points along their course; a course with none left takes the gene's mean."""
    filled = means.copy()
    for gene in np.flatnonzero(np.isnan(means).any(axis=1)):
        for course in np.unique(points.course[np.isnan(means[gene])]):
            inside = points.course == course
            known = inside & np.isfinite(means[gene])
            filled[gene, inside] = (
                np.interp(points.time[inside], points.time[known], means[gene, known])
                if known.any()
                else np.nanmean(means[gene])
            )
    return filled


def _roughness(means: Floats, points: Points) -> tuple[Floats, Floats]:
    """Squares and df that stand in for replicates: how far each point is from the mean of its two neighbours."""
    last = np.flatnonzero(~points.is_first & ~points.is_first[points.previous])
    bends = means[:, last] - 2 * means[:, last - 1] + means[:, last - 2]
    return (bends**2).sum(axis=1) / 6, np.full(len(means), float(len(last)))


def noise_prior(squares: Floats, df: Floats, level: Floats) -> tuple[Floats, float]:
    """The scaled inverse chi-squared prior of genes' noise variances: its scale, which follows `level`, and its df.

    Both come from the moments of the log variances (Smyth 2004).
    """
    usable = np.flatnonzero((df > 0) & (squares > 0))
    if len(usable) < 2:
        return np.full(len(df), 1e-4), UNREPLICATED_DF
    usable = usable[np.argsort(level[usable], kind="stable")]
    logs, errors = log_variances(np.maximum(squares[usable], 1e-4 * np.median(squares[usable])), df[usable])
    bins = np.array_split(np.arange(len(usable)), max(1, len(usable) // TREND_GENES))
    trend = np.interp(level, [level[usable[b]].mean() for b in bins], [logs[b].mean() for b in bins])
    return variance_prior(trend, np.mean((logs - trend[usable]) ** 2 - errors), least=2, most=50)
