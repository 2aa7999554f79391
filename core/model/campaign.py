"""Whom to call. Contacting a customer whose churn probability is p is expected to earn

    p · save rate · (value − offer cost) − (1 − p) · offer cost − contact cost

The offer is taken by the churners whom it saves, and by all who would have stayed anyway. The best
campaign contacts those for whom this is positive, so no outcome is needed to find it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from propcache import cached_property

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.errors import OptionError
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.wording import counted, money
from churnsift.core.data.display import REAL, Names
from churnsift.core.data.names import find_column, matching
from churnsift.core.model.scored import Scored

CURVE_POINTS = 200


@dataclass(frozen=True)
class Economics:
    value: float  # of keeping a customer or, with `value_column`, what to multiply that by
    contact_cost: float = 0.0
    offer_cost: float = 0.0
    save_rate: float = 0.3  # the share of contacted churners who stay
    capacity: int | None = None
    value_column: str | None = None

    def __post_init__(self) -> None:
        for name in ("value", "contact_cost", "offer_cost", "capacity"):
            if (amount := getattr(self, name)) is not None and not 0 <= amount <= 1e15:
                raise OptionError(
                    f"The {name.replace('_', ' ')} cannot be {amount:g}. Give a number from 0 to "
                    "1e15."
                )
        if not 0 <= self.save_rate <= 1:
            raise OptionError(
                f"The save rate cannot be {self.save_rate:g}. Give a share from 0 to 1, such as "
                "0.3 for 30%."
            )

    @classmethod
    def given(cls, **values: Any) -> "Economics | None":
        """From options that may be None. With none of them, there is no campaign."""
        if not (values := {name: value for name, value in values.items() if value is not None}):
            return None
        if "value" not in values and "value_column" not in values:
            raise OptionError(
                "A campaign needs the value of keeping a customer. Give one, or ask for just the "
                "riskiest customers.",
                "value",
                "value_column",
                "top",
            )
        return cls(**{"value": 1.0, **values})

    def on(self, frame: pd.DataFrame) -> "Economics":
        """With the value column as this table spells it."""
        if self.value_column is None:
            return self
        name = find_column(self.value_column, list(frame.columns), "value_column")
        if frame[name].dtype.kind != "f" or frame[name].isna().all():
            raise OptionError(f"'{name}' holds no numbers. Choose another column for the value.")
        return replace(self, value_column=name)

    def profits(self, risks: Floats, values: Floats | float) -> Floats:
        saved = risks * self.save_rate * (values - self.offer_cost)
        return saved - (1 - risks) * self.offer_cost - self.contact_cost

    @property
    def break_even(self) -> float | None:
        """The risk above which a contact pays, when every customer has the same value."""
        gain = self.save_rate * (self.value - self.offer_cost) + self.offer_cost
        cost = self.offer_cost + self.contact_cost
        return None if self.value_column or gain <= cost else cost / gain


@dataclass(frozen=True)
class Trial:
    """The share of a list that is held back at random, as a control group."""

    share: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.share <= 0.5:
            raise OptionError(
                f"The control group cannot be {self.share:g}. Give a share from 0 to 0.5, such as "
                "0.1 for 10%.",
                "control",
            )

    def held_back(self, size: int) -> Flags:
        """One place at random in each stretch of the list, so that both groups are alike in risk
        wherever the list is cut."""
        held = np.zeros(size, bool)
        if self.share:
            ends = np.floor(np.arange(math.ceil(size * self.share) + 1) / self.share + 1e-9)
            draws = np.random.default_rng(self.seed % 2**63).random(len(ends) - 1)
            places = ends[:-1] + np.floor(draws * np.diff(ends))
            held[places[places < size].astype(np.int64)] = True
        return held

    def parts(self, ranking: Ints, count: int) -> tuple[Ints, Ints]:
        """The first `count` to contact, and those who are held back from among them."""
        held = self.held_back(len(ranking))
        places = np.flatnonzero(~held)[:count]
        end = places[-1] + 1 if len(places) else 0
        return ranking[places], ranking[:end][held[:end]]


class Rehearsal(NamedTuple):
    rows: int
    contacts: int
    churners: int
    expected: float  # churners


@dataclass(frozen=True, eq=False)
class Plan:
    scored: Scored
    economics: Economics
    trial: Trial = Trial()

    @cached_property
    def values(self) -> Floats:
        """A blank in the value column counts as its median."""
        frame, name = self.scored.frame, self.economics.on(self.scored.frame).value_column
        if name is None:
            return np.full(len(frame), float(self.economics.value))
        column = self.scored.amounts(name).where(np.isfinite)
        return column.fillna(column.median()).fillna(0.0).to_numpy() * self.economics.value

    @cached_property
    def profits(self) -> Floats:
        return self.economics.profits(self.scored.probabilities, self.values)

    @cached_property
    def ranking(self) -> Ints:
        """The most profitable contact first. With one value for all, that is the riskiest."""
        by_risk = self.scored.order
        if self.economics.value_column is None:
            return by_risk
        return by_risk[np.argsort(-self.profits[by_risk], kind="stable")]

    @cached_property
    def order(self) -> Ints:
        """The ranking without the control group."""
        return self.trial.parts(self.ranking, len(self.ranking))[0]

    def controls(self, count: int) -> Ints:
        return self.trial.parts(self.ranking, count)[1]

    @cached_property
    def totals(self) -> Floats:
        """The expected profit of contacting the first 0, 1, 2… customers."""
        return np.append(0.0, np.cumsum(self.profits[self.order]))

    @property
    def most(self) -> int:
        capacity = self.economics.capacity
        return int(min(len(self.order), math.inf if capacity is None else capacity))

    @property
    def best(self) -> int:
        """How many to contact. It may be nobody."""
        return int(np.argmax(self.totals[: self.most + 1]))

    def curve(self) -> pd.DataFrame:
        """The expected `profit` by the number `contacted`."""
        steps = np.linspace(0, len(self.order), CURVE_POINTS + 1).astype(int)
        counts = np.union1d(steps, [self.best, self.most])
        return pd.DataFrame({"contacted": counts, "profit": self.totals[counts]})

    def churners(self, count: int) -> float:
        """How many of the first `count` are expected to churn if nothing is done."""
        return float(self.scored.probabilities[self.order[:count]].sum())

    def rehearsal(self, everyone: Scored, count: int) -> Rehearsal | None:
        """The same cut-off among all of today's rows with an outcome, as if nobody had yet left."""
        everyone = everyone.newest
        is_sample = everyone.weights is not None or everyone.model.calibration.base_rate
        if not count or is_sample or everyone.outcomes is None or not everyone.left.any():
            return None
        before, known = Plan(everyone, self.economics), everyone.outcomes[1]
        rows = known & (before.profits >= self.profits[self.order[count - 1]])
        left = everyone.left[rows]
        expected = float(everyone.probabilities[rows].sum())
        return Rehearsal(int(known.sum()), len(left), int(left.sum()), expected)

    def sentence(self, count: int) -> str:
        if not len(self.ranking):
            return "Contact nobody: every customer in the file has left."
        if count == 0 and self.best == 0:
            why = "the capacity is 0" if self.most == 0 else "no contact is expected to pay"
            return f"Contact nobody: {why}."
        total = self.totals[count]
        return (
            f"Contact {count:,} of {counted(len(self.ranking), 'customer')}, for an expected "
            f"{'loss' if total < 0 else 'profit'} of {money(abs(total))}."
        )

    @property
    def notices(self) -> list[Notice]:
        name, notices = (
            self.economics.on(self.scored.frame).value_column,
            [*self.scored.value_notices],
        )
        if name is not None and (blanks := int(self.scored.amounts(name).isna().sum())):
            text = f"'{name}' has {counted(blanks, 'blank')}, valued at its median."
            notices.append(Notice("blanks", text))
        if self.scored.weights is not None:
            text = "These rows are a weighted sample. Each counts as one contact in the totals."
            notices.append(Notice("weights", text))
        return notices

    def listing(self, rows: Ints, carry: Sequence[str] = (), names: Names = REAL) -> pd.DataFrame:
        listing = self.scored.listing(rows, carry, names)
        place, name = listing.columns.get_loc("reason_1"), self.economics.value_column
        listing.insert(place, "expected_profit", self.profits[rows])
        if name and not matching(name, self.scored.columns):  # a model's, which no file has
            listing.insert(place, "predicted_value", self.scored.frame[name].to_numpy()[rows])
        return listing


