"""The same SVM in CVXPY, solved by Clarabel: slow, independent, and there to check ours."""

import time
from dataclasses import dataclass

import numpy as np

from churnsift.core.base.arrays import Floats
from churnsift.core.svm.fit import Svm, Svr

AGREEMENT = 1e-6  # relative; Clarabel stops at about 1e-8


@dataclass(frozen=True, eq=False)
class ReferenceFit:
    """Clarabel's optimum of an SVM, and the time that it took."""

    objective: float
    seconds: float

    def agrees_with(self, objective: float) -> bool:
        """Whether another solver's objective equals this one, within Clarabel's accuracy."""
        return abs(objective - self.objective) <= AGREEMENT * max(self.objective, 1e-2)


def solve_reference(
    x: Floats, y: Floats, svm: Svm, row_weights: Floats | None = None, signs: Floats | None = None
) -> ReferenceFit:
    """Fit the SVM on the columns of `x`. No weight is of the sign opposite to its `signs`."""
    import cvxpy as cp

    start = time.perf_counter()
    x = x if x.shape[1] else np.zeros((len(y), 1))
    w, b, slack = cp.Variable(x.shape[1]), cp.Variable(), cp.Variable(len(y), nonneg=True)
    loss = svm.row_costs(y, row_weights) @ (cp.square(slack) if svm.loss == "squared" else slack)
    if isinstance(svm, Svr):
        miss = y - x @ w - b
        shortfalls = [miss - svm.epsilon, -miss - svm.epsilon]
    else:
        shortfalls = [1 - cp.multiply(y, x @ w + b)]
    constraints = [shortfall <= slack for shortfall in shortfalls]
    if signs is not None and len(signed_columns := np.flatnonzero(signs)):
        constraints.append(cp.multiply(signs[signed_columns], w[signed_columns]) >= 0)
    program = cp.Problem(cp.Minimize(0.5 * cp.sum_squares(w) + loss), constraints)
    objective = float(program.solve(solver=cp.CLARABEL))
    if program.status == cp.OPTIMAL_INACCURATE:  # it stalls on some models with pairs
        objective = min(objective, float(program.solve(cp.CLARABEL, max_step_fraction=0.9)))
    # An interior-point method leaves each slack a little too large, which shows at an optimum of 0.
    slack.value = np.max([np.asarray(shortfall.value) for shortfall in shortfalls], axis=0).clip(0)
    objective = min(objective, float(np.asarray(program.objective.value)))
    return ReferenceFit(objective, time.perf_counter() - start)
