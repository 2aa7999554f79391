"""A quick fit of the hinge in single precision, and how far the optimum can be from it.

The sketch itself is trusted for nothing. Its θ and α are judged on all rows in double precision,
with an allowance for the rounding of the matrix. The ridge makes both sides strongly convex. So
with v = Aᵀα and the duality gap g,

    ‖w* − (w + v)/2‖²  ≤  g − ‖w − v‖²/4.

That bounds each row's score but for b. The loss is convex in b, and its slope rises with every
score. So b* lies below any b at which the slope is positive even with all scores at their lowest.
"""

import math

import numpy as np

from churnsift.core.base.arrays import Floats, Ints, Marks
from churnsift.core.svm import linear
from churnsift.core.svm.certificate import dual_value, primal_value, set_residuals
from churnsift.core.svm.compiled import kernel
from churnsift.core.svm.multipliers import Aim, Model, Schedule, run_rounds
from churnsift.core.svm.problem import Problem, Rows, Scratch, Workspace
from churnsift.core.svm.subset import list_columns, take_up
from churnsift.core.svm.tolerances import CERTAIN

EPSILON = 2.0**-24
ROUNDING = 1.001  # covers lengths that are summed in single precision


@kernel
def _radius(problem: Problem, rows: Rows, model: Model, scratch: Scratch) -> float:
    """`rows` has the rounded matrix, and all else in double precision."""
    columns, theta, ridge = model
    linear.fill(rows.pull[: len(columns)], 0.0)
    set_residuals(problem, rows, columns, theta)
    primal = primal_value(rows, theta, ridge)
    gap = primal * (1 + CERTAIN) - dual_value(problem, rows, columns, ridge, scratch)
    apart = size = variance = 0.0
    for j in range(1, len(columns)):
        apart += 0.25 * (theta[j] - scratch.pulled[j]) ** 2
        size += theta[j] ** 2 + scratch.pulled[j] ** 2
        variance += problem.spread[columns[j]] ** 2
    # Rounding the matrix moves v by at most EPSILON · Σ cᵢ‖aᵢ‖, and the loss by that times ‖w‖.
    # Σ‖aᵢ‖² is the rows times the variance, and sign constraints add at most as much again.
    costs = linear.dot(problem.cost, problem.cost)
    error = EPSILON * math.sqrt(costs * 2.0 * len(problem.cost) * variance)
    gap += error * (error + math.sqrt(2.0 * size))
    return math.sqrt(apart) + math.sqrt(gap - apart) + error + EPSILON * math.sqrt(size)


@kernel
def approach(
    problem: Problem, used: Marks, plan: Schedule, gap: float, sketch: Workspace, work: Workspace
) -> tuple[int, float]:
    """Aim at an absolute gap. Return the number of columns, and a radius about w that holds w*.

    `sketch` keeps its α, and the weights of attributes that have left: both suit the next set.
    `work` is left with the columns, their θ and the residuals.
    """
    d, rows = list_columns(problem, used, work), sketch.rows
    model, m = Model(work.columns[:d], work.local[0, :d], work.local[1, :d]), len(rows.cost)
    take_up(problem, model, sketch)
    set_residuals(problem, rows, model.columns, model.theta)
    aim = Aim(gap / primal_value(rows, model.theta, model.ridge), math.inf, -math.inf, 0.0)
    run_rounds(rows, model, aim, plan, sketch)
    sketch.age[0] += 1
    for i in range(m):
        work.rows.share[i] = min(rows.share[i], 1.0)
    radius = _radius(problem, Rows(rows.a, *work.rows[1:]), model, work.scratch)
    for j in range(d):
        column = model.columns[j]
        sketch.theta[column] = work.theta[column] = model.theta[j] if radius < 1.0 else 0.0
    if not radius < 1.0:  # also if single precision has overflowed
        linear.fill(rows.share, 0.5)
        linear.fill(work.local[0], 0.0)
        sketch.age[0] = 0  # which clears the Gram matrix
        return d, math.inf
    return d, radius


@kernel
def set_reaches(a: Floats, columns: Ints, radius: float, out: Floats) -> None:
    """How far each row's score can move, b apart, if the weights move by `radius`."""
    linear.fill(out, 0.0)
    for j in range(1, len(columns) - 3, 4):
        a0, a1, a2, a3 = a[columns[j]], a[columns[j + 1]], a[columns[j + 2]], a[columns[j + 3]]
        for i in range(len(out)):
            out[i] += a0[i] * a0[i] + a1[i] * a1[i] + a2[i] * a2[i] + a3[i] * a3[i]
    for j in range(len(columns) - (len(columns) - 1) % 4, len(columns)):
        a0 = a[columns[j]]
        for i in range(len(out)):
            out[i] += a0[i] * a0[i]
    scale = out.dtype.type(ROUNDING * radius)
    for i in range(len(out)):
        out[i] = scale * np.sqrt(out[i])


@kernel
def intercept_reach(problem: Problem, residual: Floats, reaches: Floats, sign: float) -> float:
    """How far any optimal b can be from the fit's, in the direction `sign`."""
    label, cost = problem.label, problem.cost
    shift = 1e-6 + math.sqrt(linear.dot(reaches, reaches) / len(reaches))
    for _ in range(12):
        slope = total = 0.0
        for i in range(len(cost)):
            eased = label[i] * sign
            slope -= eased * cost[i] if residual[i] - eased * (shift - reaches[i]) > 0.0 else 0.0
            total += abs(eased) * cost[i]
        if slope > 1e-9 * total:
            return shift
        shift *= 1.25
    return math.inf
