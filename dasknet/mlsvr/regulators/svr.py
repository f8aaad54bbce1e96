"""Linear epsilon-SVR with one unknown and no intercept, for many responses at once.

For each column y of a matrix, find the a that minimises

    a^2 / 2 + C sum_i max(0, |y_i - x_i a| - epsilon),

leaving out missing y_i. The gradient rises with a, at a slope of at least 1, so its root is found by bracketing and
interpolation. Sixteen columns are solved together, one in each vector lane. `reference.py` has the plain version.
"""

import numpy as np

from dasknet.numerics.arrays import Floats
from dasknet.numerics.compiled import kernel
from dasknet.numerics.simd import WIDTH, if_above, load, spread, store, total

C = 1.0
TOLERANCE = 0.05
"""How far above its minimum the objective may stay. Moving a by one standard error raises it by about 0.5."""

_MOST_STEPS = 100


def padded(values: Floats) -> Floats:
    """A matrix as the kernels need it: float32, C-ordered, with zero columns up to a multiple of the lane width.

    It starts on a cache line, so that no load of sixteen lanes takes two.
    """
    rows, columns = len(values), values.shape[1] + -values.shape[1] % WIDTH
    memory = np.zeros(rows * columns + WIDTH, np.float32)
    matrix = memory[-memory.ctypes.data // memory.itemsize % WIDTH :][: rows * columns].reshape(rows, columns)
    matrix[:, : values.shape[1]] = values
    return matrix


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
    zero, one, far = spread(0), spread(1), spread(np.inf)
    above, below, allowed = spread(epsilon), spread(-epsilon), spread(tolerance)
    for column in range(0, columns, WIDTH):
        # Least squares gives the first point, and the curvature that the objective would have under normal noise.
        xy, yy, xx = zero, zero, np.float32(0)
        for row in range(rows):
            value = load(y, row, column)
            value = if_above(far, value, value, zero)
            xy += spread(x[0, row]) * value
            yy += value * value
            xx += x[0, row] * x[0, row]
        a = xy / spread(xx + 0.5 / C)
        noise = spread(0.5) + spread(0.5 / max(rows, 1)) * yy  # The tangent of the root mean square at 1.
        step = noise / (noise + spread(0.6 * C * xx))

        low, high, low_slope, high_slope = zero - far, far, zero, zero
        for _ in range(_MOST_STEPS):
            pull = zero
            for row in range(rows):
                weight = spread(x[0, row])
                residual = load(y, row, column) - weight * a
                pull += weight * (if_above(residual, above, one, zero) - if_above(below, residual, one, zero))
            slope = a - spread(C) * pull
            high, high_slope = if_above(slope, zero, a, high), if_above(slope, zero, slope, high_slope)
            low, low_slope = if_above(slope, zero, low, a), if_above(slope, zero, low_slope, slope)

            # By convexity the objective exceeds its minimum by at most |slope| times the distance to it.
            size, width = if_above(slope, zero, slope, zero - slope), high - low
            excess = size * if_above(width, size, size, width)
            if total(if_above(excess, allowed, one, zero)) == 0:
                break
            share = low_slope / (low_slope - high_slope)
            share = if_above(share, spread(0.8), spread(0.8), if_above(share, spread(0.2), share, spread(0.2)))
            following = if_above(far, width, low + share * width, a - step * slope)
            a = if_above(excess, allowed, following, a)
            step *= spread(3)
        store(fitted, 0, column, a)
