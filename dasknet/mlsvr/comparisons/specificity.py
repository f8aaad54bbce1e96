"""What sets conditions apart: regulators that are active in one alone, and targets that modules gain or lose."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from dasknet.mlsvr.comparisons.calls import Calls
from dasknet.mlsvr.comparisons.significance import call_table
from dasknet.mlsvr.inputs.records import Binding
from dasknet.mlsvr.tables import Condition
from dasknet.numerics.arrays import Flags
from dasknet.numerics.design import REST, Design

_COLUMNS = ["regulator", "condition", "reference", "target", "change"]


def differences_table(
    design: Design, calls: Calls, binding: Binding, regulators: pd.DataFrame, labels: dict[str, str]
) -> pd.DataFrame:
    """Every regulator in every comparison. `labels` gives the condition of each label whose calls `regulators` has."""
    parts = []
    for comparison, t, z, difference in zip(design.comparisons, calls.t, calls.z, calls.difference, strict=True):
        if comparison.is_main and labels:
            rows = regulators[regulators.condition.map(labels) == comparison.condition].astype({"condition": "str"})
        else:
            rows = call_table(t, z, difference, binding.n_bound, binding.expressed == 0)
            rows = rows.assign(regulator=binding.regulators, condition=comparison.condition)
        parts.append(rows.assign(reference=comparison.reference).sort_values(["condition", "p_value", "regulator"]))
    columns = ["regulator", "condition", "reference", "difference", "p_value", "q_value"]
    return pd.concat([rows[columns] for rows in parts], ignore_index=True)


def _changes(
    comparisons: list[tuple[str, str]], conditions: dict[str, Condition]
) -> Iterator[tuple[str, str, dict[str, csr_array]]]:
    """For each comparison whose two sides were analysed, the pairs that are gained and lost."""
    members = {name: found.members for name, found in conditions.items()}
    possible = {name: found.possible for name, found in conditions.items()}
    memberships, possibilities = sum(members.values()), sum(possible.values())
    for condition, reference in comparisons:
        if condition in members and reference in members:
            certain, likely = members[reference], possible[reference]
        elif condition in members and reference == REST and len(members) > 1:
            certain, likely = memberships - members[condition] == len(members) - 1, possibilities - possible[condition]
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
    differences: pd.DataFrame,
    regulators: pd.DataFrame,
    conditions: dict[str, Condition],
    sources: pd.Index,
    targets: pd.Index,
) -> dict[str, pd.DataFrame]:
    """The table `target_changes`, and `differences` with where each regulator is active and its counts of them.

    Against the rest, a target is gained if it is improbable in all the others, and lost if it is a member in them all.
    """
    keys = ["condition", "reference"]
    sides = np.array(["neither", "condition", "reference", "both"])[_active_in(differences, regulators) @ [1, 2]]
    table = differences.assign(active_in=sides, n_gained=np.nan, n_lost=np.nan)
    rows_of, parts = table.groupby(keys).groups, [pd.DataFrame(columns=_COLUMNS, dtype="str")]
    for condition, reference, changes in _changes(list(rows_of), conditions):
        own = rows_of[condition, reference]
        for change, pairs in changes.items():
            table.loc[own, f"n_{change}"] = pairs.sum(axis=1)[sources.get_indexer(table.regulator[own])]
            source, target = pairs.nonzero()
            names = {"regulator": sources[source], "target": targets[target], "change": change}
            parts.append(pd.DataFrame(names).assign(condition=condition, reference=reference))
    return {"target_changes": pd.concat(parts).sort_values(_COLUMNS, ignore_index=True), "differences": table}
