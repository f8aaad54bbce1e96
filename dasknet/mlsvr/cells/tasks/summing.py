"""Adding up the counts of cells: by donor and condition, or into metacells."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy.sparse import csr_array

from dasknet.engine.task import task
from dasknet.mlsvr.cells.groups import sums_by
from dasknet.mlsvr.cells.metacells import find_centres, nearest
from dasknet.mlsvr.cells.programs import Programs
from dasknet.mlsvr.cells.tasks import costs
from dasknet.mlsvr.cells.tasks.reading import Block
from dasknet.mlsvr.cells.tasks.scoring import learning, teacher_logs
from dasknet.mlsvr.cells.values import logs, unlogged
from dasknet.numerics.arrays import Axes, Floats, Integers
from dasknet.store.records import Stored


@dataclass(frozen=True)
class Sums:
    counts: Annotated[csr_array, Axes("sum", "gene")]
    labels: Annotated[Integers, Axes("cell")]
    """The sum that each cell went into."""


@dataclass(frozen=True)
class Centres:
    levels: Annotated[Floats, Axes("metacell", "program")]


def _summed(cells: csr_array, scale: str, labels: Integers, count: int) -> Sums:
    return Sums(sums_by(labels[None], count).astype(float) @ unlogged(cells, scale), labels)


@task("Summing cells", lambda block, *_: costs.storing(2 * block.read().size))
def sum_block(block: Stored[Block], scale: str, labels: Integers, count: int) -> Sums:
    return _summed(block.read().cells.unpack(), scale, labels, count)


@task("Choosing metacells", learning)
def choose_centres(blocks: Sequence[Stored[Block]], programs: Stored[Programs], scale: str, seed: int) -> Centres:
    found = programs.read()
    return Centres(find_centres(found.project(teacher_logs(blocks, scale), found.axes), seed))


@task("Summing metacells", lambda block, *_: costs.storing(2 * block.read().size))
def sum_metacells(block: Stored[Block], scale: str, programs: Stored[Programs], centres: Stored[Centres]) -> Sums:
    cells, found, levels = block.read().cells.unpack(), programs.read(), centres.read().levels
    return _summed(cells, scale, nearest(found.project(logs(cells, scale), found.axes), levels), len(levels))


@task("Adding up the sums")
def add_sums(parts: Sequence[Stored[Sums]]) -> Sums:
    counts = sum((part.read().counts for part in parts[1:]), parts[0].read().counts)
    return Sums(counts, np.concatenate([part.read().labels for part in parts]))
