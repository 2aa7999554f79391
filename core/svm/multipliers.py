"""The method of multipliers (augmented Lagrangian), with shrinking.

Each round minimises a smoothed problem by the steps in `newton`, updates α, and raises the penalty
parameter σ. Then it *shrinks*: rows far from the margin are frozen. Those on the right side are
dropped, and clear violators are summed into the linear term. That is a heuristic, so the duality
gap is computed on all rows, and the rounds resume with a wider margin if it has not closed.
"""

import math
from typing import NamedTuple

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.svm import linear, matrix, newton
from churnsift.core.svm.certificate import dual_value, primal_value, set_residuals
from churnsift.core.svm.compiled import entry, kernel
from churnsift.core.svm.data import SvmData, WorkingRows, Workspace
from churnsift.core.svm.tolerances import CERTAIN, FINISHED, TIE

ATTEMPTS = 12  # each ends with the gap on all rows
ROUNDS = 40  # in an attempt
STEPS = 60  # in a round
# The rest were tuned on the benchmark tables. They change the speed, never the answer.
GROWTH = 4.0  # of σ from one round to the next
SOFT_SIGMA = 1e3  # below this, a round may end on a short step instead of a small gradient
FEWEST_ROWS = 48  # below this, shrinking saves nothing


class StopRule(NamedTuple):
    """A solve ends at a relative gap, or once the optimum is known to be above or below a value."""

    # numba knows no defaults, so a kernel gives all four.
    gap: float = FINISHED
    above: float = math.inf
    below: float = -math.inf
    gap_if_below: float = 0.0  # the relative gap that is still wanted in that case


class SigmaSchedule(NamedTuple):
    """The range of the penalty parameter σ over the rounds, and how eagerly to shrink."""

    first_sigma: float
    max_sigma: float
    width_factor: float  # scales the distance from the margin beyond which rows are frozen


class ActiveColumns(NamedTuple):
    """The columns in use, with their θ and ridge."""

    columns: Ints
    theta: Floats
    ridge: Floats


@kernel
def _is_met(stop: StopRule, primal: float, dual: float) -> bool:
    return (
        primal - dual <= stop.gap * abs(primal)
        or dual >= stop.above
        or (primal <= stop.below and primal - dual <= stop.gap_if_below * primal)
    )


@kernel
def _round(
    rows: WorkingRows,
    m: int,
    active: ActiveColumns,
    sigma: float,
    stop: StopRule,
    offset: float,
    max_move: float,
    work: Workspace,
) -> int:
    """Take Newton steps at one σ. Return 1 if the stop rule looks met, -1 to give up, else 0.

    `offset` is the constant that frozen rows add to the objective. Freezing them is given up when a
    step moves the scores further than `max_move`.
    """
    columns, theta, ridge = active
    scratch, d = work.scratch, len(columns)
    alpha, along = scratch.alpha[:m], scratch.along[:m]
    xt_alpha, direction = scratch.xt_alpha[:d], scratch.direction[:d]
    step, moved = 0.0, math.inf
    for _ in range(STEPS):
        loss, row_gap = newton.estimate_multipliers(rows, m, sigma, alpha)
        is_soft = rows.squared == 0 and sigma < SOFT_SIGMA
        is_short_step = is_soft and step > 0.5 and moved * sigma < 0.5
        if is_short_step and stop.above == math.inf:  # no bound is awaited: skip the gradient
            return 0
        linear.copy(rows.linear_term[:d], xt_alpha)
        matrix.add_transposed(rows.a, columns, alpha, xt_alpha)
        primal, gradient_gap = offset + loss - rows.linear_term[0] * theta[0], abs(xt_alpha[0])
        for j in range(1, d):
            primal += theta[j] * (0.5 * ridge[j] * theta[j] - rows.linear_term[j])
            gradient_gap += 0.5 * (xt_alpha[j] - ridge[j] * theta[j]) ** 2 / ridge[j]
        if _is_met(stop, primal, primal - 1.25 * (row_gap + gradient_gap)):
            return 1
        if is_short_step or gradient_gap <= 0.25 * row_gap:
            return 0
        changed = newton.update_gram(rows, m, columns, sigma, scratch)
        if scratch.cancelled[0]:
            return -1
        if step > 0.0 and changed == 0 and moved * sigma < 1e-9 + 1e-15 * sigma:
            return 0 if row_gap > 0.01 * gradient_gap else 1  # only rounding is left to remove
        descent = newton.find_direction(rows, theta, ridge, sigma, scratch)
        if not descent > 0.0:
            return 0
        linear.fill(along, 0.0)
        matrix.add_product(rows.a, columns, direction, 1.0, along)
        curvature = 0.0
        for j in range(d):
            curvature += ridge[j] * direction[j] ** 2
        step = newton.find_step(rows, m, sigma, descent, curvature, scratch)
        moved = step * math.sqrt(linear.dot(along, along) / m)
        if moved > max_move:
            return -1
        linear.add_scaled(step, direction, theta)
        linear.add_scaled(-step, along, rows.residual[:m])
    newton.estimate_multipliers(rows, m, sigma, alpha)
    return 0


