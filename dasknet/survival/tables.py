"""The tables of a cohort, from each signature's assessment and the statistics of random signatures."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from dasknet.numerics.arrays import Floats
from dasknet.numerics.fdr import q_values
from dasknet.numerics.rows import gather
from dasknet.survival.assessment import Patients
from dasknet.survival.follow_up import FollowUp
from dasknet.survival.random_signatures import random_p_value

_FIRST = ["signature", "logrank_p", "hazard_ratio", "p_value", "q_value"]


def survival_table(
    signatures: pd.DataFrame, sizes: Mapping[int, int], nulls: Mapping[int, Floats], follow_up: FollowUp, min_genes: int
) -> pd.DataFrame:
    """Adds to the assessed `signatures` their test against the `nulls` of their `sizes`, or why there is none."""
    tested, events = signatures["statistic"][signatures["logrank_p"].notna()], int(follow_up.event.sum())
    p_values = {number: random_p_value(statistic, nulls[sizes[number]]) for number, statistic in tested.items()}
    table = signatures.assign(p_value=pd.Series(p_values, dtype=float))
    table["q_value"] = q_values(table["p_value"])
    table = table.assign(null_size=pd.Series(sizes, dtype=float), n_patients=len(follow_up.time), n_events=events)
    reasons = {
        "no patient had the event": np.full(len(table), not events),
        f"the cohort has fewer than {min_genes} of the genes": table["n_genes"] < min_genes,
        "no two patient groups were at risk at any event": table["p_value"].isna(),
    }
    table["untested"] = pd.Series(np.select(list(reasons.values()), list(reasons), ""), dtype="str").replace("", None)
    return table[[*_FIRST, *table.columns.drop(_FIRST)]]


def named(table: pd.DataFrame, signatures: pd.Series) -> pd.DataFrame:
    """With each signature's name in place of its number."""
    table.insert(0, "signature", signatures.array.take(table.pop("number").to_numpy()))
    return table


def patients_table(patients: Patients) -> pd.DataFrame:
    return pd.DataFrame({"patient": patients.names, "time": patients.follow_up.time, "event": patients.follow_up.event})


def null_table(nulls: Mapping[int, Floats]) -> pd.DataFrame:
    pieces = ({"null_size": size, "statistic": statistics} for size, statistics in nulls.items())
    return gather(pieces, {"null_size": int, "statistic": float})
