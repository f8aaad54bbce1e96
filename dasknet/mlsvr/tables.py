"""The tables of ml-SVR, put together from what the steps found."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack
from scipy.special import ndtr

from dasknet.numerics.fdr import q_values

MEMBER = 0.5
"""A target is an edge at least this probable."""
ABSENT = 0.2
"""A target is gained or lost only if it is less probable than this in the other condition."""


class Condition(NamedTuple):
    """What was found in one condition. The matrices are regulators x genes, with a 1 for each such pair."""

    tables: dict[str, pd.DataFrame]
    """By name, before they are labelled and stacked."""
    members: csr_array
    possible: csr_array
    """The pairs that are not `ABSENT`."""


def _pairs(edges: pd.DataFrame, kept: pd.Series) -> csr_array:
    ends = [edges[name].cat for name in ("source", "target")]
    places = tuple(end.codes.to_numpy()[kept] for end in ends)
    return csr_array((np.ones(kept.sum(), np.int32), places), shape=[len(end.categories) for end in ends])


def condition_tables(
    regulators: pd.DataFrame, found: pd.DataFrame, levels: pd.DataFrame, edges: pd.DataFrame, least: float
) -> Condition:
    """Give every regulator the results of its `twin`, mark the modules, and list edges from probability `least`."""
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
    edges = edges.assign(in_module=is_target & edges.source.isin(table.regulator[table.active]))
    tables = {
        "regulators": ranked.sort_values(["score", "regulator"], ascending=[False, True]),
        "levels": table[["regulator", "twin"]].merge(levels).drop(columns="twin").sort_values(["regulator", "level"]),
        "edges": edges[edges.probability >= least],
    }
    return Condition(tables, _pairs(edges, edges.in_module), _pairs(edges, edges.probability >= ABSENT))


def stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Tables by condition as one, with `condition` first."""
    whole = pd.concat(tables.values(), ignore_index=True)
    codes = np.repeat(np.arange(len(tables), dtype=np.int32), [len(table) for table in tables.values()])
    whole.insert(0, "condition", pd.Categorical.from_codes(codes, pd.Index(list(tables))))
    return whole


def modules_table(conditions: dict[str, Condition], regulators: pd.Index, genes: pd.Index) -> pd.DataFrame:
    """By the names of module, condition and gene. The `genes` are sorted."""
    labels, order = pd.Index(sorted(conditions)), regulators.argsort()
    members = csr_array(hstack([conditions[label].members for label in labels], "csr")[order]).sorted_indices()
    condition, gene = np.divmod(members.indices, len(genes))
    columns = {
        "module": pd.Categorical.from_codes(np.repeat(order, np.diff(members.indptr)), regulators),
        "analysis": pd.Categorical.from_codes(np.zeros(len(gene), np.int8), pd.Index(["modules"])),
        "condition": pd.Categorical.from_codes(condition, labels),
        "time": np.full(len(gene), np.nan),
        "gene": pd.Categorical.from_codes(gene, genes),
    }
    return pd.DataFrame(columns, copy=False)


def activities_table(activity: pd.DataFrame, z: pd.DataFrame) -> pd.DataFrame:
    """From samples x regulators. q-values are over the regulators of each sample."""
    pairs = pd.MultiIndex.from_product(activity.axes, names=["sample", "regulator"]).to_frame(index=False)
    q = q_values(2 * ndtr(-np.abs(z.to_numpy(float))))
    return pairs.assign(activity=activity.to_numpy().ravel(), z=z.to_numpy().ravel(), q_value=q.ravel())
