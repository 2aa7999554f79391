"""The SVM with an L1 penalty, Σⱼ λⱼ|wⱼ|, on the same kernels.

λ|w| = 2λ·max(0, w) − λw, so each penalty is one more hinge row and a linear term.
"""

import numpy as np

from churnsift.core.base import cancellation
from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.svm import finish, subset
from churnsift.core.svm.data import SvmData, make_workspace
from churnsift.core.svm.multipliers import StopRule
from churnsift.core.svm.tolerances import SCORE

AT_ONCE = 150  # wider problems are solved on a growing list of columns
WIDEST = 300  # which stops growing here, as a solve's cost grows with its cube


def _solve_on(
    data: SvmData, columns: Ints, penalties: Floats, theta: Floats
) -> tuple[Floats, Floats]:
    """Solve on these columns alone. Return θ, and the training rows' multipliers."""
    m, used = len(data.cost), np.concatenate([[0], columns + 1])
    penalties = np.concatenate([[0.0], penalties[columns]])
    penalties[penalties < 1e-12 * data.cost[0]] = 0.0
    penalised = np.flatnonzero(penalties)
    augmented = SvmData(
        a=np.ascontiguousarray(np.hstack([data.a[used], -np.eye(len(used))[:, penalised]])),
        label=np.concatenate([data.label, np.zeros(len(penalised))]),
        cost=np.concatenate([data.cost, 2 * penalties[penalised]]),
        target=np.concatenate([data.target, np.zeros(len(penalised))]),
        linear_term=penalties,
        squared=data.squared,
        centre=data.centre[used],
        std=data.std[used],
        starts=np.array([1, len(used)], np.int64),
    )
    work = make_workspace(augmented)
    work.theta[:] = theta[used]
    subset.solve(augmented, np.ones(1, np.int8), StopRule(), work)
    cancellation.check()
    finish.centre_intercept(augmented, work)
    solution = np.zeros(len(theta))
    solution[used] = work.theta
    solution[1:][np.abs(solution[1:]) * data.std[1:] <= SCORE] = 0.0
    return solution, work.scratch.alpha[:m]


def solve_penalised(data: SvmData, allowed: Ints, penalties: Floats, theta: Floats) -> Floats:
    """The optimal θ = (b, w) on the centred, `allowed` columns, starting from `theta`."""
    columns = allowed
    if len(allowed) > AT_ONCE:
        largest = allowed[np.argsort(-np.abs(theta[1:][allowed]), kind="stable")]
        columns = np.sort(largest[: max(1, min(AT_ONCE // 3, np.count_nonzero(theta[1:])))])
    while True:
        theta, alpha = _solve_on(data, columns, penalties, theta)
        # A column left out belongs at zero if its |Xᵀα| is within its penalty.
        rest = np.setdiff1d(allowed, columns)
        excess = np.abs(data.a[rest + 1] @ alpha) - penalties[rest]
        if len(columns) >= WIDEST or not (excess > SCORE).any():
            return theta
        worst = np.argsort(-excess)[: min(AT_ONCE // 3, np.count_nonzero(excess > SCORE))]
        columns = np.union1d(columns, rest[worst])
