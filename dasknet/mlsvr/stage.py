"""ml-SVR from end to end: expression and binding to active regulators, activities, modules and differences."""

from functools import partial

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.guards import memory
from dasknet.mlsvr import findings, tables
from dasknet.mlsvr.comparisons.specificity import specificity
from dasknet.mlsvr.tasks.activities import estimate_activities
from dasknet.mlsvr.tasks.components import find_components
from dasknet.mlsvr.tasks.cooperation import find_cooperation, fit_all_regulators
from dasknet.mlsvr.tasks.differences import compare_activities
from dasknet.mlsvr.tasks.inputs import Inputs, load_inputs, store_profiles
from dasknet.mlsvr.tasks.published import assess_as_published
from dasknet.mlsvr.tasks.regulators import assess_regulators, find_views
from dasknet.mlsvr.tasks.selection import Selection, select_genes
from dasknet.mlsvr.tasks.targets import find_targets
from dasknet.numerics.arrays import Floats
from dasknet.numerics.fdr import SIGNIFICANT, q_values
from dasknet.settings.modules import ModulesSettings
from dasknet.store.bundle import Bundle
from dasknet.store.results import Result

_COPIES = 5
"""Of the expression matrix, that the driver holds at once."""


def _calibrated(
    run: Run, inputs: Inputs, components: Bundle, chosen: Bundle, settings: ModulesSettings
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The regulators' test, their levels, and the sets that cooperate."""
    views = run.one(find_views, components, inputs.covariates)
    (found, levels), fit = run.together(
        partial(assess_regulators, run, inputs, views, chosen, settings.permutations, settings.seed),
        partial(fit_all_regulators, run, views, inputs.binding, settings.max_set_size),
    )
    found["q_value"] = q_values(found.p_value)
    found["active"] = found.q_value < SIGNIFICANT
    search = settings.max_set_size, settings.permutations, settings.seed
    return found, levels, find_cooperation(run, fit, inputs.binding, found, *search)


def _condition(
    run: Run, inputs: Inputs, changes: Floats, activity: pd.DataFrame, selection: Selection, settings: ModulesSettings
) -> tables.Condition:
    """Active regulators and their targets, among the chosen genes of one condition."""
    design = inputs.design
    members = design.conditions[selection.condition]
    profiles = store_profiles(run, changes if members.all() else changes[:, members], design.samples.index[members])
    chosen = run.put("chosen", {"chosen": selection.genes}, chosen=("gene",))
    if settings.method == "published":
        found, levels, edges = assess_as_published(run, inputs, profiles, chosen, settings)
        found = found.assign(q_value=q_values(found.p_value))
        return tables.condition_tables(inputs.regulators, found, levels, edges, settings.min_probability)

    components, least = run.one(find_components, profiles), min(settings.min_probability, tables.ABSENT)
    (found, levels, sets), (edges, recovery) = run.together(
        partial(_calibrated, run, inputs, components, chosen, settings),
        partial(find_targets, run, components, inputs.binding, activity.loc[design.samples.index[members]], least),
    )
    if not selection.genes.all():
        edges = edges[edges.target.isin(inputs.expression.index[selection.genes])]
    condition = tables.condition_tables(inputs.regulators, found, levels, edges, settings.min_probability)
    condition.tables.update(cooperation=sets, recovery=recovery)
    return condition


def _activities(run: Run, inputs: Inputs, changes: Floats) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Activity and z as matrices, and their table."""
    found = estimate_activities(run, store_profiles(run, changes, inputs.design.samples.index), inputs.binding)
    activity, z = (matrix.loc[inputs.sample_order] for matrix in found)
    return activity, z, tables.activities_table(activity, z)


def analyse(run: Run, settings: ModulesSettings) -> Result:
    inputs = load_inputs(run, settings)
    design = inputs.design
    values = inputs.expression.to_numpy()
    memory.require(_COPIES * values.nbytes, f"Holding {settings.expression}", "analyse fewer genes or samples")
    levelled = design.levelled(values)
    changes = design.changes(levelled)
    selections = select_genes(inputs, levelled, settings)

    activity, z, activities = _activities(run, inputs, changes)
    *each, differences = run.together(
        *(partial(_condition, run, inputs, changes, activity, selection, settings) for selection in selections),
        partial(compare_activities, run, inputs, levelled),
    )
    conditions = {selection.label: found for selection, found in zip(selections, each, strict=True)}
    regulators, genes = pd.Index(inputs.regulators.regulator), inputs.expression.index
    written = {
        name: tables.stacked({label: found.tables[name] for label, found in conditions.items()})
        for name in each[0].tables
    }
    written["modules"] = tables.modules_table(conditions, regulators, genes)
    written["activities"] = activities
    if differences is not None:
        written |= specificity(differences, written["regulators"], conditions, regulators, genes)

    tested = genes[np.any([selection.genes for selection in selections], axis=0)]
    return Result(
        tables=written,
        details={
            "samples": design.samples.drop(columns="control").loc[inputs.sample_order].reset_index(),
            "tested_genes": pd.DataFrame({"analysis": "modules", "gene": tested}),
        },
        matrices={
            "expression": inputs.expression.reindex(columns=inputs.sample_order),
            "changes": pd.DataFrame(changes, *inputs.expression.axes, copy=False).reindex(columns=inputs.sample_order),
            "activity": activity,
            "activity_z": z,
        },
        findings=list(findings.about(written, settings.method == "calibrated")),
    )
