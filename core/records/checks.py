"""Checks of the files and their records, which refuse a build or give its notices."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from churnsift.core.base.errors import OptionError, TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted, in_words, listed
from churnsift.core.records.files import RecordFile
from churnsift.core.records.keys import Records, find_label_source, first_days
from churnsift.core.records.options import BuildOptions
from churnsift.core.records.period import date
from churnsift.core.records.placing import describe_parts, missing_parts
from churnsift.core.records.sql.calendar import MONTH
from churnsift.core.schema.recipe import Part, Recipe

FEWEST_EVENTS = 50


def check_files(files: Sequence[RecordFile], options: BuildOptions, like: Recipe | None) -> None:
    """Refuse files and options that cannot make a table, before any record is read."""
    if like and (parts := missing_parts(like, files)):
        roles = {part.role for part in parts}
        raise OptionError(f"The recipe also needs {describe_parts(parts)}.", *roles)
    if not like and options.horizon is None:
        raise OptionError("Say how many days ahead churn is to be predicted.", "horizon")
    for name in options.only_values:
        if not any(file.role == "events" and file.find(name) for file in files):
            raise OptionError(f"No log of events has a column '{name}'. Check its name.", "only")
    for file in files:
        if file.customer is None:
            raise OptionError(
                f"{file.filename}: say which column names the customers. If each row is a "
                "customer, with the date of their last activity, nothing needs building: load the "
                "file as a table, and give the inactive days that count as churn.",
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


def orphans(all_records: Sequence[Records], names: pa.Array) -> Iterator[Notice]:
    """Notices about records of customers whom the file of customers lacks. A file that shares no
    customer with it is refused."""
    label_source = find_label_source(all_records)
    customer_list = all_records[0] if label_source.left is None else label_source
    known, list_name = customer_list.has_customer(), customer_list.file.filename
    for records in all_records:
        file, present = records.file, records.has_customer()
        if not (is_orphan := present & ~known).any():
            continue
        if not (present & known).any():
            examples = [listed(names.filter(flags)[:2].to_pylist()) for flags in (present, known)]
            raise TableError(
                f"No customer of {file.filename} ({examples[0]}) is in {list_name} "
                f"({examples[1]}). Choose columns that name customers in the same way.",
                "customer",
            )
        rows = int(np.append(is_orphan, False)[records.customers].sum())
        fate = "They were not used."
        if records is label_source:
            fate = "They have rows, with blanks for that file."
        elif customer_list.left is None:
            fate = f"They count only for customers of {label_source.file.filename}."
        noun = {"customers": "row", "snapshots": "snapshot", "events": "event"}[file.role]
        text = (
            f"{counted(rows, f'orphan {noun}')}, of {counted(int(is_orphan.sum()), 'customer')} "
            f"whom {list_name} lacks. {fate}"
        )
        yield file.notice("orphans", text)


def check_customers_return(log: Records) -> None:
    """Refuse a log in which hardly any customer has two rows.

    Its customer column then probably holds order numbers, and everybody would seem to leave.
    """
    rows = int(np.count_nonzero(log.customers >= 0))
    if rows >= FEWEST_EVENTS and log.has_customer().sum() > 0.99 * rows:
        raise OptionError(
            f"{log.file.filename}: nearly every row has its own '{log.file.customer}', so nobody "
            "would ever come back. Say which column names the customers.",
            "customer",
        )


def duplicates(records: Records, part: Part) -> Iterator[Notice]:
    """A notice about snapshots or subscriptions that repeat another's customer and date."""
    if part.role == "events" or part.has_add_ons or part.item or part.has_only_leavers:
        return
    customers = records.customers[records.usable].astype(np.int64)
    days = 0 if records.day is None else records.day[records.usable].astype(np.int64)
    keys = pd.DataFrame({"who": customers, "day": days})
    is_snapshot = records.file.role == "snapshots"
    if records.left is not None and records.day is not None and not is_snapshot:
        keys["left"] = records.left[records.usable]  # two subscriptions can start on one day
    if copies := int(keys.duplicated().sum()):
        what = counted(copies, "duplicate snapshot" if is_snapshot else "duplicate row")
        same = "customer" if records.day is None else "customer and date"
        text = f"{what}, with the {same} of another. The last in the file was used."
        yield records.file.notice("duplicate-records", text)


def leavings(all_records: Sequence[Records]) -> Iterator[Notice]:
    """Notices about leaving dates before the start, and about a missing column of starts."""
    label_source = find_label_source(all_records)
    if label_source.left is None:
        return
    file, (left, _) = label_source.file, label_source.extremes(label_source.left)
    first = first_days(all_records)
    if file.role == "customers" and label_source.day is not None:
        is_early = (label_source.left < label_source.day) & label_source.usable
        early = len(np.unique(label_source.customers[is_early]))
    else:
        early = int((left < first - (MONTH if label_source.whole_months else 0)).sum())
    if early:
        start = f"'{file.date}'" if file.role == "customers" and file.date else "their first record"
        text = (
            f"'{file.left}' is before the start, {start}, for {counted(early, 'customer')}. "
            "Nobody has a row after leaving, so check those dates."
        )
        yield file.notice("left-before-start", text)
    if label_source.day is None and not label_source.members:
        text = "No column was taken as the start, so customers have rows only from their first "
        text += "record in another file"
        if unseen := int((label_source.has_customer() & np.isnan(first)).sum()):
            text += f", and {unseen:,} have none"
        yield file.notice("no-start", f"{text}. If a column holds the start, name it.", "date")


def census(all_records: Sequence[Records], last: int) -> str:
    """A sentence on how many customers there are, and how many of them have left."""
    label_source = find_label_source(all_records)
    file = (label_source.members or label_source).file
    files = [file.filename, *file.more_files]
    customers = counted(int(label_source.has_customer().sum()), "customer")
    text = f"{in_words(files)} {'have' if files[1:] else 'has'} {customers}"
    if label_source.left is None:
        return f"{text}."
    leavers = (label_source.leaving_days() <= last).sum()
    return f"{text}, of whom {leavers:,} have a leaving date up to {date(last)}."
