"""The lasso:  minimise  ½ · mean of (yᵢ − w·xᵢ − b)²  +  λ‖w‖₁."""

import warnings
from collections.abc import Iterator

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso

from churnsift.core.base.control import Control
from churnsift.core.comparison.methods.entry import Counts, Entry, linear_entry
from churnsift.core.comparison.methods.tuning import sweep
from churnsift.core.selection.problem import SelectionProblem


def entries(problem: SelectionProblem, counts: Counts, control: Control) -> Iterator[Entry]:
    train = problem.dataset.train
    first = np.abs((train.weights * train.y) @ train.x).max() / train.size  # where a column enters

    def solve(penalty: float) -> Entry:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = Lasso(penalty).fit(train.x, train.y, sample_weight=train.w)
        return linear_entry(problem, model.coef_, float(model.intercept_), f"λ = {penalty:.3g}")

    yield from sweep(solve, float(first or 1.0), counts, control)
