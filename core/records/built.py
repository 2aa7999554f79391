"""A table that was built from dated records, with what was found in them."""

from dataclasses import dataclass, field

import pandas as pd
from propcache import cached_property

from churnsift.core.base.notices import Notice, Wording, worded
from churnsift.core.base.wording import counted
from churnsift.core.records.decisions import Decision
from churnsift.core.records.options import Topic
from churnsift.core.records.period import Period
from churnsift.core.schema.recipe import AS_OF, CHURNED, Recipe


@dataclass(frozen=True, eq=False)
class BuiltTable:
    """A built table, with its recipe, the period of its records, and what the user is told."""

    frame: pd.DataFrame
    recipe: Recipe
    period: Period
    notices: tuple[Notice, ...]
    decisions: tuple[Decision, ...]
    # The churn rate if a decision were the other way; None if there would be no outcomes.
    other_rates: dict[Topic, float | None] = field(default_factory=dict)

    def labelled(self, wording: Wording) -> pd.DataFrame:
        """A copy of the frame with the recipe and the notices in `attrs`, so that they travel with
        it. `wording` spells the notices' remedies."""
        frame = self.frame.copy(deep=False)
        recipe = self.recipe.model_dump(mode="json")
        frame.attrs = {"recipe": recipe, "notices": worded(self.notices, wording)}
        frame.attrs["codes"] = [notice.code for notice in self.notices]
        return frame

    @cached_property
    def by_date(self) -> pd.DataFrame:
        """A row for each `as_of`: `customers`, `churners`, and `rate`, blank if not yet known."""
        labels = self.frame[CHURNED].astype(float).groupby(self.frame[AS_OF])
        columns = {"customers": labels.size(), "churners": labels.sum(), "rate": labels.mean()}
        return pd.DataFrame(columns).reset_index()

    @property
    def newest(self) -> str:
        """The newest as-of date, in ISO format."""
        return f"{self.by_date[AS_OF].iloc[-1]:%Y-%m-%d}"

    @property
    def rate(self) -> float | None:
        """The share who churned, of the rows whose outcome is known."""
        return None if pd.isna(rate := self.frame[CHURNED].mean()) else float(rate)

    @property
    def definition(self) -> str:
        """A sentence that says what counts as churn."""
        if part := next((part for part in self.recipe.parts if part.left), None):
            dates = [f"notice in '{other.notice}'" for other in self.recipe.parts if other.notice]
            dates.append(f"a leaving date in '{part.left}', in {part.name},")
            return f"Churned means {' or '.join(dates)} within the horizon."
        log = next(part.name for part in self.recipe.parts if part.role == "events")
        return f"Churned means no event in {log} within the horizon."

    @cached_property
    def sentence(self) -> str:
        """A summary: the numbers of customers, dates and attributes, and the churn rate."""
        customers = counted(self.frame[self.recipe.identifier].nunique(), "customer")
        text = f"{customers} at {counted(len(self.by_date), 'date')}"
        text += f", with {counted(self.frame.shape[1] - 3, 'attribute')}."
        if (rate := self.rate) is None:
            return f"{text} No outcome is known yet."
        return f"{text} On average {rate:.1%} left within {counted(self.recipe.horizon, 'day')}."
