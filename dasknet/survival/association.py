"""Whether patient groups differ in a clinical feature, such as ER status or grade."""

import numpy as np
from scipy.special import chdtrc

from dasknet.numerics.arrays import Integers

RANDOM_TABLES = 9999


def _random_tables(counts: Integers, generator: np.random.Generator) -> Integers:
    """Groups x levels x draws: tables with the margins of `counts`, as shuffling the patients would give."""
    left = np.repeat(counts.sum(axis=0)[:, None], RANDOM_TABLES, axis=1)
    tables = np.zeros((*counts.shape, RANDOM_TABLES), int)
    for row, size in zip(tables[:-1], counts.sum(axis=1), strict=False):
        for level in range(len(left) - 1):
            row[level] = generator.hypergeometric(left[level], left[level + 1 :].sum(axis=0), size - row.sum(axis=0))
        row[-1] = size - row.sum(axis=0)
        left -= row
    tables[-1] = left
    return tables


def association(counts: Integers, generator: np.random.Generator) -> tuple[float, float]:
    """Pearson's chi-square for a groups x levels table, and its p-value.

    Where the expected counts are too small for the chi-square distribution (Cochran's rule: one under 1, or a fifth
    under 5), the p-value is counted among random tables.
    """
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return np.nan, np.nan
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    statistic = float(((counts - expected) ** 2 / expected).sum())
    if expected.min() >= 1 and (expected < 5).mean() <= 0.2:
        return statistic, float(chdtrc((counts.shape[0] - 1) * (counts.shape[1] - 1), statistic))
    random = ((_random_tables(counts, generator) - expected[..., None]) ** 2 / expected[..., None]).sum(axis=(0, 1))
    return statistic, float((1 + (random >= statistic - 1e-9).sum()) / (1 + RANDOM_TABLES))
