"""The compiled solver, as Python sees it."""

import math
import threading
from typing import Any

import numpy as np

from churnsift.core.base.arrays import Floats, Ints, Marks
from churnsift.core.base.errors import OptionError
from churnsift.core.svm import finish, subset
from churnsift.core.svm.fit import Fit, Subset, Svm
from churnsift.core.svm.multipliers import Aim
from churnsift.core.svm.problem import Work, make_problem, make_work
from churnsift.core.svm.tolerances import FINISHED

UNCERTIFIED = (
    "The solver could not reach a certified optimum, because the numbers span too many orders of "
    "magnitude. Use standard scaling, or a C1 nearer its default."
)


class Solver:
    """Fits one SVM on any subset of the attributes. Safe to share between threads.

    `y` is ±1, and attribute j owns columns starts[j] to starts[j + 1] of `x`. Where `signs` is
    1 or -1, that column's weight has that sign or is zero.
    """

    def __init__(
        self,
        x: Floats,
        y: Floats,
        starts: Ints,
        svm: Svm,
        row_weights: Floats | None = None,
        signs: Floats | None = None,
    ) -> None:
        self.svm, self.rows = svm, len(y)
        self.signs = np.zeros(x.shape[1]) if signs is None else signs
        costs = svm.row_costs(y, row_weights)
        self.problem = make_problem(x, y, costs, starts, svm.loss, self.signs)
        self.size = len(starts) - 1
        self._local = threading.local()

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_local"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _local=threading.local())
        # Arrays can arrive read-only, which numba would treat as other types and compile for.
        arrays = {k: v for k, v in self.problem._asdict().items() if isinstance(v, np.ndarray)}
        writable: dict[str, Any] = {k: np.require(v, None, ["C", "W"]) for k, v in arrays.items()}
        self.problem = self.problem._replace(**writable)

    def work(self, purpose: str = "") -> Work:
        """This thread's memory. Each purpose keeps its own warm start."""
        works = vars(self._local)
        if purpose not in works:
            works[purpose] = make_work(self.problem)
        return works[purpose]

    def check(self) -> None:
        """Raise if one of this thread's fits is not certified: no proof may rest on it."""
        if self.work().failures[0]:
            del vars(self._local)[""]
            raise OptionError(UNCERTIFIED)

    def marks(self, attributes: Subset) -> Marks:
        marks = np.zeros(self.size, dtype=np.int8)
        marks[list(attributes)] = 1
        return marks

    def fit(self, attributes: Subset | None = None, gap: float = FINISHED) -> Fit:
        """Fit from a cold start, so that the result does not depend on earlier fits."""
        used = np.ones(self.size, np.int8) if attributes is None else self.marks(attributes)
        problem, work = self.problem, self.work()
        work.theta[:], work.known[:] = 0.0, -1
        primal, dual = subset.solve(problem, used, Aim(gap, math.inf, -math.inf, 0.0), work)
        self.check()
        primal = finish.clear_idle(problem, used, primal, dual, work)
        leeway = finish.centre_intercept(problem, work)
        return Fit(
            attributes=tuple(np.flatnonzero(used > work.marks).tolist()),
            weights=self.within_walls(work.theta[1:]),
            intercept=float(work.theta[0] - work.theta @ problem.centre),
            objective=primal,
            bound=min(dual, primal),
            leeway=leeway,
        )

    def refit(self, attributes: Subset) -> Fit:
        """As `fit`, but its last digits may depend on this thread's earlier fits."""
        return self.fit(attributes)

    def within_walls(self, weights: Floats) -> Floats:
        """Rounding can leave a weight just on the wrong side."""
        return np.where(self.signs * weights < 0, 0.0, weights)

    def pulls(self, alpha: Floats) -> Floats:
        """How hard the training rows pull on each column, in a direction that it may take."""
        return self.within_walls(self.problem.a[1:, : self.rows] @ alpha[: self.rows])

    def objective(self, attributes: Subset, limit: float = math.inf) -> float:
        """The optimum from a warm start, or infinity once it is certain to exceed `limit`."""
        aim = Aim(FINISHED, limit, -math.inf, 0.0)
        primal, dual = subset.solve(self.problem, self.marks(attributes), aim, self.work())
        self.check()
        return math.inf if dual >= limit else primal

    def effects(self, attributes: Subset) -> tuple[float, Floats]:
        """The optimum, and for each attribute a guess at how much it would rise without it."""
        objective, effects = self.objective(attributes), np.zeros(self.size)
        subset.guess_effects(self.problem, self.marks(attributes), objective, self.work(), effects)
        return objective, effects

    def promise(self, attributes: Subset) -> Floats:
        """For each attribute, how hard the optimum on `attributes` pulls on its columns."""
        self.objective(attributes)
        return self._keenest(self.work().scratch.alpha)

    def _keenest(self, alpha: Floats) -> Floats:
        pull = np.abs(self.pulls(alpha)) / np.maximum(self.problem.spread[1:], 1e-9)
        return np.maximum.reduceat(pull, self.problem.starts[:-1] - 1)
