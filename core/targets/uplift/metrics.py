"""The SVM for uplift, and how its scores are evaluated."""

import numpy as np

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.comparison.bootstrap import Measured
from churnsift.core.features.dataset import Sample
from churnsift.core.metrics.base import POINTS, Estimate, Measure, Metric, Rule
from churnsift.core.svm.tolerances import SCORE
from churnsift.core.table.table import Table
from churnsift.core.targets.number.metrics import constant_score as constant_score
from churnsift.core.targets.number.metrics import svm as svm
from churnsift.core.targets.uplift.groups import differs_anywhere
from churnsift.core.targets.uplift.qini import TOP, UpliftMetrics, qini, uplift_metrics

FAR_BEYOND_LUCK = 5.0  # standard errors


def as_shares(standardised: Floats, rows: Sample) -> Floats:
    """A sample's `y`, or a fit's scores of it, as uplifts from -1 to 1."""
    assert rows.units
    return rows.units.unstandardise(standardised) / POINTS


def evaluate(scores: Floats, rows: Sample, rule: Rule = "sign") -> UpliftMetrics:
    """Qini, and the uplift in the top fifth. `rule` is ignored."""
    return uplift_metrics(scores, as_shares(rows.y, rows), rows.weights, rows.clusters)


def primary(scores: Floats, rows: Sample) -> Estimate:
    """Qini."""
    return qini(scores, as_shares(rows.y, rows), rows.weights, rows.clusters)


def beats_luck(table: Table, z: float) -> bool:
    """Whether `z` is far beyond chance, or above it while one attribute plainly moves the uplift.

    Folds share their training rows, so luck that helps one helps all, and their z-score alone would
    claim a difference in one of five trials that have none.
    """
    return z >= FAR_BEYOND_LUCK or (z > 1 and differs_anywhere(table))


def ceiling(groups: Ints, rows: Sample, metric: Metric) -> float:
    """The best Qini if all rows of a group score alike: that of ranking the groups by their mean.

    It is rounded like the bilevel leader's Qini, so that the two compare.
    """
    means = np.bincount(groups, rows.weights * rows.y) / np.bincount(groups, rows.weights)
    return round(primary(means[groups], rows).value / SCORE) * SCORE


def bootstrap(scores: Floats, rows: Sample, weights: Floats) -> Measured:
    """Both measures, with their values on each resample."""
    order = np.argsort(-scores)
    starts = np.flatnonzero(np.diff(scores[order], prepend=np.inf) < -SCORE)
    shares = (weights[:, 1:] / weights[:, 1:].sum(axis=0))[order]
    sizes = np.add.reduceat(shares, starts)  # at each distinct score, highest first
    gains = np.add.reduceat(shares * as_shares(rows.y, rows)[order, None], starts)
    above = np.cumsum(sizes, axis=0) - sizes
    resampled: dict[Measure, Floats] = {
        "qini": (gains * (0.5 - above - sizes / 2)).sum(axis=0),
        "top-uplift": (gains * ((TOP - above) / sizes.clip(1e-300)).clip(0, 1)).sum(axis=0) / TOP,
    }
    plain = evaluate(scores, rows)
    return Measured({name: plain.of(name) for name in resampled}, resampled)
