"""The saved model of uplift, the customers that it has scored, and its part of a SQL query."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from propcache import cached_property
from pydantic import Field, model_validator

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.base.record import Record
from churnsift.core.metrics.base import POINTS, Estimate
from churnsift.core.model.leaving import LeavingModel
from churnsift.core.model.scoring.customer_scores import CustomerScores
from churnsift.core.model.sql.bins import in_run
from churnsift.core.model.sql.dialects import Dialect, case
from churnsift.core.model.sql.selects import ScoreSelect, nested, select
from churnsift.core.saved_model import SavedModel
from churnsift.core.table.treatment import UPLIFT_COLUMN
from churnsift.core.targets.uplift.groups import TrialCounts
from churnsift.core.targets.uplift.qini import SHARES, UpliftMetrics

MAY_CALL = "may_call"  # a column of the query
Curve = Annotated[tuple[Estimate, ...], Field(min_length=len(SHARES), max_length=len(SHARES))]


class Tested(Record):
    """How a model did on some rows, with its Qini curve and that of calling the riskiest first."""

    scores: UpliftMetrics
    by_uplift: Curve
    by_risk: Curve


class UpliftModel(LeavingModel, SavedModel):
    """A formula for the uplift in percentage points, with the groups that bear it out."""

    result_columns = UPLIFT_COLUMN, MAY_CALL

    others: tuple[str, ...]  # the table's attributes that were not chosen
    called_churn: Annotated[float, Field(ge=0, le=1)]  # in the rows that it was fitted on
    effect: Estimate  # the uplift of all those rows
    varies: bool  # whether folds showed that it differs between customers; else all points are 0
    keeps_some: bool  # whether they showed an uplift, of all or of the top fifth; else no calls
    counts: TrialCounts
    test: Tested

    @model_validator(mode="after")
    def _has_matching_counts(self) -> Self:
        if {name: bins.kind for name, bins in self.counts.bins.items()} != self.formula.inputs:
            raise ValueError("each attribute must have bins of its kind")
        return self

    @property
    def test_metrics(self) -> UpliftMetrics:
        return self.test.scores

    @property
    def churn_share(self) -> float:
        return max(self.called_churn, self.counts.everyone.held_back_churn)

    @property
    def unchosen(self) -> list[str]:
        return list(self.others)

    @property
    def columns(self) -> list[str]:
        return [*self.attributes, *self.others]

    @property
    def subject(self) -> str:
        return UPLIFT_COLUMN


@dataclass(frozen=True, eq=False)
class UpliftScores(CustomerScores):
    """Customers with their uplift."""

    model: UpliftModel

    @cached_property
    def uplifts(self) -> Floats:
        """By how much the offer lowers each customer's chance of leaving."""
        return (self.scores / POINTS).clip(-1, 1)

    @cached_property
    def driven_away(self) -> Flags:
        """The customers in a group that the trial's calls drove away."""
        counts = self.model.counts
        inside = [counts.members(group, self.frame) for group in counts.driven_away]
        return np.logical_or.reduce([np.zeros(len(self.frame), bool), *inside])

    def _figures(self) -> dict[str, Floats]:
        return {UPLIFT_COLUMN: self.uplifts}

    @property
    def realised_sentence(self) -> None:
        return None  # outcomes say nothing of an uplift without a control group


MODEL, PREDICTIONS = UpliftModel, UpliftScores


def sql_opening(model: UpliftModel, label: str, sql: Dialect) -> list[str]:
    """Say what the uplift means, and whom not to call."""
    unless = "the uplift is 0 or less, or the customer is in a group that calls drove away"
    why = f"if {unless}" if model.keeps_some else "for all: the trial shows no gain"
    return [
        f"Uplift from churnsift, for {sql.title}.",
        "It is by how much the offer lowers the chance of leaving: 0.05 is five points.",
        f"{MAY_CALL} is 0 {why}.",
    ]


def _may_call(model: UpliftModel, sql: Dialect) -> list[str]:
    """SQL that gives 0 for a customer whom no list may have, whatever their uplift, and else 1."""
    terms, bins = {term.name: term for term in model.formula.terms}, model.counts.bins
    lines = [str(int(model.keeps_some))]
    for group in model.counts.driven_away:
        lines.append("* (1 - 1")
        for name, run in group.bins.items():
            head, *rest = in_run(terms[name], bins[name], run, sql, model.table_options)
            lines += [f"  * {head}", *(f"    {line}" for line in rest)]
        lines.append(")")
    return lines


def sql_results(
    model: UpliftModel, scores: ScoreSelect, sql: Dialect, probability: bool
) -> list[str]:
    """The score as a share, from -1 to 1, and whether the customer may be on a list."""
    most = sql.number(POINTS)
    ends = [(f"s.score > {most}", "1"), (f"s.score < -{most}", "-1")]
    results = {
        UPLIFT_COLUMN: case("", ends, [f"s.score / {most}"]),
        MAY_CALL: case("", [(f"s.score > 0 AND s.{MAY_CALL} > 0", "1")], ["0"]),
    }
    inner = scores.lines(**{MAY_CALL: _may_call(model, sql)})
    return select(scores.outer_keys | results, nested(inner, "s", sql))
