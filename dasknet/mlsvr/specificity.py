"""What sets conditions apart: regulators that are active in one alone, and targets that modules gain or lose."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from dasknet.arrays import Flags
from dasknet.mlsvr.design import REST
from dasknet.mlsvr.tables import Condition

ABSENT = 0.2
"""A target is gained or lost only if it is less probable than this in the other condition."""
_COLUMNS = ["regulator", "condition", "reference", "target", "change"]


def _pairs(edges: pd.DataFrame, kept: pd.Series) -> csr_array:
    """Regulators x genes: 1 for each of the kept edges."""
    ends = [edges[name].cat for name in ("source", "target")]
    places = tuple(end.codes[kept].to_numpy() for end in ends)
    return csr_array((np.ones(kept.sum(), np.int32), places), shape=[len(end.categories) for end in ends])


def _changes(
    comparisons: list[tuple[str, str]], edges: dict[str, pd.DataFrame]
) -> Iterator[tuple[str, str, dict[str, csr_array]]]:
    """For each comparison whose two sides were analysed, the pairs that are gained and lost."""
    members = {name: _pairs(own, own.in_module) for name, own in edges.items()}
    possible = {name: _pairs(own, own.probability >= ABSENT) for name, own in edges.items()}
    memberships, possibilities = sum(members.values()), sum(possible.values())
    for condition, reference in comparisons:
        if condition in edges and reference in edges:
            certain, likely = members[reference], possible[reference]
        elif condition in edges and reference == REST and len(edges) > 1:
            certain, likely = memberships - members[condition] == len(edges) - 1, possibilities - possible[condition]
        else:
            continue
        yield condition, reference, {"gained": members[condition] > likely, "lost": certain > possible[condition]}


def _active_in(differences: pd.DataFrame, regulators: pd.DataFrame) -> Flags:
    """Comparisons x 2: whether the regulator is active in the condition, and in the reference."""
    active = regulators.loc[regulators.active, ["regulator", "condition"]].astype("str")
    here, there = (
        pd.MultiIndex.from_frame(differences[["regulator", side]]).isin(pd.MultiIndex.from_frame(active))
        for side in ("condition", "reference")
    )
    elsewhere = differences.regulator.map(active.regulator.value_counts()).fillna(0) > here
    is_rest = (differences.reference == REST) & (REST not in set(regulators.condition))
    return np.column_stack([here, np.where(is_rest, elsewhere, there)])


def specificity(
    differences: pd.DataFrame, regulators: pd.DataFrame, conditions: dict[str, Condition]
) -> dict[str, pd.DataFrame]:
    """The table `target_changes`, and `differences` with where each regulator is active and its counts of them.

    Against the rest, a target is gained if it is improbable in all the others, and lost if it is a member in them all.
    """
    edges = {name: tables["edges"] for name, tables in conditions.items()}
    sources, targets = (next(iter(edges.values()))[end].cat.categories for end in ("source", "target"))
    keys = ["condition", "reference"]
    sides = np.array(["neither", "condition", "reference", "both"])[_active_in(differences, regulators) @ [1, 2]]
    table = differences.assign(active_in=sides, n_gained=np.nan, n_lost=np.nan)
    rows_of, parts = table.groupby(keys).groups, [pd.DataFrame(columns=_COLUMNS, dtype="str")]
    for condition, reference, changes in _changes(list(rows_of), edges):
        own = rows_of[condition, reference]
        for change, pairs in changes.items():
            table.loc[own, f"n_{change}"] = pairs.sum(axis=1)[sources.get_indexer(table.regulator[own])]
            source, target = pairs.nonzero()
            names = {"regulator": sources[source], "target": targets[target], "change": change}
            parts.append(pd.DataFrame(names).assign(condition=condition, reference=reference))
    return {"target_changes": pd.concat(parts).sort_values(_COLUMNS, ignore_index=True), "differences": table}
