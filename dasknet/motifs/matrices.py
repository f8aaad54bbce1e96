"""From base frequencies to scoring matrices with cut-offs: MATCH (Kel et al. 2003), or log-odds.

Both scores are sums over positions, so a matrix is held as *losses*: how far each base falls below its position's
best, in whole steps. A site's similarity, (score - min) / (max - min), is then 1 - loss / span. Whole steps make
the p-value of a cut-off exact, and leave no site for rounding to decide.
"""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from dasknet.numerics.arrays import Axes, Floats, Integers

STEPS = 20_000
CORE = 5
PSEUDO_WEIGHT = 0.01


class Matrices(NamedTuple):
    """Motifs that are ready to scan."""

    losses: Annotated[Integers, Axes("motif", "position", "base")]
    """Zero past a motif's end."""
    widths: Annotated[Integers, Axes("motif")]
    cores: Annotated[Integers, Axes("motif")]
    """Where the five most conserved consecutive positions start."""
    allowed: Annotated[Integers, Axes("motif")]
    """The greatest loss of a hit."""
    p_values: Annotated[Floats, Axes("motif")]
    """The chance of a hit at one position on one strand of the background."""

    @property
    def cutoffs(self) -> Floats:
        """The lowest matrix similarity of a hit."""
        return np.asarray(1 - self.allowed / self.losses.max(axis=2).sum(axis=1))


def background(gc: float) -> Floats:
    """The frequencies of A, C, G and T. They are the same on both strands, and so is each cut-off."""
    return np.array([(1 - gc) / 2, gc / 2, gc / 2, (1 - gc) / 2])


def information(frequencies: Floats) -> Floats:
    """I(i) = sum_b f(i, b) ln(4 f(i, b)), from (width, 4) to (width,)."""
    return np.asarray((frequencies * np.log(4 * np.maximum(frequencies, 1e-300))).sum(axis=1))


def weights(frequencies: Floats, score: str, gc: float) -> Floats:
    """I(i) f(i, b) for `match`; for `log-odds`, ln((f(i, b) / q(b) + 0.01) / 1.01) against the background q."""
    if score == "match":
        return np.asarray(information(frequencies)[:, None] * frequencies)
    return np.log((frequencies / background(gc) + PSEUDO_WEIGHT) / (1 + PSEUDO_WEIGHT))


def cut_off(losses: Integers, gc: float, p_value: float) -> tuple[int, float]:
    """The greatest loss that a background word stays within with a chance of at most `p_value`, and that chance.

    The distribution of the loss is built one position at a time. Where even the best words are commoner than
    `p_value`, they alone are hits.
    """
    chances, frequencies = np.ones(1), background(gc)
    for position in losses[np.argsort(losses.max(axis=1), kind="stable")].tolist():
        longer = np.zeros(len(chances) + max(position))
        for loss, frequency in zip(position, frequencies, strict=True):
            longer[loss : loss + len(chances)] += frequency * chances
        chances = longer
    possible = np.flatnonzero(chances)
    within = np.cumsum(chances[possible])
    last = max(int(np.searchsorted(within, p_value * (1 + 1e-9), side="right")) - 1, 0)
    return int(possible[last]), float(within[last])


def prepare(motifs: Sequence[Floats], score: str, gc: float, p_value: float) -> Matrices:
    """The matrices of `motifs`, each (width, 4), with cut-offs under independent bases of the given GC content."""
    widths = np.array([len(frequencies) for frequencies in motifs])
    losses = np.zeros((len(motifs), widths.max(), 4), np.int32)
    cores, cuts = [], []
    for padded, frequencies in zip(losses, motifs, strict=True):
        scores = weights(frequencies, score, gc)
        below = scores.max(axis=1, keepdims=True) - scores
        padded[: len(scores)] = np.rint(below * STEPS / max(below.max(axis=1).sum(), 1e-12))
        conserved = np.convolve(information(frequencies), np.ones(min(CORE, len(scores))), "valid")
        cores.append(np.argmax(conserved >= conserved.max() - 1e-6))
        cuts.append(cut_off(padded[: len(scores)], gc, p_value))
    allowed, p_values = zip(*cuts, strict=True)
    return Matrices(losses, widths, np.array(cores), np.array(allowed), np.array(p_values))
