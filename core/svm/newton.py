"""One round of the method of multipliers: semismooth Newton steps on a smoothed problem.

A hinge row is max over α in [0, cost] of α·r, r being its residual. With the penalty parameter σ
and the last round's α, the round minimises a piecewise quadratic whose gradient uses

    α̂ = cost · clip(α/cost + σ r, 0, 1).

Rows strictly inside the clip form the *band*, and the Hessian is ridge + σ Σ cost·aaᵀ over them. A
squared row is smooth already: α̂ = 2·cost·max(0, r), and it is in the band when r > 0.
"""

import math

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.svm import lapack, linear, matrix
from churnsift.core.svm.compiled import kernel
from churnsift.core.svm.data import Scratch, WorkingRows

SMALL = 64  # columns; up to here our own factoring is quicker than LAPACK's
# So many rows are added to the Gram matrix between looks at the cancellation flag, and fewer if
# the matrix is dense and wide.
BATCH, WIDE, WIDE_BATCH = 8192, 1_000, 256


@kernel
def estimate_multipliers(
    rows: WorkingRows, m: int, sigma: float, alpha: Floats
) -> tuple[float, float]:
    """Write α̂. Return the rows' loss, and their part of the duality gap."""
    k = rows.squared
    loss = 0.0
    cost, residual = rows.cost, rows.residual
    for i in range(k):
        r = max(residual[i], 0.0)
        alpha[i] = 2.0 * cost[i] * r
        loss += cost[i] * r * r
    cost, residual, scaled_alpha, alpha = cost[k:m], residual[k:], rows.scaled_alpha[k:], alpha[k:]
    zero, one, typed_sigma = cost.dtype.type(0), cost.dtype.type(1), cost.dtype.type(sigma)
    hinges = row_gap = zero
    for i in range(len(cost)):
        r = residual[i]
        alpha[i] = cost[i] * min(max(scaled_alpha[i] + typed_sigma * r, zero), one)
        hinges += cost[i] * max(r, zero)
        row_gap += cost[i] * max(r, zero) - alpha[i] * r
    return loss + hinges, float(row_gap)


@kernel
def update_gram(rows: WorkingRows, m: int, columns: Ints, sigma: float, scratch: Scratch) -> int:
    """Bring Σ cost·aaᵀ up to date with the band. Return how many rows entered or left it."""
    alpha, cost, weight = scratch.alpha, rows.cost, rows.weight
    wanted, picked, values = scratch.along, scratch.picked, scratch.values
    k = rows.squared
    changed = banded = 0
    for i in range(k):
        wanted[i] = cost[i] * 2.0 / sigma if alpha[i] > 0.0 else 0.0
    zero, hinge_alpha, hinge_cost, out = cost.dtype.type(0), alpha[k:m], cost[k:], wanted[k:]
    for i in range(len(hinge_alpha)):
        in_band = (hinge_alpha[i] > zero) & (hinge_alpha[i] < hinge_cost[i])
        out[i] = hinge_cost[i] if in_band else zero
    for i in range(m):
        changed += wanted[i] != weight[i]
        banded += wanted[i] != zero
    if changed == 0:
        return 0
    if changed >= banded:
        clear_gram(rows, m, len(columns))
    n = 0
    for i in range(m):
        picked[n] = i
        n += wanted[i] != weight[i]
    batch = WIDE_BATCH if scratch.buffer.shape[1] > WIDE else BATCH
    for first in range(0, n, batch):
        batch_rows = picked[first : min(first + batch, n)]
        for j in range(len(batch_rows)):
            i = batch_rows[j]
            values[j] = wanted[i] - weight[i]
            weight[i] = wanted[i]
        matrix.add_outer_products(rows.a, columns, batch_rows, values, scratch.buffer, rows.gram)
        if scratch.cancelled[0]:
            break
    return changed


@kernel
def clear_gram(rows: WorkingRows, m: int, d: int) -> None:
    """Empty the Gram matrix of m rows and d columns."""
    linear.fill(rows.weight[:m], 0.0)
    for j in range(d):
        linear.fill(rows.gram[j, :d], 0.0)


