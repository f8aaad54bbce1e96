"""One condition in which nothing is compared: the regulators that vary across its samples, and their targets."""

from functools import partial

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.mlsvr import tables
from dasknet.mlsvr.groups import grouped
from dasknet.mlsvr.inputs.records import Binding, Chosen, Profiles
from dasknet.mlsvr.inputs.tasks.preparing import Inputs
from dasknet.mlsvr.tasks.components import find_components
from dasknet.mlsvr.tasks.cooperation import find_cooperation, fit_all_regulators
from dasknet.mlsvr.tasks.published import assess_as_published
from dasknet.mlsvr.tasks.regulators import assess_regulators, find_views
from dasknet.mlsvr.tasks.targets import find_targets
from dasknet.numerics.fdr import SIGNIFICANT, q_values
from dasknet.settings.modules import ModulesSettings
from dasknet.store.bundle import Bundle
from dasknet.store.records import Stored

GROUPING_COMPONENTS = 32


def _called(found: pd.DataFrame, binding: Binding) -> pd.DataFrame:
    """From a row for each twin to one for each regulator. A factor that is not expressed is never called."""
    each, is_absent = found.loc[binding.twins].reset_index(drop=True), binding.expressed == 0
    tested = each.p_value.mask(is_absent).groupby(binding.twins).min()
    each["q_value"] = pd.Series(q_values(tested.to_numpy()), tested.index)[binding.twins].to_numpy()
    each["active"] = each.get("active", each.q_value < SIGNIFICANT) & ~is_absent
    each.loc[is_absent, ["score", "p_value", "q_value"]] = 0, 1, 1
    return each.assign(group=binding.twins)


def _calibrated(
    run: Run, inputs: Inputs, components: Bundle, chosen: Bundle, settings: ModulesSettings
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The regulators' test, their levels, and the sets that cooperate."""
    views, binding = run.one(find_views, components, inputs.binding), inputs.binding.read()
    (found, levels), fit = run.together(
        partial(assess_regulators, run, inputs, views, chosen, settings.permutations, settings.seed),
        partial(fit_all_regulators, run, views, inputs.binding, settings.max_set_size),
    )
    found = _called(found, binding)
    points = views.array("points", slice(0, views.value("genes")))
    points = points[:, : min(GROUPING_COMPONENTS, views.value("components"))]
    ranking = found.active.to_numpy(), found.score.to_numpy()
    found["group"] = grouped(points, binding.weights, *ranking, binding.expressed, binding.twins)
    leaders, search = found[found.group == np.arange(len(found))], (settings.max_set_size, settings.permutations)
    return found, levels, find_cooperation(run, fit, inputs.binding, leaders, *search, settings.seed)


def varying_regulators(
    run: Run,
    inputs: Inputs,
    profiles: Stored[Profiles],
    chosen: Stored[Chosen],
    activity: pd.DataFrame,
    settings: ModulesSettings,
) -> tables.Condition:
    """`activity` is the samples of `profiles` x regulators."""
    binding = inputs.binding.read()
    if settings.method == "published":
        found, levels, edges = assess_as_published(run, inputs, profiles, chosen, settings)
        return tables.condition_tables(binding, _called(found, binding), levels, edges, settings.min_probability)

    components, least = run.one(find_components, profiles), min(settings.min_probability, tables.ABSENT)
    (found, levels, sets), (edges, recovery) = run.together(
        partial(_calibrated, run, inputs, components, chosen, settings),
        partial(find_targets, run, components, inputs.binding, activity, least),
    )
    if not (is_chosen := chosen.read().chosen).all():
        edges = edges[is_chosen[edges.target.cat.codes]]
    condition = tables.condition_tables(binding, found, levels, edges, settings.min_probability)
    condition.tables.update(cooperation=sets, recovery=recovery)
    return condition
