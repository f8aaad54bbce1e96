"""What scale a matrix of expression values is on."""

import numpy as np

from dasknet.errors import InputError
from dasknet.numerics.arrays import Floats
from dasknet.numerics.likeness import are_estimated_counts
from dasknet.sources.source import Source

SCALES = {"counts": "counts", "intensity": "unlogged intensities", "log": "logs", "log-ratio": "log ratios"}
LARGEST_LOG = 100
"""No logarithm of a measurement is larger, allowing for test statistics used as log ratios."""


def detect_scale(values: Floats, source: Source) -> str:
    """Tell the scale from the values' range, sign and wholeness."""
    known = np.count_nonzero(~np.isnan(values))
    low, high = np.nanmin(values), np.nanmax(values)
    negative, zero, large = (np.count_nonzero(flags) / known for flags in (values < 0, values == 0, values > 30))
    is_contrast = values.shape[1] == 1 and (high <= LARGEST_LOG or low < 0)
    if low >= 0 and not is_contrast and not any(np.any(column > np.floor(column)) for column in values.T):
        return "counts"
    if low == 0 and zero > 0.01 and not is_contrast and (large > 0.01 or high > LARGEST_LOG):
        return "counts"
    if large > 0.01 and negative < 0.4 and not is_contrast:
        return "counts" if low >= 0 and are_estimated_counts(values) else "intensity"
    if high > LARGEST_LOG and negative < 0.2 and not is_contrast:
        raise InputError(
            f"{source}: the values look like logs, but reach {high:g}. "
            "Correct such values, or give the scale with --expression-scale."
        )
    if values.shape[1] == 1:
        return "log-ratio"
    if negative < 0.2:
        return "log"
    # Genes differ in level far more than they change, so logs range widely about zero even where they straddle it.
    measured = np.count_nonzero(~np.isnan(values), axis=1)
    levels = np.nansum(values, axis=1)[measured > 0] / measured[measured > 0]
    return "log-ratio" if abs(np.median(levels)) < 0.5 and np.median(np.abs(levels)) < 1 else "log"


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
