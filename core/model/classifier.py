"""The model of churn, which campaigns, monitoring and slides are built on."""

import math
from typing import Self

from pydantic import model_validator

from churnsift.core.base.errors import OptionError
from churnsift.core.metrics.base import Z
from churnsift.core.metrics.classification import ClassificationMetrics
from churnsift.core.model.base import within_horizon
from churnsift.core.model.baseline import MOST_COLUMNS, Baseline
from churnsift.core.model.calibration import Calibration
from churnsift.core.model.evidence import Evidence
from churnsift.core.model.fingerprint import Fingerprint
from churnsift.core.model.groups import Counts
from churnsift.core.model.leaving import LeavingModel
from churnsift.core.schema.names import matching
from churnsift.core.schema.notation import Notation


def check_base_rate(rate: float | None) -> None:
    """Raise an OptionError unless the rate is a share, or None."""
    if rate is not None and not 0 < rate < 1:
        raise OptionError(
            f"The base rate cannot be {rate:g}. Give the share of all customers who churn, "
            "above 0 and below 1: 0.05 for 5%.",
            "base_rate",
        )


def base_rate_percent(rate: float) -> str:
    """A base rate as a percentage, with the digits that the user gave."""
    return f"{100 * rate:.6g}%"


class Classifier(LeavingModel):
    """A score calibrated to a probability of churn, with its cut-off and its evidence."""

    result_columns = "score", "probability"

    calibration: Calibration
    cut_off: float | None  # a higher score counts as "will churn"; None if no score does
    out_of_fold: Evidence
    test: Evidence
    counts: Counts | None = None
    baseline: Baseline | None = None
    fingerprint: Fingerprint | None = None  # of its table's leavers; from version 3

    @model_validator(mode="after")
    def _has_matching_counts(self) -> Self:
        kinds = self.formula.inputs
        if self.counts and {name: b.kind for name, b in self.counts.bins.items()} != kinds:
            raise ValueError("each attribute must have bins of its kind")
        if self.baseline and not self.baseline.slopes.keys() <= kinds.keys():
            raise ValueError("each slope must be an attribute's")
        return self

    @property
    def test_metrics(self) -> ClassificationMetrics:
        return self.test.scores

    @property
    def base_rate(self) -> float | None:
        return self.calibration.base_rate

    @property
    def churn_share(self) -> float:
        return self.test.scores.churn_share

    @property
    def unchosen(self) -> list[str] | None:
        return [column.bins.name for column in self.baseline.columns] if self.baseline else None

    def left_out(self, name: str) -> bool:
        # In a wide table, the baseline also leaves out ordinary columns for lack of room.
        is_narrow = len({*self.columns}) <= MOST_COLUMNS
        recorded = self.baseline.left_out if self.baseline and is_narrow else ()
        return super().left_out(name) or bool(matching(name, recorded))

    @property
    def notations(self) -> dict[str, Notation]:
        segmented = self.baseline.columns if self.baseline else ()
        return {column.bins.name: column.bins.notation for column in segmented} | super().notations

    @property
    def columns(self) -> list[str]:
        left_out = self.baseline.left_out if self.baseline else ()
        return [*self.attributes, *(self.unchosen or ()), *left_out]

    @property
    def subject(self) -> str:
        days = self.origin.horizon
        return f"risk of leaving{within_horizon(days)}" if days else "risk"

    @property
    def has_optimistic_folds(self) -> bool:
        """Whether the test AUC is clearly below the out-of-fold AUC, whose rows also chose the
        attributes."""
        folds, test = self.out_of_fold.auc, self.test.auc
        return folds.value - test.value > Z * math.hypot(folds.error, test.error)

    def with_base_rate(self, rate: float | None) -> Self:
        check_base_rate(rate)
        return self.replace(calibration=self.calibration.replace(base_rate=rate))
