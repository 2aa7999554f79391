"""Customer facts that add up a log to the day of the export, such as `total_spent`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from propcache import cached_property

from churnsift.core.base.arrays import Floats
from churnsift.core.records.evidence.columns import SAMPLE, Columns
from churnsift.core.records.evidence.refunds import amount_columns
from churnsift.core.records.keys import Records, first_days

FEWEST_CUSTOMERS = 30


@dataclass
class Totals:
    """Each customer's number of events, and the sums of their amounts, in every log."""

    logs: Sequence[Columns]
    customers: int  # how many there are in all
    middle: int  # a day in the middle of the records
    everything: Sequence[Records]

    def _totals_of(self, log: Columns, starts: Floats) -> Iterator[pd.DataFrame]:
        """By customer: the `whole` total, and three measures that an honest fact may follow."""
        records = log.records
        assert records.day is not None
        first, last = records.ends(records.day, self.customers)

        def total(values: np.ndarray) -> pd.Series:
            return pd.Series(np.bincount(records.people + 1, values, self.customers + 1)[1:])

        count = total(records.usable)
        amounts = (np.nan_to_num(log.numbers(name)) for name in amount_columns(log))
        for values in (np.ones(len(records.people)), *amounts):
            whole, early = (
                total(values * records.usable),
                total(values * (records.day <= self.middle)),
            )
            mean = whole / count
            rates = {"an event": mean, "a day": (whole - mean) / np.fmax(last - first, 1)}
            totals = pd.DataFrame({"whole": whole, "early": early, **rates})
            yield totals[early > 0]
            # A log of recent months holds all the records only of those who joined since.
            yield totals[(early > 0) & (starts >= np.nanmin(first))]

    @cached_property
    def _totals(self) -> list[pd.DataFrame]:
        starts = first_days(self.everything, self.customers)
        return [totals for log in self.logs for totals in self._totals_of(log, starts)]

    def include(self, facts: Columns, name: str) -> bool:
        """Whether the column ranks customers as the total of a whole log does, and far better than
        as its first half or its rate. A fee or a number of seats goes with the rate."""
        values = facts.values[name][:SAMPLE].groupby(facts.records.people[:SAMPLE]).max()
        for totals in self._totals:
            both = totals.join(values.rename("fact"), how="inner").dropna()
            if len(both) >= FEWEST_CUSTOMERS:
                unexplained = 1 - both.corr("spearman")["fact"].drop("fact")
                if unexplained.pop("whole") < min(0.1, unexplained.min() / 3):
                    return True
        return False
