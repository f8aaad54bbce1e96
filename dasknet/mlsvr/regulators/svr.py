"""Linear epsilon-SVR with one unknown and no intercept, for many responses at once.

For each column y of a matrix, find the a that minimises

    a^2 / 2 + C sum_i max(0, |y_i - x_i a| - epsilon),

leaving out missing y_i. The gradient rises with a, at a slope of at least 1, so its root is found by bracketing and
interpolation. Sixteen columns are solved together, one in each vector lane. `reference.py` has the plain version.
"""

import numpy as np

from dasknet.numerics.arrays import Floats
from dasknet.numerics.compiled import kernel
from dasknet.numerics.simd import WIDTH, broadcast, if_above, load, padded, store, total

C = 1.0
TOLERANCE = 0.05
"""How far above its minimum the objective may stay. Moving a by one standard error raises it by about 0.5."""

_MOST_STEPS = 100
"""A guard against rounding: each step cuts at least a fifth off the bracket."""


def svr(y: Floats, x: Floats, epsilon: float, tolerance: float = TOLERANCE) -> Floats:
    """The coefficient of each column of `y` on the vector `x`."""
    fitted = padded(np.zeros((1, y.shape[1])))
    fit_columns(padded(y), padded(x[None]), len(y), y.shape[1], fitted, float(epsilon), tolerance)
    return fitted[0, : y.shape[1]]


@kernel
def fit_columns(
    y: Floats, x: Floats, rows: int, columns: int, fitted: Floats, epsilon: float, tolerance: float
) -> None:
    """Fit each column of `y[:rows, :columns]` on `x[0, :rows]`, into `fitted[0]`. All three are `padded` matrices."""
    zero, one, far = broadcast(0), broadcast(1), broadcast(np.inf)
    above, below, allowed = broadcast(epsilon), broadcast(-epsilon), broadcast(tolerance)
    for column in range(0, columns, WIDTH):
        # Least squares gives the first point, and the curvature that the objective would have under normal noise.
        xy, yy, xx = zero, zero, np.float32(0)
        for row in range(rows):
            value = load(y, row, column)
            value = if_above(far, value, value, zero)
            xy += broadcast(x[0, row]) * value
            yy += value * value
            xx += x[0, row] * x[0, row]
        a = xy / broadcast(xx + 0.5 / C)
        noise = broadcast(0.5) + broadcast(0.5 / max(rows, 1)) * yy  # The tangent of the root mean square at 1.
        # Under normal noise the loss's curvature is about 0.6 / noise for each unit of x^2.
        step = noise / (noise + broadcast(0.6 * C * xx))

        low, high, low_slope, high_slope = zero - far, far, zero, zero
        for _ in range(_MOST_STEPS):
            pull = zero
            for row in range(rows):
                weight = broadcast(x[0, row])
                residual = load(y, row, column) - weight * a
                pull += weight * (if_above(residual, above, one, zero) - if_above(below, residual, one, zero))
            slope = a - broadcast(C) * pull
            high, high_slope = if_above(slope, zero, a, high), if_above(slope, zero, slope, high_slope)
            low, low_slope = if_above(slope, zero, low, a), if_above(slope, zero, low_slope, slope)

            # By convexity the objective exceeds its minimum by at most |slope| times the distance to it.
            size, width = if_above(slope, zero, slope, zero - slope), high - low
            excess = size * if_above(width, size, size, width)
            if total(if_above(excess, allowed, one, zero)) == 0:
                break
            # False position, kept off the bracket's ends. Until there is a bracket, Newton's step, tripled each time.
            share = low_slope / (low_slope - high_slope)
            share = if_above(
                share, broadcast(0.8), broadcast(0.8), if_above(share, broadcast(0.2), share, broadcast(0.2))
            )
            following = if_above(far, width, low + share * width, a - step * slope)
            a = if_above(excess, allowed, following, a)
            step *= broadcast(3)
        store(fitted, 0, column, a)
