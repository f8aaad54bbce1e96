"""Properties of the network over time: connectivity, signal-to-noise ratio, changes and patterns."""

import pandas as pd

from dasknet.numerics.fdr import SIGNIFICANT
from dasknet.report.contents import Chart, Spec, Table, View
from dasknet.report.reading import Reader
from dasknet.report.vega import BLUE, IN_TIME, INK, ORANGE, category, colours, figure, guide, layer, number, tips


def _by_threshold(y: Spec, time: str) -> Spec:
    return layer(
        {"type": "line", "strokeWidth": 1.6},
        x=number("threshold", "Least strength of an edge, |weight|"),
        y=y,
        color=category(
            "time",
            time,
            scale=IN_TIME,
            sort="ascending",
            legend={"columns": 5, "symbolType": "stroke", "symbolStrokeWidth": 3, "symbolOpacity": 1},
        ),
        tooltip=tips("time threshold n_edges n_targets", "snr_correlation p_value"),
    )


def _connectivity(rows: pd.DataFrame, time: str) -> list[Chart]:
    edges = _by_threshold(number("n_edges", "Edges", scale={"type": "log"}, axis={"format": "~s"}), time)
    lines = _by_threshold(number("snr_correlation", "Correlation with the targets' SNR"), time)
    marks = lines | {
        "mark": {"type": "circle", "size": 30},
        "transform": [{"filter": f"datum.p_value < {SIGNIFICANT}"}],
    }
    return [
        Chart(
            "connectivity",
            "Connectivity",
            "The probable edges that are at least as strong as each threshold.",
            figure(edges, height=200),
            rows[rows["n_edges"] > 0],
        ),
        Chart(
            "snr",
            "Strength and signal-to-noise ratio",
            f"Pearson's r between those edges' strengths and their targets' SNR. Points have p < {SIGNIFICANT}.",
            figure(guide("y", 0), lines, marks, height=200),
            rows[rows["snr_correlation"].notna()],
        ),
    ]


def _changes(changes: pd.DataFrame, time: str) -> Chart:
    kinds = {"gained": ORANGE, "lost": BLUE, "flipped": INK}
    bars = layer(
        "bar",
        x=category("time", time, axis={"labelAngle": 0, "labelOverlap": True}),
        xOffset={"field": "change", "scale": {"domain": list(kinds)}},
        y=number("edges", "Edges", axis={"tickMinStep": 1}),
        color=colours("change", kinds, legend={"symbolType": "square"}),
        tooltip=tips("time change edges"),
    )
    rows = changes.groupby(["time", "change"]).size().reset_index(name="edges")
    caption = "Edges that are gained, are lost or change sign since the time before."
    return Chart("network_changes", "Changes between times", caption, figure(bars, height=200), rows)


def patterns(counts: pd.DataFrame, time: str) -> Chart:
    rows = counts.assign(kind=counts["signs"] + " " + counts["pattern"]).rename(columns={"time": "at"})
    place = {"x": category("at", time, axis={"labelAngle": 0, "labelOverlap": True}, sort="ascending")}
    place["y"] = category("kind", axis={"labelLimit": 170})
    fill = {"condition": {"test": f"datum.q_value < {SIGNIFICANT}", "value": ORANGE}, "value": "#f0f4f8"}
    values = tips("kind at count", "expected q_value")
    cells = layer({"type": "rect", "stroke": "white"}, **place, color=fill, tooltip=values)
    numbers = layer("text", **place, text={"field": "count"}, tooltip=values)
    return Chart(
        "patterns",
        "Patterns among hubs",
        f"Counts in orange are above those of rewired networks, at q < {SIGNIFICANT}.",
        figure(cells, numbers, height={"step": 24}),
        rows[rows.groupby("kind")["count"].transform("max") > 0],
    )


def view(study: Reader, time: str) -> View:
    items: list[Chart | Table] = [
        *_connectivity(study["connectivity"], time),
        _changes(study["network_changes"], time),
        *study.listing("network_changes", "Edges gained, lost and flipped", "Between successive times."),
    ]
    return View("properties", "Connectivity and changes", items)
