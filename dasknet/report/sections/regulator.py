"""One regulator at a time: its levels, its activity, its targets' expression and its motif."""

from string import ascii_letters

import numpy as np
import pandas as pd

from dasknet.numerics.fdr import SIGNIFICANT
from dasknet.report.contents import Chart, Spec, Table, View
from dasknet.report.reading import Reader, counted
from dasknet.report.sections.logo import logo
from dasknet.report.sections.samples import SampleAxis
from dasknet.report.vega import (
    BLUE,
    FULL,
    HALF,
    RED,
    category,
    diverging,
    figure,
    guide,
    layer,
    minus_log,
    number,
    tips,
)

MOST_CHOICES = 5000
MOST_EDGES = 150_000
LEAST_PROBABILITY = 0.2
HEAT_MAP_GENES = 30
SHADES = ascii_letters[:41]
"""A gene's profile is stored as a letter for each sample, which keeps thousands of heat maps to a few megabytes."""
_KEYS = ["regulator", "condition"]


def _summary(row: dict[str, object]) -> str:
    where = "" if row["condition"] == "all" else f" in {row['condition']}"
    twins = row.get("indistinguishable_from", "-")
    return (
        f"{row['regulator']} is {'' if row['active'] else 'not '}active{where} (score {row['score']:.3g}, "
        f"p = {row['p_value']:.2g}, q = {row['q_value']:.2g}). It binds {counted(int(str(row['n_bound'])), 'gene')}, "
        f"and has {counted(int(str(row['n_targets'])), 'probable target')}."
        + ("" if twins == "-" else f" Its binding cannot be told from that of {twins}.")
    )


def _levels(levels: pd.DataFrame) -> Chart:
    line = layer(
        {"type": "line", "point": {"size": 50}},
        "",
        [minus_log("p_value")],
        x=category("level", "Level, from all genes to the finest clusters", axis={"labelAngle": 0}),
        y=number("evidence", "-log10 p"),
        tooltip=tips("level n_genes", "f_statistic p_value"),
    )
    caption = f"The p-value of its best cluster at each level. The dashed line is p = {SIGNIFICANT}."
    spec = figure(guide("y", -np.log10(SIGNIFICANT)), line, height=150)
    rows = levels[[*_KEYS, "level", "n_genes", "f_statistic", "p_value"]]
    return Chart("regulator_levels", "Significance at each level", caption, spec, rows)


def _activity(activity: pd.DataFrame, axis: SampleAxis, width: int) -> Chart:
    bars = layer(
        {"type": "bar", "stroke": "white", "strokeWidth": {"expr": "bandwidth('x') / 8"}},
        x=axis.x,
        y=number("activity", "Activity"),
        color={"condition": {"test": "datum.activity > 0", "value": RED}, "value": BLUE},
        tooltip=tips("sample", "activity"),
    )
    return Chart(
        "regulator_activity",
        "Activity in each sample",
        f"The log change that the regulator gives a target of typical binding strength.{axis.remark}",
        figure(bars, *axis.groups, width=width, height=150),
        activity.T.stack().astype(float).round(4).reset_index(name="activity"),
        {"samples": axis.rows},
    )


def _heat_map(edges: pd.DataFrame, changes: pd.DataFrame, axis: SampleAxis) -> Chart:
    rows = edges.groupby(_KEYS, sort=False).head(HEAT_MAP_GENES)
    rows = rows.iloc[np.argsort(rows["weight"] < 0, kind="stable")][[*_KEYS, "target"]]
    codes, genes = pd.factorize(rows["target"])
    values = changes.loc[genes, axis.names].to_numpy(np.float32)
    known = np.abs(values[np.isfinite(values)])
    limit = float(f"{np.quantile(known, 0.995):.1g}") if known.any() else 1.0
    limit, middle = limit or 1.0, len(SHADES) // 2
    steps = np.nan_to_num(np.rint(np.clip(values / limit, -1, 1) * middle + middle), nan=len(SHADES)).astype(int)
    letters = np.frombuffer(f"{SHADES}-".encode(), np.uint8)[steps].tobytes().decode()
    width = len(axis.names)
    profiles = pd.Index([letters[start : start + width] for start in range(0, len(letters), width)], dtype="str")
    unpacked: list[Spec] = [
        {"calculate": "sequence(length(datum.profile))", "as": "position"},
        {"flatten": ["position"]},
        {"calculate": f"indexof('{SHADES}', slice(datum.profile, datum.position, datum.position + 1))", "as": "step"},
        {"filter": "datum.step >= 0"},
        {"calculate": f"(datum.step / {middle} - 1) * {limit}", "as": "change"},
        {"lookup": "position", "from": {"data": {"name": "samples"}, "key": "position", "fields": ["sample"]}},
    ]
    colour = diverging("change", "Change in expression (log)", limit)
    cells = layer("rect", "", unpacked, x=axis.x, y=category("target"), color=colour, tooltip=tips("target sample"))
    return Chart(
        "regulator_targets",
        "Expression of its targets",
        f"Up to {HEAT_MAP_GENES} of its likeliest targets, with those that move against it last. "
        f"A missing value is pure white.{axis.remark}",
        figure(cells, *axis.groups, width=FULL, height={"step": 13}),
        rows.assign(profile=pd.Categorical.from_codes(codes, genes).map(dict(zip(genes, profiles, strict=True)))),
        {"samples": axis.rows},
    )


def view(study: Reader, ranked: pd.DataFrame, axis: SampleAxis) -> View:
    """The table of targets is the last item."""
    ranked = study.first(ranked, MOST_CHOICES)
    choices = ranked[_KEYS].assign(summary=[_summary(row) for row in ranked.to_dict("records")])
    names = choices["regulator"].unique()
    edges, most = study.surest(choices, LEAST_PROBABILITY, MOST_EDGES)
    edges = edges.round(3)
    motifs = study["motif_matrices"].rename(columns={"motif": "regulator"}) if study.has("motif_matrices") else None
    logos = [] if motifs is None else [logo("regulator_logo", motifs[motifs["regulator"].isin(names)])]
    caption = "Surest first." + (f" Up to {most:,} of those in tables/edges.tsv." if most else "")
    items: list[Chart | Table] = [
        _levels(study["levels"].merge(choices[_KEYS])),
        *logos,
        _activity(study.matrix("activity").loc[axis.names, names], axis, FULL if logos else HALF),
        _heat_map(edges, study.matrix("changes"), axis),
        Table("regulator_edges", "Its targets", caption, edges),
    ]
    return View("regulator", "One regulator", items, choices)
