"""The search for cooperating regulators, from each of the most active ones."""

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.engine.shared import shared
from dasknet.engine.task import Output, task
from dasknet.mlsvr.inputs.tasks.preparing import stored_binding
from dasknet.mlsvr.regulators import cooperation
from dasknet.mlsvr.regulators.correlations import correlations
from dasknet.mlsvr.regulators.levels import VIEWS
from dasknet.numerics.arrays import Array, Floats, blocks
from dasknet.numerics.fdr import q_values
from dasknet.numerics.streams import stream
from dasknet.store.bundle import Bundle

MOST_CANDIDATES = 40
COLUMNS = {"start": "str", "regulators": "str", "size": int, "n_genes": int, "statistic": float, "p_value": float}


def _correlating_bytes(binding: Bundle, regulators: slice) -> float:
    count = int(regulators.stop - regulators.start)
    return 5 * binding.nbytes * count / int(binding.value("shape")[1]) + 16 * count * (count + 2048)


@task("Relating regulators", memory=_correlating_bytes, correlations=("regulator", "other"))
def correlate_regulators(binding: Bundle, regulators: slice) -> Output:
    return {"correlations": correlations(stored_binding(binding, regulators))}


@task(
    "Fitting regulators jointly",
    memory=lambda views, binding, related: 1.5 * views.nbytes + 5 * binding.nbytes + 4 * related.nbytes,
    residuals=("gene", "component"),
)
def fit_jointly(views: Bundle, binding: Bundle, related: Bundle) -> Output:
    points = views.array("points", slice(0, views.value("genes")))
    points = points[:, : min(VIEWS[0].components, views.value("components"))]
    return {"residuals": cooperation.residuals(points, stored_binding(binding), related.array("correlations"))}


def _candidates(fit: Bundle, binding: Bundle, positions: tuple[int, ...]) -> tuple[Array, Floats, Floats]:
    """Their names, their binding, and the residuals that they are to explain."""
    chosen = list(positions)
    return binding.array("regulators")[chosen], stored_binding(binding)[:, chosen].toarray(), fit.array("residuals")


@task("Searching for cooperation", memory=lambda *_: 3e7)
def grow_sets(
    candidates: tuple[Array, Floats, Floats], starts: slice, largest: int, permutations: int, seed: int
) -> Output:
    (names, weights, residuals), rows = candidates, []
    for first in range(len(names))[starts]:
        generator = stream(seed, "cooperation", names[first])
        for members, *figures in cooperation.grow(first, weights, residuals, largest, permutations, generator):
            rows.append((names[first], " + ".join(sorted(names[members])), len(members), *figures))
    return {"sets": rows}


def fit_all_regulators(run: Run, views: Bundle, binding: Bundle, largest: int) -> Bundle | None:
    """What the search starts from, if sets are wanted. It does not depend on which regulators are active."""
    count = binding.value("shape")[1]
    if min(largest, count) < 2:
        return None
    return run.one(fit_jointly, views, binding, run.one(correlate_regulators, binding, slice(0, count)))


def find_cooperation(
    run: Run, fit: Bundle | None, binding: Bundle, found: pd.DataFrame, largest: int, permutations: int, seed: int
) -> pd.DataFrame:
    """A row for each step of each search. `found` has the regulators' `score` and `active`, indexed by position."""
    positions, rows = tuple(sorted(found.score[found.active].nlargest(MOST_CANDIDATES).index)), []
    if fit and len(positions) > 1:
        candidates = shared(_candidates, fit, binding, positions)
        calls = [(candidates, block, largest, permutations, seed) for block in blocks(len(positions), 4)]
        rows = [row for part in run.map(grow_sets, calls) for row in part.value("sets")]
    sets = pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)
    sets["q_value"] = q_values(np.asarray(sets.p_value))
    return sets.sort_values(["p_value", "statistic", "start"], ascending=[True, False, True], ignore_index=True)
