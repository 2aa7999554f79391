"""Feature selection by concave minimisation, after the idea of Bradley and Mangasarian.

    minimise  Σᵢ cᵢ·hingeᵢ / Σᵢ cᵢ + λ Σⱼ (1 − exp(−α vⱼ)),   vⱼ = Σ|w| over attribute j

That is LP-SVM's equation 2 without ‖w‖². From w = 0, the concave term is linearised again and
again, and each step is one LP.
"""

from collections.abc import Iterator

import numpy as np

from churnsift.core.base.control import Control
from churnsift.core.comparison.methods.base import (
    Counts,
    FittedModel,
    attribute_norms,
    linear_model,
    row_weights,
)
from churnsift.core.comparison.methods.l1_svm import L1Fit, L1Svm
from churnsift.core.comparison.methods.tuning import sweep
from churnsift.core.selection.lp_svm.concave import ALPHA, ITERATIONS
from churnsift.core.selection.problem import SelectionProblem


def descend(
    problem: SelectionProblem, svm: L1Svm, penalty: float, control: Control
) -> L1Fit | None:
    """Solve linearisations at one penalty until they settle. None if an LP was not solved."""
    widths = np.diff(problem.dataset.encoding.starts)
    slopes, fit = np.ones(len(widths)), None
    for _ in range(ITERATIONS):
        if (fit := svm.solve(np.repeat(penalty * ALPHA * slopes, widths), control)) is None:
            break
        last, slopes = slopes, np.exp(-ALPHA * attribute_norms(problem, fit.weights))
        if np.abs(slopes - last).max() < 1e-4:
            break
    return fit


def fsv(problem: SelectionProblem, counts: Counts, control: Control) -> Iterator[FittedModel]:
    """The concave LP's models over a sweep of λ."""
    train = problem.dataset.train
    costs = row_weights(problem) / len(train.y)
    svm = L1Svm(train, costs)

    def solve(penalty: float) -> FittedModel | None:
        if (fit := descend(problem, svm, penalty, control)) is None:
            return None
        return linear_model(problem, fit.weights, fit.intercept, f"λ = {penalty:.3g}")

    # No column's |Xᵀα| can exceed this, so at this penalty none is used.
    steepest = (costs @ np.abs(train.x - np.median(train.x, axis=0))).max()
    yield from sweep(solve, float(steepest or 1.0) / ALPHA, counts, control)
