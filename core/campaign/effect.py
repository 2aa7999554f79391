"""What a campaign changed, measured against its control group.

With p₁ the churn of the n treated and p₀ that of the control group,

    effect = p₀ − p₁        save rate = 1 − p₁ / p₀        customers saved = n · effect

Each group's churn has Wilson's interval. They are combined by Newcombe's method for the effect, and
by its counterpart for ratios (Donner and Zou), so that both intervals include 0 or neither does.
"""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np
from propcache import cached_property

from churnsift.core.base.arrays import Flags
from churnsift.core.base.errors import OptionError, TableError
from churnsift.core.base.weighted import effective_size_for, or_ones, pick
from churnsift.core.campaign.balance import Balance, compare_groups
from churnsift.core.campaign.economics import Economics
from churnsift.core.campaign.sample_size import GroupSizes, sizes_to_show
from churnsift.core.campaign.trial import Trial
from churnsift.core.metrics.base import Estimate, Z, share
from churnsift.core.metrics.regression import mean_of
from churnsift.core.schema.names import matching

# A trial that shows nothing is sized for the save rate that it saw, but within these limits.
LEAST_SAVE_RATE, HOPED_SAVE_RATE = 0.1, 0.3
IMPLAUSIBLE = 0.9  # a surely higher save rate comes from a column recorded after the outcome
Verdict = Literal["worked", "harmed", "no effect", "too small", "not random"]


class Group(NamedTuple):
    """The treated or the control group, as far as their outcomes are known."""

    rows: int
    customers: float  # that the rows stand for, if they are a weighted sample
    churn: Estimate


class Earnings(NamedTuple):
    """What a campaign cost and earned."""

    spend: float  # on the contacts, and on the offers of those who stayed
    profit: Estimate  # the value of the customers saved, less the spend
    on_spend: Estimate | None  # the profit as a share of the spend, unless nothing was spent


def _group(trial: Trial, rows: Flags) -> Group:
    left, weights = trial.left[rows], or_ones(pick(trial.weights, rows), int(rows.sum()))
    customers = float(weights.sum())
    size = effective_size_for(left.astype(float), weights, pick(trial.clusters, rows))
    churn = share(float(weights[left].sum()), customers, customers**2 / size)
    return Group(len(left), customers, churn)


def _scaled(estimate: Estimate, factor: float, shift: float = 0.0) -> Estimate:
    """The estimate times a factor of 0 or more, plus a shift."""
    value, low, high = (factor * x + shift for x in (estimate.value, estimate.low, estimate.high))
    return Estimate(value, factor * estimate.error, low, high)


def _difference(a: Estimate, b: Estimate) -> Estimate:
    """a − b, for independent estimates."""
    value = a.value - b.value
    low = value - math.hypot(a.value - a.low, b.high - b.value)
    high = value + math.hypot(a.high - a.value, b.value - b.low)
    return Estimate(value, math.hypot(a.error, b.error), low, high)


def _least_ratio(a: Estimate, b: Estimate) -> float:
    """The low end of the interval of a / b: the ratio r at which that of a − r·b starts at 0."""
    if not a.value:
        return 0.0
    of_a, of_b = a.low * (2 * a.value - a.low), b.high * (2 * b.value - b.high)
    product = a.value * b.value
    return of_a / (product + math.sqrt(max(product**2 - of_a * of_b, 0.0)))


