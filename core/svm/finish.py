"""Make a solution within a tiny gap canonical: exact zeros, and b in the middle of its range."""

import math

from churnsift.core.base.arrays import Marks
from churnsift.core.svm import linear
from churnsift.core.svm.certificate import total_loss
from churnsift.core.svm.compiled import entry, kernel
from churnsift.core.svm.data import SvmData, Workspace
from churnsift.core.svm.tolerances import CERTAIN, SCORE


@entry
def clear_idle(data: SvmData, used: Marks, primal: float, dual: float, work: Workspace) -> float:
    """Zero the attributes that the optimum does not use, and flag them in `work.idle`.

    Small weights only nominate an attribute. It is idle if, without it, the primal value still
    meets the dual bound of the whole set. Return the primal value.
    """
    theta, idle, residual = work.theta, work.idle, work.scratch.along
    value, has_candidate = primal, False
    for j in range(len(used)):
        idle[j] = used[j] > 0
        for column in range(data.starts[j], data.starts[j + 1]):
            if abs(theta[column]) * data.std[column] > SCORE:
                idle[j] = 0
        if idle[j]:
            if not has_candidate:
                linear.copy(work.rows.residual, residual)
                value -= total_loss(work.rows, residual)
                has_candidate = True
            for column in range(data.starts[j], data.starts[j + 1]):
                linear.add_scaled(theta[column], data.a[column], residual)
                value -= 0.5 * theta[column] ** 2
    if not has_candidate:
        return primal
    value += total_loss(work.rows, residual)
    certified = value - dual <= CERTAIN * abs(value)
    for j in range(len(used)):
        if not certified:
            idle[j] = 0
        elif idle[j]:
            linear.fill(theta[data.starts[j] : data.starts[j + 1]], 0.0)
    if not certified:
        return primal
    linear.copy(residual, work.rows.residual)
    return value


@kernel
def _flat_distance(data: SvmData, work: Workspace, sign: float) -> float:
    """How far b can move in the direction `sign` without changing the hinge loss."""
    label, residual, cost = data.label, work.rows.residual, data.cost
    slope = total = 0.0
    for i in range(len(cost)):
        r, is_helped = residual[i], label[i] * sign > 0.0
        falls = cost[i] if is_helped & (r > SCORE) else 0.0
        rises = cost[i] if (label[i] * sign < 0.0) & (r > -SCORE) else 0.0
        slope += rises - falls
        total += cost[i]
    if abs(slope) > 1e-11 * total:
        return 0.0
    nearest = math.inf
    for i in range(len(cost)):
        distance = residual[i] * label[i] * sign
        if distance > SCORE:
            nearest = min(nearest, distance)
    return nearest if nearest < math.inf else 0.0


@entry
def centre_intercept(data: SvmData, work: Workspace) -> float:
    """Move b to the middle of its optimal interval. Return the interval's half-width."""
    if data.squared:
        return 0.0
    up, down = _flat_distance(data, work, 1.0), _flat_distance(data, work, -1.0)
    work.theta[0] += 0.5 * (up - down)
    return 0.5 * (up + down)
