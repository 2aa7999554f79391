"""How well scores rank customers by their uplift, with 95% intervals.

Each row has u, an unbiased estimate of its uplift (see `responses.py`). The *Qini curve* at q is
the mean of u · [the row is among the top share q]: how many customers calling that share keeps, per
customer in the table. Calling at random keeps q · mean(u). *Qini* is the area between the two,
which is the mean of u times the row's centred rank. Equal scores share their places.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.weighted import effective_size_for
from churnsift.core.metrics.base import Detail, Estimate, Measure, Metrics, Z, formatted
from churnsift.core.metrics.regression import centred_ranks, mean_of
from churnsift.core.svm.tolerances import SCORE

TOP = 0.2  # the share of customers in every headline
SHARES = np.arange(21) / 20  # at which a curve is measured


def _places(scores: Floats, w: Floats, shares: Floats) -> Floats:
    """For each of `shares`, how much of each row is among that share with the highest scores."""
    tie = np.unique(np.rint(-scores / SCORE), return_inverse=True)[1]
    sizes = np.bincount(tie, w) / w.sum()
    return ((shares[:, None] - np.cumsum(sizes) + sizes) / sizes).clip(0, 1)[:, tie]


def qini(scores: Floats, uplifts: Floats, w: Floats, clusters: Ints | None = None) -> Estimate:
    """The area between the Qini curve and that of a random order.

    Its error is at least that of noise spread evenly. The usual estimate alone is too low where a
    small group of rows happens to have few controls.
    """
    ranks, centred = centred_ranks(scores, w), uplifts - np.average(uplifts, weights=w)
    area = mean_of(ranks * centred, w, 1.0, clusters)
    variance = np.average(ranks**2, weights=w) * np.average(centred**2, weights=w)
    error = max(area.error, math.sqrt(variance / effective_size_for(uplifts, w)))
    return replace(area, error=error, low=area.value - Z * error, high=area.value + Z * error)


def qini_curve(scores: Floats, uplifts: Floats, w: Floats, clusters: Ints | None) -> list[Estimate]:
    """The Qini curve at each of `SHARES`."""
    return [mean_of(uplifts * called, w, 1.0, clusters) for called in _places(scores, w, SHARES)]


def by_fifth(
    scores: Floats, uplifts: Floats, w: Floats, clusters: Ints | None
) -> tuple[list[float], list[Estimate]]:
    """The mean score and the measured uplift of each fifth of the rows, from the highest score."""
    fifths = w * np.diff(_places(scores, w, np.arange(6) / 5), axis=0)
    predicted = [float(np.average(scores, weights=fifth)) for fifth in fifths]
    return predicted, [mean_of(uplifts, fifth, 1.0, clusters) for fifth in fifths]


@dataclass(frozen=True)
class UpliftMetrics(Metrics):
    """Qini, and the uplift of the top fifth and of everybody, all as shares."""

    shown = "top-uplift", "qini"
    baseline_title = "No model: at random"

    rows: int
    qini: Estimate
    top_uplift: Estimate
    effect: Estimate
    has_signal: bool

    @property
    def primary(self) -> Estimate:
        return self.qini

    def baseline(self, measure: Measure) -> float:
        return self.effect.value if measure == "top-uplift" else 0.0

    def details(self) -> list[Detail]:
        return [Detail("Uplift of everybody", self.effect, formatted(self.effect.value))]

    def summary(self) -> dict[str, Any]:
        estimates = self._summary_of("qini", "top-uplift")
        estimates["intervals"]["effect"] = [self.effect.low, self.effect.high]
        return {"rows": self.rows, "effect": self.effect.value, **estimates}


def uplift_metrics(
    scores: Floats, uplifts: Floats, w: Floats, clusters: Ints | None = None
) -> UpliftMetrics:
    """Evaluate scores against the rows' `uplifts`, which are shares."""
    (top,) = _places(scores, w, np.array([TOP]))
    of_top, of_all = (mean_of(uplifts, weights, 1.0, clusters) for weights in (w * top, w))
    area = qini(scores, uplifts, w, clusters)
    # The area says little of a small group that alone is kept, so the top fifth is tested too.
    lowest = max(area.strict_low, qini(top, uplifts, w, clusters).strict_low)
    return UpliftMetrics(len(w), area, of_top, of_all, bool(lowest > 0))
