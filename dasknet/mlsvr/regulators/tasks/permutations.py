"""The calibrated test of every regulator: views, levels, permutations and calls."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd

from dasknet.engine.cost import Cost
from dasknet.engine.run import Run
from dasknet.engine.shared import Shared, shared
from dasknet.engine.task import task
from dasknet.mlsvr.components.decomposition import Components, unexplained
from dasknet.mlsvr.groups import grouped
from dasknet.mlsvr.inputs.records import Binding, Chosen
from dasknet.mlsvr.regulators import null
from dasknet.mlsvr.regulators.assessment import Assessment, BestCluster, assess
from dasknet.mlsvr.regulators.calls import called
from dasknet.mlsvr.regulators.levels import VIEWS, cluster_level, level_plan
from dasknet.mlsvr.regulators.permutation import Levels
from dasknet.mlsvr.regulators.strata import Stratifier, total_binding
from dasknet.mlsvr.regulators.tasks import costs
from dasknet.numerics.arrays import Axes, Floats, Integers
from dasknet.store.records import Stored, joined


@dataclass(frozen=True)
class Views:
    genes: int
    components: int
    points: Annotated[Floats, Axes("view_gene", "component")]
    """One view after another, padded."""


@dataclass(frozen=True)
class Level:
    count: int
    view: int
    clusters: Annotated[Integers, Axes("gene")]


@dataclass(frozen=True)
class Totals:
    binding: Annotated[Floats, Axes("gene")]


@dataclass(frozen=True)
class Permuted:
    """A block's rows, each under its regulator's position. They are few, and a large study has a thousand blocks."""

    regulators: list[tuple[int, Assessment]]
    levels: list[tuple[int, BestCluster]]


class Assessed(NamedTuple):
    """`levels` names a regulator by its position, as `twin`."""

    regulators: pd.DataFrame
    levels: pd.DataFrame


def view_of(views: Stored[Views], view: int) -> Floats:
    """Genes x components."""
    genes, components = views.read().genes, min(views.read().components, VIEWS[view].components)
    return views.read(slice(view * genes, (view + 1) * genes)).points[:, :components]


def _summarising(binding: Stored[Binding], *_: object) -> Cost:
    return costs.summarising(binding.read().shape[0], int(binding.read().n_bound.sum()))


@task("Making views", lambda binding, _: costs.making_views(binding.read().shape[0]))
def find_views(binding: Stored[Binding], components: Stored[Components]) -> Views:
    scores, covariates = components.read().scores[:, : null.WIDTH], binding.read().covariates
    scores = scores if covariates is None else unexplained(scores, covariates)
    return Views(len(scores), scores.shape[1], null.stack_views(scores))


@task("Clustering genes", lambda views, _, count, view, seed: costs.clustering(views.read().genes, count, view))
def cluster_genes(views: Stored[Views], chosen: Stored[Chosen], count: int, view: int, seed: int) -> Level:
    return Level(count, view, cluster_level(view_of(views, view), chosen.read().chosen, count, view, seed))


@task("Summing the binding", _summarising)
def sum_binding(binding: Stored[Binding]) -> Totals:
    return Totals(total_binding(binding.read().weights))


def _null_model(
    binding: Stored[Binding], totals: Stored[Totals], views: Stored[Views], levels: tuple[Stored[Level], ...], seed: int
) -> tuple[Levels, list[int], Stratifier]:
    read, clusters = [level.read() for level in levels], joined(levels, lambda level: level.clusters[None])
    return (
        null.levels_of(views.read().points, [level.view for level in read], clusters, views.read().components),
        [level.count for level in read],
        Stratifier(totals.read().binding, binding.read().gc, binding.read().repeats, seed),
    )


@task("Testing regulators", lambda _, binding, block, most: costs.permuting(binding.read(block).n_bound, most))
def permute(
    model: Shared[tuple[Levels, list[int], Stratifier]], binding: Stored[Binding], regulators: slice, permutations: int
) -> Permuted:
    (levels, n_clusters, stratifier), block = model.read(), binding.read(regulators)
    weights, found = block.weights, Permuted([], [])
    for column, (name, twin) in enumerate(zip(block.regulators, block.twins, strict=True)):
        if twin == regulators.start + column:
            sites = slice(*weights.indptr[column : column + 2])
            regulator = stratifier.regulator(name, weights.indices[sites], weights.data[sites])
            assessment, clusters = assess(levels, n_clusters, regulator, weights.indices[sites], permutations)
            found.regulators.append((twin, assessment))
            found.levels.extend((twin, cluster) for cluster in clusters)
    return found


def _table(rows: Iterable[tuple[int, tuple[object, ...]]], columns: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame([(twin, *row) for twin, row in rows], columns=["twin", *columns])


@task("Calling regulators", _summarising)
def call_regulators(binding: Stored[Binding], views: Stored[Views], blocks: list[Stored[Permuted]]) -> Assessed:
    sites, parts = binding.read(), [block.read() for block in blocks]
    tested = _table((row for part in parts for row in part.regulators), Assessment._fields)
    calls = called(tested, sites.twins, sites.expressed == 0)
    ranking = calls.active.to_numpy(), calls.score.to_numpy()
    calls["group"] = grouped(view_of(views, 0), sites.weights, *ranking, sites.expressed, sites.twins)
    return Assessed(calls, _table((row for part in parts for row in part.levels), BestCluster._fields))


def assess_regulators(
    run: Run, binding: Stored[Binding], views: Stored[Views], chosen: Stored[Chosen], permutations: int, seed: int
) -> Stored[Assessed]:
    """Every regulator's call, and its best cluster at each level."""
    plan, sites = level_plan(int(chosen.read().chosen.sum())), binding.read()
    levels = run.submit(cluster_genes(views, chosen, count, view, seed) for count, view in plan)
    model = shared(_null_model, binding, run.submit(sum_binding(binding)), views, tuple(levels), seed)
    blocks = costs.permutation_blocks(sites.n_bound * (sites.twins == np.arange(len(sites.twins))), permutations)
    parts = run.submit(permute(model, binding, block, permutations) for block in blocks)
    return run.submit(call_regulators(binding, views, parts))
