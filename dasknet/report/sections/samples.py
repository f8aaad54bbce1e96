"""The samples along the x axis of a figure, under the names of their conditions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dasknet.report.contents import Spec
from dasknet.report.reading import time_labels
from dasknet.report.vega import INK, category, layer

MOST_SAMPLES = 300
MOST_GROUPS = 16


@dataclass(frozen=True)
class SampleAxis:
    rows: pd.DataFrame
    """The data set `samples`: `position`, `sample`, and `group`, which only the first sample of each group has."""
    remark: str

    @classmethod
    def of(cls, samples: pd.DataFrame) -> "SampleAxis":
        """Conditions and series in the order of the rows, and times in their own."""
        keys = [name for name in ("condition", "series", "time") if name in samples and samples[name].nunique() > 1]
        ranks = [samples[key] if key == "time" else pd.factorize(samples[key])[0] for key in reversed(keys)]
        order = np.lexsort([np.arange(len(samples)), *ranks])
        shown = samples.iloc[order[np.linspace(0, len(order) - 1, min(len(order), MOST_SAMPLES)).round().astype(int)]]
        rows = pd.DataFrame({"position": np.arange(len(shown)), "sample": shown["sample"].array, "group": None})
        if keys and samples[keys[0]].nunique() <= MOST_GROUPS:
            groups = time_labels(shown["time"]) if keys[0] == "time" else shown[keys[0]]
            rows["group"] = groups.mask(groups.duplicated()).array
        is_all = len(shown) == len(samples)
        return cls(rows, "" if is_all else f" Of {len(samples):,} samples, {len(shown)} evenly spaced ones are shown.")

    @property
    def names(self) -> list[str]:
        return list(self.rows["sample"])

    @property
    def x(self) -> Spec:
        axis = {"labelOverlap": True, "labelFontSize": 10, "labelLimit": 90}
        return category("sample", scale={"domain": self.names, "paddingInner": 0, "paddingOuter": 0}, axis=axis)

    @property
    def groups(self) -> list[Spec]:
        """Layers that mark where each group starts."""
        starts = [{"filter": "isValid(datum.group)"}]
        x = self.x | {"bandPosition": 0}
        limit = {"expr": f"max(24, width / {max(self.rows['group'].count(), 1)})"}
        name = {"type": "text", "align": "left", "baseline": "bottom", "dx": 4, "dy": -4, "y": 0, "limit": limit}
        line = {"type": "rule", "color": INK, "strokeWidth": 0.7, "y": -16, "y2": {"expr": "height"}}
        return [layer(line, "samples", starts, x=x), layer(name, "samples", starts, x=x, text={"field": "group"})]
