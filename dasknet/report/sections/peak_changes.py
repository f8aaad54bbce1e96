"""The peaks that change between conditions, and the motifs that go with them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dasknet.numerics.fdr import SIGNIFICANT
from dasknet.peaks.findings import of_comparison, title
from dasknet.report.contents import Chart, Table, View
from dasknet.report.reading import Reader, excerpt
from dasknet.report.vega import BLUE, GREY, RED, ROW, category, colours, figure, guide, layer, number, tips

MOST_COMPARISONS = 12
MOST_POINTS = 3000
MOST_LISTED = 1000
MOST_FAMILIES = 15
_KEY = ["factor", "condition", "reference"]
_SHADES = {"gained": RED, "lost": BLUE, "not called": GREY}


def _of(table: pd.DataFrame, comparisons: pd.DataFrame, change: str) -> pd.DataFrame:
    """The rows of these comparisons, which come surest first, each with its `comparison` and its `call`."""
    rows = table.merge(comparisons[[*_KEY, "comparison"]], on=_KEY).drop(columns=_KEY)
    side = np.where(rows[change] > 0, "gained", "lost")
    return rows.assign(call=np.where(rows["q_value"] < SIGNIFICANT, side, "not called"))


def _ma_plot(peaks: pd.DataFrame) -> Chart:
    by_comparison = peaks.groupby("comparison")
    step = -(-by_comparison["peak"].transform("size") // MOST_POINTS)
    shown = peaks[(by_comparison.cumcount() % step == 0) & (peaks["mean_count"] > 0)].iloc[::-1]
    points = layer(
        {"type": "circle", "size": 14, "opacity": 0.6},
        x=number("mean_count", "Mean normalised count", scale={"type": "log"}),
        y=number("log2_fold_change", "log2 fold change"),
        color=colours("call", _SHADES),
        tooltip=tips("peak", "log2_fold_change q_value"),
    )
    caption = f"Each point is a peak, or an even sample of {MOST_POINTS:,}. A cloud off the line is a global change."
    return Chart(
        "peak_changes", "Change and strength", caption, figure(points, guide("y", 0)), shown.drop(columns="p_value")
    )


def _motif_bars(motifs: pd.DataFrame) -> Chart:
    best = motifs.drop_duplicates(["comparison", "family"]).groupby("comparison").head(MOST_FAMILIES)
    bars = layer(
        "bar",
        x=number("difference", "log2 change beyond peaks without a site"),
        y=category("motif"),
        color=colours("call", _SHADES),
        tooltip=tips("motif n_peaks", "log2_fold_change difference q_value"),
    )
    caption = "The surest motif of each family. Factors of one family bind alike, so any of them may be the cause."
    return Chart("motif_changes", "Motifs whose peaks open or close", caption, figure(bars, height=ROW), best)


def views(study: Reader) -> Iterator[View]:
    comparisons = study["peak_comparisons"]
    described = [(title(row), of_comparison(row)) for _, row in comparisons.iterrows()]
    comparisons = comparisons.join(pd.DataFrame(described, columns=["comparison", "summary"]))
    comparisons = study.first(comparisons, MOST_COMPARISONS)
    peaks = _of(study["peak_differences"], comparisons, "log2_fold_change")
    items: list[Chart | Table] = [_ma_plot(peaks)]
    listed = {"peak_differences": ("Peaks", peaks)}
    if study.has("motif_differences"):
        motifs = _of(study["motif_differences"], comparisons, "difference")
        items.append(_motif_bars(motifs))
        listed["motif_differences"] = "Motifs", motifs
    for name, (heading, rows) in listed.items():
        surest = rows.groupby("comparison").head(MOST_LISTED).drop(columns="call")
        items.append(excerpt(name, heading, "Surest first.", surest, len(study[name])))
    yield View("peak_changes", "Changes between conditions", items, comparisons[["comparison", "summary"]])
