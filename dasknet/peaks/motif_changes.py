"""Which motifs' regions open or close: the change of peaks with a site, beside that of peaks of like GC without one.

A motif must pass two tests. Its peaks must change more than any set of peaks would, and by more than the same
difference varies between replicates, which is how a bias of one library shows.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import stdtr

from dasknet.numerics.arrays import Flags, Floats, Integers
from dasknet.numerics.design import Comparison, Design
from dasknet.numerics.fdr import q_values
from dasknet.numerics.moderated import moderated_tests, trend_terms
from dasknet.peaks.differences import labels

HALF_WINDOW = 100
"""Bases on each side of a summit that are scanned. One width for all gives no peak more sites by chance."""
FEWEST_PEAKS = 10
_KNOTS = 5


def windows(peaks: pd.DataFrame) -> pd.DataFrame:
    return peaks[["chrom"]].assign(start=peaks["summit"] - HALF_WINDOW, end=peaks["summit"] + HALF_WINDOW)


def is_known(bases: Integers) -> Flags:
    """Which windows have half of their sequence."""
    return bases >= HALF_WINDOW


class MotifChanges(NamedTuple):
    """Motifs x comparisons. NaN for a motif with under ten peaks with a site, or without."""

    difference: Floats
    p_value: Floats


def compare_motifs(hits: csr_array, gc: Floats, logs: Floats, design: Design, weights: Floats) -> MotifChanges:
    """Regress `logs` (peaks x samples) on each column of `hits` (peaks x motifs, 1 for a site) in turn.

    The regression allows for a broken line in GC content, but not for a peak's mean count, which is partly an effect
    of its change. `weights` is samples x comparisons.
    """
    difference, p_value = np.full((2, hits.shape[1], weights.shape[1]), np.nan)
    if len(logs) < 2 * FEWEST_PEAKS:
        return MotifChanges(difference, p_value)
    terms = trend_terms(gc, _KNOTS)
    axes, lengths, _ = np.linalg.svd(terms, full_matrices=False)
    axes = axes[:, lengths > 1e-10 * lengths[0]]
    adjusted, counts = logs - axes @ (axes.T @ logs), hits.sum(axis=0)
    squares = counts - np.square(hits.T @ axes).sum(axis=1)
    tested = np.flatnonzero((np.minimum(counts, len(logs) - counts) >= FEWEST_PEAKS) & (squares > 1))
    if not len(tested):
        return MotifChanges(difference, p_value)

    counts, squares = counts[tested, None], squares[tested, None]
    slopes = (hits.T @ adjusted)[tested] / squares
    difference[tested] = own = slopes @ weights
    changes = np.square(adjusted @ weights)
    # Peaks with a motif may vary more than the rest, so the larger of the two variances is used.
    variance = np.maximum(changes.sum(axis=0) - own**2 * squares, 0) / (len(logs) - axes.shape[1] - 1)
    variance = np.maximum(variance, (hits.T @ changes)[tested] / counts - np.square(own * squares / counts))
    among_peaks = 2 * stdtr(counts - 1, -np.abs(own) / np.sqrt(variance / squares).clip(1e-12))
    among_replicates = moderated_tests(slopes * np.sqrt(squares), design, weights).p_value
    p_value[tested] = np.fmax(among_peaks, among_replicates)
    return MotifChanges(difference, p_value)


def motif_table(
    motifs: pd.DataFrame, hits: csr_array, gc: Floats, logs: Floats, folds: Floats, design: Design,
    comparisons: Sequence[Comparison],
) -> pd.DataFrame:  # fmt: skip
    """A row for each comparison and tested motif (label, family), surest first. `folds` is peaks x comparisons."""
    found = compare_motifs(hits, gc, logs, design, np.column_stack([one.weights for one in comparisons]))
    counts, times = hits.sum(axis=0), len(comparisons)
    table = labels(comparisons, len(motifs)).assign(
        motif=np.tile(motifs["label"], times),
        family=np.tile(motifs["family"], times),
        n_peaks=np.tile(counts.astype(int), times),
        log2_fold_change=(folds.T @ hits / np.maximum(counts, 1)).ravel(),
        difference=found.difference.T.ravel(),
        p_value=found.p_value.T.ravel(),
        q_value=q_values(found.p_value.T).ravel(),
    )
    order = np.lexsort((-table["difference"].abs(), table["p_value"], np.repeat(np.arange(times), len(motifs))))
    return table.iloc[order].dropna(subset="p_value").reset_index(drop=True)
