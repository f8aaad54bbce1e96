"""The first screen: the top regulators of each comparison, beside a check of the samples."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dasknet.errors import counted
from dasknet.numerics.fdr import SIGNIFICANT
from dasknet.report.contents import Chart, Spec, Table, View
from dasknet.report.design import Design
from dasknet.report.reading import Reader
from dasknet.report.sections.components import components
from dasknet.report.vega import (
    BLUE,
    GREY,
    RED,
    SOFT,
    category,
    colours,
    figure,
    guide,
    layer,
    number,
    tips,
)

MOST_CONDITIONS = 24
TOP = 20


def conditions_of(study: Reader, design: Design) -> pd.DataFrame:
    return study.first(design.conditions, MOST_CONDITIONS)


def _bars(rows: pd.DataFrame, caption: str, x: Spec, shades: dict[str, str], remark: Spec) -> Chart:
    shared: Spec = {"y": category("regulator"), "tooltip": tips("regulator remark", "p_value q_value")}
    colour = colours("call", shades, legend={"symbolType": "square"})
    bars = layer({"type": "bar", "height": {"band": 0.78}}, x=x, color=colour, **shared)
    words = layer({"type": "text", "fontSize": 10, "color": SOFT, **remark}, text={"field": "remark"}, **shared)
    spec = figure(bars, words, guide("x", 0), height={"step": 17})
    rows = rows[["condition", "regulator", "rank", "score", "call", "remark", "p_value", "q_value"]]
    return Chart("regulators", "The top regulators", caption, spec, rows, opens="regulator", top=TOP)


def _ranking(design: Design, top: pd.DataFrame) -> Chart:
    remarks = [
        counted(targets, "target") + f"; like {like}" * bool(like) if active else ""
        for targets, like, active in zip(top["n_targets"], top["like"], top["active"], strict=True)
    ]
    top = top.assign(remark=remarks)
    if not design.is_compared:
        caption = "The score is how well a regulator's binding explains the genes' variation across the samples."
        rows = top.assign(call=np.where(top["active"], "varies", "not significant"))
        inside = {"x": {"expr": "scale('x', 0) + 4"}, "align": "left", "color": "white"}
        inside["limit"] = {"expr": "max(1, scale('x', datum.score) - scale('x', 0) - 6)"}
        return _bars(rows, caption, number("score", "Score"), {"varies": BLUE, "not significant": GREY}, inside)
    sign = np.where(top["direction"] == "down", -1, 1)
    rows = top.assign(score=top["score"] * sign, call=top["direction"].where(top["active"], "not significant"))
    rows = rows.iloc[np.lexsort([-rows["score"], -sign * top["active"]])]
    scores = "extent(pluck(data('rows'), 'score'))"
    reach = f"1.05 * max({scores}[1], -{scores}[0])"
    x = number("score", "Score, signed by the change in activity", scale={"domain": {"expr": f"[-{reach}, {reach}]"}})
    opposite = {
        "x": {"expr": "width / 2 + (datum.score > 0 ? -5 : 5)"},
        "align": {"expr": "datum.score > 0 ? 'right' : 'left'"},
        "limit": {"expr": "width / 2 - 8"},
    }
    caption = (
        f"Those in colour differ in activity at q < {SIGNIFICANT}. Up means that the genes which a regulator activates "
        "rise, and those which it represses fall. The score is the difference over its standard error, discounted for "
        "a small regulon."
    )
    return _bars(rows, caption, x, {"up": RED, "down": BLUE, "not significant": GREY}, opposite)


def views(study: Reader) -> Iterator[View]:
    if not (design := study.design):
        return
    conditions = conditions_of(study, design)
    items: list[Chart | Table] = [_ranking(design, study.best(design.leading.merge(conditions), "condition"))]
    if study.has("expression") and len(design.samples) > 2 and not design.is_results:
        items.append(components(study, design, conditions))
    yield View("overview", "", items, conditions, design.start(conditions))
