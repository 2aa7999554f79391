"""An SVM with a Gaussian kernel that has one width for each attribute.

K(x, x′) = exp(−Σⱼ γⱼ‖xⱼ − x′ⱼ‖²), and γⱼ = 0 removes attribute j. The kernel is a square of the
rows, so the widths are learnt on one sample of them and the model is fitted on a larger one.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.control import Control
from churnsift.core.comparison.methods.entry import Entry, row_weights
from churnsift.core.comparison.methods.registry import KERNEL_ROWS
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.table.splits.sampling import stratified_rows

LEARNING_ROWS, FITTING_ROWS = KERNEL_ROWS
WIDEST = 2.0  # γ; beyond it the kernel only tells rows apart


class GaussianSvm:
    def __init__(self, problem: SelectionProblem) -> None:
        self.problem, train = problem, problem.dataset.train
        starts = problem.dataset.encoding.starts
        self.size, self.starts = len(starts) - 1, starts[:-1]
        self.owners = np.repeat(np.arange(self.size), np.diff(starts))
        # Each attribute gets a variance of 1, however many columns it has.
        spreads = np.sqrt(np.add.reduceat(train.x.var(axis=0), self.starts))
        self.scale = 1 / np.where(spreads > 0, spreads, np.inf)[self.owners]
        self.centre, self.weights = train.x.mean(axis=0), row_weights(problem)
        self.rows = self._sample(LEARNING_ROWS)
        self.start = np.full(self.size, 0.5 / self.size)

    def _sample(self, most: int) -> Ints:
        return stratified_rows(
            self.problem.dataset.train.y > 0, most, self.problem.settings.seed, 100
        )

    def _costs(self, rows: Ints) -> Floats:
        """Each class weighs in the sample what it weighs among all rows."""
        y, costs = self.problem.dataset.train.y, self.weights[rows]
        for label in (-1, 1):
            own = y[rows] == label
            costs[own] *= self.weights[y == label].sum() / costs[own].sum()
        return costs / costs.mean()

    def dual(self, gamma: Floats) -> tuple[float, Floats]:
        """The SVM's optimum for each row, and its gradient in γ."""
        train, rows = self.problem.dataset.train, self.rows
        x = (train.x[rows] - self.centre) * self.scale
        kernel = rbf_kernel(x * np.sqrt(gamma)[self.owners], gamma=1.0)
        svm = SVC(kernel="precomputed").fit(kernel, train.y[rows], self._costs(rows))
        signed, x = svm.dual_coef_[0], x[svm.support_]
        products = np.outer(signed, signed) * kernel[np.ix_(svm.support_, svm.support_)]
        slopes = products.sum(axis=1) @ x**2 - np.einsum("ij,ij->j", products @ x, x)
        value = np.abs(signed).sum() - 0.5 * products.sum()
        return value / len(rows), np.add.reduceat(slopes, self.starts) / len(rows)

    def entry(self, gamma: Floats, setting: str) -> Entry:
        """The model with these widths, entered for the attributes that have one."""
        train, rows = self.problem.dataset.train, self._sample(FITTING_ROWS)
        used = tuple(np.flatnonzero(gamma).tolist())
        columns = np.flatnonzero(gamma[self.owners])
        scale = (self.scale * np.sqrt(gamma)[self.owners])[columns]

        def scaled(x: Floats) -> Floats:
            return (x[:, columns] - self.centre[columns]) * scale

        svm = SVC(gamma=1.0).fit(scaled(train.x[rows]), train.y[rows], self._costs(rows))
        vectors, signed, intercept = svm.support_vectors_, svm.dual_coef_[0], svm.intercept_[0]

        def scores(x: Floats) -> Floats:
            parts = np.array_split(scaled(x), 1 + len(x) // 2_000)
            return np.concatenate([rbf_kernel(p, vectors, 1.0) @ signed for p in parts]) + intercept

        return Entry(len(used), used, scores, setting)


def descend(
    objective: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    highest: float,
    fits: int,
    control: Control,
) -> Floats:
    """A local minimum between zero and `highest`. What starts at zero stays there."""

    def stop_if_cancelled(_: Floats) -> None:
        if control.is_cancelled:
            raise StopIteration

    bounds = [(0.0, highest if value else 0.0) for value in start]
    options = {"maxfun": fits, "maxls": 5, "ftol": 1e-4}
    found = minimize(
        objective, start, jac=True, bounds=bounds, callback=stop_if_cancelled, options=options
    )
    return np.asarray(found.x)
