"""What a user can say about how a table is built."""

import datetime
from typing import Any, ClassVar

from pydantic import field_validator

from churnsift.core.base.options import Options, option
from churnsift.core.data.recipe import Days

WINDOWS, SHORT_WINDOW = (30, 90, 365), 7
_A_DATE = "a date with the year first, such as 2025-06-30"
_DAYS = "a whole number of days from 1 to 36,500"


def _iso(value: Any) -> str:
    return str(datetime.date.fromisoformat(str(value).strip()[:10]))


def _several(value: Any) -> list[Any]:
    return [value] if isinstance(value, str) or not hasattr(value, "__iter__") else list(value)


class BuildOptions(Options):
    wanted: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("as_of", "until"), _A_DATE),
        **dict.fromkeys(("horizon", "window"), _DAYS),
    }

    customer: tuple[str, ...] = option((), "The column that names customers, as each file has it.")
    date: tuple[str, ...] = option((), "The column that dates a record, as each file has it.")
    left: str | None = option(None, "The leaving date. Without it, churned means no more events.")
    horizon: int | None = option(None, "The days that the label looks ahead.", ge=1, le=36_500)
    as_of: tuple[str, ...] = option((), "A date to make rows for.")
    until: str | None = option(None, "The last date that the records cover.")
    month_end: bool = option(False, "Records dated the first describe that whole month.")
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

    @property
    def windows(self) -> tuple[int, ...]:
        is_short = (self.horizon or WINDOWS[0]) < WINDOWS[0]
        return tuple(sorted({*self.window})) or (SHORT_WINDOW,) * is_short + WINDOWS
