"""The tables of ml-SVR, put together from what the steps found."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from dasknet.fdr import q_values

MEMBER = 0.5
"""A target is an edge at least this probable."""


type Condition = dict[str, pd.DataFrame]
"""The tables of one condition by name, before they are labelled and stacked."""


def condition_tables(
    regulators: pd.DataFrame, found: pd.DataFrame, levels: pd.DataFrame, edges: pd.DataFrame
) -> Condition:
    """Give every regulator the results of its `twin`, and mark the modules."""
    table = regulators.join(found, on="twin")
    is_target = edges.probability >= MEMBER
    table["n_targets"] = table.regulator.map(edges.source[is_target].value_counts()).fillna(0).astype(int)
    twins = table.groupby("twin").regulator.agg(list)
    others = (
        [other for other in twins[twin] if other != name]
        for name, twin in zip(table.regulator, table.twin, strict=True)
    )
    table["indistinguishable_from"] = [", ".join(names) or "-" for names in others]
    first = ["regulator", "score", "p_value", "q_value", "active", "n_targets", "n_bound"]
    ranked = table[first + [name for name in table if name not in (*first, "twin")]]
    return {
        "regulators": ranked.sort_values(["score", "regulator"], ascending=[False, True]),
        "levels": table[["regulator", "twin"]].merge(levels).drop(columns="twin").sort_values(["regulator", "level"]),
        "edges": edges.assign(in_module=is_target & edges.source.isin(table.regulator[table.active])),
    }


def stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Tables by condition as one, with `condition` first."""
    whole = pd.concat(tables.values(), ignore_index=True)
    codes = np.repeat(np.arange(len(tables), dtype=np.int32), [len(table) for table in tables.values()])
    whole.insert(0, "condition", pd.Categorical.from_codes(codes, pd.Index(list(tables))))
    return whole


def _by_name(names: pd.Series) -> pd.Series:
    return names.cat.reorder_categories(names.cat.categories.sort_values())


def modules_table(edges: pd.DataFrame) -> pd.DataFrame:
    members = edges.loc[edges.in_module, ["source", "condition", "target"]]
    columns = {"module": members.source, "analysis": "modules", "condition": members.condition, "time": np.nan}
    return pd.DataFrame(columns | {"gene": members.target}).sort_values(["module", "condition", "gene"], key=_by_name)


def activities_table(activity: pd.DataFrame, z: pd.DataFrame) -> pd.DataFrame:
    """From samples x regulators. q-values are over the regulators of each sample."""
    pairs = pd.MultiIndex.from_product(activity.axes, names=["sample", "regulator"]).to_frame(index=False)
    q = q_values(2 * ndtr(-np.abs(z.to_numpy(float))))
    return pairs.assign(activity=activity.to_numpy().ravel(), z=z.to_numpy().ravel(), q_value=q.ravel())
