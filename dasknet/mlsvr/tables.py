"""The tables of ml-SVR, put together from what the steps found."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from dasknet.fdr import q_values

MEMBER = 0.5
"""A target is an edge at least this probable."""
ABSENT = 0.2
"""A target is gained or lost only if it is less probable than this in the other condition."""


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


def modules_table(edges: pd.DataFrame) -> pd.DataFrame:
    members = edges.loc[edges.in_module, ["source", "condition", "target"]].astype("str")
    columns = {"module": members.source, "analysis": "modules", "condition": members.condition, "time": np.nan}
    return pd.DataFrame(columns | {"gene": members.target}).sort_values(["module", "condition", "gene"])


def activities_table(activity: pd.DataFrame, z: pd.DataFrame) -> pd.DataFrame:
    """From samples x regulators. q-values are over the regulators of each sample."""
    pairs = pd.MultiIndex.from_product(activity.axes, names=["sample", "regulator"]).to_frame(index=False)
    q = q_values(2 * ndtr(-np.abs(z.to_numpy(float))))
    return pairs.assign(activity=activity.to_numpy().ravel(), z=z.to_numpy().ravel(), q_value=q.ravel())


def _pairs(edges: pd.DataFrame, kept: pd.Series) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(edges.loc[kept, ["source", "target"]], names=["regulator", "target"])


def target_changes(comparisons: list[tuple[str, str]], conditions: dict[str, Condition]) -> pd.DataFrame:
    """Members of a module in one condition that are improbable targets of its regulator in the other."""
    columns = ["regulator", "condition", "reference", "target", "change"]
    edges = {name: tables["edges"] for name, tables in conditions.items()}
    members = {name: _pairs(own, own.in_module) for name, own in edges.items()}
    possible = {name: _pairs(own, own.probability >= ABSENT) for name, own in edges.items()}
    parts = [pd.DataFrame(columns=columns, dtype="str")]
    for condition, reference in comparisons:
        if {condition, reference} <= conditions.keys():
            for change, here, there in (("gained", condition, reference), ("lost", reference, condition)):
                rows = members[here][~members[here].isin(possible[there])].to_frame(index=False).astype("str")
                parts.append(rows.assign(condition=condition, reference=reference, change=change))
    return pd.concat(parts).astype("str").sort_values(columns, ignore_index=True)


def with_specificity(differences: pd.DataFrame, regulators: pd.DataFrame, changes: pd.DataFrame) -> pd.DataFrame:
    """Add which side of each comparison the regulator is active in, and how many targets it gained and lost."""
    active = pd.MultiIndex.from_frame(regulators.loc[regulators.active, ["regulator", "condition"]].astype("str"))
    here, there = (
        pd.MultiIndex.from_frame(differences[["regulator", side]]).isin(active) for side in ("condition", "reference")
    )
    table = differences.assign(active_in=np.array(["neither", "condition", "reference", "both"])[here + 2 * there])
    keys = ["regulator", "condition", "reference"]
    for change in ("gained", "lost"):
        counts = changes[changes.change == change].value_counts(keys)
        table[f"n_{change}"] = counts.reindex(pd.MultiIndex.from_frame(table[keys]), fill_value=0).to_numpy()
    return table
