"""Testing real and random signatures."""

from dataclasses import dataclass
from io import BytesIO
from typing import Annotated

import numpy as np
import pandas as pd

from dasknet.engine.cost import Cost
from dasknet.engine.run import Run
from dasknet.engine.task import task
from dasknet.numerics.arrays import Axes, Floats, Integers
from dasknet.numerics.rows import gather
from dasknet.settings.survival import SurvivalSettings
from dasknet.store.records import Parts, Stored
from dasknet.survival.assessment import TABLES, Patients, assess_all
from dasknet.survival.follow_up import FollowUp
from dasknet.survival.random_signatures import random_statistics
from dasknet.survival.tasks import costs
from dasknet.survival.tasks.cohort import Cohort


@dataclass(frozen=True)
class Signatures:
    members: pd.DataFrame
    """Rows of a signature's `number` and a `gene`'s position in the cohort."""


@dataclass(frozen=True)
class Assessed:
    tables: Parts[Annotated[Integers, Axes("byte")]]
    """Each of `TABLES` as Parquet. As arrays, their sixty short columns would take longer to store than to compute."""


def _assessing_cost(cohort: Stored[Cohort], _patients: object, block: Stored[Signatures], *_: int) -> Cost:
    return costs.assessing(block.read().members["number"].nunique(), cohort.nbytes)


@task("Grouping patients", _assessing_cost)
def assess_block(
    cohort: Stored[Cohort], patients: Stored[Patients], block: Stored[Signatures], groups: int, seed: int
) -> Assessed:
    tables = assess_all(cohort.read().expression, block.read().members, patients.read(), groups, seed)
    return Assessed(Parts(np.frombuffer(table.to_parquet(), np.uint8) for table in tables))


def assess_signatures(
    run: Run, cohort: Stored[Cohort], patients: Patients, members: pd.DataFrame, settings: SurvivalSettings
) -> list[Stored[Assessed]]:
    position, numbers = pd.factorize(members["number"])
    blocks = [members[(b.start <= position) & (position < b.stop)] for b in costs.signature_blocks(len(numbers))]
    stored, options = run.put(patients), (settings.groups, settings.seed)
    return run.submit(assess_block(cohort, stored, run.put(Signatures(block)), *options) for block in blocks)


def assessments(parts: list[Stored[Assessed]]) -> dict[str, pd.DataFrame]:
    return {
        name: gather(
            (pd.read_parquet(BytesIO(part.read().tables[position].tobytes())) for part in parts),
            {"number": int, **schema},
        )
        for position, (name, schema) in enumerate(TABLES.items())
    }


@dataclass(frozen=True)
class Null:
    statistics: Annotated[Floats, Axes("replicate")]


def _trying_cost(cohort: Stored[Cohort], follow_up: Stored[FollowUp], size: int, block: slice, *_: int) -> Cost:
    return costs.trying(block.stop - block.start, size, len(follow_up.read().time), cohort.nbytes)


@task("Trying random signatures", _trying_cost)
def try_random(
    cohort: Stored[Cohort], follow_up: Stored[FollowUp], size: int, block: slice, groups: int, seed: int
) -> Null:
    replicates = range(block.start, block.stop)
    return Null(random_statistics(cohort.read().expression, follow_up.read(), size, replicates, groups, seed))


def try_random_signatures(
    run: Run, cohort: Stored[Cohort], follow_up: FollowUp, sizes: list[int], settings: SurvivalSettings
) -> list[Stored[Null]]:
    """All the replicates of each size in turn."""
    stored, patients = run.put(follow_up), len(follow_up.time)
    return run.submit(
        try_random(cohort, stored, size, block, settings.groups, settings.seed)
        for size in sizes
        for block in costs.replicate_blocks(settings.random_signatures, size, patients)
    )
