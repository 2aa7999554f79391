"""L-BFGS in single precision, for a model with pairs.

The loss of a row has the slope clip(offset + rate · r, 0, top) in its residual r. That is the
squared loss exactly, or the hinge with its corner smoothed. The intercept is kept at its optimum,
so that the rows' multipliers nearly meet Σαy = 0 after every step.

Only the loss's part of each change in the gradient is remembered. So the ridge may change between
two calls, and the stored curvature still holds.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from churnsift.core.base.arrays import Floats, Ints, Marks
from churnsift.core.svm import linear
from churnsift.core.svm.approximate import tiles
from churnsift.core.svm.compiled import entry, kernel

Singles = NDArray[Any]  # float32, which NumPy's type hints lose in arithmetic
MEMORY = 6  # steps


class DesignMatrix(NamedTuple):
    """The columns of a fit. Its weights are those of the listed `columns`, then of the tiles."""

    fine: Singles  # (columns, rows); the first is the intercept's
    columns: Ints
    coarse: Singles
    tiles: Ints


class SmoothLoss(NamedTuple):
    """The rows' loss terms, and the three numbers that give their slope."""

    label: Singles  # (copies, rows), as in `Hinges`
    target: Singles
    cost: Singles
    offset: float
    rate: float
    top: float


class LbfgsState(NamedTuple):
    """A fit's weights, its last steps and its scratch space."""

    theta: Singles
    ridge: Singles
    scale: Singles  # the preconditioner; a weight for which it is zero never moves
    xt_alpha: Singles  # Aᵀα, which is minus the gradient of the loss
    direction: Singles
    steps: Singles  # (MEMORY, weights)
    changes: Singles  # of the loss's gradient, by step
    factors: Floats  # (2, MEMORY), for the two-loop recursion
    scores: Singles
    along: Singles  # A · direction, and scratch
    scaled_alpha: Singles  # (copies, rows): each multiplier α over its cost
    taken: Ints  # one number: the steps so far
    cancelled: Marks


@kernel
def _scores(design: DesignMatrix, weights: Singles, out: Singles) -> None:
    linear.fill(out, 0.0)
    linear.add_product(design.fine, design.columns, weights, 1.0, out)
    tiles.add_product(design.coarse, design.tiles, weights[len(design.columns) :], out)


@kernel
def _slope(
    loss: SmoothLoss, scores: Singles, along: Singles, length: float
) -> tuple[float, float, float]:
    """The loss's derivatives after the scores have moved by `length` times `along`.

    Return the first and the second derivative in that direction, and the mixed one with b.
    """
    zero, step = np.float32(0), np.float32(length)
    offset, rate, top = np.float32(loss.offset), np.float32(loss.rate), np.float32(loss.top)
    slope = second = cross = zero
    for copy in range(len(loss.cost)):
        label, target, cost = loss.label[copy], loss.target[copy], loss.cost[copy]
        for i in range(len(scores)):
            raw = offset + rate * (target[i] - label[i] * (scores[i] + step * along[i]))
            scaled = min(max(raw, zero), top)
            slope -= cost[i] * scaled * label[i] * along[i]
            curved = cost[i] * along[i] if scaled == raw else zero
            second += curved * along[i]
            cross += curved
    return float(slope), loss.rate * float(second), loss.rate * float(cross)


@kernel
def _line_search(
    loss: SmoothLoss, scores: Singles, along: Singles, ridge_slope: float, curvature: float
) -> float:
    """Move the scores to the lowest point along a line, by Newton's method inside a bracket.

    `ridge_slope` and `curvature` are the ridge's derivatives. Return the length of the step.
    """
    low, high, length, first = -math.inf, math.inf, 0.0, 0.0
    for _ in range(30):
        slope, second, _cross = _slope(loss, scores, along, length)
        slope += ridge_slope + length * curvature
        first = first or abs(slope)
        if abs(slope) <= 0.01 * first or high - low < 1e-6:
            break
        low, high = (length, high) if slope < 0 else (low, length)
        max_move = 1.0 + 3.0 * abs(length)
        move = min(max(-slope / max(second + curvature, 1e-30), -max_move), max_move)
        length = length + move if low < length + move < high else 0.5 * (low + high)
        if abs(move) < 1e-6:
            break
    linear.add_scaled(length, along, scores)
    return length


@kernel
def _refit_intercept(design: DesignMatrix, loss: SmoothLoss, state: LbfgsState) -> None:
    """Put the intercept at its optimum. Write α and Aᵀα."""
    state.theta[0] += _line_search(loss, state.scores, design.fine[0], 0.0, 0.0)
    zero, signed, scores = np.float32(0), state.along, state.scores
    offset, rate, top = np.float32(loss.offset), np.float32(loss.rate), np.float32(loss.top)
    linear.fill(signed, 0.0)
    for copy in range(len(loss.cost)):
        label, target, cost = loss.label[copy], loss.target[copy], loss.cost[copy]
        scaled = state.scaled_alpha[copy]
        for i in range(len(scores)):
            scaled[i] = min(max(offset + rate * (target[i] - label[i] * scores[i]), zero), top)
            signed[i] += cost[i] * scaled[i] * label[i]
    linear.fill(state.xt_alpha, 0.0)
    linear.add_transposed(design.fine, design.columns, signed, state.xt_alpha)
    tiles.add_transposed(design.coarse, design.tiles, signed, state.xt_alpha[len(design.columns) :])


