"""Files from which the customers who left were deleted. Being in such a file tells who stayed."""

from collections.abc import Sequence

import numpy as np

from churnsift.core.base.arrays import Flags
from churnsift.core.base.wording import percent
from churnsift.core.history.checks import register_of
from churnsift.core.history.decisions import Findings
from churnsift.core.history.keys import Records
from churnsift.core.history.period import Calendar

SETTLED = 62  # days: a customer who was there for less may have no record by chance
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
    everything: Sequence[Records], count: int, calendar: Calendar, last: int, findings: Findings
) -> list[Records]:
    """The files that are to be left out for it. `last` is the records' last day."""
    register = register_of(everything)
    links = {records.file.link.part for records in everything if records.file.link}
    others = [r for r in everything if r is not register and r.file.name not in links]
    if not others:
        return []
    days = np.full(len(register.people), -np.inf) if register.day is None else register.day
    starts, ends = register.ends(days, count)
    if register.left is None:
        has_left = ends <= last - (findings.options.horizon or 0)
    else:
        has_left = (ends := register.exits(count)) <= last
    found = []
    for records in others:
        span = calendar.span_of(everything.index(records))
        judged = register.has(count)
        if span and records.file.role != "customers":  # who was a customer while it was kept
            until = np.where(has_left, np.fmin(ends, span.last), span.last)
            judged &= until - np.fmax(starts, span.first) >= SETTLED
        else:
            judged &= starts <= last - SETTLED
        leavers, stayers = (records.has(count)[judged & own] for own in (has_left, ~has_left))
        if _lacks_leavers(records, leavers, stayers):
            text = (
                f"{records.file.file} has {percent(stayers.mean())} of those who stayed and "
                f"{percent(leavers.mean())} of those who left, so being in it gives the outcome "
                "away. It was left out. Export it with former customers too."
            )
            found += [records] * findings.decide("purged", text)
    return found
