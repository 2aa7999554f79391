"""Guess what a file of records is, and which columns date them."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from churnsift.core.data.label_words import mentions_churn
from churnsift.core.data.names import names_a_trial, words
from churnsift.core.history.days import date_columns
from churnsift.core.history.files import RecordFile
from churnsift.core.history.linking import codes_of, with_customers

DENSE = 0.15  # of all pairs of a customer and a date, the share that snapshots hold
_START = re.compile(
    r"start|begin|join|sign ?(ed)? ?up|creat|regist|open|since|enrol|subscri|activat|acqui|"
    r"onboard|hire|alta|inicio|eintritt|seit|debut|inscri|inizio|\bfrom\b|effective|contract date"
)
_END = re.compile(r"\b(end|ended|ende|fin|leav\w*|left|terminat\w*|clos\w*|lost|last working)\b")
_TERM_END = re.compile(
    r"\b((?<!month )(?<!week )end|ends|ended|expir\w*|(valid|paid) (to|until|through|thru))\b"
)
SHORTEST_TERM = 27  # days


def _ends(name: str) -> bool:
    return mentions_churn(name) or bool(_END.search(" ".join(words(name))))


def _density(file: RecordFile, date: str) -> float:
    """Zero if a customer often has several records of one date, as no snapshots do."""
    if file.customer is None:
        return 0.0
    people, days = codes_of(file, file.customer), codes_of(file, date)
    pairs = len(np.unique(people * (days.max() + 1) + days))
    return pairs / (people.max() + 1) / (days.max() + 1) * (pairs >= 0.9 * len(days))


def date_column(file: RecordFile, dates: dict[str, pd.Series]) -> str | None:
    names = [name for name in dates if name != file.left and dates[name].notna().mean() > 0.5]
    if file.role == "customers":  # any other date there may be of today, as the last visit is
        return next((name for name in names if _START.search(" ".join(words(name)))), None)
    if file.role == "snapshots":
        return max(names, key=lambda name: _density(file, name), default=None)
    return min(names, key=_ends, default=None)


def leaving_column(dates: dict[str, pd.Series]) -> str | None:
    """The end of a subscription, which may be the end of each paid term."""
    has_start = any(_START.search(" ".join(words(name))) for name in dates)

    def may_be(name: str) -> bool:
        ends_terms = has_start and _TERM_END.search(" ".join(words(name)))
        return bool((_ends(name) and dates[name].hasnans) or ends_terms) and not names_a_trial(name)

    names = list(filter(may_be, dates))
    return max(names, key=lambda name: (mentions_churn(name), dates[name].hasnans), default=None)


def _are_subscriptions(dates: dict[str, pd.Series], left: str | None) -> bool:
    """Each has a start, and either no end yet or one that comes weeks later. A session or a ticket
    is soon over."""
    starts = [name for name in dates if name != left and _START.search(" ".join(words(name)))]
    if left is None or not starts or re.search("clos", " ".join(words(left))):
        return False
    length = (dates[left] - dates[starts[0]]).dt.days.median()
    return bool(dates[left].isna().mean() > 0.3 or length >= SHORTEST_TERM)


def proposed(file: RecordFile, files: Sequence[RecordFile]) -> RecordFile:
    """With every guess made, also that of its role. `files` holds it and the others."""
    dates, others = date_columns(file), [other for other in files if other is not file]
    left = leaving_column(dates)
    file = with_customers([*others, replace(file, role="events")])[-1]
    people = codes_of(file, file.customer) if file.customer else np.zeros(1, int)
    filled = [name for name in dates if name != left]
    if not filled or people.max() + 1 >= 0.98 * len(people):
        file = replace(file, role="customers")
    elif max(_density(file, name) for name in filled) >= DENSE:
        file = replace(file, role="snapshots")
    else:
        file = replace(file, role="customers" if _are_subscriptions(dates, left) else "events")
    file = replace(file, left=None if file.role == "events" else left)
    return replace(file, date=date_column(file, dates))
