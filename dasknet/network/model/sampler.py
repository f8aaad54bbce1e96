"""The Gibbs sampler of one gene's regulators, under a spike-and-slab prior (George and McCulloch 1993).

A gene has a few *slots*, each empty (the spike) or holding one *column* (a regulator with a shape over time) and a
strength from one *component* of the slab, a mixture of normals. A slot is redrawn from all columns and components at
once, so the sampler steps directly between regulators that look alike. The estimates are Rao-Blackwellised: they
average the probabilities of those draws, not their outcomes. The kinetic regime takes Metropolis steps with the
strengths integrated out, since a slow decay trades against a large strength.

Arrays over columns are shapes x regulators, flattened.
"""

import numpy as np

from dasknet.numerics.arrays import Floats, Integers
from dasknet.numerics.compiled import vector_kernel

F = np.float32
REGIME_MOVES = 2
"""Metropolis steps in a sweep, each to one of the eight regimes around the present one."""


@vector_kernel
def _weigh(
    scores: Floats, norms: Floats, odds: Floats, slab: Floats, variance: float, weights: Floats, top: Floats
) -> float:
    """Fill `weights` (components x columns) with odds times Bayes factor; return the empty slot's on their scale."""
    noise = F(1 / variance)
    for c in range(len(top)):
        top[c] = 0
    for k in range(len(slab)):
        prior = F(1 / slab[k, 1])
        pull = F(slab[k, 0] / slab[k, 1])
        offset = F(slab[k, 0] * pull)
        for c in range(len(top)):
            shift = scores[c] * noise + pull
            exponent = F(0.5) * (shift * shift / (norms[c] * noise + prior) - offset)
            exponent = exponent if odds[k, c] > 0 else F(0)
            weights[k, c] = exponent
            top[c] = exponent if exponent > top[c] else top[c]
    largest = F(0)
    for c in range(len(top)):
        largest = top[c] if top[c] > largest else largest
    for k in range(len(slab)):
        slab_to_noise = F(slab[k, 1]) * noise
        for c in range(len(top)):
            # exp(x) as exp(x / 64)^64 from its series: unlike the library's, this runs in vector lanes.
            x = (weights[k, c] - largest) * F(1 / 64)
            x = x if x > F(-0.7) else F(-0.7)
            e = F(1) + x * (
                F(1) + x * (F(1 / 2) + x * (F(1 / 6) + x * (F(1 / 24) + x * (F(1 / 120) + x * F(1 / 720)))))
            )
            for _ in range(6):
                e *= e
            weights[k, c] = odds[k, c] * e / np.sqrt(F(1) + norms[c] * slab_to_noise)
    return float(np.exp(-float(largest)))


@vector_kernel
def _score(
    activities: Floats, residual: Floats, shapes: Floats, segment: Integers, sums: Floats, scores: Floats
) -> None:
    """Each column's product with the residual, through each regulator's sum over each segment of time."""
    regulators = activities.shape[1]
    for s in range(len(sums)):
        for j in range(regulators):
            sums[s, j] = 0
    for n in range(len(residual)):
        row, value = sums[segment[n]], residual[n]
        for j in range(regulators):
            row[j] += value * activities[n, j]
    for m in range(len(shapes)):
        row = scores[m * regulators : (m + 1) * regulators]
        for j in range(regulators):
            row[j] = 0
        for s in range(len(sums)):
            sign = shapes[m, s]
            for j in range(regulators):
                row[j] += sign * sums[s, j]


@vector_kernel
def _dot(a: Floats, b: Floats) -> float:
    total = F(0)
    for n in range(len(a)):
        total += a[n] * b[n]
    return float(total)


@vector_kernel
def _evidence(
    gram: Floats, projected: Floats, inputs: Floats, held: Integers, slab: Floats, variance: float, images: Floats,
    lower: Floats,
) -> float:  # fmt: skip
    """The log evidence of the filled slots in one regime, up to terms that no regime changes.

    Leaves their `images` under the Gram matrix, and in `lower` the Cholesky factor of the strengths' posterior
    precision, with the whitened posterior mean as its last row.
    """
    slots = len(held)
    total = 0.0
    for a in range(slots):
        if held[a] < 0:
            continue
        for n in range(len(projected)):
            images[a, n] = _dot(gram[n], inputs[a])
        shift = _dot(projected, inputs[a]) / variance + slab[held[a], 0] / slab[held[a], 1]
        for b in range(a + 1):
            if held[b] < 0:
                continue
            entry = _dot(images[a], inputs[b]) / variance
            for c in range(b):
                if held[c] >= 0:
                    entry -= lower[a, c] * lower[b, c]
            if b < a:
                lower[a, b] = entry / lower[b, b]
                shift -= lower[a, b] * lower[slots, b]
            else:
                lower[a, a] = np.sqrt(max(entry, 0.0) + 1 / slab[held[a], 1])
        lower[slots, a] = shift / lower[a, a]
        total += lower[slots, a] ** 2 / 2 - np.log(lower[a, a])
    return total


