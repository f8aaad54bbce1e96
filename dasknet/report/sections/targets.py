"""A regulator's targets: its network, why each gene is one, and their expression. Also each gene's regulators."""

from dataclasses import dataclass
from string import ascii_letters

import numpy as np
import pandas as pd

from dasknet.report.contents import Chart, Spec, Table, with_rank
from dasknet.report.reading import Reader
from dasknet.report.sections.samples import SampleAxis
from dasknet.report.vega import (
    BLUE,
    FULL,
    HALF,
    INK,
    RED,
    SOFT,
    category,
    colours,
    diverging,
    figure,
    layer,
    number,
    shaded,
    tips,
)

MOST_EDGES = 150_000
LEAST_PROBABILITY = 0.2
TARGET = 0.5
"""A gene is a target from this probability."""
MOST_PROFILES = 60_000
SHADES = ascii_letters[:41]
"""A gene's profile is stored as a letter for each sample, which keeps thousands of heat maps to a few megabytes."""
KEYS = ["regulator", "condition"]
_LISTED = "target regulator condition probability is_target in_module change q_value weight evidence prior votes"


@dataclass(frozen=True)
class Edges:
    rows: pd.DataFrame
    """Likeliest first, with each one's `rank` for its regulator and condition. Figures and tables share them."""
    left_out: str

    @classmethod
    def of(cls, study: Reader, choices: pd.DataFrame) -> "Edges":
        rows, most = study.surest(choices, LEAST_PROBABILITY, MOST_EDGES)
        rows = rows.assign(is_target=rows["probability"] >= TARGET)
        rows = rows[[name for name in _LISTED.split() if name in rows and (name != "votes" or "change" not in rows)]]
        limits = [f"up to {most:,} genes for each regulator"] if most else []
        if len(choices) < len(study["regulators"]):
            limits.append(f"the top {len(choices):,} of {len(study['regulators']):,} rows of the regulators")
        if study.records["modules"]["settings"].get("min_probability", 1) < LEAST_PROBABILITY:
            limits.append(f"probabilities from {LEAST_PROBABILITY}")
        left_out = f"This page holds only {', and '.join(limits)}. All are in tables/edges.tsv." if limits else ""
        digits = dict.fromkeys(("probability", "change", "weight", "prior", "votes"), 3)
        rounded = rows.astype({name: float for name in digits if name in rows}).round(digits)
        return cls(with_rank(rounded, *KEYS), left_out)


def network(edges: Edges) -> Chart:
    """Laid out by the page, so that thousands of regulators need no rows but their edges."""
    has_change, radius = "change" in edges.rows, "(min(width, height) / 2 - 62)"
    steps: list[Spec] = [
        {"window": [{"op": "row_number", "as": "place"}], "sort": [{"field": "weight", "order": "descending"}]},
        {"joinaggregate": [{"op": "count", "as": "count"}]},
        {"calculate": "360 * (datum.place - 0.5) / datum.count", "as": "angle"},
        {"calculate": "datum.weight > 0 ? 'moves with it' : 'moves against it'", "as": "sign"},
    ]

    def at(distance: str, end: str = "") -> Spec:
        x, y = (f"{side}(datum.angle * PI / 180) * ({distance})" for side in ("sin", "cos"))
        return {f"x{end}": {"expr": f"width / 2 + {x}"}, f"y{end}": {"expr": f"height / 2 - {y}"}}

    signs = {"moves with it": RED, "moves against it": BLUE}
    values = (
        tips("target evidence", "probability change q_value") if has_change else tips("target", "probability weight")
    )
    lines = layer(
        {"type": "rule", "opacity": 0.7},
        **{end: {"value": place} for end, place in (at("27") | at(f"{radius} - 7", "2")).items()},
        stroke=colours("sign", signs, legend={"symbolType": "stroke", "symbolSize": 500}),
        strokeDash={"field": "sign", "title": None, "scale": {"domain": list(signs), "range": [[1, 0], [4, 3]]}},
        strokeWidth=number("probability", scale={"domain": [TARGET, 1], "range": [0.5, 2]}, legend=None),
        tooltip=values,
    )
    fill = diverging("change", "log2 fold change", 2) if has_change else diverging("weight", "Weight", 1)
    dot = {"type": "circle", "stroke": INK, "strokeWidth": 0.6, "opacity": 1}
    genes = layer({**dot, **at(radius), "size": 110}, fill=fill, tooltip=values)
    label = {
        "type": "text",
        **at(f"{radius} + 9"),
        "angle": {"expr": "datum.angle + (datum.angle > 180 ? 90 : -90)"},
        "align": {"expr": "datum.angle > 180 ? 'right' : 'left'"},
        "fontSize": {"expr": f"min(10, 6.2 * {radius} / datum.count)"},
        "limit": 58,
    }
    one: list[Spec] = [{"aggregate": [{"op": "count", "as": "count"}], "groupby": ["regulator"]}]
    centre = {"x": {"expr": "width / 2"}, "y": {"expr": "height / 2"}}
    hub = layer({**dot, **centre, "size": 2600, "fill": "#fbe3b0"}, "", one)
    name = layer({"type": "text", **centre, "fontWeight": "bold", "limit": 70}, "", one, text={"field": "regulator"})
    spec = figure(lines, genes, layer(label, text={"field": "target"}), hub, name, height=420, transform=steps)
    caption = "Its likeliest targets. A wider edge is more probable."
    return Chart(
        "regulator_network", "Its network", caption, spec, edges.rows, opens="genes", top=40, needs="is_target"
    )


