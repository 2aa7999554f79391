"""Find the rows of a table that repeat: a customer's rows at several dates, and copies.

A model recognises a held-out row that repeats a training row, which inflates its scores. All rows
are looked at here, since this decides the split.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.schema.names import identifier_rank, is_account_holder
from churnsift.core.table.splits.dating import Dating, find_dating
from churnsift.core.table.table import Column, Table
from churnsift.core.table.values.customers import MIX, customer_codes, group_codes, successive

FEWEST_CUSTOMERS, MOST_ROWS_EACH = 30, 160  # for a column's values to be taken for customers
FEWEST_NAMED = 15  # under a name such as `client`
RECURRING_SHARE = 0.3  # of the rows, that must be customers' further ones if no key names them
LASTING = 0.25  # Cohen's kappa between rows that may be one customer's, of an attribute that lasts
MOST_ANCHORS, MOST_COLUMNS, HEAD = 4, 100, 20_000  # how much of a table is searched for those
EXPECTED = 20  # events that chance would give, before their absence is evidence
FEW_COPIES = 0.02  # of the rows: so many customers with different identifiers can be alike
MOST_LOADS = 60  # a date with more values belongs to the customer, and is no export's timestamp
LARGEST_COPY = 20  # more rows with the same values are a kind of customer, such as the inactive


@dataclass(frozen=True, eq=False)
class Repeats:
    """How a table's rows repeat. `customers` and `copies` are codes by row, or None without
    repeats."""

    customers: Ints | None
    key: str | None  # the column that tells the customers apart, if one does
    key_is_identifier: bool  # otherwise it is only a value that a customer's rows share
    dating: Dating | None
    persistence: float  # 1 if a customer's next label is their last, and 0 if it is independent
    copies: Ints | None


def _bits(column: pd.Series) -> np.ndarray:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array.codes.astype(np.uint64)
    return column.to_numpy().view(np.uint64)


def row_hashes(frame: pd.DataFrame, label: Flags | Floats) -> tuple[np.ndarray, float]:
    """A hash of each row's label and columns, and the chance that two unrelated rows agree in the
    columns. A numeric label counts as a column."""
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


def _label_changes(table: Table, codes: Ints) -> tuple[int, float]:
    """How many pairs of rows within groups differ in their label, and how many would by chance.

    `codes` has each row's group.
    """
    # Neighbours in a sorted file are alike anyway.
    shuffled = np.random.default_rng(0).random(len(codes))
    first, second = (table.outcomes[rows] for rows in successive(codes, shuffled))
    shares = np.unique([*first, *second], return_counts=True)[1] / max(2 * len(first), 1)
    return int((first != second).sum()), len(first) * (1 - float(shares @ shares))


def _persistence(table: Table, codes: Ints, dating: Dating | None) -> float:
    first, second = (table.outcomes[r] for r in successive(codes, dating.days if dating else None))
    return table.target_type.labels.persistence(first, second)


def _dating(table: Table, customers: Ints) -> Dating | None:
    """The column that orders each customer's rows. Ages are first turned back into dates."""

    def as_read(column: Column) -> pd.Series:
        values, notation = table.frame[column.name], column.notation
        if notation.lag is None:
            return values
        days = (notation.own_date or 0) + (values if notation.ahead else -values)
        return pd.Series((days.to_numpy() * 86_400).round().astype("M8[s]"))

    columns = (column for column in table.columns if column.role not in ("target", "leak"))
    return find_dating(customers, {column.name: as_read(column) for column in columns})


def _possible_keys(table: Table) -> Iterator[str]:
    """Columns with many values that are no measurements, the likeliest name first."""
    ranked = sorted(enumerate(table.columns), key=lambda pair: -identifier_rank(pair[1].name))
    for position, column in ranked:
        name, is_named = column.name, identifier_rank(column.name) > 0
        if column.role == "target" or column.kind == "date" or column.notation.lag is not None:
            continue
        if column.kind == "number":
            if is_named or (position == 0 and column.role == "attribute" and not column.suspect):
                yield name
        elif column.kind == "text" or len(table.frame[name].cat.categories) >= FEWEST_NAMED:
            yield name


def _could_be_customers(codes: Ints, is_named: bool = False) -> bool:
    sizes = np.bincount(codes)
    if is_named:
        return bool(len(sizes) >= FEWEST_NAMED and np.median(sizes) <= MOST_ROWS_EACH)
    return bool((sizes > 1).sum() >= FEWEST_CUSTOMERS and sizes.max() <= MOST_ROWS_EACH)


def _has_one_label(table: Table, codes: Ints) -> bool:
    """Whether the label changes within these groups far less often than chance would have it."""
    changes, expected = _label_changes(table, codes)
    return expected >= EXPECTED and changes <= expected / 10


def _is_once_a_date(codes: Ints, dating: Dating | None) -> bool:
    """Whether each group has at most about one row at each snapshot, as a customer does. Strangers
    who share a value, such as a town, would often share a date too."""
    if dating is None or not dating.step:
        return False
    moments, sizes = group_codes(dating.days), np.bincount(codes)
    expected = float(sizes @ (sizes - 1)) / 2 / (moments.max() + 1)
    clashes = len(codes) - len(np.unique(codes * (moments.max() + 1) + moments))
    return expected >= EXPECTED and clashes <= min(expected, len(codes)) / 50


