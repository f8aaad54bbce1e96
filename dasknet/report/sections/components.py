"""A check of the samples: their first two principal components."""

import numpy as np
import pandas as pd

from dasknet.report.contents import Chart, Spec
from dasknet.report.design import Design
from dasknet.report.vega import GREY, IN_TIME, PALETTE, category, figure, layer, number, tips

VARIABLE_GENES = 500
MOST_SAMPLES = 2000
MOST_SHAPES = 8


def _placed(expression: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
    """The samples with `pc1` and `pc2`, and the titles of those axes."""
    samples = samples[:: -(-len(samples) // MOST_SAMPLES)]
    values = expression[samples["sample"]].to_numpy(np.float32)
    values = np.nan_to_num(values - pd.DataFrame(values).mean(axis=1).to_numpy()[:, None])
    values = values[np.square(values).sum(axis=1).argsort(kind="stable")[-VARIABLE_GENES:]].astype(float)
    _, sizes, directions = np.linalg.svd(values, full_matrices=False)
    columns = {}
    for own, (size, direction) in enumerate(zip(sizes[:2], directions, strict=False), 1):
        columns[f"pc{own}"] = direction * size * (-1 if direction[0] > 0 else 1)
        columns[f"title{own}"] = f"Component {own} ({size**2 / max(sizes @ sizes, 1e-30):.0%} of the variance)"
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
