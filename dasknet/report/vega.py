"""The look of the figures, and shorthand for writing them in Vega-Lite.

Users' names reach a figure only as values of its data, never as part of an expression or as the name of a field.
"""

from collections.abc import Sequence
from typing import Any

from dasknet.report.contents import Spec

HALF, FULL = 470, 980
# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, PINK, SKY, RED = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"
INK, SOFT, GREY, FAINT = "#1f2933", "#52606d", "#9aa5b1", "#e4e7eb"
PALETTE = [BLUE, ORANGE, GREEN, PINK, SKY, RED, INK, GREY, "#f0e442", "#882255"]
IN_TIME = {"scheme": {"name": "plasma", "extent": [0, 0.95]}}
ROW = {"step": 16}
GRADIENT = {"gradientLength": 130, "gradientThickness": 9}

THEME = {
    "font": "Helvetica Neue, Helvetica, Arial, Liberation Sans, sans-serif",
    "background": "white",
    "padding": 4,
    "view": {"stroke": None},
    "mark": {"color": BLUE},
    "text": {"color": INK, "fontSize": 11},
    "range": {"category": PALETTE},
    "title": {"anchor": "start", "frame": "bounds", "color": INK, "fontSize": 13, "offset": 10}
    | {"subtitleColor": INK, "subtitleFontSize": 12},
    "axis": {"grid": False, "domainColor": "#52606d", "tickColor": "#52606d", "tickSize": 4, "titlePadding": 7}
    | {"labelColor": INK, "labelFontSize": 11, "titleColor": INK, "titleFontSize": 12, "titleFontWeight": "normal"},
    "axisDiscrete": {"domain": False, "ticks": False, "labelPadding": 5, "labelLimit": 150},
    "axisQuantitative": {"tickCount": 6},
    "legend": {"orient": "bottom", "offset": 10, "titleOrient": "left", "titleLimit": 240, "labelOverlap": True}
    | {"labelColor": INK, "labelFontSize": 11, "titleColor": INK, "titleFontSize": 11, "titleFontWeight": "normal"}
    | {"layout": {"bottom": {"direction": "vertical", "margin": 6}}},
}


def figure(*layers: Spec, width: int = HALF, height: int | Spec = 240, **more: Any) -> Spec:
    """Layers on the data set `rows`. The width includes labels, and the page narrows it to fit.

    Expressions know that whole width as `room`.
    """
    size = {"width": width, "height": height, "autosize": {"type": "fit-x", "contains": "padding"}}
    return {
        "data": {"name": "rows"},
        **size,
        "params": [{"name": "room", "value": width}],
        "layer": list(layers),
        **more,
    }


def layer(mark: str | Spec, data: str = "", transform: Sequence[Spec] = (), /, **encoding: Any) -> Spec:
    """A mark on the figure's rows, or on its data set `data`."""
    own = ({"data": {"name": data}} if data else {}) | ({"transform": list(transform)} if transform else {})
    return {**own, "mark": mark, "encoding": encoding}


def number(field: str, title: str | None = None, /, **more: Any) -> Spec:
    return {"field": field, "type": "quantitative", "title": title, **more}


def category(field: str, title: str | None = None, **more: Any) -> Spec:
    """Names or steps, in the order of the rows."""
    return {"field": field, "type": "ordinal", "title": title, "sort": None, **more}


def colours(field: str, shades: dict[str, str], title: str | None = None, **more: Any) -> Spec:
    scale = {"domain": list(shades), "range": list(shades.values())}
    return {"field": field, "type": "nominal", "title": title, "scale": scale, **more}


def diverging(field: str, title: str, limit: float) -> Spec:
    scale = {"scheme": "redblue", "reverse": True, "domain": [-limit, limit], "clamp": True}
    return number(field, title, scale=scale, legend=GRADIENT)


def shaded(field: str, title: str, **legend: Any) -> Spec:
    return number(
        field, title, scale={"range": ["#f2f8fc", "#6baed6", "#08458a"], "zero": True}, legend=GRADIENT | legend
    )


def tips(names: str, numbers: str = "") -> list[Spec]:
    """A tooltip of fields that are shown as they are, and of those shown to three digits."""
    exact = [{"field": name, "title": name.replace("_", " ")} for name in names.split()]
    return exact + [number(name, name.replace("_", " "), format=".3~g") for name in numbers.split()]


def minus_log(field: str) -> Spec:
    """A transform that adds the field `evidence`."""
    return {"calculate": f"-log(max(datum.{field}, 1e-308)) / LN10", "as": "evidence"}


def guide(channel: str, value: float) -> Spec:
    """A dashed line at one value of x or y."""
    mark = {"type": "rule", "color": GREY, "strokeDash": [4, 3]}
    return {"data": {"values": [{}]}, "mark": mark, "encoding": {channel: {"datum": value, "type": "quantitative"}}}


def named_bars(x: Spec, y: Spec, text: str, tooltip: list[Spec]) -> list[Spec]:
    """Pale bars with the field `text` written over them."""
    words = {"type": "text", "align": "left", "x": 5, "limit": {"expr": "width - 5"}}
    return [
        layer({"type": "bar", "height": {"band": 0.75}, "color": "#b3d7ee"}, x=x, y=y, tooltip=tooltip),
        layer(words, y=y, text={"field": text}, tooltip=tooltip),
    ]


def counts_grid(x: Spec, y: Spec, field: str) -> Spec:
    """A heat map with each count written in its cell."""
    top = [{"joinaggregate": [{"op": "max", "field": field, "as": "top"}]}]
    ink = {"condition": {"test": f"datum.{field} > 0.55 * datum.top", "value": "white"}, "value": INK}
    size = {"expr": "min(11, bandwidth('x') / 3, bandwidth('y'))"}
    x, y = (place | {"axis": {"labelAngle": 0, "labelOverlap": True}} for place in (x, y))
    return figure(
        layer({"type": "rect", "stroke": "white"}, x=x, y=y, color=shaded(field, "") | {"legend": None}),
        layer({"type": "text", "fontSize": size}, "", top, x=x, y=y, text=number(field, format=",d"), color=ink),
        height=260,
    )
