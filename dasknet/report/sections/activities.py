"""Activities alone: in bulk samples, by kind of cell, and on the cells' own embedding."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dasknet.report.contents import Chart, View, choices_of
from dasknet.report.reading import Reader
from dasknet.report.sections.samples import SampleAxis
from dasknet.report.vega import FULL, GREY, HALF, category, diverging, figure, layer, number, tips

STRONGEST = 40
MOST_EMBEDDED = 40
MOST_LABELLED = 30


def _in_samples(z: pd.DataFrame, axis: SampleAxis) -> Chart:
    shown = z.loc[axis.names, z.abs().max().nlargest(STRONGEST).index].T
    shown = shown.iloc[np.argsort(shown.abs().to_numpy().argmax(axis=1), kind="stable")]
    colour = diverging("z", "Activity (z)", 5)
    cells = layer("rect", x=axis.x, y=category("regulator"), color=colour, tooltip=tips("regulator sample", "z"))
    return Chart(
        "activities",
        "Activity in each sample",
        f"The regulators with the largest z. Red: the regulator's targets are up. Blue: they are down.{axis.remark}",
        figure(cells, *axis.groups, width=FULL, height={"step": 14}),
        shown.stack().round(2).reset_index(name="z"),
        {"samples": axis.rows},
    )


def _markers(means: pd.DataFrame) -> pd.DataFrame:
    """For each annotation, the regulators with the highest score in each of its groups, group by group."""
    means = means[~means.unexpressed]
    places = means.groupby(["column", "cell_group"]).score.rank(ascending=False, method="first")
    each = (STRONGEST // means.groupby("column").cell_group.transform("nunique")).clip(1)
    ranked = means.assign(place=places, order=means.groupby(["column", "cell_group"], sort=False).ngroup())
    return choices_of(ranked[places <= each].sort_values(["order", "place"]), "column", "regulator")


def _by_group(means: pd.DataFrame) -> Chart:
    rows = _markers(means).merge(means).drop(columns="score").round({"z": 2, "activity": 3})
    cells = layer(
        {"type": "rect", "stroke": "white"},
        x=category("cell_group", axis={"labelAngle": -40, "orient": "top"}),
        y=category("regulator"),
        color=diverging("z", "Mean activity (z)", 4),
        tooltip=tips("regulator n_bound cell_group n_cells", "z activity"),
    )
    caption = "The highest regulators of each group of cells, against the mean of all cells. This is no test."
    width = HALF if means.groupby("column").cell_group.nunique().max() <= 14 else FULL
    return Chart(
        "cell_groups", "Regulators by kind of cell", caption, figure(cells, width=width, height={"step": 14}), rows
    )


def _on_embedding(study: Reader, means: pd.DataFrame) -> View:
    z, embedding = study.matrix("shown_z"), study["embedding"]
    points = embedding.iloc[z.index.astype(int)].set_axis(["x", "y"], axis=1).reset_index(drop=True).astype(float)
    points = ((points - points.min()) / (points.max() - points.min()).clip(1e-30)).round(3)
    names = dict.fromkeys([*_markers(means).regulator, *z.var().sort_values(ascending=False).index])
    choices = study.first(pd.DataFrame({"regulator": list(names)}), MOST_EMBEDDED)
    rows = pd.concat(points.assign(regulator=name, z=z[name].to_numpy(float).round(1)) for name in choices.regulator)
    axis = {"labels": False, "ticks": False, "domainColor": GREY}
    place = {own: number(own, str(title), axis=axis) for own, title in zip("xy", embedding.columns, strict=True)}
    layers = [layer({"type": "circle", "size": 12, "opacity": 0.9}, **place, color=diverging("z", "Activity (z)", 4))]

    column, labels = means.column.iloc[0], pd.DataFrame(columns=["cell_group", "x", "y"])
    if column in study["obs"] and study["obs"][column].nunique() <= MOST_LABELLED:
        kinds = study["obs"][column].iloc[z.index.astype(int)].astype("str").to_numpy()
        labels = points.groupby(kinds).median().rename_axis("cell_group").reset_index()
        layers.append(layer({"type": "text", "fontWeight": "bold"}, "labels", **place, text={"field": "cell_group"}))
    part = f" Of {len(embedding):,} cells, {len(z):,} are shown." if len(z) < len(embedding) else ""
    chart = Chart(
        "cell_embedding",
        "Activity in each cell",
        f"The cells in your own embedding. Red: the regulator's targets are above the mean of all cells.{part}",
        figure(*layers, width=600, height=440),
        rows.dropna().reset_index(drop=True),
        {"labels": labels},
    )
    return View("cell_embedding", "On the embedding", [chart], choices)


def views(study: Reader) -> Iterator[View]:
    if study.has("cell_groups"):
        means = study["cell_groups"]
        yield View("cell_groups", "By kind of cell", [_by_group(means)], choices_of(means, "column"))
        if study.has("embedding", "shown_z"):
            yield _on_embedding(study, means)
        yield View("cell_sums", "", [*study.listing("cell_sums", "Sums of cells", "The samples that were tested.")])
    elif "activities" in study.records:
        axis = SampleAxis.of(study["samples"])
        yield View("sample_activities", "", [_in_samples(study.matrix("activity_z"), axis)])
    if study.has("priors") and len(study["priors"]) > 1:
        yield View("priors", "", [*study.listing("priors", "Priors", "Each counts as far as it fits the study.")])
