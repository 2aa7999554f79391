"""The definition of an SVM, and a fitted one.

    minimise  ½‖w‖² + Σᵢ cᵢ · max(0, 1 − yᵢ(w·xᵢ + b))

The squared loss squares the max. b is not penalised. For a number y, the max is instead max(0, |yᵢ
− w·xᵢ − b| − ε). That is two hinges, one for each side of the tube, so one solver serves both.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from churnsift.core.base.arrays import Flags, Floats, Ints, Marks
from churnsift.core.base.weighted import or_ones
from churnsift.core.features.packed import Encoded

Loss = Literal["hinge", "squared"]
Subset = tuple[int, ...]  # attribute positions, ascending
TUBE_TOLERANCE = 1e-9  # a target this far outside the tube is inside it


def subset_of(marks: Marks | Flags) -> Subset:
    """The positions of the nonzero entries of `marks`, which has one entry for each attribute."""
    return tuple(np.flatnonzero(marks).tolist())


class Hinges(NamedTuple):
    """The loss as Σ cost · max(0, target − label · score), over one or two copies of the rows."""

    label: Floats  # ±1
    target: Floats
    cost: Floats
    squared: bool


@dataclass(frozen=True)
class Svm:
    """A classifier's loss and the cost of its errors, apart from any data."""

    c1: float
    loss: Loss = "hinge"
    balanced: bool = True
    class_costs: tuple[float, float] = (1.0, 1.0)  # further factors, for stayers and churners
    copies = 1  # of each row, among the hinges
    first_sigma = 2.5  # the first penalty parameter; it changes the speed, never the answer

    def row_costs(self, y: Floats, row_weights: Floats | None = None) -> Floats:
        """Each row's cost cᵢ. If `balanced`, each class carries half of the total."""
        weights = or_ones(row_weights, len(y))
        if self.balanced:
            churners, total = weights[y > 0].sum(), weights.sum()
            weights = weights * total / (2.0 * np.where(y > 0, churners, total - churners))
        return self.c1 * weights * np.where(y > 0, self.class_costs[1], self.class_costs[0])

    def hinges(self, y: Floats, w: Floats | None = None) -> Hinges:
        """The loss terms for the labels `y` and the row weights `w`."""
        return Hinges(y, np.ones(len(y)), self.row_costs(y, w), self.loss == "squared")

    def objective(
        self, weights: Floats, scores: Floats, y: Floats, w: Floats | None = None
    ) -> float:
        """The objective of a model with these weights and scores, on rows weighted by `w`."""
        label, target, cost, squared = self.hinges(y, w)
        shortfall = np.maximum(0.0, target - label * np.resize(scores, len(label)))
        return float(0.5 * weights @ weights + cost @ shortfall ** (2 if squared else 1))


@dataclass(frozen=True)
class Svr(Svm):
    """Support vector regression of a standardised number. Errors of up to `epsilon` are free."""

    balanced: bool = False
    copies = 2
    first_sigma = 10.0
    epsilon: float = 0.1

    def hinges(self, y: Floats, w: Floats | None = None) -> Hinges:
        """Two loss terms for each row: those for a score that is too low, and then too high."""
        label, cost = np.repeat([1.0, -1.0], len(y)), np.tile(self.row_costs(y, w), 2)
        if np.ptp(y) > 2 * self.epsilon + TUBE_TOLERANCE:
            return Hinges(label, np.append(y, -y) - self.epsilon, cost, self.loss == "squared")
        # The tube holds every row, and no relative gap closes on an optimum of 0. A wider tube has
        # the same optimum and midpoint, and the solver starts on them.
        return Hinges(label, np.append(y, -y) - np.abs(y).max() - 1, cost, False)


@dataclass(frozen=True, eq=False)
class PairTerms:
    """The part of a score that attributes give together: uᵀ · weights · u, for coarse columns u."""

    columns: Ints  # the encoded columns that u is made of
    mix: Floats  # u = x[columns] · mix − centre
    centre: Floats
    owners: Ints  # the attribute of each coarse column
    weights: Floats  # zero unless the row's owner comes before the column's

    def coarse(self, x: Encoded) -> Floats:
        """The centred coarse columns u of encoded rows."""
        return x[:, self.columns] @ self.mix - self.centre

    def scores(self, x: Encoded) -> Floats:
        """What the pairs add to each row's score."""
        u = self.coarse(x)
        return np.einsum("ij,ij->i", u @ self.weights, u)

    def variances(self, x: Encoded) -> dict[int, float]:
        """For each attribute, half the variance of what its pairs add."""
        u = self.coarse(x)
        parts = u * (u @ (self.weights + self.weights.T))
        owners = np.unique(self.owners).tolist()
        return {j: float(parts[:, self.owners == j].sum(axis=1).var()) / 2 for j in owners}


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted SVM, with the lower bound that certifies it."""

    attributes: Subset  # those with a weight other than zero
    weights: Floats  # one for every encoded column
    intercept: float
    objective: float
    bound: float  # no model on the columns that were offered has a lower objective
    leeway: float = 0.0  # any intercept this close is optimal too
    pairs: PairTerms | None = None

    @property
    def gap(self) -> float:
        """The duality gap, relative to the objective."""
        return (self.objective - self.bound) / self.objective if self.objective else 0.0

    def scores(self, x: Encoded) -> Floats:
        """The decision function on encoded rows."""
        return x @ self.weights + self.intercept + (self.pairs.scores(x) if self.pairs else 0.0)
