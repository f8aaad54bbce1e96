"""The search for cooperating regulators, from each of the most active ones."""

from dataclasses import dataclass
from typing import Annotated

import pandas as pd
from scipy.sparse import csc_array

from dasknet.engine.run import Run
from dasknet.engine.shared import Shared, shared
from dasknet.engine.task import task
from dasknet.mlsvr.inputs.records import Binding
from dasknet.mlsvr.regulators.calls import leading
from dasknet.mlsvr.regulators.cooperation import Row, residuals, search, sets_table
from dasknet.mlsvr.regulators.correlations import correlations
from dasknet.mlsvr.regulators.tasks import costs
from dasknet.mlsvr.regulators.tasks.permutations import Assessed, Views, view_of
from dasknet.numerics.arrays import Axes, Floats
from dasknet.store.records import Stored


@dataclass(frozen=True)
class Related:
    correlations: Annotated[Floats, Axes("regulator", "other")]


@dataclass(frozen=True)
class JointFit:
    residuals: Annotated[Floats, Axes("gene", "component")]


@dataclass(frozen=True)
class Candidates:
    names: Annotated[pd.Index, Axes("candidate")]
    binding: Annotated[csc_array, Axes("gene", "candidate")]


@dataclass(frozen=True)
class Searched:
    rows: list[Row]


@dataclass(frozen=True)
class Cooperation:
    sets: pd.DataFrame


def _size(binding: Stored[Binding]) -> tuple[int, int, int]:
    return *binding.read().shape, int(binding.read().n_bound.sum())


@task("Relating regulators", lambda binding: costs.correlating(*_size(binding)))
def correlate_regulators(binding: Stored[Binding]) -> Related:
    return Related(correlations(binding.read().weights))


@task("Fitting regulators jointly", lambda binding, *_: costs.fitting_jointly(*_size(binding)))
def fit_jointly(binding: Stored[Binding], views: Stored[Views], related: Stored[Related]) -> JointFit:
    return JointFit(residuals(view_of(views, 0), binding.read().weights, related.read().correlations))


@task("Choosing candidates for cooperation")
def choose_candidates(binding: Stored[Binding], assessed: Stored[Assessed]) -> Candidates:
    positions, sites = leading(assessed.read().regulators, costs.MOST_CANDIDATES), binding.read()
    return Candidates(sites.regulators[positions], sites.weights[:, positions])


def _search_inputs(candidates: Stored[Candidates], fit: Stored[JointFit]) -> tuple[pd.Index, Floats, Floats]:
    return candidates.read().names, candidates.read().binding.toarray(), fit.read().residuals


@task(
    "Searching for cooperation",
    lambda _, starts, largest, most, seed: costs.searching(starts.stop - starts.start, most),
)
def grow_sets(
    inputs: Shared[tuple[pd.Index, Floats, Floats]], starts: slice, largest: int, permutations: int, seed: int
) -> Searched:
    """How many candidates there are is not known when the tasks are cut, so some have nothing to do."""
    firsts = range(len(inputs.read()[0]))[starts]
    return Searched([row for first in firsts for row in search(first, *inputs.read(), largest, permutations, seed)])


@task("Listing cooperating sets")
def list_sets(parts: list[Stored[Searched]]) -> Cooperation:
    return Cooperation(sets_table(row for part in parts for row in part.read().rows))


def find_cooperation(
    run: Run,
    binding: Stored[Binding],
    views: Stored[Views],
    assessed: Stored[Assessed],
    largest: int,
    permutations: int,
    seed: int,
) -> Stored[Cooperation]:
    """A row for each step of each search, up to sets of the `largest` size."""
    regulators = binding.read().shape[1]
    if min(largest, regulators) < 2:
        return run.put(Cooperation(sets_table([])))
    fit = run.submit(fit_jointly(binding, views, run.submit(correlate_regulators(binding))))
    inputs = shared(_search_inputs, run.submit(choose_candidates(binding, assessed)), fit)
    blocks = costs.search_blocks(regulators, permutations)
    return run.submit(list_sets(run.submit(grow_sets(inputs, block, largest, permutations, seed) for block in blocks)))