def _customers(table: Table) -> tuple[Ints | None, str | None, bool]:
    """Find customers with several rows, by the identifier or else by a column that behaves as one.

    Returns their codes, that column, and whether it is their identifier.
    """
    if (name := table.identifier) is not None:
        if (codes := customer_codes(table.frame[name])) is not None:
            return codes, name, True
        if identifier_rank(name) > 3 or table.options.identifier:
            return None, None, False
    for name in _possible_keys(table):
        is_named = identifier_rank(name) > 3 or is_account_holder(name)
        codes = customer_codes(table.frame[name])
        if codes is None or not _could_be_customers(codes, is_named):
            continue
        if identifier_rank(name) > 3 or _is_once_a_date(codes, _dating(table, codes)):
            return codes, name, True
        if is_account_holder(name) or _has_one_label(table, codes):
            return codes, name, False
    return _unnamed_customers(table), None, False


def _undated(table: Table) -> list[str]:
    return [c.name for c in table.attributes if c.kind != "date" and c.notation.lag is None]


def _stable_attribute_sets(table: Table) -> Iterator[list[str]]:
    """Yield candidate sets of attributes that stay the same in all of a customer's rows.

    Such a set can identify customers in a table without an identifier. The first is all categories.
    Each other starts from one attribute with many recurring values, and has the attributes that
    agree far more often than by chance among rows that share such a value.
    """
    yield [column.name for column in table.attributes if column.kind == "category"]
    head = table.frame.iloc[:HEAD]
    codes = {name: group_codes(_bits(head[name])) for name in _undated(table)}
    counts = {name: codes[name].max() + 1 for name in codes}
    most = (1 - RECURRING_SHARE) * len(head)
    recurring = (name for name in codes if FEWEST_CUSTOMERS <= counts[name] <= most)
    chance = {name: ((np.bincount(codes[name]) / len(head)) ** 2).sum() for name in codes}
    for anchor in sorted(recurring, key=lambda name: (chance[name], name))[:MOST_ANCHORS]:
        # Rows that share a rare value are often one customer's, and then share others too.
        first, second = successive(codes[anchor])
        excess = {n: (codes[n][first] == codes[n][second]).mean() - chance[n] for n in codes}
        yield [name for name in codes if excess[name] > LASTING * (1 - chance[name])]


def _unnamed_customers(table: Table) -> Ints | None:
    """A customer code for each row of a table in which no column names customers, or None.

    Rows are taken for one customer's if they agree in a set of stable attributes, provided that the
    label hardly ever changes within such groups.
    """
    if len(table.attributes) > MOST_COLUMNS:
        return None

    def codes_of(frame: pd.DataFrame) -> Ints | None:
        hashes, chance = row_hashes(frame, np.zeros(len(frame), bool))
        sizes = np.bincount(codes := group_codes(hashes))
        is_common = len(sizes) <= (1 - RECURRING_SHARE) * len(frame)
        return codes if is_common and sizes @ (sizes - 1) > 3 * chance * len(frame) ** 2 else None

    for names in (names for names in _stable_attribute_sets(table) if len(names) > 1):
        frame = table.frame[names]
        if len(frame) > HEAD and codes_of(frame.iloc[:HEAD]) is None:
            continue
        codes = codes_of(frame)
        if codes is not None and _could_be_customers(codes) and _has_one_label(table, codes):
            return codes
    return None


def _copies(table: Table, customers: Ints | None) -> Ints | None:
    """A code for each row that duplicates share, or None if there are no duplicates.

    Duplicates are equal in every attribute, except perhaps a date that only says when they were
    exported.
    """
    names, undated = [column.name for column in table.attributes], _undated(table)
    kept = [n for n in names if n in undated or table.frame[n].iloc[:HEAD].nunique() > MOST_LOADS]
    if 1 < len(kept) < len(names) and (codes := _alike(table, kept, customers)) is not None:
        return codes
    return _alike(table, names, customers)


def _alike(table: Table, names: list[str], customers: Ints | None) -> Ints | None:
    """A code for each row that is shared by rows which are equal in the columns `names`.

    None unless such rows are more common than chance gives, and mostly agree in their label.
    Different customers who only look alike would often differ in the label.
    """
    hashes, chance = row_hashes(table.frame[names], np.zeros(len(table.frame), bool))
    is_named = table.identifier is not None and identifier_rank(table.identifier) > 0
    by_chance = FEW_COPIES * len(hashes) if is_named else 0
    if (np.diff(np.sort(hashes)) == 0).sum() <= by_chance:
        return None
    codes = group_codes(hashes)
    sizes = np.bincount(codes)
    largest = max(LARGEST_COPY, 3 * np.median(sizes[sizes > 1]))
    codes = group_codes(np.where(sizes[codes] > largest, np.nan, codes))
    first, second = successive(codes)
    count = len(first) if customers is None else int((customers[first] != customers[second]).sum())
    pairs = float((sizes := np.bincount(codes)) @ (sizes - 1))
    if count <= by_chance or pairs <= 3 * chance * len(codes) ** 2:
        return None
    changes, expected = _label_changes(table, codes)
    return codes if changes <= expected / 2 else None


def find_repeats(table: Table) -> Repeats:
    """Find a table's recurring customers and its duplicate rows."""
    customers, key, key_is_identifier = _customers(table)
    dating = None if customers is None else _dating(table, customers)
    is_snapshots = table.recipe or (dating and dating.step)
    # Among snapshots, quiet customers look alike as a matter of course.
    copies = None if is_snapshots else _copies(table, customers)
    persistence = 1.0 if customers is None else _persistence(table, customers, dating)
    return Repeats(customers, key, key_is_identifier, dating, persistence, copies)
