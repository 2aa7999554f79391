"""A solver for local searches with pairs, whose sets are not claimed to be the best."""

import math

import numpy as np

from churnsift.core.base.arrays import Floats
from churnsift.core.svm.fit import Fit, Subset
from churnsift.core.svm.pairs import RHO, PairSolver
from churnsift.core.svm.rough.descent import Singles
from churnsift.core.svm.rough.relaxed import RoughFit
from churnsift.core.svm.solver import Known, Solver

# The objective is about ten times closer to its optimum than the duality gap says.
GAP, STEPS = 0.004, 80


class RoughPairSolver(PairSolver):
    """Its objectives are those of real models, and so never below the optimum."""

    def __init__(self, exact: PairSolver) -> None:
        _ = exact.relaxer  # made now, so that the two share it
        vars(self).update(vars(exact.roughly()))
        self._models: dict[Subset, Singles] = {}

    def _descend(self, attributes: Subset, limit: float = math.inf) -> RoughFit:
        """From this set's last fit at any C1, or else from this thread's last."""
        fit = self.rough_fit(np.array(attributes, np.int64), purpose="local search")
        if (weights := self._models.get(attributes)) is not None:
            fit.weights = weights
        fit.improve(STEPS, GAP, limit)
        fit.remember()
        if fit.dual < limit:
            assert self._known is not None
            self._known[attributes] = Known(fit.objective, fit.dual)
            self._models[attributes] = fit.weights
        return fit

    def _bounds(self, attributes: Subset, limit: float = math.inf) -> tuple[float, float]:
        fit = self._descend(attributes, limit)
        return fit.objective, fit.dual

    def multipliers(self, attributes: Subset) -> tuple[float, Floats]:
        fit = self._descend(attributes)
        return fit.objective, fit.multipliers(self.hinges)

    def effects(self, attributes: Subset) -> tuple[float, Floats]:
        fit = self._descend(attributes)
        return fit.objective, fit.effects

    def refit(self, attributes: Subset) -> Fit:
        fit = self._descend(attributes)
        intercept, curves, surface = fit.unturned()
        pairs = None
        if len(attributes) > 1:
            used = self.marks(attributes)[self.owners] > 0
            pairs = self.pairs_of(list(attributes), RHO * surface[np.ix_(used, used)])
        intercept -= float(curves @ self.problem.centre[1:])
        return Fit(attributes, curves, intercept, fit.objective, fit.dual, pairs=pairs)


def quickest(solver: Solver) -> Solver:
    """For a local search. Rough fits keep no signs, and would round the hinge's corner."""
    if isinstance(solver, PairSolver) and solver.problem.squared and not solver.signs.any():
        return RoughPairSolver(solver)
    return solver.roughly()
