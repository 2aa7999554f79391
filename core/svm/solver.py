"""What searches may ask of an SVM solver.

`DenseSolver` fits written-out columns, `CurveSolver` packed curves, and `PairSolver` pairs too.
What they share is in `base_solver.py`.

P(S) is the optimal objective on the set of attributes S. Beside fits and bounds on it, a solver
gives two estimates, which order a search and never prune it: an attribute's *saliency*, by which P
would rise if it left the set, and its *gain*, by which P would fall if it joined.
"""

import math
from abc import abstractmethod
from typing import Any, Protocol, Self

from churnsift.core.base.arrays import Floats, Ints, Marks
from churnsift.core.svm.data import SvmData
from churnsift.core.svm.fit import Fit, Subset, Svm
from churnsift.core.svm.tolerances import FINISHED

MANY_ROWS = 50_000  # every fit on so many is expensive


class Solver(Protocol):
    """Fits one SVM on any subset of the attributes. Safe to share between threads."""

    svm: Svm
    data: SvmData
    rows: int
    size: int  # the number of attributes
    starts: Ints  # attribute j owns the columns from starts[j] up to starts[j + 1]
    widths: Ints  # how many each owns
    signs: Floats  # where 1 or -1, that column's weight has that sign or is zero
    fitted: dict[Subset, Fit]  # the expensive fits, which are made only once

    @abstractmethod
    def saliencies(self, attributes: Subset) -> tuple[float, Floats]:
        """The optimum, and for each attribute an estimate of how much it would rise without it."""

    @abstractmethod
    def multipliers(self, attributes: Subset) -> tuple[float, Floats]:
        """The optimum, and its dual solution α, which is valid until this thread's next fit."""

    def with_loose_gap(self) -> Self:
        """A copy that fits to a loose gap and caches its results, for a local search."""

    def at_c1(self, c1: float) -> Self:
        """A copy of this solver for another C1. It shares the matrix, so it is cheap to make."""

    @property
    def memory(self) -> dict[str, Any]:
        """What this thread keeps between fits."""

    def sum_by_attribute(self, values: Floats) -> Floats:
        """Add up one value for each column to one for each attribute."""

    def marks(self, attributes: Subset) -> Marks:
        """A set as kernels take it: 1 for each of its attributes, and 0 for the rest."""

    def width_of(self, attributes: Subset) -> int:
        """The number of columns in a fit on these attributes."""

    def effort(self, attributes: Subset) -> float:
        """About how many operations a fit on these attributes takes."""

    def is_expensive(self, attributes: Subset) -> bool:
        """Whether a fit on these attributes is so slow that it should be cached and scheduled."""

    def fit(self, attributes: Subset | None = None, gap: float = FINISHED) -> Fit:
        """Fit these attributes, or all, from a cold start, so that earlier fits do not matter."""

    def refit(self, attributes: Subset) -> Fit:
        """Fit from a warm start, which is quicker but lets the last digits depend on past fits."""

    def with_allowed_signs(self, weights: Floats) -> Floats:
        """Set to zero each value that is on the wrong side of its sign constraint."""

    def objective(self, attributes: Subset, limit: float = math.inf) -> float:
        """P(S) for these attributes, or infinity as soon as it is certain to reach `limit`.

        The fit has a warm start.
        """

    def cut(self, alpha: Floats) -> tuple[float, Floats]:
        """The dual cut of a feasible α: D and g such that P(S) ≥ D − Σ gⱼ over S."""

    @property
    def fingerprints(self) -> Floats:
        """For each attribute ‖Xⱼᵀα‖² at an arbitrary α, which duplicate attributes share."""

    def second_order_gains(self, attributes: Subset) -> Floats:
        """For each attribute, the gain of one Newton step on its weights if it joined these."""

    def estimated_gains(self, attributes: Subset) -> Floats:
        """A number for each attribute that is higher the more it may gain by joining these.

        It serves only to rank them, and duplicates get the same.
        """
