"""The peaks of the chosen cell: their limits and their significance."""

import numpy as np
import pandas as pd

from dasknet.numerics.arrays import Flags, Floats, Integers
from dasknet.peaks.background import Background
from dasknet.peaks.coverage import STEP, Block
from dasknet.peaks.sweep import APART, enriched_windows, needed_counts

LONGEST_FLANK = APART * STEP // 2


def call_regions(background: Background, width: int, cutoff: int, min_fold: float) -> pd.DataFrame:
    """A row for each peak: the centres of its `first` and `last` windows, and `fold` and `log_p` of its best one."""
    noise = background.noise(width)
    windows = enriched_windows(background, width, needed_counts(np.array([cutoff]), noise, min_fold)[0])
    firsts = windows.firsts()
    noise = noise.at(windows.levels)
    sizes = np.diff(firsts, append=len(windows.starts))
    best = np.lexsort((-noise.deviance(windows.counts), np.repeat(firsts, sizes)))[firsts]
    centres = windows.starts * STEP + width * STEP // 2
    return pd.DataFrame(
        {
            "first": centres[firsts],
            "last": centres[firsts + sizes - 1],
            "fold": windows.counts[best] / noise.mean[best],
            "log_p": noise.at(best).log_p(windows.counts[best]),
        }
    )


def near_regions(positions: Integers, regions: pd.DataFrame, reach: int, length: int) -> Flags:
    """Which positions on an axis of `length` bases are within about `reach` of a region."""
    is_near = np.zeros(length // STEP, bool)
    for first, last in zip(regions["first"].tolist(), regions["last"].tolist(), strict=True):
        is_near[max(first - reach, 0) // STEP : (last + reach) // STEP + 1] = True
    return is_near[positions // STEP]


def summit_ranges(regions: pd.DataFrame, bin_size: int) -> tuple[Integers, Integers]:
    """Where each peak's summit is sought: anywhere in its windows, but not as far as the next peak."""
    flank = min(bin_size // 2 + STEP, LONGEST_FLANK)
    return regions["first"].to_numpy() - flank, regions["last"].to_numpy() + flank


def peak_limits(regions: pd.DataFrame, summits: Integers, fragment_length: int) -> tuple[Integers, Integers]:
    """Half a fragment beyond the summit and the outer windows' centres, but never as far as the next peak."""
    first, last = regions["first"].to_numpy(), regions["last"].to_numpy()
    flank = max(fragment_length // 2, STEP)
    start = np.maximum(np.minimum(first, summits) - flank, first - LONGEST_FLANK)
    return start, np.minimum(np.maximum(last, summits) + flank, last + LONGEST_FLANK)


def on_chromosomes(regions: pd.DataFrame, summits: Integers, block: Block, fragment_length: int) -> pd.DataFrame:
    """The peaks of a block, with positions on their own chromosomes."""
    number = block.chromosome_at(summits)
    origin, size = block.origins[number], np.array(block.sizes)[number]
    start, end = peak_limits(regions, summits, fragment_length)
    return regions[["fold", "log_p"]].assign(
        chrom=pd.array(np.array(block.names)[number], "str"),
        start=np.clip(start - origin, 0, size - 1),
        end=np.clip(end - origin, 1, size),
        summit=np.clip(summits - origin, 0, size - 1),
    )


def log_q_values(log_p: Floats, tests: int, fdr: float) -> Floats:
    """-log10 of Benjamini-Hochberg q-values among `tests` windows, and of no more than the `fdr` of all the peaks."""
    order = np.argsort(log_p, kind="stable")
    ranked = log_p[order] - np.log10(tests / np.arange(len(order), 0, -1))
    log_q = np.empty(len(order))
    log_q[order] = np.maximum(np.maximum.accumulate(ranked), -np.log10(max(fdr, 1e-300)))
    return np.minimum(log_q, log_p)
