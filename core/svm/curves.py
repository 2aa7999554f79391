"""The SVM on a packed table. Each fit builds an `ImplicitMatrix` of its attributes alone.

So no column is ever written out, and a fit's memory follows its set and not the table.

`implicit.py` defines the words *factor*, *line*, *block* and *corner*, and the matrix T.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from churnsift.core.base import cancellation
from churnsift.core.base.arrays import Floats
from churnsift.core.base.errors import OptionError
from churnsift.core.features.packed import Packed
from churnsift.core.svm import finish, implicit
from churnsift.core.svm.base_solver import UNCERTIFIED, BaseSolver, CachedBounds
from churnsift.core.svm.certificate import value_of_all
from churnsift.core.svm.data import SvmData, Workspace, make_workspace, row_terms
from churnsift.core.svm.fit import Fit, PairTerms, Subset, Svm
from churnsift.core.svm.multipliers import ActiveColumns, StopRule, minimise
from churnsift.core.svm.tolerances import CERTAIN, SCORE

REMEMBERED = 500  # solutions; a local search comes back to the same sets
INTERCEPT, FIRST_CURVE = 1, 2  # factors, after the constant
Block = tuple[int, ...]  # the attributes that own some columns: none, one or two


@dataclass(frozen=True, eq=False)
class CurveSolution:
    """A fit as the kernels left it, with its data and its workspace."""

    attributes: Subset
    primal: float
    dual: float
    weights: dict[Block, Floats]  # views of `work.theta`
    data: SvmData
    work: Workspace

    @property
    def alpha(self) -> Floats:
        """The feasible multipliers behind `dual`."""
        return self.work.scratch.alpha


class CurveSolver(BaseSolver):
    """Fits packed curves. Its `data` has no matrix, which `_data_for` adds for each fit."""

    factors_per_attribute = 1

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
        shape = FIRST_CURVE + self.factors_per_attribute * self.size, m + len(signed_columns)
        self._line, self._low, self._high = np.zeros(shape, np.uint32), *np.zeros((2, *shape))
        self._low[implicit.CONSTANT], self._low[INTERCEPT, :m] = 1.0, 1.0
        self._sign = np.concatenate([hinges.label, self.signs[signed_columns]])
        self._sampled_rows = slice(0, len(y), 1 + len(y) // 512)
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
        self.data = SvmData(
            a=None,
            label=np.concatenate([hinges.label, np.zeros(len(signed_columns))]),
            cost=cost,
            target=target,
            linear_term=np.zeros(0),
            squared=m if hinges.squared else 0,
            centre=np.concatenate([[0.0], *centres]),
            std=np.sqrt(np.concatenate([[0.0], *variances])),
            starts=x.starts.astype(np.int64) + 1,
            first_sigma=svm.first_sigma,
        )

    def _place(self, factor: int, line: Any, above: Floats) -> None:
        """Store a factor: each row's lower line, and how far it is towards the next."""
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
        """The blocks of columns in a fit on these attributes, the intercept's first."""
        return [(), *((j,) for j in attributes)]

    def _map(self, block: Block) -> Floats:
        """The block's part of T: the values of its columns at each corner."""
        return self._maps[block]

    def _factors(self, block: Block) -> tuple[int, int, int]:
        """The block's two factors, and the number of lines of the second."""
        return FIRST_CURVE + block[0] if block else INTERCEPT, implicit.CONSTANT, 1

    def _data_for(self, blocks: list[Block], with_gram: bool = True) -> SvmData:
        """The data of a fit on these blocks, with their matrix."""
        maps = [self._map(block) for block in blocks]
        table = np.zeros((len(blocks) + 1, 5), np.int64)
        table[:-1, : implicit.CORNER] = [self._factors(block) for block in blocks]
        table[1:, implicit.CORNER :] = np.cumsum([t.shape for t in maps], axis=0)
        stacked = np.zeros((table[-1, implicit.CORNER], max(t.shape[1] for t in maps)))
        for start, t in zip(table[:-1, implicit.CORNER].tolist(), maps, strict=True):
            stacked[start : start + len(t), : t.shape[1]] = t
        factors = self._line, self._low, self._high
        a = implicit.make_implicit(factors, self._sign, table, stacked, with_gram)
        return self.data._replace(a=a, linear_term=np.zeros(table[-1, implicit.COLUMN]))

    def _transposed_product(self, alpha: Floats) -> Floats:
        every_curve = self.per_thread(
            "every curve", lambda: self._data_for([(j,) for j in range(self.size)], with_gram=False)
        )
        xt_alpha = np.zeros(len(self.signs))
        implicit.transposed_product(every_curve.a, alpha, xt_alpha)
        return xt_alpha

    def solve(
        self, attributes: Subset, stop: StopRule, cold: bool = False, shares: Floats | None = None
    ) -> CurveSolution:
        """Fit these attributes until the stop rule is met. Raise if that is not certified.

        Unless `cold`, start from this thread's earlier solution for this set, or else its last.
        With `shares`, an attribute's curve pays ‖w‖² / 2·share.
        """
        blocks = self._blocks(attributes)
        data = self._data_for(blocks)
        work, ends = make_workspace(data), data.a.blocks[:, implicit.COLUMN].tolist()
        weights = {block: work.theta[ends[b] : ends[b + 1]] for b, block in enumerate(blocks)}
        if shares is not None:
            chosen = list(attributes)
            work.ridge[1:] = np.repeat(1 / shares[chosen], self.widths[chosen])
        warm_starts = self.memory.setdefault("starts", {})
        start = {} if cold else warm_starts.get(attributes) or warm_starts.get(None, {})
        for block in start.keys() & weights.keys():
            weights[block][:] = start[block]
        active = ActiveColumns(work.identity, work.theta, work.ridge)
        primal, dual = minimise(data, work.rows, active, stop, work)
        cancellation.check()
        if work.failures[0]:
            raise OptionError(UNCERTIFIED)
        warm_starts[None] = weights
        if dual < stop.above and len(warm_starts) < REMEMBERED:
            warm_starts[attributes] = weights
        return CurveSolution(attributes, primal, dual, weights, data, work)

    def _fit(self, attributes: Subset, gap: float, cold: bool) -> Fit:
        """Fit, with exact zeros for idle attributes and b in the middle of its range."""
        solution = self.solve(attributes, StopRule(gap), cold)
        data, work, weights = solution.data, solution.work, solution.weights
        primal, used = solution.primal, set(solution.attributes)
        nonzero = [block for block, theta in weights.items() if np.abs(theta).max() > SCORE]
        in_use = {j for block in nonzero for j in block}
        if in_use != used:  # they are idle if, without them, the whole set's bound is still met
            theta = work.theta.copy()
            for block, theta_block in weights.items():
                if not in_use.issuperset(block):
                    theta_block *= 0.0
            if (value := value_of_all(data, work)) - solution.dual <= CERTAIN * value:
                primal, used = value, in_use
            else:
                work.theta[:] = theta
                value_of_all(data, work)
        leeway, attributes = finish.centre_intercept(data, work), tuple(sorted(used))
        curves = np.zeros(len(self.signs))
        for j in attributes:
            curves[self.spans[j]] = weights[j,]
        return Fit(
            attributes=attributes,
            weights=self.with_allowed_signs(curves),
            intercept=float(work.theta[0] - curves @ self.data.centre[1:]),
            objective=primal,
            bound=min(solution.dual, primal),
            leeway=leeway,
            pairs=self._pairs(attributes, weights),
        )

    def _pairs(self, attributes: Subset, weights: dict[Block, Floats]) -> PairTerms | None:
        return None

    def _bounds(self, attributes: Subset, limit: float = math.inf) -> tuple[float, float]:
        solution = self.solve(attributes, StopRule(self.gap, limit))
        if self._bounds_cache is not None and solution.dual < limit:
            self._bounds_cache[attributes] = CachedBounds(solution.primal, solution.dual)
        return solution.primal, solution.dual

    def multipliers(self, attributes: Subset) -> tuple[float, Floats]:
        solution = self.solve(attributes, StopRule(self.gap))
        return solution.primal, solution.alpha

    def saliencies(self, attributes: Subset) -> tuple[float, Floats]:
        solution = self.solve(attributes, StopRule(self.gap))
        return solution.primal, self.estimate_saliencies(solution)

    def _block_scores(self, block: Block, weights: Floats) -> Floats:
        """What a block adds to the scores of `_sampled_rows`."""
        at, heights = (FIRST_CURVE + block[0], self._sampled_rows), self._maps[block] @ weights
        upper = np.append(heights, 0.0)[self._line[at] + 1]
        return self._low[at] * heights[self._line[at]] + self._high[at] * upper

    def estimate_saliencies(self, solution: CurveSolution) -> Floats:
        """Each attribute's saliency in a solution, its pairs included.

        The estimate is that of `subset.estimate_saliencies`.
        """
        parts: dict[int, Floats] = {}
        saliencies = np.zeros(self.size)
        for block, weights in list(solution.weights.items())[1:]:
            part = self._block_scores(block, weights)
            for j in block:
                parts[j] = parts.get(j, 0.0) + part
                saliencies[j] += 0.5 * weights @ weights
        curvature = solution.primal * (2.5 if self.data.squared else 0.5)
        saliencies[list(parts)] += [0.5 * curvature * part.var() for part in parts.values()]
        return saliencies
