"""What the commands ask of a target type's `listing`, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from churnsift.core.base.notices import Notice
from churnsift.core.campaign.campaign import ControlGroup
from churnsift.core.campaign.economics import Economics
from churnsift.core.io.source import Source
from churnsift.core.model.base import Model
from churnsift.core.model.scoring.customer_scores import Scored
from churnsift.core.model.scoring.predictions import Predictions
from churnsift.core.model.scoring.scoring import RecordSources, Rows, score_table_or_records
from churnsift.core.report.sections.section import Section
from churnsift.core.saved_model import SavedModel


class Prices(NamedTuple):
    """A campaign's prices, if any were given, and the model that predicts each customer's value."""

    economics: Economics | None = None
    model: SavedModel | None = None

    @property
    def column(self) -> str | None:
        """The value column that the customers' file must have, if no model predicts the value."""
        return self.economics.value_column if self.economics and not self.model else None

    def valued(self, scored: Scored) -> Scored:
        """The customers with their predicted values, if a model predicts them."""
        return self.model.as_values(scored) if self.model else scored


@dataclass(frozen=True)
class ListRequest:
    """The customers to rank, and the options of `churnsift score`."""

    source: Source | None
    records: RecordSources = (None, None, None)
    reading: dict[str, Any] = field(default_factory=dict)
    prices: Prices = field(default_factory=Prices)
    control_group: ControlGroup = field(default_factory=ControlGroup)
    carry: Sequence[str] = ()
    top: int | None = None
    keep_order: bool = False
    all_rows: bool = False
    not_left: bool = False

    def score(self, kind: type[Rows], model: Model, all_dates: bool) -> Rows:
        """Score the customers as this `kind` of rows, and read any value column too."""
        return score_table_or_records(
            kind, model, self.source, self.reading, self.records, self.prices.column, all_dates
        )

    @property
    def is_list(self) -> bool:
        """Whether only today's customers are wanted, and not every row."""
        return not self.all_rows and (not self.keep_order or self.top is not None or self.not_left)


class RankedList(NamedTuple):
    """A list of customers, with what is to be said about it."""

    scored: Predictions  # all the rows that were scored
    listing: pd.DataFrame
    notices: Sequence[Notice] = ()
    sections: Sequence[Section] = ()  # for a report on the model
