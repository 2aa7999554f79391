"""Two methods that select with a Gaussian SVM whose kernel has one width for each attribute.

K(x, x′) = exp(−Σⱼ γⱼ‖xⱼ − x′ⱼ‖²), and γⱼ = 0 removes attribute j. The kernel grows with the square
of the rows, so the widths are fitted on one sample of them and the model on a larger one.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.optimize import minimize
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.control import Control
from churnsift.core.comparison.methods.base import Counts, FittedModel, row_weights, strongest
from churnsift.core.comparison.methods.registry import KERNEL_ROWS
from churnsift.core.comparison.methods.tuning import sweep
from churnsift.core.selection.lp_svm.concave import ALPHA
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.svm.fit import subset_of
from churnsift.core.table.splits.sampling import stratified_rows

SELECTION_ROWS, FITTING_ROWS = KERNEL_ROWS
MAX_GAMMA = 2.0  # beyond it the kernel only tells rows apart

FIRST_C2 = 0.4  # the optimum for a row is at most 1, so few attributes are worth this
KERNEL_PENALTY_FITS = 20

MINMAX_PRICES = (0.1, 0.03, 0.3)  # λ
MINMAX_FITS, MINMAX_REFITS = 30, 6
MIN_GAMMA = 0.01  # of an attribute that is among the top ones


class GaussianSvm:
    """The Gaussian SVM on a problem's training rows, as a function of the widths γ."""

    def __init__(self, problem: SelectionProblem) -> None:
        self.problem, train = problem, problem.dataset.train
        starts = problem.dataset.encoding.starts
        self.size, self.starts = len(starts) - 1, starts[:-1]
        self.owners = np.repeat(np.arange(self.size), np.diff(starts))
        # Each attribute gets a variance of 1, however many columns it has.
        spreads = np.sqrt(np.add.reduceat(train.x.var(axis=0), self.starts))
        self.scale = 1 / np.where(spreads > 0, spreads, np.inf)[self.owners]
        self.centre, self.weights = train.x.mean(axis=0), row_weights(problem)
        self.rows = self._sample(SELECTION_ROWS)
        self.start = np.full(self.size, 0.5 / self.size)

    def _sample(self, most: int) -> Ints:
        train, seed = self.problem.dataset.train, self.problem.settings.seed
        return stratified_rows(train.y > 0, most, seed, 100)

    def _costs(self, rows: Ints) -> Floats:
        """Row costs for a sample, in which each class weighs what it does among all rows."""
        y, costs = self.problem.dataset.train.y, self.weights[rows]
        for label in (-1, 1):
            in_class = y[rows] == label
            costs[in_class] *= self.weights[y == label].sum() / costs[in_class].sum()
        return costs / costs.mean()

    def dual(self, gamma: Floats) -> tuple[float, Floats]:
        """The SVM's optimum divided by the number of rows, and its gradient in γ."""
        train, rows = self.problem.dataset.train, self.rows
        x = (train.x[rows] - self.centre) * self.scale
        kernel = rbf_kernel(x * np.sqrt(gamma)[self.owners], gamma=1.0)
        svm = SVC(kernel="precomputed").fit(kernel, train.y[rows], self._costs(rows))
        signed, x = svm.dual_coef_[0], x[svm.support_]
        products = np.outer(signed, signed) * kernel[np.ix_(svm.support_, svm.support_)]
        gradient = products.sum(axis=1) @ x**2 - np.einsum("ij,ij->j", products @ x, x)
        value = np.abs(signed).sum() - 0.5 * products.sum()
        return value / len(rows), np.add.reduceat(gradient, self.starts) / len(rows)

    def model(self, gamma: Floats, setting: str) -> FittedModel:
        """Fit the SVM with these widths. Its attributes are those whose width is not zero."""
        train, rows = self.problem.dataset.train, self._sample(FITTING_ROWS)
        used = subset_of(gamma != 0)
        columns = np.flatnonzero(gamma[self.owners])
        scale = (self.scale * np.sqrt(gamma)[self.owners])[columns]

        def scaled(x: Floats) -> Floats:
            return (x[:, columns] - self.centre[columns]) * scale

        svm = SVC(gamma=1.0).fit(scaled(train.x[rows]), train.y[rows], self._costs(rows))
        vectors, signed, intercept = svm.support_vectors_, svm.dual_coef_[0], svm.intercept_[0]

        def scores(x: Floats) -> Floats:
            parts = np.array_split(scaled(x), 1 + len(x) // 2_000)
            return np.concatenate([rbf_kernel(p, vectors, 1.0) @ signed for p in parts]) + intercept

        return FittedModel(len(used), used, scores, setting)


def _descend(
    objective: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    upper: float,
    max_fits: int,
    control: Control,
) -> Floats:
    """Find a local minimum between zero and `upper`. What starts at zero stays there."""

    def stop_if_cancelled(_: Floats) -> None:
        if control.is_cancelled:
            raise StopIteration

    bounds = [(0.0, upper if value else 0.0) for value in start]
    options = {"maxfun": max_fits, "maxls": 5, "ftol": 1e-4}
    solution = minimize(
        objective, start, jac=True, bounds=bounds, callback=stop_if_cancelled, options=options
    )
    return np.asarray(solution.x)


def kernel_penalty(
    problem: SelectionProblem, counts: Counts, control: Control
) -> Iterator[FittedModel]:
    """Equation 2 with a Gaussian kernel, after Maldonado, Weber and Basak's KP-SVM.

    It minimises the SVM's optimum + C2 Σⱼ (1 − exp(−5√γⱼ)) over γ ≥ 0. SVM fits alternate with
    gradient steps on √γ, and the model keeps the widths that it ends with.
    """
    svm = GaussianSvm(problem)

    def solve(c2: float) -> FittedModel:
        def objective(roots: Floats) -> tuple[float, Floats]:
            (value, gradient), decay = svm.dual(roots**2), np.exp(-ALPHA * roots)
            return value + c2 * (1 - decay).sum(), 2 * roots * gradient + c2 * ALPHA * decay

        start = np.sqrt(svm.start)
        gamma = _descend(objective, start, MAX_GAMMA**0.5, KERNEL_PENALTY_FITS, control) ** 2
        gamma[gamma < 1e-4] = 0.0
        if (count := np.count_nonzero(gamma)) not in counts:  # the sweep wants only its count
            return FittedModel(int(count), (), lambda x: np.zeros(len(x)))
        return svm.model(gamma, f"C2 = {c2:.3g}")

    yield from sweep(solve, FIRST_C2, counts, control)


def minmax(problem: SelectionProblem, counts: Counts, control: Control) -> Iterator[FittedModel]:
    """Jiménez-Cordero, Morales and Pineda's min-max selector.

    It minimises λ‖γ‖₁ + the maximum of the SVM's dual over γ ≥ 0, and ranks attributes by γ. For
    each count, the widths of the top ones are then fitted again.
    """
    svm = GaussianSvm(problem)

    def objective(price: float, gamma: Floats) -> tuple[float, Floats]:
        value, gradient = svm.dual(gamma)
        return value + price * gamma.sum(), gradient + price

    for price in MINMAX_PRICES:
        gamma = _descend(partial(objective, price), svm.start, MAX_GAMMA, MINMAX_FITS, control)
        ranking = np.where(gamma > 0, gamma, -objective(price, gamma)[1].clip(0))
        for count in counts:
            if control.is_cancelled:
                return
            top = np.isin(range(svm.size), strongest(ranking, count))
            start = top * gamma.clip(MIN_GAMMA)
            widths = _descend(partial(objective, price), start, MAX_GAMMA, MINMAX_REFITS, control)
            yield svm.model(top * widths.clip(MIN_GAMMA), f"λ = {price:g}")
