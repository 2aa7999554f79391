"""The compiled solver, as Python sees it."""

import copy
import math
import threading
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from propcache import cached_property
from scipy import sparse

from churnsift.core.base import halting
from churnsift.core.base.arrays import Floats, Ints, Marks
from churnsift.core.base.errors import OptionError
from churnsift.core.svm import finish, subset
from churnsift.core.svm.fit import Fit, Subset, Svm
from churnsift.core.svm.multipliers import Aim
from churnsift.core.svm.problem import Problem, Work, make_problem, make_work
from churnsift.core.svm.sketch import in_single_precision
from churnsift.core.svm.tolerances import FINISHED

UNCERTIFIED = (
    "The solver could not reach a certified optimum, because the numbers span too many orders of "
    "magnitude. Use standard scaling, or a C1 nearer its default."
)
# In rows × columns², which is about what a fit costs: a few hundredths of a second, and a second.
DEAR, SLOW = 1e8, 1.5e9
MANY_ROWS = 50_000  # every fit on so many is dear
ROUGH = 1e-4  # a relative gap that is close enough for comparing sets and scoring rows
WIDEST_TURNED = 300  # columns; so many are a category's, which are nearly its principal axes
SAMPLED = 2_000  # rows that settle a guess


class Known(NamedTuple):
    """What a rough solver has found out about a set, so as not to fit it twice."""

    primal: float  # infinity if the fit was cut short
    dual: float
    theta: Floats | None = None


