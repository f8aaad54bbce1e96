"""Patients' survival in the groups that each signature makes."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from dasknet.errors import counted
from dasknet.numerics.fdr import SIGNIFICANT
from dasknet.numerics.signatures import MODULE
from dasknet.report.contents import Chart, Table, View
from dasknet.report.reading import Reader
from dasknet.report.vega import BLUE, FULL, GREY, INK, RED, ROW, category, colours, figure, guide, layer, number, tips

MOST_SIGNATURES = 500
MOST_POINTS = 120_000
BEST_SIGNATURES = 20
BINS = 30
_KEYS = ["cohort", "signature"]
_GROUP = {"field": "group", "type": "nominal", "legend": None}


def _summary(row: dict[str, object]) -> str:
    if pd.isna(row["p_value"]):
        return f"{row['signature']} has no p-value in {row['cohort']}: {row['untested']}."
    return (
        f"{row['signature']}, with {counted(int(str(row['n_genes'])), 'gene')} in {row['cohort']}: "
        f"p = {row['p_value']:.2g} against random signatures (q = {row['q_value']:.2g})."
    )


def _forest(study: Reader, survival: pd.DataFrame) -> Chart:
    rows = study.best(survival.dropna(subset=["p_value", "lower", "upper"]), "cohort")
    better, other = f"beats random signatures (p < {SIGNIFICANT})", "does not"
    status = [{"calculate": f"datum.p_value < {SIGNIFICANT} ? '{better}' : '{other}'", "as": "status"}]
    shared = {
        "y": category("signature", axis={"labelLimit": {"expr": "min(330, room * 0.4)"}}),
        "color": colours("status", {better: BLUE, other: GREY}, legend={"labelLimit": 220}),
        "tooltip": tips("signature n_genes", "hazard_ratio lower upper logrank_p p_value"),
    }
    title, scale = "Hazard ratio for one SD of the signature score", {"type": "log", "nice": False, "padding": 12}
    ranges = layer("rule", x=number("lower", title, scale=scale), x2={"field": "upper"}, **shared)
    points = layer({"type": "square", "size": 50, "opacity": 1}, x=number("hazard_ratio", title), **shared)
    caption = "The signatures with the smallest p-values, and their 95% intervals."
    spec = figure(guide("x", 1), ranges, points, width=FULL, height=ROW, transform=status)
    return Chart("hazard_ratios", "Hazard ratios", caption, spec, rows, opens="signature", top=BEST_SIGNATURES)


def _ticks(end: float) -> list[float]:
    """
    >>> _ticks(18.3)
    [0.0, 5.0, 10.0, 15.0]
    """
    power = 10.0 ** np.floor(np.log10(end / 7 or 1))
    step = next(power * factor for factor in (1, 2, 5, 10) if end / (power * factor) <= 7)
    return [round(float(step * count), 12) for count in range(int(end / step) + 1)]


def _at_risk(curves: pd.DataFrame) -> pd.DataFrame:
    """Each group's patients whose follow-up reaches each tick of its cohort's axis."""
    tables = []
    for _, own in curves.groupby("cohort"):
        ticks = _ticks(own["time"].max())
        reaching = (own["time"].to_numpy()[:, None] >= ticks) * (own["events"] + own["censored"]).to_numpy()[:, None]
        counts = pd.DataFrame(reaching, own.index, pd.Index(ticks, name="time"))
        tables.append(counts.groupby([own[key] for key in (*_KEYS, "group")]).sum().stack().reset_index(name="at_risk"))
    return pd.concat(tables)


def _axis_titles(study: Reader) -> pd.DataFrame:
    """Each cohort's endpoint and unit of time, as far as the names of its clinical columns tell them."""
    rows = []
    for name, record in study.records.items():
        if "survival" in record["entries"]:
            time, event = (record["settings"][key] for key in ("time_column", "event_column"))
            unit = re.search("year|month|week|day", time, re.IGNORECASE)
            follow_up = (
                f"Follow-up in {unit[0].lower()}s ({time})" if unit else f"Follow-up, in the unit of the column {time}"
            )
            cohorts = study.table_of(name, "survival")["cohort"].unique()
            rows += [(cohort, follow_up, f"Share without the event ({event})") for cohort in cohorts]
    return pd.DataFrame(rows, columns=["cohort", "follow_up", "endpoint"])


def _curves(curves: pd.DataFrame, tests: pd.DataFrame) -> Chart:
    ticks = {"values": {"expr": "pluck(data('risk'), 'time')"}, "tickCount": 100, "labelFlush": False, "format": "~f"}
    x = number(
        "time", "Follow-up", axis=ticks | {"title": {"expr": "data('tests')[0].follow_up"}}, scale={"nice": False}
    )
    y = number(
        "survival", "Event-free", axis={"title": {"expr": "data('tests')[0].endpoint"}}, scale={"domain": [0, 1]}
    )
    values = tips("group time at_risk", "survival")
    steps = layer({"type": "line", "interpolate": "step-after"}, x=x, y=y, color=_GROUP, tooltip=values)
    tick = {"type": "point", "shape": "M0,-1V1", "size": 40, "strokeWidth": 1}
    censored = layer(tick, "", [{"filter": "datum.censored > 0"}], x=x, y=y, color=_GROUP, tooltip=values)
    below, first = {"expr": "height + 52 + 15 * datum.group"}, [{"filter": "datum.time == 0"}]
    numbers = layer({"type": "text", "y": below}, "risk", x=x, text={"field": "at_risk"})
    named = [*first, {"calculate": "'Group ' + datum.group", "as": "name"}]
    names = layer({"type": "text", "y": below, "x": -20, "align": "right"}, "risk", named, text={"field": "name"})
    keys = layer({"type": "square", "y": below, "x": -68, "size": 70, "opacity": 1}, "risk", first, color=_GROUP)
    note = {"type": "text", "align": "left"}
    heading = layer(note | {"x": -72, "y": {"expr": "height + 50"}, "fontWeight": "bold", "text": "At risk"}, "tests")
    said = "['Log-rank p = ' + format(datum.logrank_p, '.2~g'), 'Against random signatures, p = ' + datum.p]"
    stated = [{"calculate": "format(datum.p_value, '.2~g')", "as": "p"}]
    test = layer(note | {"x": 8, "y": {"expr": "height - 26"}, "text": {"expr": said}}, "tests", stated)
    return Chart(
        "survival",
        "Kaplan-Meier curves",
        "Patients are grouped by k-means on the signature's genes, and groups are numbered by their mean signature "
        "score. Ticks mark censored patients.",
        figure(steps, censored, numbers, names, keys, heading, test, height=260),
        curves[[*_KEYS, "group", "time", "at_risk", "censored", "survival"]].round({"survival": 3}),
        {"risk": _at_risk(curves), "tests": tests},
    )


