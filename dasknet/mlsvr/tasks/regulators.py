"""The calibrated test of every regulator: views, levels, permutations, and more of them where a q-value needs them."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from dasknet.arrays import Integers, blocks
from dasknet.engine.run import Run
from dasknet.engine.task import Output, task
from dasknet.mlsvr import null, stopping
from dasknet.mlsvr.components import components, unexplained
from dasknet.mlsvr.levels import VIEWS, cluster, ladder
from dasknet.mlsvr.permutation import Levels
from dasknet.mlsvr.tasks.inputs import Inputs, stored_binding
from dasknet.store.bundle import Bundle
from dasknet.streams import stream, stream_key

_GENE_REPLICATES_PER_TASK = 3_000_000
_BATCH = 100
_OVERHEAD_GENES = 50
"""What a replicate costs whatever its size, in bound genes."""


@task("Finding components", memory=lambda profiles, _: 3 * profiles.nbytes, points=("view_gene", "component"))
def find_views(profiles: Bundle, covariates: Bundle | None) -> Output:
    scores = components(profiles.array("expression"))
    if covariates:
        scores = unexplained(scores, covariates.array("covariates"))
    return {"points": null.stack_views(scores), "components": scores.shape[1], "genes": len(scores)}


@task("Clustering genes", clusters=("gene",))
def cluster_level(views: Bundle, chosen: Bundle, count: int, view: int, seed: int) -> Output:
    genes, is_chosen = views.value("genes"), chosen.array("chosen")
    points = views.array("points", slice(view * genes, (view + 1) * genes))[is_chosen, : VIEWS[view].components]
    clusters = np.full(genes, -1, np.int32)
    clusters[is_chosen] = cluster(points, count, stream(seed, "clusters", count, view))
    return {"clusters": clusters, "view": view}


@task("Collecting levels", clusters=("level", "gene"))
def collect_levels(parts: list[Bundle]) -> Output:
    return {"clusters": np.stack([part.array("clusters") for part in parts]), "views": [p.value("view") for p in parts]}


def _tests(
    views: Bundle, ladder_: Bundle, binding: Bundle, seed: int
) -> tuple[Levels, Callable[[int], null.PermutationTest]]:
    """The levels, and a function that sets up the test of the regulator at a position."""
    points, clusters = views.array("points"), ladder_.array("clusters")
    levels = null.levels_of(points, ladder_.value("views"), clusters, views.value("components"))
    weights, names = stored_binding(binding), binding.names("regulators")
    totals, tie_order, repeats = binding.array("totals"), binding.array("tie_order"), binding.array("repeats")
    gc, tie_ranks = binding.array("gc") if "gc" in binding else None, np.argsort(tie_order)

    def test(position: int) -> null.PermutationTest:
        column = slice(*weights.indptr[position : position + 2])
        bound, strengths = weights.indices[column], weights.data[column].astype(float)
        others = totals.copy()
        others[bound] -= np.abs(strengths) / np.sqrt(np.mean(strengths**2))
        # Genes that repeat another's promoter are neither tested nor drawn. If all bound genes do, one stands for them.
        distinct = np.flatnonzero(~repeats[bound]) if not repeats[bound].all() else np.arange(1)
        genes, scaled = null.strongest(bound[distinct], strengths[distinct], tie_ranks)
        stratum = null.strata(others.round(4), gc, tie_order, len(genes))
        stratum[repeats] = stratum.max() + 1
        return null.PermutationTest(
            levels, null.regulator_of(genes, scaled, stratum, stream_key(seed, names[position]))
        )

    return levels, test


@task("Testing regulators")
def permute(
    views: Bundle, ladder_: Bundle, binding: Bundle, positions: list[int], permutations: int, seed: int
) -> Output:
    levels, test_of = _tests(views, ladder_, binding, seed)
    weights, genes = stored_binding(binding), levels.clusters.shape[1]
    enough = round(stopping.SIGNIFICANT * permutations)
    regulators, rows = [], []
    for position in positions:
        test = test_of(position)
        counted = stopping.sequential(test.replicates, test.observed[0], permutations, _BATCH, enough)
        exceeding = (counted >= test.observed).sum(axis=0)
        reference = np.append(test.pilot[:, 0], counted[:, 0])
        score = (test.observed[0] - reference.mean()) / max(reference.std(), 1e-3)
        regulators.append((position, score, exceeding[0], len(counted)))
        bound = weights.indices[slice(*weights.indptr[position : position + 2])]
        for level, p in enumerate(stopping.p_values(exceeding[1:], len(counted))):
            best, explained = test.clusters[level], test.explained[level]
            inside = (levels.clusters[level] == best) & (best >= 0)
            whole = levels.lengths[levels.first_row[level] :][:genes][inside].sum(dtype=float)
            f = explained / max(whole - explained, 1e-6)
            rows.append((position, level + 1, best + 1, inside.sum(), inside[bound].sum(), f, p))
    return {
        "regulators": pd.DataFrame(regulators, columns=["twin", "score", "exceeding", "permutations"]),
        "levels": pd.DataFrame(
            rows, columns=["twin", "level", "cluster", "n_genes", "n_bound", "f_statistic", "p_value"]
        ),
    }


@task("Refining small p-values")
def permute_further(views: Bundle, ladder_: Bundle, binding: Bundle, pieces: list[list[int]], seed: int) -> Output:
    """Each piece is a regulator's position, a first replicate and a count."""
    _, test_of = _tests(views, ladder_, binding, seed)
    exceeding = []
    for position, first, count in pieces:
        test = test_of(position)
        exceeding.append(int((test.replicates(first, count)[:, 0] >= test.observed[0]).sum()))
    return {"exceeding": exceeding}


