"""What the report and the slides say, worked out once for both."""

from collections.abc import Sequence
from dataclasses import dataclass

from propcache import cached_property

from churnsift.core.base.errors import TableError
from churnsift.core.base.notices import Notice
from churnsift.core.campaign.campaign import CampaignPlan
from churnsift.core.model.classifier import Classifier
from churnsift.core.model.scoring.held_out import labelled
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.monitoring import check_words
from churnsift.core.monitoring.check import Check, check
from churnsift.core.monitoring.review import (
    Segment,
    SegmentedColumn,
    default_columns,
    main_column,
    review,
)
from churnsift.core.report.text import campaign, drivers
from churnsift.core.report.text.losses import Losses
from churnsift.core.schema.display import Names
from churnsift.core.schema.names import matching
from churnsift.core.study.result import Result


def _present(names: Sequence[str], scored: RiskScores) -> list[str]:
    """The `names` that this file has, except for dropped columns, which are never shown."""
    dropped = scored.model.table_options.dropped_among(names)
    return [name for name in names if matching(name, scored.columns) and name not in dropped]


@dataclass(frozen=True, eq=False)
class Findings:
    """A model of churn with the data to report on, and the figures derived from them."""

    model: Classifier
    result: Result | None = None  # the selection that the model was kept from
    model_table: RiskScores | None = None  # the scored rows of the table that it was fitted on
    customers: RiskScores | None = None  # that table, or another file: whom the campaign is for
    file: str = ""  # the name of those customers' file
    plan: CampaignPlan | None = None
    count: int | None = None  # of contacts, in place of the plan's best
    risk_by: tuple[str, ...] = ()  # the columns to break the losses down by
    review_by: tuple[str, ...] = ()  # the columns to review, ahead of a few default ones

    @cached_property
    def names(self) -> Names:
        """The model's display names."""
        return self.model.names

    @cached_property
    def drivers(self) -> list[drivers.DriverText]:
        """The riskiest group of each attribute, in words."""
        return drivers.describe(self.model.counts, self.names)

    @property
    def contacts(self) -> int:
        """The length of the call list: the `count` that was chosen, or else the plan's best."""
        return self.plan.best if self.plan and self.count is None else self.count or 0

    @property
    def warnings(self) -> list[str]:
        """Warnings about the customers' file and the plan. They name no customer."""
        notices: list[Notice] = []
        if self.customers and not self.customers.is_model_table:
            notices += [*self.customers.newest.warnings, *self.customers.newest.aged.values()]
        return [notice.text for notice in (*notices, *(self.plan.notices if self.plan else ()))]

    @property
    def alarm(self) -> str:
        """A warning for the first page, if the customers' outcomes show that the model does not
        hold."""
        if self.check is None or self.check.verdict == "holds":
            return ""
        return check_words.in_brief(self.check, self.file, self.names)

    @cached_property
    def losses(self) -> Losses | None:
        """The leavers and their value among the customers, if there is anything to say."""
        if self.customers is None:
            return None
        losses = Losses(self.customers, self.plan.economics if self.plan else None, self.names)
        return losses if losses.is_sound else None

    @property
    def whose_losses(self) -> str:
        """A sentence on which customers the `losses` are of."""
        if self.losses and self.losses.is_forecast:
            return campaign.whose(self.losses.everyone, self.file, "These are")
        when = " at its newest date" if self.model.origin.dated_by else ""
        return f"These are the customers of {self.file} whose outcome is known{when}."

    @cached_property
    def loss_columns(self) -> list[SegmentedColumn]:
        """The columns that the losses are broken down by: those asked for, or else the main one."""
        if self.losses is None:
            return []
        rows = self.losses.rows
        return [
            SegmentedColumn.of(rows, n) for n in _present(self.risk_by, rows) or main_column(rows)
        ]

    @cached_property
    def check(self) -> Check | None:
        """The check of whether the model holds, if the customers are another file's, with
        outcomes."""
        try:
            return (
                check(self.customers)
                if self.customers and not self.customers.is_model_table
                else None
            )
        except TableError:
            return None

    @cached_property
    def reviewed(self) -> tuple[RiskScores, str] | None:
        """The rows that the `reviews` are measured on, and their file's name: the checked file's,
        or else those of the model's table."""
        if self.check:
            return self.check.scored, self.file
        return (labelled(self.model_table), self.model.origin.name) if self.model_table else None

    @cached_property
    def reviews(self) -> list[list[Segment]]:
        """The segments of each reviewed column, starting with those in which the check found
        changes."""
        if self.reviewed is None:
            return []
        scored = self.reviewed[0]
        changed = [name for name, _ in self.check.changed if name] if self.check else []
        names = _present([*changed, *self.review_by, *default_columns(scored)], scored)
        columns = (SegmentedColumn.of(scored, name) for name in names)
        distinct = {column.bins.name: column for column in columns}
        return [review(scored, column) for column in distinct.values()]
