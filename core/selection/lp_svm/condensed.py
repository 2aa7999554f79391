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
from churnsift.core.svm.data import SvmData, Workspace, make_workspace
from churnsift.core.svm.dense import DenseSolver
from churnsift.core.svm.fit import Subset

# Tuned on the benchmark tables. They change the speed, never the answer.
FEWEST_ROWS, MOST_BYTES = 2_000, 40_000_000
MOST_KEPT, CUSHION = 0.3, 0.5  # of the rows, and of the typical gap between two sets' scores
SIGMA_SCALE = 1.0  # the first penalty parameter, times that cushion


class Condensed(NamedTuple):
    """The smaller problem, with one thread's workspaces for it."""

    data: SvmData
    fewest: int  # it is tight for the best sets of this many units or more
    workspaces: tuple[Workspace, Workspace]  # for relaxations, and for sets


def _residuals(solver: DenseSolver, attributes: Subset) -> Floats:
    solver.multipliers(attributes)
    return solver.work().rows.residual[: solver.rows].copy()


def _merged(data: SvmData, near: Flags, wrong: Flags) -> SvmData:
    """The `near` rows, one mean row for each class of the `wrong` ones, and the constraints."""
    rows, constraints = len(near), np.arange(len(near), len(data.cost))
    sides = [wrong & (data.label[:rows] == label) for label in (1.0, -1.0)]
    costs = np.array([data.cost[:rows] * side for side in sides if side.any()]).reshape(-1, rows)
    shares, kept = costs.T / costs.sum(axis=1), np.flatnonzero(near)

    def joined(values: Floats, merged: Floats) -> Floats:
        return np.ascontiguousarray(
            np.concatenate([values[..., kept], merged, values[..., constraints]], -1)
        )

    a = joined(data.a, data.a[:, :rows] @ shares)
    a[0] = np.rint(a[0])  # the labels, which the dual compares exactly
    cost = joined(data.cost, costs.sum(axis=1))
    target = joined(data.target, data.target[:rows] @ shares)
    return data._replace(a=a, label=a[0], cost=cost, target=target)


def can_condense(solver: DenseSolver) -> bool:
    """Whether the problem has the hinge loss, enough rows to gain, and few enough to copy."""
    data = solver.data
    return not data.squared and solver.rows >= FEWEST_ROWS and data.a.nbytes <= MOST_BYTES


def condense(solver: DenseSolver, best: Frontier) -> Condensed | None:
    """Make the smaller problem, which keeps the rows that are near the margin under the best sets.

    The sets of `best` are taken into account from the largest down, until too many rows would have
    to be kept. Return None if there is only one set, or if that happens already with the two
    largest.
    """
    largest, *smaller = reversed(best.steps)
    low = high = first = _residuals(solver, largest.winner)
    split = None
    for step in smaller:
        residuals = _residuals(solver, step.winner)
        low, high = np.minimum(low, residuals), np.maximum(high, residuals)
        cushion = CUSHION * (residuals - first).std()
        near = (low <= cushion) & (high >= -cushion)
        if near.mean() > MOST_KEPT:
            break
        split = step.units, near, low > cushion, cushion
    if split is None:
        return None
    fewest, near, wrong, cushion = split
    # All rows are near the margin, so a small first σ would have them all in its Hessian.
    first_sigma = max(solver.data.first_sigma, SIGMA_SCALE / max(float(cushion), 1e-3))
    data = _merged(solver.data, near, wrong)._replace(first_sigma=first_sigma)
    workspaces = make_workspace(data), make_workspace(data)
    for work in workspaces:
        work.theta[:] = solver.work().theta
    return Condensed(data, fewest, workspaces)
