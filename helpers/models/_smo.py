"""Sequential minimal optimisation: the inner loop of the SVM, compiled by numba.

The method is LIBSVM's (second-order choice of the working pair), written so that the compiler can
vectorise both passes over the rows, and so that a solution for one C can start the next.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Single = NDArray[np.float32]
Double = NDArray[np.float64]

#: Stop when no pair of rows breaks the optimality conditions by more than this (as in LIBSVM).
TOLERANCE = 1e-3
#: Stop after this many steps per row (counting 1,000 rows at least) in any case, and use the
#: solution so far: a huge C on overlapping classes may never end.
STEPS_PER_ROW = 500
#: Added to a row's gradient to bar it from being chosen.
BARRED = np.float32(1e30)


@njit(inline="always")
def _key(value: np.float32, row: int) -> np.int64:
    """An integer that sorts as ``value`` does and carries ``row``, so an argmax vectorises."""
    bits = np.int64(np.float32(value).view(np.int32))
    return ((bits ^ ((bits >> 31) & 0x7FFFFFFF)) << 32) | row


@njit(cache=True, nogil=True, fastmath=True)
def _warm_gradient(kernel: Single, sign: Double, limit: Double, beta: Double) -> Single:
    """Stretch ``beta`` out to the new limits if that improves it, and return its gradient."""
    fitted = np.zeros(len(sign))
    stretch = 1e30
    for i in np.flatnonzero(beta):
        stretch = min(stretch, limit[i] / abs(beta[i]))
        row, weight = kernel[i], beta[i]
        for k in range(len(sign)):
            fitted[k] += weight * row[k]
    if np.abs(beta).sum() > (stretch + 1) / 2 * (beta * fitted).sum():
        beta *= stretch
        fitted *= stretch
    return (sign - fitted).astype(np.float32)


@njit(cache=True, nogil=True, error_model="numpy")
def _two_classes(kernel: Single, sign: Double, limit: Double, beta: Double) -> tuple[float, bool]:
    """Improve the signed multipliers ``beta`` in place; give the intercept and if it converged."""
    n = len(sign)
    gradient = _warm_gradient(kernel, sign, limit, beta)
    high, low = np.maximum(sign, 0) * limit, np.minimum(sign, 0) * limit
    # Balanced weights add up only to rounding. Without this slack the last multiplier would count
    # as free, and would throw the intercept to ±1 whenever C is small.
    slack = 1e-9 * min(float(limit.min()), 1 / (float(np.diag(kernel).max()) + 1e-30))
    no_rise = BARRED * (beta >= high - slack).astype(np.float32)
    no_fall = BARRED * (beta <= low + slack).astype(np.float32)
    diagonal = np.diag(kernel)
    i = j = np.int64(0)
    step = top = bottom = np.float32(0)
    for _ in range(STEPS_PER_ROW * max(n, 1000)):
        row_i, row_j = kernel[i], kernel[j]
        first = last = np.int64(-(2**62)) * 2
        for k in range(n):
            g = gradient[k] - step * (row_i[k] - row_j[k])
            gradient[k] = g
            first = max(first, _key(g - no_rise[k], k))
            last = max(last, _key(-g - no_fall[k], k))
        i = first & 0xFFFFFFFF
        top, bottom = gradient[i], gradient[last & 0xFFFFFFFF]
        if top - bottom < TOLERANCE:
            break
        row_i, self_i, best = kernel[i], diagonal[i], np.int64(0)
        for k in range(n):
            gap = max(top - gradient[k] - no_fall[k], np.float32(0))
            curve = max(self_i + diagonal[k] - row_i[k] - row_i[k], np.float32(1e-12))
            best = max(best, _key(gap * gap / curve, k))
        j = best & 0xFFFFFFFF
        curve = max(self_i + diagonal[j] - row_i[j] - row_i[j], np.float32(1e-12))
        move = min((top - gradient[j]) / curve, high[i] - beta[i], beta[j] - low[j])
        beta[i] += move
        beta[j] -= move
        step = np.float32(move)
        for moved in (i, j):
            no_rise[moved] = BARRED if beta[moved] >= high[moved] - slack else 0
            no_fall[moved] = BARRED if beta[moved] <= low[moved] + slack else 0
    free = no_rise + no_fall == 0
    intercept = gradient[free].astype(np.float64).mean() if free.any() else (top + bottom) / 2
    return float(intercept), bool(top - bottom < TOLERANCE)


@njit(cache=True, nogil=True)
def solve(kernel: Single, y: NDArray[np.intp], limit: Double, beta: Double) -> tuple[Double, bool]:
    """Fit one machine for each pair of classes.

    Parameters
    ----------
    kernel : (n, n) float32, C-contiguous
    y : (n,) class codes
    limit : (n,) upper bound of each multiplier: C times the row's weight, above zero
    beta : (n_classes, n)
        ``beta[c, i]`` is row i's multiplier in its machine against class c, positive if the row's
        class is the later one. Zeros, or the solution for a smaller C; updated in place.

    Returns
    -------
    weights : (n + 1, n_classes)
        Weights on the n kernel values, then the intercept, that give each class's margin: the sum
        of its margins against the other classes, divided by the number of classes.
    converged : bool
    """
    weights, converged = np.zeros((len(y) + 1, len(beta))), True
    for b in range(len(beta)):
        for a in range(b):
            rows = np.flatnonzero((y == a) | (y == b))
            sign = np.where(y[rows] == b, 1.0, -1.0)
            if abs(sign.sum()) == len(rows):
                continue
            part = kernel
            if len(rows) < len(y):
                part = np.empty((len(rows), len(rows)), np.float32)
                for p in range(len(rows)):
                    source, target = kernel[rows[p]], part[p]
                    for q in range(len(rows)):
                        target[q] = source[np.uintp(rows[q])]
            pair = np.array([beta[a + b - y[i], i] for i in rows])
            intercept, ended = _two_classes(part, sign, limit[rows], pair)
            converged &= ended
            for p, i in enumerate(rows):
                beta[a + b - y[i], i] = pair[p]
                weights[i, b] += pair[p]
                weights[i, a] -= pair[p]
            weights[-1, b] += intercept
            weights[-1, a] -= intercept
    return weights / len(beta), converged
