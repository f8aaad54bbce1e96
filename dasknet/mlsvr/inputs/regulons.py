"""Regulators across priors: their merged binding, their twins, and whether they are expressed."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csc_array, diags_array

from dasknet.numerics.arrays import Floats, Integers

ABSENT_LENGTH = 0.05
"""In a joint fit, an absent factor has this share of the others' say, and so yields its targets to them."""


def merged(priors: Sequence[csc_array], weights: Floats | None = None) -> csc_array:
    """The sum of the priors' strengths, each in units of the regulator's typical site and times the prior's weight.

    A pair's sign comes from the priors that have signs, as one of ChIP-seq peaks has not.
    """
    if len(priors) == 1:
        return priors[0]
    parts = []
    for prior, weight in zip(priors, np.ones(len(priors)) if weights is None else weights, strict=True):
        typical = np.sqrt(prior.astype(float).power(2).sum(axis=0) / np.diff(prior.indptr).clip(1))
        parts.append(prior @ diags_array(weight / typical.clip(1e-30)))
    nothing = csc_array(priors[0].shape)
    sizes, signed = sum(map(abs, parts), nothing), sum((part for part in parts if part.min() < 0), nothing)
    return csc_array(sizes - 2 * sizes * (signed < 0), dtype=np.float32).sorted_indices()


def twins(weights: csc_array) -> Integers:
    """For each regulator, the position of the first with the very same binding."""
    first: dict[bytes, int] = {}
    columns = (slice(*weights.indptr[column : column + 2]) for column in range(weights.shape[1]))
    keys = (weights.indices[column].tobytes() + weights.data[column].tobytes() for column in columns)
    return np.array([first.setdefault(key, position) for position, key in enumerate(keys)])


def expression_of(regulators: Sequence[str], expressed: pd.Series | None) -> Floats:
    """1 for a regulator that is expressed, 0 for an absent one, and NaN if unknown. A dimer needs both its parts.

    >>> expression_of(["Esr1", "RXRA::VDR", "RXRA::X", "AP1"], pd.Series({"ESR1": True, "RXRA": True, "VDR": False}))
    array([ 1.,  0., nan, nan])
    """
    pairs = () if expressed is None else zip(expressed.index.tolist(), expressed.tolist(), strict=True)
    known = {gene.casefold(): float(flag) for gene, flag in sorted(pairs, key=lambda pair: pair[1])}
    parts = ([known.get(gene, np.nan) for gene in name.casefold().split("::")] for name in regulators)
    return np.array([0 if 0 in own else np.min(own) for own in parts], float)


def presence(expressed: Floats) -> Floats:
    """Each regulator's length in the joint fit of activities."""
    return np.where(expressed == 0, ABSENT_LENGTH, 1.0)
