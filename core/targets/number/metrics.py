"""The SVM for a number, and how its predictions are evaluated."""

import numpy as np

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.comparison.bootstrap import Measured, ratio
from churnsift.core.features.dataset import Sample
from churnsift.core.metrics.base import BEYOND_LUCK, Estimate, Measure, Metric, Rule
from churnsift.core.metrics.regression import RegressionMetrics, r2, regression_metrics
from churnsift.core.settings import Settings
from churnsift.core.svm.fit import Svr
from churnsift.core.svm.tolerances import SCORE
from churnsift.core.table.table import Table


def svm(settings: Settings, c1: float) -> Svr:
    """Support vector regression, in which errors within ε are free."""
    return Svr(c1, settings.loss, epsilon=settings.epsilon)


def evaluate(scores: Floats, rows: Sample, rule: Rule = "sign") -> RegressionMetrics:
    """R² and the errors, in the label's own units. `rule` is ignored."""
    assert rows.units
    return regression_metrics(scores, rows.y, rows.units.spread, rows.w, rows.clusters)


def primary(scores: Floats, rows: Sample) -> Estimate:
    """R²."""
    return r2(scores, rows.y, rows.weights, rows.clusters)


def beats_luck(table: Table, z: float) -> bool:
    """Whether `z` is more than the best of many models reaches by chance."""
    return z >= BEYOND_LUCK


def ceiling(groups: Ints, rows: Sample, metric: Metric) -> float:
    """The best R² of any model that gives all rows of a group the same score: the group's mean.

    It is rounded like the bilevel leader's R², so that the two compare.
    """
    y, w = rows.y, rows.weights
    means = np.bincount(groups, w * y) / np.bincount(groups, w)
    return round(r2(means[groups], y, w).value / SCORE) * SCORE


def constant_score(rows: Sample) -> float:
    """The training rows' average, which is 0 once standardised."""
    return 0.0


def bootstrap(scores: Floats, rows: Sample, weights: Floats) -> Measured:
    """R² and the two errors, with their values on each resample."""
    assert rows.units
    spread, errors = rows.units.spread, evaluate(scores, rows)
    y, weights = rows.y - rows.y[0], weights[:, 1:]
    shares, misses = weights / weights.sum(axis=0), np.abs(rows.y - scores)
    squares, variance = misses**2 @ shares, y**2 @ shares - (y @ shares) ** 2
    resampled: dict[Measure, Floats] = {
        "r2": ratio(variance - squares, variance),
        "mae": spread * misses @ shares,
        "rmse": spread * np.sqrt(squares),
    }
    return Measured({name: errors.of(name) for name in resampled}, resampled)
