"""Files from which the customers who left were deleted. Being in such a file tells who stayed."""

from collections.abc import Sequence

import numpy as np

from churnsift.core.base.arrays import Flags
from churnsift.core.base.wording import percent
from churnsift.core.records.decisions import Findings
from churnsift.core.records.keys import Records, register_of
from churnsift.core.records.period import Calendar, date
from churnsift.core.records.sql.calendar import MONTH

SETTLED = 62  # days: a customer who was there for less may have no record by chance
EXPECTED = 20  # leavers, before their absence is evidence
SURE = 3.0  # standard errors


def _lacks_leavers(records: Records, leavers: Flags, stayers: Flags) -> bool:
    """The flags say whether the file has each. Leavers can also have fewer events for honest
    reasons, so a log must lack nearly all of them."""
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


def purged(
    everything: Sequence[Records], calendar: Calendar, last: int, findings: Findings
) -> list[Records]:
    """The files that are to be left out for it. `last` is the records' last day."""
    register = register_of(everything)
    links = {records.file.link.part for records in everything if records.file.link}
    others = [
        r for r in everything if r not in (register, register.members) and r.file.name not in links
    ]
    if not others:
        return []
    days = np.full(len(register.people), -np.inf) if register.day is None else register.day
    starts, ends = register.ends(days)
    if register.left is None:
        has_left = ends <= last - (findings.options.horizon or 0)
    else:
        has_left = (ends := register.exits()) <= last
    found = []
    for records in others:
        span = calendar.span_of(everything.index(records))
        judged = register.has()
        if span and records.file.role != "customers":  # who was a customer while it was kept
            until = np.where(has_left, np.fmin(ends, span.last), span.last)
            judged &= until - np.fmax(starts, span.first) >= SETTLED
        else:
            judged &= starts <= last - SETTLED
        present, gone = records.has(), np.flatnonzero(judged & has_left)
        leavers, stayers = present[gone[np.argsort(ends[gone])]], present[judged & ~has_left]
        # A rule of retention deletes only those who left long ago.
        earliest = leavers[: len(leavers) // 3]
        if _lacks_leavers(records, leavers, stayers) or _lacks_leavers(records, earliest, stayers):
            text = (
                f"{records.file.filename} has {percent(stayers.mean())} of those who stayed and "
                f"{percent(leavers.mean())} of those who left, so being in it gives the outcome "
                "away. It was left out. Export it with former customers too."
            )
            if findings.decide("purged", text):
                found.append(records)
    return found


def days_with_leavers(
    days: list[int], register: Records, last: int, findings: Findings
) -> list[int]:
    """The as-of dates, without any from before the file of leaving dates has its first leaver, if
    many should have left by then. Such an export holds only those who were still there later."""
    if register.left is None or register.day is None:
        return days
    starts, exits = register.ends(register.day)[0], register.exits()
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
        f"Nobody in {register.file.filename} leaves before {date(first)}, though many would have. "
        f"Earlier leavers seem to be missing, so the table starts on {date(later[0])}."
    )
    return later if findings.decide("purged", text) else days
