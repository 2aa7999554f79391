"""Whom to call, by uplift. Contacting a customer is expected to earn

    uplift · value − (share of the called who stay) · offer cost − contact cost

A customer is listed only if that and their uplift are above zero, and they are in no group that
calls drive away. Without prices, the uplift alone decides. If the trial does not show that the
offer keeps anybody, the list is empty.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from propcache import cached_property

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.campaign.campaign import ControlGroup, marked, with_columns
from churnsift.core.campaign.economics import Economics
from churnsift.core.metrics.base import Estimate, Z
from churnsift.core.schema.display import REAL, Names
from churnsift.core.targets.uplift.model import UpliftScores
from churnsift.core.targets.uplift.qini import SHARES

BARRED = "in a group that calls drive away"
USUAL_CONTROL = 0.1  # the share of a list that is held back, so that the next trial is there


@dataclass(frozen=True, eq=False)
class UpliftPlan:
    """Customers in the order of their expected profit, with those to call and those held back."""

    scored: UpliftScores
    economics: Economics | None
    control_group: ControlGroup
    may_call: Flags | None = None  # the current customers, if `scored` has other rows too
    longest: int | None = None  # the most rows of the list, with its control group

    @cached_property
    def merits(self) -> Floats:
        """Each customer's expected profit or, without prices, their uplift."""
        uplifts, prices = self.scored.uplifts, self.economics
        if prices is None:
            return uplifts
        cost = prices.contact_cost + (1 - self.scored.model.called_churn) * prices.offer_cost
        return uplifts * prices.values(self.scored) - cost

    @cached_property
    def is_worth_a_call(self) -> Flags:
        """The customers who would be listed if there were no capacity."""
        helps = (self.merits > 0) & (self.scored.uplifts > 0) & ~self.scored.driven_away
        helps &= self.scored.model.keeps_some
        return helps if self.may_call is None else helps & self.may_call

    @cached_property
    def ranking(self) -> Ints:
        """All rows: those worth a call first, and each part by its merit."""
        return np.lexsort((-self.merits, ~self.is_worth_a_call))

    @cached_property
    def groups(self) -> tuple[Ints, Ints]:
        """The rows to call and the control group, both in order."""
        worth = self.ranking[: self.is_worth_a_call.sum()][: self.longest]
        held = self.control_group.held_back(len(worth))
        capacity = self.economics.capacity if self.economics else None
        if capacity is not None and capacity < (~held).sum():
            return self.control_group.split(worth, capacity)
        return worth[~held], worth[held]

    def _error(self, worth: Floats) -> float:
        """The standard error of what the calls keep, if each customer counts with their `worth`.

        The trial knows the list's uplift about as well as that of an equal share of its own top
        rows. The Qini curve has that error for test rows, and it is scaled to the fitted rows.
        To that comes the luck of which customers respond.
        """
        (calls, controls), model = self.groups, self.scored.model
        share = max((len(calls) + len(controls)) / len(self.ranking), SHARES[1])
        errors = [point.error for point in model.test.by_uplift]
        on_test = float(np.interp(share, SHARES, errors)) / share
        of_trial = worth[calls].sum() * on_test * model.effect.error / (errors[-1] or 1.0)
        uplifts = self.scored.uplifts[calls]
        return math.sqrt(of_trial**2 + worth[calls] ** 2 @ (uplifts * (1 - uplifts)))

    def _forecast(self, each: Floats, worth: Floats) -> Estimate:
        value, error = float(each[self.groups[0]].sum()), self._error(worth)
        return Estimate(value, error, value - Z * error, value + Z * error)

    @property
    def kept(self) -> Estimate:
        """How many customers the calls are expected to keep, with a 95% interval."""
        return self._forecast(self.scored.uplifts, np.ones(len(self.ranking)))

    @property
    def profit(self) -> Estimate:
        """What the calls are expected to earn, with a 95% interval. There must be prices."""
        assert self.economics
        return self._forecast(self.merits, self.economics.values(self.scored))

    def listing(self, rows: Ints, carry: Sequence[str] = (), names: Names = REAL) -> pd.DataFrame:
        """These rows as a list, whose `rank` is the plan's and whose `call` says whom to call."""
        listing = self.scored.listing(rows, carry, names)
        listing["rank"] = np.argsort(self.ranking)[rows] + 1
        notes = listing["flags"].where(listing["flags"] == "", listing["flags"] + "; ") + BARRED
        listing["flags"] = listing["flags"].mask(self.scored.driven_away[rows], notes)
        if self.economics:
            with_columns(listing, self.economics.columns(self.scored, self.merits, rows))
        return marked(listing, rows, *self.groups)
