"""An approximate fit with pairs, in which each attribute and each pair may be only partly in.

A proof uses it for its multipliers α. They are made feasible however inexact the fit is, so the cut
that they give is valid, and single precision will do. Columns are rotated to each attribute's
principal axes, where the Hessian's diagonal is a good preconditioner.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from churnsift.core.base import cancellation
from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.svm.approximate import lbfgs, tiles
from churnsift.core.svm.approximate.lbfgs import Singles, SmoothLoss
from churnsift.core.svm.base_solver import WIDEST_ROTATED
from churnsift.core.svm.fit import Hinges

MOST_KEPT = 0.65  # of the rows; copying more would not pay
SMOOTHING = 0.15  # the hinge's corner is smoothed over this much either side of the margin


class PrincipalAxes(NamedTuple):
    """Centred columns, rotated to each attribute's principal axes. No objective changes."""

    values: Singles  # (columns, rows)
    owners: Ints
    variances: Floats
    rotation: sparse.csr_array  # the columns' weights are this times the axes'

    @classmethod
    def of(cls, blocks: Iterable[Floats]) -> "PrincipalAxes":
        """Rotate `blocks`, each of which is one attribute's centred columns."""
        values, variances, rotations = [], [], []
        for block in blocks:
            cancellation.check()
            if block.shape[1] > WIDEST_ROTATED:
                variance, rotation = block.var(axis=0), sparse.identity(block.shape[1])
            else:
                variance, rotation = np.linalg.eigh(block.T @ block / len(block))
                block = block @ rotation
            values.append(block.T.astype(np.float32, order="C"))
            variances.append(np.maximum(variance, 0.0))
            rotations.append(rotation)
        owners = np.repeat(np.arange(len(rotations)), list(map(len, variances)))
        rotation = sparse.csr_array(sparse.block_diag(rotations))
        return cls(np.vstack(values), owners, np.concatenate(variances), rotation)


class WarmStart(NamedTuple):
    """The weights that earlier fits ended with."""

    curves: Singles  # the intercept comes first
    pairs: Singles  # coarse columns by coarse columns, above the diagonal


class RotatedColumns:
    """The columns that every approximate fit on a table shares."""

    def __init__(self, fine: PrincipalAxes, coarse: PrincipalAxes) -> None:
        """The products of `coarse` columns are the pairs' columns."""
        ones = np.ones((1, fine.values.shape[1]), np.float32)
        self.fine, self.coarse = fine._replace(values=np.vstack([ones, fine.values])), coarse

    def start(self) -> WarmStart:
        """A warm start with all weights at zero."""
        width = len(self.coarse.owners)
        curves = np.zeros(1 + len(self.fine.owners), np.float32)
        return WarmStart(curves, np.zeros((width, width), np.float32))


def smooth_loss(hinges: Hinges, copies: int) -> SmoothLoss:
    """The loss as L-BFGS takes it: in single precision, and with the hinge smoothed."""
    label, target, cost = (terms.astype(np.float32).reshape(copies, -1) for terms in hinges[:3])
    slope = (0.0, 2.0, math.inf) if hinges.squared else (0.5, 0.5 / SMOOTHING, 1.0)
    return SmoothLoss(label, target, cost, *slope)


def _new_state(size: int, loss: SmoothLoss) -> lbfgs.LbfgsState:
    theta, ridge, scale, xt_alpha, direction = np.zeros((5, size), np.float32)
    steps, changes = np.empty((2, lbfgs.MEMORY, size), np.float32)
    scores, along = np.empty((2, loss.cost.shape[1]), np.float32)
    return lbfgs.LbfgsState(
        *(theta, ridge, scale, xt_alpha, direction, steps, changes),
        factors=np.empty((2, lbfgs.MEMORY)),
        scores=scores,
        along=along,
        scaled_alpha=np.empty_like(loss.cost),
        taken=np.zeros(1, np.int64),
        cancelled=cancellation.flag(),
    )


