"""Tested differences between conditions, in regulators' activities and in genes."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from dasknet.engine.run import Run
from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.mlsvr.comparisons.design import Design
from dasknet.mlsvr.tasks.activities import estimate_activities
from dasknet.mlsvr.tasks.inputs import Inputs, store_profiles
from dasknet.numerics.arrays import Flags, Floats
from dasknet.numerics.fdr import SIGNIFICANT, q_values
from dasknet.numerics.moderated import contrast_p_values


def _p_values(design: Design, levelled: Floats, weights: Floats) -> Floats:
    assert design.model is not None
    groups = design.samples.groupby(["condition", "is_control"]).ngroup().to_numpy()
    return contrast_p_values(levelled, design.model, groups, design.on_samples(weights))


def _unreplicated(design: Design) -> str:
    sizes = design.samples.condition.value_counts().sort_index()
    return f"too few samples to estimate the noise: {listed((f'{name} has {n}' for name, n in sizes.items()), 10)}"


def changed_genes(design: Design, levelled: Floats, direction: str) -> dict[str, Flags]:
    """For each condition, the genes that are up, down or changed at q < 0.05."""
    if not (design.has_controls or design.is_ratio or len(design.conditions) > 1):
        raise InputError("--select needs something to compare with: name controls or conditions in --samples.")
    if design.model is None:
        raise InputError(f"--select needs replicates, and there are {_unreplicated(design)}.")
    filled = design.filled(levelled)
    weights = np.column_stack([members / members.sum() for members in design.conditions.values()])
    is_changed = q_values(_p_values(design, filled, weights).T) < SIGNIFICANT
    signs = {"up": [1], "down": [-1], "changed": [1, -1]}[direction]
    is_chosen = is_changed & np.isin(np.sign(design.changes(filled) @ weights).T, signs)
    return dict(zip(design.conditions, is_chosen, strict=True))


def compare_activities(run: Run, inputs: Inputs, levelled: Floats) -> pd.DataFrame | None:
    """Each regulator's difference in activity in each comparison, or `None` if nothing can be compared.

    A difference must repeat across samples, and exceed what a random set of genes shows: with thousands of changed
    genes, any regulator passes the first test alone. Its p-value is the larger of the two.
    """
    design = inputs.design
    if not design.comparisons:
        return None
    if design.model is None:
        note(f"Differences between conditions were not tested, as there are {_unreplicated(design)}.")
        return None
    if (single := (sizes := design.samples.condition.value_counts()).index[sizes == 1]).size:
        note(f"With one sample each, {listed(sorted(single))} are taken to be as noisy as the other conditions.")
    weights = np.column_stack(list(design.comparisons.values()))
    contrasts = design.changes(design.filled(levelled)) @ weights
    labels = pd.Index([f"contrast {number}" for number in range(weights.shape[1])])
    by_sample = store_profiles(run, levelled, design.samples.index)
    activity, _ = estimate_activities(run, by_sample, inputs.binding)
    difference, z = estimate_activities(run, store_profiles(run, contrasts, labels), inputs.binding)
    p = np.maximum(_p_values(design, activity.to_numpy(float).T, weights).T, 2 * ndtr(-np.abs(z.to_numpy(float))))
    tables = [
        pd.DataFrame({"regulator": difference.columns, "condition": condition, "reference": reference})
        .assign(difference=difference.iloc[row].to_numpy(), p_value=p[row], q_value=q_values(p[row]))
        .sort_values(["p_value", "regulator"])
        for row, (condition, reference) in enumerate(design.comparisons)
    ]
    return pd.concat(tables, ignore_index=True)
