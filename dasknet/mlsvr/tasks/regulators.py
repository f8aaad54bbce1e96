"""The calibrated test of every regulator: views, levels and permutations."""

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.engine.shared import shared
from dasknet.engine.task import Output, task
from dasknet.mlsvr.components import unexplained
from dasknet.mlsvr.inputs.records import Binding
from dasknet.mlsvr.inputs.tasks.preparing import Inputs, stored_binding
from dasknet.mlsvr.regulators import null, stopping
from dasknet.mlsvr.regulators.levels import VIEWS, cluster, ladder
from dasknet.mlsvr.regulators.tail import tail_p_value
from dasknet.numerics.arrays import Integers, batches
from dasknet.numerics.fdr import SIGNIFICANT
from dasknet.numerics.streams import stream, stream_key
from dasknet.store.bundle import Bundle, joined
from dasknet.store.records import Stored

_GENE_REPLICATES_PER_TASK = 3_000_000
_BATCH = 100
_OVERHEAD_GENES = 50
"""What a replicate costs whatever its size, in bound genes."""
_TEST_BYTES = 3e7
_OF_REGULATOR = ["twin", "score", "p_value", "permutations"]
_OF_LEVEL = ["twin", "level", "cluster", "n_genes", "n_bound", "f_statistic", "p_value"]


@task(
    "Making views",
    memory=lambda components, _: components.nbytes + 2500 * components.value("shape")[0],
    points=("view_gene", "component"),
)
def find_views(components: Bundle, binding: Stored[Binding]) -> Output:
    scores = components.array("scores")[:, : null.WIDTH]
    if (covariates := binding.read().covariates) is not None:
        scores = unexplained(scores, covariates)
    return {"points": null.stack_views(scores), "components": scores.shape[1], "genes": len(scores)}


@task("Clustering genes", memory=lambda views, *_: 2e7 + 1.5 * views.nbytes, clusters=("level", "gene"))
def cluster_level(views: Bundle, chosen: Bundle, count: int, view: int, seed: int) -> Output:
    genes, is_chosen = views.value("genes"), chosen.array("chosen")
    points = views.array("points", slice(view * genes, (view + 1) * genes))[is_chosen, : VIEWS[view].components]
    clusters = np.full((1, genes), -1, np.int32)
    clusters[0, is_chosen] = cluster(points, count, stream(seed, "clusters", count, view))
    return {"clusters": clusters, "view": view}


class Tests:
    """The levels and the binding, from which any regulator's test is set up."""

    def __init__(self, views: Bundle, rungs: tuple[Bundle, ...], binding: Bundle, seed: int) -> None:
        ladder_ = [rung.value("view") for rung in rungs], joined(rungs, "clusters")
        self.levels = null.levels_of(views.array("points"), *ladder_, views.value("components"))
        self._weights, self._names, self._seed = stored_binding(binding), binding.names("regulators"), seed
        self._totals, self._tie_order, self._repeats = map(binding.array, ("totals", "tie_order", "repeats"))
        self._gc, self._tie_ranks = Stored(binding.location, Binding).read().gc, np.argsort(self._tie_order)

    def _column(self, position: int) -> slice:
        return slice(*self._weights.indptr[position : position + 2])

    def bound(self, position: int) -> Integers:
        return np.asarray(self._weights.indices[self._column(position)])

    def of(self, position: int) -> null.PermutationTest:
        bound, strengths = self.bound(position), self._weights.data[self._column(position)].astype(float)
        others, repeats = self._totals.copy(), self._repeats
        others[bound] -= np.abs(strengths) / np.sqrt(np.mean(strengths**2))
        # Genes that repeat another's promoter are neither tested nor drawn. If all bound genes do, one stands for them.
        distinct = np.flatnonzero(~repeats[bound]) if not repeats[bound].all() else np.arange(1)
        genes, scaled = null.strongest(bound[distinct], strengths[distinct], self._tie_ranks)
        stratum = null.strata(others.round(4), self._gc, self._tie_order, len(genes))
        stratum[repeats] = stratum.max() + 1
        key = stream_key(self._seed, self._names[position])
        return null.PermutationTest(self.levels, null.regulator_of(genes, scaled, stratum, key))


@task("Testing regulators", memory=lambda *_: _TEST_BYTES)
def permute(tests: Tests, positions: list[int], permutations: int) -> Output:
    """The rows are small values, which the driver has at hand once it knows that the task is done."""
    levels, genes = tests.levels, tests.levels.clusters.shape[1]
    enough = round(SIGNIFICANT * permutations)
    regulators, rows = [], []
    for position in positions:
        test = tests.of(position)
        counted = stopping.sequential(test.replicates, test.observed[0], permutations, _BATCH, enough)
        exceeding = (counted >= test.observed).sum(axis=0)
        reference = np.append(test.pilot[:, 0], counted[:, 0])
        score = (test.observed[0] - reference.mean()) / max(reference.std(), 1e-3)
        regulators.append((position, score, tail_p_value(test.observed[0], counted[:, 0]), len(counted)))
        bound = tests.bound(position)
        for level, p in enumerate(stopping.p_values(exceeding[1:], len(counted))):
            best, explained = test.clusters[level], test.explained[level]
            inside = (levels.clusters[level] == best) & (best >= 0)
            whole = levels.lengths[levels.first_row[level] :][:genes][inside].sum(dtype=float)
            f = explained / max(whole - explained, 1e-6)
            rows.append((position, level + 1, best + 1, inside.sum(), inside[bound].sum(), f, p))
    return {"regulators": regulators, "levels": rows}


def assess_regulators(
    run: Run, inputs: Inputs, views: Bundle, chosen: Bundle, permutations: int, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Scores and p-values indexed by `twin`, and each one's best cluster at each level."""
    rungs = ladder(int(chosen.array("chosen").sum()))
    clustered = run.map(cluster_level, [(views, chosen, *rung, seed) for rung in rungs])
    tests = shared(Tests, views, tuple(clustered), inputs.binding, seed)

    costs = np.minimum(inputs.binding.read().n_bound, null.MOST_BOUND) + _OVERHEAD_GENES
    distinct = np.unique(inputs.binding.read().twins)
    batched = batches(costs[distinct] * permutations, _GENE_REPLICATES_PER_TASK)
    parts = run.map(permute, [(tests, distinct[batch].tolist(), permutations) for batch in batched])
    found = pd.DataFrame([row for part in parts for row in part.value("regulators")], columns=_OF_REGULATOR)
    by_level = pd.DataFrame([row for part in parts for row in part.value("levels")], columns=_OF_LEVEL)
    by_level.insert(2, "n_clusters", np.array([count for count, _ in rungs])[by_level.level - 1])
    return found.set_index("twin"), by_level
