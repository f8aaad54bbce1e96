"""What `modules` compared and called, in the order and the words that every part of the report uses."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dasknet.numerics.design import REST, ZERO

PAIR = ["condition", "reference", "cell_group"]
"""The columns that name a comparison. Only single cells have the last."""
_NO_TRAITS = ("sample", "condition", "series", "time", "is_control", "cell_group")


def comparison_title(condition: str, reference: str, cell_group: str = "") -> str:
    if cell_group:
        return f"{cell_group}: {comparison_title(condition.removesuffix(f': {cell_group}'), reference)}"
    if reference == ZERO:
        return "The comparison" if condition == "all" else condition
    return f"{'Treated samples' if condition == 'all' else condition} against {'the ' * (reference == REST)}{reference}"


@dataclass(frozen=True)
class Design:
    settings: Mapping[str, Any]
    ranked: pd.DataFrame
    """The table `regulators`: the active ones, and then the others, each by falling score."""
    samples: pd.DataFrame
    """Condition by condition, in the sheet's order."""
    references: dict[str, str]
    """What each condition is compared with. Empty where `active` means that the activity varies across samples."""
    titles: dict[str, str]
    """Of each condition that has regulators: contrasts, and then conditions in the sheet's order."""

    @classmethod
    def of(
        cls,
        settings: Mapping[str, Any],
        regulators: pd.DataFrame,
        samples: pd.DataFrame,
        differences: pd.DataFrame | None,
        sheet: pd.DataFrame | None,
    ) -> "Design":
        order = pd.Index((samples if sheet is None else sheet)["condition"].unique())
        conditions = pd.Index(regulators["condition"].unique())
        conditions = conditions[order.get_indexer(conditions).argsort(kind="stable")]
        references, titles = {}, {name: name for name in conditions}
        if differences is not None and "direction" in regulators and regulators["direction"].notna().any():
            own = differences.drop_duplicates("condition").filter(PAIR).to_numpy()
            references = {pair[0]: pair[1] for pair in own}
            titles |= {pair[0]: comparison_title(*pair) for pair in own if pair[0] in titles}
        ranked = regulators.iloc[np.lexsort([-regulators["score"], ~regulators["active"]])]
        samples = samples.iloc[order.get_indexer(pd.Index(samples["condition"])).argsort(kind="stable")]
        return cls(settings, ranked, samples, references, titles)

    @property
    def is_compared(self) -> bool:
        return bool(self.references)

    @property
    def is_published(self) -> bool:
        return self.settings.get("method") == "published"

    @property
    def is_results(self) -> bool:
        """Whether the input held the results of comparisons, and no samples."""
        return set(self.references.values()) == {ZERO} and not self.settings.get("contrast")

    @property
    def has_replicates(self) -> bool:
        return self.is_compared and bool(self.ranked["stability"].notna().any())

    @property
    def traits(self) -> list[str]:
        """The sheet's columns that were adjusted for."""
        return [name for name in self.samples if name not in _NO_TRAITS]

    def beside(self, condition: str) -> pd.DataFrame:
        """The samples that were analysed with a condition: all, or those of its group of cells."""
        if "cell_group" not in self.samples:
            return self.samples
        groups = self.ranked["cell_group"][self.ranked["condition"] == condition]
        rows = self.samples[self.samples["cell_group"] == groups.iloc[0]]
        return rows.assign(condition=rows["condition"].str.removesuffix(f": {groups.iloc[0]}"))

    @cached_property
    def leading(self) -> pd.DataFrame:
        """`ranked`, with one row for each group that the data cannot tell apart, and its other members as `like`."""
        ranked = self.ranked
        if "group" not in ranked:
            return ranked.assign(like="")
        keys, active = ["condition", "group"], ranked[ranked["active"]]
        others = active[active.duplicated(keys)]
        like = others.groupby(keys)["regulator"].agg(", ".join).rename("like")
        leaders = ranked.drop(others.index).join(like, keys)
        return leaders.assign(like=leaders["like"].where(leaders["active"]).fillna("").astype("str"))

    @property
    def conditions(self) -> pd.DataFrame:
        return pd.DataFrame({"condition": list(self.titles)})

    def start(self, conditions: pd.DataFrame) -> int:
        """The row of the first condition that has an active regulator."""
        return int(conditions["condition"].isin(self.ranked["condition"][self.ranked["active"]]).argmax())
