"""Between conditions: each comparison's differences in activity, and the regulators that conditions share."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from dasknet.errors import listed
from dasknet.numerics.fdr import SIGNIFICANT
from dasknet.report.contents import Chart, Table, View, with_rank
from dasknet.report.design import PAIR, Design, comparison_title
from dasknet.report.reading import MOST_ROWS, Reader, excerpt
from dasknet.report.sections.overview import MOST_CONDITIONS
from dasknet.report.vega import (
    BLUE,
    GREY,
    RED,
    category,
    colours,
    figure,
    guide,
    layer,
    named_bars,
    number,
    tips,
)

MOST_NAMED = 20
MOST_SETS = 15
_MARGIN = 72


def _overlap(design: Design) -> Chart:
    """Chen et al.'s Venn diagram, as bars that serve any number of conditions."""
    where: dict[str, list[str]] = {}
    active = design.ranked[design.ranked["active"]]
    for name, condition in zip(active["regulator"], active["condition"], strict=True):
        where.setdefault(name, []).append(condition)
    order = {condition: place for place, condition in enumerate(design.titles)}
    shared: dict[str, list[str]] = {}
    for name, own in where.items():
        label = " + ".join(sorted(own, key=order.__getitem__)) + " only" * (len(own) == 1)
        shared.setdefault("all conditions" if len(own) == len(order) else label, []).append(name)
    rows = sorted(((label, len(names), listed(names, 12)) for label, names in shared.items()), key=lambda row: -row[1])
    place = {"x": number("n_regulators", "Active regulators", axis={"tickMinStep": 1}), "y": category("active_in")}
    bars = named_bars(**place, text="regulators", tooltip=tips("active_in n_regulators regulators"))
    either = ", up or down" * design.is_compared
    return Chart(
        "condition_overlap",
        "Regulators that conditions share",
        f"Each active regulator is counted once, under the conditions in which it is active{either}. "
        "To be called in one and not in another is no evidence that the two differ."
        + f" These are the largest {MOST_SETS} of {len(rows):,} sets."
        * (len(rows) > MOST_SETS),
        figure(*bars, height={"step": 30}),
        pd.DataFrame(rows[:MOST_SETS], columns=["active_in", "n_regulators", "regulators"]),
    )


def _names(rows: pd.DataFrame) -> pd.DataFrame:
    """The regulators to name: in a column at the `reach` of each side, each as near its point's `height` as fits."""
    gap = rows.groupby("comparison")["evidence"].transform("max") / MOST_NAMED
    keys = ["comparison", "change"]
    named = with_rank(rows.assign(gap=gap)[rows["q_value"] < SIGNIFICANT], *keys)
    named = named[named["rank"] <= MOST_NAMED]
    steps, sides = named["gap"] * named["rank"], [named[key] for key in keys]
    lowest = named["gap"] * (named.groupby(keys)["rank"].transform("max") + 1) - steps
    named["reach"] = named["difference"].abs().groupby(sides).transform("max") * np.sign(named["difference"])
    return named.assign(height=np.maximum((named["evidence"] + steps).groupby(sides).cummin() - steps, lowest))


def _volcano(rows: pd.DataFrame) -> Chart:
    change = np.where(rows["difference"] > 0, "more active", "less active")
    rows = rows[["comparison", "regulator", "condition", "difference", "q_value"]].assign(
        change=np.where(rows["q_value"] < SIGNIFICANT, change, "not significant"),
        evidence=-np.log10(rows["p_value"].clip(1e-300)),
    )
    x, y = (
        number("difference", "Difference in activity", scale={"padding": _MARGIN + 12, "nice": False}),
        number("evidence", "-log10 p"),
    )
    shades = colours("change", {"more active": RED, "less active": BLUE, "not significant": GREY})
    points = layer(
        {"type": "circle", "size": 36}, x=x, y=y, color=shades, tooltip=tips("regulator", "difference q_value")
    )
    aside, reach = {"expr": "datum.difference > 0 ? 16 : -16"}, {"field": "reach"}
    line = {"type": "rule", "color": GREY, "strokeWidth": 0.5, "x2Offset": {"expr": "datum.difference > 0 ? 14 : -14"}}
    leaders = layer(line, "names", x=x, y=y, x2=reach, y2={"field": "height"})
    align = {"expr": "datum.difference > 0 ? 'left' : 'right'"}
    text = {"type": "text", "dx": aside, "align": align, "limit": _MARGIN - 8}
    names = layer(text, "names", x=x | reach, y=y | {"field": "height"}, text={"field": "regulator"})
    return Chart(
        "differences",
        "Differences in activity",
        f"Each point is a regulator. Those in colour differ at q < {SIGNIFICANT}, and up to {MOST_NAMED} on each side "
        "are named.",
        figure(guide("x", 0), leaders, points, names, height=300),
        rows,
        {"names": _names(rows)},
        opens="regulator",
    )


def compared(study: Reader, design: Design) -> pd.DataFrame:
    """The table `differences`, each row with its `comparison`: the conditions' own first, in the sheet's order."""
    rows = study["differences"]
    pairs = rows.filter(PAIR).drop_duplicates()
    pairs["comparison"] = [comparison_title(*pair) for pair in pairs.itertuples(index=False)]
    places = pd.Index(list(design.titles)).get_indexer(pd.Index(pairs["condition"]))
    return pairs.iloc[np.lexsort([places, pairs.duplicated("condition")])].merge(rows)


def views(study: Reader, design: Design, rows: pd.DataFrame | None) -> Iterator[View]:
    overlap: list[Chart | Table] = [_overlap(design)] if len(design.titles) > 1 else []
    if rows is None:
        yield View("differences", "Between conditions", overlap)
        return
    pairs = study.first(rows[["comparison", "condition", "reference"]].drop_duplicates(), MOST_CONDITIONS)
    total, rows = len(rows), rows[rows["comparison"].isin(pairs["comparison"])].drop(columns="reference")
    # A link leads to the side on which the regulator is active.
    references = rows["comparison"].map(pairs.set_index("comparison")["reference"])
    rows["condition"] = rows["condition"].mask(rows["active_in"] == "reference", references)
    table = excerpt("differences", "Differences", "Surest first.", rows, total, "regulator")
    items: list[Chart | Table] = [_volcano(rows), *overlap, replace(table, hidden=("condition", "cell_group"))]
    if study.has("target_changes"):
        changes = pairs.merge(study["target_changes"]).drop(columns=["condition", "reference"])
        changes = changes.groupby("comparison").head(MOST_ROWS)
        caption = "Genes that are in a regulator's module on one side, and improbable targets on the other."
        total = len(study["target_changes"])
        items.append(excerpt("target_changes", "Targets gained and lost", caption, changes, total, "regulator genes"))
    start = int(pairs["comparison"].isin(rows["comparison"][rows["q_value"] < SIGNIFICANT]).argmax())
    yield View("differences", "Comparisons", items, pairs[["comparison"]], start)
