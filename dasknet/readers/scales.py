"""What scale a matrix of expression values is on."""

import numpy as np

from dasknet.arrays import Floats
from dasknet.errors import InputError
from dasknet.source import Source

SCALES = {"counts": "counts", "intensity": "unlogged intensities", "log": "logs", "log-ratio": "log ratios"}
LARGEST_LOG = 100
"""No logarithm of a measurement is larger, with room for test statistics used as log ratios."""


def detect_scale(values: Floats) -> str:
    """Tell the scale from the values' range, sign and wholeness."""
    known = values[np.isfinite(values)]
    low, high = known.min(), known.max()
    negative = np.count_nonzero(known < 0) / len(known)
    if low >= 0 and (known == np.rint(known)).all() and (values.shape[1] > 1 or high > LARGEST_LOG):
        return "counts"
    if (high > LARGEST_LOG or np.count_nonzero(known > 30) > 0.01 * len(known)) and negative < 0.4:
        return "counts" if low == 0 and np.count_nonzero(known == 0) > 0.01 * len(known) else "intensity"
    if values.shape[1] == 1:
        return "log-ratio"
    # Genes differ in level far more than they change, so logs spread widely about zero even where they straddle it.
    measured = values[np.isfinite(values).any(axis=1)]
    levels = np.nanmean(measured, axis=1)
    is_near_zero = abs(np.median(levels)) < 0.5 and np.median(np.abs(levels)) < 1
    return "log-ratio" if negative > 0.2 and is_near_zero else "log"


def check_scale(values: Floats, scale: str, genes: list[str], samples: list[str], source: Source) -> None:
    """Refuse values that cannot be on the scale, naming the worst."""
    low, high = np.nanmin(values), np.nanmax(values)
    if scale == "counts" and low < 0:
        worst = low
    elif scale in ("log", "log-ratio") and max(high, -low) > 10 * LARGEST_LOG:
        worst = high if high > -low else low
    elif scale == "intensity" and np.count_nonzero(values <= 0) > 0.4 * values.size and (low < 0 or high <= 0):
        worst = low
    else:
        return
    gene, sample = np.argwhere(values == worst)[0]
    raise InputError(
        f"{source}: {genes[gene]} is {worst:g} in {samples[sample]}, so the values cannot be {SCALES[scale]}. "
        "Correct the values, or give their scale with --expression-scale."
    )
