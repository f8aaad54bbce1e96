"""Cooperating regulators: sets whose shared targets respond beyond the sum of what the members do alone.

All regulators are fitted jointly, Y = X A + R. A set grows by the partner that best explains the whitened residuals of
the genes that the set binds: with w the partner's binding, centred over those genes,

    T = |sum_g w_g r_g|^2 / sum_g w_g^2 |r_g|^2.

Each null replicate takes its own best partner, so the p-value allows for the search. The fit is by least squares:
medians do not add, so the residuals of an SVR would show cooperation where there is none.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from dasknet.mlsvr.regulators.correlations import standardising
from dasknet.mlsvr.regulators.stopping import p_values, sequential
from dasknet.numerics.arrays import Floats, Integers
from dasknet.numerics.fdr import SIGNIFICANT, q_values
from dasknet.numerics.streams import stream

FEWEST_SHARED = 8
"""Genes that a partner binds, and as many that it does not: 256 flips of their signs then allow a p-value of 0.01."""
_MOST_GENES = 600
"""The most strongly bound genes of a set are tested, which bounds the time and memory of its replicates."""
_COLUMNS = {"start": "str", "regulators": "str", "size": int, "n_genes": int, "statistic": float, "p_value": float}

type Row = tuple[str, str, int, int, float, float]


class Step(NamedTuple):
    members: list[int]
    n_genes: int
    statistic: float
    p_value: float


def residuals(points: Floats, binding: csc_array, correlations: Floats) -> Floats:
    """What the joint additive fit of all regulators, with an intercept, leaves of genes x components `points`."""
    x, centred = binding.astype(float), points - points.mean(axis=0)
    mean, inverse_length = standardising(binding)
    ridged = correlations + 1e-6 * np.eye(len(mean))  # Identical regulators share their activity.
    activity = np.linalg.solve(ridged, (x.T @ centred) * inverse_length[:, None]) * inverse_length[:, None]
    return np.asarray(centred - x @ activity + mean @ activity, np.float32)


def _whitened(residual: Floats) -> Floats:
    """Partly whitened, because the set's own false sites add much noise along its activity."""
    centred = residual - residual.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    return np.asarray(centred @ axes / np.sqrt(variances.clip(0) + variances.mean() / 4 + 1e-12), np.float32)


def _statistics(partners: Floats, residual: Floats) -> Floats:
    """Replicates x partners, from genes x partners and genes x replicates x components."""
    sums = (partners.T @ residual.reshape(len(residual), -1)).reshape(partners.shape[1], *residual.shape[1:])
    own = np.square(partners).T @ np.einsum("grc,grc->gr", residual, residual)
    return np.asarray((np.einsum("prc,prc->pr", sums, sums) / np.maximum(own, 1e-20)).T)


def _best_partner(
    partners: Floats, residual: Floats, permutations: int, generator: np.random.Generator
) -> tuple[int, float, float]:
    """The best partner's position, its T, and the larger of two p-values.

    Shuffling the residuals allows for their skew, and flipping their signs for the larger variance of shared targets.
    """
    observed = _statistics(partners, residual[:, None])[0]
    order = np.arange(len(residual))[:, None]

    def shuffled(_: int, count: int) -> Floats:
        replicates = residual[generator.permuted(order.repeat(count, axis=1), axis=0)]
        return _statistics(partners, replicates).max(axis=1, keepdims=True)

    def flipped(_: int, count: int) -> Floats:
        replicates = residual[:, None] * generator.choice(np.array([-1, 1], np.float32), (len(order), count, 1))
        return _statistics(partners, replicates).max(axis=1, keepdims=True)

    p = 0.0
    for null in (flipped, shuffled):
        maxima = sequential(null, observed.max(), permutations, batch=50, enough=20)
        p = max(p, float(p_values((maxima >= observed.max()).sum(), len(maxima))))
    return int(observed.argmax()), float(observed.max()), p


def grow(
    first: int, binding: Floats, residual: Floats, largest: int, permutations: int, generator: np.random.Generator
) -> list[Step]:
    """Add partners to the regulator `first` while each is significant. `binding` is genes x candidates."""
    members, steps = [first], list[Step]()
    is_bound = binding != 0
    while len(members) < largest and all(step.p_value < SIGNIFICANT for step in steps):
        bound: Integers = np.flatnonzero(is_bound[:, members].all(axis=1))
        own = binding[bound][:, members].prod(axis=1)
        kept = np.argsort(-np.abs(own), kind="stable")[:_MOST_GENES]
        genes, own = bound[kept], own[kept]
        shared = is_bound[genes].sum(axis=0)
        candidates = np.flatnonzero((shared >= FEWEST_SHARED) & (shared <= len(genes) - FEWEST_SHARED))
        if not len(candidates):
            break
        partners = binding[genes][:, candidates]
        whitened = _whitened(residual[genes] * np.sign(own)[:, None])
        best, statistic, p = _best_partner(partners - partners.mean(axis=0), whitened, permutations, generator)
        members = [*members, int(candidates[best])]
        weakest = max([p, *(step.p_value for step in steps)])  # A set is no surer than the steps that led to it.
        steps.append(Step(members, int(is_bound[bound, members[-1]].sum()), statistic, weakest))
    return steps


def search(
    first: int, names: pd.Index, binding: Floats, residual: Floats, largest: int, permutations: int, seed: int
) -> list[Row]:
    """`grow` for the candidates of these `names`, as rows of the table."""
    steps = grow(first, binding, residual, largest, permutations, stream(seed, "cooperation", names[first]))
    return [(names[first], " + ".join(sorted(names[step.members])), len(step.members), *step[1:]) for step in steps]


def sets_table(rows: Iterable[Row]) -> pd.DataFrame:
    sets = pd.DataFrame(list(rows), columns=list(_COLUMNS)).astype(_COLUMNS)
    sets["q_value"] = q_values(sets.p_value.to_numpy())
    return sets.sort_values(["p_value", "statistic", "start"], ascending=[True, False, True], ignore_index=True)
