"""Testing real and random signatures."""

from collections import defaultdict
from io import BytesIO

import numpy as np
import pandas as pd

from dasknet.engine.task import Output, task
from dasknet.numerics.rows import gather
from dasknet.store.bundle import Bundle
from dasknet.survival.assessment import TABLES, Patients, assess
from dasknet.survival.follow_up import FollowUp
from dasknet.survival.random_signatures import random_statistics


def _follow_up(outcomes: Bundle) -> FollowUp:
    return FollowUp(outcomes.array("time"), outcomes.array("event"))


@task("Grouping patients")
def assess_signatures(cohort: Bundle, outcomes: Bundle, facts: Bundle, block: Bundle, groups: int, seed: int) -> Output:
    """The block's `members` are rows of a signature's `number` and a `gene`'s position in the cohort."""
    expression = cohort.array("expression")
    names = facts.names("patients")
    covariates, features = (facts.table(name).reindex(pd.RangeIndex(len(names))) for name in ("covariates", "features"))
    patients = Patients(names, _follow_up(outcomes), covariates, features)
    pieces = defaultdict(list)
    for number, genes in block.table("members").groupby("number")["gene"]:
        for table, rows in assess(expression[genes.to_numpy()], patients, groups, seed):
            pieces[table].append({"number": number, **rows})
    # As Zarr arrays, these tables' sixty short columns would take longer to store than to compute.
    tables = {name: gather(pieces[name], {"number": int, **schema}) for name, schema in TABLES.items()}
    return {name: np.frombuffer(table.to_parquet(), np.uint8) for name, table in tables.items()}


def assessed(parts: list[Bundle], name: str) -> pd.DataFrame:
    """One table from all the outputs of `assess_signatures`."""
    pieces = (pd.read_parquet(BytesIO(part.array(name).tobytes())) for part in parts)
    return gather(pieces, {"number": int, **TABLES[name]})


@task("Trying random signatures", memory=lambda cohort, *_: 5e7 + cohort.nbytes, statistics=("replicate",))
def try_random(cohort: Bundle, outcomes: Bundle, size: int, block: slice, groups: int, seed: int) -> Output:
    expression, replicates = cohort.array("expression"), range(block.start, block.stop)
    return {"statistics": random_statistics(expression, _follow_up(outcomes), size, replicates, groups, seed)}
