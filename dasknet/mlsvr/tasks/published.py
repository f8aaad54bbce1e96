"""The published method as tasks: one for the maps, and one for each regulator."""

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.engine.task import Output, task
from dasknet.mlsvr.components import components
from dasknet.mlsvr.inputs.tasks.preparing import Inputs, stored_binding
from dasknet.mlsvr.published import method as published
from dasknet.numerics.streams import stream
from dasknet.settings.modules import ModulesSettings
from dasknet.store.bundle import Bundle

_COMPONENTS = 128


@task("Mapping genes", clusters=("level", "gene"))
def map_genes(profiles: Bundle, chosen: Bundle, cluster_size: int | None, seed: int) -> Output:
    is_chosen = chosen.array("chosen")
    points = components(profiles.array("expression"), _COMPONENTS).scores[is_chosen]
    labels = list(published.map_levels(points, cluster_size or max(len(points) // 10, 20), seed))
    clusters = np.full((len(labels), len(is_chosen)), -1, np.int32)
    clusters[:, is_chosen] = labels
    return {"clusters": clusters}


@task("Testing regulators", votes=("gene",))
def draw_gene_sets(
    profiles: Bundle,
    maps: Bundle,
    binding: Bundle,
    position: int,
    thresholds: list[float],
    permutations: int,
    seed: int,
) -> Output:
    expression, levels = profiles.array("expression"), maps.array("clusters")
    expression = (expression - np.nanmean(expression)) / np.nanstd(expression)
    strengths = stored_binding(binding)[:, [position]].toarray()[:, 0]
    strengths /= np.sqrt(np.mean(strengths[strengths != 0] ** 2))
    limits = np.array(thresholds)[np.minimum(np.arange(len(levels)), len(thresholds) - 1)]
    generator = stream(seed, binding.names("regulators")[position])
    tests, votes = published.assess(expression, strengths, levels, limits, permutations, generator)
    p = published.weighted_p_value(tests)
    passes = all(test.p_value <= limit for test, limit in zip(tests, limits, strict=True))
    # The mean F, squashed, orders the regulators whose p-values are all as small as the permutations allow.
    score = -np.log10(p) + 0.01 * np.tanh(np.mean([test.f_statistic for test in tests]))
    found = {"twin": position, "score": score, "p_value": p, "active": passes}
    return {"found": found, "levels": pd.DataFrame(tests).assign(twin=position), "votes": votes}


def assess_as_published(
    run: Run, inputs: Inputs, profiles: Bundle, chosen: Bundle, settings: ModulesSettings
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Scores indexed by `twin`, the levels, and the edges. The vote gives no probabilities but 0 and 1."""
    maps = run.one(map_genes, profiles, chosen, settings.cluster_size, settings.seed)
    distinct = np.unique(inputs.binding.read().twins).tolist()
    options = list(settings.level_thresholds), settings.permutations, settings.seed
    calls = [(profiles, maps, inputs.binding, position, *options) for position in distinct]
    parts = dict(zip(distinct, run.map(draw_gene_sets, calls), strict=True))

    weights, is_chosen = stored_binding(inputs.binding), chosen.array("chosen")
    edges, binding = [], inputs.binding.read()
    for position, (name, twin) in enumerate(zip(binding.regulators, binding.twins, strict=True)):
        votes = parts[twin].array("votes")[is_chosen]
        columns = {"source": name, "target": binding.genes[is_chosen], "weight": votes}
        columns |= {"probability": published.members(votes).astype(float), "votes": np.abs(votes)}
        pairs = pd.DataFrame(columns | {"prior": weights[:, [position]].toarray()[is_chosen, 0]})
        edges.append(pairs[pairs.probability >= settings.min_probability])
    levels = pd.concat([part.table("levels") for part in parts.values()])
    levels.insert(1, "n_clusters", levels.level)
    found = pd.DataFrame([part.value("found") for part in parts.values()]).set_index("twin")
    names = {"source": binding.regulators, "target": binding.genes}
    kinds = {end: pd.CategoricalDtype(own) for end, own in names.items()}
    return found, levels, pd.concat(edges, ignore_index=True).astype(kinds)
