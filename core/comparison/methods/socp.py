"""The second-order cone selector, after the idea of Bhattacharyya.

    minimise ‖w‖₁   with, for each class y,   y(w·μ + b) ≥ 1   and   y(w·μ + b) ≥ κ·√(wᵀΣw)

μ and Σ are the class's mean and covariance. By the Chebyshev–Cantelli inequality its error is then
at most 1/(1 + κ²), whatever its distribution. A lower bound takes more attributes, so κ is swept up
to the largest value that any w can meet. Both classes get one bound, whatever the class weights.
"""

import warnings
from collections.abc import Iterator
from typing import cast

import cvxpy as cp
import numpy as np

from churnsift.core.base.arrays import Floats
from churnsift.core.base.control import Control
from churnsift.core.comparison.methods.base import Counts, FittedModel, linear_model
from churnsift.core.comparison.methods.tuning import sweep
from churnsift.core.features.dataset import Sample
from churnsift.core.selection.problem import SelectionProblem

MAX_KAPPA = 10.0  # κ, an error of 1%; with more columns than rows there is no other limit
ZERO = 1e-4  # an interior-point method leaves an unused column this share of the largest effect


def _solved(program: cp.Problem, control: Control) -> bool:
    """Run Clarabel within the time left, and tell whether it reached the optimum."""
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # "inaccurate"
            program.solve(solver=cp.CLARABEL, time_limit=control.seconds_left, max_threads=1)
    except cp.SolverError:
        return False
    return bool(program.status == cp.OPTIMAL)


class ConeProgram:
    """The cone program on fixed training rows, with κ as a parameter."""

    def __init__(self, train: Sample) -> None:
        self._centre, spread = train.x.mean(axis=0), train.x.std(axis=0)
        # The variable is w times its column's spread, which keeps any units well scaled.
        self._spread = np.where(spread > 0, spread, 1.0)
        x = (train.x - self._centre) / self._spread
        self._w, self._b = cp.Variable(x.shape[1]), cp.Variable()
        self._kappa = cp.Parameter(nonneg=True)
        self._margins, self._deviations = [], []
        for label in (1.0, -1.0):
            rows, weights = x[train.y == label], train.weights[train.y == label]
            mean, shares = np.average(rows, axis=0, weights=weights), weights / weights.sum()
            root = np.linalg.qr((rows - mean) * np.sqrt(shares)[:, None], "r")  # rootᵀ·root = Σ
            self._margins.append(label * (mean @ self._w + self._b))
            self._deviations.append(cp.norm(root @ self._w))
        prices = np.median(self._spread) / self._spread
        self._problem = cp.Problem(
            cp.Minimize(prices @ cp.abs(self._w)),
            [
                margin >= bound
                for margin, deviation in zip(self._margins, self._deviations, strict=True)
                for bound in (1, self._kappa * deviation)
            ],
        )

    def max_kappa(self, control: Control) -> float | None:
        """The largest feasible κ. None if the classes have the same mean, or time ran out."""
        program = cp.Problem(
            cp.Minimize(sum(self._deviations)), [cp.sum(cp.hstack(self._margins)) == 1]
        )
        solved = _solved(program, control)
        return 1 / max(cast(float, program.value), 1 / MAX_KAPPA) if solved else None

    def solve(self, kappa: float, control: Control) -> tuple[Floats, float] | None:
        """The weights and intercept at this κ, or None if the optimum was not reached."""
        self._kappa.value = kappa
        if not _solved(self._problem, control):
            return None
        w = np.asarray(self._w.value)
        weights = np.where(np.abs(w) > ZERO * np.abs(w).max(), w, 0.0) / self._spread
        return weights, float(np.asarray(self._b.value) - weights @ self._centre)


def cone_program(
    problem: SelectionProblem, counts: Counts, control: Control
) -> Iterator[FittedModel]:
    """The cone program's models over a sweep of κ."""
    program = ConeProgram(problem.dataset.train)
    if (max_kappa := program.max_kappa(control)) is None:
        return

    def solve(slack: float) -> FittedModel | None:
        kappa = max_kappa * (1 - slack)
        if (fit := program.solve(kappa, control)) is None:
            return None
        return linear_model(problem, *fit, f"errors within {1 / (1 + kappa**2):.1%}")

    yield from sweep(solve, 1.0, counts, control)
