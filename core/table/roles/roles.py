"""Tell attributes from identifiers and from columns that cannot help. The label is not used."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Ints
from churnsift.core.schema.names import identifier_rank, is_measure, is_row_number, words
from churnsift.core.schema.options import Kind
from churnsift.core.table.splits.splits import names_parts
from churnsift.core.table.table import Role
from churnsift.core.table.values.numeric import as_numbers

_PERSONAL_NAME = re.compile(
    r"(first|last|full|sur|family|given|customer|client|user|vor|nach)?name|nom|prenom|nombre|"
    r"apellidos?|nome|sobrenome|cognome"
)
_UNEXPLAINED_SHARE = 0.2  # of an attribute's variance, that the date must leave unexplained
_LONG_RUN = 200  # this many consecutive whole numbers are no measurement
_MANY_CUSTOMERS = 100  # an `account` with more values is a customer, and no kind of account


@dataclass(frozen=True)
class RoleDecision:
    """A column's role, with the reason if it is not an attribute."""

    role: Role
    reason: str = ""
    merit: float = 0  # of an identifier: the one with the highest names the customers


_ATTRIBUTE = RoleDecision("attribute")
GROUPS_THE_SPLIT = RoleDecision("ignored", "it groups the rows for the split")
SPLIT_PARTS = RoleDecision("ignored", "it names the parts of a split, and could decide it")
LISTS = RoleDecision("ignored", "it holds lists, whose items are attributes of their own")
ONLY_THE_DATE = RoleDecision(
    "ignored", "it tells little but the date, and later dates are new to a model"
)
FREE_TEXT = RoleDecision("ignored", "it is free text, with a different value in most rows")


def guess_role(name: str, column: pd.Series, kind: Kind, first: bool, share: float) -> RoleDecision:
    """Guess a column's role from its name and values.

    `share` is the share of the table's rows that `column` holds. `first` says that it is the
    table's first column, where identifiers usually stand.
    """
    if kind == "number":
        values = column.to_numpy()
        values = values[~np.isnan(values)]
        filled, constant = len(values), not len(values) or values.min() == values.max()
    else:
        filled = int(column.count())
        constant = column.iloc[:100].nunique() < 2 and column.nunique() < 2
    if not filled:
        return RoleDecision("ignored", "it is empty")
    # One value and many blanks is a tick box, and may well say something.
    if constant and len(column) - filled < max(3, len(column) / 100):
        return RoleDecision("ignored", "it has the same value in every row")
    if kind == "number":
        return _number_role(name, values, first, share)
    if kind == "text":
        return _text_role(name, column)
    return _category_role(name, column, filled) if kind == "category" else _ATTRIBUTE


def tells_only_the_date(column: pd.Series, dates: Ints) -> bool:
    """Whether the rows of one date have nearly the same value, as tenure does in a single cohort.
    `dates` has a code for each row."""
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    values = column.cat.codes if is_category else pd.Series(as_numbers(column))
    by_date = values.groupby(dates)
    spare = int(values.count()) - (count := int((by_date.count() > 0).sum()))
    if count < 3 or spare < count or not values.var() > 0:
        return False
    within = float((by_date.var() * (by_date.count() - 1)).sum()) / spare
    return bool(within <= (0 if is_category else _UNEXPLAINED_SHARE * values.var()))


def is_personal_name(name: str) -> bool:
    """Whether a column under this name holds people's names."""
    return bool(_PERSONAL_NAME.fullmatch("".join(words(name))))


def _enough_for_customers(distinct: int, rows: int) -> bool:
    """Whether so many values could be customers. An "account code" with a handful is a category."""
    return distinct > max(5, min(rows / 100, 50))


def _number_role(name: str, values: np.ndarray, first: bool, share: float) -> RoleDecision:
    rank, row_name, rows = identifier_rank(name), is_row_number(name), len(values) / share
    head = values[:_LONG_RUN]
    if (head != np.floor(head)).any() or not np.isfinite(head).all():
        return _ATTRIBUTE
    if not (rank or row_name or first) and len(np.unique(head)) < len(head):
        return _ATTRIBUTE
    distinct = len(np.unique(values))
    unique = distinct >= 0.98 * len(values)
    if rank >= 3 and (unique or _enough_for_customers(distinct, len(values))):
        return RoleDecision("identifier", "it names customers", rank)
    long_numbers = values.min() >= 1e5 and (unique or distinct > _MANY_CUSTOMERS)
    if (rank == 2 and distinct > len(values) / 2) or (rank == 1 and long_numbers):
        return RoleDecision("identifier", "it is an identifier", rank)
    dense = unique and np.ptp(values) < 1.02 * rows
    rising = bool((np.diff(values) > 0).all())
    sampled = values.min() < 100 and np.ptp(values) < 100 * len(values)  # a filtered table's index
    if row_name and unique and (dense or rising or sampled):
        return RoleDecision("identifier", "it numbers the rows", 0)
    if rank == 1 and (dense or rising):
        return RoleDecision("identifier", "it is an identifier", rank)
    if is_measure(name):
        return _ATTRIBUTE
    needed = 50 if first and rising else _LONG_RUN
    if dense and (first or rising) and rows >= needed:
        return RoleDecision("identifier", "it numbers the rows", 0.2)
    same_width = values.min() >= 1e6 and len(f"{values.min():.0f}") == len(f"{values.max():.0f}")
    if first and same_width and distinct == len(values) and rows >= _LONG_RUN:
        return RoleDecision("identifier", "every row has its own long number", 0.6)
    return _ATTRIBUTE


def _text_role(name: str, column: pd.Series) -> RoleDecision:
    if rank := identifier_rank(name):
        reason = "it names customers" if rank > 2 else "it is an identifier"
        return RoleDecision("identifier", reason, rank)
    sample = column.iloc[:5000].dropna()
    unique = len(sample) >= 0.9 * min(len(column), 5000) and sample.nunique() >= 0.95 * len(sample)
    if unique and is_personal_name(name):
        return RoleDecision("identifier", "it names customers", 0.5)
    if unique and sample.str.contains(r"\s").mean() < 0.1:
        return RoleDecision("identifier", "nearly every row has its own value", 0.8)
    return FREE_TEXT


def _category_role(name: str, column: pd.Series, filled: int) -> RoleDecision:
    codes = column.array.codes
    counts = np.sort(np.bincount(codes[codes >= 0]))[::-1]
    levels = int(np.count_nonzero(counts))
    rank = identifier_rank(name)
    if (rank >= 3 and _enough_for_customers(levels, filled)) or (rank and levels == filled):
        return RoleDecision("identifier", "it names customers", rank)
    if rank == 1 and levels > _MANY_CUSTOMERS:
        return RoleDecision("identifier", "it is an identifier", rank)
    if levels <= 6 and names_parts(column.dropna().unique()):
        return SPLIT_PARTS
    if levels > 30 and is_personal_name(name):
        return RoleDecision("ignored", "it holds names")
    if levels > max(100, min(filled / 20, 1000)) and counts[:30].sum() < filled / 2:
        return RoleDecision("ignored", "its values are too many and too rare to learn from")
    return _ATTRIBUTE
