"""The tests of a study's comparisons: first of each gene, and then of each regulator."""

from dataclasses import dataclass

import numpy as np

from dasknet.engine.cost import Cost
from dasknet.engine.task import task
from dasknet.mlsvr.activities.priors import Model
from dasknet.mlsvr.comparisons import calls
from dasknet.mlsvr.comparisons.calls import Calls
from dasknet.mlsvr.comparisons.responses import Noise, Responses, replicated, unreplicated
from dasknet.mlsvr.inputs.records import Binding, Chosen, Matched
from dasknet.mlsvr.inputs.regulons import presence
from dasknet.mlsvr.inputs.tasks.preparing import analysed, holding_the_matrix
from dasknet.numerics.design import Design
from dasknet.store.records import Stored


@dataclass(frozen=True)
class GeneTests:
    responses: Responses
    noise: Noise | None


@task("Testing genes", holding_the_matrix)
def assess_genes(matched: Stored[Matched], binding: Stored[Binding], design: Design) -> GeneTests:
    read, genes = matched.read(), binding.read()
    values = analysed(read.expression, genes, design)
    if not design.is_contrasts:
        return GeneTests(*replicated(values, design))
    columns = design.weights.argmax(axis=0)
    reported = (
        None if own is None else analysed(own, genes, design)[:, columns] for own in (read.change, read.q_value)
    )
    return GeneTests(unreplicated(values[:, columns], *reported), None)


def assessing_regulators(genes: int, samples: int, regulators: int, sites: float, comparisons: int) -> Cost:
    fitting = 1e-9 * regulators**3 + min(2e-9 * sites**2 / genes, 1e-10 * genes * regulators**2)
    seconds = 0.1 + fitting + 2e-9 * sites * samples + 1e-7 * genes * (samples + 10 * comparisons)
    return Cost(seconds, 5e7 + 32 * genes * samples + 80 * sites + 80 * regulators**2)


def _cost(matched: Stored[Matched], binding: Stored[Binding], design: Design, *_: object) -> Cost:
    (genes, regulators), sites = binding.read().shape, int(binding.read().n_bound.sum())
    return assessing_regulators(genes, len(design.samples), regulators, sites, len(design.comparisons))


@task("Testing regulators", _cost)
def assess_comparisons(
    matched: Stored[Matched], binding: Stored[Binding], design: Design, tests: Stored[GeneTests], chosen: Stored[Chosen]
) -> Calls:
    sites, tested = binding.read(), tests.read()
    traits = [] if sites.gc is None else [sites.gc[:, None], sites.gc[:, None] ** 2]
    traits += [] if sites.covariates is None else [sites.covariates]
    genes = calls.Genes(chosen.read().chosen & ~sites.repeats, np.hstack(traits) if traits else None)
    is_main = np.array([one.is_main or not design.is_compared for one in design.comparisons])
    statistic = genes.tested(tested.responses.statistic)
    model = Model.learn(statistic[:, is_main], list(sites.priors), presence(sites.expressed))
    if tested.noise is None:
        return calls.without_replicates(model, statistic, tested.responses)
    values = analysed(matched.read().expression, sites, design)
    return calls.with_replicates(model, design, values, tested.noise, genes, sites.n_bound, sites.expressed == 0)
