"""What a user can say about how a table is built."""

import datetime
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self, get_args

from pydantic import field_validator

from churnsift.core.base.options import Options, option
from churnsift.core.schema.recipe import Days

WINDOWS, SHORT_WINDOW = (30, 90, 365), 7
# What the records can show about their own meaning, under the name that turns it off.
Topic = Literal[
    "grace",
    "trials",
    "notice",
    "add-ons",
    "failures",
    "refunds",
    "invoices",
    "currencies",
    "time-zones",
    "months",
    "purged",
    "parts",
]
_A_DATE = "a date with the year first, such as 2025-06-30"
_DAYS = "a whole number of days from 1 to 36,500"


def _iso(value: Any) -> str:
    return str(datetime.date.fromisoformat(str(value).strip()[:10]))


def _several(value: Any) -> list[Any]:
    """A collection as a list, and a single value as a list of one."""
    return [value] if isinstance(value, str) or not hasattr(value, "__iter__") else list(value)


class BuildOptions(Options):
    """The options of a build. Each field is a flag of `churnsift build` and a Python keyword."""

    wanted: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("as_of", "until"), _A_DATE),
        **dict.fromkeys(("horizon", "window"), _DAYS),
        "grace": "a whole number of days from 0 to 36,500",
        "only": "a column and a value, as in status=paid",
        "as_is": f"one of {', '.join(get_args(Topic))}",
    }

    customer: tuple[str, ...] = option((), "The column that names customers, as each file has it.")
    date: tuple[str, ...] = option((), "The column that dates a record, as each file has it.")
    left: str | None = option(None, "The leaving date. Without it, churned means no more events.")
    horizon: int | None = option(None, "The days that the label looks ahead.", ge=1, le=36_500)
    as_of: tuple[str, ...] = option((), "A date to make rows for.")
    until: str | None = option(None, "The last date that the records cover.")
    month_end: bool = option(False, "Events dated the first describe that whole month.")
    grace: int | None = option(
        None, "A customer who is back within so many days has not left.", ge=0, le=36_500
    )
    only: tuple[str, ...] = option((), "COLUMN=VALUE: only such events are activity and spend.")
    as_is: tuple[Topic, ...] = option((), "A decision not to make, such as refunds or trials.")
    window: tuple[Days, ...] = option((), "Days to count events over. Default 30, 90 and 365.")
    keep: tuple[str, ...] = option((), "A column to use although it would be left out.")
    drop: tuple[str, ...] = option((), "A column to make no attributes of.")

    @field_validator("as_of", mode="before")
    @classmethod
    def _are_dates(cls, value: Any) -> list[str]:
        return [] if value is None else sorted(set(map(_iso, _several(value))))

    @field_validator("until", mode="before")
    @classmethod
    def _is_a_date(cls, value: Any) -> str | None:
        return None if value is None else _iso(value)

    @field_validator("window", mode="before")
    @classmethod
    def _are_several(cls, value: Any) -> list[Any]:
        return [] if value is None else _several(value)

    @field_validator("only", mode="before")
    @classmethod
    def _are_conditions(cls, value: Any) -> list[str]:
        if isinstance(value, Mapping):
            value = [f"{name}={v}" for name, values in value.items() for v in _several(values)]
        conditions = [] if value is None else list(map(str, _several(value)))
        if not all("=" in text.strip("= ") for text in conditions):
            raise ValueError
        return conditions

    @property
    def only_values(self) -> dict[str, list[str]]:
        """The values that `only` allows, by column."""
        allowed: dict[str, list[str]] = {}
        for name, _, value in (text.partition("=") for text in self.only):
            allowed.setdefault(name.strip(), []).append(value.strip())
        return allowed

    def toggling(self, topic: Topic) -> Self:
        """A copy in which the decisions on `topic` are switched: off if they were on, else on."""
        return self.replace(as_is=sorted({*self.as_is} ^ {topic}))

    @property
    def windows(self) -> tuple[int, ...]:
        """The look-back windows in days, shortest first: those given, or else the defaults."""
        is_short = (self.horizon or WINDOWS[0]) < WINDOWS[0]
        return tuple(sorted({*self.window})) or ((SHORT_WINDOW, *WINDOWS) if is_short else WINDOWS)
