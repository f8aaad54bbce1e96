"""Making samples comparable. Matrices are (genes, samples), with NaN for missing values."""

from typing import NamedTuple

import numpy as np

from dasknet.numerics.arrays import Flags, Floats, Integers

PRIOR_COUNT = 4.0


class Reference(NamedTuple):
    """What libraries' depths are measured against, by the median of ratios (Anders and Huber 2010).

    s_j = median_g (x_gj / (prod_k x_gk)^(1/n)), over the genes counted in every sample. Where under a twentieth of
    the counted genes are, as in single cells, the median means little, and the libraries' totals are used.
    """

    genes: Flags | None
    log_means: Floats

    @classmethod
    def of(cls, counts: Floats) -> "Reference":
        counted = counts > 0
        everywhere = counted.all(axis=1)
        if 20 * everywhere.sum() < counted.any(axis=1).sum():
            return cls(None, np.zeros(0))
        return cls(everywhere, np.log(counts[everywhere], dtype=np.float64).mean(axis=1, keepdims=True))

    def log_sizes(self, counts: Floats) -> Floats:
        if self.genes is None:
            return np.asarray(np.log(np.nansum(counts, axis=0, dtype=np.float64)))
        with np.errstate(divide="ignore"):  # A new sample may lack one of the genes.
            logs = np.log(counts[self.genes], dtype=np.float64)
        logs -= self.log_means
        return np.asarray(np.median(logs, axis=0, overwrite_input=True))


def size_factors(counts: Floats) -> Floats:
    """Each library's depth against the `Reference` of them all, with a geometric mean of 1."""
    sizes = Reference.of(counts).log_sizes(counts)
    return np.asarray(np.exp(sizes - sizes.mean()))


def expressed(counts: Floats) -> Flags:
    """The genes that average a count per million in their two highest samples, much as edgeR's guide has it."""
    per_million = np.nan_to_num(counts) * (1e6 / np.nansum(counts, axis=0, dtype=float).clip(1e-30)).astype(np.float32)
    per_million.partition(max(counts.shape[1] - 2, 0), axis=1)
    return np.asarray(per_million[:, -2:].mean(axis=1) >= 1)


def log_counts(counts: Floats, sizes: Floats) -> Floats:
    """log2(x / s + c). The prior count c keeps the Poisson noise of rare genes from looking like a large change."""
    values: Floats = counts / sizes.astype(counts.dtype)
    values += PRIOR_COUNT
    return np.log2(values, out=values)


def log_intensities(intensities: Floats) -> Floats:
    """log2 x. If background subtraction left zeros or negatives, log2(max(x, 0) + c), with c the 5th percentile of
    the positive values, so that values at the noise floor do not become large negative logs.
    """
    if np.nanmin(intensities) > 0:
        return np.log2(intensities)
    floor = np.percentile(intensities[intensities > 0], 5, overwrite_input=True)
    return np.asarray(np.log2(np.maximum(intensities, 0) + floor))


def _resampled(ordered: Floats, length: int) -> Floats:
    return np.interp(np.linspace(0, 1, length), np.linspace(0, 1, len(ordered)), ordered)


def quantile_normalise(values: Floats) -> Floats:
    """Give every sample the mean distribution (Bolstad 2003). Ties get the value of their mean rank.

    A sample with missing values is stretched over the whole distribution, as limma does.
    """
    genes, samples = values.shape
    target = np.zeros(genes)
    for column in values.T:
        target += _resampled(np.sort(column[~np.isnan(column)]), genes) / samples
    result = np.full_like(values, np.nan, order="F")
    for column, normalised in zip(values.T, result.T, strict=True):
        order = np.argsort(column)[: np.count_nonzero(~np.isnan(column))]
        starts = np.flatnonzero(np.diff(column[order], prepend=-np.inf))
        ties = np.diff(starts, append=len(order))
        ranks = (starts + (ties - 1) / 2) * (genes - 1) / max(len(order) - 1, 1)
        normalised[order] = np.repeat(np.interp(ranks, np.arange(genes), target), ties)
    return result


def merge_rows(values: Floats, genes: Integers, add: bool = False) -> Floats:
    """One row for each gene 0, 1, ...: the mean, or the sum, of the known values of its rows.

    A gene's values are added in ascending order, so the order of rows changes no bit.
    """
    order = np.argsort(genes, kind="stable")
    counts = np.bincount(genes)
    starts = np.cumsum(counts) - counts
    merged: Floats = np.take(values.T, order[starts], axis=1).T  # Readers hold a sample's values together.
    for count in np.unique(counts[counts > 1]):
        chosen = np.flatnonzero(counts == count)
        rows = np.sort(values[order[starts[chosen, None] + np.arange(count)]], axis=1)
        known = (~np.isnan(rows)).sum(axis=1)
        total = np.nansum(rows, axis=1, dtype=np.float64)
        merged[chosen] = total / np.where(known > 0, 1 if add else known, np.nan)
    return merged
