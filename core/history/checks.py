"""What is counted and reported about the records."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa

from churnsift.core.base.arrays import Flags
from churnsift.core.base.errors import TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted, listed
from churnsift.core.history.attributes import TREND
from churnsift.core.history.keys import Records
from churnsift.core.history.period import date, period_of


def _who(records: Records, count: int) -> Flags:
    present = np.zeros(count + 1, bool)
    present[records.people] = True
    return present[:-1]


def register_of(everything: Sequence[Records]) -> Records:
    """The file that says who the customers are."""
    return next((records for records in everything if records.left is not None), everything[0])


def orphans(everything: Sequence[Records], names: pa.Array) -> Iterator[Notice]:
    register = register_of(everything)
    logs = [records for records in everything if records.file.role == "events"]
    known = _who(register, len(names))
    for records in (own for own in everything if own is not register):
        file, present = records.file, _who(records, len(names))
        if not (strangers := present & ~known).any():
            continue
        if not (present & known).any():
            own, theirs = (listed(names.filter(v)[:2].to_pylist()) for v in (present, known))
            raise TableError(
                f"No customer of {file.file} ({own}) is in {register.file.file} ({theirs}). "
                "Choose columns that name customers in the same way.",
                "customer",
            )
        rows = int(np.append(strangers, False)[records.people].sum())
        fate = "They were not used."
        if register.left is None and records is logs[0]:
            fate = (
                "They have rows, with blanks for that file. If it lacks them because they have "
                "left, those blanks give the label away."
            )
        elif register.left is None:
            fate = f"They count only for customers of {logs[0].file.file}."
        noun = {"customers": "row", "snapshots": "snapshot", "events": "event"}[file.role]
        text = (
            f"{counted(rows, f'orphan {noun}')}, of {counted(int(strangers.sum()), 'customer')} "
            f"whom {register.file.file} lacks. {fate}"
        )
        yield file.notice("orphans", text)


def duplicates(records: Records) -> Iterator[Notice]:
    if records.file.role == "events":
        return
    people = records.people[records.usable].astype(np.int64)
    days = 0 if records.day is None else records.day[records.usable].astype(np.int64)
    keys, is_snapshot = pd.DataFrame({"who": people, "day": days}), records.file.role == "snapshots"
    if records.left is not None and records.day is not None and not is_snapshot:
        keys["left"] = records.left[records.usable]  # two subscriptions can start on one day
    copies = int(keys.duplicated().sum())
    if copies:
        what = counted(copies, "duplicate snapshot" if is_snapshot else "duplicate row")
        same = "customer" if records.day is None else "customer and date"
        text = f"{what}, with the {same} of another. The last in the file was used."
        yield records.file.notice("duplicate-records", text)
    if not is_snapshot and (more := len(people) - len(np.unique(people)) - copies):
        text = (
            f"{counted(more, 'row')} repeat a customer with other dates, and count as further "
            "subscriptions. Of those running, the latest to start gives the facts."
        )
        text += " A customer has left when none is running." * (records.left is not None)
        yield records.file.notice("subscriptions", text)


def split_logs(everything: Sequence[Records]) -> Iterator[Notice]:
    """One log that was exported in parts, or given twice."""
    logs = [(r.file, r.day) for r in everything if r.file.role == "events" and r.day is not None]
    for (one, days), (other, theirs) in combinations(logs, 2):
        if one.grid.names != other.grid.names:
            continue
        text = f"{one.file} and {other.file} are counted as different kinds of event, but have the "
        if np.array_equal(days, theirs, equal_nan=True):
            yield Notice("split-log", f"{text}same columns and dates. Remove a copy.")
        elif np.nanmax(days) <= np.nanmin(theirs) or np.nanmax(theirs) <= np.nanmin(days):
            text += "same columns, and one starts where the other ends. If they are one log, "
            yield Notice("split-log", f"{text}join them into one file.")


def leavings(everything: Sequence[Records], count: int) -> Iterator[Notice]:
    register = register_of(everything)
    if register.left is None:
        return
    file, (left, _) = register.file, register.ends(register.left, count)
    dated = [
        records.ends(records.day, count)[0] for records in everything if records.day is not None
    ]
    first = np.fmin.reduce(dated)
    if file.role == "customers" and register.day is not None:
        early = len(np.unique(register.people[(register.left < register.day) & register.usable]))
    else:
        early = int((left < first).sum())
    if early:
        start = f"'{file.date}'" if file.role == "customers" and file.date else "their first record"
        text = (
            f"'{file.left}' is before the start, {start}, for {counted(early, 'customer')}. "
            "Nobody has a row after leaving, so check those dates."
        )
        yield file.notice("left-before-start", text)
    if register.day is None:
        text = "No column was taken as the start, so customers have rows only from their first "
        text += "record in another file"
        if unseen := int((_who(register, count) & np.isnan(first)).sum()):
            text += f", and {unseen:,} have none"
        yield file.notice("no-start", f"{text}. If a column holds the start, name it.", "date")


def census(everything: Sequence[Records], count: int) -> str:
    register = register_of(everything)
    if register.left is None:
        register = next(records for records in everything if records.file.role == "events")
    text = f"{register.file.file} has {counted(int(_who(register, count).sum()), 'customer')}"
    if register.left is None:
        return f"{text}."
    return f"{text}, of whom {len(register.exits()):,} have a leaving date."


def short_logs(everything: Sequence[Records], day: int, longest: int) -> Iterator[Notice]:
    for records in everything:
        span = records.file.role == "events" and records.day is not None and period_of(records.day)
        if span and 0 <= day - span.first < 0.9 * longest:
            text = (
                f"Its records start on {date(span.first)}, so on {date(day)} no window looks back "
                f"more than {counted(day - span.first + 1, 'day')}."
            )
            yield records.file.notice("short-history", text)
        own = records.day if records.file.role == "snapshots" else None
        if own is not None and (count := len(pd.unique(own[own <= day]))) <= TREND:
            text = f"It has {counted(count, 'date')} up to {date(day)}, and a trend takes "
            yield records.file.notice("short-history", f"{text}{TREND + 1}. Export older ones too.")
