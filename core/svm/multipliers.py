"""The method of multipliers: ever stiffer rounds, on ever fewer rows, until the gap closes.

After each round the rows far from the margin are left behind: those on the right side are
dropped, and clear violators are summed into the linear term. That is a guess, so the result is
judged on all rows, and the rounds resume with a wider margin if it fails.
"""

import math
from typing import NamedTuple

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.svm import linear, matrix, newton
from churnsift.core.svm.certificate import dual_value, primal_value, set_residuals
from churnsift.core.svm.compiled import entry, kernel
from churnsift.core.svm.problem import Problem, Rows, Workspace
from churnsift.core.svm.tolerances import CERTAIN, FINISHED, TIE

ATTEMPTS = 12
ROUNDS = 40
STEPS = 60
# The rest were tuned on the benchmark tables. They change the speed, never the answer.
GROWTH = 4.0
SOFT_SIGMA = 1e3  # below this, a round may end on a short step instead of a small gradient
FEWEST_ROWS = 48  # below this, leaving rows behind saves nothing


class Aim(NamedTuple):
    """A solve ends at a relative gap, or once the optimum is known to be above or below a value."""

    # numba knows no defaults, so a kernel gives all four.
    gap: float = FINISHED
    above: float = math.inf
    below: float = -math.inf
    rough: float = 0.0  # the gap that is still wanted when the optimum is known to be below


class Schedule(NamedTuple):
    first: float  # stiffness
    stiffest: float
    spread: float  # scales the distance from the margin beyond which rows are left behind


class Model(NamedTuple):
    """The columns in use, with their θ and ridge."""

    columns: Ints
    theta: Floats
    ridge: Floats


@kernel
def _answers(aim: Aim, primal: float, dual: float) -> bool:
    return (
        primal - dual <= aim.gap * abs(primal)
        or dual >= aim.above
        or (primal <= aim.below and primal - dual <= aim.rough * primal)
    )


@kernel
def _round(
    rows: Rows,
    m: int,
    model: Model,
    sigma: float,
    aim: Aim,
    offset: float,
    leash: float,
    work: Workspace,
) -> int:
    """Newton steps at one stiffness. Return 1 if the aim looks met, -1 to give up, else 0.

    `offset` is the constant that rows left behind add to the objective. The guess about them is
    given up when a step moves the scores further than `leash`.
    """
    columns, theta, ridge = model
    scratch, d = work.scratch, len(columns)
    alpha, along = scratch.alpha[:m], scratch.along[:m]
    pulled, direction = scratch.pulled[:d], scratch.direction[:d]
    step, moved = 0.0, math.inf
    for _ in range(STEPS):
        loss, slack = newton.estimate_multipliers(rows, m, sigma, alpha)
        rested = rows.squared == 0 and sigma < SOFT_SIGMA and step > 0.5 and moved * sigma < 0.5
        if rested and aim.above == math.inf:  # nobody is waiting for a bound: skip the gradient
            return 0
        linear.copy(rows.pull[:d], pulled)
        matrix.add_transposed(rows.a, columns, alpha, pulled)
        primal, unsettled = offset + loss - rows.pull[0] * theta[0], abs(pulled[0])
        for j in range(1, d):
            primal += theta[j] * (0.5 * ridge[j] * theta[j] - rows.pull[j])
            unsettled += 0.5 * (pulled[j] - ridge[j] * theta[j]) ** 2 / ridge[j]
        if _answers(aim, primal, primal - 1.25 * (slack + unsettled)):
            return 1
        if rested or unsettled <= 0.25 * slack:
            return 0
        changed = newton.update_gram(rows, m, columns, sigma, scratch)
        if scratch.halt[0]:
            return -1
        if step > 0.0 and changed == 0 and moved * sigma < 1e-9 + 1e-15 * sigma:
            return 0 if slack > 0.01 * unsettled else 1  # only rounding is left to remove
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
        if moved > leash:
            return -1
        linear.add_scaled(step, direction, theta)
        linear.add_scaled(-step, along, rows.residual[:m])
    newton.estimate_multipliers(rows, m, sigma, alpha)
    return 0


