"""What follows from one comparison's calls: groups, levels, targets and cooperation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csc_array
from scipy.special import ndtr

from dasknet.engine.cost import Cost
from dasknet.engine.task import task
from dasknet.errors import listed
from dasknet.guards.notes import note
from dasknet.mlsvr.comparisons.calls import Calls, Genes
from dasknet.mlsvr.comparisons.edges import edges_of, recovery
from dasknet.mlsvr.comparisons.levels import levels
from dasknet.mlsvr.comparisons.significance import call_table
from dasknet.mlsvr.comparisons.tasks.calls import GeneTests
from dasknet.mlsvr.groups import grouped
from dasknet.mlsvr.inputs.records import Binding, Chosen
from dasknet.mlsvr.inputs.regulons import merged
from dasknet.mlsvr.regulators import cooperation
from dasknet.mlsvr.regulators.correlations import correlations
from dasknet.mlsvr.tables import Condition, condition_tables
from dasknet.numerics.arrays import Floats, Integers
from dasknet.numerics.fdr import SIGNIFICANT, q_values
from dasknet.numerics.streams import stream
from dasknet.store.records import Stored

MOST_COOPERATING = 10


@dataclass(frozen=True)
class Modules:
    regulators: pd.DataFrame
    levels: pd.DataFrame
    edges: pd.DataFrame
    recovery: pd.DataFrame
    cooperation: pd.DataFrame


def finding_modules(genes: int, sites: float, edges: float) -> Cost:
    return Cost(0.2 + 1e-6 * (sites + edges), 5e7 + 1000 * genes + 500 * sites + 100 * edges)


def _cost(
    binding: Stored[Binding], _tests: object, _calls: object, _chosen: object, _: int, least: float, *more: int
) -> Cost:
    (genes, regulators), sites = binding.read().shape, int(binding.read().n_bound.sum())
    return finding_modules(genes, sites, sites if least else genes * regulators)


def _cooperation(
    points: Floats, binding: csc_array, names: pd.Index, leading: Integers, largest: int, permutations: int, seed: int
) -> pd.DataFrame:
    """The search from each of the `leading` groups, on what all of the groups together leave unexplained."""
    rows = []
    if min(largest, len(leading)) > 1:
        left = cooperation.residuals(points, binding[:, leading], correlations(binding[:, leading]))
        names, dense = names[leading[:MOST_COOPERATING]], binding[:, leading[:MOST_COOPERATING]].toarray()
        for first, name in enumerate(names):
            steps = cooperation.grow(first, dense, left, largest, permutations, stream(seed, "cooperation", name))
            rows += [(name, " + ".join(sorted(names[members])), len(members), *rest) for members, *rest in steps]
    kinds = {"start": "str", "regulators": "str", "size": int, "n_genes": int, "statistic": float, "p_value": float}
    sets = pd.DataFrame(rows, columns=list(kinds)).astype(kinds)
    sets["q_value"] = q_values(sets.p_value.to_numpy())
    return sets.sort_values(["p_value", "statistic", "start"], ascending=[True, False, True], ignore_index=True)


@task("Finding targets", _cost)
def find_modules(
    binding: Stored[Binding],
    tests: Stored[GeneTests],
    calls: Stored[Calls],
    chosen: Stored[Chosen],
    comparison: int,
    least: float,
    largest_set: int,
    permutations: int,
    seed: int,
) -> Modules:
    sites, called, is_chosen = binding.read(), calls.read(), chosen.read().chosen
    responses, z, is_absent = tests.read().responses.column(comparison), called.z[comparison], sites.expressed == 0
    weights = merged(list(sites.priors), called.prior_weights)
    found = call_table(z, called.difference[comparison], sites.n_bound, is_absent)
    found["stability"] = called.stability[comparison]

    points = Genes(is_chosen, sites.covariates).tested(responses.statistic[:, None])
    responds = found.active | (is_absent & (2 * ndtr(-np.abs(z)) < SIGNIFICANT / len(z)))
    leaders = grouped(points, weights, responds.to_numpy(), found.score.to_numpy(), sites.expressed, sites.twins)
    is_leader = leaders == np.arange(len(z))
    if (unexplained := sites.regulators[responds & is_absent & is_leader]).size:
        note(f"The targets of {listed(unexplained)} respond, but the factor is absent; another may bind them.")

    edges, precision = edges_of(responses, weights, z, is_absent, is_chosen, least)
    leading = found.score[found.active & is_leader].sort_values(ascending=False, kind="stable").index.to_numpy()
    return Modules(
        regulators=found.assign(group=leaders, permutations=0),
        levels=levels(responses.statistic[is_chosen], weights[is_chosen], found.p_value.to_numpy()),
        edges=edges,
        recovery=recovery(responses.statistic, weights, z, is_absent, precision),
        cooperation=_cooperation(points, weights, sites.regulators, leading, largest_set, permutations, seed),
    )


def named(modules: Modules, binding: Binding, least: float) -> Condition:
    """The tables, with names in place of positions."""
    ends = {"source": binding.regulators, "target": binding.genes}
    edges = modules.edges.assign(
        **{end: pd.Categorical.from_codes(modules.edges[end], own) for end, own in ends.items()}
    )
    condition = condition_tables(binding, modules.regulators, modules.levels, edges, least)
    modules.recovery.insert(0, "regulator", binding.regulators)
    condition.tables.update(cooperation=modules.cooperation, recovery=modules.recovery)
    return condition
