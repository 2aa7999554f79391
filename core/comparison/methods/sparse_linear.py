"""The lasso and L1 logistic regression: linear models whose penalty zeroes weights."""

import warnings
from collections.abc import Iterator

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, LogisticRegression

from churnsift.core.base.arrays import Floats
from churnsift.core.base.control import Control
from churnsift.core.comparison.methods.base import Counts, FittedModel, linear_model, row_weights
from churnsift.core.comparison.methods.tuning import sweep
from churnsift.core.selection.problem import SelectionProblem

INTERCEPT_SCALE = 30.0  # liblinear penalises b too, by this many times less than a weight


def lasso(problem: SelectionProblem, counts: Counts, control: Control) -> Iterator[FittedModel]:
    """The lasso over a sweep of λ: minimise ½ · mean of (yᵢ − w·xᵢ − b)² + λ‖w‖₁."""
    train = problem.dataset.train
    first = np.abs((train.weights * train.y) @ train.x).max() / train.size  # where a column enters

    def solve(penalty: float) -> FittedModel:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = Lasso(penalty).fit(train.x, train.y, sample_weight=train.w)
        return linear_model(problem, model.coef_, float(model.intercept_), f"λ = {penalty:.3g}")

    yield from sweep(solve, float(first or 1.0), counts, control)


def fit_logistic(problem: SelectionProblem, penalty: float) -> tuple[Floats, float]:
    """The w and b that minimise Σᵢ cᵢ·log(1 + exp(−yᵢ(w·xᵢ + b))) + λ‖w‖₁, for λ = `penalty`."""
    train = problem.dataset.train
    centre = train.x.mean(axis=0)
    model = LogisticRegression(l1_ratio=1.0, tol=1e-4, random_state=problem.settings.seed % 2**32)
    if "alpha" in model.get_params():
        model.set_params(alpha=penalty, solver="newton-cd")
    else:  # scikit-learn 1.9, the last for Python 3.11
        model.set_params(C=1 / penalty, solver="liblinear", intercept_scaling=INTERCEPT_SCALE)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(train.x - centre, train.y, sample_weight=row_weights(problem))
    return model.coef_[0], float(model.intercept_[0] - model.coef_[0] @ centre)


def l1_logistic(
    problem: SelectionProblem, counts: Counts, control: Control
) -> Iterator[FittedModel]:
    """Logistic regression with an L1 penalty, over a sweep of that penalty."""
    train, weights = problem.dataset.train, row_weights(problem)
    residuals = (train.y > 0) - np.average(train.y > 0, weights=weights)
    first = np.abs((weights * residuals) @ train.x).max()  # where the first column enters

    def solve(penalty: float) -> FittedModel:
        return linear_model(problem, *fit_logistic(problem, penalty), f"λ = {penalty:.3g}")

    yield from sweep(solve, float(first or 1.0), counts, control)
