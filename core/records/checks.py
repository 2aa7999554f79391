"""What is counted and reported about the records."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from churnsift.core.base.errors import OptionError, TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted, in_words, listed
from churnsift.core.records.files import RecordFile
from churnsift.core.records.keys import Records, first_days, register_of
from churnsift.core.records.options import BuildOptions
from churnsift.core.records.period import date
from churnsift.core.records.placing import absent, wanted
from churnsift.core.records.sql.calendar import MONTH
from churnsift.core.schema.recipe import Part, Recipe

FEWEST_EVENTS = 50


def check_files(files: Sequence[RecordFile], options: BuildOptions, like: Recipe | None) -> None:
    """Refuse files and options that cannot make a table, before any record is read."""
    if like and (parts := absent(like, files)):
        raise OptionError(f"The recipe also needs {wanted(parts)}.", *{p.role for p in parts})
    if not like and options.horizon is None:
        raise OptionError("Say how many days ahead churn is to be predicted.", "horizon")
    for name in options.only_values:
        if not any(file.role == "events" and file.find(name) for file in files):
            raise OptionError(f"No log of events has a column '{name}'. Check its name.", "only")
    for file in files:
        if file.customer is None:
            raise OptionError(
                f"{file.filename}: say which column names the customers. If each row is a customer, "
                "with the date of their last activity, nothing needs building: load the file as a "
                "table, and give the inactive days that count as churn.",
                "customer",
            )
        if file.date is None and file.role != "customers":
            raise OptionError(f"{file.filename}: say which column dates the records.", "date")
        if len(keys := [*filter(None, [file.customer, file.date, file.left])]) > len({*keys}):
            text = "the customer, the date and the leaving date need a column each."
            raise OptionError(f"{file.filename}: {text}", "customer", "date", "left")
    if not any(file.left or file.role == "events" for file in files):
        raise OptionError(
            "Nothing says who churned. Name the column of leaving dates, or add a log of events, "
            "in which churned means no more events.",
            "left",
            "events",
        )
    if not any(file.date for file in files):
        raise OptionError("No record has a date. Name the column of starting dates.", "date")


def orphans(everything: Sequence[Records], names: pa.Array) -> Iterator[Notice]:
    activity = register_of(everything)
    register = everything[0] if activity.left is None else activity
    known = register.has()
    for records in everything:
        file, present = records.file, records.has()
        if not (strangers := present & ~known).any():
            continue
        if not (present & known).any():
            own, theirs = (listed(names.filter(v)[:2].to_pylist()) for v in (present, known))
            raise TableError(
                f"No customer of {file.filename} ({own}) is in {register.file.filename} ({theirs}). "
                "Choose columns that name customers in the same way.",
                "customer",
            )
        rows = int(np.append(strangers, False)[records.people].sum())
        fate = "They were not used."
        if records is activity:
            fate = "They have rows, with blanks for that file."
        elif register.left is None:
            fate = f"They count only for customers of {activity.file.filename}."
        noun = {"customers": "row", "snapshots": "snapshot", "events": "event"}[file.role]
        text = (
            f"{counted(rows, f'orphan {noun}')}, of {counted(int(strangers.sum()), 'customer')} "
            f"whom {register.file.filename} lacks. {fate}"
        )
        yield file.notice("orphans", text)


def check_customers_return(log: Records) -> None:
    """If the column names orders, everybody would seem to leave."""
    rows = int(np.count_nonzero(log.people >= 0))
    if rows >= FEWEST_EVENTS and log.has().sum() > 0.99 * rows:
        raise OptionError(
            f"{log.file.filename}: nearly every row has its own '{log.file.customer}', so nobody would "
            "ever come back. Say which column names the customers.",
            "customer",
        )


def duplicates(records: Records, part: Part) -> Iterator[Notice]:
    if part.role == "events" or part.has_add_ons or part.item or part.has_only_leavers:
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


def leavings(everything: Sequence[Records]) -> Iterator[Notice]:
    register = register_of(everything)
    if register.left is None:
        return
    file, (left, _) = register.file, register.ends(register.left)
    first = first_days(everything)
    if file.role == "customers" and register.day is not None:
        early = len(np.unique(register.people[(register.left < register.day) & register.usable]))
    else:
        early = int((left < first - (MONTH if register.whole_months else 0)).sum())
    if early:
        start = f"'{file.date}'" if file.role == "customers" and file.date else "their first record"
        text = (
            f"'{file.left}' is before the start, {start}, for {counted(early, 'customer')}. "
            "Nobody has a row after leaving, so check those dates."
        )
        yield file.notice("left-before-start", text)
    if register.day is None and not register.members:
        text = "No column was taken as the start, so customers have rows only from their first "
        text += "record in another file"
        if unseen := int((register.has() & np.isnan(first)).sum()):
            text += f", and {unseen:,} have none"
        yield file.notice("no-start", f"{text}. If a column holds the start, name it.", "date")


def census(everything: Sequence[Records], last: int) -> str:
    register = register_of(everything)
    file = (register.members or register).file
    files = [file.filename, *file.more_files]
    who = counted(int(register.has().sum()), "customer")
    text = f"{in_words(files)} {'have' if files[1:] else 'has'} {who}"
    if register.left is None:
        return f"{text}."
    leavers = (register.exits() <= last).sum()
    return f"{text}, of whom {leavers:,} have a leaving date up to {date(last)}."
