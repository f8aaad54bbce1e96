"""One regulator at a time: its call, its targets, its activity, its levels and its motif."""

from typing import Any

import numpy as np
import pandas as pd

from dasknet.errors import counted, listed
from dasknet.numerics.fdr import SIGNIFICANT
from dasknet.report.contents import Chart, Table, View
from dasknet.report.design import Design
from dasknet.report.reading import Reader
from dasknet.report.sections import targets
from dasknet.report.sections.logo import logo
from dasknet.report.sections.samples import SampleAxis
from dasknet.report.sections.targets import KEYS, Edges
from dasknet.report.vega import BLUE, FULL, HALF, RED, category, figure, guide, layer, minus_log, number, tips

MOST_CHOICES = 5000
LEVEL = category("level", "Level, from all genes to the finest clusters", axis={"labelAngle": 0}, sort="ascending")


def about_levels(design: Design) -> str:
    if design.is_compared:
        return (
            "Level 1 is the test that makes the call. Finer levels cluster the genes by their response, and show how "
            "strongly the bound genes gather in one cluster; they do not enter the call."
        )
    null = "random sets of genes" if design.is_published else "permuted binding"
    return f"The p-value of the best cluster of genes at each level, against {null}."


def _call(design: Design, row: dict[Any, Any]) -> str:
    name, title = str(row["regulator"]), design.titles[row["condition"]]
    if row.get("expressed") is False:
        return f"{name} is not called, as its own gene is not expressed."
    test = f"score {row['score']:.3g}, p = {row['p_value']:.2g}, q = {row['q_value']:.2g}"
    if not design.is_compared:
        verb = "varies" if row["active"] else "does not vary significantly"
        return f"{name} {verb} in activity across the samples{f' of {title}' * (title != 'all')} ({test})."
    verb = f"is {row['direction']}" if row["active"] else "does not differ significantly"
    where = title[0].lower() + title[1:] if row["condition"] == "all" else title
    said: str = f"{name} {verb} in {where} (difference {row['difference']:+.2g}, {test})."
    if row["active"] and not np.isnan(row["stability"]):
        said += f" The call holds in {row['stability']:.0%} of the tests that leave out one replicate or donor."
    return said


def _summary(design: Design, row: dict[Any, Any], mates: dict[tuple[str, str], list[str]]) -> str:
    twins = row.get("indistinguishable_from", "-")
    group = [name for name in mates.get((row["condition"], row.get("group", "")), []) if name != row["regulator"]]
    return str(
        f"{_call(design, row)} It has {counted(row['n_targets'], 'target')}, and the prior lists "
        f"{counted(row['n_bound'], 'measured gene')} for it."
        + f" Its binding is the same as that of {twins}." * (twins != "-")
        + f" The data cannot tell it from {listed(group)}." * (bool(group) and ", ".join(group) != twins)
    )


def _levels(design: Design, levels: pd.DataFrame) -> Chart:
    line = layer(
        {"type": "line", "point": {"size": 50}},
        "",
        [minus_log("p_value")],
        x=LEVEL,
        y=number("evidence", "-log10 p"),
        tooltip=tips("level n_genes", "p_value"),
    )
    caption = f"{about_levels(design)} The dashed line is p = {SIGNIFICANT}."
    spec = figure(guide("y", -np.log10(SIGNIFICANT)), line, height=150)
    rows = levels[[*KEYS, "level", "n_genes", "p_value"]]
    return Chart("regulator_levels", "Significance at each level", caption, spec, rows)


def _activity(design: Design, activity: pd.DataFrame, axis: SampleAxis, width: int) -> Chart:
    adjusted = f", adjusted for {listed(design.traits)}" * bool(design.traits)
    bars = layer(
        {"type": "bar", "width": {"band": 0.85}},
        x=axis.x,
        y=number("activity", "Activity"),
        color={"condition": {"test": "datum.activity > 0", "value": RED}, "value": BLUE},
        tooltip=tips("sample", "activity"),
    )
    return Chart(
        "regulator_activity",
        "Activity in each sample",
        f"The log change that the regulator gives a typical gene that it binds{adjusted}.{axis.remark}",
        figure(bars, *axis.groups, width=width, height=150),
        activity.T.stack().astype(float).round(4).reset_index(name="activity"),
        {"samples": axis.rows},
    )


def view(
    study: Reader, design: Design, ranked: pd.DataFrame, edges: Edges, compared: pd.DataFrame | None, axis: SampleAxis
) -> View:
    mates: dict[tuple[str, str], list[str]] = {}
    rows = ranked.to_dict("records")
    for row in rows:
        mates.setdefault((row["condition"], row.get("group", row["regulator"])), []).append(row["regulator"])
    choices = ranked[KEYS].assign(summary=[_summary(design, row, mates) for row in rows])
    names = choices["regulator"].unique()
    motifs = study["motif_matrices"].rename(columns={"motif": "regulator"}) if study.has("motif_matrices") else None
    logos = [] if motifs is None else [logo("regulator_logo", motifs[motifs["regulator"].isin(names)])]
    items: list[Chart | Table] = [
        targets.network(edges),
        targets.evidence(edges),
        _levels(design, study["levels"].merge(choices[KEYS])),
        *logos,
        _activity(design, study.matrix("activity").loc[axis.names, names], axis, FULL if logos else HALF),
        targets.heat_map(study, edges, axis),
        targets.listing(edges),
    ]
    if compared is not None and compared["comparison"].nunique() > 1:
        own = compared.loc[
            compared["regulator"].isin(names), ["regulator", "comparison", "difference", "p_value", "q_value"]
        ]
        items.append(Table("regulator_differences", "In every comparison", "", own, source="differences"))
    return View("regulator", "One regulator", items, choices)
