"""The active regulators together: their ranking, levels, activities, modules and differences between conditions."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dasknet.errors import listed
from dasknet.numerics.fdr import SIGNIFICANT
from dasknet.report.contents import Chart, Spec, Table, View, choices_of
from dasknet.report.reading import Reader, source_of
from dasknet.report.sections import graph, regulator
from dasknet.report.sections.samples import SampleAxis
from dasknet.report.vega import (
    BLUE,
    FULL,
    GREY,
    RED,
    ROW,
    category,
    colours,
    diverging,
    figure,
    guide,
    layer,
    minus_log,
    named_bars,
    number,
    shaded,
    tips,
)

STRONGEST = 25
MOST_CONDITIONS = 24
MOST_REGULATORS = 20_000
DRAWN_MODULES = 8


def _ranking(top: pd.DataFrame) -> Chart:
    status = [{"calculate": "datum.active ? 'active' : 'not active'", "as": "status"}]
    bars = layer(
        {"type": "bar", "height": {"band": 0.78}},
        x=number("score", "Score"),
        y=category("regulator"),
        color=colours("status", {"active": BLUE, "not active": GREY}, legend={"symbolType": "square"}),
        tooltip=tips("regulator n_targets", "score p_value q_value"),
    )
    caption = f"Up to {STRONGEST} regulators with the highest scores: how well their binding explains expression."
    spec = figure(bars, height=ROW, transform=status)
    return Chart("regulators", "The strongest regulators", caption, spec, top, opens="regulator")


def _levels(top: pd.DataFrame, levels: pd.DataFrame) -> Chart:
    cells = layer(
        {"type": "rect", "stroke": "white"},
        x=category("level", "Level, from all genes to the finest clusters", axis={"labelAngle": 0}, sort="ascending"),
        y=category("regulator"),
        color=shaded("evidence", "-log10 p"),
        tooltip=tips("regulator level n_genes", "f_statistic p_value"),
    )
    return Chart(
        "levels",
        "Significance through the levels",
        "The p-value of each regulator's best cluster at each level. The permutations set how small it can be.",
        figure(cells, height=ROW, transform=[minus_log("p_value")]),
        top[["condition", "regulator"]].merge(levels),
        opens="regulator",
    )


def _activities(z: pd.DataFrame, names: pd.Series, axis: SampleAxis) -> Chart:
    shown = z.loc[axis.names, names].T
    directions = np.linalg.svd(shown.fillna(0).to_numpy(), full_matrices=False)[0]
    order = np.arctan2(directions[:, :2][:, -1], directions[:, 0]).argsort(kind="stable")
    cells = layer(
        "rect", x=axis.x, y=category("regulator"), color=diverging("z", "Activity (z)", 5),
        tooltip=tips("regulator sample", "z"),
    )  # fmt: skip
    return Chart(
        "activities",
        "Activity in each sample",
        "The strongest regulators, with like ones together. Red: the regulator's targets are up. "
        f"Blue: they are down.{axis.remark}",
        figure(cells, *axis.groups, width=FULL, height={"step": 14}),
        shown.iloc[order].stack().round(2).reset_index(name="z"),
        {"samples": axis.rows},
        opens="regulator",
    )


def _modules(study: Reader, top: pd.DataFrame) -> Chart:
    strongest = top[top["active"]].groupby("condition", sort=False).head(DRAWN_MODULES)
    edges, _ = study.surest(strongest, regulator.LEAST_PROBABILITY, regulator.MOST_EDGES)
    members = strongest[["condition", "regulator"]].merge(edges[edges["in_module"]])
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
        f"Up to {DRAWN_MODULES} active regulators with their surest targets. Expression alone gives only relative "
        "signs: a dashed edge leads to a gene that moves against the regulator's activity.",
        graph.spec(graph.LARGE, ("moves with it", "moves against it")),
        graph.drawn(members, placed, ["condition"]),
        {"nodes": placed},
    )


def _overlap(regulators: pd.DataFrame) -> Chart:
    """Chen et al.'s Venn diagram, as bars that serve any number of conditions."""
    conditions = regulators["condition"].nunique()
    where: dict[str, list[str]] = {}
    active = regulators[regulators["active"]].sort_values("score", ascending=False, kind="stable")
    for name, condition in zip(active["regulator"], active["condition"], strict=True):
        where.setdefault(name, []).append(condition)
    order = {condition: place for place, condition in enumerate(regulators["condition"].unique())}
    shared: dict[str, list[str]] = {}
    for name, own in where.items():
        label = " + ".join(sorted(own, key=order.__getitem__)) + " only" * (len(own) == 1)
        shared.setdefault("all conditions" if len(own) == conditions else label, []).append(name)
    rows = [(label, len(names), listed(names, 12)) for label, names in shared.items()]
    place = {"x": number("n_regulators", "Active regulators", axis={"tickMinStep": 1}), "y": category("active_in")}
    bars = named_bars(**place, text="regulators", tooltip=tips("active_in n_regulators regulators"))
    return Chart(
        "condition_overlap",
        "Regulators that conditions share",
        "Each active regulator is counted once, under the set of conditions in which it is active.",
        figure(*bars, height={"step": 30}),
        pd.DataFrame(sorted(rows, key=lambda row: -row[1])[:15], columns=["active_in", "n_regulators", "regulators"]),
    )


