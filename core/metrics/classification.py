"""Classification metrics, with 95% intervals.

A score above zero means "churns". Scores within the solver's tolerance are equal, which is why the
ranking metrics are computed here and not by scikit-learn.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.weighted import (
    auc_of_groups,
    cluster_sums,
    effective_size,
    or_ones,
    pick,
    row_squares,
)
from churnsift.core.metrics.base import (
    Detail,
    Estimate,
    Measure,
    Metric,
    Metrics,
    Rule,
    Z,
    formatted,
    share,
)
from churnsift.core.svm.tolerances import SCORE

ConfusionCounts = tuple[float, float, float, float]
CAUGHT, MISSED, ALARMS, SPARED = range(4)  # the order of the cells


def flagged(scores: Floats) -> Flags:
    """Which scores predict churn: those above zero by more than the solver's tolerance."""
    return scores > SCORE


def _score_ranks(scores: Floats) -> Ints:
    """Which of the distinct scores each row has, from 0 for the highest."""
    order, ranks = np.argsort(-scores), np.empty(len(scores), np.int64)
    ranks[order] = np.concatenate([[0], np.cumsum(np.diff(scores[order]) < -SCORE)])
    return ranks


def _by_rank(ranks: Ints, y: Floats, w: Floats | None) -> tuple[Floats, Floats]:
    weights = 1.0 if w is None else w
    churners, stayers = (np.bincount(ranks, weights * rows) for rows in (y > 0, y <= 0))
    return churners.astype(float), stayers.astype(float)


def score_groups(scores: Floats, y: Floats, w: Floats | None = None) -> tuple[Floats, Floats]:
    """The churners and the stayers at each distinct score, highest score first."""
    return _by_rank(_score_ranks(scores), y, w)


def _mean_of(a: Estimate, b: Estimate) -> Estimate:
    """The mean of two independent proportions, with their intervals combined after Newcombe."""
    value = (a.value + b.value) / 2
    down = math.hypot(a.value - a.low, b.value - b.low) / 2
    up = math.hypot(a.high - a.value, b.high - b.value) / 2
    return Estimate(value, math.hypot(a.error, b.error) / 2, value - down, value + up)


def auc(
    scores: Floats, y: Floats, w: Floats | None = None, clusters: Ints | None = None
) -> Estimate:
    """The AUC, with DeLong's standard error, summed by cluster as Obuchowski does. Its interval is
    made on the logit scale."""
    ranks = _score_ranks(scores)
    churners, stayers = _by_rank(ranks, y, w)
    p, n = churners.sum(), stayers.sum()
    beaten = (n - np.cumsum(stayers) + stayers / 2) / n
    beating = (np.cumsum(churners) - churners / 2) / p
    value, influence, sizes = float(auc_of_groups(churners, stayers)), np.empty(len(y)), []
    w = or_ones(w, len(y))
    for total, rows, places in ((p, y > 0, beaten), (n, y <= 0, beating)):
        weights = w[rows]
        size = effective_size(weights, pick(clusters, rows))
        sizes.append(size)
        scale = math.sqrt(size / max(size - 1, 1)) / total
        influence[rows] = weights * (places[ranks[rows]] - value) * scale
    error = float(np.linalg.norm(cluster_sums(influence, clusters)))
    if not 1e-12 < value < 1 - 1e-12:  # a perfect ranking is only as sure as its smaller class
        sure = share(round(value) * min(sizes), min(sizes))
        return Estimate(value, error, sure.low, sure.high)
    logit, half = math.log(value / (1 - value)), Z * error / (value * (1 - value))
    low, high = (0.5 + 0.5 * math.tanh(end / 2) for end in (logit - half, logit + half))
    return Estimate(value, error, low, high)


def class_worths(metric: Metric, churners: float, stayers: float) -> tuple[float, float]:
    """How much one correctly classed churner, and one such stayer, add to the `metric`.

    The metric is plain or balanced accuracy. `churners` and `stayers` are the classes' totals.
    """
    if metric == "accuracy":
        return 1 / (churners + stayers), 1 / (churners + stayers)
    return 0.5 / churners, 0.5 / stayers


def tally(flags: Flags, churned: Flags, w: Floats | None) -> ConfusionCounts:
    """The weighted confusion matrix: churners flagged and not, then stayers flagged and not."""
    caught, missed, alarms, spared = np.bincount(3 - 2 * churned - flags, w, 4).tolist()
    return caught, missed, alarms, spared


