"""Guess what each file of records is, which column dates it, and what says who churned.

The guesses are made for all files together, so that their order does not matter.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from churnsift.core.io.cells import as_strings
from churnsift.core.records import vocabulary
from churnsift.core.records.days import date_columns
from churnsift.core.records.files import RecordFile
from churnsift.core.records.linking import cell_codes, with_customers
from churnsift.core.records.vocabulary import names_cancellations
from churnsift.core.schema.label_words import mentions_churn, name_rank
from churnsift.core.schema.names import is_money, names_a_trial, says
from churnsift.core.schema.recipe import Role

Dates = dict[str, pd.Series]  # a sample of each column of dates, indexed by row
DENSE = 0.15  # snapshots hold at least this share of all pairs of a customer and a date
MANY_ROWS = 2.5  # for each customer
SHORTEST_TERM, SHORTEST_SPELL = 27, 14  # days
FEWEST_EVENTS = 30


def _names_an_end(name: str) -> bool:
    return mentions_churn(name) or says(vocabulary.END, name)


def _names_a_start(name: str) -> bool:
    return says(vocabulary.START, name) and not _names_an_end(name)


def _density(file: RecordFile, date: str) -> float:
    """The share of all combinations of a customer and a `date` that have a row.

    It is high for snapshots. It is 0 if a customer often has several records of one date, which
    snapshots never do.
    """
    if file.customer is None:
        return 0.0
    customers, days = cell_codes(file, file.customer), cell_codes(file, date)
    pairs = len(np.unique(customers * (days.max() + 1) + days))
    if pairs < 0.9 * len(days):
        return 0.0
    return float(pairs / (customers.max() + 1) / (days.max() + 1))


def _rows_per_customer(file: RecordFile) -> float:
    customers = cell_codes(file, file.customer) if file.customer else np.zeros(1, int)
    return float(len(customers) / (customers.max() + 1))


def date_column(file: RecordFile, dates: Dates) -> str | None:
    """The column that likeliest dates the file's records. For customer facts, it is the start."""
    names = [name for name in dates if name != file.left and dates[name].notna().mean() > 0.5]
    if file.role == "customers":
        if _day_of_cancellation(file, dates):
            # Its rows were created when customers cancelled, and not when they started.
            names = [name for name in names if not says(vocabulary.ROW_CREATED, name)]
        # Any other date may be as of the export, like the last visit.
        return next(filter(_names_a_start, names), None)
    if file.role == "snapshots":
        return max(names, key=lambda name: _density(file, name), default=None)
    # An order is created before it is paid or shipped, and some never are.
    fullest = max((dates[name].count() for name in names), default=0)

    def demerit(name: str) -> tuple[bool, bool, bool]:
        is_sparse = dates[name].count() < 0.98 * fullest
        return _names_an_end(name), is_sparse, says(vocabulary.LATER_STAGE, name)

    return min(names, key=demerit, default=None)


def leaving_column(dates: Dates) -> str | None:
    """The column that likeliest holds leaving dates, or None.

    That is the end of a subscription, or else the end of each paid term. A column whose dates come
    before another's ends is passed over even if it is called a cancellation: it dates the notice.
    """
    names = [n for n in dates if not names_a_trial(n) and not says(vocabulary.OTHER_EXPIRY, n)]
    is_alone = not any(map(_names_a_start, dates))  # as in a file of cancellations
    ends = list(filter(_names_an_end, names))
    ends = [n for n in ends if dates[n].hasnans or (is_alone and mentions_churn(n))]
    terms = [n for n in names if says(vocabulary.TERM_END, n) or mentions_churn(n)]

    def is_notice(name: str) -> bool:
        gaps = ((dates[other] - dates[name]).dropna().dt.days for other in ends)
        return any(
            (gap >= 0).mean() >= 0.95 and (gap > 0).any() and len(gap) >= dates[name].count() / 2
            for gap in gaps
        )

    candidates = [name for name in ends if not is_notice(name)] or ends
    if not candidates and not is_alone:
        candidates = terms
    return max(candidates, key=lambda name: (mentions_churn(name), name_rank(name)), default=None)


def _are_subscriptions(file: RecordFile, dates: Dates, left: str | None) -> bool:
    """Whether the rows are subscriptions: each has a start, and an end that comes weeks later or
    not yet. A session, a ticket or an order that is cancelled is soon over."""
    start = next(filter(_names_a_start, dates), None)
    if left is None or start is None or "clos" in left.lower():
        return False
    length = (dates[left] - dates[start]).dt.days.median()
    if dates[left].isna().mean() > 0.3:
        return _rows_per_customer(file) < MANY_ROWS or not length < SHORTEST_SPELL
    return bool(length >= SHORTEST_TERM)


def _guess_role(file: RecordFile, dates: Dates) -> Role:
    left = leaving_column(dates)
    filled = [name for name in dates if name != left]
    if filled and file.is_of_refunds:  # however few each customer has
        return "events"
    if not filled or _rows_per_customer(file) <= 1.02 or _day_of_cancellation(file, dates):
        return "customers"
    if max(_density(file, name) for name in filled) >= DENSE:
        return "snapshots"
    return "customers" if _are_subscriptions(file, dates, left) else "events"


