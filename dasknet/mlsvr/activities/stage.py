"""From expression and priors to each regulator's activity in each sample or cell, and no more."""

import pandas as pd

from dasknet.engine.run import Run
from dasknet.mlsvr import tables
from dasknet.mlsvr.activities import findings
from dasknet.mlsvr.activities.tasks.fitting import Estimated, estimate_activities, take_activities
from dasknet.mlsvr.cells.tasks.reading import as_samples, describe_cells
from dasknet.mlsvr.comparisons.stage import Compared, compare
from dasknet.mlsvr.inputs.records import Profiles
from dasknet.mlsvr.inputs.tasks.preparing import Inputs, find_changes, load_inputs, whole
from dasknet.settings.activities import ActivitiesSettings
from dasknet.store.records import Stored
from dasknet.store.results import Result


def sample_activities(
    run: Run, inputs: Inputs, changes: Stored[Profiles], compared: Compared | None
) -> Stored[Estimated]:
    """Those of a replicated comparison come from its own test."""
    if compared and inputs.design.is_compared and compared.genes.read().noise:
        return run.submit(take_activities(compared.regulators, inputs.binding))
    return estimate_activities(run, changes, inputs.binding, len(inputs.design.samples))


def activities_result(inputs: Inputs, estimated: Stored[Estimated], most_rows: int | None) -> Result:
    """The activities, with the expression, the samples and the priors that they came from."""
    matched, binding, design, order = inputs.matched.read(), inputs.binding.read(), inputs.design, inputs.sample_order
    expression = matched.expression.reindex(index=binding.genes, columns=order)
    found, axes = estimated.read(), (design.samples.index, binding.regulators)
    activity, z = (pd.DataFrame(values, *axes).loc[order] for values in (found.activity, found.z))
    written = {"priors": findings.priors_table(binding, found.prior_weights)}
    if z.size <= (most_rows or z.size):
        written["activities"] = tables.activities_table(activity, z)
    if len(matched.gene_names):
        written["gene_names"] = matched.gene_names
    return Result(
        tables=written,
        details={
            "samples": design.samples.drop(columns="control").loc[order].reset_index(),
            "conditions": pd.DataFrame({"condition": inputs.condition_order}),
        },
        matrices={"expression": expression, "activity": activity, "activity_z": z},
    )


def analyse(run: Run, settings: ActivitiesSettings) -> Result:
    if cells := describe_cells(settings):
        from dasknet.mlsvr.cells.stage import activities_of_cells  # Bulk samples need not load numba.

        return activities_of_cells(run, cells, settings)
    settings, annotations = as_samples(settings)
    inputs = load_inputs(run, settings)
    changes = whole(run, find_changes(run, inputs))
    compared = compare(run, inputs) if inputs.design.is_compared else None
    result = activities_result(inputs, sample_activities(run, inputs, changes, compared), findings.MOST_ROWS)
    result.details |= annotations
    result.findings += findings.about_samples(result.matrices["activity_z"], inputs.design)
    result.findings += findings.about_tables(result.tables)
    return result