def ranked_list(
    scored: Scored,
    economics: Economics | None,
    trial: Trial,
    top: int | None,
    keep_order: bool,
    carry: Sequence[str],
    callable_rows: Scored | None = None,
) -> tuple[pd.DataFrame, list[Notice]]:
    """The first `top` by profit, each marked as a call or not; without economics, by risk. Calls
    are chosen among `callable_rows`, which are all of them by default."""

    def ranked(rows: Scored) -> tuple[Plan | None, Ints]:
        plan = Plan(rows, economics, trial) if economics else None
        return plan, plan.ranking if plan else rows.order

    plan, order = ranked(scored)
    rows = np.sort(order[:top]) if keep_order else order[:top]
    listing, notices = (plan or scored).listing(rows, carry), list[Notice]()
    if callable_rows:
        rows = callable_rows.frame.index.get_indexer(scored.frame.index[rows])
        scored, (plan, order) = callable_rows, ranked(callable_rows)
    calls, controls = trial.parts(order, plan.best if plan else len(order))
    if plan or trial.share:
        marks = np.select([np.isin(rows, calls), np.isin(rows, controls)], ["yes", "control"], "no")
        listing.insert(listing.columns.get_loc("reason_1"), "call", marks)
    if trial.share:
        held = counted(int(np.isin(rows, controls).sum()), "customer")
        text = f"The control group has {held}, drawn with seed {trial.seed}. Do not contact them."
        notices.append(Notice("control", text))
    if plan:
        notices += plan.notices
        if gone := int(scored.left[calls].sum()):
            text = (
                f"A rehearsal, since {gone:,} of these have already left: "
                f"{plan.sentence(plan.best)}"
            )
            notices.append(Notice("rehearsal", text, Option("not_left", True)))
        else:
            notices.append(Notice("campaign", plan.sentence(plan.best)))
    return listing, notices
