"""From expression and binding to active regulators, their activities, their modules and their differences.

Where the design compares something, a regulator is active if its activity differs. Where it does not, as in a
compendium or a time course, ml-SVR finds the regulators whose activity varies across the samples.
"""

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.guards import memory
from dasknet.mlsvr import findings, tables
from dasknet.mlsvr.activities.findings import about_tables
from dasknet.mlsvr.activities.stage import activities_result, sample_activities
from dasknet.mlsvr.cells.tasks.reading import as_samples, describe_cells
from dasknet.mlsvr.comparisons.specificity import differences_table, specificity
from dasknet.mlsvr.comparisons.stage import compare, compared_modules
from dasknet.mlsvr.inputs.tasks.preparing import (
    MATRIX_COPIES,
    find_changes,
    load_inputs,
    whole,
)
from dasknet.mlsvr.inputs.tasks.selection import select_genes
from dasknet.settings.modules import ModulesSettings
from dasknet.store.results import Result


def _of_samples(run: Run, settings: ModulesSettings) -> Result:
    inputs = load_inputs(run, settings)
    design, binding = inputs.design, inputs.binding.read()
    size = 4 * MATRIX_COPIES * binding.shape[0] * len(design.samples)
    memory.require(size, f"Holding {settings.expression}", "analyse fewer genes or samples")

    blocks = find_changes(run, inputs)
    changes, compared = whole(run, blocks), compare(run, inputs) if design.comparisons else None
    selections = select_genes(run, inputs, changes, compared.genes if compared else None, settings)
    estimated = sample_activities(run, inputs, changes, compared)
    is_compared = design.is_compared and settings.method == "calibrated"
    if compared and is_compared:
        pending = [compared_modules(run, inputs, compared.genes, own, settings) for own in selections]
    else:
        from dasknet.mlsvr.regulators.stage import varying_modules  # A comparison need not load numba.

        pending = [varying_modules(run, inputs, blocks, estimated, own, settings) for own in selections]

    # These are ready first, and the driver prepares them while the workers go on.
    changed = pd.DataFrame(changes.read().expression, binding.genes, design.samples.index, copy=False)
    changed = changed.reindex(columns=inputs.sample_order)
    result = activities_result(inputs, estimated, most_rows=None)
    result.matrices["changes"] = changed
    tested = binding.genes[np.any([selection.genes for selection in selections], axis=0)]
    result.details["tested_genes"] = pd.DataFrame({"analysis": "modules", "gene": tested})

    each = [tables.condition_tables(wait(), binding, settings.min_probability) for wait in pending]
    conditions = {selection.label: found for selection, found in zip(selections, each, strict=True)}
    written = {
        name: tables.stacked({label: found.tables[name] for label, found in conditions.items()})
        for name in each[0].tables
    }
    written["modules"] = tables.modules_table(conditions, binding.regulators, binding.genes)
    if compared:
        own = {selection.label: selection.condition for selection in selections} if is_compared else {}
        differences = differences_table(design, compared.regulators.read(), binding, written["regulators"], own)
        written |= specificity(differences, written["regulators"], conditions, binding.regulators, binding.genes)
    result.tables = written | result.tables
    test = findings.Test(settings.method, is_compared, bool(compared and compared.genes.read().noise))
    result.findings = [*findings.about(written, test, design), *about_tables(result.tables)]
    return result


def analyse(run: Run, settings: ModulesSettings) -> Result:
    if cells := describe_cells(settings):
        from dasknet.mlsvr.cells.stage import modules_of_cells

        return modules_of_cells(run, cells, settings, _of_samples)
    settings, annotations = as_samples(settings)
    result = _of_samples(run, settings)
    result.details |= annotations
    return result
