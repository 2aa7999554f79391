"""The SVM with an L1 norm, which two of the methods solve again and again.

    minimise  Σₖ pₖ|wₖ| + Σᵢ cᵢ·max(0, 1 − yᵢ(w·xᵢ + b))

HiGHS is given the dual: maximise Σ αᵢ with 0 ≤ αᵢ ≤ cᵢ, Σ αᵢyᵢ = 0 and |Σ αᵢyᵢxᵢₖ| ≤ pₖ. It has a
row for each column of x, so its basis is small, and new prices only move bounds, so the dual
simplex method continues from the last basis. w and b are its multipliers.
"""

from dataclasses import dataclass

import numpy as np

from churnsift.core.base.arrays import Floats
from churnsift.core.base.control import Control
from churnsift.core.features.dataset import Sample
from churnsift.core.selection.kkt import highs
from churnsift.core.svm.tolerances import SCORE


@dataclass(frozen=True, eq=False)
class L1Fit:
    """An optimum of the L1-norm SVM, in the units of the encoded columns."""

    weights: Floats
    intercept: float
    objective: float


class L1Svm:
    """The L1-norm SVM on fixed rows and row costs, to be solved at changing prices."""

    def __init__(self, train: Sample, costs: Floats) -> None:
        # HiGHS's tolerances are absolute, so columns and costs are brought to about 1.
        self._centre, self._cost_scale = np.median(train.x, axis=0), float(costs.mean())
        x = train.x - self._centre
        self._column_scale = np.where(x.any(axis=0), np.abs(x).max(axis=0), 1.0)
        matrix = np.vstack([(x / self._column_scale).T, np.ones(len(costs))]) * train.y
        zeros = np.zeros(len(matrix))
        alphas = np.zeros(len(costs)), costs / self._cost_scale
        self._highs = highs.load(-np.ones(len(costs)), matrix, (zeros, zeros), alphas)
        self._highs.setOptionValue("presolve", "off")

    def solve(self, prices: Floats, control: Control) -> L1Fit | None:
        """Solve with a price for each column, of which an infinite one leaves it out.

        Returns None if the optimum was not reached in time.
        """
        limits = prices / (self._cost_scale * self._column_scale)
        rows = np.arange(len(limits), dtype=np.int32)
        self._highs.changeRowsBounds(len(rows), rows, -limits, limits)
        if not highs.solve_lp(self._highs, control):
            return None
        theta = -np.array(self._highs.getSolution().row_dual)
        weights = np.where(np.abs(theta[:-1]) > SCORE, theta[:-1], 0.0) / self._column_scale
        objective = -self._highs.getInfo().objective_function_value * self._cost_scale
        return L1Fit(weights, float(theta[-1] - weights @ self._centre), objective)
