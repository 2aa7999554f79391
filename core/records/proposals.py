"""Guess what each file of records is, which column dates it, and what says who churned.

The guesses are made for all files together, so that their order does not matter.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from churnsift.core.io.cells import as_strings
from churnsift.core.records.days import date_columns
from churnsift.core.records.files import RecordFile
from churnsift.core.records.linking import codes_of, with_customers
from churnsift.core.records.statuses import names_cancellations
from churnsift.core.schema.label_words import mentions_churn, name_rank
from churnsift.core.schema.names import is_money, names_a_trial, says
from churnsift.core.schema.recipe import Role

Dates = dict[str, pd.Series]  # a sample of each column of dates, indexed by row
DENSE = 0.15  # of all pairs of a customer and a date, the share that snapshots hold
MANY_ROWS = 2.5  # for each customer
SHORTEST_TERM, SHORTEST_SPELL = 27, 14  # days
FEWEST_EVENTS = 30
_START = re.compile(
    r"start|begin|join|sign ?(ed)? ?up|creat|regist|open|since|enrol|subscri|activat|acqui|"
    r"onboard|hire|alta|inicio|eintritt|seit|debut|inscri|inizio|\bfrom\b|effective|contract date"
)
_END = re.compile(
    r"\b(end|ended|ende|fin|leav\w*|left|terminat\w*|clos\w*|lost|last working|deactivat\w+|"
    r"exit\w*|austritt\w*)\b"
)
_TERM_END = re.compile(
    r"\b((?<!month )(?<!week )end|ends|ended|expir\w*|(valid|paid) (to|until|through|thru))\b"
)
_OF_SOMETHING_ELSE = re.compile(
    r"\b(card|password|licen[cs]e|promo\w*|coupon|discount|warranty|newsletter|e?mail\w*|marketing|sms)\b"
)
_OF_THE_ROW = re.compile(r"creat|open|effective")
_LATER_STAGE = re.compile(r"\b(paid|fulfil\w*|ship\w*|deliver\w*|settled|updated|modified|due)\b")
_KEPT_UP = re.compile(r"\b(last|latest|updated|modified|changed|next)\b")


def _ends(name: str) -> bool:
    return mentions_churn(name) or says(_END, name)


def _starts(name: str) -> bool:
    return says(_START, name) and not _ends(name)


def _density(file: RecordFile, date: str) -> float:
    """Zero if a customer often has several records of one date, as no snapshots do."""
    if file.customer is None:
        return 0.0
    people, days = codes_of(file, file.customer), codes_of(file, date)
    pairs = len(np.unique(people * (days.max() + 1) + days))
    if pairs < 0.9 * len(days):
        return 0.0
    return float(pairs / (people.max() + 1) / (days.max() + 1))


def _rows_each(file: RecordFile) -> float:
    people = codes_of(file, file.customer) if file.customer else np.zeros(1, int)
    return float(len(people) / (people.max() + 1))


def date_column(file: RecordFile, dates: Dates) -> str | None:
    names = [name for name in dates if name != file.left and dates[name].notna().mean() > 0.5]
    if file.role == "customers":
        if _day_of_cancellation(file, dates):
            # Its rows were created when customers cancelled, and not when they started.
            names = [name for name in names if not says(_OF_THE_ROW, name)]
        return next(filter(_starts, names), None)  # others may be recent, like the last visit
    if file.role == "snapshots":
        return max(names, key=lambda name: _density(file, name), default=None)
    # An order is created before it is paid or shipped, and some never are.
    fullest = max((dates[name].count() for name in names), default=0)
    return min(
        names,
        key=lambda n: (_ends(n), dates[n].count() < 0.98 * fullest, says(_LATER_STAGE, n)),
        default=None,
    )


def leaving_column(dates: Dates) -> str | None:
    """The end of a subscription, or else of each paid term. The notice that comes before it may be
    called a cancellation too."""
    names = [n for n in dates if not names_a_trial(n) and not says(_OF_SOMETHING_ELSE, n)]
    is_alone = not any(map(_starts, dates))  # as in a file of cancellations
    ends = [n for n in names if _ends(n) and (dates[n].hasnans or (is_alone and mentions_churn(n)))]
    terms = [
        name for name in names if not is_alone and (says(_TERM_END, name) or mentions_churn(name))
    ]

    def is_notice(name: str) -> bool:
        gaps = ((dates[other] - dates[name]).dropna().dt.days for other in ends)
        return any(
            (own >= 0).mean() >= 0.95 and (own > 0).any() and len(own) >= dates[name].count() / 2
            for own in gaps
        )

    ends = [name for name in ends if not is_notice(name)] or ends
    return max(
        ends or terms, key=lambda name: (mentions_churn(name), name_rank(name)), default=None
    )


def _are_subscriptions(file: RecordFile, dates: Dates, left: str | None) -> bool:
    """Each has a start, and an end that comes weeks later or not yet. A session, a ticket or an
    order that is cancelled is soon over."""
    start = next(filter(_starts, dates), None)
    if left is None or start is None or "clos" in left.lower():
        return False
    length = (dates[left] - dates[start]).dt.days.median()
    if dates[left].isna().mean() > 0.3:
        return _rows_each(file) < MANY_ROWS or not length < SHORTEST_SPELL
    return bool(length >= SHORTEST_TERM)


def _role(file: RecordFile, dates: Dates) -> Role:
    left = leaving_column(dates)
    filled = [name for name in dates if name != left]
    if filled and file.is_of_refunds:  # however few each customer has
        return "events"
    if not filled or _rows_each(file) <= 1.02 or _day_of_cancellation(file, dates):
        return "customers"
    if max(_density(file, name) for name in filled) >= DENSE:
        return "snapshots"
    return "customers" if _are_subscriptions(file, dates, left) else "events"


def _by_customer(file: RecordFile, values: pd.Series) -> pd.Series:
    names = as_strings(file.grid.cells(file.customer or "").take(values.index.to_numpy()))
    return values.set_axis(names.to_pandas())


def _silences(file: RecordFile, dates: Dates, log: RecordFile, events: pd.Series) -> str | None:
    """A column that is blank for many active customers, and at which the others' events stop."""
    events = _by_customer(log, events)
    for name in (n for n in dates if not says(_KEPT_UP, n) and not _starts(n)):
        ends = _by_customer(file, dates[name]).groupby(level=0).max()
        is_known = events.index.isin(ends.index)
        after = (events[is_known] - ends.reindex(events.index[is_known]).to_numpy()).dt.days
        if after.count() >= FEWEST_EVENTS and after.isna().mean() >= 0.3:
            own = after.dropna()
            if (own > 7).mean() <= 0.02 and (own.groupby(level=0).max() > -92).mean() >= 0.5:
                return name
    return None