def tally_squares(
    flags: Flags, churned: Flags, w: Floats | None, clusters: Ints | None
) -> ConfusionCounts:
    """The sum of squared weights in each cell of the confusion matrix, for its intervals.

    A customer's rows in one cell count as one row with all their weight.
    """
    if w is None and clusters is None:
        return tally(flags, churned, None)
    cells = None if clusters is None else 4 * clusters + 2 * churned + flags
    return tally(flags, churned, row_squares(or_ones(w, len(flags)), cells))


@dataclass(frozen=True)
class ClassificationMetrics(Metrics):
    """The confusion matrix at a model's cut-off, and its AUC."""

    shown = "balanced-accuracy", "auc", "accuracy"
    baseline_title = "No model"

    caught: float  # churners who are flagged
    missed: float
    false_alarms: float
    spared: float  # stayers who are not flagged
    squares: ConfusionCounts  # for each of those, the sum of its rows' squared weights
    rows: int
    correct: int  # rows, by the counting rule; all else goes by the sign
    auc: Estimate

    def _share(self, hits: tuple[int, ...], others: tuple[int, ...]) -> Estimate:
        """The proportion hits / (hits + others), with its interval.

        Both arguments list cells of the confusion matrix, by their position in the result of
        `tally`.
        """
        counts, both = (self.caught, self.missed, self.false_alarms, self.spared), hits + others
        squares = sum(self.squares[k] for k in both)
        return share(sum(counts[k] for k in hits), sum(counts[k] for k in both), squares)

    @property
    def customers(self) -> float:
        """The total weight of the rows."""
        return self.caught + self.missed + self.false_alarms + self.spared

    @property
    def accuracy(self) -> Estimate:
        """The share of customers who are classed correctly."""
        return self._share((CAUGHT, SPARED), (MISSED, ALARMS))

    @property
    def recall(self) -> Estimate:
        """The share of churners who are flagged."""
        return self._share((CAUGHT,), (MISSED,))

    @property
    def precision(self) -> Estimate:
        """The share of flagged customers who churned."""
        return self._share((CAUGHT,), (ALARMS,))

    @property
    def overlap(self) -> Estimate:
        """The Jaccard index: of those who churned or were flagged, the share who are both."""
        return self._share((CAUGHT,), (MISSED, ALARMS))

    @property
    def balanced_accuracy(self) -> Estimate:
        """The mean of the two classes' recalls."""
        return _mean_of(self.recall, self._share((SPARED,), (ALARMS,)))

    @property
    def churn_share(self) -> float:
        """The churn rate of the rows."""
        return (self.caught + self.missed) / self.customers

    @property
    def primary(self) -> Estimate:
        return self.auc

    @property
    def has_signal(self) -> bool:  # type: ignore[override]
        """Whether the AUC's 99% interval clears chance. At 95%, noise would pass once in 40."""
        return self.auc.strict_low > 0.5

    def baseline(self, metric: Measure) -> float:
        return max(self.churn_share, 1 - self.churn_share) if metric == "accuracy" else 0.5

    def details(self) -> list[Detail]:
        precision = self.precision if self.caught + self.false_alarms else "none flagged"
        return [
            Detail("Churners found", self.recall, ""),
            Detail("Flagged who churn", precision, formatted(self.churn_share)),
        ]

    def summary(self) -> dict[str, Any]:
        return {
            "rows": self.rows,
            "correct": self.correct,
            **self._summary_of("accuracy", "balanced-accuracy", "auc", "recall", "precision"),
            "baseline_accuracy": self.baseline("accuracy"),
        }


def classification_metrics(
    scores: Floats,
    y: Floats,
    rule: Rule = "sign",
    w: Floats | None = None,
    clusters: Ints | None = None,
) -> ClassificationMetrics:
    """Evaluate scores against `y`, which is ±1 and holds both classes."""
    flags, churned = flagged(scores), y > 0
    right = flags == churned if rule == "sign" else y * scores >= 1 - SCORE
    counts, squares = tally(flags, churned, w), tally_squares(flags, churned, w, clusters)
    return ClassificationMetrics(
        *counts, squares, len(y), int(right.sum()), auc(scores, y, w, clusters)
    )