class Solver:
    """Fits one SVM on any subset of the attributes. Safe to share between threads.

    `y` is ±1, or a number for an `Svr`. Attribute j owns columns starts[j] to starts[j + 1] of
    `x`. Where `signs` is 1 or -1, that column's weight has that sign or is zero.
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
        self._begin(svm, svm.copies * len(y), starts, signs)
        self.problem = make_problem(x, svm.hinges(y, row_weights), starts, self.signs)
        self.problem = self.problem._replace(stiffness=svm.stiffness)

    def _begin(self, svm: Svm, rows: int, starts: Ints, signs: Floats | None) -> None:
        self.svm, self.rows, self.size, self.widths = svm, rows, len(starts) - 1, np.diff(starts)
        self.signs = np.zeros(starts[-1]) if signs is None else signs
        self.spans = [slice(*ends) for ends in pairwise(starts.tolist())]
        self.fitted: dict[Subset, Fit] = {}  # the dear fits, which are made only once
        self.gap = FINISHED  # of `objective` and `refit`
        self._known: dict[Subset, Known] | None = None
        self._local = threading.local()

    def roughly(self) -> Self:
        """For a local search whose sets are not claimed to be the best."""
        rough = copy.copy(self)
        rough.gap, rough._known = ROUGH, {}
        return rough

    def at_c1(self, c1: float) -> Self:
        """The same problem at another C1. It shares the matrix, and whatever follows from that."""
        other = copy.copy(self)
        other.svm, other.fitted = replace(self.svm, c1=c1), {}
        other.problem = self.problem._replace(cost=self.problem.cost * (c1 / self.svm.c1))
        other._known = None if self._known is None else {}
        return other

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("_local", "_single")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _local=threading.local())
        # Arrays can arrive read-only, which numba would treat as other types and compile for.
        arrays = {k: v for k, v in self.problem._asdict().items() if isinstance(v, np.ndarray)}
        writable: dict[str, Any] = {k: np.require(v, None, ["C", "W"]) for k, v in arrays.items()}
        self.problem = self.problem._replace(**writable)

    @property
    def memory(self) -> dict[str, Any]:
        """What this thread keeps between fits."""
        return vars(self._local)

    def work(self, purpose: str = "") -> Work:
        """This thread's memory. Each purpose keeps its own warm start."""
        works = self.memory
        if purpose not in works:
            works[purpose] = make_work(self.problem)
        return works[purpose]

    @cached_property
    def _single(self) -> Problem:
        return in_single_precision(self.problem)

    def sketch(self) -> Work:
        """This thread's memory for fits in single precision."""
        works = self.memory
        if "sketch" not in works:
            works["sketch"] = make_work(self._single)
        return works["sketch"]

    def check(self) -> None:
        """Raise if one of this thread's fits is not certified: no proof may rest on it."""
        halting.check()
        if self.work().failures[0]:
            del self.memory[""]
            raise OptionError(UNCERTIFIED)

    def marks(self, attributes: Subset) -> Marks:
        marks = np.zeros(self.size, dtype=np.int8)
        marks[list(attributes)] = 1
        return marks

    def width_of(self, attributes: Subset) -> int:
        return int(self.widths[list(attributes)].sum())

    def effort(self, attributes: Subset) -> float:
        width = self.width_of(attributes)
        return self.rows * width * min(width, self.rows)

    def is_dear(self, attributes: Subset) -> bool:
        return self.rows > MANY_ROWS or self.effort(attributes) > DEAR

    def fit(self, attributes: Subset | None = None, gap: float = FINISHED) -> Fit:
        """Fit from a cold start, so that the result does not depend on earlier fits."""
        attributes = tuple(range(self.size)) if attributes is None else attributes
        if gap != FINISHED or not self.is_dear(attributes):
            return self._fit(attributes, gap, cold=True)
        if attributes not in self.fitted:
            self.fitted[attributes] = self._fit(attributes, gap, cold=True)
        return self.fitted[attributes]

    def refit(self, attributes: Subset) -> Fit:
        """As `fit`, but quicker: its last digits may depend on this thread's earlier fits."""
        if self._known and (known := self._known.get(attributes)) and known.theta is not None:
            intercept = float(known.theta[0] - known.theta @ self.problem.centre)
            return Fit(attributes, known.theta[1:], intercept, known.primal, known.dual)
        return self._fit(attributes, self.gap, cold=False)

    def _fit(self, attributes: Subset, gap: float, cold: bool) -> Fit:
        used, problem, work = self.marks(attributes), self.problem, self.work()
        if cold:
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

    def within_walls(self, weights: Floats) -> Floats:
        """Rounding can leave a weight just on the wrong side."""
        return np.where(self.signs * weights < 0, 0.0, weights)

    def pulls(self, alpha: Floats) -> Floats:
        """How hard the training rows pull on each column, in a direction that it may take."""
        return self.within_walls(self._products(alpha[: self.rows]))

    def _products(self, alpha: Floats) -> Floats:
        return self.problem.a[1:, : self.rows] @ alpha

    def _bounds(self, attributes: Subset, limit: float = math.inf) -> tuple[float, float]:
        """Fit from a warm start, until the gap closes or the dual value passes `limit`."""
        aim = Aim(self.gap, limit, -math.inf, 0.0)
        primal, dual = subset.solve(self.problem, self.marks(attributes), aim, self.work())
        self.check()
        if self._known is not None and dual < limit:
            self._known[attributes] = Known(primal, dual, self.work().theta.copy())
        return primal, dual

    def objective(self, attributes: Subset, limit: float = math.inf) -> float:
        """The optimum from a warm start, or infinity once it is certain to exceed `limit`."""
        known = self._known and self._known.get(attributes)
        if known and (known.primal < math.inf or known.dual >= limit):
            return known.primal if known.primal < limit else math.inf
        primal, dual = self._bounds(attributes, limit)
        if self._known is not None and dual >= limit:
            self._known[attributes] = Known(math.inf, dual)
        return primal if dual < limit else math.inf

    def effects(self, attributes: Subset) -> tuple[float, Floats]:
        """The optimum, and for each attribute a guess at how much it would rise without it."""
        objective, effects = self._bounds(attributes)[0], np.zeros(self.size)
        subset.guess_effects(self.problem, self.marks(attributes), objective, self.work(), effects)
        return objective, effects

    def multipliers(self, attributes: Subset) -> tuple[float, Floats]:
        """The optimum, and its α until this thread's next fit."""
        return self._bounds(attributes)[0], self.work().scratch.alpha

    def cut(self, alpha: Floats) -> tuple[float, Floats]:
        """D and g such that P(S) ≥ D − Σ gⱼ over S, for a feasible α."""
        problem, k = self.problem, self.problem.squared
        base = (
            alpha @ problem.target[: len(alpha)] - 0.25 * (alpha[:k] ** 2 / problem.cost[:k]).sum()
        )
        return float(base), 0.5 * np.add.reduceat(self.pulls(alpha) ** 2, problem.starts[:-1] - 1)

    @cached_property
    def fingerprints(self) -> Floats:
        """A number for each attribute, which twins share: the gain under an arbitrary α."""
        pulls = self._products(np.random.default_rng(0).random(self.rows))
        return np.add.reduceat(pulls**2, self.problem.starts[:-1] - 1)

    def _covariance(self, j: int) -> Floats:
        """Of an attribute's columns, roughly."""
        own = self.problem.a[1:, : self.rows : 1 + self.rows // SAMPLED][self.spans[j]]
        return (own := np.ascontiguousarray(own)) @ own.T / own.shape[1]

    @cached_property
    def _axes(self) -> tuple[Floats, Any]:
        """The variance along each principal axis of each attribute, and the turn to those axes."""

        def axes(j: int) -> tuple[Floats, Any]:
            if self.widths[j] > WIDEST_TURNED:
                return self.problem.spread[1:][self.spans[j]] ** 2, sparse.identity(self.widths[j])
            return np.linalg.eigh(np.nan_to_num(self._covariance(j), posinf=0, neginf=0))

        variances, turns = zip(*map(axes, range(self.size)), strict=True)
        return np.maximum(np.concatenate(variances), 0.0), sparse.block_diag(turns, "csc").T

    def gains(self, attributes: Subset) -> Floats:
        """For each attribute, a second-order guess at what adding it to these would gain."""
        objective, alpha = self.multipliers(attributes)
        variances, turn = self._axes
        curvature = objective * (2.5 if self.problem.squared else 0.5)
        gains = 0.5 * (turn @ self.pulls(alpha)) ** 2 / (1 + curvature * variances)
        return np.add.reduceat(gains, self.problem.starts[:-1] - 1)

    def promise(self, attributes: Subset) -> Floats:
        """What orders the attributes that may join these. It is equal for twins."""
        return self.gains(attributes)
