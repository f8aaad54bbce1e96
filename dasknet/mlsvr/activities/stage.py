"""From expression and priors to each regulator's activity in each sample or cell, and no more."""

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.mlsvr import tables
from dasknet.mlsvr.activities import findings
from dasknet.mlsvr.activities.tasks.fitting import Estimated, estimate_activities, take_activities
from dasknet.mlsvr.cells.stage import activities_of_cells
from dasknet.mlsvr.cells.tasks.reading import as_samples, describe_cells
from dasknet.mlsvr.comparisons.calls import Calls
from dasknet.mlsvr.comparisons.tasks.calls import assess_comparisons, assess_genes
from dasknet.mlsvr.inputs.records import Chosen, Profiles
from dasknet.mlsvr.inputs.tasks.preparing import Inputs, analysed, find_changes, load_inputs, whole
from dasknet.settings.activities import ActivitiesSettings
from dasknet.store.records import Stored
from dasknet.store.results import Result


def sample_activities(
    run: Run, inputs: Inputs, changes: Stored[Profiles], calls: Stored[Calls] | None
) -> Stored[Estimated]:
    """Those of a replicated comparison come from its own test."""
    if calls and inputs.design.is_compared and calls.read().activity is not None:
        return run.submit(take_activities(calls, inputs.binding))
    return estimate_activities(run, changes, inputs.binding, len(inputs.design.samples))


def analyse(run: Run, settings: ActivitiesSettings) -> Result:
    if cells := describe_cells(settings):
        return activities_of_cells(run, cells, settings)
    settings, annotations = as_samples(settings)
    inputs = load_inputs(run, settings)
    design, binding, calls = inputs.design, inputs.binding.read(), None
    changes = whole(run, find_changes(run, inputs))
    if design.is_compared:
        tests = run.submit(assess_genes(inputs.matched, inputs.binding, design))
        everything = run.put(Chosen(np.ones(binding.shape[0], bool)))
        calls = run.submit(assess_comparisons(inputs.matched, inputs.binding, design, tests, everything))
    found = sample_activities(run, inputs, changes, calls).read()

    order, axes = inputs.sample_order, (design.samples.index, binding.regulators)
    activity, z = (pd.DataFrame(values, *axes).loc[order] for values in (found.activity, found.z))
    expression = pd.DataFrame(analysed(inputs.matched.read().expression, binding, design), binding.genes, axes[0])
    written = {"priors": findings.priors_table(binding, found.prior_weights)}
    if z.size <= findings.MOST_ROWS:
        written["activities"] = tables.activities_table(activity, z)
    return Result(
        tables=written,
        details={"samples": design.samples.drop(columns="control").loc[order].reset_index(), **annotations},
        matrices={"expression": expression[order], "activity": activity, "activity_z": z},
        findings=[*findings.about_samples(z, design), *findings.about_tables(written)],
    )
