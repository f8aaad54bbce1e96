"""Testing blocks of modules."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dasknet.engine.cost import Cost
from dasknet.engine.run import Run
from dasknet.engine.task import task
from dasknet.enrichment.over_representation import GeneSets
from dasknet.enrichment.tables import Tested, tabulate_all
from dasknet.enrichment.tasks import costs
from dasknet.settings.enrich import EnrichSettings
from dasknet.store.records import Stored


@dataclass(frozen=True)
class Modules:
    members: pd.DataFrame
    """Rows of a module's `number`, its `course` and a `gene`'s position in the background."""


def _testing_cost(sets: Stored[GeneSets], block: Stored[Modules], *_: float) -> Cost:
    return costs.testing(block.read().members["number"].nunique(), sets.nbytes)


@task("Testing modules", _testing_cost)
def enrich_block(sets: Stored[GeneSets], block: Stored[Modules], fdr: float, max_p: float) -> Tested:
    return tabulate_all(sets.read(), block.read().members, fdr, max_p)


def enrich_modules(run: Run, sets: GeneSets, members: pd.DataFrame, settings: EnrichSettings) -> list[Stored[Tested]]:
    """A course, which is one module at successive times, stays in one task."""
    first = members.groupby("course")["number"].transform("min")
    numbers = np.unique(members["number"])
    starts = [numbers[block.start] for block in costs.module_blocks(len(numbers))]
    stored, blocks = run.put(sets), members.groupby(np.searchsorted(starts, first, "right"))
    return run.submit(
        enrich_block(stored, run.put(Modules(block)), settings.fdr, settings.max_p) for _, block in blocks
    )
