"""The names of the measures, and what the metrics of all kinds of label have in common.

With weights, a row counts as that many customers in a value, while the interval's width follows the
effective sample size. `clusters` give each row's customer, so that an interval counts customers and
not rows.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

from churnsift.core.base.weighted import effective_rows
from churnsift.core.base.wording import number

# What a selector can maximise.
Metric = Literal["balanced-accuracy", "accuracy", "auc", "r2", "qini"]
Measure = Literal[Metric, "f1", "precision", "recall", "lift", "mae", "rmse", "top-uplift"]
Rule = Literal["sign", "margin"]
MEASURES: dict[Measure, str] = {
    "balanced-accuracy": "balanced accuracy",
    "auc": "AUC",
    "accuracy": "accuracy",
    "f1": "F1",
    "precision": "precision",
    "recall": "recall",
    "lift": "lift in the top tenth",
    "r2": "R²",
    "mae": "mean absolute error",
    "rmse": "RMSE",
    "qini": "Qini",
    "top-uplift": "uplift in the top fifth",
}
# These are shown as percentages.
SHARES = ("balanced-accuracy", "accuracy", "precision", "recall", "top-uplift")
LOSSES = ("mae", "rmse")  # in the target's units, and lower is better
POINTS = 100.0  # a formula gives uplift in percentage points, and a metric as a share
Z, Z_STRICT = 1.959964, 2.575829
BEYOND_LUCK = 3.0  # standard errors above chance, which the best of many models must reach


@dataclass(frozen=True)
class Estimate:
    """A measured value with its 95% interval."""

    value: float
    error: float  # the standard error
    low: float
    high: float

    @property
    def strict_low(self) -> float:
        """The low end of the 99% interval."""
        return self.value - (self.value - self.low) * Z_STRICT / Z


def format_spec(measure: Measure) -> str:
    """The format specification of a measure's values, which Python and Plotly both read."""
    return ".1%" if measure in SHARES else ".4f" if measure == "qini" else ".3f"


def one_standard_error_choice(scores: Sequence[Estimate]) -> int:
    """The index of the first score that is within one standard error of the best score.

    >>> one_standard_error_choice([share(hits, 100) for hits in (60, 77, 80, 79)])
    1
    """
    best = max(scores, key=lambda score: score.value)
    return next(k for k, s in enumerate(scores) if s.value >= best.value - best.error - 1e-12)


def formatted(value: float, measure: Measure = "accuracy") -> str:
    """A measure's value as it is written for people."""
    if measure == "lift":
        return f"{value:.2f}×"
    if measure in LOSSES or value < -10:
        return number(value)
    return format(value, "z" + format_spec(measure))


def share(hits: float, total: float, squares: float | None = None) -> Estimate:
    """A proportion with Wilson's interval. `squares` is the sum of its rows' squared weights."""
    if not total:
        return Estimate(0.0, 0.0, 0.0, 1.0)
    value = min(hits / total, 1.0)
    if squares is not None and squares != total:
        total = effective_rows(total, squares)
        hits = value * total
    wider = total + Z**2
    centre, half = (hits + Z**2 / 2) / wider, Z * math.sqrt(hits * (1 - value) + Z**2 / 4) / wider
    error = math.sqrt(value * (1 - value) / total)
    return Estimate(value, error, max(0.0, centre - half), min(1.0, centre + half))


class Detail(NamedTuple):
    """An extra row in a table of scores. Its `estimate` is a text where there is no figure."""

    title: str
    estimate: Estimate | str
    baseline: str


class Metrics(ABC):
    """How one model does on one set of rows."""

    shown: ClassVar[tuple[Measure, ...]]  # in tables and key figures
    baseline_title: ClassVar[str]
    rows: int
    has_signal: bool  # whether the model is clearly better than chance, at 99%

    @property
    @abstractmethod
    def primary(self) -> Estimate:
        """The metric that models are tuned by, such as AUC."""

    @abstractmethod
    def baseline(self, measure: Measure) -> float:
        """The value of `measure` for a model that makes the same prediction for every customer."""

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """The `validation` or `test` entry of `fit --json`."""

    def of(self, measure: Measure) -> Estimate:
        """Look a measure up by its name."""
        estimate: Estimate = getattr(self, measure.replace("-", "_"))
        return estimate

    def details(self) -> list[Detail]:
        """The rows that a table of scores has below the measures that are `shown`."""
        return []

    def _summary_of(self, *measures: Measure) -> dict[str, Any]:
        estimates = {measure.replace("-", "_"): self.of(measure) for measure in measures}
        values = {name: estimate.value for name, estimate in estimates.items()}
        return values | {"intervals": {name: [e.low, e.high] for name, e in estimates.items()}}