def _differences(study: Reader) -> View:
    rows = study["differences"][["regulator", "difference", "p_value", "q_value"]]
    rows["comparison"] = study["differences"]["condition"] + " against " + study["differences"]["reference"]
    choices = study.first(choices_of(rows, "comparison"), MOST_CONDITIONS)
    change = f"datum.q_value >= {SIGNIFICANT} ? 'no difference' : datum.difference > 0 ? 'more active' : 'less active'"
    place = {
        "x": number("difference", "Difference in activity", scale={"padding": 24}),
        "y": number("evidence", "-log10 p"),
    }
    shades = colours("change", {"more active": RED, "less active": BLUE, "no difference": GREY})
    points = layer(
        {"type": "circle", "size": 36}, **place, color=shades, tooltip=tips("regulator", "difference q_value")
    )
    surest: list[Spec] = [
        {"filter": f"datum.q_value < {SIGNIFICANT}"},
        {"window": [{"op": "row_number", "as": "place"}], "groupby": ["change"]},
        {"filter": "datum.place <= 3"},
    ]
    names = layer({"type": "text", "align": "left", "dx": 6}, "", surest, **place, text={"field": "regulator"})
    volcano = Chart(
        "differences",
        "Differences in activity",
        f"Each point is a regulator. Those in colour differ at q < {SIGNIFICANT}.",
        figure(guide("x", 0), points, names, transform=[minus_log("p_value"), {"calculate": change, "as": "change"}]),
        rows.merge(choices),
        opens="regulator",
    )
    overlap = [_overlap(study["regulators"])] if study["regulators"]["condition"].nunique() > 1 else []
    return View("differences", "Between conditions", [volcano, *overlap], choices)


def views(study: Reader) -> Iterator[View]:
    if not study.has("regulators", "levels", "edges", "samples", "activity", "activity_z", "changes"):
        return
    ranked = study["regulators"].sort_values("score", ascending=False, kind="stable")
    conditions = study.first(choices_of(study["regulators"], "condition"), MOST_CONDITIONS)
    top = ranked.groupby("condition", sort=False).head(STRONGEST).merge(conditions)
    axis = SampleAxis.of(study["samples"])
    caption = f"Click a name for its details. {source_of('regulators', MOST_REGULATORS, len(ranked))}"
    listing = Table("regulators", "Every regulator", caption, ranked[:MOST_REGULATORS], "regulator")
    strongest = ranked["regulator"].drop_duplicates()[: STRONGEST + 5]

    yield View("ranking", "Ranking", [_ranking(top), _levels(top, study["levels"])], conditions)
    yield View("activities", "Activities", [_activities(study.matrix("activity_z"), strongest, axis), listing])
    details = regulator.view(study, ranked, axis)
    yield details
    caption = "Search for a gene to see its regulators. These are each one's surest targets in tables/edges.tsv."
    by_gene = Table("edges", "Regulators of each gene", caption, details.items[-1].rows, "regulator")
    caption = "Whether the genes that several regulators bind respond beyond the sum of their effects."
    cooperation = study.listing("cooperation", "Sets of regulators", caption)
    yield View("targets", "Modules", [_modules(study, top), by_gene], conditions)
    caption = "How well expression alone finds each regulator's bound genes. Near an AUC of 0.5, it does not."
    yield View("recovery", "", [*study.listing("recovery", "Support for the binding", caption, opens="regulator")])
    yield View("cooperation", "Cooperation", [*cooperation])
    if study.has("differences"):
        yield _differences(study)
        tables = [
            *study.listing("differences", "Differences", "Each regulator in each comparison.", "p_value", "regulator"),
            *study.listing("target_changes", "Targets gained and lost", "Targets in one condition and not the other."),
        ]
        yield View("comparisons", "", [*tables])
    elif len(conditions) > 1:
        yield View("differences", "Between conditions", [_overlap(study["regulators"])])
