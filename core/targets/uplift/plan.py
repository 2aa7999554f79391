"""Whom to call, by uplift. Contacting a customer is expected to earn

    uplift · value − (share of the called who stay) · offer cost − contact cost

A customer is listed only if that and their uplift are above zero, and they are in no group that
calls drive away. Without prices, the uplift alone decides. If the trial does not show that the
offer keeps anybody, the list is empty.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from propcache import cached_property

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.campaign.campaign import ControlGroup
from churnsift.core.campaign.economics import Economics
from churnsift.core.schema.display import REAL, Names
from churnsift.core.schema.names import matching
from churnsift.core.table.treatment import CALL, CALLED, HELD_BACK, NOT_LISTED
from churnsift.core.targets.uplift.model import UpliftScores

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

    def listing(self, rows: Ints, carry: Sequence[str] = (), names: Names = REAL) -> pd.DataFrame:
        """These rows as a list, whose `rank` is the plan's and whose `call` says whom to call."""
        listing = self.scored.listing(rows, carry, names)
        listing["rank"] = np.argsort(self.ranking)[rows] + 1
        marks = np.select([np.isin(rows, g) for g in self.groups], [CALLED, HELD_BACK], NOT_LISTED)
        notes = listing["flags"].where(listing["flags"] == "", listing["flags"] + "; ") + BARRED
        listing["flags"] = listing["flags"].mask(self.scored.driven_away[rows], notes)
        added: dict[str, np.ndarray] = {}
        if self.economics:
            name = self.economics.value_column
            if name and not matching(name, self.scored.columns):  # predicted, so not in the file
                added["predicted_value"] = self.scored.frame[name].to_numpy()[rows]
            added["expected_profit"] = self.merits[rows]
        for heading, values in (added | {CALL: marks}).items():
            listing.insert(listing.columns.get_loc("reason_1"), heading, values)
        return listing
