"""The search for cooperating regulators, from each of the most active ones."""

import numpy as np
import pandas as pd

from dasknet.arrays import blocks
from dasknet.engine.run import Run
from dasknet.engine.task import Output, task
from dasknet.fdr import q_values
from dasknet.mlsvr import cooperation
from dasknet.mlsvr.levels import VIEWS
from dasknet.mlsvr.tasks.inputs import Inputs, stored_binding
from dasknet.mlsvr.tasks.regulators import find_views
from dasknet.store.bundle import Bundle
from dasknet.streams import stream

MOST_CANDIDATES = 40
COLUMNS = {"start": "str", "regulators": "str", "size": int, "n_genes": int, "statistic": float, "p_value": float}


@task("Fitting regulators jointly", residuals=("gene", "component"))
def fit_jointly(views: Bundle, binding: Bundle) -> Output:
    points = views.array("points", slice(0, views.value("genes")))
    points = points[:, : min(VIEWS[0].components, views.value("components"))]
    return {"residuals": cooperation.residuals(points, stored_binding(binding))}


@task("Searching for cooperation")
def grow_sets(
    fit: Bundle, binding: Bundle, candidates: list[int], starts: slice, largest: int, permutations: int, seed: int
) -> Output:
    names, weights = binding.array("regulators")[candidates], stored_binding(binding)[:, candidates].toarray()
    residuals, rows = fit.array("residuals"), []
    for first in range(len(candidates))[starts]:
        generator = stream(seed, "cooperation", names[first])
        for members, *figures in cooperation.grow(first, weights, residuals, largest, permutations, generator):
            rows.append((names[first], " + ".join(sorted(names[members])), len(members), *figures))
    return {"sets": rows}


def find_cooperation(
    run: Run, inputs: Inputs, profiles: Bundle, found: pd.DataFrame, largest: int, permutations: int, seed: int
) -> pd.DataFrame:
    """A row for each step of each search. `found` has the regulators' `score` and `active`, indexed by position."""
    candidates = sorted(found.score[found.active].nlargest(MOST_CANDIDATES).index)
    binding, rows = inputs.binding, []
    if largest > 1 and len(candidates) > 1:
        fit = run.one(fit_jointly, run.one(find_views, profiles, inputs.covariates), binding)
        calls = [
            (fit, binding, candidates, block, largest, permutations, seed) for block in blocks(len(candidates), 10)
        ]
        rows = [row for part in run.map(grow_sets, calls) for row in part.value("sets")]
    sets = pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)
    sets["q_value"] = q_values(np.asarray(sets.p_value))
    return sets.sort_values(["p_value", "statistic", "start"], ascending=[True, False, True], ignore_index=True)
