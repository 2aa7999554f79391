"""Leavers and their value, in total and by segment: counted where outcomes are known, and forecast
where they are open."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from propcache import cached_property

from churnsift.core.base.arrays import Floats
from churnsift.core.base.wording import counted, money, percent
from churnsift.core.campaign.economics import Economics
from churnsift.core.model.base import within_horizon
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.monitoring.review import SegmentedColumn
from churnsift.core.report.text.campaign import valuation
from churnsift.core.schema.display import Names
from churnsift.core.table.values.numeric import FEWEST_ROWS

MOST_SEGMENTS = 12


@dataclass(frozen=True, eq=False)
class Losses:
    """The leavers among a file's customers and, given prices, the revenue that goes with them."""

    everyone: RiskScores
    prices: Economics | None
    names: Names

    @cached_property
    def economics(self) -> Economics | None:
        """The prices, if any. None too if the value column was emptied as customers left."""
        return None if self.prices and self.prices.lacks_leaver_values(self.rows) else self.prices

    @property
    def is_forecast(self) -> bool:
        """Whether the figures are expected ones, because the outcomes are open."""
        return not self.everyone.has_outcomes

    @property
    def rows(self) -> RiskScores:
        """The customers that the figures are of."""
        return self.everyone.remaining if self.is_forecast else self.everyone.decided

    @property
    def is_sound(self) -> bool:
        """Whether there is anything to say. A model without a signal forecasts nothing."""
        can_tell = self.everyone.model.test.scores.has_signal or not self.is_forecast
        return can_tell and len(self.rows.frame) > 0

    @cached_property
    def _amounts(self) -> dict[str, Floats]:
        """What each row adds to each total."""
        rows = self.rows
        weights = rows.customer_weights
        leavers = weights * (rows.probabilities if self.is_forecast else rows.left)
        amounts = {"customers": weights, "leavers": leavers}
        if self.economics:
            amounts["revenue"] = leavers * self.economics.values(rows)
        return amounts

    @property
    def _is_example(self) -> bool:
        return bool(self.economics and "value" in self.economics.example_prices)

    @property
    def heading(self) -> str:
        """The title of the section on these losses."""
        return "What is at risk" if self.is_forecast else "What was lost"

    @property
    def titles(self) -> dict[str, str]:
        """The column titles for `leavers`, their `rate` and their `revenue`."""
        words = ("Expected leavers", "Average risk", "Revenue at risk")
        leavers, rate, revenue = words if self.is_forecast else ("Leavers", "Churn", "Revenue lost")
        if self._is_example:
            revenue += ", at an example value"
        return {"leavers": leavers, "rate": rate, "revenue": revenue}

    @property
    def sentence(self) -> str:
        """The totals in a sentence."""
        totals = {name: float(amounts.sum()) for name, amounts in self._amounts.items()}
        when, worth = within_horizon(self.rows.model.origin.horizon), ""
        if self.economics:
            worth = f", with {money(totals['revenue'])} of revenue"
            worth += " at risk" if self.is_forecast else " lost"
            worth += " at an example value" if self._is_example else ""
        who = f"{totals['leavers']:,.0f} of {counted(round(totals['customers']), 'customer')}"
        if self.is_forecast:
            return f"On the values in the file, about {who} are expected to leave{when}{worth}."
        return f"{who} left{when}{worth}."

    @property
    def remark(self) -> str:
        """Caveats to the `sentence`: sampling, weights, the value, and open outcomes."""
        remaining, model, remarks = self.everyone.remaining, self.rows.model, []
        if self.everyone.is_model_table and model.calibration.base_rate:
            remarks.append("They are a sample, so the totals are not those of all customers.")
        elif self.rows.weights is not None:
            remarks.append("Each row counts by its weight.")
        if self.economics:
            remarks.append(valuation(self.economics, self.names))
        waiting = remaining.probabilities[~remaining.known]
        if not self.is_forecast and len(waiting) and model.test.scores.has_signal:
            remarks.append(
                f"Of the {len(waiting):,} with no outcome yet, about {waiting.sum():,.0f} are "
                "expected to leave."
            )
        return " ".join(filter(None, remarks))

    def table(self, segments: SegmentedColumn) -> pd.DataFrame:
        """Each `segment`'s `customers`, `leavers` and, with prices, `revenue`. The segments are
        those of `rows`."""
        bins, sums = segments.bins, {"rows": None, **self._amounts}
        table = pd.DataFrame(
            {k: np.bincount(segments.codes, v, bins.size) for k, v in sums.items()}
        )
        is_few = table["rows"] < FEWEST_ROWS  # such a segment's row would describe its customers
        table, rest = table[~is_few], table[is_few & (table["rows"] > 0)]
        table.insert(0, "segment", [bins.label([k], self.names) for k in table.index])
        if bins.kind == "category":
            table = table.sort_values(table.columns[-1], ascending=False, kind="stable")
        if len(table) + len(rest) > MOST_SEGMENTS:
            rest = pd.concat([rest, table[MOST_SEGMENTS - 1 :].drop(columns="segment")])
            table = table[: MOST_SEGMENTS - 1]
        if len(rest):
            others = {"segment": counted(len(rest), "other"), **{k: rest[k].sum() for k in sums}}
            table = pd.concat([table, pd.DataFrame([others])])
        return table.drop(columns="rows").reset_index(drop=True)

    def for_reading(self, table: pd.DataFrame, column: str) -> pd.DataFrame:
        """A result of `table` as text, with a row of totals. `column` heads the segments."""
        total = pd.DataFrame([["All", *table.iloc[:, 1:].sum()]], columns=table.columns)
        table, titles = pd.concat([table, total]), self.titles
        shown = {
            # The space keeps it apart from a column named Customers.
            f"{column} ": table["segment"],
            "Customers": table["customers"].map("{:,.0f}".format),
            titles["leavers"]: table["leavers"].map("{:,.0f}".format),
            titles["rate"]: (table["leavers"] / table["customers"].clip(1e-12)).map(percent),
        }
        if "revenue" in table:
            shown[titles["revenue"]] = table["revenue"].map(money)
        return pd.DataFrame({name: values.tolist() for name, values in shown.items()})
