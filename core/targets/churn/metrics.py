"""The SVM for churn, and how its scores are evaluated."""

import numpy as np

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.weighted import auc_of_groups, effective_rows
from churnsift.core.comparison.bootstrap import Measured, ratio
from churnsift.core.features.dataset import Sample
from churnsift.core.metrics.base import BEYOND_LUCK, Estimate, Measure, Metric, Rule, share
from churnsift.core.metrics.classification import (
    ClassificationMetrics,
    auc,
    class_worths,
    classification_metrics,
    flagged,
)
from churnsift.core.settings import Settings
from churnsift.core.svm.fit import Svm
from churnsift.core.svm.tolerances import SCORE
from churnsift.core.table.table import Table

TOP = 0.1  # the share of customers that lift is measured in


def svm(settings: Settings, c1: float) -> Svm:
    """A classifier, with or without balanced class weights."""
    return Svm(c1, settings.loss, settings.class_weight == "balanced")


def evaluate(scores: Floats, rows: Sample, rule: Rule = "sign") -> ClassificationMetrics:
    """The confusion matrix and the AUC."""
    return classification_metrics(scores, rows.y, rule, rows.w, rows.clusters)


def primary(scores: Floats, rows: Sample) -> Estimate:
    """The AUC."""
    return auc(scores, rows.y, rows.w, rows.clusters)


def beats_luck(table: Table, z: float) -> bool:
    """Whether `z` is more than the best of many models reaches by chance."""
    return z >= BEYOND_LUCK


def ceiling(groups: Ints, rows: Sample, metric: Metric) -> float:
    """The best `metric` of any model that gives all rows of a group the same score.

    That model ranks the groups by their churn rate, or gives each the class that counts more in it.
    """
    y, w = rows.y, rows.weights
    churners, stayers = np.bincount(groups, w * (y > 0)), np.bincount(groups, w * (y < 0))
    if metric == "auc":
        return auc((churners / (churners + stayers))[groups], y, w).value
    worths = class_worths(metric, churners.sum(), stayers.sum())
    return float(np.maximum(churners * worths[0], stayers * worths[1]).sum())


def constant_score(rows: Sample) -> float:
    """The score of the commoner class: +1 if that is the churners, and otherwise -1."""
    return 1.0 if rows.y @ rows.weights > 0 else -1.0


def weighted_measures(scores: Floats, y: Floats, weights: Floats) -> dict[Measure, Floats]:
    """Every measure once for each column of `weights`, which says how often each row counts."""
    order = np.argsort(-scores)
    starts = np.flatnonzero(np.diff(scores[order], prepend=np.inf) < -SCORE)
    weights = weights[order]
    rows = np.add.reduceat(weights, starts)  # at each distinct score, highest first
    churners = np.add.reduceat(weights * (y[order, None] > 0), starts)
    stayers, flags = rows - churners, flagged(scores[order][starts])
    p, n = churners.sum(axis=0), stayers.sum(axis=0)
    caught, alarms = churners[flags].sum(axis=0), stayers[flags].sum(axis=0)
    # Rows with equal scores share the places that are left in the top tenth.
    places = np.clip(TOP * (p + n) - np.cumsum(rows, axis=0) + rows, 0, rows)
    return {
        "balanced-accuracy": (caught / p + 1 - alarms / n) / 2,
        "auc": auc_of_groups(churners, stayers),
        "accuracy": (caught + n - alarms) / (p + n),
        "f1": 2 * caught / (p + caught + alarms),
        "precision": ratio(caught, caught + alarms),
        "recall": caught / p,
        "lift": (churners * ratio(places, rows)).sum(axis=0) / (TOP * p),
    }


def bootstrap(scores: Floats, rows: Sample, weights: Floats) -> Measured:
    """The seven measures of a classifier, with their values on each resample."""
    plain = evaluate(scores, rows)
    values = weighted_measures(scores, rows.y, weights)
    # F1 and lift each rise with a proportion, and take their intervals from its interval.
    overlap, base = plain.overlap, plain.churn_share
    top = TOP * effective_rows(plain.customers, sum(plain.squares))
    hits = share(min(float(values["lift"][0]) * base, 1.0) * top, top)
    f1 = [2 * j / (1 + j) for j in (overlap.value, overlap.low, overlap.high)]
    estimates: dict[Measure, Estimate] = {
        "balanced-accuracy": plain.balanced_accuracy,
        "auc": plain.auc,
        "accuracy": plain.accuracy,
        "f1": Estimate(f1[0], float(values["f1"][1:].std()), f1[1], f1[2]),
        "precision": plain.precision,
        "recall": plain.recall,
        "lift": Estimate(*(v / base for v in (hits.value, hits.error, hits.low, hits.high))),
    }
    return Measured(estimates, {name: value[1:] for name, value in values.items()})
