"""The comparison's measures, and whether a difference in one is more than noise.

All models are scored on the same test rows, so their errors are alike, and overlapping intervals
would hide real differences. Each model is therefore also scored on the same resamples of those
rows, which gives the standard error of any difference (a paired, stratified bootstrap).
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.ranking import auc_of_groups
from churnsift.core.base.weighted import effective_rows
from churnsift.core.metrics import LOSSES, Estimate, Measure, flagged, measure, measures_for, share
from churnsift.core.regression_scores import errors_of
from churnsift.core.svm.tolerances import SCORE
from churnsift.core.table.values.numeric import Units

RESAMPLES = 200
TOP = 0.1


@dataclass(frozen=True, eq=False)
class Measured:
    estimates: dict[Measure, Estimate]  # with 95% intervals
    resampled: dict[Measure, Floats]


def _ratio(part: Floats, whole: Floats) -> Floats:
    return np.divide(part, whole, out=np.zeros_like(part), where=whole > 0)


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
        "precision": _ratio(caught, caught + alarms),
        "recall": caught / p,
        "lift": (churners * _ratio(places, rows)).sum(axis=0) / (TOP * p),
    }


class PairedBootstrap:
    """Scores models on one set of rows, and on the same resamples of them."""

    def __init__(
        self,
        y: Floats,
        seed: int,
        w: Floats | None = None,
        units: Units | None = None,
        clusters: Ints | None = None,
    ) -> None:
        """With `units`, `y` is a standardised number. `clusters` are drawn whole."""
        self.y, self._w, self._units, random = y, w, units, np.random.default_rng(seed % 2**32)
        self._clusters = clusters
        owners = (
            np.arange(len(y)) if clusters is None else np.unique(clusters, return_inverse=True)[1]
        )
        left = np.bincount(owners, y > 0) > 0
        draws = np.ones((len(left), 1 + RESAMPLES))  # the first column is the rows as they are
        for drawn in filter(np.any, [np.ones(len(left), bool)] if units else [left, ~left]):
            size = int(drawn.sum())
            draws[drawn, 1:] = random.multinomial(size, [1 / size] * size, RESAMPLES).T
        self._weights = draws[owners]
        if w is not None:
            self._weights *= w[:, None]

    def _of_number(self, scores: Floats, spread: float) -> Measured:
        y, weights = self.y - self.y[0], self._weights[:, 1:]
        shares, misses = weights / weights.sum(axis=0), np.abs(self.y - scores)
        squares, variance = misses**2 @ shares, y**2 @ shares - (y @ shares) ** 2
        resampled: dict[Measure, Floats] = {
            "r2": _ratio(variance - squares, variance),
            "mae": spread * misses @ shares,
            "rmse": spread * np.sqrt(squares),
        }
        errors = errors_of(scores, self.y, spread, self._w, self._clusters)
        return Measured({name: errors.of(name) for name in measures_for("r2")}, resampled)

    def measure(self, scores: Floats) -> Measured:
        if self._units:
            return self._of_number(scores, self._units.spread)
        plain = measure(scores, self.y, w=self._w, clusters=self._clusters)
        values = weighted_measures(scores, self.y, self._weights)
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


def merit(measured: Measured, name: Measure) -> float:
    """Higher is better."""
    return measured.estimates[name].value * (-1 if name in LOSSES else 1)


def clearly_beats(a: Measured, b: Measured, name: Measure, rivals: int = 1) -> bool:
    """At 95%, with Bonferroni's allowance for `a` being set against this many rivals."""
    lead = merit(a, name) - merit(b, name)
    error = float((a.resampled[name] - b.resampled[name]).std(ddof=1))
    return lead > NormalDist().inv_cdf(1 - 0.025 / max(rivals, 1)) * error + 1e-12