def _null(null: pd.DataFrame, tests: pd.DataFrame) -> Chart:
    rows = []
    for (cohort, size), own in null.dropna().groupby(["cohort", "null_size"]):
        counts, edges = np.histogram(own["statistic"], BINS)
        rows += [(cohort, size, edges[k], edges[k + 1], n) for k, n in enumerate(counts) if n]
    bins = pd.DataFrame(rows, columns=["cohort", "null_size", "start", "end", "count"])
    title = "Log-rank statistic"
    bars = layer(
        {"type": "rect", "color": GREY, "stroke": "white", "strokeWidth": 0.5},
        x=number("start", title, scale={"zero": True}),
        x2={"field": "end"},
        y=number("count", "Random signatures"),
        y2={"datum": 0},
    )
    own = layer({"type": "rule", "color": RED, "strokeWidth": 2}, "tests", x=number("statistic", title))
    name = layer({"type": "text", "y": -8, "text": "this signature", "color": INK}, "tests", **own["encoding"])
    return Chart(
        "survival_null",
        "Against random signatures",
        "Many random gene sets separate patients too. The p-value is the share that do at least as well.",
        figure(bars, own, name, height=260),
        tests[[*_KEYS, "null_size"]].merge(bins.astype({"null_size": float})),
        {"tests": tests},
    )


def _features(counts: pd.DataFrame) -> Chart:
    steps = [
        {"calculate": "datum.feature + ', group ' + datum.group", "as": "row"},
        {"joinaggregate": [{"op": "sum", "field": "n_patients", "as": "total"}], "groupby": ["row"]},
        {"window": [{"op": "row_number", "as": "place"}], "groupby": ["row"]},
        {"filter": "datum.n_patients > 0"},
        {"stack": "n_patients", "groupby": ["row"], "offset": "normalize", "as": ["start", "end"]},
        {"calculate": "(datum.start + datum.end) / 2", "as": "middle"},
    ]
    title, y = "Patients", category("row")
    bars = layer(
        {"type": "bar", "stroke": "white"},
        x=number("start", title, axis={"format": "%"}),
        x2={"field": "end"},
        y=y,
        color=number("place", scale={"range": ["#e8f2f9", "#6baed6"]}, legend=None),
        tooltip=tips("feature level group n_patients"),
    )
    name = {"type": "text", "fontSize": 10, "limit": {"expr": "(datum.end - datum.start) * width"}}
    wide = [{"filter": "datum.end - datum.start > 0.04"}]
    names = layer(name, "", wide, x=number("middle", title), y=y, text={"field": "level"})
    caption = "The share of each group's patients with each value of a clinical feature."
    spec = figure(bars, names, height={"step": 20}, transform=steps)
    return Chart("survival_features", "Clinical features of the groups", caption, spec, counts)


def views(study: Reader) -> Iterator[View]:
    if not study.has("survival", "survival_curves", "survival_null"):
        return
    survival = study["survival"].sort_values(["p_value", "logrank_p"], kind="stable")
    yield View("cohort", "Signatures", [_forest(study, survival)], survival[["cohort"]].drop_duplicates())
    caption = "The p value is against random signatures of the same size."
    listing = study.listing("survival", "Every signature", caption, "p_value", "signature", MODULE)
    yield View("signatures", "", [*listing])

    shown = study.first(survival, min(MOST_SIGNATURES, max(MOST_POINTS // survival["n_patients"].max(), 20)))
    tests = shown.dropna(subset="p_value")[[*_KEYS, "statistic", "logrank_p", "p_value", "null_size"]]
    if tests.empty:
        return
    curves, features, associations, groups, pairs, cox = (
        tests[_KEYS].merge(study[f"survival_{name}"])
        for name in ("curves", "feature_counts", "features", "groups", "pairs", "cox")
    )
    items: list[Chart | Table] = [
        _curves(curves, tests.merge(_axis_titles(study))),
        _null(study["survival_null"], tests),
        _features(features),
        Table("survival_groups", "Groups", "From tables/survival_groups.tsv.", groups),
        Table("survival_pairs", "Pairs of groups", "Log-rank tests, with Holm's adjustment.", pairs),
        Table("survival_features", "Features", "Chi-square tests of whether the groups differ in each.", associations),
        Table("survival_cox", "Cox models", "One of the signature score, and one of the groups.", cox),
    ]
    choices = shown[_KEYS].assign(summary=[_summary(row) for row in shown.to_dict("records")])
    yield View("signature", "One signature", items, choices)
