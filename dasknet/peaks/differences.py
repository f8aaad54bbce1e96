"""Changes in binding or accessibility between conditions, from fragment counts (peaks x samples).

Depth comes from whole libraries, since size factors taken from the peaks would erase a change that most of them share.
But the share of a library that lies in peaks also varies with how well each pull-down worked, and that moves all
peaks at once. Its variation among replicates is therefore taken out, and as much of a global change as that
variation could explain is not counted as evidence for any peak.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from dasknet.numerics.arrays import Floats, Integers, blocks
from dasknet.numerics.design import Comparison, Design
from dasknet.numerics.fdr import SIGNIFICANT, q_values
from dasknet.numerics.linear import residuals
from dasknet.numerics.moderated import moderated_tests
from dasknet.numerics.normalisation import PRIOR_COUNT, log_counts

CONFIDENCE = 0.95
"""The margin is this quantile of the global change that differences in efficiency would give by chance."""
FOLD_PRIOR_COUNT = 0.125
"""Keeps a fold change finite where a condition has no reads, as in edgeR."""
USUAL_COUNT = 50
SCORING_STEPS = 5
_BLOCK_CELLS = 1_000_000


@dataclass(frozen=True)
class Differences:
    log2_fold_change: Floats
    p_value: Floats
    """Both are peaks x comparisons. Without replicates, p-values are NaN."""
    size_factors: Floats
    global_change: Floats
    """For each comparison, the log2 change of all peaks together."""
    margin: Floats
    """The part of it that the replicates' efficiencies could explain."""

    @cached_property
    def q_value(self) -> Floats:
        return q_values(self.p_value.T).T

    def peak_table(self, comparisons: Sequence[Comparison], rows: Integers, mean_counts: Floats) -> pd.DataFrame:
        """A row for each comparison and peak, in that order."""
        peaks = {"row": np.tile(rows, len(comparisons)), "mean_count": np.tile(mean_counts, len(comparisons))}
        tests = {name: getattr(self, name).T.ravel() for name in ("log2_fold_change", "p_value", "q_value")}
        return labels(comparisons, len(rows)).assign(**peaks, **tests)

    def summary(self, comparisons: Sequence[Comparison]) -> pd.DataFrame:
        """A row for each comparison. Without replicates, the counts of changes are missing."""
        signs = np.where(np.isnan(self.q_value), np.nan, np.sign(self.log2_fold_change) * (self.q_value < SIGNIFICANT))
        gained, lost = (np.maximum(side * signs, 0).sum(axis=0) for side in (1, -1))
        counts = {"n_peaks": len(signs), "n_gained": gained, "n_lost": lost}
        return labels(comparisons).assign(**counts, global_change=self.global_change, margin=np.abs(self.margin))


def labels(comparisons: Sequence[Comparison], repeats: int = 1) -> pd.DataFrame:
    names = pd.DataFrame([(one.condition, one.reference) for one in comparisons], columns=["condition", "reference"])
    return names.loc[names.index.repeat(repeats)].reset_index(drop=True)


def as_counts(values: Floats) -> Floats:
    """Normalised values have no natural unit, so they are put on the scale of usual counts."""
    return values * (USUAL_COUNT / values.mean()) if (values % 1).any() else values


def distinct_comparisons(design: Design) -> list[Comparison]:
    """The design's comparisons. Of two that mirror each other, the later is kept."""
    found = design.comparisons
    return [
        one for at, one in enumerate(found) if not any(np.allclose(one.weights, -b.weights) for b in found[at + 1 :])
    ]


def efficiencies(counts: Floats, depths: Floats) -> Floats:
    """log2 of each sample's signal in peaks for its depth. Each peak counts alike, so that no tower of reads rules."""
    scaled = (counts + FOLD_PRIOR_COUNT * depths) / depths
    return np.asarray(np.log2((scaled / (scaled.mean(axis=1, keepdims=True) + PRIOR_COUNT)).mean(axis=0)))


def fitted_logs(counts: Floats, sizes: Floats, model: Floats, dispersion: float) -> Floats:
    """log2 of the means for a size of 1, in a negative binomial model with a log link, by Fisher scoring."""
    axes, lengths, _ = np.linalg.svd(model, full_matrices=False)
    axes = axes[:, lengths > 1e-10 * lengths[0]]
    rank = axes.shape[1]
    products = (axes[:, :, None] * axes[:, None, :]).reshape(len(axes), -1)
    fitted = np.empty(counts.shape)
    for block in blocks(len(counts), 1 + _BLOCK_CELLS // max(rank**2, len(axes))):
        observed = counts[block] / sizes + FOLD_PRIOR_COUNT
        logs = np.log(observed)
        for _ in range(SCORING_STEPS):
            means = np.exp(logs)
            weights = 1 / (1 / (means * sizes) + dispersion)
            scores = (weights * (logs + observed / means - 1)) @ axes
            logs = np.linalg.solve((weights @ products).reshape(-1, rank, rank), scores[..., None])[..., 0] @ axes.T
        fitted[block] = logs / np.log(2)
    return fitted


def compare(counts: Floats, depths: Floats, design: Design, comparisons: Sequence[Comparison]) -> Differences:
    """Test each peak by limma-trend, with and without the margin, and keep the larger p-value."""
    weights = np.column_stack([comparison.weights for comparison in comparisons])
    depths = depths / np.exp(np.log(depths).mean())
    efficiency = efficiencies(counts, depths)
    (stray,), shares = residuals(efficiency[None], design.model)
    sizes, squares = depths * 2**stray, np.square(weights).sum(axis=0)
    change, freedom = efficiency @ weights, max(round(shares.sum()), 1)
    by_chance = stdtrit(freedom, CONFIDENCE) * np.sqrt(np.square(stray).sum() / freedom * squares)
    margin = np.clip(change, -by_chance, by_chance)

    logs = log_counts(counts, sizes)
    whole, p_values = moderated_tests(logs, design, weights), []
    for at, (own, shift) in enumerate(zip(weights.T, margin / squares, strict=True)):
        beyond = moderated_tests(log_counts(counts, sizes * 2 ** (shift * own)), design, own[:, None])
        is_between = whole.t[:, at] * beyond.t[:, 0] < 0
        p_values.append(np.where(is_between, 1, np.maximum(whole.p_value[:, at], beyond.p_value[:, 0])))

    level = logs.mean(axis=1)  # Among the strongest peaks, counting noise adds little to the dispersion.
    dispersion = float(np.median(whole.deviation[level >= np.quantile(level, 0.9)]) * np.log(2)) ** 2
    folds = fitted_logs(counts, sizes, design.model, dispersion) @ weights
    return Differences(folds, np.column_stack(p_values), sizes, change, margin)
