"""Which motifs' regions open or close: the change of peaks with a site, beside that of like peaks without one.

A motif must pass two tests. Its peaks must change more than any set of peaks would, and by more than the same
difference varies between replicates, which is how a bias of one library shows.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import stdtr

from dasknet.numerics.arrays import Floats
from dasknet.numerics.design import Design
from dasknet.numerics.moderated import moderated_tests, trend_terms

HALF_WINDOW = 100
"""Bases on each side of a summit that are scanned. One width for all gives no peak more sites by chance."""
FEWEST_PEAKS = 10
_KNOTS = 5


class MotifChanges(NamedTuple):
    """Motifs x comparisons. NaN for a motif with under ten peaks with a site, or without."""

    difference: Floats
    p_value: Floats


def compare_motifs(hits: csr_array, gc: Floats, logs: Floats, design: Design, weights: Floats) -> MotifChanges:
    """Regress `logs` (peaks x samples) on each column of `hits` (peaks x motifs, 1 for a site) in turn.

    The regression allows for broken lines in GC content and in mean level. `weights` is samples x comparisons.
    """
    terms = np.hstack([trend_terms(gc, _KNOTS), trend_terms(logs.mean(axis=1), _KNOTS)])
    axes, lengths, _ = np.linalg.svd(terms, full_matrices=False)
    axes = axes[:, lengths > 1e-10 * lengths[0]]
    adjusted, counts = logs - axes @ (axes.T @ logs), hits.sum(axis=0)
    squares = counts - np.square(hits.T @ axes).sum(axis=1)
    tested = np.flatnonzero((np.minimum(counts, len(logs) - counts) >= FEWEST_PEAKS) & (squares > 1))
    difference, p_value = np.full((2, hits.shape[1], weights.shape[1]), np.nan)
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
