"""Signed networks, laid out in rings. Places are in pixels from the centre, and angles run clockwise from the top."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from dasknet.report.contents import Spec
from dasknet.report.vega import BLUE, FAINT, INK, RED, colours, layer, number, tips

LARGE, SMALL = 720, 400
HUB_RING, INNER_RING, OUTER_RING = 135, 240, 295
MOST_GENES, ALWAYS_DRAWN = 84, 20
_HUB, _GENE = 21, 4
_LEAST_SLOTS = 7
"""Of a regulator's sector, so that hubs with few targets do not touch."""
_MOST_SLOTS, _FEWEST_IN_ALL = 22, 72
"""A hub cannot reach far round the ring, so its sector is at most this share of it."""
_GAP = 4
"""Empty slots at the top, where the rings are named."""


def _chained(edges: pd.DataFrame, regulators: list[str]) -> list[str]:
    """From the first regulator, each next one is that which shares most of its targets with the last."""
    targets = {name: set(own) for name, own in edges.groupby("source")["target"].unique().items()}
    chain, left = regulators[:1], regulators[1:]
    while left:
        last = targets.get(chain[-1], set())
        chain.append(max(left, key=lambda name: len(last & targets.get(name, set())) / len(targets.get(name, [name]))))
        left.remove(chain[-1])
    return chain


def around(edges: pd.DataFrame, regulators: list[str], root: str | None = None) -> pd.DataFrame:
    """Nodes: each regulator has a sector, with itself on the inner ring or at the centre, and its best genes outside.

    `edges` come surest first. The `ALWAYS_DRAWN` surest genes have a place. Beyond them, a regulator's share of the
    genes, in each layer, grows with the square root of its targets there.
    """
    outward = edges[~edges["target"].isin(regulators)]
    genes = outward[["source", "target"]].assign(layer=outward.get("layer", 0)).drop_duplicates("target")
    alike = genes.groupby(["source", "layer"])["target"]
    turns = np.where(np.arange(len(genes)) < ALWAYS_DRAWN, -1, alike.cumcount() / np.sqrt(alike.transform("size")))
    genes = genes.iloc[turns.argsort(kind="stable")]
    genes = genes[(genes.groupby("source").cumcount() < _MOST_SLOTS) | (genes["source"] == root)][:MOST_GENES]
    is_down = outward.groupby(["source", "target"])["weight"].sum() < 0
    genes = genes.join(is_down, ["source", "target"]).sort_values(["layer", "weight", "target"])
    sectors = {name: list(genes["target"][genes["source"] == name]) for name in _chained(edges, regulators)}
    spare = max(0, _FEWEST_IN_ALL - sum(max(len(targets), _LEAST_SLOTS) for targets in sectors.values()))
    rows, start = [], _GAP / 2
    for name, targets in sectors.items():
        slots = max(len(targets), _LEAST_SLOTS) + spare / len(sectors)
        rows.append((name, "root" if name == root else "hub", start + slots / 2, HUB_RING * (name != root)))
        first = start + (slots - len(targets) + 1) / 2
        rows += [(gene, "gene", first + place, OUTER_RING) for place, gene in enumerate(targets)]
        start += slots
    nodes = pd.DataFrame(rows, columns=["name", "kind", "angle", "radius"])
    return nodes.astype({"name": "str", "radius": float}).assign(angle=nodes["angle"] * 360.0 / (start + _GAP / 2))


def ring(regulators: Sequence[str], root: str) -> pd.DataFrame:
    """Placed nodes for a few regulators alone."""
    kinds = ["root" if name == root else "hub" for name in regulators]
    angles = np.linspace(0, 360, len(regulators), endpoint=False)
    return at_radius(pd.DataFrame({"name": regulators, "kind": kinds, "angle": angles}), SMALL / 2 - 2.2 * _HUB)


def at_radius(nodes: pd.DataFrame, radius: pd.Series | float) -> pd.DataFrame:
    angle = np.radians(nodes["angle"].astype(float))
    return nodes.assign(x=radius * np.sin(angle), y=-radius * np.cos(angle)).round({"x": 1, "y": 1, "angle": 1})


def linked(nodes: pd.DataFrame, column: str) -> pd.DataFrame:
    """With each regulator's name in `column` and each gene's in `target`, for the views that they open."""
    is_gene = nodes["kind"] == "gene"
    return nodes.assign(**{column: nodes["name"].mask(is_gene)}, target=nodes["name"].where(is_gene))


