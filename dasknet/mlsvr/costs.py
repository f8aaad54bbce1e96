"""What `modules` takes as a whole. Each task's own cost stands beside it."""

import numpy as np
import pandas as pd

from dasknet.engine.cost import Cost, Estimate
from dasknet.mlsvr.activities.tasks.costs import Size, of_samples
from dasknet.mlsvr.cells.tasks.costs import of_cells
from dasknet.mlsvr.cells.tasks.reading import as_samples, describe_cells
from dasknet.mlsvr.comparisons.tasks.calls import assessing_regulators
from dasknet.mlsvr.comparisons.tasks.modules import finding_modules
from dasknet.mlsvr.components.tasks import decomposing
from dasknet.mlsvr.regulators.tasks import costs as test
from dasknet.mlsvr.targets.tasks import costs as vote
from dasknet.motifs.tasks.costs import scanned
from dasknet.numerics.arrays import Integers
from dasknet.readers.chip.sheet import read_chip_sheet
from dasknet.readers.expression.samples import read_samples, sample_names
from dasknet.readers.expression.values import read_expression
from dasknet.readers.sequence.motifs import read_motifs
from dasknet.readers.sets.binding import read_binding
from dasknet.settings.modules import ModulesSettings


def _bound(settings: ModulesSettings, genes: pd.Index) -> Integers:
    """Each regulator's number of genes, as if no two priors shared a regulator."""
    bound = [np.diff(read_binding(prior, settings.binding_scale, genes).weights.indptr) for prior in settings.binding]
    if settings.chip:
        bound.append(np.full(len({sample.factor for sample in read_chip_sheet(settings.chip)}), len(genes) // 2))
    elif settings.motifs:
        annotated, bases = scanned(settings)
        share = 1 - np.exp(-2 * settings.motif_p_value * bases / annotated)
        bound.append(np.full(len(read_motifs(settings.motifs)), round(share * len(genes))))
    return np.concatenate(bound)


def estimate(settings: ModulesSettings) -> Estimate:
    """Several conditions are taken to be compared, and no test to stop early."""
    if cells := describe_cells(settings):  # Their sums are taken for one comparison of 20 samples.
        genes, bound = len(cells.genes), _bound(settings, pd.Index(cells.genes.var_names))
        sites = float(bound.sum())
        testing = [
            assessing_regulators(genes, 20, len(bound), sites, 1),
            finding_modules(genes, sites, sites),
        ]
        return of_cells(len(cells.obs), genes, cells.stored, len(bound)) + Estimate.of(testing, Cost())
    settings, _ = as_samples(settings)
    names = sample_names(settings.samples) if settings.samples else None
    values = read_expression(settings.expression, settings.expression_scale, None, names, settings.gene_map).values
    conditions = read_samples(settings.samples, values.columns, settings.expression)["condition"].nunique()
    (genes, samples), bound = values.shape, _bound(settings, values.index)
    sites, tasks = float(bound.sum()), list[Cost]()
    if conditions > 1 or samples == 1:
        comparisons = max(conditions - 1, 1)
        tasks += [assessing_regulators(genes, samples, len(bound), sites, comparisons)]
        tasks += [finding_modules(genes, sites, sites)] * comparisons
    else:
        tasks += [decomposing(genes, samples), *test.task_costs(genes, bound, settings.permutations)]
        tasks += vote.task_costs(genes, samples, bound)
        tasks += of_samples(Size(genes, len(bound), int(sites), max(len(settings.binding), 1)), samples)
    return Estimate.of(tasks, driver=Cost(1 + 2e-7 * genes * samples, 20 * genes * samples + 2 * genes * len(bound)))
