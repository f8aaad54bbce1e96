"""Families of near-identical motifs."""

from collections.abc import Sequence

import numpy as np

from dasknet.numerics.arrays import Floats, Integers

SIMILAR = 0.75


def similarities(motifs: Sequence[Floats]) -> Floats:
    """(motifs, motifs): the correlation of two frequency matrices at their best offset and strand.

    Outside a motif every base has the frequency 1/4, so informative positions that find no partner count against it.
    """
    widths = np.array([len(frequencies) for frequencies in motifs])
    forward, reverse = np.zeros((2, len(motifs), widths.max() * 4), np.float32)
    for row, frequencies in enumerate(motifs):
        centred = frequencies.ravel() - 0.25
        forward[row, : centred.size] = centred / np.linalg.norm(centred)
        reverse[row, : centred.size] = forward[row, : centred.size][::-1]
    best = np.zeros((len(motifs), len(motifs)), np.float32)
    for shift in range(widths.max()):
        wide = np.flatnonzero(widths > shift)
        for moved, fixed in ((forward, forward), (forward, reverse), (reverse, forward)):
            overlap = moved[wide, 4 * shift :]
            best[wide] = np.maximum(best[wide], overlap @ fixed[:, : overlap.shape[1]].T)
    return np.maximum(best, best.T)


def families(motifs: Sequence[Floats]) -> Integers:
    """For each motif, the most central member of its family. Families are joined by average linkage."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    centres = np.zeros(len(motifs), np.int64)
    if len(motifs) > 1:
        distances = np.maximum(1 - similarities(motifs), 0)
        family = fcluster(linkage(squareform(distances, checks=False), "average"), 1 - SIMILAR, "distance")
        for number in np.unique(family):
            members = np.flatnonzero(family == number)
            centres[members] = members[distances[np.ix_(members, members)].sum(axis=1).round(4).argmin()]
    return centres
