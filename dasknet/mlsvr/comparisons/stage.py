"""Comparisons: each gene's test, then each regulator's, and then each comparison's groups and targets."""

from typing import NamedTuple

import numpy as np

from dasknet.engine.run import Run
from dasknet.mlsvr import tables
from dasknet.mlsvr.comparisons.calls import Calls
from dasknet.mlsvr.comparisons.tasks.calls import GeneTests, assess_comparisons, assess_genes
from dasknet.mlsvr.comparisons.tasks.modules import find_modules
from dasknet.mlsvr.inputs.records import Chosen
from dasknet.mlsvr.inputs.tasks.preparing import Inputs
from dasknet.mlsvr.inputs.tasks.selection import Selection
from dasknet.settings.modules import ModulesSettings
from dasknet.store.records import Stored


class Compared(NamedTuple):
    genes: Stored[GeneTests]
    regulators: Stored[Calls]


def compare(run: Run, inputs: Inputs) -> Compared:
    """All of the design's comparisons, on all genes."""
    study = inputs.matched, inputs.binding, inputs.design
    genes, everything = run.submit(assess_genes(*study)), Chosen(np.ones(inputs.binding.read().shape[0], bool))
    return Compared(genes, run.submit(assess_comparisons(*study, genes, run.put(everything))))


def compared_modules(
    run: Run, inputs: Inputs, genes: Stored[GeneTests], selection: Selection, settings: ModulesSettings
) -> tables.Pending:
    """One comparison's modules. With all genes chosen, its calls are those of `compare`, and are not made again."""
    binding, design, chosen = inputs.binding, inputs.design, run.put(Chosen(selection.genes))
    number = [one.condition for one in design.comparisons].index(selection.condition)
    calls = run.submit(assess_comparisons(inputs.matched, binding, design, genes, chosen))
    least, search = min(settings.min_probability, tables.ABSENT), (settings.max_set_size, settings.permutations)
    return run.submit(find_modules(binding, genes, calls, chosen, number, least, *search, settings.seed)).read
