"""ml-SVR on a condition in which nothing is compared: components, the levels' test, cooperation, and the vote."""

from dasknet.engine.run import Run
from dasknet.mlsvr import tables
from dasknet.mlsvr.activities.tasks.fitting import Estimated, weigh_priors
from dasknet.mlsvr.components.tasks import find_components
from dasknet.mlsvr.inputs.records import Chosen, Profiles
from dasknet.mlsvr.inputs.tasks.preparing import (
    Inputs,
    take_samples,
    whole,
)
from dasknet.mlsvr.inputs.tasks.selection import Selection
from dasknet.mlsvr.published.tasks import assess_as_published
from dasknet.mlsvr.regulators.tasks.cooperation import find_cooperation
from dasknet.mlsvr.regulators.tasks.permutations import assess_regulators, find_views
from dasknet.mlsvr.targets.tasks.edges import find_targets, project_activity
from dasknet.mlsvr.targets.tasks.vote import vote
from dasknet.settings.modules import ModulesSettings
from dasknet.store.records import Stored


def varying_modules(
    run: Run,
    inputs: Inputs,
    changes: list[Stored[Profiles]],
    activity: Stored[Estimated],
    selection: Selection,
    settings: ModulesSettings,
) -> tables.Pending:
    """ml-SVR on one condition's samples. The `changes` are in blocks of genes."""
    binding, members = inputs.binding, inputs.design.conditions[selection.condition]
    if len(binding.read().prior_names) > 1:
        binding = run.submit(weigh_priors(binding, activity))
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
