"""The regulators together: how firm their calls are, their activities, their modules and each gene's regulators."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dasknet.numerics.fdr import SIGNIFICANT
from dasknet.report.contents import Chart, Table, View
from dasknet.report.design import Design
from dasknet.report.reading import Reader, excerpt
from dasknet.report.sections import differences, graph, regulator, targets
from dasknet.report.sections.overview import TOP, conditions_of
from dasknet.report.sections.samples import SampleAxis
from dasknet.report.vega import (
    BLUE,
    FULL,
    RED,
    ROW,
    category,
    colours,
    diverging,
    figure,
    layer,
    minus_log,
    number,
    shaded,
    tips,
)

MOST_REGULATORS = 20_000
DRAWN_MODULES = 8
_LISTED = "regulator condition active direction score difference p_value q_value stability n_targets n_bound group"


def _stability(top: pd.DataFrame) -> Chart:
    x = number("stability", "Share of the replicates that the call can do without", axis={"format": "%"})
    place = {"x": x | {"scale": {"domain": [0, 1]}}, "y": category("regulator")}
    shared = place | {
        "color": colours("direction", {"up": RED, "down": BLUE}),
        "tooltip": tips("regulator", "stability"),
    }
    return Chart(
        "stability",
        "How stable each call is",
        f"The test is repeated without each replicate or donor in turn. At 100%, the regulator always differs at "
        f"q < {SIGNIFICANT}, in the same direction. With few replicates, leaving one out also costs power.",
        figure(
            layer("rule", x2={"datum": 0}, **shared),
            layer({"type": "circle", "size": 70, "opacity": 1}, **shared),
            height=ROW,
        ),
        top.loc[top["active"], ["condition", "regulator", "rank", "direction", "stability"]].dropna(),
        opens="regulator",
        top=TOP,
    )


def _levels(design: Design, top: pd.DataFrame, levels: pd.DataFrame) -> Chart:
    cells = layer(
        {"type": "rect", "stroke": "white"},
        x=regulator.LEVEL,
        y=category("regulator"),
        color=shaded("evidence", "-log10 p"),
        tooltip=tips("regulator level n_genes", "p_value"),
    )
    return Chart(
        "levels",
        "Significance through the levels",
        regulator.about_levels(design),
        figure(cells, height=ROW, transform=[minus_log("p_value")]),
        top[["condition", "regulator", "rank"]].merge(
            levels[["condition", "regulator", "level", "n_genes", "p_value"]]
        ),
        opens="regulator",
        top=TOP,
    )


def _activities(study: Reader, design: Design, axis: SampleAxis) -> Chart:
    best = study.best(design.leading[["regulator"]].drop_duplicates())
    shown = study.matrix("activity_z").loc[axis.names, best["regulator"]].T
    directions = np.linalg.svd(shown.fillna(0).to_numpy(), full_matrices=False)[0]
    order = np.arctan2(directions[:, :2][:, -1], directions[:, 0]).argsort(kind="stable")
    rows = shown.iloc[order].stack().astype(float).round(2).reset_index(name="z")
    cells = layer(
        "rect", x=axis.x, y=category("regulator"), color=diverging("z", "Activity (z)", 5),
        tooltip=tips("regulator sample", "z"),
    )  # fmt: skip
    return Chart(
        "activities",
        "Activity in each sample",
        f"The top regulators, with like ones together. Red is more active, and blue less.{axis.remark}",
        figure(cells, *axis.groups, width=FULL, height={"step": 14}),
        rows.merge(best).merge(design.samples[["sample", "condition"]]),
        {"samples": axis.rows},
        opens="regulator",
        top=TOP + 10,
    )


def _modules(top: pd.DataFrame, edges: pd.DataFrame) -> Chart:
    strongest = top[top["active"]].groupby("condition", sort=False).head(DRAWN_MODULES)
    members = edges[edges["in_module"]].merge(strongest[["condition", "regulator"]])
    members = members.rename(columns={"regulator": "source"})
    nodes = [
        graph.around(own, sources, sources[0] if len(sources) == 1 else None).assign(condition=condition)
        for condition, own in members.groupby("condition")
        if (sources := list(own["source"].unique()))
    ]
    placed = pd.concat(nodes or [graph.around(members, []).assign(condition="")])
    placed = graph.at_radius(placed, placed["radius"])
    return Chart(
        "modules",
        "The strongest modules",
        f"Up to {DRAWN_MODULES} active regulators and {graph.MOST_GENES} of their targets: the {graph.ALWAYS_DRAWN} "
        "likeliest, and then each regulator's next likeliest. A dashed edge leads to a gene that moves against the "
        "regulator's activity.",
        graph.spec(graph.LARGE, ("moves with it", "moves against it")),
        graph.drawn(members, placed, ["condition"]),
        {"nodes": graph.linked(placed, "regulator")},
        opens="regulator genes",
    )


def _listing(design: Design) -> Table:
    rows = design.ranked[:MOST_REGULATORS]
    rows = rows[[name for name in (*_LISTED.split(), "expressed", "indistinguishable_from") if name in rows]]
    if "group" in rows:
        rows = rows.assign(group=rows["group"].mask(rows["group"] == rows["regulator"]))
    return excerpt(
        "regulators", "Every regulator", "The active ones come first.", rows, len(design.ranked), "regulator"
    )


def views(study: Reader) -> Iterator[View]:
    if not (design := study.design):
        return
    conditions, axis = conditions_of(study, design), SampleAxis.of(design.samples)
    top, start = study.best(design.leading.merge(conditions), "condition"), design.start(conditions)
    compared = differences.compared(study, design) if study.has("differences") else None
    choices = study.first(design.ranked, regulator.MOST_CHOICES)
    edges = targets.Edges.of(study, choices)

    charts = [_stability(top)] if design.has_replicates else []
    yield View(
        "ranking", "Ranking", [*charts, _levels(design, top, study["levels"]), _listing(design)], conditions, start
    )
    yield regulator.view(study, design, choices, edges, compared, axis)
    yield View("genes", "One gene", [targets.by_gene(edges)])
    yield View("activities", "Activities", [_activities(study, design, axis)])
    yield View("targets", "Modules", [_modules(top, edges.rows)], conditions, start)
    yield from differences.views(study, design, compared)
    caption = "Whether the genes that several regulators bind respond beyond the sum of their effects."
    yield View("cooperation", "Cooperation", [*study.listing("cooperation", "Sets of regulators", caption)])
    caption = (
        f"How well {'the response' if design.is_compared else 'expression'} alone picks out each regulator's bound "
        "genes. Near an AUC of 0.5, it does not."
    )
    idle = ["n_new_targets"] * design.is_compared
    yield View("recovery", "", [*study.listing("recovery", "Support for the binding", caption, "", "regulator", idle)])
