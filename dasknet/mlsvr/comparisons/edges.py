"""A comparison's edges, and what they say of the prior."""

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from dasknet.mlsvr.comparisons.responses import Responses
from dasknet.mlsvr.comparisons.targets import UNBOUND, fit_targets, quantiles
from dasknet.numerics.arrays import Flags, Floats
from dasknet.numerics.fdr import local_fdr

_TOP_SHARE = 0.05
_AT_REST = 0.05
"""The probability of a site whose regulator does not respond: low, but above that of the genes without a site."""


def responding(z: Floats, is_absent: Flags) -> Floats:
    """The probability that each regulator's activity differs."""
    probability = np.zeros(len(z))
    probability[~is_absent] = 1 - local_fdr(z[~is_absent])
    return probability


def edges_of(
    responses: Responses, binding: csc_array, z: Floats, responds: Floats, is_chosen: Flags, least: float
) -> tuple[pd.DataFrame, Floats]:
    """The edges from probability `least`, by regulator and falling probability; `source` and `target` are positions.

    Also each regulator's mean probability over its sites. `responds` is from `responding`.
    """
    fits, precision = fit_targets(responses, binding, z * (responds > 0)), []
    directions, genes, probabilities = np.where(z < 0, -1, 1), [], []
    for fit, chance, direction in zip(fits, responds, directions, strict=True):
        listed, probability = fit.regulon.genes, chance * fit.bound + (1 - chance) * _AT_REST
        precision.append(probability.mean())
        if chance * UNBOUND >= least:
            everywhere = chance * fit.unbound(direction)
            everywhere[listed] = probability
            listed, probability = np.arange(len(everywhere)), everywhere
        kept = np.flatnonzero((probability >= least) & is_chosen[listed])
        kept = kept[np.argsort(-probability[kept], kind="stable")]
        genes.append(listed[kept].astype(np.int32))
        probabilities.append(probability[kept].astype(np.float32))
    source, target = np.repeat(np.arange(len(z), dtype=np.int32), list(map(len, genes))), np.concatenate(genes)
    change, statistic, _, q_value = (values.astype(np.float32)[target] for values in responses)
    signs = directions.astype(np.float32)[source]
    columns = {"source": source, "target": target, "weight": signs * np.tanh(change)}
    columns |= {"probability": np.concatenate(probabilities), "votes": signs * statistic}
    columns |= {"prior": binding[target, source] if len(source) else signs, "change": change, "q_value": q_value}
    return pd.DataFrame(columns), np.array(precision)


def recovery(statistic: Floats, binding: csc_array, z: Floats, responds: Floats, precision: Floats) -> pd.DataFrame:
    """For each regulator: how well a response of the expected sign picks out its bound genes."""
    counts, below = np.diff(binding.indptr), quantiles(statistic)
    source = np.repeat(np.arange(len(z)), counts)
    quantile = np.where(binding.data * z[source] < 0, 1 - below[binding.indices], below[binding.indices])
    share = counts / len(statistic)
    columns = {
        "auc": ((np.bincount(source, quantile) / counts - share / 2) / (1 - share).clip(1e-9)).clip(0, 1),
        "enrichment": np.bincount(source, quantile > 1 - _TOP_SHARE) / counts / _TOP_SHARE,
        "recovered": responds,
        "prior_precision": precision,
        "n_new_targets": 0,
    }
    return pd.DataFrame(columns | dict.fromkeys(("resemblance", "power", "opposing"), np.nan))
