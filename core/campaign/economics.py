"""A campaign's prices. Contacting a customer whose churn probability is p is expected to earn

    p · save rate · (value − offer cost) − (1 − p) · offer cost − contact cost

The offer is taken by the churners whom it saves, and by all who would have stayed anyway.

The *capacity* is the most customers that can be contacted. An *example* is a price that the user
has not entered, so that it still has its default value. Reports say which prices are examples.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.errors import OptionError
from churnsift.core.model.scoring.customer_scores import CustomerScores
from churnsift.core.schema.names import find_column, matching

PRICES = ("value", "contact_cost", "offer_cost", "save_rate")


@dataclass(frozen=True)
class Economics:
    """A campaign's prices, save rate and capacity, and the profit that they give a contact."""

    value: float  # of keeping a customer or, with `value_column`, what to multiply that by
    contact_cost: float = 0.0
    offer_cost: float = 0.0
    save_rate: float = 0.3  # the share of contacted churners who stay
    capacity: int | None = None  # the most customers that can be contacted
    value_column: str | None = None
    examples: frozenset[str] = frozenset()  # the PRICES that the user has not set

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
        """The economics from the user's options, ignoring those that are None.

        If all are None there is no campaign, and None is returned.
        """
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
        return cls(**{"value": 1.0, **values}, examples=frozenset(PRICES[1:]) - values.keys())

    @property
    def example_prices(self) -> list[str]:
        """The names of the prices in use that are still examples. With a value column, an example
        value is not in use."""
        unused = "value" if self.value_column else None
        return [name for name in PRICES if name in self.examples and name != unused]

    @property
    def example_amounts(self) -> list[str]:
        """The `example_prices` without the save rate, for where that is measured."""
        return [name for name in self.example_prices if name != "save_rate"]

    def with_price(self, name: str, amount: float | None) -> "Economics":
        """A copy with the price or the capacity `name` set to the `amount` that the user entered.

        That price then no longer counts as an example.
        """
        is_multiplier = name == "value" and self.value_column
        changes: dict[str, Any] = {name: amount}
        examples = self.examples if is_multiplier else self.examples - {name}
        return replace(self, **changes, examples=examples)

    def on(self, frame: pd.DataFrame) -> "Economics":
        """A copy with the value column as `frame` spells it. Raises unless it holds numbers."""
        if self.value_column is None:
            return self
        name = find_column(self.value_column, list(frame.columns), "value_column")
        if frame[name].dtype.kind != "f" or frame[name].isna().all():
            raise OptionError(f"'{name}' holds no numbers. Choose another column for the value.")
        return replace(self, value_column=name)

    def values(self, scored: CustomerScores) -> Floats:
        """What keeping each of these customers is worth. A blank counts as the column's median."""
        if (name := self.on(scored.frame).value_column) is None:
            return np.full(len(scored.frame), float(self.value))
        column = scored.amounts(name).where(np.isfinite)
        return column.fillna(column.median()).fillna(0.0).to_numpy() * self.value

    def columns(self, scored: CustomerScores, profits: Floats, rows: Ints) -> dict[str, Any]:
        """What prices add to a list of these rows: any predicted value, and the profit."""
        name, columns = self.value_column, {"expected_profit": profits[rows]}
        if name and not matching(name, scored.columns):  # predicted, so not in the file
            return {"predicted_value": scored.frame[name].to_numpy()[rows], **columns}
        return columns

    def lacks_leaver_values(self, scored: CustomerScores) -> bool:
        """Whether the value column was emptied or set to zero as customers left."""
        name, stayed = self.on(scored.frame).value_column, scored.known & ~scored.left
        if name is None or not (scored.left.any() and stayed.any()):
            return False
        has_value = (scored.amounts(name) > 0).to_numpy()
        return bool(has_value[scored.left].mean() < 0.25 * has_value[stayed].mean())

    def profits(self, risks: Floats, values: Floats | float) -> Floats:
        """The expected profit of contacting each customer. A known outcome is a risk of 0 or 1."""
        saved = risks * self.save_rate * (values - self.offer_cost)
        return saved - (1 - risks) * self.offer_cost - self.contact_cost

    def churner_premium(self, values: Floats | float) -> Floats | float:
        """How much more a contact earns from a churner than from somebody who would have stayed."""
        return self.save_rate * (values - self.offer_cost) + self.offer_cost

    @property
    def break_even(self) -> float | None:
        """The risk above which a contact pays. None with a value column, or if no risk pays."""
        gain, cost = float(self.churner_premium(self.value)), self.offer_cost + self.contact_cost
        return None if self.value_column or gain <= cost else cost / gain
