"""A rough fit with pairs, in which each attribute and each pair may be only partly in.

A proof uses it for its multipliers α. They are made feasible however rough the fit is, so the cut
that they give is sound, and single precision will do. Columns are turned to each attribute's
principal axes, where the Hessian's diagonal is a good preconditioner.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from churnsift.core.base import cancellation
from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.svm.fit import Hinges
from churnsift.core.svm.rough import descent, tiles
from churnsift.core.svm.rough.descent import Singles
from churnsift.core.svm.solver import WIDEST_TURNED

MOST_KEPT = 0.65  # of the rows; copying more would not pay
SOFTNESS = 0.15  # the hinge's corner is rounded over this much either side of the margin


class Axes(NamedTuple):
    """Centred columns, turned to each attribute's principal axes. That changes no objective."""

    values: Singles  # (columns, rows)
    owners: Ints
    variances: Floats
    turn: sparse.csr_array  # the columns' weights are this times the axes'

    @classmethod
    def of(cls, blocks: Iterable[Floats]) -> "Axes":
        values, variances, turns = [], [], []
        for block in blocks:
            cancellation.check()
            if block.shape[1] > WIDEST_TURNED:
                own, turn = block.var(axis=0), sparse.identity(block.shape[1])
            else:
                own, turn = np.linalg.eigh(block.T @ block / len(block))
                block = block @ turn
            values.append(block.T.astype(np.float32, order="C"))
            variances.append(np.maximum(own, 0.0))
            turns.append(turn)
        owners = np.repeat(np.arange(len(turns)), list(map(len, variances)))
        turn = sparse.csr_array(sparse.block_diag(turns))
        return cls(np.vstack(values), owners, np.concatenate(variances), turn)


class Start(NamedTuple):
    """The weights that earlier fits ended with."""

    curves: Singles  # the intercept comes first
    pairs: Singles  # coarse columns by coarse columns, above the diagonal


class Relaxer:
    """The columns that every rough fit on a table shares."""

    def __init__(self, fine: Axes, coarse: Axes) -> None:
        """The products of `coarse` columns are the pairs' columns."""
        ones = np.ones((1, fine.values.shape[1]), np.float32)
        self.fine, self.coarse = fine._replace(values=np.vstack([ones, fine.values])), coarse

    def start(self) -> Start:
        width = len(self.coarse.owners)
        curves = np.zeros(1 + len(self.fine.owners), np.float32)
        return Start(curves, np.zeros((width, width), np.float32))


def rounded(hinges: Hinges, copies: int) -> descent.Loss:
    label, target, cost = (own.astype(np.float32).reshape(copies, -1) for own in hinges[:3])
    slope = (0.0, 2.0, math.inf) if hinges.squared else (0.5, 0.5 / SOFTNESS, 1.0)
    return descent.Loss(label, target, cost, *slope)


def _new_state(size: int, loss: descent.Loss) -> descent.State:
    theta, ridge, scale, pulls, direction = np.zeros((5, size), np.float32)
    steps, changes = np.empty((2, descent.MEMORY, size), np.float32)
    scores, along = np.empty((2, loss.cost.shape[1]), np.float32)
    return descent.State(
        *(theta, ridge, scale, pulls, direction, steps, changes),
        factors=np.empty((2, descent.MEMORY)),
        scores=scores,
        along=along,
        shares=np.empty_like(loss.cost),
        taken=np.zeros(1, np.int64),
        halt=cancellation.flag(),
    )