def batched[T](items: list[T], costs: Integers, most: int) -> Iterator[list[T]]:
    """Consecutive items, in batches that cost about `most`."""
    starts = np.flatnonzero(np.diff((np.cumsum(costs) - costs) // most, prepend=-1))
    return (items[start:stop] for start, stop in zip(starts, [*starts[1:], len(items)], strict=True))


def _refine(run: Run, study: tuple[Bundle, ...], found: pd.DataFrame, costs: Integers, seed: int) -> pd.DataFrame:
    """Quadruple the replicates of the undecided regulators until there are none. `found` has a row for each twin."""
    exceeding, made = found.exceeding.to_numpy(copy=True), found.permutations.to_numpy(copy=True)
    while (rows := np.flatnonzero(stopping.undecided(exceeding, made))).size:
        more = np.minimum(3 * made, stopping.most_replicates(len(found)) - made)
        pieces = [
            [int(found.index[row]), int(made[row] + block.start), block.stop - block.start]
            for row in rows
            for block in blocks(int(more[row]), int(_GENE_REPLICATES_PER_TASK // costs[found.index[row]]))
        ]
        sizes = np.array([costs[position] * count for position, _, count in pieces])
        calls = [(*study, batch, seed) for batch in batched(pieces, sizes, _GENE_REPLICATES_PER_TASK // 2)]
        counts = [count for part in run.map(permute_further, calls) for count in part.value("exceeding")]
        np.add.at(exceeding, found.index.get_indexer([position for position, _, _ in pieces]), counts)
        made[rows] += more[rows]
    return found.assign(p_value=stopping.p_values(exceeding, made), permutations=made).drop(columns="exceeding")


def assess_regulators(
    run: Run, inputs: Inputs, profiles: Bundle, chosen: Bundle, permutations: int, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Scores and p-values indexed by `twin`, and each one's best cluster at each level."""
    views = run.one(find_views, profiles, inputs.covariates)
    rungs = ladder(int(chosen.array("chosen").sum()))
    levels = run.one(collect_levels, run.map(cluster_level, [(views, chosen, *rung, seed) for rung in rungs]))
    study = views, levels, inputs.binding

    costs = np.minimum(inputs.regulators.n_bound.to_numpy(), null.MOST_BOUND) + _OVERHEAD_GENES
    distinct = np.unique(inputs.regulators.twin)
    batches = batched(distinct.tolist(), costs[distinct] * permutations, _GENE_REPLICATES_PER_TASK)
    parts = run.map(permute, [(*study, batch, permutations, seed) for batch in batches])
    found, by_level = (pd.concat([part.table(name) for part in parts]) for name in ("regulators", "levels"))
    by_level.insert(2, "n_clusters", np.array([count for count, _ in rungs])[by_level.level - 1])
    return _refine(run, study, found.set_index("twin"), costs, seed), by_level
