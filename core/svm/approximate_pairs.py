"""An approximate solver for local searches with pairs, whose sets are not claimed to be best."""

import math

import numpy as np

from churnsift.core.base.arrays import Floats
from churnsift.core.svm.approximate.lbfgs import Singles
from churnsift.core.svm.approximate.relaxed import ApproximateFit
from churnsift.core.svm.base_solver import CachedBounds
from churnsift.core.svm.fit import Fit, Subset
from churnsift.core.svm.pairs import RHO, PairSolver
from churnsift.core.svm.solver import Solver

# The objective is about ten times closer to its optimum than the duality gap says.
GAP, STEPS = 0.004, 80


class ApproximatePairSolver(PairSolver):
    """Fits by L-BFGS. Its objectives are those of real models, so never below the optimum."""

    def __init__(self, exact: PairSolver) -> None:
        _ = exact.rotated  # made now, so that the two share it
        vars(self).update(vars(exact.with_loose_gap()))
        self._models: dict[Subset, Singles] = {}

    def _descend(self, attributes: Subset, limit: float = math.inf) -> ApproximateFit:
        """Fit these attributes approximately, and stop early once the dual value reaches `limit`.

        The fit starts from the weights that this set last had, at any C1. A new set starts from
        this thread's last fit.
        """
        fit = self.approximate_fit(np.array(attributes, np.int64), purpose="local search")
        if (weights := self._models.get(attributes)) is not None:
            fit.weights = weights
        fit.improve(STEPS, GAP, limit)
        fit.remember()
        if fit.dual < limit:
            assert self._bounds_cache is not None
            self._bounds_cache[attributes] = CachedBounds(fit.objective, fit.dual)
            self._models[attributes] = fit.weights
        return fit

    def _bounds(self, attributes: Subset, limit: float = math.inf) -> tuple[float, float]:
        fit = self._descend(attributes, limit)
        return fit.objective, fit.dual

    def multipliers(self, attributes: Subset) -> tuple[float, Floats]:
        fit = self._descend(attributes)
        return fit.objective, fit.multipliers(self.hinges)

    def saliencies(self, attributes: Subset) -> tuple[float, Floats]:
        fit = self._descend(attributes)
        return fit.objective, fit.saliencies

    def refit(self, attributes: Subset) -> Fit:
        fit = self._descend(attributes)
        intercept, curves, surface = fit.unrotated()
        pairs = None
        if len(attributes) > 1:
            used = self.marks(attributes)[self.owners] > 0
            pairs = self.pairs_of(list(attributes), RHO * surface[np.ix_(used, used)])
        intercept -= float(curves @ self.data.centre[1:])
        return Fit(attributes, curves, intercept, fit.objective, fit.dual, pairs=pairs)


def inexact_solver(solver: Solver) -> Solver:
    """The quickest inexact version of a solver, for a local search.

    L-BFGS serves only pairs with the squared loss and no sign constraints, since it ignores signs
    and would smooth the hinge.
    """
    if isinstance(solver, PairSolver) and solver.data.squared and not solver.signs.any():
        return ApproximatePairSolver(solver)
    return solver.with_loose_gap()