class RoughFit:
    """A fit that is improved some steps at a time, under shares that may change in between.

    Shares, `squares` and `gains` are attributes by attributes: curves on the diagonal, and pairs
    off it. A curve or a pair pays ‖w‖² / 2·share.
    """

    _rows: Ints | None = None  # those that are left, once it is narrowed
    objective = math.inf
    base = dual = -math.inf  # estimates of D in the cut, and of the dual value under the shares

    def __init__(
        self, relaxer: Relaxer, loss: descent.Loss, order: Ints, paired: Flags, start: Start
    ) -> None:
        """It has the curves of the attributes in `order`, and their pairs that `paired` flags.
        Attributes with many pairs should come first, which leaves fewer gaps in the tiles."""
        self._relaxer, self._loss, self._start = relaxer, loss, start
        fine, coarse, size = relaxer.fine, relaxer.coarse, len(paired)
        rank = np.full(size, size)
        rank[order] = np.arange(len(order))
        own, ranks = np.flatnonzero(rank[fine.owners] < size), rank[coarse.owners]
        others = np.argsort(ranks, kind="stable")[: np.count_nonzero(ranks < size)]
        owners = coarse.owners[others]
        wanted = (paired & (rank[:, None] < rank))[owners][:, owners]
        tiled, first, second, is_wanted = tiles.cover(others, wanted)
        first, second = first[is_wanted], second[is_wanted]
        self._design = descent.Design(fine.values, np.append(0, own + 1), coarse.values, tiled)
        self._state = _new_state(1 + len(own) + len(is_wanted), loss)
        # The weights that move, and for each of them its owners and the loss's curvature along it.
        self._moving = 1 + np.flatnonzero(np.append(np.ones(len(own), bool), is_wanted))
        pairs = coarse.owners[first] * size + coarse.owners[second]
        self._size, self._cells = size, np.append(fine.owners[own] * (size + 1), pairs)
        variances = fine.variances[own], coarse.variances[first] * coarse.variances[second]
        self._curvatures = loss.rate * float(loss.cost[0].sum()) * np.concatenate(variances)
        self._places = np.minimum(first, second) * len(ranks) + np.maximum(first, second)
        self.weights = np.append(start.curves[self._design.columns], start.pairs.flat[self._places])

    @property
    def weights(self) -> Singles:
        """Another fit of the same attributes can be given these before its first step."""
        return np.append(self._state.theta[0], self._state.theta[self._moving])

    @weights.setter
    def weights(self, values: Singles) -> None:
        self._state.theta[0], self._state.theta[self._moving] = values[0], values[1:]

    def improve(
        self, steps: int, gap: float, above: float = math.inf, shares: Floats | None = None
    ) -> None:
        """Until a relative gap, or until the dual value passes `above`. No shares means all 1."""
        state, ridge = self._state, 1.0 if shares is None else 1 / shares.take(self._cells)
        state.ridge[self._moving], state.scale[self._moving] = ridge, 1 / (ridge + self._curvatures)
        values = descent.descend(self._design, self._loss, state, steps, gap, above)
        cancellation.check()
        self.objective, self.base, self.dual = values

    def narrow(self, cushion: float) -> None:
        """Go on without the rows that are safely right, if they are most. Their α is then zero."""
        loss, state, design = self._loss, self._state, self._design
        rows = np.flatnonzero((loss.target - loss.label * state.scores > -cushion).any(axis=0))
        if not 0 < len(rows) < MOST_KEPT * len(state.scores):
            return
        label, target, cost, scores, shares, fine, coarse = (
            own.take(rows, axis=-1)
            for own in (*loss[:3], state.scores, state.shares, design.fine, design.coarse)
        )
        self._rows, self._design = rows, design._replace(fine=fine, coarse=coarse)
        self._loss = loss._replace(label=label, target=target, cost=cost)
        self._state = state._replace(scores=scores, shares=shares, along=np.empty_like(scores))

    def _write(self, start: Start) -> Start:
        weights, columns = self.weights, self._design.columns
        start.curves[columns], start.pairs.flat[self._places] = np.split(weights, [len(columns)])
        return start

    def remember(self) -> None:
        """Let later fits start from these weights."""
        if math.isfinite(self.objective):
            self._write(self._start)

    def unturned(self) -> tuple[float, Floats, Floats]:
        """The intercept, and the weights of the centred columns and of their products."""
        curves, pairs = self._write(self._relaxer.start())
        fine, coarse = self._relaxer.fine.turn, self._relaxer.coarse.turn
        return float(curves[0]), fine @ curves[1:], (coarse @ (coarse @ pairs).T).T

    def _by_attribute(self, values: Singles) -> Floats:
        square = np.bincount(self._cells, values, self._size**2).reshape(self._size, -1)
        return square + square.T - np.diag(square.diagonal())

    @property
    def squares(self) -> Floats:
        """Each curve's and each pair's ‖w‖²."""
        return self._by_attribute(self._state.theta[self._moving] ** 2)

    @property
    def gains(self) -> Floats:
        """An estimate of g and G in the cut that `multipliers` gives."""
        return self._by_attribute(0.5 * self._state.pulls[self._moving] ** 2)

    @property
    def effects(self) -> Floats:
        """For each attribute, a second-order guess at the objective's rise without it."""
        theta, scale = (own[self._moving] for own in (self._state.theta, self._state.scale))
        return self._by_attribute(0.5 * theta**2 / scale).sum(axis=1)

    def multipliers(self, hinges: Hinges) -> Floats:
        """Within their bounds, and with Σαy = 0 as in `dual_value`."""
        shares, churned = self._state.shares, hinges.label > 0
        if self._rows is not None:
            shares = np.zeros((len(shares), len(churned) // len(shares)), np.float32)
            shares[:, self._rows] = self._state.shares
        shares = shares.ravel()
        alpha = hinges.cost * shares if np.isfinite(shares.sum()) else np.zeros(len(shares))
        totals = float(alpha @ ~churned), float(alpha @ churned)
        scales = [min(totals) / max(total, 1e-300) for total in totals]
        return alpha * np.where(churned, scales[1], scales[0])
