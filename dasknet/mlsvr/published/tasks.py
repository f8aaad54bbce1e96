"""The published method as tasks: one for the maps, one for each regulator, and one for the tables."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.engine.task import task
from dasknet.mlsvr.inputs.records import Binding, Chosen, Profiles
from dasknet.mlsvr.published import method
from dasknet.mlsvr.regulators.calls import called
from dasknet.mlsvr.tables import Modules
from dasknet.numerics.arrays import Axes, Floats, Integers
from dasknet.numerics.streams import stream
from dasknet.settings.modules import ModulesSettings
from dasknet.store.records import Stored


@dataclass(frozen=True)
class Maps:
    clusters: Annotated[Integers, Axes("level", "gene")]


@dataclass(frozen=True)
class Tested:
    verdict: method.Verdict
    levels: pd.DataFrame
    votes: Annotated[Floats, Axes("gene")]


@task("Mapping genes")
def map_genes(profiles: Stored[Profiles], chosen: Stored[Chosen], cluster_size: int | None, seed: int) -> Maps:
    return Maps(method.map_levels(profiles.read().expression, chosen.read().chosen, cluster_size, seed))


@task("Testing regulators")
def draw_gene_sets(
    profiles: Stored[Profiles],
    maps: Stored[Maps],
    binding: Stored[Binding],
    position: int,
    thresholds: tuple[float, ...],
    permutations: int,
    seed: int,
) -> Tested:
    own, levels = binding.read(slice(position, position + 1)), maps.read().clusters
    limits = np.array(thresholds)[np.minimum(np.arange(len(levels)), len(thresholds) - 1)]
    strengths, generator = own.weights.toarray()[:, 0], stream(seed, own.regulators[0])
    tests, votes = method.assess(profiles.read().expression, strengths, levels, limits, permutations, generator)
    return Tested(method.verdict(tests, limits), pd.DataFrame(tests).assign(twin=position), votes)


@task("Listing targets")
def list_members(
    binding: Stored[Binding], chosen: Stored[Chosen], parts: list[Stored[Tested]], least: float
) -> Modules:
    """The vote gives no probabilities but 0 and 1."""
    sites, genes = binding.read(), np.flatnonzero(chosen.read().chosen)
    tested = {twin: part.read() for twin, part in zip(np.unique(sites.twins), parts, strict=True)}
    edges = []
    for position, twin in enumerate(sites.twins):
        votes, prior = tested[twin].votes[genes], sites.weights[:, [position]].toarray()[genes, 0]
        values = {"weight": votes, "probability": method.members(votes).astype(float), "votes": np.abs(votes)}
        pairs = pd.DataFrame({"source": position, "target": genes} | values | {"prior": prior})
        edges.append(pairs[pairs.probability >= least])
    levels = pd.concat(part.levels for part in tested.values())
    levels.insert(1, "n_clusters", levels.level)
    found = pd.DataFrame(part.verdict for part in tested.values()).assign(twin=list(tested))
    return Modules(called(found, sites.twins, sites.expressed == 0), levels, pd.concat(edges))


def assess_as_published(
    run: Run, binding: Stored[Binding], profiles: Stored[Profiles], chosen: Stored[Chosen], settings: ModulesSettings
) -> Stored[Modules]:
    maps = run.submit(map_genes(profiles, chosen, settings.cluster_size, settings.seed))
    options = settings.level_thresholds, settings.permutations, settings.seed
    distinct = np.unique(binding.read().twins).tolist()
    parts = run.submit(draw_gene_sets(profiles, maps, binding, position, *options) for position in distinct)
    return run.submit(list_members(binding, chosen, parts, settings.min_probability))
