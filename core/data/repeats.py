"""Find the rows of a table that repeat: a customer's rows at several dates, and copies.

A model recognises a held-out row that repeats a training row, which flatters its scores. All rows
are looked at here, since this decides the split.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.data.customers import MIX, Dating, customer_codes, find_dating, group_codes
from churnsift.core.data.names import identifier_rank, is_period
from churnsift.core.data.table import Column, Table

FEWEST_CUSTOMERS, MOST_ROWS_EACH = 30, 160  # for a column's values to be taken for customers
EXPECTED = 20  # events that chance would give, before their absence is evidence
FEW_COPIES = 0.02  # of the rows: so many customers with different identifiers can be alike
LARGEST_COPY = 20  # more rows with the same values are a kind of customer, such as the inactive


@dataclass(frozen=True, eq=False)
class Repeats:
    """Codes are by row, and None where nothing repeats."""

    customers: Ints | None = None
    key: str | None = None  # the column that tells the customers apart, if one does
    names_them: bool = False  # it is their identifier, and not only something that they share
    dating: Dating | None = None
    persistence: float = 1.0  # 1 if a customer's next label is their last, and 0 if it is new
    copies: Ints | None = None


def _bits(column: pd.Series) -> np.ndarray:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array.codes.astype(np.uint64)
    return column.to_numpy().view(np.uint64)


def row_hashes(frame: pd.DataFrame, label: Flags | Floats) -> tuple[np.ndarray, float]:
    """Of the label and the columns; and the chance that two unrelated rows agree in those."""
    columns, chance = [column for _, column in frame.items()], 1.0
    if label.dtype.kind == "f":
        label, columns = np.zeros(len(label), bool), [*columns, pd.Series(label)]
    hashes = label.astype(np.uint64)  # pandas' own row hashes take twice as long
    for column in columns:
        bits = _bits(column)
        hashes ^= bits
        hashes *= MIX
        hashes ^= hashes >> np.uint64(32)
        if chance > 1e-15:
            shares = np.unique(bits[:: 1 + len(bits) // 2000], return_counts=True)[1]
            size = shares.sum()
            chance *= float((shares * (shares - 1)).sum() / max(size * (size - 1), 1))
    return hashes, chance


def _successive(codes: Ints, days: Floats | None = None) -> tuple[Ints, Ints]:
    """Each row that has a next one in its group, and that one."""
    order = np.argsort(codes, kind="stable") if days is None else np.lexsort((days, codes))
    same = np.flatnonzero(np.diff(codes[order]) == 0)
    return order[same], order[same + 1]


def _label_changes(table: Table, codes: Ints) -> tuple[int, float]:
    """How often the label changes within a group, and how often it would among strangers."""
    first, second = (table.outcomes[rows] for rows in _successive(codes))
    shares = np.unique([*first, *second], return_counts=True)[1] / max(2 * len(first), 1)
    return int((first != second).sum()), len(first) * (1 - float(shares @ shares))


def _persistence(table: Table, codes: Ints, dating: Dating | None) -> float:
    first, second = (table.outcomes[r] for r in _successive(codes, dating and dating.days))
    if table.is_regression or (first == second).all():
        return float((first == second).mean())
    had_left = first > 0
    if had_left.all() or not had_left.any():
        return 0.0
    return float(second[had_left].mean() - second[~had_left].mean())


def _dating(table: Table, customers: Ints) -> Dating | None:
    def orders_rows(column: Column) -> bool:
        is_date = column.kind == "date" or column.notation.lag is not None
        return is_date or (column.kind == "number" and is_period(column.name))

    def values(column: Column) -> pd.Series:
        is_age = column.notation.lag is not None and not column.notation.ahead
        return -table.frame[column.name] if is_age else table.frame[column.name]

    columns = (c for c in table.columns if c.role not in ("target", "leak") and orders_rows(c))
    return find_dating(customers, map(values, columns))


def _possible_keys(table: Table) -> Iterator[str]:
    """Columns with many values that are no measurements, the likeliest name first."""
    ranked = sorted(enumerate(table.columns), key=lambda own: -identifier_rank(own[1].name))
    for position, column in ranked:
        name, is_named = column.name, identifier_rank(column.name) > 0
        if column.role == "target" or column.kind == "date" or column.notation.lag is not None:
            continue
        if column.kind == "number":
            if is_named or (position == 0 and column.role == "attribute" and not column.suspect):
                yield name
        elif column.kind == "text" or len(table.frame[name].cat.categories) >= FEWEST_CUSTOMERS:
            yield name


def _could_be_customers(codes: Ints | None) -> bool:
    if codes is None:
        return False
    sizes = np.bincount(codes)
    return bool((sizes > 1).sum() >= FEWEST_CUSTOMERS and sizes.max() <= MOST_ROWS_EACH)


def _has_one_label(table: Table, codes: Ints) -> bool:
    changes, expected = _label_changes(table, codes)
    return expected >= EXPECTED and changes <= expected / 10


def _is_once_a_date(codes: Ints, dating: Dating | None) -> bool:
    """Strangers who share a value, such as a town, would often share a date too."""
    if dating is None or not dating.is_shared:
        return False
    moments, sizes = group_codes(dating.days), np.bincount(codes)
    expected = float(sizes @ (sizes - 1)) / 2 / (moments.max() + 1)
    clashes = len(codes) - len(np.unique(codes * (moments.max() + 1) + moments))
    return expected >= EXPECTED and clashes <= min(expected, len(codes)) / 50


def _customers(table: Table) -> tuple[Ints | None, str | None, bool]:
    """By the identifier; or else by whatever behaves as one."""
    if (name := table.identifier) is not None:
        if (codes := customer_codes(table.frame[name])) is not None:
            return codes, name, True
        if identifier_rank(name) > 3 or table.options.identifier:
            return None, None, False
    for name in _possible_keys(table):
        codes = customer_codes(table.frame[name])
        if codes is None or not _could_be_customers(codes):
            continue
        if identifier_rank(name) > 3 or _is_once_a_date(codes, _dating(table, codes)):
            return codes, name, True
        if _has_one_label(table, codes):
            return codes, name, False
    fixed = table.frame[[c.name for c in table.attributes if c.kind == "category"]]
    if fixed.shape[1] > 1:  # no column names them, but they keep their town and their handset
        codes = group_codes(row_hashes(fixed, np.zeros(len(fixed), bool))[0])
        if _could_be_customers(codes) and _has_one_label(table, codes):
            return codes, None, False
    return None, None, False


def _copies(table: Table, customers: Ints | None) -> Ints | None:
    """Rows that are alike in every attribute, if there are more than chance gives and their labels
    agree. Different customers who only look alike would often differ in the label."""
    frame = table.frame[[column.name for column in table.attributes]]
    hashes, chance = row_hashes(frame, np.zeros(len(frame), bool))
    if (np.diff(np.sort(hashes)) != 0).all():
        return None
    codes = group_codes(hashes)
    sizes = np.bincount(codes)
    largest = max(LARGEST_COPY, 3 * np.median(sizes[sizes > 1]))
    codes = group_codes(np.where(sizes[codes] > largest, np.nan, codes))
    first, second = _successive(codes)
    count = len(first) if customers is None else int((customers[first] != customers[second]).sum())
    is_named = table.identifier is not None and identifier_rank(table.identifier) > 0
    pairs = float((sizes := np.bincount(codes)) @ (sizes - 1))
    if count <= FEW_COPIES * len(codes) * is_named or pairs <= 3 * chance * len(codes) ** 2:
        return None
    changes, expected = _label_changes(table, codes)
    return codes if changes <= expected / 2 else None


def find_repeats(table: Table) -> Repeats:
    customers, key, names_them = _customers(table)
    dating = None if customers is None else _dating(table, customers)
    is_snapshots = table.recipe or (dating and dating.is_shared)
    # Among snapshots, quiet customers look alike as a matter of course.
    copies = None if is_snapshots else _copies(table, customers)
    persistence = 1.0 if customers is None else _persistence(table, customers, dating)
    return Repeats(customers, key, names_them, dating, persistence, copies)
