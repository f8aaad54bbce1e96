"""Whether columns of numbers are like samples of one experiment, and like counts. Matrices are (genes, columns)."""

import numpy as np
import pandas as pd

from dasknet.numerics.arrays import Flags, Floats

COMPARED = 300
"""Genes, and columns, that are enough to compare with."""
FEWEST_GENES = 50


def unlike_columns(values: Floats) -> tuple[Flags, Flags]:
    """The columns that rank the genes unlike the rest, and those with other signs, range or wholeness than the rest.

    Samples of one organism rank their genes alike, whatever the treatment, and lengths or p-values do not. Log ratios
    need not, so ranks count only among levels, and where most columns agree well beyond chance.
    """
    is_unrelated, is_odd = np.zeros((2, values.shape[1]), bool)
    some = values[:: max(1, len(values) // COMPARED)]
    low, is_long = np.fmin.reduce(some, axis=0), np.isfinite(some).sum(axis=0) >= FEWEST_GENES
    usable = is_long & (np.fmax.reduce(some, axis=0) > low)
    if usable.sum() < 2:
        return is_unrelated, is_odd
    is_unrelated |= is_long & ~usable & (low != 0)  # A constant; zeros may be the reference of log ratios.
    some = some[:, usable]
    ranks = np.nan_to_num(pd.DataFrame(some).rank(pct=True).to_numpy(np.float32) - 0.5)
    ranks /= np.linalg.norm(ranks, axis=0)
    correlations = ranks.T @ ranks[:, :COMPARED]
    np.fill_diagonal(correlations, 0)
    closest = np.sort(correlations)[:, -1 - (len(correlations) > 5)]  # Two annotations may agree with each other.
    are_levels = np.median((some < 0).mean(axis=0)) < 0.2
    if are_levels and (usual := np.median(closest)) > max(0.5, 6 / np.sqrt(len(some))):
        is_unrelated[usable] = closest < usual / 2

    some = np.nan_to_num(some)
    negative, is_whole = (some < 0).mean(axis=0), (some % 1 == 0).all(axis=0)
    high = np.sort(np.abs(some), axis=0)[-3]  # One stray value does not make a column something else.
    other_signs = (np.minimum(negative, np.median(negative)) == 0) & (np.maximum(negative, np.median(negative)) > 0.3)
    is_probability = (high <= 1) & (negative == 0) & ~is_whole & (high.max() > 5)
    is_position = (high > 1e3 * np.median(high)) | (np.median(some, axis=0) > 1e3 * high.min()) & (high.min() > 5)
    is_odd[usable] = other_signs | is_probability | is_position | (~is_whole & (is_whole.mean() > 0.5))
    return is_unrelated, is_odd


def are_estimated_counts(values: Floats) -> bool:
    """Whether positive fractions are counts, as salmon's and RSEM's are, rather than intensities.

    Such counts gather near whole numbers. Failing that, a Poisson's noise gives them away: the squared coefficient of
    variation of rare genes exceeds that of common ones by about 1 / mean.
    """
    some = values[:: max(1, len(values) // 2000), :100].astype(float)
    if len(some := some[(some < 1e5).all(axis=1) & (some > 0).any(axis=1)]) < FEWEST_GENES:
        return False
    if np.cos(2 * np.pi * some).mean() > max(0.1, 4 / np.sqrt(some.size)):
        return True
    scaled = some[np.argsort(some.mean(axis=1))] * some.mean() / some.mean(axis=0).clip(1e-9)
    fifths = np.array_split(scaled, 5)
    rare, *_, common = (np.median(genes.var(axis=1) / genes.mean(axis=1) ** 2) for genes in fifths)
    return bool(rare > 1.5 * common and 0.25 < (rare - common) * np.median(fifths[0]) < 4)
