"""The SVM with a curve for each attribute and a surface for each pair: an ANOVA kernel.

A pair's columns are RHO times the products of its attributes' centred coarse columns. Each fit
builds its matrix anew, so only the pairs of that set ever take memory.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Self

import numpy as np
from propcache import cached_property
from scipy.linalg import block_diag

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.features.basis import Bases
from churnsift.core.features.packed import Encoded, Packed, between_lines
from churnsift.core.svm.approximate import relaxed, tiles
from churnsift.core.svm.approximate.relaxed import ApproximateFit, PrincipalAxes, RotatedColumns
from churnsift.core.svm.curves import FIRST_CURVE, Block, CurveSolver
from churnsift.core.svm.dense import DenseSolver
from churnsift.core.svm.fit import Hinges, PairTerms, Subset, Svm

# At its best C1, anything from 0.25 to 1 cross-validates alike. At the default C1, 1 does best.
RHO = 1.0


class PairSolver(CurveSolver):
    """Fits curves and pairs. An attribute with a sign constraint is in no pair."""

    factors_per_attribute = 2  # the coarse ones come after all the curves

    def __init__(
        self,
        x: Encoded,
        y: Floats,
        bases: Sequence[Bases],
        svm: Svm,
        row_weights: Floats | None = None,
        signs: Floats | None = None,
    ) -> None:
        packed = x if isinstance(x, Packed) else Packed.of(x, [basis.fine for basis in bases])
        super().__init__(packed, y, svm, row_weights, signs)
        self.curves = (  # the same SVM without its pairs
            CurveSolver(x, y, svm, row_weights, signs)
            if isinstance(x, Packed)
            else DenseSolver(x, y, packed.starts, svm, row_weights, signs)
        )
        self._x, self._bases = x, bases
        self.paired = np.array([not self.signs[span].any() for span in self.spans])
        self._coarse_widths = np.array([basis.mix.shape[1] for basis in bases])
        self.owners = np.repeat(np.arange(self.size), self._coarse_widths)
        self._coarse_spans = np.split(np.arange(len(self.owners)), self._coarse_widths.cumsum())
        self._coarse = np.empty((len(y), len(self.owners)), order="F")
        self._centres: list[Floats] = []
        for j, (basis, span) in enumerate(zip(bases, self.spans, strict=True)):
            coarse = x[:, span] @ basis.mix
            self._centres.append(np.average(coarse, axis=0, weights=row_weights))
            self._coarse[:, self._coarse_spans[j]] = (coarse - self._centres[j]) * self.paired[j]
            self._place(FIRST_CURVE + self.size + j, *between_lines(basis.coarse.positions(coarse)))
        variances = np.einsum("ij,ij->j", self._coarse, self._coarse) / len(y)
        self._coarse_std = np.maximum(np.sqrt(variances), 1e-9)

    def with_loose_gap(self) -> Self:
        loose = super().with_loose_gap()
        loose.curves = self.curves.with_loose_gap()
        return loose

    def at_c1(self, c1: float) -> Self:
        other = super().at_c1(c1)
        other.curves = self.curves.at_c1(c1)
        return other

    @cached_property
    def rotated(self) -> RotatedColumns:
        """The columns that every approximate fit shares."""
        curves = (self._x[:, span] - self.data.centre[1:][span] for span in self.spans)
        coarse = (math.sqrt(RHO) * self._coarse[:, span] for span in self._coarse_spans[:-1])
        return RotatedColumns(PrincipalAxes.of(curves), PrincipalAxes.of(coarse))

    @property
    def hinges(self) -> Hinges:
        """The training rows' terms, without the sign constraints."""
        data, rows = self.data, slice(self.rows)
        terms = data.label[rows], data.target[rows], data.cost[rows]
        return Hinges(*terms, bool(data.squared))

    def approximate_fit(
        self, order: Ints, paired: Flags | None = None, purpose: str = ""
    ) -> ApproximateFit:
        """A new `ApproximateFit` of the attributes in `order`, with the pairs that `paired` flags.

        By default it has all their pairs. It starts from the weights that this thread last
        remembered for the same `purpose`. It ignores the sign constraints, which only weakens a
        cut.
        """
        loss = self.per_thread("loss", lambda: relaxed.smooth_loss(self.hinges, self.svm.copies))
        start = self.per_thread(f"approximate {purpose}", self.rotated.start)
        paired = np.ones((self.size, self.size), bool) if paired is None else paired
        return ApproximateFit(self.rotated, loss, order, paired, start)

    def _transposed_product(self, alpha: Floats) -> Floats:
        return self.curves._transposed_product(alpha)

    def width_of(self, attributes: Subset) -> int:
        coarse = (self._coarse_widths * self.paired)[list(attributes)]
        return super().width_of(attributes) + int(coarse.sum() ** 2 - coarse @ coarse) // 2

    def _blocks(self, attributes: Subset) -> list[Block]:
        paired = [j for j in attributes if self.paired[j]]
        return [*super()._blocks(attributes), *combinations(paired, 2)]

    def _map(self, block: Block) -> Floats:
        if block in self._maps:
            return self._maps[block]
        corner_map = RHO * np.kron(*(self._bases[j].coarse.lines - self._centres[j] for j in block))
        if len(self._maps) < 5_000:  # a wide table has too many pairs to remember
            self._maps[block] = corner_map
        return corner_map

    def _factors(self, block: Block) -> tuple[int, int, int]:
        if len(block) < 2:
            return super()._factors(block)
        (j, k), first = block, FIRST_CURVE + self.size
        return first + j, first + k, len(self._bases[k].coarse.lines)

    def _block_scores(self, block: Block, weights: Floats) -> Floats:
        if len(block) < 2:
            return super()._block_scores(block, weights)
        first, second = (self._coarse[self._sampled_rows, self._coarse_spans[j]] for j in block)
        return RHO * ((first @ weights.reshape(first.shape[1], -1)) * second).sum(axis=1)

    def pair_columns(self, attributes: Subset) -> Iterator[Floats]:
        """Each pair's columns, written out for the reference solver."""
        sides = [self._coarse[:, self.owners == j] for j in attributes if self.paired[j]]
        for first, second in combinations(sides, 2):
            yield RHO * (first[:, :, None] * second[:, None, :]).reshape(len(first), -1)

    def coarse_width(self, chosen: Flags) -> int:
        """The number of coarse columns of the flagged attributes."""
        return int(np.count_nonzero(chosen[self.owners]))

    def _pairs(self, attributes: Subset, weights: dict[Block, Floats]) -> PairTerms | None:
        if len(paired := [j for j in attributes if self.paired[j]]) < 2:
            return None
        widths = [len(self._centres[j]) for j in paired]
        ends, surface = np.cumsum([0, *widths]), np.zeros((sum(widths), sum(widths)))
        for a, b in combinations(range(len(paired)), 2):
            block = RHO * weights[paired[a], paired[b]].reshape(widths[a], widths[b])
            surface[ends[a] : ends[a + 1], ends[b] : ends[b + 1]] = block
        return self.pairs_of(paired, surface)

    def pairs_of(self, paired: list[int], surface: Floats) -> PairTerms:
        """Those attributes' `PairTerms`, given the weights of their coarse columns' products."""
        return PairTerms(
            columns=np.r_[tuple(self.spans[j] for j in paired)],
            mix=block_diag(*(self._bases[j].mix for j in paired)),
            centre=np.concatenate([self._centres[j] for j in paired]),
            owners=np.repeat(paired, self._coarse_widths[paired]),
            weights=surface,
        )

    def _pair_xt_alpha(
        self, alpha: Floats, left: Subset, right: Subset
    ) -> tuple[Ints, Ints, Floats]:
        """The two coarse columns and the Xᵀα of each product in the pairs of `left` and `right`."""
        is_left, is_right = (self.marks(group)[self.owners] > 0 for group in (left, right))
        columns = np.append(np.flatnonzero(is_left), np.flatnonzero(is_right & ~is_left))
        owners, is_left, is_right = self.owners[columns], is_left[columns], is_right[columns]
        wanted = np.outer(is_left, is_right) | np.outer(is_right, is_left)
        wanted = np.triu(wanted & (owners[:, None] != owners))
        tiled, first, second, kept = tiles.cover(columns, wanted)
        signed = (alpha[: self.rows] * self._sign[: self.rows]).reshape(self.svm.copies, -1)
        xt_alpha = np.zeros(len(kept))
        tiles.add_transposed(self._coarse.T, tiled, signed.sum(axis=0), xt_alpha)
        return first[kept], second[kept], xt_alpha[kept]

    def pair_gains(self, alpha: Floats, left: Subset, right: Subset) -> Floats:
        """The pairs' part G of the dual cut P(S) ≥ D − Σ gⱼ − Σ_{j<k} Gⱼₖ. `cut` gives D and g.

        It is symmetric, and zero but for the pairs of `left` with `right`.
        """
        first, second, xt_alpha = self._pair_xt_alpha(alpha, left, right)
        pair_index = self.owners[first] * self.size + self.owners[second]
        gains = np.bincount(pair_index, 0.5 * (RHO * xt_alpha) ** 2, self.size**2)
        gains = gains.reshape(self.size, -1)
        return np.add(gains, gains.T, dtype=float)

    def pair_correlations(self, alpha: Floats, left: Subset, right: Subset) -> Floats:
        """For each pair of `left` with `right`, the largest standardised |Xᵀα| of its columns."""
        first, second, xt_alpha = self._pair_xt_alpha(alpha, left, right)
        standardised = np.abs(xt_alpha) / (self._coarse_std[first] * self._coarse_std[second])
        out = np.zeros((self.size, self.size))
        np.maximum.at(out, (self.owners[first], self.owners[second]), standardised)
        return np.maximum(out, out.T)

    def estimated_gains(self, attributes: Subset) -> Floats:
        """A number for each attribute that is higher the more it may gain by joining `attributes`.

        It combines the standardised |Xᵀα| of the attribute's curve and of its pairs with them.
        """
        alpha = self.multipliers(attributes)[1]
        together = self.pair_correlations(alpha, attributes, tuple(range(self.size)))
        xt_alpha = np.abs(self.xt_alpha(alpha)) / np.maximum(self.data.std[1:], 1e-9)
        alone = np.maximum.reduceat(xt_alpha, self.starts[:-1])
        return np.sqrt(alone**2 + (together[list(attributes)] ** 2).sum(axis=0))
