"""The parts that all solvers share: caches, bounds from cuts, and estimates of gains."""

import copy
import math
import threading
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from propcache import cached_property
from scipy import sparse

from churnsift.core.base.arrays import Floats, Ints, Marks
from churnsift.core.svm.data import SvmData
from churnsift.core.svm.fit import Fit, Subset, Svm
from churnsift.core.svm.solver import MANY_ROWS, Solver
from churnsift.core.svm.tolerances import FINISHED

UNCERTIFIED = (
    "The solver could not reach a certified optimum, because the numbers span too many orders of "
    "magnitude. Use standard scaling, or a C1 nearer its default."
)
# In rows × columns², which is about what a fit costs: a few hundredths of a second, and a second.
EXPENSIVE, SLOW = 1e8, 1.5e9
LOOSE_GAP = 1e-4  # a relative gap that is close enough for comparing sets and scoring rows
WIDEST_ROTATED = 300  # columns; more are a category's, and nearly its principal axes already
Value = TypeVar("Value")


class CachedBounds(NamedTuple):
    """What a solver with a loose gap has found out about a set, so as not to fit it twice."""

    primal: float  # infinity if the fit was cut short
    dual: float
    theta: Floats | None = None


class BaseSolver(Solver):
    """A `Solver`, given a way to fit and to multiply by its matrix."""

    data: SvmData  # set by the subclass

    def __init__(self, rows: int, starts: Ints, svm: Svm, signs: Floats | None) -> None:
        self.svm, self.rows = svm, svm.copies * rows
        self.starts, self.size, self.widths = starts, len(starts) - 1, np.diff(starts)
        self.signs = np.zeros(starts[-1]) if signs is None else signs
        self.spans = [slice(*ends) for ends in pairwise(starts.tolist())]
        self.fitted: dict[Subset, Fit] = {}
        self.gap = FINISHED  # of `objective` and `refit`
        self._bounds_cache: dict[Subset, CachedBounds] | None = None
        self._local = threading.local()

    @abstractmethod
    def _fit(self, attributes: Subset, gap: float, cold: bool) -> Fit:
        """Fit to this relative duality gap, from zero if `cold` and else from a warm start."""

    @abstractmethod
    def _bounds(self, attributes: Subset, limit: float = math.inf) -> tuple[float, float]:
        """The primal and dual values, once the gap closes or the dual value passes `limit`."""

    @abstractmethod
    def _transposed_product(self, alpha: Floats) -> Floats:
        """Xᵀα, over every column."""

    @abstractmethod
    def _covariance(self, j: int) -> Floats:
        """An estimate of the covariance matrix of attribute j's columns."""

    def with_loose_gap(self) -> Self:
        loose = copy.copy(self)
        loose.gap, loose._bounds_cache = LOOSE_GAP, {}
        return loose

    def at_c1(self, c1: float) -> Self:
        other = copy.copy(self)
        other.svm, other.fitted = replace(self.svm, c1=c1), {}
        other.data = self.data._replace(cost=self.data.cost * (c1 / self.svm.c1))
        other._bounds_cache = None if self._bounds_cache is None else {}
        return other

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("_local", "_single")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _local=threading.local())
        # Arrays can arrive read-only, which numba would treat as other types and compile for.
        arrays = {k: v for k, v in self.data._asdict().items() if isinstance(v, np.ndarray)}
        writable: dict[str, Any] = {k: np.require(v, None, ["C", "W"]) for k, v in arrays.items()}
        self.data = self.data._replace(**writable)

    @property
    def memory(self) -> dict[str, Any]:
        return vars(self._local)

    def per_thread(self, key: str, make: Callable[[], Value]) -> Value:
        """This thread's object under `key`, which is made on first use."""
        memory = self.memory
        if key not in memory:
            memory[key] = make()
        return memory[key]

    def sum_by_attribute(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts[:-1])

    def marks(self, attributes: Subset) -> Marks:
        marks = np.zeros(self.size, dtype=np.int8)
        marks[list(attributes)] = 1
        return marks

    def width_of(self, attributes: Subset) -> int:
        return int(self.widths[list(attributes)].sum())

    def effort(self, attributes: Subset) -> float:
        width = self.width_of(attributes)
        return self.rows * width * min(width, self.rows)

    def is_expensive(self, attributes: Subset) -> bool:
        return self.rows > MANY_ROWS or self.effort(attributes) > EXPENSIVE

    def fit(self, attributes: Subset | None = None, gap: float = FINISHED) -> Fit:
        attributes = tuple(range(self.size)) if attributes is None else attributes
        if gap != FINISHED or not self.is_expensive(attributes):
            return self._fit(attributes, gap, cold=True)
        if attributes not in self.fitted:
            self.fitted[attributes] = self._fit(attributes, gap, cold=True)
        return self.fitted[attributes]

    def refit(self, attributes: Subset) -> Fit:
        return self._fit(attributes, self.gap, cold=False)

    def with_allowed_signs(self, weights: Floats) -> Floats:
        return np.where(self.signs * weights < 0, 0.0, weights)

    def xt_alpha(self, alpha: Floats) -> Floats:
        """Xᵀ(α∘y) over the training rows, or zero where a column may not take that sign."""
        return self.with_allowed_signs(self._transposed_product(alpha[: self.rows]))

    def objective(self, attributes: Subset, limit: float = math.inf) -> float:
        cached = self._bounds_cache and self._bounds_cache.get(attributes)
        if cached and (cached.primal < math.inf or cached.dual >= limit):
            return cached.primal if cached.primal < limit else math.inf
        primal, dual = self._bounds(attributes, limit)
        if self._bounds_cache is not None and dual >= limit:
            self._bounds_cache[attributes] = CachedBounds(math.inf, dual)
        return primal if dual < limit else math.inf

    def cut(self, alpha: Floats) -> tuple[float, Floats]:
        data, k = self.data, self.data.squared
        base = alpha @ data.target[: len(alpha)]
        base -= 0.25 * (alpha[:k] ** 2 / data.cost[:k]).sum()
        return float(base), 0.5 * self.sum_by_attribute(self.xt_alpha(alpha) ** 2)

    @cached_property
    def fingerprints(self) -> Floats:
        xt_alpha = self._transposed_product(np.random.default_rng(0).random(self.rows))
        return self.sum_by_attribute(xt_alpha**2)

    @cached_property
    def _principal_axes(self) -> tuple[Floats, Any]:
        """The variance along each attribute's principal axes, and the rotation to them."""

        def axes(j: int) -> tuple[Floats, Any]:
            if self.widths[j] > WIDEST_ROTATED:
                return self.data.std[1:][self.spans[j]] ** 2, sparse.identity(self.widths[j])
            return np.linalg.eigh(np.nan_to_num(self._covariance(j), posinf=0, neginf=0))

        variances, rotations = zip(*map(axes, range(self.size)), strict=True)
        return np.maximum(np.concatenate(variances), 0.0), sparse.block_diag(rotations, "csc").T

    def second_order_gains(self, attributes: Subset) -> Floats:
        objective, alpha = self.multipliers(attributes)
        variances, rotation = self._principal_axes
        curvature = objective * (2.5 if self.data.squared else 0.5)
        gains = 0.5 * (rotation @ self.xt_alpha(alpha)) ** 2 / (1 + curvature * variances)
        return self.sum_by_attribute(gains)

    def estimated_gains(self, attributes: Subset) -> Floats:
        return self.second_order_gains(attributes)