def _day_of_cancellation(file: RecordFile, dates: Dates) -> str | None:
    """In a file that is named after cancellations, the latest of its dates under any name."""
    if not names_cancellations(file.name) or _rows_each(file) > 1.5:
        return None
    table = pd.DataFrame({n: own for n, own in dates.items() if own.notna().mean() > 0.7}).dropna()
    return max(table, key=lambda name: table[name].median(), default=None)


def _label(files: Sequence[RecordFile], dates: Sequence[Dates]) -> tuple[RecordFile, str] | None:
    """The file and the column of leaving dates. Real leavings come before the ends of terms."""
    pairs = list(zip(files, dates, strict=True))
    found = [
        (mentions_churn(name) or own[name].hasnans, file.role == "customers", file.rows, k, name)
        for k, (file, own) in enumerate(pairs)
        if file.role != "events"
        and (name := leaving_column(own) or _day_of_cancellation(file, own))
    ]
    if found:
        *_, k, name = max(found)
        return files[k], name
    logs = [
        (log, own[log.date])
        for log, own in pairs
        if log.role == "events" and log.customer and log.date in own
    ]
    facts = [(file, own) for file, own in pairs if file.role == "customers" and file.customer]
    silenced = ((file, _silences(file, own, *log)) for file, own in facts for log in logs)
    return next(((file, name) for file, name in silenced if name), None)


def main_log(files: Sequence[RecordFile]) -> RecordFile | None:
    """The one whose silence is likeliest to mean churn: of payments, or else the longest."""

    def merit(log: RecordFile) -> tuple[bool, bool, int]:
        return not log.is_of_refunds, any(map(is_money, log.grid.names)), log.rows

    return max((file for file in files if file.role == "events"), key=merit, default=None)


def proposed(
    files: Sequence[RecordFile], settled: Collection[RecordFile] = (), has_label: bool = False
) -> list[RecordFile]:
    """With every guess made, but for the files that the user has `settled`, and for the label if
    they have chosen one."""
    dates, is_free = list(map(date_columns, files)), [file not in settled for file in files]
    found = [
        replace(f, role="events") if free else f for f, free in zip(files, is_free, strict=True)
    ]
    found = found if has_label else [replace(file, left=None) for file in found]
    for _ in range(2):  # the roles need the customers, and those are surer once the roles are known
        found = with_customers(found)
        for k in np.flatnonzero(is_free):
            file = replace(found[k], role=_role(found[k], dates[k]))
            found[k] = replace(file, date=date_column(file, dates[k]))
    if not has_label and (label := _label(found, dates)):
        found = labelled(found, *label)
    for k in np.flatnonzero(is_free):
        file = found[k]
        has_terms = file.role == "customers" and not file.left and leaving_column(dates[k])
        if has_terms and _rows_each(file) >= MANY_ROWS:
            file = replace(file, role="events")  # such as invoices, each for a period
        found[k] = replace(file, date=date_column(file, dates[k]))
    return with_customers(found)


def labelled(files: Sequence[RecordFile], holder: RecordFile, left: str | None) -> list[RecordFile]:
    """With this column as the leaving date, also in any file that continues its holder."""

    def holds(file: RecordFile) -> bool:
        return file.role == holder.role and all(map(file.find, holder.grid.names))

    return [replace(file, left=file.find(left) if holds(file) else None) for file in files]
