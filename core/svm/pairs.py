"""The SVM with a curve for each attribute and a surface for each pair: an ANOVA kernel.

A pair's columns are RHO times the products of its attributes' centred coarse columns. Each fit
poses a problem of its own, over `Cells`, so only the pairs of that set ever take memory.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from propcache import cached_property
from scipy.linalg import block_diag

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.base.basis import Bases
from churnsift.core.base.errors import OptionError
from churnsift.core.svm import cells, finish
from churnsift.core.svm.certificate import primal_value, set_residuals
from churnsift.core.svm.compiled import entry
from churnsift.core.svm.fit import Fit, Pairs, Subset, Svm
from churnsift.core.svm.multipliers import Aim, Model, minimise
from churnsift.core.svm.problem import Problem, Work, make_work
from churnsift.core.svm.relaxed import Columns, Relaxer, Rough
from churnsift.core.svm.solver import UNCERTIFIED, Solver
from churnsift.core.svm.tolerances import CERTAIN, FINISHED, SCORE

# At its best C1, anything from 0.25 to 1 cross-validates alike. At the default C1, 1 does best.
RHO = 1.0
EXACTLY = Aim(FINISHED, math.inf, -math.inf, 0.0)
REMEMBERED = 500  # solutions; a local search comes back to the same sets
CONSTANT, INTERCEPT = 0, 1  # then come each attribute's fine factor and its coarse one
Block = tuple[int, ...]  # the attributes that own some columns: none, one or two


@entry
def _solve(problem: Problem, aim: Aim, work: Work) -> tuple[float, float]:
    return minimise(problem, work.rows, Model(work.identity, work.theta, work.ridge), aim, work)


@entry
def _value(problem: Problem, work: Work) -> float:
    set_residuals(problem, work.rows, work.identity, work.theta)
    return primal_value(work.rows, work.theta, work.ridge)


@dataclass(frozen=True, eq=False)
class Solved:
    attributes: Subset
    primal: float
    dual: float
    weights: dict[Block, Floats]  # views of `work.theta`
    problem: Problem
    work: Work

    @property
    def alpha(self) -> Floats:
        """The feasible multipliers behind `dual`."""
        return self.work.scratch.alpha


class PairSolver(Solver):
    """`problem` holds the curves alone. An attribute with a sign to keep is in no pair."""

    def __init__(
        self,
        x: Floats,
        y: Floats,
        bases: Sequence[Bases],
        svm: Svm,
        row_weights: Floats | None = None,
        signs: Floats | None = None,
    ) -> None:
        starts = np.cumsum([0, *(len(own.mix) for own in bases)])
        super().__init__(x, y, starts, svm, row_weights, signs)
        self._spans = [slice(*ends) for ends in pairwise(starts)]
        self._bases, m = bases, len(y)
        self.paired = np.array([not self.signs[span].any() for span in self._spans])
        self.owners = np.repeat(np.arange(self.size), [own.mix.shape[1] for own in bases])
        self._coarse = np.empty((m, len(self.owners)), order="F")
        self._centres: list[Floats] = []
        shape = 2 + 2 * self.size, len(self.problem.cost)
        self._line, self._low, self._high = np.zeros(shape, np.uint32), *np.zeros((2, *shape))
        self._low[CONSTANT], self._low[INTERCEPT, :m] = 1.0, 1.0
        for j, (own, span) in enumerate(zip(bases, self._spans, strict=True)):
            coarse = x[:, span] @ own.mix
            self._centres.append(np.average(coarse, axis=0, weights=row_weights))
            self._coarse[:, self.owners == j] = (coarse - self._centres[j]) * self.paired[j]
            self._place(2 + 2 * j, own.fine.positions(x[:, span]))
            self._place(3 + 2 * j, own.coarse.positions(coarse))
        for wall, column in enumerate(np.flatnonzero(self.signs), m):
            j = int(np.searchsorted(starts, column, side="right")) - 1
            self._line[2 + 2 * j, wall] = column - starts[j]  # a ramp is one line less another
            self._low[2 + 2 * j, wall], self._high[2 + 2 * j, wall] = -1.0, 1.0
        self._sign = np.concatenate([y, self.signs[self.signs != 0]])
        self._spreads = np.maximum(self._coarse.std(axis=0), 1e-9)
        self._maps: dict[Block, Floats] = {(): np.ones((1, 1))}

    @property
    def curves(self) -> Solver:
        """The same SVM without its pairs."""
        curves = Solver.__new__(Solver)
        vars(curves).update(vars(self))
        return curves

    @cached_property
    def _relaxer(self) -> Relaxer:
        problem, y = self.problem, self._sign[: self.rows]
        owners = np.repeat(np.arange(self.size), np.diff(problem.starts))
        fine = Columns.turned(problem.a[1:, : self.rows] * y, owners)
        coarse = Columns.turned(math.sqrt(RHO) * self._coarse.T, self.owners)
        return Relaxer(fine, coarse, y, problem.cost[: self.rows], bool(problem.squared))

    def rough_fits(self, shares: Floats) -> Iterator[Rough]:
        """From this thread's last. Signs are not kept, which can only weaken a cut."""
        memory = vars(self._local)
        if "rough" not in memory:
            memory["rough"] = self._relaxer.start()
        return self._relaxer.fits(shares, memory["rough"])

    def _place(self, factor: int, positions: Floats) -> None:
        if not np.isfinite(positions).all():  # they become indices, which no kernel checks
            raise OptionError(UNCERTIFIED)
        lines, m = np.floor(positions + 1e-13), len(positions)  # a sum of ramps can fall short
        above = np.where(positions - lines > 1e-13, positions - lines, 0.0)
        self._line[factor, :m], self._low[factor, :m] = lines, 1.0 - above
        self._high[factor, :m] = above

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        for name in ("_line", "_low", "_high", "_sign"):
            setattr(self, name, np.require(state[name], None, ["C", "W"]))

    def _map(self, block: Block) -> Floats:
        if block not in self._maps:
            if len(block) == 1:
                (j,) = block
                own = self._bases[j].fine.lines - self.problem.centre[1:][self._spans[j]]
            else:
                own = RHO * np.kron(
                    *(self._bases[j].coarse.lines - self._centres[j] for j in block)
                )
            if len(self._maps) > 5_000:  # a wide table has too many pairs to remember
                return own
            self._maps[block] = own
        return self._maps[block]

    def _pose(self, blocks: list[Block]) -> Problem:
        maps = [self._map(block) for block in blocks]
        table = np.zeros((len(blocks) + 1, 5), np.int64)
        table[0, : cells.CORNER] = INTERCEPT, CONSTANT, 1
        for b, (j, *other) in enumerate(blocks[1:], 1):
            table[b, : cells.CORNER] = (
                (3 + 2 * j, 3 + 2 * other[0], len(self._bases[other[0]].coarse.lines))
                if other
                else (2 + 2 * j, CONSTANT, 1)
            )
        table[1:, cells.CORNER :] = np.cumsum([own.shape for own in maps], axis=0)
        stacked = np.zeros((table[-1, cells.CORNER], max(own.shape[1] for own in maps)))
        for start, own in zip(table[:-1, cells.CORNER].tolist(), maps, strict=True):
            stacked[start : start + len(own), : own.shape[1]] = own
        a = cells.make_cells(self._line, self._low, self._high, self._sign, table, stacked)
        return self.problem._replace(a=a, pull=np.zeros(table[-1, cells.COLUMN]))

    def solve(self, attributes: Subset, aim: Aim = EXACTLY, cold: bool = False) -> Solved:
        """Unless `cold`, start from this thread's earlier solution for this set, or its last."""
        paired = [j for j in attributes if self.paired[j]]
        blocks: list[Block] = [(), *((j,) for j in attributes), *combinations(paired, 2)]
        problem = self._pose(blocks)
        work, ends = make_work(problem), problem.a.blocks[:, cells.COLUMN].tolist()
        weights = {block: work.theta[ends[b] : ends[b + 1]] for b, block in enumerate(blocks)}
        starts = vars(self._local).setdefault("starts", {})
        start = {} if cold else starts.get(attributes) or starts.get(None, {})
        for block in start.keys() & weights.keys():
            weights[block][:] = start[block]
        primal, dual = _solve(problem, aim, work)
        if work.failures[0]:
            raise OptionError(UNCERTIFIED)
        starts[None] = weights
        if dual < aim.above and len(starts) < REMEMBERED:
            starts[attributes] = weights
        return Solved(attributes, primal, dual, weights, problem, work)

    def check(self) -> None:
        """`solve` has raised already."""

    def pair_columns(self, attributes: Subset) -> Iterator[Floats]:
        """Each pair's columns, written out. No fit of ours needs them."""
        sides = [self._coarse[:, self.owners == j] for j in attributes if self.paired[j]]
        for first, second in combinations(sides, 2):
            yield RHO * (first[:, :, None] * second[:, None, :]).reshape(self.rows, -1)

    def coarse_width(self, chosen: Flags) -> int:
        return int(np.count_nonzero(chosen[self.owners]))

    def finished(self, solved: Solved) -> Fit:
        """With exact zeros for idle attributes, and the intercept in the middle of its range."""
        problem, work, weights = solved.problem, solved.work, solved.weights
        primal, used = solved.primal, set(solved.attributes)
        busy = {j for block, own in weights.items() if np.abs(own).max() > SCORE for j in block}
        if busy != used:  # they are idle if, without them, the whole set's bound is still met
            theta = work.theta.copy()
            for block, own in weights.items():
                own *= busy.issuperset(block)
            if (value := _value(problem, work)) - solved.dual <= CERTAIN * value:
                primal, used = value, busy
            else:
                work.theta[:] = theta
                _value(problem, work)
        leeway, attributes = finish.centre_intercept(problem, work), tuple(sorted(used))
        curves = np.zeros(len(self.signs))
        for j in attributes:
            curves[self._spans[j]] = weights[(j,)]
        return Fit(
            attributes=attributes,
            weights=self.within_walls(curves),
            intercept=float(work.theta[0] - curves @ self.problem.centre[1:]),
            objective=primal,
            bound=min(solved.dual, primal),
            leeway=leeway,
            pairs=self._pairs(attributes, weights),
        )

    def _pairs(self, attributes: Subset, weights: dict[Block, Floats]) -> Pairs | None:
        if len(paired := [j for j in attributes if self.paired[j]]) < 2:
            return None
        widths = [len(self._centres[j]) for j in paired]
        ends, surface = np.cumsum([0, *widths]), np.zeros((sum(widths), sum(widths)))
        for a, b in combinations(range(len(paired)), 2):
            own = RHO * weights[paired[a], paired[b]].reshape(widths[a], widths[b])
            surface[ends[a] : ends[a + 1], ends[b] : ends[b + 1]] = own
        return Pairs(
            columns=np.r_[tuple(self._spans[j] for j in paired)],
            mix=block_diag(*(self._bases[j].mix for j in paired)),
            centre=np.concatenate([self._centres[j] for j in paired]),
            owners=np.repeat(paired, widths),
            weights=surface,
        )

    def fit(self, attributes: Subset | None = None, gap: float = FINISHED) -> Fit:
        attributes = tuple(range(self.size)) if attributes is None else attributes
        return self.finished(self.solve(attributes, EXACTLY._replace(gap=gap), cold=True))

    def refit(self, attributes: Subset) -> Fit:
        return self.finished(self.solve(attributes))

    def objective(self, attributes: Subset, limit: float = math.inf) -> float:
        solved = self.solve(attributes, EXACTLY._replace(above=limit))
        return math.inf if solved.dual >= limit else solved.primal

    def effects(self, attributes: Subset) -> tuple[float, Floats]:
        solved = self.solve(attributes)
        return solved.primal, self.guess_effects(solved)

    def guess_effects(self, solved: Solved) -> Floats:
        """As `subset.guess_effects`, with an attribute's pairs counted as its own."""
        rows, effects = np.arange(0, self.rows, 1 + self.rows // 512), np.zeros(self.size)
        parts, coarse = np.zeros((self.size, len(rows))), self._coarse[rows]
        own = {j: coarse[:, self.owners == j] for j in solved.attributes}
        for block, weights in solved.weights.items():
            if len(block) == 2:
                first, second = (own[j] for j in block)
                part = RHO * ((first @ weights.reshape(first.shape[1], -1)) * second).sum(axis=1)
            elif block:
                part = weights @ self.problem.a[1:][self._spans[block[0]], rows] * self._sign[rows]
            for j in block:
                parts[j] += part
                effects[j] += weights @ weights
        curvature = solved.primal * (2.5 if self.problem.squared else 0.5)
        return 0.5 * (effects + curvature * parts.var(axis=1))

    def _pair_pulls(self, alpha: Floats, some: Subset, others: Subset, relative: bool) -> Floats:
        """By attribute: α's pulls on the pair's columns, as ½Σpull², or else as the largest pull
        for its column's spread. Zero outside `some` by `others`."""
        out = np.zeros((self.size, self.size))
        if not some or not others:
            return out
        rows, columns = (np.flatnonzero(np.isin(self.owners, own)) for own in (some, others))
        signed = (alpha[: self.rows] * self._sign[: self.rows])[:, None]
        pulls = (self._coarse[:, rows] * signed).T @ self._coarse[:, columns]
        spreads = np.outer(self._spreads[rows], self._spreads[columns])
        pulls = np.abs(pulls) / spreads if relative else 0.5 * (RHO * pulls) ** 2
        gather = (np.maximum if relative else np.add).reduceat
        pulls = gather(pulls, np.searchsorted(self.owners[rows], some))
        out[np.ix_(some, others)] = gather(pulls, np.searchsorted(self.owners[columns], others), 1)
        np.fill_diagonal(out, 0.0)
        return out

    def cut(self, alpha: Floats, some: Subset, others: Subset) -> tuple[float, Floats, Floats]:
        """D, g and G such that P(S) ≥ D − Σ gⱼ − Σ_{j<k} Gⱼₖ. G is only for `some` by `others`."""
        problem, k = self.problem, self.problem.squared
        base = alpha[: self.rows].sum() - 0.25 * (alpha[:k] ** 2 / problem.cost[:k]).sum()
        own = 0.5 * np.add.reduceat(self.pulls(alpha) ** 2, problem.starts[:-1] - 1)
        return float(base), own, self._pair_pulls(alpha, some, others, relative=False)

    def keenest_pairs(self, alpha: Floats, some: Subset, others: Subset) -> Floats:
        return self._pair_pulls(alpha, some, others, relative=True)

    def promise(self, attributes: Subset) -> Floats:
        alpha = self.solve(attributes).alpha
        together = self.keenest_pairs(alpha, attributes, tuple(range(self.size)))
        return np.sqrt(self._keenest(alpha) ** 2 + (together**2).sum(axis=0))
