"""A check of the samples: their first two principal components."""

import numpy as np
import pandas as pd

from dasknet.numerics.arrays import Floats, blocks
from dasknet.report.contents import Chart, Spec
from dasknet.report.design import Design
from dasknet.report.vega import GREY, IN_TIME, PALETTE, category, figure, layer, number, tips

VARIABLE_GENES = 500
MOST_SAMPLES = 2000
MOST_SHAPES = 8
_VALUES_AT_ONCE = 100_000


def _centred(values: Floats) -> Floats:
    """Each gene about its mean, with zeros for missing values."""
    is_known = np.isfinite(values)
    known = np.where(is_known, values, 0)
    known -= known.sum(axis=1, keepdims=True) / is_known.sum(axis=1, keepdims=True, dtype=np.float32).clip(1)
    return np.asarray(known * is_known)


def _placed(expression: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
    """The samples with `pc1` and `pc2`, and the titles of those axes."""
    samples = samples[:: -(-len(samples) // MOST_SAMPLES)]
    values, own = expression.to_numpy(np.float32), expression.columns.get_indexer(samples["sample"])
    parts = (_centred(values[genes].take(own, axis=1)) for genes in blocks(len(values), _VALUES_AT_ONCE // len(own)))
    spread = np.concatenate([np.einsum("gs,gs->g", part, part) for part in parts])
    values = _centred(values[spread.argsort(kind="stable")[-VARIABLE_GENES:]].take(own, axis=1)).astype(float)
    _, sizes, directions = np.linalg.svd(values, full_matrices=False)
    columns = {}
    for axis, (size, direction) in enumerate(zip(sizes[:2], directions, strict=False), 1):
        columns[f"pc{axis}"] = direction * size * (-1 if direction[0] > 0 else 1)
        columns[f"title{axis}"] = f"Component {axis} ({size**2 / max(sizes @ sizes, 1e-30):.0%} of the variance)"
    return samples.assign(**columns)


def _colour(by: str, count: int) -> Spec:
    if by == "time":
        return number("group", "Time", scale=IN_TIME)
    scale = {"range": PALETTE} if count <= len(PALETTE) else {"scheme": "turbo"}
    return category("group", scale=scale, legend={"columns": 3, "labelLimit": 100, "symbolLimit": 24})


def components(expression: pd.DataFrame, design: Design, conditions: pd.DataFrame) -> Chart:
    """Sums of single cells are shown within the group of each of the `conditions`."""
    is_grouped = "cell_group" in design.samples
    shown = list(conditions["condition"])[: None if is_grouped else 1]
    placed = pd.concat(_placed(expression, design.beside(name)).assign(shown=name) for name in shown)
    counts, rows = placed.nunique(), placed[["sample", "pc1", "pc2", "title1", "title2"]]
    place = {
        axis: number(f"pc{own}", "", scale={"padding": 14}, axis={"title": {"expr": f"data('rows')[0].title{own}"}})
        for axis, own in zip("xy", (1, 2), strict=True)
    }
    if is_grouped:
        rows["condition"] = placed["shown"].array
    if by := next((name for name in ("condition", "series", "time") if counts.get(name, 0) > 1), None):
        rows["group"], place["color"] = placed[by].array, _colour(by, counts[by])
    if shaped := next((name for name in design.traits if counts[name] <= MOST_SHAPES), None):
        legend = {"columns": 4, "labelLimit": 80, "symbolFillColor": GREY}
        rows["trait"], place["shape"] = (
            placed[shaped].astype("str").array,
            category("trait", type="nominal", legend=legend),
        )
    mark = {"type": "point", "filled": True, "opacity": 0.85, "size": 110 if len(rows) < 40 * len(shown) else 40}
    caption = (
        f"Principal components of the {min(len(expression), VARIABLE_GENES):,} most variable genes"
        + ", before adjustment" * bool(design.traits)
        + f". Shapes show {shaped}" * bool(shaped)
        + ". A sample that lies among another condition's may be mislabelled" * design.has_replicates
        + f". Up to {MOST_SAMPLES:,} samples are shown" * (len(design.samples) > MOST_SAMPLES)
    )
    spec = figure(layer(mark, **place, tooltip=tips("sample group" if by else "sample")), height=300)
    return Chart("sample_components", "The samples", f"{caption}.", spec, rows)
