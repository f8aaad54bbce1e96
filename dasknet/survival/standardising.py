"""Giving each gene a mean of 0 and an SD of 1 over the patients, so that all weigh alike."""

import numpy as np

from dasknet.errors import InputError
from dasknet.guards.notes import note
from dasknet.numerics.arrays import Flags, Floats


def standardised(values: Floats, name: str) -> tuple[Floats, Flags]:
    """The usable rows of genes x patients, with 0 for missing values, and which rows those are."""
    measured = 2 * np.isnan(values).sum(axis=1) <= values.shape[1]
    usable = measured & (np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1))
    if not usable.any():
        raise InputError(f"{name}: no gene varies and has values in half of the patients who have follow-up.")
    if not usable.all():
        note(f"{name}: left out {(~usable).sum():,} genes that are constant in these patients or missing in most.")
    values = values[usable]
    missing = np.isnan(values)
    values -= np.nanmean(values, axis=1, keepdims=True)
    values /= np.nanstd(values, axis=1, keepdims=True)
    if missing.any():
        values[missing] = 0
        note(f"{name}: put the gene's mean in place of {missing.sum():,} missing values.")
    return values, usable