@dataclass(frozen=True, eq=False)
class Measurement:
    """A trial's result. Unless its groups `are_comparable`, no effect may be read from it."""

    trial: Trial
    treated: Group
    control: Group
    balance: Balance

    @classmethod
    def of(cls, trial: Trial) -> Self:
        """Count both groups, and compare them. Raises a TableError if outcomes are lacking."""
        parts = trial.known & trial.treated, trial.known & ~trial.treated
        if not all(rows.any() for rows in parts):
            who = "of the control group" if parts[0].any() else "who got the offer"
            raise TableError(f"Nobody {who} has an outcome in '{trial.label}'. Add their outcomes.")
        if not trial.left[trial.known].any():
            raise TableError(
                f"Going by '{trial.label}', nobody in either group has left. Give a file from "
                "after the campaign, which includes those who have left since."
            )
        treated, control = (_group(trial, rows) for rows in parts)
        groups = trial.groups
        if not groups.is_declared and treated.churn.high < (1 - IMPLAUSIBLE) * control.churn.value:
            raise TableError(
                f"Hardly anybody with '{groups.treated_values[0]}' under '{groups.column}' left, "
                "so that column seems to say who took an offer and stayed. Name one that says who "
                "was meant to get it, reached or not.",
                "treatment",
            )
        return cls(trial, treated, control, compare_groups(trial))

    @property
    def are_comparable(self) -> bool:
        """Whether the groups differ by no more than chance, apart from the offer's effects."""
        return not (self.balance.before or self.balance.unknown)

    @cached_property
    def effect(self) -> Estimate:
        """The control group's churn less that of the treated."""
        return _difference(self.control.churn, self.treated.churn)

    @property
    def saved(self) -> Estimate:
        """How many of the treated stayed because of the offer."""
        return _scaled(self.effect, self.treated.customers)

    @cached_property
    def save_rate(self) -> Estimate | None:
        """The share of would-be leavers whom the offer kept. None if no control has left."""
        treated, control = self.treated.churn, self.control.churn
        if not control.value:
            return None
        low, high = 1 - 1 / _least_ratio(control, treated), 1 - _least_ratio(treated, control)
        return Estimate(1 - treated.value / control.value, (high - low) / (2 * Z), low, high)

    @property
    def aim(self) -> float:
        """The save rate that a larger trial should be able to show."""
        seen = self.save_rate.value if self.save_rate else HOPED_SAVE_RATE
        return min(max(math.floor(100 * seen) / 100, LEAST_SAVE_RATE), HOPED_SAVE_RATE)

    @property
    def needed(self) -> GroupSizes:
        """The sizes of groups that would show a save rate of `aim`."""
        both = self.trial.known
        churn = np.average(self.trial.left[both], weights=pick(self.trial.weights, both))
        # A small control group says little of the churn without an offer, so both groups count.
        treated_share = self.treated.rows / both.sum()
        without = min(float(churn / (1 - self.aim * treated_share)), 1.0)
        return sizes_to_show(self.aim, without, self.treated.rows)

    @property
    def verdict(self) -> Verdict:
        """What the trial shows. It has "no effect" only if it was large enough to show one."""
        if not self.are_comparable:
            return "not random"
        if self.effect.low > 0 or self.effect.high < 0:
            return "worked" if self.effect.low > 0 else "harmed"
        may_work = self.save_rate is None or self.save_rate.high >= LEAST_SAVE_RATE
        is_small = (
            self.needed.control > self.control.rows or self.needed.treated > self.treated.rows
        )
        return "too small" if may_work and is_small else "no effect"

    def _value_saved(self, column: str) -> Estimate:
        """The value that left with each control, less that which left with each of the treated."""
        trial = self.trial
        cells = trial.column(column)
        if cells is None or cells.dtype.kind != "f" or cells.isna().all():
            raise OptionError(
                f"The campaign's files have no column '{column}' with numbers. Add it, or give one "
                "value for all customers.",
                "value_column",
            )
        if matching(column, trial.by_line):
            raise OptionError(
                f"'{column}' differs between the rows of one customer. Give one row for each, with "
                "their whole value, or one value for all customers.",
                "value_column",
            )
        has_value, left = (cells > 0).to_numpy(), trial.known & trial.left
        if has_value[left].mean() < 0.5 * has_value[trial.known].mean():
            raise OptionError(
                f"'{column}' is empty or 0 for those who have left. Use what they were worth "
                "before, or one value for all customers.",
                "value_column",
            )
        cells = cells.where(np.isfinite)
        lost = cells.fillna(cells.median()).to_numpy() * left
        parts = trial.known & ~trial.treated, trial.known & trial.treated
        w = or_ones(trial.weights, len(lost))
        return _difference(
            *(mean_of(lost[rows], w[rows], 1.0, pick(trial.clusters, rows)) for rows in parts)
        )

    def earnings(self, economics: Economics) -> Earnings:
        """The spend and the profit at these prices. The assumed save rate plays no part."""
        customers, stayed = self.treated.customers, 1 - self.treated.churn.value
        spend = customers * (economics.contact_cost + stayed * economics.offer_cost)
        column = economics.value_column
        gain = self._value_saved(column) if column else self.effect
        profit = _scaled(gain, customers * economics.value, -spend)
        return Earnings(spend, profit, _scaled(profit, 1 / spend) if spend else None)