@kernel
def _dot_gradient_change(state: LbfgsState, k: int, vector: Singles) -> float:
    """The product of `vector` with the whole gradient's change in step k."""
    step, change, total = state.steps[k], state.changes[k], np.float32(0)
    for j in range(len(vector)):
        total += (change[j] + state.ridge[j] * step[j]) * vector[j]
    return float(total)


@kernel
def _find_direction(state: LbfgsState) -> None:
    """Write the search direction, by the two-loop recursion."""
    direction, ridge, taken = state.direction, state.ridge, state.taken[0]
    oldest, (inverses, amounts) = max(taken - MEMORY, 0), (state.factors[0], state.factors[1])
    for j in range(len(direction)):
        direction[j] = state.xt_alpha[j] - ridge[j] * state.theta[j]
    initial_scale = 1.0
    for t in range(taken - 1, oldest - 1, -1):
        k = t % MEMORY
        step, change = state.steps[k], state.changes[k]
        curvature = _dot_gradient_change(state, k, step)
        inverses[k] = 1.0 / curvature if curvature > 1e-20 else 0.0
        amounts[k] = inverses[k] * linear.dot(step, direction)
        amount, size = np.float32(amounts[k]), np.float32(0)
        for j in range(len(direction)):
            full_change = change[j] + ridge[j] * step[j]
            direction[j] -= amount * full_change
            size += full_change * full_change * state.scale[j]
        if t == taken - 1 and inverses[k] and size > 0:
            initial_scale = curvature / float(size)
    for j in range(len(direction)):
        direction[j] *= np.float32(initial_scale) * state.scale[j]
    for t in range(oldest, taken):
        k = t % MEMORY
        amount = amounts[k] - inverses[k] * _dot_gradient_change(state, k, direction)
        linear.add_scaled(amount, state.steps[k], direction)


@kernel
def _step(design: DesignMatrix, loss: SmoothLoss, state: LbfgsState) -> None:
    direction, along, ones = state.direction, state.along, design.fine[0]
    _find_direction(state)
    _scores(design, direction, along)
    # The intercept goes along, so that the line stays close to where that is optimal.
    weight = _slope(loss, state.scores, ones, 0.0)[1]
    shift = -_slope(loss, state.scores, along, 0.0)[2] / weight if weight > 0 else 0.0
    linear.add_scaled(shift, ones, along)
    ridge_slope = curvature = np.float32(0)
    for j in range(len(direction)):
        ridge_slope += state.ridge[j] * direction[j] * state.theta[j]
        curvature += state.ridge[j] * direction[j] * direction[j]
    length = _line_search(loss, state.scores, along, float(ridge_slope), float(curvature))
    step, change = state.steps[state.taken[0] % MEMORY], state.changes[state.taken[0] % MEMORY]
    linear.fill(step, 0.0)
    linear.add_scaled(length, direction, step)
    linear.add_scaled(1.0, step, state.theta)
    state.theta[0] += length * shift
    linear.copy(state.xt_alpha, change)
    _refit_intercept(design, loss, state)
    linear.add_scaled(-1.0, state.xt_alpha, change)
    state.taken[0] += 1


@kernel
def _values(loss: SmoothLoss, state: LbfgsState) -> tuple[float, float, float]:
    """The objective, the part of the dual that has no columns, and the dual."""
    zero, is_squared = np.float32(0), loss.top == math.inf
    primal = base = penalty = gains = zero
    for copy in range(len(loss.cost)):
        label, target, cost = loss.label[copy], loss.target[copy], loss.cost[copy]
        scaled, scores = state.scaled_alpha[copy], state.scores
        for i in range(len(scores)):
            shortfall = max(target[i] - label[i] * scores[i], zero)
            primal += cost[i] * shortfall * (shortfall if is_squared else np.float32(1))
            base += cost[i] * scaled[i] * target[i]
    for j in range(len(state.theta)):
        penalty += state.ridge[j] * state.theta[j] ** 2
        gains += state.xt_alpha[j] ** 2 / state.ridge[j] if state.scale[j] > 0 else zero
    base -= primal if is_squared else zero
    return float(primal + 0.5 * penalty), float(base), float(base - 0.5 * gains)


@entry
def descend(
    design: DesignMatrix, loss: SmoothLoss, state: LbfgsState, steps: int, gap: float, above: float
) -> tuple[float, float, float]:
    """Take up to `steps` L-BFGS steps, which improve `state` in place.

    Stop early once the relative duality gap is at most `gap`, or the dual value reaches `above`.
    Return the objective, the constant D of the dual cut (see `Solver.cut`) and the dual value. All
    three are estimates: a proof may use only α, once it is made feasible.
    """
    if state.taken[0] == 0:
        _scores(design, state.theta, state.scores)
        _refit_intercept(design, loss, state)
    while True:
        primal, base, dual = _values(loss, state)
        if steps == 0 or primal - dual <= gap * primal or dual >= above or state.cancelled[0]:
            return primal, base, dual
        _step(design, loss, state)
        steps -= 1
