"""Files from which the customers who left were deleted. Being in such a file tells who stayed."""

from collections.abc import Sequence

import numpy as np

from churnsift.core.base.arrays import Flags
from churnsift.core.base.wording import percent
from churnsift.core.records.decisions import BuildNotes
from churnsift.core.records.keys import Records, find_label_source
from churnsift.core.records.period import Calendar, date
from churnsift.core.records.sql.calendar import MONTH

SETTLED = 62  # days: a customer who was there for less may have no record by chance
EXPECTED = 20  # leavers, before their absence is evidence
SURE = 3.0  # standard errors


def _lacks_leavers(records: Records, leavers: Flags, stayers: Flags) -> bool:
    """Whether a far smaller share of the leavers than of the stayers is in the file `records`.

    `leavers` and `stayers` say, for each such customer, whether the file has them. Leavers may
    simply be less active, so a log must lack nearly all of them.
    """
    if min(len(leavers), len(stayers)) < 10:
        return False
    of_leavers, of_stayers = leavers.mean(), stayers.mean()
    both = np.concatenate([leavers, stayers]).mean()
    error = np.sqrt(both * (1 - both) * (1 / len(leavers) + 1 / len(stayers)))
    if of_stayers - of_leavers < max(0.1, SURE * error):
        return False
    if records.file.role == "events":
        return bool(of_stayers >= 0.5 and of_leavers < of_stayers / 5)
    return records.day is None or bool(of_stayers >= 0.9)


def purged_files(
    all_records: Sequence[Records], calendar: Calendar, last: int, notes: BuildNotes
) -> list[Records]:
    """The files to leave out because leavers were deleted. `last` is the records' last day."""
    label_source = find_label_source(all_records)
    links = {records.file.link.part for records in all_records if records.file.link}
    needed = label_source, label_source.members
    others = [r for r in all_records if r not in needed and r.file.name not in links]
    if not others:
        return []
    days = label_source.day
    if days is None:
        days = np.full(len(label_source.customers), -np.inf)
    starts, ends = label_source.extremes(days)
    if label_source.left is None:
        has_left = ends <= last - (notes.options.horizon or 0)
    else:
        has_left = (ends := label_source.leaving_days()) <= last
    left_out = []
    for records in others:
        span = calendar.span_of(all_records.index(records))
        eligible = label_source.has_customer()
        if span and records.file.role != "customers":  # who was a customer while it was kept
            until = np.where(has_left, np.fmin(ends, span.last), span.last)
            eligible &= until - np.fmax(starts, span.first) >= SETTLED
        else:
            eligible &= starts <= last - SETTLED
        present, gone = records.has_customer(), np.flatnonzero(eligible & has_left)
        leavers, stayers = present[gone[np.argsort(ends[gone])]], present[eligible & ~has_left]
        # A rule of retention deletes only those who left long ago.
        earliest = leavers[: len(leavers) // 3]
        if _lacks_leavers(records, leavers, stayers) or _lacks_leavers(records, earliest, stayers):
            text = (
                f"{records.file.filename} has {percent(stayers.mean())} of those who stayed and "
                f"{percent(leavers.mean())} of those who left, so being in it gives the outcome "
                "away. It was left out. Export it with former customers too."
            )
            if notes.decide("purged", text):
                left_out.append(records)
    return left_out


def days_with_leavers(
    days: list[int], label_source: Records, last: int, notes: BuildNotes
) -> list[int]:
    """The as-of dates `days`, without the early ones whose leavers seem to have been deleted.

    If nobody leaves for a long time at the start, although many would have at the later churn rate,
    the export holds only the customers who survived that time. The dates more than a month before
    the first leaving are then dropped. `last` is the records' last day.
    """
    if label_source.left is None or label_source.day is None:
        return days
    starts, exits = label_source.extremes(label_source.day)[0], label_source.leaving_days()
    if not (has_left := exits <= last).any():
        return days
    starts = starts + np.nanquantile((exits - starts)[has_left], 0.02)  # after any minimum term
    first, stops = float(exits[has_left].min()), np.where(has_left, exits, last)

    def exposure(low: float, high: float) -> float:
        return float(np.nansum((np.minimum(stops, high) - np.maximum(starts, low)).clip(0)))

    rate = has_left.sum() / max(exposure(first, last), 1)
    later = [day for day in days if day >= first - MONTH]
    if not later or rate * exposure(days[0], first - MONTH) < EXPECTED:
        return days
    text = (
        f"Nobody in {label_source.file.filename} leaves before {date(first)}, though many would "
        f"have. Earlier leavers seem to be missing, so the table starts on {date(later[0])}."
    )
    return later if notes.decide("purged", text) else days
