"""From expression and binding to active regulators, their activities, their modules and their differences.

Where the design compares something, a regulator is active if its activity differs. Where it does not, as in a
compendium or a time course, ml-SVR finds the regulators whose activity varies across the samples.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.guards import memory
from dasknet.mlsvr import findings, tables
from dasknet.mlsvr.activities.stage import sample_activities
from dasknet.mlsvr.activities.tasks.fitting import Estimated
from dasknet.mlsvr.cells.stage import modules_of_cells
from dasknet.mlsvr.cells.tasks.reading import as_samples, describe_cells
from dasknet.mlsvr.comparisons.calls import Calls
from dasknet.mlsvr.comparisons.specificity import differences_table, specificity
from dasknet.mlsvr.comparisons.tasks.calls import GeneTests, assess_comparisons, assess_genes
from dasknet.mlsvr.comparisons.tasks.modules import find_modules
from dasknet.mlsvr.components.tasks import find_components
from dasknet.mlsvr.inputs.records import Chosen, Profiles
from dasknet.mlsvr.inputs.tasks.preparing import (
    MATRIX_COPIES,
    Inputs,
    analysed,
    find_changes,
    load_inputs,
    take_samples,
    whole,
)
from dasknet.mlsvr.inputs.tasks.selection import Selection, select_genes
from dasknet.mlsvr.published.tasks import assess_as_published
from dasknet.mlsvr.regulators.tasks.cooperation import find_cooperation
from dasknet.mlsvr.regulators.tasks.permutations import assess_regulators, find_views
from dasknet.mlsvr.targets.tasks.edges import find_targets, project_activity
from dasknet.mlsvr.targets.tasks.vote import vote
from dasknet.numerics.arrays import Flags
from dasknet.settings.modules import ModulesSettings
from dasknet.store.records import Stored
from dasknet.store.results import Result

type Pending = Callable[[], tables.Modules]
"""Waits for a condition's tasks, and gives what they found."""


def _calls(run: Run, inputs: Inputs, tests: Stored[GeneTests], genes: Flags) -> Stored[Calls]:
    return run.submit(assess_comparisons(inputs.matched, inputs.binding, inputs.design, tests, run.put(Chosen(genes))))


def _compared(
    run: Run, inputs: Inputs, tests: Stored[GeneTests], selections: list[Selection], settings: ModulesSettings
) -> list[Pending]:
    """Each comparison's regulators and targets."""
    numbers = {one.condition: number for number, one in enumerate(inputs.design.comparisons) if one.is_main}
    least, search = min(settings.min_probability, tables.ABSENT), (settings.max_set_size, settings.permutations)
    found = run.submit(
        find_modules(
            inputs.binding, tests, _calls(run, inputs, tests, own.genes), run.put(Chosen(own.genes)),
            numbers[own.condition], least, *search, settings.seed,
        )
        for own in selections
    )  # fmt: skip
    return [modules.read for modules in found]


def _varying(
    run: Run,
    inputs: Inputs,
    changes: list[Stored[Profiles]],
    activity: Stored[Estimated],
    selection: Selection,
    settings: ModulesSettings,
) -> Pending:
    """ml-SVR on one condition's samples. The `changes` are in blocks of genes."""
    binding, members = inputs.binding, inputs.design.conditions[selection.condition]
    profiles = changes if members.all() else run.submit(take_samples(block, members) for block in changes)
    chosen = run.put(Chosen(selection.genes))
    if settings.method == "published":
        return assess_as_published(run, binding, whole(run, profiles), chosen, settings).read
    components = find_components(run, profiles, int(members.sum()))

    views, permuting = run.submit(find_views(binding, components)), (settings.permutations, settings.seed)
    votes = vote(run, binding, components, int(members.sum()))
    assessed = assess_regulators(run, binding, views, chosen, *permuting)
    sets = find_cooperation(run, binding, views, assessed, settings.max_set_size, *permuting)

    projected = run.submit(project_activity(components, activity, members))
    least = min(settings.min_probability, tables.ABSENT)
    targets = find_targets(run, binding, components, votes, projected, chosen, least)
    return lambda: tables.Modules(*assessed.read(), *targets.read(), sets.read().sets)


def _of_samples(run: Run, settings: ModulesSettings) -> Result:
    inputs = load_inputs(run, settings)
    design, binding = inputs.design, inputs.binding.read()
    size = 4 * MATRIX_COPIES * binding.shape[0] * len(design.samples)
    memory.require(size, f"Holding {settings.expression}", "analyse fewer genes or samples")

    blocks = find_changes(run, inputs)
    changes = whole(run, blocks)
    tests = run.submit(assess_genes(inputs.matched, inputs.binding, design)) if design.comparisons else None
    calls = _calls(run, inputs, tests, np.ones(binding.shape[0], bool)) if tests else None
    selections = select_genes(run, inputs, changes, tests, settings)
    if is_compared := design.is_compared and settings.method == "calibrated":
        assert tests
        pending = _compared(run, inputs, tests, selections, settings)
    estimated = sample_activities(run, inputs, changes, calls)
    if not is_compared:
        pending = [_varying(run, inputs, blocks, estimated, own, settings) for own in selections]

    # These are ready first, and the driver prepares them while the workers go on.
    values = {"expression": analysed(inputs.matched.read().expression, binding, design)}
    values["changes"] = changes.read().expression
    by_gene = {
        name: pd.DataFrame(own, binding.genes, design.samples.index, copy=False)[inputs.sample_order]
        for name, own in values.items()
    }
    found, axes = estimated.read(), (design.samples.index, binding.regulators)
    activity, z = (pd.DataFrame(own, *axes).loc[inputs.sample_order] for own in (found.activity, found.z))
    activities = tables.activities_table(activity, z)

    each = [tables.condition_tables(wait(), binding, settings.min_probability) for wait in pending]
    conditions = {selection.label: found for selection, found in zip(selections, each, strict=True)}
    written = {
        name: tables.stacked({label: found.tables[name] for label, found in conditions.items()})
        for name in each[0].tables
    }
    written["modules"] = tables.modules_table(conditions, binding.regulators, binding.genes)
    written["activities"] = activities
    if calls:
        own = {selection.label: selection.condition for selection in selections} if is_compared else {}
        differences = differences_table(design, calls.read(), binding, written["regulators"], own)
        written |= specificity(differences, written["regulators"], conditions, binding.regulators, binding.genes)

    tested = binding.genes[np.any([selection.genes for selection in selections], axis=0)]
    test = findings.Test(settings.method, is_compared, bool(tests and tests.read().noise is not None))
    return Result(
        tables=written,
        details={
            "samples": design.samples.drop(columns="control").loc[inputs.sample_order].reset_index(),
            "tested_genes": pd.DataFrame({"analysis": "modules", "gene": tested}),
        },
        matrices=by_gene | {"activity": activity, "activity_z": z},
        findings=list(findings.about(written, test, design)),
    )


def analyse(run: Run, settings: ModulesSettings) -> Result:
    if cells := describe_cells(settings):
        return modules_of_cells(run, cells, settings, _of_samples)
    settings, annotations = as_samples(settings)
    result = _of_samples(run, settings)
    result.details |= annotations
    return result
