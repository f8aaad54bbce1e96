"""Sequence logos. Letters are polygons in the figure's own coordinates, so they stretch with it and need no font."""

import numpy as np
import pandas as pd

from dasknet.report.contents import Chart
from dasknet.report.vega import BLUE, GREEN, ORANGE, RED, colours, figure, layer, number

type Outline = list[tuple[float, float]]


def _arc(start: float, end: float, inset: float = 0) -> Outline:
    angles = np.radians(np.linspace(start, end, 21))
    return list(zip(0.5 + (0.5 - 1.3 * inset) * np.cos(angles), 0.5 + (0.5 - inset) * np.sin(angles), strict=True))


# In the unit square. The outline of A goes in to its hole and back along the same line.
_OUTLINES: dict[str, Outline] = {
    "A": [
        *[(0, 0), (0.38, 1), (0.62, 1), (1, 0), (0.78, 0), (0.7, 0.23), (0.3, 0.23)],
        *[(0.355, 0.39), (0.645, 0.39), (0.5, 0.8), (0.22, 0)],
    ],
    "C": _arc(35, 325) + _arc(325, 35, 0.16),
    "G": [*_arc(35, 360), (0.52, 0.5), (0.52, 0.35), *_arc(334, 35, 0.16)],
    "T": [(0, 1), (1, 1), (1, 0.83), (0.61, 0.83), (0.61, 0), (0.39, 0), (0.39, 0.83), (0, 0.83)],
}
_LETTERS = [
    {"base": base, "corner": list(range(len(outline)))} | dict(zip("uv", np.round(outline, 3).T.tolist(), strict=True))
    for base, outline in _OUTLINES.items()
]
_ENTROPY = " + ".join(f"datum.{base} * log(max(datum.{base}, 1e-9))" for base in _OUTLINES)
_STEPS = [
    {"window": [{"op": "row_number", "as": "place"}]},
    {"calculate": f"max(0, 2 + ({_ENTROPY}) / LN2)", "as": "information"},
    {"fold": list(_OUTLINES), "as": ["base", "share"]},
    {"calculate": "datum.share * datum.information", "as": "bits"},
    {"filter": "datum.bits > 0.005"},
    {"stack": "bits", "groupby": ["place"], "sort": [{"field": "bits"}], "as": ["bottom", "top"]},
    {"lookup": "base", "from": {"data": {"values": _LETTERS}, "key": "base", "fields": ["corner", "u", "v"]}},
    {"flatten": ["corner", "u", "v"]},
    {"calculate": "datum.place + 0.94 * (datum.u - 0.5)", "as": "x"},
    {"calculate": "datum.bottom + datum.v * datum.bits", "as": "y"},
]


def logo(name: str, matrices: pd.DataFrame) -> Chart:
    """`matrices` has a row for each position of each motif, in order, with the frequencies A, C, G and T."""
    letters = layer(
        {"type": "line", "interpolate": "linear-closed", "strokeWidth": 0},
        x=number("x", "Position", scale={"zero": False, "nice": False}, axis={"tickMinStep": 1, "tickCount": 12}),
        y=number("y", "Bits", scale={"domain": [0, 2]}, axis={"values": [0, 1, 2]}),
        fill=colours("base", {"A": GREEN, "C": BLUE, "G": ORANGE, "T": RED}, legend=None),
        detail={"field": "place"},
        order={"field": "corner", "type": "quantitative"},
    )
    caption = "A stack's height is the information at that position, and the bases share it by their frequency."
    rows = matrices.astype(dict.fromkeys(_OUTLINES, float)).round(3)
    return Chart(name, "Motif", caption, figure(letters, height=150, transform=_STEPS), rows)
