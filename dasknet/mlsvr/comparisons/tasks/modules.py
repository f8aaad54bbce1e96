"""What follows from one comparison's calls: groups, levels, targets and cooperation."""

import numpy as np
import pandas as pd
from scipy.sparse import csc_array
from scipy.special import ndtr

from dasknet.engine.cost import Cost
from dasknet.engine.task import task
from dasknet.errors import listed
from dasknet.guards.notes import note
from dasknet.mlsvr.comparisons.calls import Calls, Genes
from dasknet.mlsvr.comparisons.edges import edges_of, recovery, responding
from dasknet.mlsvr.comparisons.levels import levels
from dasknet.mlsvr.comparisons.significance import call_table
from dasknet.mlsvr.comparisons.tasks.calls import GeneTests
from dasknet.mlsvr.groups import grouped
from dasknet.mlsvr.inputs.records import Binding, Chosen
from dasknet.mlsvr.inputs.regulons import merged
from dasknet.mlsvr.regulators import cooperation
from dasknet.mlsvr.regulators.correlations import correlations
from dasknet.mlsvr.tables import Modules
from dasknet.numerics.arrays import Floats, Integers
from dasknet.numerics.fdr import SIGNIFICANT
from dasknet.store.records import Stored

MOST_COOPERATING = 10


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
        for first in range(len(names)):
            rows += cooperation.search(first, names, dense, left, largest, permutations, seed)
    return cooperation.sets_table(rows)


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
    found = call_table(called.t[comparison], z, called.difference[comparison], sites.n_bound, is_absent)
    found["stability"] = called.stability[comparison]

    points = Genes(is_chosen, sites.covariates).tested(responses.statistic[:, None])
    responds = found.active | (is_absent & (2 * ndtr(-np.abs(z)) < SIGNIFICANT / len(z)))
    leaders = grouped(points, weights, responds.to_numpy(), found.score.to_numpy(), sites.expressed, sites.twins)
    is_leader = leaders == np.arange(len(z))
    if (unexplained := sites.regulators[responds & is_absent & is_leader]).size:
        note(f"The targets of {listed(unexplained)} respond, but the factor is absent; another may bind them.")

    chances = responding(z, is_absent)
    edges, precision = edges_of(responses, weights, z, chances, is_chosen, least)
    leading = found.score[found.active & is_leader].sort_values(ascending=False, kind="stable").index.to_numpy()
    return Modules(
        regulators=found.assign(group=leaders, permutations=0),
        levels=levels(responses.statistic[is_chosen], weights[is_chosen], found.p_value.to_numpy()),
        edges=edges,
        recovery=recovery(responses.statistic, weights, z, chances, precision),
        cooperation=_cooperation(points, weights, sites.regulators, leading, largest_set, permutations, seed),
    )
