"""The SVM on a packed table. Each fit poses a problem of its own, over `Cells`.

So no column is ever written out, and a fit's memory follows its set and not the table.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from churnsift.core.base import cancellation
from churnsift.core.base.arrays import Floats
from churnsift.core.base.errors import OptionError
from churnsift.core.features.packed import Packed
from churnsift.core.svm import cells, finish
from churnsift.core.svm.certificate import value_of_all
from churnsift.core.svm.fit import Fit, Pairs, Subset, Svm
from churnsift.core.svm.multipliers import Aim, Model, minimise
from churnsift.core.svm.problem import Problem, Workspace, make_workspace, row_terms
from churnsift.core.svm.solver import UNCERTIFIED, Known, Solver
from churnsift.core.svm.tolerances import CERTAIN, SCORE

REMEMBERED = 500  # solutions; a local search comes back to the same sets
INTERCEPT, FIRST_CURVE = 1, 2  # factors, after the constant
Block = tuple[int, ...]  # the attributes that own some columns: none, one or two


@dataclass(frozen=True, eq=False)
class Solved:
    attributes: Subset
    primal: float
    dual: float
    weights: dict[Block, Floats]  # views of `work.theta`
    problem: Problem
    work: Workspace

    @property
    def alpha(self) -> Floats:
        """The feasible multipliers behind `dual`."""
        return self.work.scratch.alpha


class CurveSolver(Solver):
    """`problem` has every curve, and serves for products alone."""

    factors_each = 1

    def __init__(
        self,
        x: Packed,
        y: Floats,
        svm: Svm,
        row_weights: Floats | None = None,
        signs: Floats | None = None,
    ) -> None:
        super().__init__(len(y), x.starts, svm, signs)
        m, hinges = self.rows, svm.hinges(y, row_weights)
        signed_columns = np.flatnonzero(self.signs)
        shape = FIRST_CURVE + self.factors_each * self.size, m + len(signed_columns)
        self._line, self._low, self._high = np.zeros(shape, np.uint32), *np.zeros((2, *shape))
        self._low[cells.CONSTANT], self._low[INTERCEPT, :m] = 1.0, 1.0
        self._sign = np.concatenate([hinges.label, self.signs[signed_columns]])
        self._few_rows = slice(0, len(y), 1 + len(y) // 512)
        self._maps: dict[Block, Floats] = {(): np.ones((1, 1))}
        self._masses, centres = [], []  # the share of the rows on each line, and the mean columns
        for j, lines in enumerate(x.lines):
            cancellation.check()
            self._place(FIRST_CURVE + j, x.line[j], x.above[j])
            upper = np.bincount(x.line[j], x.above[j], len(lines))
            rows = np.bincount(x.line[j], None, len(lines))
            masses = (rows - upper + np.roll(upper, 1)) / len(y)
            self._masses.append(masses)
            centres.append(masses @ lines)
            self._maps[j,] = lines - centres[j]
        for row, column in enumerate(signed_columns, m):
            j = int(np.searchsorted(x.starts, column, side="right")) - 1
            self._line[FIRST_CURVE + j, row] = column - x.starts[j]  # a ramp is two lines' gap
            self._low[FIRST_CURVE + j, row], self._high[FIRST_CURVE + j, row] = -1.0, 1.0
        cost, target = row_terms(hinges, len(signed_columns))
        variances = [masses @ self._maps[j,] ** 2 for j, masses in enumerate(self._masses)]
        self.problem = Problem(
            a=None,
            label=np.concatenate([hinges.label, np.zeros(len(signed_columns))]),
            cost=cost,
            target=target,
            pull=np.zeros(0),
            squared=m if hinges.squared else 0,
            centre=np.concatenate([[0.0], *centres]),
            spread=np.sqrt(np.concatenate([[0.0], *variances])),
            starts=x.starts.astype(np.int64) + 1,
            stiffness=svm.stiffness,
        )

    def _place(self, factor: int, line: Any, above: Floats) -> None:
        if not np.isfinite(above).all():  # the values overflowed
            raise OptionError(UNCERTIFIED)
        m, line, above = self.rows, np.tile(line, self.svm.copies), np.tile(above, self.svm.copies)
        self._line[factor, :m], self._low[factor, :m] = line, 1.0 - above
        self._high[factor, :m] = above

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        for name in ("_line", "_low", "_high", "_sign"):
            setattr(self, name, np.require(state[name], None, ["C", "W"]))

    def _covariance(self, j: int) -> Floats:
        return (self._maps[j,].T * self._masses[j]) @ self._maps[j,]

    def _blocks(self, attributes: Subset) -> list[Block]:
        return [(), *((j,) for j in attributes)]

    def _map(self, block: Block) -> Floats:
        return self._maps[block]

    def _factors(self, block: Block) -> tuple[int, int, int]:
        """The block's two factors, and the number of lines of the second."""
        return FIRST_CURVE + block[0] if block else INTERCEPT, cells.CONSTANT, 1

    def _pose(self, blocks: list[Block], gram: bool = True) -> Problem:
        maps = [self._map(block) for block in blocks]
        table = np.zeros((len(blocks) + 1, 5), np.int64)
        table[:-1, : cells.CORNER] = [self._factors(block) for block in blocks]
        table[1:, cells.CORNER :] = np.cumsum([own.shape for own in maps], axis=0)
        stacked = np.zeros((table[-1, cells.CORNER], max(own.shape[1] for own in maps)))
        for start, own in zip(table[:-1, cells.CORNER].tolist(), maps, strict=True):
            stacked[start : start + len(own), : own.shape[1]] = own
        a = cells.make_cells((self._line, self._low, self._high), self._sign, table, stacked, gram)
        return self.problem._replace(a=a, pull=np.zeros(table[-1, cells.COLUMN]))

    def _products(self, alpha: Floats) -> Floats:
        every_curve = self.per_thread(
            "every curve", lambda: self._pose([(j,) for j in range(self.size)], gram=False)
        )
        pulls = np.zeros(len(self.signs))
        cells.pull(every_curve.a, alpha, pulls)
        return pulls

    def solve(
        self, attributes: Subset, aim: Aim, cold: bool = False, shares: Floats | None = None
    ) -> Solved:
        """Unless `cold`, start from this thread's earlier solution for this set, or its last.

        With `shares`, an attribute's curve pays ‖w‖² / 2·share.
        """
        blocks = self._blocks(attributes)
        problem = self._pose(blocks)
        work, ends = make_workspace(problem), problem.a.blocks[:, cells.COLUMN].tolist()
        weights = {block: work.theta[ends[b] : ends[b + 1]] for b, block in enumerate(blocks)}
        if shares is not None:
            chosen = list(attributes)
            work.ridge[1:] = np.repeat(1 / shares[chosen], self.widths[chosen])
        starts = self.memory.setdefault("starts", {})
        start = {} if cold else starts.get(attributes) or starts.get(None, {})
        for block in start.keys() & weights.keys():
            weights[block][:] = start[block]
        model = Model(work.identity, work.theta, work.ridge)
        primal, dual = minimise(problem, work.rows, model, aim, work)
        cancellation.check()
        if work.failures[0]:
            raise OptionError(UNCERTIFIED)
        starts[None] = weights
        if dual < aim.above and len(starts) < REMEMBERED:
            starts[attributes] = weights
        return Solved(attributes, primal, dual, weights, problem, work)

    def _fit(self, attributes: Subset, gap: float, cold: bool) -> Fit:
        """With exact zeros for idle attributes, and the intercept in the middle of its range."""
        solved = self.solve(attributes, Aim(gap), cold)
        problem, work, weights = solved.problem, solved.work, solved.weights
        primal, used = solved.primal, set(solved.attributes)
        busy = {j for block, own in weights.items() if np.abs(own).max() > SCORE for j in block}
        if busy != used:  # they are idle if, without them, the whole set's bound is still met
            theta = work.theta.copy()
            for block, own in weights.items():
                if not busy.issuperset(block):
                    own *= 0.0
            if (value := value_of_all(problem, work)) - solved.dual <= CERTAIN * value:
                primal, used = value, busy
            else:
                work.theta[:] = theta
                value_of_all(problem, work)
        leeway, attributes = finish.centre_intercept(problem, work), tuple(sorted(used))
        curves = np.zeros(len(self.signs))
        for j in attributes:
            curves[self.spans[j]] = weights[j,]
        return Fit(
            attributes=attributes,
            weights=self.with_allowed_signs(curves),
            intercept=float(work.theta[0] - curves @ self.problem.centre[1:]),
            objective=primal,
            bound=min(solved.dual, primal),
            leeway=leeway,
            pairs=self._pairs(attributes, weights),
        )

    def _pairs(self, attributes: Subset, weights: dict[Block, Floats]) -> Pairs | None:
        return None

    def _bounds(self, attributes: Subset, limit: float = math.inf) -> tuple[float, float]:
        solved = self.solve(attributes, Aim(self.gap, limit))
        if self._known is not None and solved.dual < limit:
            self._known[attributes] = Known(solved.primal, solved.dual)
        return solved.primal, solved.dual

    def multipliers(self, attributes: Subset) -> tuple[float, Floats]:
        solved = self.solve(attributes, Aim(self.gap))
        return solved.primal, solved.alpha

    def effects(self, attributes: Subset) -> tuple[float, Floats]:
        solved = self.solve(attributes, Aim(self.gap))
        return solved.primal, self.guess_effects(solved)

    def _part(self, block: Block, weights: Floats) -> Floats:
        """What a block adds to the scores of `_few_rows`."""
        at, heights = (FIRST_CURVE + block[0], self._few_rows), self._maps[block] @ weights
        upper = np.append(heights, 0.0)[self._line[at] + 1]
        return self._low[at] * heights[self._line[at]] + self._high[at] * upper

    def guess_effects(self, solved: Solved) -> Floats:
        """As `subset.guess_effects`, with an attribute's pairs counted as its own."""
        parts: dict[int, Floats] = {}
        effects = np.zeros(self.size)
        for block, weights in list(solved.weights.items())[1:]:
            part = self._part(block, weights)
            for j in block:
                parts[j] = parts.get(j, 0.0) + part
                effects[j] += 0.5 * weights @ weights
        curvature = solved.primal * (2.5 if self.problem.squared else 0.5)
        effects[list(parts)] += [0.5 * curvature * part.var() for part in parts.values()]
        return effects
