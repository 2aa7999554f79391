"""Whom to call, and what that is worth.

The plan contacts those whose expected profit is positive, so no outcome is needed to make it. The
sum of those profits is a forecast only where outcomes are not yet known. Over customers known to
have stayed, it would count the model's false alarms as gains, so the plan is back-tested instead.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from propcache import cached_property

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.errors import OptionError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted
from churnsift.core.campaign.back_test import BackTest, BackTestResult, population_weights
from churnsift.core.campaign.economics import Economics
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.schema.display import REAL, Names
from churnsift.core.table.treatment import CALL, CALLED, HELD_BACK, NOT_LISTED

CURVE_POINTS = 200


def with_columns(listing: pd.DataFrame, columns: dict[str, Any]) -> pd.DataFrame:
    """Insert these columns into a list, before its reasons, and return it."""
    for name, values in columns.items():
        listing.insert(listing.columns.get_loc("reason_1"), name, values)
    return listing


def marked(listing: pd.DataFrame, rows: Ints, calls: Ints, controls: Ints) -> pd.DataFrame:
    """The list of these `rows` with its `call` column, by which it can be measured later."""
    groups = [np.isin(rows, calls), np.isin(rows, controls)]
    return with_columns(listing, {CALL: np.select(groups, [CALLED, HELD_BACK], NOT_LISTED)})


@dataclass(frozen=True)
class ControlGroup:
    """The share of a list that is held back at random, as a control group."""

    share: float = 0.0
    seed: int = 0
    is_unset: bool = False  # the user gave no share, so a kind of list may take its own

    def __post_init__(self) -> None:
        if not 0 <= self.share <= 0.5:
            raise OptionError(
                f"The control group cannot be {self.share:g}. Give a share from 0 to 0.5, such as "
                "0.1 for 10%.",
                "control",
            )

    def held_back(self, size: int) -> Flags:
        """Which places of a list of `size` are controls. One is drawn at random from each stretch
        of the list, so that both groups are alike in risk wherever the list is cut."""
        held = np.zeros(size, bool)
        if self.share:
            ends = np.floor(np.arange(math.ceil(size * self.share) + 1) / self.share + 1e-9)
            draws = np.random.default_rng(self.seed % 2**63).random(len(ends) - 1)
            places = ends[:-1] + np.floor(draws * np.diff(ends))
            held[places[places < size].astype(np.int64)] = True
        return held

    def split(self, ranking: Ints, count: int) -> tuple[Ints, Ints]:
        """Split the top of `ranking` into `count` rows to contact, and the controls among them."""
        held = self.held_back(len(ranking))
        places = np.flatnonzero(~held)[:count]
        end = places[-1] + 1 if len(places) else 0
        return ranking[places], ranking[:end][held[:end]]


@dataclass(frozen=True, eq=False)
class Ranking:
    """Customers in the order of their expected profit."""

    scored: RiskScores
    economics: Economics
    control_group: ControlGroup = ControlGroup()

    @cached_property
    def values(self) -> Floats:
        """What keeping each customer is worth."""
        return self.economics.values(self.scored)

    @cached_property
    def profits(self) -> Floats:
        """The expected profit of contacting each customer."""
        return self.economics.profits(self.scored.probabilities, self.values)

    @cached_property
    def ranking(self) -> Ints:
        """All rows, the most profitable first. With one value for all, that is the riskiest."""
        by_risk = self.scored.order
        if self.economics.value_column is None:
            return by_risk
        return by_risk[np.argsort(-self.profits[by_risk], kind="stable")]

    @cached_property
    def order(self) -> Ints:
        """The rows to contact, in order: the ranking without the control group."""
        return self.control_group.split(self.ranking, len(self.ranking))[0]

    def controls(self, count: int) -> Ints:
        """The rows of the control group that goes with a list of `count`."""
        return self.control_group.split(self.ranking, count)[1]

    @cached_property
    def totals(self) -> Floats:
        """The expected profit of contacting the first 0, 1, 2… customers."""
        return np.append(0.0, np.cumsum(self.profits[self.order]))

    @property
    def most(self) -> int:
        """The longest that the list may be: all of `order`, or `Economics.capacity` if less."""
        capacity = self.economics.capacity
        return int(min(len(self.order), math.inf if capacity is None else capacity))

    @property
    def worth_a_call(self) -> int:
        """How many customers it pays to contact, whatever the capacity and the control group."""
        return int((self.profits > 0).sum())

    def churners(self, count: int) -> float:
        """How many of the first `count` are expected to churn if nothing is done."""
        return float(self.scored.probabilities[self.order[:count]].sum())

    @property
    def best(self) -> int:
        """The length of the list with the highest expected profit. It may be 0."""
        return int(np.argmax(self.totals[: self.most + 1]))

    def listing(self, rows: Ints, carry: Sequence[str] = (), names: Names = REAL) -> pd.DataFrame:
        """These rows as a call list, with their expected profit and any predicted value."""
        listing = self.scored.listing(rows, carry, names)
        return with_columns(listing, self.economics.columns(self.scored, self.profits, rows))


@dataclass(frozen=True, eq=False)
class CampaignPlan(Ranking):
    """The call list of a file's remaining customers, and its profit.

    Two numbers measure a list. `count` is its length: it holds only customers who have not left.
    `contacts` is the number of calls that its profit is for. In a forecast the two are equal. A
    back-test replays the campaign from before anyone left, so its contacts also include the leavers
    who rank above the list's cut-off.
    """

    everyone: RiskScores = field(kw_only=True)

    @classmethod
    def of(
        cls, everyone: RiskScores, economics: Economics, control_group: ControlGroup | None = None
    ) -> Self:
        """The plan for those of `everyone` who have not left."""
        return cls(
            everyone.remaining, economics, control_group or ControlGroup(), everyone=everyone
        )

    @cached_property
    def _whole_table(self) -> tuple[Ranking, Floats]:
        """The ranking of today's customers, leavers included, and the weighted number of contacts
        among its first 0, 1, 2… rows. If some outcomes are known, rows without one weigh 0."""
        today = self.everyone.today
        weights = np.zeros(len(today.frame))
        if self.everyone.has_outcomes:
            weights[today.known] = population_weights(self.everyone.decided)
        elif len(weights):
            weights[:] = population_weights(today)
        table = Ranking(today, self.economics)
        return table, np.append(
            0.0, (weights[table.ranking] * (1 - self.control_group.share)).cumsum()
        )

    @property
    def customers(self) -> float:
        """How many customers the table stands for, leavers and the control group included."""
        return float(self._whole_table[1][-1] / (1 - self.control_group.share))

    @cached_property
    def _contacts_by_count(self) -> Floats:
        """An array that converts a list's `count`, as the index, to the back-test's `contacts`.

        An entry is the weighted number of contacts, leavers included, down to the list's last
        customer in the whole table's ranking. The best list gets everyone whose expected profit is
        positive.

        No entry exceeds `Economics.capacity`. If that limit cuts the best list's contacts, shorter
        lists are cut in proportion: one of half the length gets at most half of the capacity.
        """
        (table, depths), best, capacity = self._whole_table, self.best, self.economics.capacity
        rows = table.scored.frame.index[table.ranking]
        places = rows.get_indexer(self.scored.frame.index[self.order])
        by_count = np.append(0.0, depths[places + 1])
        by_count[best] = profitable = depths[(table.profits > 0).sum()]
        if capacity is not None:
            if profitable > capacity and best:
                by_count[:best] = np.minimum(by_count[:best], capacity * np.arange(best) / best)
            by_count = np.minimum(by_count, capacity)
        return np.maximum.accumulate(by_count)

    @cached_property
    def back_test(self) -> BackTest | None:
        """The campaign replayed on held-out rows, or None if the file has none that are usable."""
        return BackTest.of(self.everyone, self.economics, float(self._whole_table[1][-1]))

    def tested(self, count: int) -> BackTestResult | None:
        """The back-test's result at the cut-off of a list of `count`, within the capacity. None
        without a back-test."""
        test = self.back_test
        return test.result(round(self._contacts_by_count[count])) if test else None

    @property
    def basis(self) -> Literal["back-test", "forecast"] | None:
        """Where the profit comes from. None if no figure for it could be trusted."""
        if self.everyone.has_outcomes:
            return "back-test" if self.back_test else None
        return "forecast" if self.scored.model.test.scores.has_signal else None

    @property
    def _profit_back_test(self) -> BackTest | None:
        """The back-test if the profit comes from it. A forecast may have one only as evidence."""
        return self.back_test if self.basis == "back-test" else None

    def contacts(self, count: int) -> int:
        """The number of contacts that the profit of a list of `count` refers to."""
        return round(self._contacts_by_count[count]) if self._profit_back_test else count

    @property
    def possible_contacts(self) -> int:
        """The number of contacts if everyone outside the control group were contacted."""
        return round(test.customers) if (test := self._profit_back_test) else len(self.order)

    def profit_at(self, contacts: Ints) -> Floats:
        """The back-tested or forecast profit of each of these numbers of contacts."""
        return test.profits(contacts) if (test := self._profit_back_test) else self.totals[contacts]

    def curve(self) -> pd.DataFrame:
        """The profit curve, as a table with the columns `contacted` and `profit`.

        A back-test adds `at_random`, the profit of as many random contacts, and `listed`, the
        length of the call list at that cut-off.
        """
        end, capacity = self.possible_contacts, self.economics.capacity
        marks = [self.contacts(self.best), end if capacity is None else min(capacity, end)]
        contacts = np.union1d(np.linspace(0, end, CURVE_POINTS + 1).astype(int), marks)
        curve = pd.DataFrame({"contacted": contacts, "profit": self.profit_at(contacts)})
        if test := self._profit_back_test:
            listed = (np.searchsorted(self._contacts_by_count, contacts + 0.5) - 1).clip(0)
            curve["at_random"] = contacts * test.mean_profit
            curve["listed"] = np.where(contacts == marks[0], self.best, listed)
        return curve

    def forecast_for_unlabelled(self, count: int) -> tuple[int, float]:
        """How many of the first `count` have no recorded outcome, and their expected profit."""
        rows = self.order[:count]
        rows = rows[~self.scored.known[rows]]
        return len(rows), float(self.profits[rows].sum())

    @property
    def notices(self) -> list[Notice]:
        """Caveats about the customers' values and weights."""
        name = self.economics.on(self.scored.frame).value_column
        notices = [*self.scored.value_notices]
        if name is not None and (blanks := int(self.everyone.today.amounts(name).isna().sum())):
            text = f"'{name}' has {counted(blanks, 'blank')}, valued at its median."
            notices.append(Notice("blanks", text))
        if self.scored.weights is not None and self.basis == "forecast":
            text = "These rows are a weighted sample. Each counts as one contact in the totals."
            notices.append(Notice("weights", text))
        return notices
