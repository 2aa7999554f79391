"""A *sketch*: a quick fit of the hinge in single precision, with a ball that holds the optimum.

This is gap-safe screening. The sketch itself is trusted for nothing. Its θ and α are evaluated on
all rows in double precision, with an allowance for the rounding of the matrix. The ridge makes both
sides strongly convex. So with v = Aᵀα and the duality gap g,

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
from churnsift.core.svm.data import Scratch, SvmData, WorkingRows, Workspace
from churnsift.core.svm.multipliers import ActiveColumns, SigmaSchedule, StopRule, run_rounds
from churnsift.core.svm.subset import list_columns, warm_start
from churnsift.core.svm.tolerances import CERTAIN

EPSILON = 2.0**-24  # the relative rounding error of single precision
ROUNDING = 1.001  # covers lengths that are summed in single precision


@kernel
def _weight_radius(
    data: SvmData, rows: WorkingRows, active: ActiveColumns, scratch: Scratch
) -> float:
    """A bound on ‖w* − w‖. `rows` has the rounded matrix, and all else in double precision."""
    columns, theta, ridge = active
    linear.fill(rows.linear_term[: len(columns)], 0.0)
    set_residuals(data, rows, columns, theta)
    primal = primal_value(rows, theta, ridge)
    gap = primal * (1 + CERTAIN) - dual_value(data, rows, columns, ridge, scratch)
    offset = size = variance = 0.0  # the offset is ‖w − v‖²/4
    for j in range(1, len(columns)):
        offset += 0.25 * (theta[j] - scratch.xt_alpha[j]) ** 2
        size += theta[j] ** 2 + scratch.xt_alpha[j] ** 2
        variance += data.std[columns[j]] ** 2
    # Rounding the matrix moves v by at most EPSILON · Σ cᵢ‖aᵢ‖, and the loss by that times ‖w‖.
    # Σ‖aᵢ‖² is the rows times the variance, and sign constraints add at most as much again.
    costs = linear.dot(data.cost, data.cost)
    error = EPSILON * math.sqrt(costs * 2.0 * len(data.cost) * variance)
    gap += error * (error + math.sqrt(2.0 * size))
    return math.sqrt(offset) + math.sqrt(gap - offset) + error + EPSILON * math.sqrt(size)


@kernel
def fit_sketch(
    data: SvmData,
    used: Marks,
    schedule: SigmaSchedule,
    gap: float,
    sketch: Workspace,
    work: Workspace,
) -> tuple[int, float]:
    """Fit to about an absolute `gap`. Return the number of columns, and a bound on ‖w* − w‖.

    `sketch` keeps its α, and the weights of attributes that have left: both suit the next set.
    `work` is left with the columns, their θ and the residuals.
    """
    d, rows = list_columns(data, used, work), sketch.rows
    active = ActiveColumns(work.columns[:d], work.compact[0, :d], work.compact[1, :d])
    warm_start(data, active, sketch)
    set_residuals(data, rows, active.columns, active.theta)
    stop = StopRule(gap / primal_value(rows, active.theta, active.ridge), math.inf, -math.inf, 0.0)
    run_rounds(rows, active, stop, schedule, sketch)
    sketch.fit_count[0] += 1
    for i in range(len(rows.cost)):
        work.rows.scaled_alpha[i] = min(rows.scaled_alpha[i], 1.0)
    radius = _weight_radius(data, WorkingRows(rows.a, *work.rows[1:]), active, work.scratch)
    for j in range(d):
        column = active.columns[j]
        sketch.theta[column] = work.theta[column] = active.theta[j] if radius < 1.0 else 0.0
    if not radius < 1.0:  # also if single precision has overflowed
        linear.fill(rows.scaled_alpha, 0.5)
        linear.fill(work.compact[0], 0.0)
        sketch.fit_count[0] = 0  # which clears the Gram matrix
        return d, math.inf
    return d, radius


@kernel
def set_score_radii(a: Floats, columns: Ints, radius: float, out: Floats) -> None:
    """Write to `out` how far each row's score can move if w moves by `radius` and b stays."""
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
def intercept_radius(data: SvmData, residual: Floats, radii: Floats, sign: float) -> float:
    """How far any optimal b can be from the fit's, in the direction `sign`."""
    label, cost = data.label, data.cost
    shift = 1e-6 + math.sqrt(linear.dot(radii, radii) / len(radii))
    for _ in range(12):
        slope = total = 0.0
        for i in range(len(cost)):
            rate = label[i] * sign
            slope -= rate * cost[i] if residual[i] - rate * (shift - radii[i]) > 0.0 else 0.0
            total += abs(rate) * cost[i]
        if slope > 1e-9 * total:
            return shift
        shift *= 1.25
    return math.inf