def _by_customer(file: RecordFile, values: pd.Series) -> pd.Series:
    """A sample of a column, indexed by each row's customer instead of its number."""
    names = as_strings(file.grid.cells(file.customer or "").take(values.index.to_numpy()))
    return values.set_axis(names.to_pandas())


def _date_events_stop_at(
    file: RecordFile, dates: Dates, log: RecordFile, events: pd.Series
) -> str | None:
    """Find a column of leaving dates by its behaviour, whatever its name. None if there is none.

    It is blank for many active customers, and the other customers' events stop at its date.
    `events` is a sample of the dates of `log`.
    """
    events = _by_customer(log, events)
    for name in dates:
        if says(vocabulary.KEPT_UP_TO_DATE, name) or _names_a_start(name):
            continue
        ends = _by_customer(file, dates[name]).groupby(level=0).max()
        is_known = events.index.isin(ends.index)
        after = (events[is_known] - ends.reindex(events.index[is_known]).to_numpy()).dt.days
        if after.count() >= FEWEST_EVENTS and after.isna().mean() >= 0.3:
            days = after.dropna()
            if (days > 7).mean() <= 0.02 and (days.groupby(level=0).max() > -92).mean() >= 0.5:
                return name
    return None


def _day_of_cancellation(file: RecordFile, dates: Dates) -> str | None:
    """The column of leaving dates in a file that is named after cancellations, or else None.

    It is the column with the latest dates, whatever its name.
    """
    if not names_cancellations(file.name) or _rows_per_customer(file) > 1.5:
        return None
    table = pd.DataFrame({n: day for n, day in dates.items() if day.notna().mean() > 0.7}).dropna()
    return max(table, key=lambda name: table[name].median(), default=None)


def _find_label(
    files: Sequence[RecordFile], samples: Sequence[Dates]
) -> tuple[RecordFile, str] | None:
    """The file and the column of leaving dates, or None. A column of actual leavings is preferred
    to one with the end of every paid term."""
    pairs, candidates = list(zip(files, samples, strict=True)), []
    for k, (file, dates) in enumerate(pairs):
        if file.role == "events":
            continue
        if name := leaving_column(dates) or _day_of_cancellation(file, dates):
            is_real = mentions_churn(name) or dates[name].hasnans
            candidates.append((is_real, file.role == "customers", file.rows, k, name))
    if candidates:
        *_, k, name = max(candidates)
        return files[k], name
    facts = [(file, dates) for file, dates in pairs if file.role == "customers" and file.customer]
    logs = [(log, dates) for log, dates in pairs if log.role == "events" and log.customer]
    events = [(log, dates[log.date]) for log, dates in logs if log.date in dates]
    for (file, dates), (log, days) in product(facts, events):
        if name := _date_events_stop_at(file, dates, log, days):
            return file, name
    return None


def main_log(files: Sequence[RecordFile]) -> RecordFile | None:
    """The log whose silence is likeliest to mean churn: that of payments, or else the longest."""

    def merit(log: RecordFile) -> tuple[bool, bool, int]:
        return not log.is_of_refunds, any(map(is_money, log.grid.names)), log.rows

    return max((file for file in files if file.role == "events"), key=merit, default=None)


def propose(
    files: Sequence[RecordFile], settled: Collection[RecordFile], has_label: bool = False
) -> list[RecordFile]:
    """The files with their roles, key columns and leaving date guessed. The files that the user has
    `settled` keep their role and date, and with `has_label` the leaving date stays too."""
    dates, is_free = list(map(date_columns, files)), [file not in settled for file in files]
    guesses = [
        replace(f, role="events") if free else f for f, free in zip(files, is_free, strict=True)
    ]
    guesses = guesses if has_label else [replace(file, left=None) for file in guesses]
    for _ in range(2):  # the roles need the customers, and those are surer once the roles are known
        guesses = with_customers(guesses)
        for k in np.flatnonzero(is_free):
            file = replace(guesses[k], role=_guess_role(guesses[k], dates[k]))
            guesses[k] = replace(file, date=date_column(file, dates[k]))
    if not has_label and (label := _find_label(guesses, dates)):
        guesses = with_leaving_date(guesses, *label)
    for k in np.flatnonzero(is_free):
        file = guesses[k]
        has_terms = file.role == "customers" and not file.left and leaving_column(dates[k])
        if has_terms and _rows_per_customer(file) >= MANY_ROWS:
            file = replace(file, role="events")  # such as invoices, each for a period
        guesses[k] = replace(file, date=date_column(file, dates[k]))
    return with_customers(guesses)


def with_leaving_date(
    files: Sequence[RecordFile], holder: RecordFile, left: str | None
) -> list[RecordFile]:
    """The files with `left` as the leaving date of `holder`, and of any file that continues it."""

    def holds(file: RecordFile) -> bool:
        return file.role == holder.role and all(map(file.find, holder.grid.names))

    return [replace(file, left=file.find(left) if holds(file) else None) for file in files]
