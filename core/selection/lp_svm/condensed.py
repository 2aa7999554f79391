"""A smaller problem whose objective is never above the true one, for any set.

Good sets give much the same scores, so most hinge rows are on the same side of the margin under all
of them. Those that are safely right are dropped, since max(0, r) ≥ 0. Those that are safely wrong
are merged into their mean, since the hinge is convex. Every bound and cut of what is left holds for
the whole problem, and is nearly as tight for sets that are nearly as good.
"""

from typing import NamedTuple

import numpy as np

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.selection.lp_svm.frontier import Frontier
from churnsift.core.svm.dense import DenseSolver
from churnsift.core.svm.fit import Subset
from churnsift.core.svm.problem import Problem, Workspace, make_workspace

# Tuned on the benchmark tables. They change the speed, never the answer.
FEWEST_ROWS, MOST_BYTES = 2_000, 40_000_000
MOST_KEPT, CUSHION = 0.3, 0.5  # of the rows, and of the typical gap between two sets' scores
STIFF = 1.0  # the first round's stiffness, times that cushion


class Condensed(NamedTuple):
    problem: Problem
    fewest: int  # it is tight for the best sets of this many units or more
    works: tuple[Workspace, Workspace]  # of the thread that made it


def _residuals(solver: DenseSolver, attributes: Subset) -> Floats:
    solver.multipliers(attributes)
    return solver.work().rows.residual[: solver.rows].copy()


def _merged(problem: Problem, near: Flags, wrong: Flags) -> Problem:
    rows, constraints = len(near), np.arange(len(near), len(problem.cost))
    sides = [wrong & (problem.label[:rows] == label) for label in (1.0, -1.0)]
    costs = np.array([problem.cost[:rows] * side for side in sides if side.any()]).reshape(-1, rows)
    shares, kept = costs.T / costs.sum(axis=1), np.flatnonzero(near)

    def joined(values: Floats, merged: Floats) -> Floats:
        return np.ascontiguousarray(
            np.concatenate([values[..., kept], merged, values[..., constraints]], -1)
        )

    a = joined(problem.a, problem.a[:, :rows] @ shares)
    a[0] = np.rint(a[0])  # the labels, which the dual compares exactly
    cost = joined(problem.cost, costs.sum(axis=1))
    target = joined(problem.target, problem.target[:rows] @ shares)
    return problem._replace(a=a, label=a[0], cost=cost, target=target)


def can_condense(solver: DenseSolver) -> bool:
    problem = solver.problem
    return not problem.squared and solver.rows >= FEWEST_ROWS and problem.a.nbytes <= MOST_BYTES


def condense(solver: DenseSolver, best: Frontier) -> Condensed | None:
    """Around the best sets, from the largest down, for as long as few rows must stay."""
    largest, *smaller = reversed(best.steps)
    low = high = first = _residuals(solver, largest.winner)
    found = None
    for step in smaller:
        own = _residuals(solver, step.winner)
        low, high = np.minimum(low, own), np.maximum(high, own)
        cushion = CUSHION * (own - first).std()
        near = (low <= cushion) & (high >= -cushion)
        if near.mean() > MOST_KEPT:
            break
        found = step.units, near, low > cushion, cushion
    if found is None:
        return None
    fewest, near, wrong, cushion = found
    # All rows are near the margin, so a soft first round would have them all in its Hessian.
    stiffness = max(solver.problem.stiffness, STIFF / max(float(cushion), 1e-3))
    problem = _merged(solver.problem, near, wrong)._replace(stiffness=stiffness)
    works = make_workspace(problem), make_workspace(problem)
    for work in works:
        work.theta[:] = solver.work().theta
    return Condensed(problem, fewest, works)