@kernel
def _narrow(
    rows: Rows, m: int, model: Model, width: float, is_near: bool, work: Workspace
) -> tuple[int, float]:
    """Copy the rows within `width` of the margin to `work.near`, if that at least halves them.

    Return how many rows are in use now, and the constant of those newly left behind.
    """
    near, picked, left = work.near, work.scratch.picked, work.scratch.values[:m]
    share, residual, cost = rows.share, rows.residual, rows.cost
    n = 0
    for i in range(m):
        far = ((share[i] == 0.0) & (residual[i] < -width)) | (
            (share[i] == 1.0) & (residual[i] > width)
        )
        left[i] = cost[i] * share[i] if far else -1.0
        n += not far
    if n > m // 2 or n == 0:
        return m, 0.0
    n = 0
    for i in range(m):
        picked[n] = i
        n += left[i] < 0.0
    for i in range(m):
        left[i] = max(left[i], 0.0)
    d = len(model.columns)
    summed = work.scratch.pulled[:d]
    linear.fill(summed, 0.0)
    matrix.add_transposed(rows.a, model.columns, left, summed)
    offset = linear.dot(left, residual) + linear.dot(summed, model.theta)
    for j in range(d):
        near.pull[j] = rows.pull[j] + summed[j]
    matrix.take_rows(rows.a, model.columns, picked[:n], near.a)
    if is_near:
        _hand_back(m, work)
    for i in range(n):
        k = picked[i]
        near.cost[i], near.share[i], near.residual[i] = cost[k], share[k], residual[k]
        work.origin[i] = work.origin[k] if is_near else k
    newton.forget_gram(near, n, d)
    return n, offset


@kernel
def _take_shares(alpha: Floats, cost: Floats, shares: Floats) -> None:
    for i in range(len(shares)):
        shares[i] = alpha[i] / cost[i] if alpha[i] != cost[i] else shares.dtype.type(1)


@kernel
def _hand_back(n: int, work: Workspace) -> None:
    for i in range(n):
        work.rows.share[work.origin[i]] = work.near.share[i]


@kernel
def run_rounds(
    rows: Rows, model: Model, aim: Aim, plan: Schedule, work: Workspace
) -> tuple[int, float]:
    """Until the aim looks met, or the guess about the far rows fails. Return the last round's rows
    and stiffness."""
    total, d = len(rows.cost), len(model.columns)
    block, m, inner, sigma, offset, leash = rows, total, model, plan.first, 0.0, math.inf
    for _ in range(ROUNDS):
        outcome = _round(block, m, inner, sigma, aim, offset, leash, work)
        if outcome < 0:
            break
        _take_shares(work.scratch.alpha, block.cost, block.share[:m])
        if outcome > 0 or rows.squared == total:
            break
        if rows.squared == 0 and m > FEWEST_ROWS + d and plan.spread < math.inf:
            width = plan.spread * (0.08 / math.sqrt(sigma) + 0.3 / sigma)
            n, constant = _narrow(block, m, inner, width, m < total, work)
            if n < m:
                block, m, offset, leash = work.near, n, offset + constant, width
                inner = Model(work.identity[:d], model.theta, model.ridge)
        sigma = min(sigma * GROWTH, plan.stiffest)
    if m < total:
        _hand_back(m, work)
    return m, sigma


@entry
def minimise(
    problem: Problem, rows: Rows, model: Model, aim: Aim, work: Workspace
) -> tuple[float, float]:
    """Improve `model.theta` until the aim is met. Return the primal value and a dual bound."""
    total, stiffest = len(rows.cost), 0.0
    for i in range(total):
        stiffest += rows.cost[i]
        rows.share[i] = 0.5  # a band centred on the margin starts better than the last fit's α
    # Any stiffer, and the ridge would drown in the Hessian's rounding.
    stiffest = min(max(1e12 / stiffest, 1e2), 1e8)
    set_residuals(problem, rows, model.columns, model.theta)
    start, spread = problem.stiffness, 1.0
    primal, dual, last_gap = math.inf, -math.inf, math.inf
    for attempt in range(ATTEMPTS):
        # A round only estimates the bound. If that has misled twice, solve to the end.
        hope = aim if attempt < 2 else Aim(FINISHED, math.inf, -math.inf, 0.0)
        plan = Schedule(start, stiffest, spread if attempt < 4 else math.inf)
        m, sigma = run_rounds(rows, model, hope, plan, work)
        if work.scratch.halt[0]:
            return 1e300, 0.0
        set_residuals(problem, rows, model.columns, model.theta)  # those of the steps drift
        primal = primal_value(rows, model.theta, model.ridge)
        dual = dual_value(problem, rows, model.columns, model.ridge, work.scratch)
        gap = primal - dual
        stalled = m == total and 0.5 * last_gap < gap < 0.5 * CERTAIN * primal
        if stalled or _answers(aim, primal, dual):
            break
        last_gap = gap
        start = max(start, min(sigma / GROWTH**2, start * GROWTH**2))
        spread *= 2.0
    is_settled = _answers(aim, primal, dual) or primal - dual <= TIE * primal
    if not is_settled or dual - primal > TIE * abs(primal):  # only rounding puts a dual above
        work.failures[0] += 1
    return primal, dual