@kernel
def _write_newton_system(
    rows: WorkingRows, theta: Floats, ridge: Floats, sigma: float, scratch: Scratch
) -> None:
    """Write the Hessian and the negative gradient."""
    hessian, direction, xt_alpha = scratch.hessian, scratch.direction, scratch.xt_alpha
    for j in range(len(theta)):
        for k in range(j + 1):
            hessian[j, k] = sigma * rows.gram[j, k]
        hessian[j, j] += ridge[j]
        direction[j] = xt_alpha[j] - ridge[j] * theta[j]
    if rows.gram[0, 0] < 1e-6 * rows.cost[0]:  # an empty band leaves b without curvature
        hessian[0, 0] = sigma * rows.cost[0]


@kernel
def find_direction(
    rows: WorkingRows, theta: Floats, ridge: Floats, sigma: float, scratch: Scratch
) -> float:
    """Write the Newton direction. Return how fast the objective falls along it."""
    d = len(theta)
    hessian, direction, xt_alpha = scratch.hessian, scratch.direction[:d], scratch.xt_alpha
    _write_newton_system(rows, theta, ridge, sigma, scratch)
    if d <= SMALL or not lapack.solve_positive(hessian, direction, scratch.lapack_args):
        if d > SMALL:
            _write_newton_system(rows, theta, ridge, sigma, scratch)
        linear.solve_positive(hessian, direction)
    descent = 0.0
    for j in range(d):
        descent += direction[j] * (xt_alpha[j] - ridge[j] * theta[j])
    return descent


@kernel
def _slope(
    rows: WorkingRows, m: int, sigma: float, step: float, scratch: Scratch
) -> tuple[float, float]:
    """How much the rows' slope along the direction has grown after `step`, and its derivative."""
    k = rows.squared
    cost, residual, along, alpha = rows.cost, rows.residual, scratch.along, scratch.alpha
    slope = squared_curvature = 0.0
    for i in range(k):
        r = residual[i] - step * along[i]
        slope += along[i] * (alpha[i] - 2.0 * cost[i] * max(r, 0.0))
        squared_curvature += cost[i] * along[i] * along[i] if r > 0.0 else 0.0
    cost, residual, scaled_alpha = cost[k:m], residual[k:], rows.scaled_alpha[k:]
    along, alpha = along[k:], alpha[k:]
    zero, one = cost.dtype.type(0), cost.dtype.type(1)
    typed_sigma, length = cost.dtype.type(sigma), cost.dtype.type(step)
    hinges = hinge_curvature = zero
    for i in range(len(cost)):
        u = scaled_alpha[i] + typed_sigma * (residual[i] - length * along[i])
        clipped = min(max(u, zero), one)
        hinges += along[i] * (alpha[i] - cost[i] * clipped)
        hinge_curvature += cost[i] * along[i] * along[i] if clipped == u else zero
    return slope + hinges, 2.0 * squared_curvature + sigma * hinge_curvature


@kernel
def find_step(
    rows: WorkingRows, m: int, sigma: float, descent: float, curvature: float, scratch: Scratch
) -> float:
    """A near-exact line search: Newton's method on the slope, kept inside a bracket."""
    low, high, step = 0.0, math.inf, 1.0
    at_low, at_high = -descent, 0.0
    for _ in range(100):
        row_slope, row_curvature = _slope(rows, m, sigma, step, scratch)
        slope = row_slope + step * curvature - descent
        if abs(slope) <= 0.1 * descent:
            return step
        if slope < 0.0:  # halving the other end's slope keeps a flat stretch from stalling it
            low, at_low, at_high = step, slope, 0.5 * at_high
        else:
            high, at_high, at_low = step, slope, 0.5 * at_low
        step -= slope / max(row_curvature + curvature, 1e-300)
        if high == math.inf:
            step = min(step, 4.0 * low)
        elif not 0.02 < (step - low) / (high - low) < 0.98:
            step = low + (high - low) * min(max(at_low / (at_low - at_high), 0.1), 0.9)
    return low