class ApproximateFit:
    """A fit that is improved a few steps at a time, under shares that may change in between.

    A *share*, from 0 to 1, says how far a curve or a pair is in the model: it pays ‖w‖² / 2·share.
    The shares, `squared_norms` and `gains` are square matrices with a row and a column for each
    attribute. Curves are on the diagonal, and pairs off it.
    """

    _rows: Ints | None = None  # those that are left, after `shrink`
    objective = math.inf
    base = dual = -math.inf  # estimates of D in the cut, and of the dual value under the shares

    def __init__(
        self,
        rotated: RotatedColumns,
        loss: SmoothLoss,
        order: Ints,
        paired: Flags,
        start: WarmStart,
    ) -> None:
        """Fit the curves of the attributes in `order`, and their pairs that `paired` flags.

        Attributes with many pairs should come first, which leaves fewer gaps in the tiles.
        """
        self._rotated, self._loss, self._start = rotated, loss, start
        fine, coarse, size = rotated.fine, rotated.coarse, len(paired)
        rank = np.full(size, size)
        rank[order] = np.arange(len(order))
        curve_axes, ranks = np.flatnonzero(rank[fine.owners] < size), rank[coarse.owners]
        coarse_axes = np.argsort(ranks, kind="stable")[: np.count_nonzero(ranks < size)]
        owners = coarse.owners[coarse_axes]
        wanted = (paired & (rank[:, None] < rank))[owners][:, owners]
        tiled, first, second, is_wanted = tiles.cover(coarse_axes, wanted)
        first, second = first[is_wanted], second[is_wanted]
        columns = np.append(0, curve_axes + 1)
        self._design = lbfgs.DesignMatrix(fine.values, columns, coarse.values, tiled)
        self._state = _new_state(1 + len(curve_axes) + len(is_wanted), loss)
        # The weights that move, and for each of them its owners and the loss's curvature along it.
        self._moving = 1 + np.flatnonzero(np.append(np.ones(len(curve_axes), bool), is_wanted))
        pairs = coarse.owners[first] * size + coarse.owners[second]
        self._size, self._owner_index = size, np.append(fine.owners[curve_axes] * (size + 1), pairs)
        variances = fine.variances[curve_axes], coarse.variances[first] * coarse.variances[second]
        self._curvatures = loss.rate * float(loss.cost[0].sum()) * np.concatenate(variances)
        self._places = np.minimum(first, second) * len(ranks) + np.maximum(first, second)
        self.weights = np.append(start.curves[columns], start.pairs.flat[self._places])

    @property
    def weights(self) -> Singles:
        """The weights, which can be given to a new fit of the same attributes to start from."""
        return np.append(self._state.theta[0], self._state.theta[self._moving])

    @weights.setter
    def weights(self, values: Singles) -> None:
        self._state.theta[0], self._state.theta[self._moving] = values[0], values[1:]

    def improve(
        self, steps: int, gap: float, above: float = math.inf, shares: Floats | None = None
    ) -> None:
        """Take up to `steps` steps, until the relative gap is `gap` or the dual reaches `above`.

        Without `shares`, every share is 1.
        """
        state, ridge = self._state, 1.0 if shares is None else 1 / shares.take(self._owner_index)
        state.ridge[self._moving], state.scale[self._moving] = ridge, 1 / (ridge + self._curvatures)
        values = lbfgs.descend(self._design, self._loss, state, steps, gap, above)
        cancellation.check()
        self.objective, self.base, self.dual = values

    def shrink(self, cushion: float) -> None:
        """Drop the rows that are `cushion` beyond the margin, if they are many. Their α is zero."""
        loss, state, design = self._loss, self._state, self._design
        rows = np.flatnonzero((loss.target - loss.label * state.scores > -cushion).any(axis=0))
        if not 0 < len(rows) < MOST_KEPT * len(state.scores):
            return
        label, target, cost, scores, scaled_alpha, fine, coarse = (
            array.take(rows, axis=-1)
            for array in (*loss[:3], state.scores, state.scaled_alpha, design.fine, design.coarse)
        )
        self._rows, self._design = rows, design._replace(fine=fine, coarse=coarse)
        self._loss = loss._replace(label=label, target=target, cost=cost)
        self._state = state._replace(
            scores=scores, scaled_alpha=scaled_alpha, along=np.empty_like(scores)
        )

    def _write(self, start: WarmStart) -> WarmStart:
        weights, columns = self.weights, self._design.columns
        start.curves[columns], start.pairs.flat[self._places] = np.split(weights, [len(columns)])
        return start

    def remember(self) -> None:
        """Let later fits start from these weights."""
        if math.isfinite(self.objective):
            self._write(self._start)

    def unrotated(self) -> tuple[float, Floats, Floats]:
        """The intercept, and the weights of the centred columns and of their products."""
        curves, pairs = self._write(self._rotated.start())
        fine, coarse = self._rotated.fine.rotation, self._rotated.coarse.rotation
        return float(curves[0]), fine @ curves[1:], (coarse @ (coarse @ pairs).T).T

    def _by_attribute(self, values: Singles) -> Floats:
        square = np.bincount(self._owner_index, values, self._size**2).reshape(self._size, -1)
        return square + square.T - np.diag(square.diagonal())

    @property
    def squared_norms(self) -> Floats:
        """Each curve's and each pair's ‖w‖²."""
        return self._by_attribute(self._state.theta[self._moving] ** 2)

    @property
    def gains(self) -> Floats:
        """An estimate of each curve's and each pair's gain in the dual cut from `multipliers`.

        Those are the gⱼ and Gⱼₖ of `PairSolver.pair_gains`.
        """
        return self._by_attribute(0.5 * self._state.xt_alpha[self._moving] ** 2)

    @property
    def saliencies(self) -> Floats:
        """For each attribute, a second-order estimate of the objective's rise without it."""
        theta, scale = (array[self._moving] for array in (self._state.theta, self._state.scale))
        return self._by_attribute(0.5 * theta**2 / scale).sum(axis=1)

    def multipliers(self, hinges: Hinges) -> Floats:
        """A feasible α: within its bounds, and scaled to Σαy = 0 as in `dual_value`."""
        scaled_alpha, churned = self._state.scaled_alpha, hinges.label > 0
        if self._rows is not None:
            scaled_alpha = np.zeros(
                (len(scaled_alpha), len(churned) // len(scaled_alpha)), np.float32
            )
            scaled_alpha[:, self._rows] = self._state.scaled_alpha
        scaled_alpha = scaled_alpha.ravel()
        alpha = (
            hinges.cost * scaled_alpha
            if np.isfinite(scaled_alpha.sum())
            else np.zeros(len(scaled_alpha))
        )
        totals = float(alpha @ ~churned), float(alpha @ churned)
        scales = [min(totals) / max(total, 1e-300) for total in totals]
        return alpha * np.where(churned, scales[1], scales[0])