def drawn(edges: pd.DataFrame, nodes: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """The edges between placed nodes, from rim to rim. Those between hubs keep right, so a mutual pair shows as two."""
    places = nodes[[*keys, "name", "x", "y", "kind"]]
    edges = edges.merge(places.drop(columns="kind").rename(columns={"name": "source"}))
    edges = edges.merge(places.rename(columns={"name": "target", "x": "x2", "y": "y2"}))
    start, end = (edges[x].to_numpy(float) + 1j * edges[y].to_numpy(float) for x, y in (("x", "y"), ("x2", "y2")))
    is_loop, to_hub = (edges["source"] == edges["target"]).to_numpy(), (edges["kind"] != "gene").to_numpy()
    along = np.exp(1j * np.angle(np.where(is_loop, start - 1e-3j, end - start)))
    aside = 4j * along * (to_hub & ~is_loop)
    start, end = start + aside + along * (_HUB + 4 * is_loop), end + aside - along * (np.where(to_hub, _HUB, _GENE) + 5)
    ends = {"x": start.real, "y": start.imag, "x2": end.real, "y2": end.imag, "heading": np.angle(1j * along, deg=True)}
    rounded = {name: values.round(1) for name, values in ends.items()}
    return edges[[*keys, "source", "target", "weight", "probability"]].assign(**rounded, loop=is_loop)


def _rings(names: dict[int, str]) -> list[Spec]:
    data = {"values": [{"radius": radius, "name": name} for radius, name in names.items()]}
    centre = {"x": {"expr": "width / 2"}, "y": {"expr": "height / 2"}}
    circle = {"type": "point", "size": {"expr": "4 * pow(datum.radius, 2)"}, "color": FAINT, "opacity": 1, **centre}
    label = {"type": "text", "color": "#52606d", "fontStyle": "italic", "dy": {"expr": "-datum.radius - 8"}, **centre}
    return [{"data": data, "mark": circle}, {"data": data, "mark": label, "encoding": {"text": {"field": "name"}}}]


def spec(size: int, signs: tuple[str, str] = ("activates", "represses"), rings: dict[int, str] | None = None) -> Spec:
    """For the data sets `rows`, from `drawn`, and `nodes`."""
    scale: Spec = {"scale": {"domain": [-size / 2, size / 2], "range": [0, size]}, "axis": None}
    x, y = number("x", **scale), number("y", **scale)
    shades = dict(zip(signs, (RED, BLUE), strict=True))
    is_near = "!isValid(focus.name) || indexof(focus.name, datum.source) + indexof(focus.name, datum.target) > -2"
    corner = {"orient": "bottom-left", "offset": 0, "direction": "vertical"}
    lines = {
        "stroke": colours("sign", shades, legend={"symbolType": "stroke", "symbolSize": 500, **corner}),
        "strokeDash": {"field": "sign", "title": None, "scale": {"domain": list(signs), "range": [[1, 0], [4, 3]]}},
        "strokeWidth": {"value": {"expr": "0.5 + 1.7 * datum.strength / (datum.strongest || 1)"}},
        "opacity": {"condition": {"test": is_near, "value": 0.75}, "value": 0.06},
        "tooltip": tips("source target", "weight probability"),
    }
    between = [{"filter": "!datum.loop"}]
    head = {"expr": "datum.weight > 0 ? 'triangle' : 'M-1.2,-0.5h2.4v0.55h-2.4z'"}
    heads = layer(
        {"type": "point", "filled": True, "size": 55, "shape": head},
        "",
        between,
        x=number("x2", **scale),
        y=number("y2", **scale),
        angle=number("heading", scale=None),
        fill={"condition": {"test": "datum.weight > 0", "value": RED}, "value": BLUE},
        opacity=lines["opacity"],
    )
    is_gene, is_root, is_left = "datum.kind == 'gene'", "datum.kind == 'root'", "datum.angle > 180"
    dot = {
        "type": "circle",
        "opacity": 1,
        "size": {"expr": f"4 * pow({is_gene} ? {_GENE} : {_HUB}, 2)"},
        "fill": {"expr": f"{is_root} ? '#fbe3b0' : {is_gene} ? '#52606d' : '#f0f4f8'"},
        "stroke": INK,
        "cursor": "default",
        "strokeWidth": {"expr": f"{is_gene} ? 0 : 1"},
    }
    name = {
        "type": "text",
        "limit": 68,
        "fontSize": 10,
        "fontWeight": {"expr": f"{is_gene} ? 'normal' : 'bold'"},
        "angle": {"expr": f"{is_gene} ? datum.angle + ({is_left} ? 90 : -90) : 0"},
        "align": {"expr": f"{is_gene} ? ({is_left} ? 'right' : 'left') : 'center'"},
        "dx": {"expr": f"{is_gene} ? ({is_left} ? -8 : 8) : 0"},
    }
    focus = {
        "name": "focus",
        "select": {"type": "point", "fields": ["name"], "on": "pointerover", "clear": "pointerout"},
    }
    return {
        "data": {"name": "rows"},
        "width": size,
        "height": size,
        "transform": [
            {"calculate": f"datum.weight > 0 ? '{signs[0]}' : '{signs[1]}'", "as": "sign"},
            {"calculate": "abs(datum.weight)", "as": "strength"},
            {"joinaggregate": [{"op": "max", "field": "strength", "as": "strongest"}]},
        ],
        "layer": [
            *(_rings(rings) if rings else []),
            layer("rule", "", between, x=x, y=y, x2={"field": "x2"}, y2={"field": "y2"}, **lines),
            layer({"type": "point", "size": 480}, "", [{"filter": "datum.loop"}], x=x, y=y, **lines),
            heads,
            layer(dot, "nodes", x=x, y=y, tooltip=tips("name")) | {"params": [focus]},
            layer(name, "nodes", x=x, y=y, text={"field": "name"}),
        ],
    }