@vector_kernel
def sample_gene(
    activities: Floats, shapes: Floats, segment: Integers, norms: Floats, odds: Floats, slab: Floats, gram: Floats,
    projected: Floats, squares: Floats, log_prior: Floats, variance: float, drifts: int, uniform: Floats,
    normal: Floats, chi_squared: Floats, burn_in: int, moments: Floats, visits: Floats, draws: Integers,
) -> None:  # fmt: skip
    """Add each kept sweep's moments of every strength to `moments`, and count its regime in `visits`.

    activities: points x regulators. shapes: shapes x segments. segment: of each point.
    odds: components x columns, of the prior. slab: components x (mean, variance).
    For each regime: norms, u'F'PFu of each column; gram, F'PF; projected, F'Py; and squares, y'Py plus the squares of
    the replicates and of the noise prior.
    draws: kept sweeps x slots, to be filled with component * columns + column, or -1 for an empty slot.
    uniform: sweeps x (slots + 2 REGIME_MOVES). normal: sweeps x 2 x slots. moments: 3 x components x columns.
    """
    points, regulators = activities.shape
    components, columns = odds.shape
    slots = normal.shape[2]
    held, column = np.empty(slots, np.int64), np.empty(slots, np.int64)
    strength, cholesky = np.empty(slots), np.empty((2, slots + 1, slots))
    inputs, all_images = np.empty((slots, points), F), np.empty((2, slots, points), F)
    residual, sums = np.empty(points, F), np.empty((shapes.shape[1], regulators), F)
    scores, top = np.empty(columns, F), np.empty(columns, F)
    weights, free, totals = np.empty((components, columns), F), np.empty((components, columns), F), np.empty(components)
    for k in range(components):
        for c in range(columns):
            free[k, c] = odds[k, c]
    for a in range(slots):
        held[a] = -1
    regime = side = filled = 0
    for other in range(len(squares)):
        if log_prior[other] - squares[other] / variance / 2 > log_prior[regime] - squares[regime] / variance / 2:
            regime = other

    for sweep in range(len(uniform)):
        images = all_images[side]
        a = 0
        while a < slots:
            if held[a] >= 0:
                for k in range(components):
                    for c in range(column[a] % regulators, columns, regulators):
                        free[k, c] = odds[k, c]
                held[a] = -1
                filled -= 1
            for n in range(points):
                residual[n] = projected[regime, n]
            for b in range(slots):
                if held[b] >= 0:
                    for n in range(points):
                        residual[n] -= F(strength[b]) * images[b, n]
            _score(activities, residual, shapes, segment, sums, scores)
            # Any of the empty slots could hold a new edge; this keeps edges independent in the prior.
            empty = _weigh(scores, norms[regime], free, slab, variance, weights, top) * (slots - filled)
            total = empty
            for k in range(components):
                part = F(0)
                for c in range(columns):
                    part += weights[k, c]
                totals[k] = part
                total += part
            # Empty slots in a row face the same choice, until one of them is filled.
            repeats = 1
            while uniform[sweep, a] * total <= empty and a + 1 < slots and held[a + 1] < 0:
                a += 1
                repeats += 1
            if sweep >= burn_in:
                share, noise = F(repeats / total), F(1 / variance)
                for k in range(components):
                    prior, pull = F(1 / slab[k, 1]), F(slab[k, 0] / slab[k, 1])
                    for c in range(columns):
                        uncertainty = F(1) / (norms[regime, c] * noise + prior)
                        mean = (scores[c] * noise + pull) * uncertainty
                        weight = weights[k, c] * share
                        moments[0, k, c] += weight
                        moments[1, k, c] += weight * mean
                        moments[2, k, c] += weight * (mean * mean + uncertainty)
            left = uniform[sweep, a] * total - empty
            if left > 0:
                k = chosen = 0
                while k < components - 1 and left > totals[k]:
                    left -= totals[k]
                    k += 1
                for c in range(columns):
                    if weights[k, c] > 0:
                        chosen = c
                        left -= weights[k, c]
                        if left <= 0:
                            break
                held[a], column[a] = k, chosen
                filled += 1
                precision = norms[regime, chosen] / variance + 1 / slab[k, 1]
                shift = scores[chosen] / variance + slab[k, 0] / slab[k, 1]
                strength[a] = shift / precision + normal[sweep, 0, a] / np.sqrt(precision)
                for n in range(points):
                    inputs[a, n] = activities[n, chosen % regulators] * shapes[chosen // regulators, segment[n]]
                for n in range(points):
                    images[a, n] = _dot(gram[regime, n], inputs[a])
                for k in range(components):
                    for c in range(chosen % regulators, columns, regulators):
                        free[k, c] = 0
            a += 1

        current = -np.inf
        for move in range(REGIME_MOVES + 1):
            other, threshold = regime, -np.inf
            if move:
                step = int(uniform[sweep, slots + 2 * move - 2] * 8)
                step += step > 3
                decay, drift = regime // drifts + step // 3 - 1, regime % drifts + step % 3 - 1
                other = decay % (len(squares) // drifts) * drifts + drift % drifts
                threshold = current + np.log(uniform[sweep, slots + 2 * move - 1])
            evidence = log_prior[other] - squares[other] / variance / 2
            evidence += _evidence(
                gram[other], projected[other], inputs, held, slab, variance, all_images[1 - side], cholesky[1 - side]
            )
            if evidence >= threshold:
                regime, current, side = other, evidence, 1 - side

        lower, images, remaining = cholesky[side], all_images[side], squares[regime]
        for a in range(slots - 1, -1, -1):
            if held[a] >= 0:
                value = lower[slots, a] + normal[sweep, 1, a]
                cross = 0.0
                for b in range(a + 1, slots):
                    if held[b] >= 0:
                        value -= lower[b, a] * strength[b]
                        cross += strength[b] * _dot(images[a], inputs[b])
                value /= lower[a, a]
                strength[a] = value
                remaining += value * (
                    value * _dot(images[a], inputs[a]) + 2 * (cross - _dot(projected[regime], inputs[a]))
                )
        variance = max(remaining, 1e-6 * squares[regime]) / chi_squared[sweep]
        if sweep >= burn_in:
            visits[regime] += 1
            for a in range(slots):
                draws[sweep - burn_in, a] = held[a] * columns + column[a] if held[a] >= 0 else -1
