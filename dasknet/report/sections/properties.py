"""Properties of the network over time: connectivity, signal-to-noise ratio, changes and patterns."""

from itertools import pairwise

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


def _balance(edges: pd.DataFrame, changes: pd.DataFrame, times: pd.Series) -> pd.DataFrame:
    """The probable edges before and at each later time. Only the clear gains and losses are among the `changes`."""
    pairs = {time: set(own) for time, own in (edges["source"] + "\t" + edges["target"]).groupby(edges["time"])}
    clear, rows = changes.groupby(["time", "change"]).size(), []
    for before, time in pairwise(times):
        old, new = pairs.get(before, set()), pairs.get(time, set())
        listed = [clear.get((time, kind), 0) for kind in ("gained", "lost", "flipped")]
        rows.append((time, len(old), len(new - old), len(old - new), len(new), *listed))
    columns = ["time", "edges_before", "gained", "lost", "edges", "clearly_gained", "clearly_lost", "flipped"]
    return pd.DataFrame(rows, columns=columns)


def _changes(balance: pd.DataFrame, time: str) -> Chart:
    kinds = {"gained": ORANGE, "lost": BLUE, "flipped": INK}
    place = {
        "x": category("time", time, axis={"labelAngle": 0, "labelOverlap": True}),
        "xOffset": {"field": "change", "scale": {"domain": list(kinds)}},
        "color": colours("change", kinds, legend={"symbolType": "square", "symbolOpacity": 1}),
    }
    bars = [
        layer({"type": "bar", "opacity": opacity}, y=number(field, "Edges", axis={"tickMinStep": 1}), **place,
              tooltip=tips("time change edges clear"))
        for field, opacity in (("edges", 0.35), ("clear", 1))
    ]  # fmt: skip
    rows = pd.concat(
        balance[["time"]].assign(change=kind, edges=balance[kind], clear=balance.get(f"clearly_{kind}", balance[kind]))
        for kind in kinds
    )
    caption = (
        "Edges that become probable, cease to be, or change sign since the time before. The pale part only just "
        "crosses the bound, and is not listed as a change."
    )
    return Chart(
        "network_changes", "Changes between times", caption, figure(*bars, height=200), rows[rows["edges"] > 0]
    )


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


def view(study: Reader, time: str, probable: float) -> View:
    times = study["hub_courses"]["time"].drop_duplicates().sort_values()
    balance = _balance(study.edges("network_edges", probable), study["network_changes"], times)
    items: list[Chart | Table] = [
        *_connectivity(study["connectivity"], time),
        _changes(balance, time),
        Table("network_balance", "Edges from time to time", "Those before, plus the gained, minus the lost.", balance),
        *study.listing("network_changes", "Edges clearly gained, lost and flipped", "Between successive times."),
    ]
    return View("properties", "Connectivity and changes", items)
