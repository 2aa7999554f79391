"""The SVM on a matrix whose columns are written out. The compiled searches work on its memory."""

import math

import numpy as np
from propcache import cached_property

from churnsift.core.base import cancellation
from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.errors import OptionError
from churnsift.core.svm import finish, subset
from churnsift.core.svm.base_solver import UNCERTIFIED, BaseSolver, CachedBounds
from churnsift.core.svm.data import SvmData, Workspace, make_data, make_workspace
from churnsift.core.svm.fit import Fit, Subset, Svm, subset_of
from churnsift.core.svm.multipliers import StopRule

SAMPLED = 2_000  # rows are enough to estimate a covariance


class DenseSolver(BaseSolver):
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
        data = make_data(x, svm.hinges(y, row_weights), starts, self.signs)
        self.data = data._replace(first_sigma=svm.first_sigma)

    def work(self, purpose: str = "") -> Workspace:
        """This thread's workspace. Each purpose has a separate one, with its warm start."""
        return self.per_thread(purpose, lambda: make_workspace(self.data))

    @cached_property
    def _single(self) -> SvmData:
        """The data in single precision."""
        data = self.data
        return data._replace(a=data.a.astype(np.float32), cost=data.cost.astype(np.float32))

    def sketch(self) -> Workspace:
        """This thread's workspace for fits in single precision."""
        return self.per_thread("sketch", lambda: make_workspace(self._single))

    def check(self) -> None:
        """Raise if this thread's last fits were cancelled or not certified: they prove nothing."""
        cancellation.check()
        if self.work().failures[0]:
            del self.memory[""]
            raise OptionError(UNCERTIFIED)

    def refit(self, attributes: Subset) -> Fit:
        """Fit from a warm start, or give the set's cached solution."""
        cached = self._bounds_cache and self._bounds_cache.get(attributes)
        if cached and cached.theta is not None:
            intercept = float(cached.theta[0] - cached.theta @ self.data.centre)
            return Fit(attributes, cached.theta[1:], intercept, cached.primal, cached.dual)
        return super().refit(attributes)

    def _fit(self, attributes: Subset, gap: float, cold: bool) -> Fit:
        used, data, work = self.marks(attributes), self.data, self.work()
        if cold:
            work.theta[:], work.gram_position[:] = 0.0, -1
        primal, dual = subset.solve(data, used, StopRule(gap), work)
        self.check()
        primal = finish.clear_idle(data, used, primal, dual, work)
        leeway = finish.centre_intercept(data, work)
        return Fit(
            attributes=subset_of(used > work.idle),
            weights=self.with_allowed_signs(work.theta[1:]),
            intercept=float(work.theta[0] - work.theta @ data.centre),
            objective=primal,
            bound=min(dual, primal),
            leeway=leeway,
        )

    def _transposed_product(self, alpha: Floats) -> Floats:
        return self.data.a[1:, : self.rows] @ alpha

    def _bounds(self, attributes: Subset, limit: float = math.inf) -> tuple[float, float]:
        stop = StopRule(self.gap, limit)
        primal, dual = subset.solve(self.data, self.marks(attributes), stop, self.work())
        self.check()
        if self._bounds_cache is not None and dual < limit:
            self._bounds_cache[attributes] = CachedBounds(primal, dual, self.work().theta.copy())
        return primal, dual

    def saliencies(self, attributes: Subset) -> tuple[float, Floats]:
        objective, out = self._bounds(attributes)[0], np.zeros(self.size)
        subset.estimate_saliencies(self.data, self.marks(attributes), objective, self.work(), out)
        return objective, out

    def multipliers(self, attributes: Subset) -> tuple[float, Floats]:
        return self._bounds(attributes)[0], self.work().scratch.alpha

    def _covariance(self, j: int) -> Floats:
        sample = self.data.a[1:, : self.rows : 1 + self.rows // SAMPLED]
        columns = np.ascontiguousarray(sample[self.spans[j]])
        return columns @ columns.T / columns.shape[1]
