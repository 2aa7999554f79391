"""The days that the records cover, and the as-of dates among them."""

import datetime
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.errors import TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted, shown
from churnsift.core.data.repeats import SNAPSHOTS
from churnsift.core.history.days import day_of
from churnsift.core.history.keys import Records
from churnsift.core.history.options import BuildOptions

STRAY_GAP, STRAY_SHARE, FEWEST_STRAYS, FEWEST_DATES = 92, 0.005, 3, 50
MONTH = 31


class Period(NamedTuple):
    first: int
    last: int


def date(day: float) -> str:
    return shown(day, "date")


def today() -> int:
    """Tomorrow here may be today where the records were made."""
    return day_of(str(datetime.date.today())) + 1


def _counts(columns: Sequence[Floats]) -> tuple[Ints, Ints]:
    """The distinct days up to today, with their counts."""
    days = np.concatenate([own[own <= today()].astype(np.int64) for own in columns])
    lowest = days.min(initial=today())
    counts = np.bincount(days - lowest)
    return np.flatnonzero(counts) + lowest, counts[counts > 0]


def period_of(*columns: Floats) -> Period | None:
    """One mistyped year must not move either end."""
    days, counts = _counts(columns)
    if not len(days):
        return None
    before, total = np.cumsum(counts)[:-1], counts.sum()
    few = max(FEWEST_STRAYS, STRAY_SHARE * total) * (total >= FEWEST_DATES)
    gaps = np.diff(days) > STRAY_GAP
    early, late = days[1:][gaps & (before <= few)], days[:-1][gaps & (total - before <= few)]
    return Period(int(early.max(initial=days[0])), int(late.min(initial=days[-1])))


def _dating(everything: Sequence[Records], *roles: str) -> list[Floats]:
    return [r.day for r in everything if r.day is not None and r.file.role in roles]


def covered(everything: Sequence[Records], options: BuildOptions, notices: list[Notice]) -> Period:
    """It starts with the logs and snapshots, before which there is nothing to look back on."""
    regular, starts = _dating(everything, "snapshots", "events"), _dating(everything, "customers")
    leavings = [r.left for r in everything if r.left is not None]
    # Where silence is the label, another file's later dates say nothing of it.
    telling = [*regular, *starts, *leavings] if leavings else _dating(everything, "events")[:1]
    opening, whole = period_of(*(regular if leavings else telling) or starts), period_of(*telling)
    if opening is None or whole is None:
        raise TableError("Every record is dated in the future. Check the column of dates.", "date")
    last = day_of(options.until) if options.until else whole.last
    for records in everything:
        file = records.file
        for name, own in ((file.date, records.day), (file.left, records.left)):
            if own is None:
                continue
            if future := int((own > today()).sum()):
                text = f"'{name}' has {counted(future, 'date')} in the future, up to "
                text += f"{date(np.nanmax(own))}. Nothing is counted before its day has come."
                notices.append(file.notice("future-dates", text))
            strays = int(((own > last + STRAY_GAP) & (own <= today())).sum())
            if strays and not options.until:
                text = f"'{name}' has {counted(strays, 'date')} long after {date(last)}, where the "
                notices.append(file.notice("future-dates", f"{text}records seem to end.", "until"))
        span = period_of(*_dating([records], "snapshots", "events") or [np.empty(0)])
        if span and span.last < last - 2 * MONTH:
            text = (
                f"Its records end on {date(span.last)}, and the others on {date(last)}. If the "
                "export is older, or the later dates are notice given ahead, say when they end."
            )
            notices.append(file.notice("short-file", text, "until"))
    return Period(opening.first, last)


def month_ends(period: Period) -> list[int]:
    first, last = np.array(period).astype("M8[D]").astype("M8[M]")
    ends = (np.arange(first, last + 1) + 1).astype("M8[D]").astype(int) - 1
    return ends[ends <= period.last].tolist() or [period.last]


def snapshot_days(
    everything: Sequence[Records], period: Period, notices: list[Notice]
) -> list[int]:
    """None if they are not taken of everybody on the same few days."""
    if not (own := _dating(everything, "snapshots")):
        return []
    days, counts = _counts(own)
    inside = (days >= period.first) & (days <= period.last)
    days, counts = days[inside], counts[inside]
    if len(days) > SNAPSHOTS:
        text = f"The snapshots have {len(days):,} dates, so the as-of dates are month ends."
        notices.append(Notice("as-of", text, "as_of"))
        return []
    dates = days.astype("M8[D]")
    if len(days) > 1 and (dates == dates.astype("M8[M]")).all():
        text = (
            "The snapshots are dated the first of the month. If each describes the month that "
            "follows, it holds the future: date them at the month's end instead."
        )
        notices.append(Notice("first-of-month", text))
    return days[counts >= counts.max(initial=0) / 100].tolist()  # one odd date is no snapshot
