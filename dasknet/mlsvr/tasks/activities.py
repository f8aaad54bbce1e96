"""Every regulator's activity in every sample."""

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.engine.task import Output, task
from dasknet.guards.notes import note
from dasknet.mlsvr.activities.priors import Learnt, Model, Prior, weigh
from dasknet.mlsvr.activities.ridge import JointFit, Spectrum
from dasknet.mlsvr.inputs.tasks.preparing import stored_binding
from dasknet.numerics.arrays import Floats, blocks
from dasknet.store.bundle import Bundle

MOST_REGULATORS_TOGETHER = 4000
MOST_SAMPLES_TOGETHER = 500
_VALUES_PER_TASK = 10_000_000
_CELL = ("sample", "regulator")
_PAIR = ("regulator", "component")
_BY_PRIOR = ("prior", "regulator")


def _decomposing_bytes(binding: Bundle, regulators: slice) -> float:
    count = int(regulators.stop - regulators.start)
    return 12 * binding.nbytes * count / int(binding.value("shape")[1]) + 48 * count * (count + 700)


@task("Preparing the joint fit", memory=_decomposing_bytes, values=("component",), vectors=_PAIR, responses=_PAIR)
def decompose_regulators(binding: Bundle, regulators: slice) -> Output:
    return Spectrum.of(Prior.of(stored_binding(binding, regulators)).regulons)._asdict()


def _samples(profiles: Bundle, samples: slice) -> Floats:
    genes, width = profiles.value("shape")
    parts = (profiles.array("expression", rows)[:, samples].copy() for rows in blocks(genes, _VALUES_PER_TASK // width))
    return np.concatenate(list(parts))


def _fitting_bytes(profiles: Bundle, samples: slice, binding: Bundle, _: slice, fit: Bundle, *__: Bundle) -> float:
    genes, width = profiles.value("shape")
    return float(40 * genes * len(range(width)[samples]) + 4 * _VALUES_PER_TASK + 10 * binding.nbytes + 2 * fit.nbytes)


@task(
    "Choosing the shrinkage",
    memory=_fitting_bytes,
    ridges=("prior",),
    weights=("prior",),
    shares=_BY_PRIOR,
    support=("regulator",),
    swings=_BY_PRIOR,
)
def learn_model(profiles: Bundle, samples: slice, binding: Bundle, regulators: slice, fit: Bundle) -> Output:
    expression, prior = _samples(profiles, samples), Prior.of(stored_binding(binding, regulators))
    joint = JointFit.learn(expression, prior.regulons, Spectrum(*map(fit.array, Spectrum._fields)))
    return weigh(expression, [prior], [joint], regulators.stop - regulators.start)._asdict()


@task("Estimating activities", memory=_fitting_bytes, activity=_CELL, z=_CELL)
def fit_activities(
    profiles: Bundle, samples: slice, binding: Bundle, regulators: slice, fit: Bundle, learnt: Bundle
) -> Output:
    prior, spectrum = Prior.of(stored_binding(binding, regulators)), Spectrum(*map(fit.array, Spectrum._fields))
    model = Model.restore([prior], [spectrum], Learnt(*map(learnt.array, Learnt._fields)))
    return model.apply(_samples(profiles, samples))._asdict()


def estimate_activities(run: Run, profiles: Bundle, binding: Bundle) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Activity and z, as samples x regulators."""
    axes = pd.Index(profiles.names("samples"), name="sample"), pd.Index(binding.names("regulators"), name="regulator")
    rows = blocks(len(axes[0]), min(MOST_SAMPLES_TOGETHER, _VALUES_PER_TASK // profiles.value("shape")[0]))
    groups = blocks(len(axes[1]), MOST_REGULATORS_TOGETHER)
    if len(groups) > 1:
        note(f"Fitted the activities of the {len(axes[1]):,} regulators in {len(groups)} groups, in order of name.")
    fits = run.map(decompose_regulators, [(binding, group) for group in groups])
    step = -(-len(axes[0]) // MOST_SAMPLES_TOGETHER)
    shared = [(binding, group, fit) for group, fit in zip(groups, fits, strict=True)]
    learnt = run.map(learn_model, [(profiles, slice(0, len(axes[0]), step), *own) for own in shared])
    calls = [(profiles, row, *own, model) for row in rows for own, model in zip(shared, learnt, strict=True)]
    parts = run.map(fit_activities, calls)
    grid = [parts[first : first + len(groups)] for first in range(0, len(parts), len(groups))]
    activity, z = (np.block([[part.array(name) for part in row] for row in grid]) for name in ("activity", "z"))
    return pd.DataFrame(activity, *axes), pd.DataFrame(z, *axes)
