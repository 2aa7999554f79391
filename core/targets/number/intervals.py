"""How far a predicted number can be trusted: its interval, and how it did on unseen rows.

The interval is conformal. A *miss* is the actual value less the prediction. Out-of-fold misses are
grouped by the size of their prediction, since large values miss by more, and each group's interval
leaves out 5% of its misses on either side. If over 5% of a group have the lowest label, such as a
spend of zero, its interval reaches down to that label, and leaves out 10% above.
"""

from typing import Self

import numpy as np
from pydantic import PositiveInt, model_validator

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.record import Record
from churnsift.core.base.weighted import effective_rows, or_ones, row_squares
from churnsift.core.metrics.base import Estimate, share
from churnsift.core.metrics.regression import RegressionMetrics, mean_of, regression_metrics
from churnsift.core.table.values.numeric import Units

COVERAGE = 0.9
MOST_GROUPS, ROWS_A_GROUP, ROWS_A_TIER = 10, 200, 10


def _edges(predicted: Floats, fewest: int) -> Floats:
    """The edges between up to ten groups of predictions of about equal size, each with `fewest`
    rows."""
    ranked, edges, start = np.sort(predicted), [], 0
    size = max(fewest, len(ranked) // MOST_GROUPS)
    # Never through a tie, whose side a database's rounding would then decide.
    for end in np.flatnonzero(np.diff(ranked) > 1e-6 * np.ptp(ranked)) + 1:
        if end - start >= size and len(ranked) - end >= max(fewest, size // 2):
            edges.append((ranked[end - 1] + ranked[end]) / 2)
            start = int(end)
    return np.array(edges)


def _conformal_quantile(misses: Floats, w: Floats, tail: float) -> float:
    """The conformal quantile: a new miss exceeds it with a chance of at most `tail`, given enough
    rows."""
    order, rows = np.argsort(misses), effective_rows(w.sum(), float(w @ w))
    wanted = (1 - tail) * (1 + 1 / rows) * w.sum() * (1 - 1e-12)
    place = min(int(np.searchsorted(np.cumsum(w[order]), wanted)), len(w) - 1)
    return max(float(misses[order[place]]), 0.0)


class Intervals(Record):
    """Prediction intervals, whose reach depends on the size of the prediction."""

    edges: tuple[float, ...]  # between the groups; a score on one is in the lower
    below: tuple[float, ...]  # for each group, how far the interval reaches
    above: tuple[float, ...]
    floor: float | None  # 0 if the label was never negative

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not len(self.edges) + 1 == len(self.below) == len(self.above):
            raise ValueError("each group needs its two reaches")
        if (np.diff(self.edges) <= 0).any() or min(self.below + self.above) < 0:
            raise ValueError("edges must ascend, and no reach may be negative")
        return self

    @classmethod
    def learn(cls, scores: Floats, actual: Floats, w: Floats | None, floor: float | None) -> Self:
        """Learn the intervals from out-of-fold `scores` and the actual values."""
        w, edges = or_ones(w, len(scores)), _edges(scores, ROWS_A_GROUP)
        place = np.searchsorted(edges, scores)
        below, above, tail, least = [], [], (1 - COVERAGE) / 2, actual.min()
        for k, top in enumerate([*edges, scores.max()]):
            in_group = place == k
            misses, weights = (actual - scores)[in_group], w[in_group]
            # A miss would put the low end right on the common value, or just above it for a score
            # that is a little higher than the folds' were.
            weight_of_least = weights[actual[in_group] == least].sum()
            is_common = weight_of_least > tail * weights.sum() + weights.max()
            reach = max(float(top - least), 0.0)
            below.append(reach if is_common else _conformal_quantile(-misses, weights, tail))
            above.append(_conformal_quantile(misses, weights, 2 * tail if is_common else tail))
        return cls(edges=tuple(edges.tolist()), below=tuple(below), above=tuple(above), floor=floor)

    def around(self, scores: Floats) -> Floats:
        """An array of three rows: the predictions, and their intervals' low and high ends."""
        place: Ints = np.searchsorted(self.edges, scores)
        ends = [scores, scores - np.take(self.below, place), scores + np.take(self.above, place)]
        return np.maximum(ends, -np.inf if self.floor is None else self.floor)


class Tier(Record):
    """The average predicted and actual values of a group of customers with similar predictions."""

    rows: PositiveInt
    predicted: float
    actual: float


def tiers_of(predicted: Floats, actual: Floats, w: Floats) -> tuple[Tier, ...]:
    """Group the rows by their prediction into up to ten tiers."""
    place = np.searchsorted(_edges(predicted, ROWS_A_TIER), predicted)
    totals = np.bincount(place, w)
    means = (np.bincount(place, w * values) / totals for values in (predicted, actual))
    return tuple(
        Tier(rows=rows, predicted=x, actual=y)
        for rows, x, y in zip(np.bincount(place).tolist(), *means, strict=True)
    )


class Accuracy(Record):
    """How well the predictions and intervals did on some rows. It describes no single customer."""

    errors: RegressionMetrics
    coverage: Estimate  # the share of rows within their interval
    bias: Estimate  # the mean of predicted less actual
    tiers: tuple[Tier, ...]

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not self.tiers or self.errors.of_average.keys() != {"r2", "mae", "rmse"}:
            raise ValueError("it needs its tiers, and each score of the average")
        return self

    @classmethod
    def of(
        cls,
        ranges: Floats,
        actual: Floats,
        units: Units,
        w: Floats | None,
        clusters: Ints | None = None,
    ) -> Self:
        """Evaluate the `ranges` from `Intervals.around`. `units` are those of the model's training
        rows."""
        (predicted, low, high), w = ranges, or_ones(w, len(actual))
        slack = 1e-9 * units.spread
        inside = (low - slack <= actual) & (actual <= high + slack)
        guessed, y = units.standardise(predicted), units.standardise(actual)
        return cls(
            errors=regression_metrics(guessed, y, units.spread, w, clusters),
            coverage=share(w @ inside, w.sum(), float(row_squares(w, clusters).sum())),
            bias=mean_of(guessed - y, w, units.spread, clusters),
            tiers=tiers_of(predicted, actual, w),
        )
