"""A check of the samples: their first two principal components."""

import numpy as np
import pandas as pd

from dasknet.numerics.arrays import Floats
from dasknet.report.contents import Chart, Spec
from dasknet.report.design import Design
from dasknet.report.reading import Reader
from dasknet.report.vega import GREY, IN_TIME, PALETTE, category, figure, layer, number, tips

VARIABLE_GENES = 500
MOST_SAMPLES = 2000
MOST_SHAPES = 8


def _most_variable(study: Reader, samples: pd.Series) -> Floats:
    """Genes x `samples`, each gene about its mean, with zeros for missing values."""
    columns = study.axes("expression")[1].get_indexer(samples)
    kept, spread = np.empty((0, len(columns)), np.float32), np.empty(0)
    for _, block in study.row_blocks("expression"):
        values = block.take(columns, axis=1)
        values[is_missing := np.isnan(values)] = 0
        values -= values.sum(axis=1, keepdims=True) / (len(columns) - is_missing.sum(axis=1, keepdims=True)).clip(1)
        values[is_missing] = 0
        spread = np.append(spread, np.einsum("gs,gs->g", values, values))
        best = spread.argsort(kind="stable")[-VARIABLE_GENES:]
        kept, spread = np.concatenate([kept, values])[best], spread[best]
    return kept


def _placed(study: Reader, samples: pd.DataFrame) -> pd.DataFrame:
    """The samples with `pc1` and `pc2`, and the titles of those axes."""
    samples = samples[:: -(-len(samples) // MOST_SAMPLES)]
    _, sizes, directions = np.linalg.svd(_most_variable(study, samples["sample"]), full_matrices=False)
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


def components(study: Reader, design: Design, conditions: pd.DataFrame) -> Chart:
    """Sums of single cells are shown within the group of each of the `conditions`."""
    is_grouped = "cell_group" in design.samples
    shown = list(conditions["condition"])[: None if is_grouped else 1]
    placed = pd.concat(_placed(study, design.beside(name)).assign(shown=name) for name in shown)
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
        f"Principal components of the {min(len(study.axes('expression')[0]), VARIABLE_GENES):,} most variable genes"
        + ", before adjustment" * bool(design.traits)
        + f". Shapes show {shaped}" * bool(shaped)
        + ". A sample that lies among another condition's may be mislabelled" * design.has_replicates
        + f". Up to {MOST_SAMPLES:,} samples are shown" * (len(design.samples) > MOST_SAMPLES)
    )
    spec = figure(layer(mark, **place, tooltip=tips("sample group" if by else "sample")), height=300)
    return Chart("sample_components", "The samples", f"{caption}.", spec, rows)
