"""Which numbers are amounts, and so may be added up, and which only name or date something."""

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Floats
from churnsift.core.records import vocabulary
from churnsift.core.records.evidence.columns import MOST_STATES, Columns
from churnsift.core.records.vocabulary import SERIAL_NUMBER, has_word, is_payment, is_quantity
from churnsift.core.schema.names import (
    identifier_rank,
    is_measure,
    is_money,
    is_period,
    is_year,
    words,
)
from churnsift.core.table.values.customers import successive
from churnsift.core.table.values.numbered import category_reason

IDENTIFIER, CALENDAR = "it is an identifier", "it is a calendar number"
_OF_THE_CUSTOMER = "it describes the customer, and is no amount of an event"
FEWEST_PAIRS, ALWAYS, MANY_VALUES = 30, 0.98, 20


def _agreement(values: Floats, groups: np.ndarray) -> float:
    """How often successive rows of a group have the same value; 0 if too few can tell."""
    first, second = successive(groups)
    return float((values[first] == values[second]).mean()) if len(first) >= FEWEST_PAIRS else 0.0


def _is_a_numbering(name: str, values: Floats) -> bool:
    """Whether a column is named as a serial number or an identifier, like `invoice_no`.

    A count can have such a name too, like `calls_num`. It is told by its plural, or by values of 0.
    """
    *others, last = words(name) or ("",)
    is_count = values.min() < 1 or (last in ("num", "number") and "".join(others).endswith("s"))
    return bool(identifier_rank(name) or (SERIAL_NUMBER.fullmatch(last) and not is_count))


def why_no_amount(columns: Columns, name: str) -> str | None:
    """The reason why a number in a log or in snapshots is no amount, or None if it is one."""
    rows = columns.sample[np.isfinite(columns.numbers(name)[columns.sample])]
    values, is_log = columns.numbers(name)[rows], columns.file.role == "events"
    if not len(rows) or (values % 1).any():
        return None
    if _is_a_numbering(name, values):
        return IDENTIFIER
    if is_payment(name) or is_quantity(name):
        return None
    days, is_varied = columns.days[rows], pd.Series(values).value_counts(normalize=True).max() < 0.9
    is_named = is_period(name) or vocabulary.CALENDAR_NUMBER.fullmatch(" ".join(words(name)))
    if is_named or (is_log and is_year(name)) or (is_varied and _agreement(values, days) > ALWAYS):
        return CALENDAR
    if not is_log or (distinct := len(np.unique(values))) <= MANY_VALUES:
        return None
    if np.ptp(days) and pd.Series(values).corr(pd.Series(days), method="spearman") > ALWAYS:
        return IDENTIFIER  # a serial number
    if distinct == len(values) and distinct**2 > 2 * FEWEST_PAIRS * np.ptp(values):
        return IDENTIFIER  # so many amounts in this range would often be equal
    is_long = values.min() >= 1e5 and len(f"{values.min():.0f}") == len(f"{values.max():.0f}")
    if is_long and not is_measure(name) and (values % 10 != 0).mean() > 0.5:
        return IDENTIFIER
    is_per_customer = is_varied and _agreement(values, columns.records.customers[rows]) > ALWAYS
    return _OF_THE_CUSTOMER if is_per_customer else None


def _are_few_and_arbitrary(levels: Floats) -> bool:
    """Whether the values look like the numbers of shops, and not like round amounts or prices that
    end in 9."""
    is_like_amounts = not (levels % 5).any() or (levels % 10 == 9).all()
    return 1 < len(levels) <= MOST_STATES and levels[0] >= 50 and not is_like_amounts


def is_a_code(columns: Columns, name: str) -> bool:
    """Whether a column's numbers stand for categories, as those of `zip` or `plan_code` do."""
    values = columns.numbers(name)[columns.sample]
    levels = np.unique(values[np.isfinite(values)])
    if not (is_measure(name) or is_payment(name) or is_quantity(name) or (levels % 1).any()):
        if any(map(vocabulary.CATEGORY_CODE.fullmatch, words(name)[-1:])):
            return True
        if columns.file.role == "events" and _are_few_and_arbitrary(levels):
            return why_no_amount(columns, name) != CALENDAR
    return category_reason(name, values, np.zeros(len(values), bool)) is not None


def has_totals(columns: Columns, name: str) -> bool:
    """Whether a number of a log means something when it is summed, which a rating does not."""
    is_scale = "%" in columns.notations[name].signs or has_word(vocabulary.ONLY_AVERAGED, name)
    return not is_scale or is_quantity(name)


def adds_up(columns: Columns, name: str) -> bool:
    """Whether a column of numbers should be summed over a customer's simultaneous subscriptions.

    A fee should be. An age or a discount should not.
    """
    rows, parts = columns.sample, words(name)
    values = columns.numbers(name)[rows]
    if columns.notations[name].flag or "%" in columns.notations[name].signs:
        return False
    if any(map(vocabulary.NOT_ADDED.fullmatch, parts)):
        return is_money(name) and {"unit", "discount", "rate", "avg", "average"}.isdisjoint(parts)
    if is_money(name) or is_quantity(name):
        return True
    if is_a_code(columns, name) or _is_a_numbering(name, np.nan_to_num(values, nan=1)):
        return False
    customers = columns.records.customers[rows].astype(np.int64)
    if columns.file.role == "snapshots":
        customers = customers * 10**6 + columns.days[rows].astype(np.int64)
    first, second = successive(customers)
    return bool(len(first) and (values[first] != values[second]).mean() > 0.5)