def evidence(edges: Edges) -> Chart:
    has_change = "change" in edges.rows
    x = (
        number("change", "log2 fold change")
        if has_change
        else number("weight", "Weight: how closely it follows the activity")
    )
    source = "(datum.evidence == '-' ? 'no prior' : datum.evidence)"
    q = "(isValid(datum.q_value) ? 'q ' + format(datum.q_value, datum.q_value < 1e-3 ? '.0e' : '.1~g') + ', ' : '')"
    said = f"{q} + {source}" if has_change else "datum.prior ? 'bound' : 'not in the prior'"
    y, colour = category("target"), shaded("probability", "Probability")
    colour["scale"] |= {"domain": [LEAST_PROBABILITY, 1], "zero": False}
    values = tips("target why", f"probability {x['field']}")
    bars = layer({"type": "bar", "height": {"band": 0.75}}, x=x, y=y, color=colour, tooltip=values)
    words = {"type": "text", "x": {"expr": "width + 6"}, "align": "left", "fontSize": 10, "color": SOFT, "limit": 130}
    caption = (
        "Each gene's own change, its q-value, and the priors that list the pair. The probability combines them with "
        "the evidence that the regulator's activity differs."
        if has_change
        else "The probability combines a gene's binding with the votes of the bound genes that are expressed like it."
    )
    steps = [{"calculate": said, "as": "why"}]
    spec = figure(bars, layer(words, y=y, text={"field": "why"}), width=HALF, height={"step": 16}, transform=steps)
    title = "Why these genes are its targets"
    return Chart("regulator_evidence", title, caption, spec, edges.rows, opens="genes", top=25, needs="is_target")


def heat_map(study: Reader, edges: Edges, axis: SampleAxis) -> Chart:
    rows = study.best(edges.rows[[*KEYS, "target", "weight"]], *KEYS)
    rows = rows[rows["rank"] <= max(30, study.top, int(np.bincount(rows["rank"]).cumsum().searchsorted(MOST_PROFILES)))]
    rows = rows.iloc[np.argsort(rows["weight"] < 0, kind="stable")]
    codes, genes = pd.factorize(rows["target"])
    places, samples = map(pd.Index.get_indexer, study.axes("changes"), (genes, axis.names))
    values = np.empty((len(genes), len(samples)), np.float32)
    for own, block in study.row_blocks("changes"):
        inside = (own.start <= places) & (places < own.stop)
        values[inside] = block[places[inside] - own.start][:, samples]
    known = np.abs(values[np.isfinite(values)])
    limit = float(f"{np.quantile(known, 0.99):.1g}") if known.any() else 1.0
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
    distinct, labels = pd.factorize(profiles)
    return Chart(
        "regulator_targets",
        "Expression of its likeliest targets",
        f"Those that move against its activity come last. A missing value is pure white.{axis.remark}",
        figure(cells, *axis.groups, width=FULL, height={"step": 13}),
        rows[[*KEYS, "target", "rank"]].assign(profile=pd.Categorical.from_codes(distinct[codes], pd.Index(labels))),
        {"samples": axis.rows},
        opens="genes",
        top=30,
    )


def listing(edges: Edges) -> Table:
    caption = f"Likeliest first. A gene is a target from a probability of {TARGET}; those below it are only candidates."
    title = "Its targets and candidates"
    return Table("regulator_edges", title, caption, edges.rows, "genes", "edges", edges.left_out, "target", ("rank",))


def by_gene(edges: Edges) -> Table:
    caption = "Search for a gene to see its likely regulators, in every condition."
    title = "Regulators of each gene"
    return Table("edges", title, caption, edges.rows, "regulator", "edges", edges.left_out, "target", ("rank",))
