"""Properties of the inferred networks: connectivity, signal-to-noise ratios and changes between times.

Edges are tables with time, source, target, weight and probability.
"""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import stdtr

from dasknet.numerics.arrays import Floats, Integers

THRESHOLDS = np.arange(20) / 20
PROBABLE = 0.5
"""An edge this likely belongs to the network."""
IMPROBABLE = 0.25
"""An edge is gained or lost only if it crosses from below this, not when it hovers about `PROBABLE`."""


def signal_to_noise(levels: Floats) -> Floats:
    """20 log10(|mean| / SD) of each gene's levels (genes x times), in dB, within +-120."""
    ratio = np.abs(levels.mean(axis=1)) / np.maximum(levels.std(axis=1, ddof=1), 1e-12)
    return np.asarray(20 * np.log10(np.clip(ratio, 1e-6, 1e6)))


def hub_networks(edges: pd.DataFrame, own_gene: Integers, times: Floats) -> dict[float, Integers]:
    """At each time, the signs of the edges among regulators, sources in rows. `edges` hold positions, not names."""
    among = edges.merge(pd.DataFrame({"target": own_gene, "hub": np.arange(len(own_gene))}))
    signs = np.zeros((len(times), len(own_gene), len(own_gene)), np.int8)
    signs[among["time"], among["source"], among["hub"]] = np.sign(among["weight"])
    return dict(zip(times.tolist(), signs, strict=True))


def connectivity(edges: pd.DataFrame, snr: pd.Series, times: Floats) -> pd.DataFrame:
    """At each time and threshold of |weight|: the edges and targets left, and how |weight| goes with targets' SNR."""
    rows = []
    all_targets, all_sizes = snr.index.get_indexer(edges["target"]), edges["weight"].abs().to_numpy(float)
    for time in times:
        now = (edges["time"] == time).to_numpy()
        targets, sizes = all_targets[now], all_sizes[now]
        for threshold in THRESHOLDS:
            targets, sizes = targets[sizes >= threshold], sizes[sizes >= threshold]
            counts = len(targets), len(np.unique(targets))
            rows.append((time, threshold, *counts, *_correlation(sizes, snr.to_numpy()[targets])))
    return pd.DataFrame(rows, columns=["time", "threshold", "n_edges", "n_targets", "snr_correlation", "p_value"])


def _correlation(x: Floats, y: Floats) -> tuple[float, float]:
    """Pearson's r and its two-sided p-value; NaN where there are too few points."""
    if len(x) < 3 or not np.ptp(x) or not np.ptp(y):
        return np.nan, np.nan
    r, df = float(np.corrcoef(x, y)[0, 1]), len(x) - 2
    return r, float(2 * stdtr(df, -abs(r) * np.sqrt(df / max(1 - r * r, 1e-300))))


def changes(edges: pd.DataFrame, times: Floats, probable: float) -> pd.DataFrame:
    """The edges gained, lost and flipped at each time since the one before. `edges` go down to `IMPROBABLE`."""
    kept = edges.loc[edges["probability"] >= IMPROBABLE, ["time", "source", "target", "weight", "probability"]]
    steps = []
    for before, after in pairwise(times):
        old, new = (kept[kept["time"] == time].drop(columns="time") for time in (before, after))
        pairs = old.merge(new, "outer", on=["source", "target"], suffixes=("_before", ""), sort=True)
        was, now = pairs["probability_before"] >= probable, pairs["probability"] >= probable
        kinds = {
            "gained": now & pairs["probability_before"].isna(),
            "lost": was & pairs["probability"].isna(),
            "flipped": was & now & (pairs["weight"] * pairs["weight_before"] < 0),
        }
        steps += [pairs[found].assign(time=after, time_before=before, change=kind) for kind, found in kinds.items()]
    columns = ["time_before", "time", "change", "source", "target", "weight_before", "weight"]
    return pd.concat(steps, ignore_index=True)[columns]
