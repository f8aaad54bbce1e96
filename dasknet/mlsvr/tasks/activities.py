"""Every regulator's activity in every sample."""

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.engine.task import Output, task
from dasknet.guards.notes import note
from dasknet.mlsvr.activities.ridge import JointFit, correlations, fit_samples, independent_samples, joint_fit, tempered
from dasknet.mlsvr.tasks.inputs import stored_binding
from dasknet.numerics.arrays import blocks
from dasknet.store.bundle import Bundle

MOST_REGULATORS_TOGETHER = 4000
_VALUES_PER_TASK = 10_000_000
_CELL = ("sample", "regulator")


def _correlating_bytes(binding: Bundle, regulators: slice) -> float:
    count = int(regulators.stop - regulators.start)
    return 5 * binding.nbytes * count / int(binding.value("shape")[1]) + 16 * count * (count + 2048)


@task("Relating regulators", memory=_correlating_bytes, correlations=("regulator", "other"))
def correlate_regulators(binding: Bundle, regulators: slice) -> Output:
    return {"correlations": correlations(stored_binding(binding, regulators))}


@task(
    "Preparing the joint fit",
    memory=lambda related: 6 * related.nbytes,
    values=("component",),
    vectors=("regulator", "component"),
)
def decompose_regulators(related: Bundle) -> Output:
    return joint_fit(related.array("correlations"))._asdict()


def _fitting_bytes(profiles: Bundle, samples: slice, binding: Bundle, regulators: slice, fit: Bundle) -> float:
    values = int(profiles.value("shape")[0]) * int(samples.stop - samples.start)
    return 40 * values + 4 * _VALUES_PER_TASK + 5 * binding.nbytes + 2 * fit.nbytes


@task("Estimating activities", memory=_fitting_bytes, activity=_CELL, z=_CELL)
def fit_activities(profiles: Bundle, samples: slice, binding: Bundle, regulators: slice, fit: Bundle) -> Output:
    genes, width = profiles.value("shape")
    parts = (profiles.array("expression", rows)[:, samples].copy() for rows in blocks(genes, _VALUES_PER_TASK // width))
    expression = np.concatenate(list(parts))
    joint = JointFit(fit.array("values"), fit.array("vectors"))
    found = fit_samples(expression, stored_binding(binding, regulators), joint)
    return found._asdict() | {"independent": independent_samples(expression)}


def estimate_activities(run: Run, profiles: Bundle, binding: Bundle) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Activity and z, as samples x regulators."""
    axes = pd.Index(profiles.names("samples"), name="sample"), pd.Index(binding.names("regulators"), name="regulator")
    rows = blocks(len(axes[0]), min(500, _VALUES_PER_TASK // profiles.value("shape")[0]))
    groups = blocks(len(axes[1]), MOST_REGULATORS_TOGETHER)
    if len(groups) > 1:
        note(f"Fitted the activities of the {len(axes[1]):,} regulators in {len(groups)} groups, in order of name.")
    related = run.map(correlate_regulators, [(binding, group) for group in groups])
    fits = run.map(decompose_regulators, [(part,) for part in related])
    calls = [(profiles, row, binding, group, fit) for row in rows for group, fit in zip(groups, fits, strict=True)]
    parts = run.map(fit_activities, calls)
    grid = [parts[first : first + len(groups)] for first in range(0, len(parts), len(groups))]
    activity, z = (np.block([[part.array(name) for part in row] for row in grid]) for name in ("activity", "z"))
    independent = max(part.value("independent") for part in parts)
    return pd.DataFrame(activity, *axes), pd.DataFrame(tempered(z, independent), *axes)
