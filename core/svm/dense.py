"""The SVM on a matrix whose columns are written out. The compiled searches work on its memory."""

import math

import numpy as np
from propcache import cached_property

from churnsift.core.base import cancellation
from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.errors import OptionError
from churnsift.core.svm import finish, subset
from churnsift.core.svm.fit import Fit, Subset, Svm, subset_of
from churnsift.core.svm.multipliers import Aim
from churnsift.core.svm.problem import Problem, Workspace, make_problem, make_workspace
from churnsift.core.svm.solver import UNCERTIFIED, Known, Solver

SAMPLED = 2_000  # rows are enough to estimate a covariance


class DenseSolver(Solver):
    """Fits the columns of `x` to `y`, which is ±1, or a number for an `Svr`."""

    def __init__(
        self,
        x: Floats,
        y: Floats,
        starts: Ints,
        svm: Svm,
        row_weights: Floats | None = None,
        signs: Floats | None = None,
    ) -> None:
        super().__init__(len(y), starts, svm, signs)
        problem = make_problem(x, svm.hinges(y, row_weights), starts, self.signs)
        self.problem = problem._replace(stiffness=svm.stiffness)

    def work(self, purpose: str = "") -> Workspace:
        """This thread's memory. Each purpose keeps its own warm start."""
        return self.per_thread(purpose, lambda: make_workspace(self.problem))

    @cached_property
    def _single(self) -> Problem:
        problem = self.problem
        return problem._replace(
            a=problem.a.astype(np.float32), cost=problem.cost.astype(np.float32)
        )

    def sketch(self) -> Workspace:
        """This thread's memory for fits in single precision."""
        return self.per_thread("sketch", lambda: make_workspace(self._single))

    def check(self) -> None:
        """Raise if one of this thread's fits is not certified: no proof may rest on it."""
        cancellation.check()
        if self.work().failures[0]:
            del self.memory[""]
            raise OptionError(UNCERTIFIED)

    def refit(self, attributes: Subset) -> Fit:
        if self._known and (known := self._known.get(attributes)) and known.theta is not None:
            intercept = float(known.theta[0] - known.theta @ self.problem.centre)
            return Fit(attributes, known.theta[1:], intercept, known.primal, known.dual)
        return super().refit(attributes)

    def _fit(self, attributes: Subset, gap: float, cold: bool) -> Fit:
        used, problem, work = self.marks(attributes), self.problem, self.work()
        if cold:
            work.theta[:], work.known[:] = 0.0, -1
        primal, dual = subset.solve(problem, used, Aim(gap), work)
        self.check()
        primal = finish.clear_idle(problem, used, primal, dual, work)
        leeway = finish.centre_intercept(problem, work)
        return Fit(
            attributes=subset_of(used > work.marks),
            weights=self.with_allowed_signs(work.theta[1:]),
            intercept=float(work.theta[0] - work.theta @ problem.centre),
            objective=primal,
            bound=min(dual, primal),
            leeway=leeway,
        )

    def _products(self, alpha: Floats) -> Floats:
        return self.problem.a[1:, : self.rows] @ alpha

    def _bounds(self, attributes: Subset, limit: float = math.inf) -> tuple[float, float]:
        aim = Aim(self.gap, limit)
        primal, dual = subset.solve(self.problem, self.marks(attributes), aim, self.work())
        self.check()
        if self._known is not None and dual < limit:
            self._known[attributes] = Known(primal, dual, self.work().theta.copy())
        return primal, dual

    def effects(self, attributes: Subset) -> tuple[float, Floats]:
        objective, effects = self._bounds(attributes)[0], np.zeros(self.size)
        subset.guess_effects(self.problem, self.marks(attributes), objective, self.work(), effects)
        return objective, effects

    def multipliers(self, attributes: Subset) -> tuple[float, Floats]:
        return self._bounds(attributes)[0], self.work().scratch.alpha

    def _covariance(self, j: int) -> Floats:
        sample = self.problem.a[1:, : self.rows : 1 + self.rows // SAMPLED]
        columns = np.ascontiguousarray(sample[self.spans[j]])
        return columns @ columns.T / columns.shape[1]
