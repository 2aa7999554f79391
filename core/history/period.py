"""The days that the records cover, and the as-of dates among them."""

import datetime
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.errors import TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted, shown
from churnsift.core.data.forward import FIRST_OF_MONTH, are_firsts
from churnsift.core.history.days import day_of
from churnsift.core.history.files import ROLES
from churnsift.core.history.keys import Records
from churnsift.core.history.options import BuildOptions

SNAPSHOTS = 160  # three years of weeks
STRAY_GAP, STRAY_SHARE, FEWEST_STRAYS, FEWEST_DATES = 92, 0.005, 3, 50
WEEK, MONTH, COMPARED = 7, 31, 60  # days


class Period(NamedTuple):
    first: int
    last: int
    seen: int  # the last day of the records that attributes are made of, which may be earlier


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
    last = int(late.min(initial=days[-1]))
    return Period(int(early.max(initial=days[0])), last, last)


def _dating(everything: Sequence[Records], *roles: str) -> list[Floats]:
    return [r.day for r in everything if r.day is not None and r.file.role in roles]


def _goes_on_leaving(register: Records, others: Period, last: int) -> bool:
    """Whether customers leave after the other records' end much as they did before it. If far
    fewer do, those gave notice ahead. If far more, those dates are where contracts end."""
    span, exits = min(last - others.last, COMPARED), register.exits()
    if span <= WEEK or others.last - span < others.first:  # too little to compare
        return True
    before, after = np.histogram(exits, others.last + 0.5 + np.array([-span, 0, span]))[0]
    is_chance = abs(after - before) <= 2.5 * np.sqrt(after + before)
    return bool(is_chance or 0.6 * before <= after <= 1.6 * before)


def _end(everything: Sequence[Records], whole: Period, notices: list[Notice]) -> int:
    register = next((records for records in everything if records.left is not None), None)
    others = period_of(*_dating(everything, *ROLES))
    if not register or register.left is None or not others:
        return whole.last
    if _goes_on_leaving(register, others, whole.last):
        return whole.last
    later = int((register.left > others.last).sum())
    text = (
        f"'{register.file.left}' has {counted(later, 'date')} after {date(others.last)}, where the "
        "other records end. They look like notice given ahead or the ends of contracts, so later "
        "outcomes count as unknown. If leavings are complete up to a later day, give that day."
    )
    notices.append(register.file.notice("future-dates", text, "until"))
    return others.last


def _stops_early(records: Records, last: int) -> Iterator[Notice]:
    """By more than any of its own recent pauses."""
    own = _dating([records], "snapshots", "events")
    if not own or not (span := period_of(*own)):
        return
    days = _counts(own)[0]
    pauses = np.diff(days[days <= span.last])[-FEWEST_DATES:]
    if last - span.last > min(pauses.max() if len(pauses) else MONTH, 3 * MONTH) + WEEK:
        text = (
            f"Its records end on {date(span.last)}, and others run to {date(last)}, so its newest "
            "attributes are out of date. Export it again, or say when the records end."
        )
        yield records.file.notice("short-file", text, "until")


def covered(everything: Sequence[Records], options: BuildOptions, notices: list[Notice]) -> Period:
    """It starts with the logs and snapshots, before which there is nothing to look back on."""
    regular, starts = _dating(everything, "snapshots", "events"), _dating(everything, "customers")
    leavings = [r.left for r in everything if r.left is not None]
    # Where silence is the label, another file's later dates say nothing of it.
    telling = [*regular, *starts, *leavings] if leavings else _dating(everything, "events")[:1]
    opening, whole = period_of(*(regular if leavings else telling) or starts), period_of(*telling)
    if opening is None or whole is None:
        raise TableError("Every record is dated in the future. Check the column of dates.", "date")
    last = day_of(options.until) if options.until else _end(everything, whole, notices)
    for records in everything:
        file = records.file
        for name, own in ((file.date, records.day), (file.left, records.left)):
            if own is None:
                continue
            if future := int((own > today()).sum()):
                text = f"'{name}' has {counted(future, 'date')} in the future, up to "
                text += f"{date(np.nanmax(own))}. Nothing is counted before its day has come."
                notices.append(file.notice("future-dates", text))
            strays = int(((own > whole.last + STRAY_GAP) & (own <= today())).sum())
            if strays and not options.until:
                text = f"'{name}' has {counted(strays, 'date')} long after {date(last)}, where the "
                notices.append(file.notice("future-dates", f"{text}records seem to end.", "until"))
        notices += _stops_early(records, last)
    seen = period_of(*regular) if regular and not options.until else None
    return Period(opening.first, last, min(seen.last, last) if seen else last)


def month_ends(period: Period) -> list[int]:
    first, last = np.array(period[:2]).astype("M8[D]").astype("M8[M]")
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
    if len(days) > 1 and are_firsts(days.astype(float)):
        notices.append(FIRST_OF_MONTH)
    return days[counts >= counts.max(initial=0) / 100].tolist()  # one odd date is no snapshot
