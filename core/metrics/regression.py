"""How far a predicted number misses, with 95% intervals.

Each error is a mean over rows, so its interval follows from their spread. It is made on the log
scale, because a few large misses skew it. R² is 1 less a ratio of two such means.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.weighted import cluster_sums, effective_size, or_ones
from churnsift.core.metrics.base import Z_STRICT, Estimate, Measure, Metrics, Z
from churnsift.core.svm.tolerances import SCORE

FEWEST_ROWS = 10  # on fewer, the interval of R² shows nothing


def _error_of_mean(values: Floats, w: Floats, clusters: Ints | None) -> float:
    """The cluster-robust standard error of the weighted mean of `values`, which are centred."""
    rows, sums = effective_size(w, clusters), cluster_sums(w * values, clusters)
    return math.sqrt(sums @ sums * rows / max(rows - 1, 1)) / w.sum()


def mean_of(values: Floats, w: Floats, spread: float, clusters: Ints | None) -> Estimate:
    """The weighted mean of `values` times `spread`, with a normal interval."""
    mean = float(w @ values / w.sum())
    value, error = spread * mean, spread * _error_of_mean(values - mean, w, clusters)
    return Estimate(value, error, value - Z * error, value + Z * error)


def _positive(value: float, relative_error: float) -> Estimate:
    """An estimate of a positive quantity, with its interval made on the log scale."""
    reach = math.exp(min(Z * relative_error, 50.0))
    return Estimate(value, value * relative_error, value / reach, value * reach)


def _root_mean(
    losses: Floats, w: Floats, power: int, spread: float, clusters: Ints | None
) -> Estimate:
    """The root of this `power` of the mean loss, times `spread`: the MAE for 1, and the RMSE for
    2."""
    mean = float(w @ losses / w.sum())
    relative = _error_of_mean(losses / mean - 1, w, clusters) if mean else 0.0
    return _positive(spread * mean ** (1 / power), relative / power)


def variation(y: Floats, w: Floats) -> float:
    """The sum of squares about the mean, which is exactly 0 if all are equal."""
    return float(w @ (y - w @ y / w.sum()) ** 2) if np.ptp(y) else 0.0


def r2(predicted: Floats, y: Floats, w: Floats, clusters: Ints | None = None) -> Estimate:
    """The weighted R². It is 0 where all of `y` are equal, since there is then nothing to
    explain."""
    squares, total = (y - predicted) ** 2, variation(y, w)
    if not total:
        return Estimate(0.0, 0.0, 0.0, 0.0)
    if not (residual := float(w @ squares)):
        return Estimate(1.0, 0.0, 1.0, 1.0)
    influence = w.sum() * (squares / residual - (y - w @ y / w.sum()) ** 2 / total)
    ratio = _positive(residual / total, _error_of_mean(influence, w, clusters))
    return Estimate(1 - ratio.value, ratio.error, 1 - ratio.high, 1 - ratio.low)


def centred_ranks(values: Floats, w: Floats) -> Floats:
    """Each value's weighted mid-rank, from -½ for the lowest to ½ for the highest."""
    group = np.unique(np.rint(values / SCORE), return_inverse=True)[1]
    sizes = np.bincount(group, w) / w.sum()
    return (np.cumsum(sizes) - sizes / 2 - 0.5)[group] if len(sizes) > 1 else np.zeros(len(w))


def _ranks_agree(predicted: Floats, y: Floats, w: Floats, clusters: Ints | None) -> bool:
    """Whether predictions and labels have a positive rank correlation, by Spearman's test at 99%.

    This is the test for a signal. Having smaller errors than the average would not do: where the
    label is skewed, always predicting its median achieves that.
    """
    a, b = centred_ranks(predicted, w), centred_ranks(y, w)
    sizes = math.sqrt((w @ a**2) * (w @ b**2))
    free = effective_size(w, clusters) - 1
    return bool(sizes and w @ (a * b) / sizes * math.sqrt(max(free, 0.0)) > Z_STRICT)


@dataclass(frozen=True)
class RegressionMetrics(Metrics):
    """R², and the mean absolute and root mean square errors."""

    shown = "mae", "rmse", "r2"
    baseline_title = "No model: the average"

    rows: int
    r2: Estimate
    mae: Estimate  # this and the next are in the label's own units
    rmse: Estimate
    of_average: dict[str, float]  # what always predicting the training rows' average scores
    has_signal: bool

    @property
    def primary(self) -> Estimate:
        return self.r2

    def baseline(self, measure: Measure) -> float:
        return self.of_average[measure]

    def summary(self) -> dict[str, Any]:
        estimates = self._summary_of("r2", "mae", "rmse")
        return {"rows": self.rows, **estimates, "baseline": self.of_average}


def regression_metrics(
    predicted: Floats,
    y: Floats,
    spread: float,
    w: Floats | None = None,
    clusters: Ints | None = None,
) -> RegressionMetrics:
    """Evaluate predictions of `y`. Both are measured from the training average, in units of
    `spread`."""
    w = or_ones(w, len(y))

    def estimates(guess: Floats) -> dict[str, Estimate]:
        return {
            "r2": r2(guess, y, w, clusters),
            "mae": _root_mean(np.abs(y - guess), w, 1, spread, clusters),
            "rmse": _root_mean((y - guess) ** 2, w, 2, spread, clusters),
        }

    of_model = estimates(predicted)
    of_average = {name: e.value for name, e in estimates(np.zeros(len(y))).items()}
    # Ranks miss a signal that only a few large customers carry.
    lowest_r2 = of_model["r2"].strict_low
    explains_variance = len(y) >= FEWEST_ROWS and lowest_r2 > 0
    has_signal = _ranks_agree(predicted, y, w, clusters) or explains_variance
    return RegressionMetrics(rows=len(y), **of_model, of_average=of_average, has_signal=has_signal)
