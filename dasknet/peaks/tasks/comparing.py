"""Testing each factor's peaks for changes between conditions, and its motifs for going with them."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.engine.task import task
from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.numerics.arrays import Axes, Floats, Integers
from dasknet.numerics.design import Design
from dasknet.peaks.differences import as_counts, compare, distinct_comparisons
from dasknet.peaks.tasks import costs
from dasknet.peaks.tasks.results import PeakMatrix
from dasknet.store.records import Stored


@dataclass(frozen=True)
class Experiment:
    """One factor's counts, at the consensus peaks that any of its samples has."""

    rows: Annotated[Integers, Axes("peak")]
    """Their positions in the consensus."""
    counts: Annotated[Floats, Axes("peak", "sample")]
    depths: Annotated[Floats, Axes("sample")]


@dataclass(frozen=True)
class Compared:
    peaks: pd.DataFrame
    """condition, reference, row (in the consensus), mean_count, log2_fold_change, p_value and q_value."""
    comparisons: pd.DataFrame
    """condition, reference, n_peaks, n_gained, n_lost, global_change and margin."""
    size_factors: Annotated[Floats, Axes("sample")]


@dataclass(frozen=True)
class Comparing:
    """The handles of one factor's comparisons."""

    design: Design
    experiment: Stored[Experiment]
    compared: Stored[Compared]


@task(
    "Comparing conditions", lambda experiment, design: costs.comparing(experiment.nbytes / 8, len(design.comparisons))
)
def compare_conditions(experiment: Stored[Experiment], design: Design) -> Compared:
    own, comparisons = experiment.read(), distinct_comparisons(design)
    found = compare(own.counts, own.depths, design, comparisons)
    peaks = found.peak_table(comparisons, own.rows, (own.counts / found.size_factors).mean(axis=1))
    return Compared(peaks, found.summary(comparisons), found.size_factors)


def compare_factors(run: Run, matrix: PeakMatrix, designs: dict[str, Design], is_asked: bool) -> dict[str, Comparing]:
    found = {}
    for factor, design in designs.items():
        names = design.samples.index
        rows = np.flatnonzero(matrix.presence[names].any(axis=1))
        if empty := [name for name in names if not matrix.depths[name]]:
            fault = (
                f"There are 0 usable reads in {listed(empty)}. Take them out of the sheet to compare the conditions."
            )
            if is_asked:
                raise InputError(fault)
            note(fault)
        elif not len(rows):
            note(f"{factor or 'No sample'} has {'no ' * bool(factor)}peaks to compare between the conditions.")
        else:
            counts = as_counts(matrix.counts[names].to_numpy(float)[rows])
            experiment = run.put(Experiment(rows, counts, matrix.depths[names].to_numpy(float)))
            found[factor] = Comparing(design, experiment, run.submit(compare_conditions(experiment, design)))
    return found