@kernel
def _shrink(
    rows: WorkingRows, m: int, active: ActiveColumns, width: float, is_shrunk: bool, work: Workspace
) -> tuple[int, float]:
    """Copy the rows within `width` of the margin to `work.near`, if that at least halves them.

    Return how many rows are in use now, and what the newly frozen rows add to `offset`.
    """
    near, picked, frozen = work.near, work.scratch.picked, work.scratch.values[:m]
    scaled_alpha, residual, cost = rows.scaled_alpha, rows.residual, rows.cost
    n = 0
    for i in range(m):
        far = ((scaled_alpha[i] == 0.0) & (residual[i] < -width)) | (
            (scaled_alpha[i] == 1.0) & (residual[i] > width)
        )
        frozen[i] = cost[i] * scaled_alpha[i] if far else -1.0
        n += not far
    if n > m // 2 or n == 0:
        return m, 0.0
    n = 0
    for i in range(m):
        picked[n] = i
        n += frozen[i] < 0.0
    for i in range(m):
        frozen[i] = max(frozen[i], 0.0)
    d = len(active.columns)
    summed = work.scratch.xt_alpha[:d]
    linear.fill(summed, 0.0)
    matrix.add_transposed(rows.a, active.columns, frozen, summed)
    offset = linear.dot(frozen, residual) + linear.dot(summed, active.theta)
    for j in range(d):
        near.linear_term[j] = rows.linear_term[j] + summed[j]
    matrix.take_rows(rows.a, active.columns, picked[:n], near.a)
    if is_shrunk:
        _copy_alpha_back(m, work)
    for i in range(n):
        k = picked[i]
        near.cost[i], near.scaled_alpha[i], near.residual[i] = cost[k], scaled_alpha[k], residual[k]
        work.origin[i] = work.origin[k] if is_shrunk else k
    newton.clear_gram(near, n, d)
    return n, offset


@kernel
def _scale_alpha(alpha: Floats, cost: Floats, out: Floats) -> None:
    """Write α / cost, which must be exactly 1 at the upper bound."""
    for i in range(len(out)):
        out[i] = alpha[i] / cost[i] if alpha[i] != cost[i] else out.dtype.type(1)


@kernel
def _copy_alpha_back(n: int, work: Workspace) -> None:
    """Give the near rows' multipliers to the rows that they were copied from."""
    for i in range(n):
        work.rows.scaled_alpha[work.origin[i]] = work.near.scaled_alpha[i]


@kernel
def run_rounds(
    rows: WorkingRows,
    active: ActiveColumns,
    stop: StopRule,
    schedule: SigmaSchedule,
    work: Workspace,
) -> tuple[int, float]:
    """Run rounds until the stop rule looks met, or shrinking proves wrong.

    Return the last round's number of rows and its σ.
    """
    total, d = len(rows.cost), len(active.columns)
    working, m, view = rows, total, active
    sigma, offset, max_move = schedule.first_sigma, 0.0, math.inf
    for _ in range(ROUNDS):
        outcome = _round(working, m, view, sigma, stop, offset, max_move, work)
        if outcome < 0:
            break
        _scale_alpha(work.scratch.alpha, working.cost, working.scaled_alpha[:m])
        if outcome > 0 or rows.squared == total:
            break
        if rows.squared == 0 and m > FEWEST_ROWS + d and schedule.width_factor < math.inf:
            width = schedule.width_factor * (0.08 / math.sqrt(sigma) + 0.3 / sigma)
            n, constant = _shrink(working, m, view, width, m < total, work)
            if n < m:
                working, m, offset, max_move = work.near, n, offset + constant, width
                view = ActiveColumns(work.identity[:d], active.theta, active.ridge)
        sigma = min(sigma * GROWTH, schedule.max_sigma)
    if m < total:
        _copy_alpha_back(m, work)
    return m, sigma


@entry
def minimise(
    data: SvmData, rows: WorkingRows, active: ActiveColumns, stop: StopRule, work: Workspace
) -> tuple[float, float]:
    """Improve `active.theta` until the stop rule is met. Return the primal and dual values.

    A fit whose gap will not close is counted in `work.failures`. A cancelled fit's values mean
    nothing.
    """
    total, max_sigma = len(rows.cost), 0.0
    for i in range(total):
        max_sigma += rows.cost[i]
        rows.scaled_alpha[i] = 0.5  # a band centred on the margin starts better than the last α
    # With a larger σ, the ridge would drown in the Hessian's rounding.
    max_sigma = min(max(1e12 / max_sigma, 1e2), 1e8)
    set_residuals(data, rows, active.columns, active.theta)
    first_sigma, width_factor = data.first_sigma, 1.0
    primal, dual, last_gap = math.inf, -math.inf, math.inf
    for attempt in range(ATTEMPTS):
        # A round only estimates the bound. If that has misled twice, solve to the end.
        attempt_stop = stop if attempt < 2 else StopRule(FINISHED, math.inf, -math.inf, 0.0)
        schedule = SigmaSchedule(first_sigma, max_sigma, width_factor if attempt < 4 else math.inf)
        m, sigma = run_rounds(rows, active, attempt_stop, schedule, work)
        if work.scratch.cancelled[0]:
            return 1e300, 0.0
        set_residuals(data, rows, active.columns, active.theta)  # those of the steps drift
        primal = primal_value(rows, active.theta, active.ridge)
        dual = dual_value(data, rows, active.columns, active.ridge, work.scratch)
        gap = primal - dual
        stalled = m == total and 0.5 * last_gap < gap < 0.5 * CERTAIN * primal
        if stalled or _is_met(stop, primal, dual):
            break
        last_gap = gap
        first_sigma = max(first_sigma, min(sigma / GROWTH**2, first_sigma * GROWTH**2))
        width_factor *= 2.0
    is_settled = _is_met(stop, primal, dual) or primal - dual <= TIE * primal
    if not is_settled or dual - primal > TIE * abs(primal):  # only rounding puts a dual above
        work.failures[0] += 1
    return primal, dual
