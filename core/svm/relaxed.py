"""A rough fit with pairs on many attributes at once, each of which may be only partly in.

It is there for its multipliers α. They are feasible however rough the fit is, so the cut that they
give is sound, and single precision will do. Newton's method needs no Hessian here: conjugate
gradients solve each step, and all pairs' scores are one product, uᵀVu. Columns are turned to each
attribute's principal axes, where the Hessian's diagonal is a good preconditioner.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from churnsift.core.base import halting
from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.svm.fit import Hinges

Singles = NDArray[Any]  # float32, which NumPy's type hints lose in arithmetic
STEPS, ITERATIONS = 12, 25
SOFTNESS = 0.15  # the hinge's corner is rounded over this much either side of the margin


class Columns(NamedTuple):
    values: Singles  # (columns, rows)
    owners: Ints

    @classmethod
    def turned(cls, blocks: Iterable[Floats], copies: int) -> "Columns":
        """From each attribute's centred columns. Turning them changes no objective."""
        turned = [(own @ np.linalg.eigh(own.T @ own)[1]).T.astype(np.float32) for own in blocks]
        owners = np.repeat(np.arange(len(turned)), [len(own) for own in turned])
        return cls(np.ascontiguousarray(np.tile(np.vstack(turned), copies)), owners)


class Rough(NamedTuple):
    objective: float
    gap: float  # an estimate
    alpha: Floats
    squares: Floats  # by attribute: ‖w‖² of its curve on the diagonal, and of its pairs off it


class Start(NamedTuple):
    curves: Singles  # the intercept comes first
    pairs: Singles


class _Matrix(NamedTuple):
    fine: Singles
    coarse: Singles
    places: Ints  # of the pairs' weights, in the flattened square of coarse columns

    def on(self, rows: Ints) -> "_Matrix":
        return _Matrix(self.fine.take(rows, 1), self.coarse.take(rows, 1), self.places)

    def times(self, theta: Singles) -> Singles:
        square = np.zeros((len(self.coarse),) * 2, np.float32)
        square.flat[self.places] = theta[len(self.fine) :]
        together = np.einsum("ij,ij->j", square @ self.coarse, self.coarse)
        return theta[: len(self.fine)] @ self.fine + together

    def transposed(self, vector: Singles) -> Singles:
        square = (self.coarse * vector) @ self.coarse.T
        return np.concatenate([self.fine @ vector, square.take(self.places)])


def _direction(a: _Matrix, bend: Singles, ridge: Singles, downhill: Singles) -> Singles:
    diagonal = _Matrix(a.fine**2, a.coarse**2, a.places).transposed(bend) + ridge + 1e-6
    direction, left = np.zeros_like(downhill), downhill.copy()
    step = left / diagonal
    size = first = step @ left
    for _ in range(ITERATIONS):
        halting.check()
        if not size > 0.01 * first:
            break
        bent = a.transposed(bend * a.times(step)) + ridge * step
        length = size / max(float(step @ bent), 1e-30)
        direction += length * step
        left -= length * bent
        size, last = left @ (left / diagonal), size
        step = left / diagonal + size / last * step
    return direction


class Relaxer:
    def __init__(self, fine: Columns, coarse: Columns, hinges: Hinges) -> None:
        """The products of `coarse` columns are the pairs' columns."""
        self.fine, self.coarse, self.squared = fine, coarse, hinges.squared
        self.y, self.target, self.cost = (own.astype(np.float32) for own in hinges[:3])
        self._exact_cost = hinges.cost

    def start(self) -> Start:
        width = len(self.coarse.owners)
        curves = np.zeros(1 + len(self.fine.owners), np.float32)
        return Start(curves, np.zeros((width, width), np.float32))

    def _slopes(self, residual: Singles) -> Singles:
        """Of each row's loss, over its cost."""
        if self.squared:
            return 2 * np.maximum(residual, 0)
        return np.clip(0.5 + residual / (2 * SOFTNESS), 0, 1)

    def _feasible(self, slopes: Singles) -> Floats:
        """With Σαy = 0, as in `dual_value`."""
        alpha, churned = self._exact_cost * slopes, self.y > 0
        totals = np.array([alpha[~churned].sum(), alpha[churned].sum()])
        return alpha * (totals.min() / np.maximum(totals, 1e-300))[churned.astype(int)]

    def _length(self, residual: Singles, along: Singles, level: float, bend: float) -> float:
        """Halve a step until it ends short of, or not far past, the lowest point."""

        def slope(length: float) -> float:
            pull = (self.cost * self._slopes(residual - length * along)) @ along
            return float(level + length * bend - pull)

        enough = -0.3 * slope(0.0)
        return next((0.5**k for k in range(20) if slope(0.5**k) <= enough), 0.0)

    def fits(self, shares: Floats, start: Start) -> Iterator[Rough]:
        """Ever better fits. A curve or a pair pays ‖w‖² / 2·share; `shares` is like `squares`."""
        wanted = np.diag(shares) > 0
        own, others = (np.flatnonzero(wanted[part.owners]) for part in (self.fine, self.coarse))
        owners = self.coarse.owners[others]
        first, second = np.nonzero(np.triu(shares, 1)[np.ix_(owners, owners)])
        fine = np.vstack([np.ones_like(self.y), self.fine.values[own]])
        a = _Matrix(fine, self.coarse.values[others], first * len(others) + second)
        cells = tuple(np.concatenate([self.fine.owners[own], owners[k]]) for k in (first, second))
        ridge = np.append(0.0, 1 / shares[cells]).astype(np.float32)
        curves, pairs = np.append(0, own + 1), (others[first], others[second])
        theta = np.concatenate([start.curves[curves], start.pairs[pairs]])
        residual = self.target - self.y * a.times(theta)
        for _ in range(STEPS):
            slopes = self._slopes(residual)
            downhill = a.transposed(self.cost * slopes * self.y) - ridge * theta
            loss = self.cost @ np.maximum(residual, 0) ** (1 + self.squared)
            squares = np.zeros(shares.shape)
            np.add.at(squares, cells, theta[1:] ** 2)
            start.curves[curves], start.pairs[pairs] = theta[: len(curves)], theta[len(curves) :]
            yield Rough(
                float(loss + 0.5 * ridge @ theta**2),
                float(abs(downhill[0]) + 0.5 * downhill[1:] @ (downhill[1:] / ridge[1:])),
                self._feasible(slopes),
                np.maximum(squares, squares.T),
            )
            band = np.flatnonzero((slopes > 0) & (self.squared | (slopes < 1)))
            band = band if len(band) else np.arange(len(slopes))
            bend = self.cost[band] * (2 if self.squared else 0.5 / SOFTNESS)
            direction = _direction(a.on(band), bend, ridge, downhill)
            along, held = self.y * a.times(direction), ridge * direction
            length = self._length(residual, along, float(held @ theta), float(held @ direction))
            theta, residual = theta + length * direction, residual - length * along
