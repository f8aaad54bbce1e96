"""Every regulator's activity in every sample: decompose each prior, learn from the study, fit blocks, and join them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Annotated, NamedTuple

import numpy as np

from dasknet.engine.cost import Cost
from dasknet.engine.run import Run
from dasknet.engine.task import task
from dasknet.guards.notes import note
from dasknet.mlsvr.activities.priors import Learnt, Model, Prior, weigh
from dasknet.mlsvr.activities.ridge import Activities, JointFit, Spectrum
from dasknet.mlsvr.activities.tasks import costs
from dasknet.mlsvr.comparisons.calls import Calls
from dasknet.mlsvr.inputs.records import Binding, Profiles
from dasknet.mlsvr.inputs.regulons import merged, presence
from dasknet.numerics.arrays import Axes, Floats, blocks
from dasknet.store.records import Stored


@dataclass(frozen=True)
class Estimated:
    activity: Annotated[Floats, Axes("sample", "regulator")]
    z: Annotated[Floats, Axes("sample", "regulator")]
    """0 for a factor that is not expressed."""
    prior_weights: Annotated[Floats, Axes("prior")]


class Group(NamedTuple):
    """Regulators that are fitted together, and the priors that have any of them."""

    binding: Stored[Binding]
    regulators: slice
    numbers: list[int]

    def priors(self) -> list[Prior]:
        own = self.binding.read(self.regulators)
        return [Prior.of(own.priors[number], presence(own.expressed)) for number in self.numbers]

    def size(self) -> costs.Size:
        own = self.binding.read(self.regulators)
        return costs.Size(own.shape[0], len(own.n_bound), int(own.n_bound.sum()), len(self.numbers))


def _samples(profiles: Stored[Profiles], samples: slice) -> Floats:
    genes, width = profiles.read().shape
    rows = blocks(genes, costs.VALUES_AT_ONCE // width)
    return np.concatenate([profiles.read(own).expression[:, samples].copy() for own in rows])


def _fitting(profiles: Stored[Profiles], samples: slice, group: Group, *_: object) -> Cost:
    return costs.fitting(group.size(), len(range(profiles.read().shape[1])[samples]))


@task("Preparing the joint fit", lambda group: costs.decomposing(group.size()))
def decompose_prior(group: Group) -> Spectrum:
    return Spectrum.of(group.priors()[0].regulons)


@task("Choosing the shrinkage", _fitting)
def learn_model(profiles: Stored[Profiles], samples: slice, group: Group, spectra: list[Stored[Spectrum]]) -> Learnt:
    expression, priors = _samples(profiles, samples), group.priors()
    fits = [JointFit.learn(expression, own.regulons, one.read()) for own, one in zip(priors, spectra, strict=True)]
    return weigh(expression, priors, fits, group.regulators.stop - group.regulators.start)


@task("Estimating activities", _fitting)
def fit_activities(
    profiles: Stored[Profiles], samples: slice, group: Group, spectra: list[Stored[Spectrum]], learnt: Stored[Learnt]
) -> Activities:
    model = Model.restore(group.priors(), [spectrum.read() for spectrum in spectra], learnt.read())
    return model.apply(_samples(profiles, samples))


@task("Joining activities")
def join_activities(
    groups: Sequence[Group], models: Sequence[Stored[Learnt]], columns: Sequence[Sequence[Stored[Activities]]]
) -> Estimated:
    activity, z = np.concatenate([np.concatenate([part.read() for part in own], axis=1) for own in columns], axis=2)
    weights = np.zeros(len(groups[0].binding.read().prior_names))
    for group, model in zip(groups, models, strict=True):
        weights[group.numbers] = np.maximum(weights[group.numbers], model.read().weights)
    return Estimated(activity, z * (groups[0].binding.read().expressed != 0), weights)


@task("Joining activities")
def take_activities(calls: Stored[Calls], binding: Stored[Binding]) -> Estimated:
    called = calls.read()
    assert called.activity is not None
    assert called.activity_z is not None
    return Estimated(called.activity, called.activity_z * (binding.read().expressed != 0), called.prior_weights)


def _groups(binding: Stored[Binding]) -> list[Group]:
    read = binding.read()
    regulators = blocks(read.shape[1], costs.MOST_REGULATORS_TOGETHER)
    if len(regulators) == 1:
        return [Group(binding, regulators[0], list(range(len(read.prior_names))))]
    note(f"Fitted the activities of the {read.shape[1]:,} regulators in {len(regulators)} groups, in order of name.")
    return [
        Group(binding, own, [number for number, prior in enumerate(binding.read(own).priors) if prior.nnz])
        for own in regulators
    ]


def estimate_activities(
    run: Run, profiles: Stored[Profiles], binding: Stored[Binding], samples: int
) -> Stored[Estimated]:
    """Submit the tasks for this many `samples`, without waiting for any."""
    groups, models, columns = _groups(binding), [], []
    for group in groups:
        spectra = run.submit(decompose_prior(group._replace(numbers=[number])) for number in group.numbers)
        teachers, rows = costs.sample_blocks(group.size(), samples)
        models.append(learnt := run.submit(learn_model(profiles, teachers, group, spectra)))
        columns.append(run.submit(fit_activities(profiles, own, group, spectra, learnt) for own in rows))
    return run.submit(join_activities(groups, models, columns))


@task("Weighing the priors")
def weigh_priors(binding: Stored[Binding], estimated: Stored[Estimated]) -> Binding:
    """The binding, with its priors merged by how well each fits the study."""
    read = binding.read()
    kept = {field.name: getattr(read, field.name) for field in fields(Binding)}
    return Binding(**kept | {"weights": merged(list(read.priors), estimated.read().prior_weights)})
