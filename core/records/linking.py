"""Which column of each file names its customers, and joining files by the keys that they share."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnsift.core.base.arrays import Ints
from churnsift.core.io.cells import as_strings
from churnsift.core.io.numbers import matches
from churnsift.core.records.days import date_columns, sample_cells
from churnsift.core.records.files import RecordFile
from churnsift.core.records.identities import normalized
from churnsift.core.records.vocabulary import CONTACT, DOCUMENT_NUMBER, says_refund
from churnsift.core.schema.names import (
    identifier_rank,
    is_account_holder,
    is_measure,
    is_money,
    is_row_number,
    name_key,
    says,
)
from churnsift.core.schema.recipe import Link

HEAD = 200_000  # rows that a guess looks at
BARE, OF_A_CUSTOMER = 3, 4  # the `identifier_rank` of `id`, and of `customer_id`
FEWEST_KEYS = 20  # a column with fewer values is a category


def cell_codes(file: RecordFile, name: str) -> Ints:
    """A code for each distinct cell among the first rows."""
    cells = as_strings(file.grid.cells(name)[:HEAD]).fill_null("")
    return np.asarray(cells.dictionary_encode().indices.to_numpy(), np.int64)


def _names_a_key(name: str) -> bool:
    return bool(identifier_rank(name)) or says(DOCUMENT_NUMBER, name) or name.endswith("#")


def _names_customers(name: str) -> bool:
    return identifier_rank(name) == OF_A_CUSTOMER or is_account_holder(name)


def _key_by_name(file: RecordFile, files: Sequence[RecordFile]) -> str | None:
    """The column that likeliest names customers, judged by its name, by other files having it too,
    and by having more values than a category has."""

    def merit(name: str) -> tuple[bool, bool, int, bool, int]:
        rank, codes = identifier_rank(name), cell_codes(file, name)
        repeats = bool(FEWEST_KEYS < codes.max() < 0.9 * len(codes))
        # Beside `customer`, an `id` is the row's own, however many files have one.
        is_holder = is_account_holder(name) and (
            repeats or file.role != "customers" or bool(file.left)
        )
        shared = sum(bool(other.find(name)) for other in files) if rank != BARE or repeats else 0
        return rank == OF_A_CUSTOMER, is_holder, shared, repeats, rank

    def is_a_category(name: str) -> bool:
        """Whether it has too few values for a key, like a `phone` that is iPhone or Android."""
        codes = cell_codes(file, name)
        is_few = codes.max() < min(FEWEST_KEYS, len(codes) / 50)
        return bool(identifier_rank(name) < OF_A_CUSTOMER and is_few)

    named = [n for n in file.grid.names if identifier_rank(n) or CONTACT.fullmatch(name_key(n))]
    if not named and len(files) > 1:
        others = {name for name in file.grid.names if not is_money(name)} - set(date_columns(file))
        named = [n for n in file.grid.names if n in others and all(f.find(n) for f in files)]
    named = [name for name in named if not is_row_number(name) and not is_a_category(name)]
    bare = [name for name in named if identifier_rank(name) == BARE]
    if bare and is_account_holder(file.name.removesuffix("s")):  # the `id` of accounts.csv
        named = [name for name in named if identifier_rank(name) == OF_A_CUSTOMER] or bare
    return max(named, key=merit, default=None)


def _distinct_keys(cells: pa.Array) -> pa.Array:
    """A column's distinct values, normalized as customers' names are, without blanks."""
    keys = normalized(pc.utf8_trim_whitespace(pc.unique(as_strings(cells)).drop_null()))
    return keys.filter(pc.not_equal(keys, ""))


def _share_found(file: RecordFile, name: str, other: RecordFile, column: str) -> float:
    """Of a sample of this column's values, the share that the other file's column has."""
    keys = _distinct_keys(sample_cells(file.grid.cells(name)))
    is_found = pc.is_in(keys, _distinct_keys(other.grid.cells(column)[: 10 * HEAD]))
    return float(is_found.true_count / max(len(keys), 1))


def _has_distinctive_values(file: RecordFile, name: str) -> bool:
    """Whether a column's values are so distinctive that finding them in another file proves a link.

    Small whole numbers and dates are not: any two such columns overlap.
    """
    keys = _distinct_keys(sample_cells(file.grid.cells(name)))
    return len(keys) >= FEWEST_KEYS and not matches(keys, r"^\d{1,5}$|^\d+[-/.,]\d").any()


def _is_key_of(lookup: RecordFile, column: str) -> bool:
    """Whether each value of the column belongs to one customer. A file with only a few values in
    its customer column, such as a list of plans, has no such key."""
    keys, customers = cell_codes(lookup, column), cell_codes(lookup, lookup.customer or "")
    if customers.max() < FEWEST_KEYS and not identifier_rank(lookup.customer or ""):
        return False
    return bool(len(np.unique(keys * (customers.max() + 1) + customers)) <= 1.02 * (keys.max() + 1))


def _may_name_sales(file: RecordFile, name: str) -> bool:
    """Whether this is a log of refunds, and the column may say which sale was refunded."""
    if not file.is_of_refunds or _names_customers(name):
        return False
    is_amount = is_money(name) or is_measure(name)
    return _names_a_key(name) or (not is_amount and cell_codes(file, name).max() > file.rows / 2)


def _referenced_columns(file: RecordFile, name: str, lookup: RecordFile) -> Iterator[str]:
    """Yield the columns of `lookup` to which the column `name` of `file` may be a foreign key.

    Those that match by name come first, and then those that match by their values.
    """
    names = [column for column in lookup.grid.names if column != lookup.customer]
    table = name_key(lookup.name).removesuffix("s")
    for column in names:
        if identifier_rank(column) != BARE:
            if column == lookup.find(name):
                yield column
        elif table.endswith(name_key(name).removesuffix("id") or " "):  # subscription_id and id
            yield column
    if _may_name_sales(file, name):
        keys = filter(_names_a_key, names)  # as parent_id and order_id
        yield from (column for column in keys if _share_found(file, name, lookup, column) >= 0.9)
    customer = lookup.customer or ""
    if _has_distinctive_values(file, name) and not _share_found(file, name, lookup, customer):
        yield from (column for column in names if _share_found(file, name, lookup, column) >= 0.5)


def _link(file: RecordFile, name: str, lookups: Sequence[RecordFile]) -> Link | None:
    """The link from the column `name` to the customers, through one of the files `lookups`.

    None if the column names customers itself, or if no link is found.
    """
    if any(lookup.find(name) == lookup.customer and not lookup.link for lookup in lookups):
        return None
    for lookup in lookups:
        for column in _referenced_columns(file, name, lookup):
            if _is_key_of(lookup, column):
                return Link(part=lookup.name, column=column)
    return None


def _main_first(files: Sequence[RecordFile]) -> list[RecordFile]:
    """The files in order: customer facts first, then those with leaving dates, refunds last."""
    return sorted(files, key=lambda f: (f.role != "customers", not f.left, f.is_of_refunds))


def _lookup_files(file: RecordFile, earlier: Iterable[RecordFile]) -> list[RecordFile]:
    """The files among `earlier` in which `file` may look up its customers.

    Those are files of customer facts. A log of refunds may use any file, since it may name only the
    sale that was refunded.
    """
    return [f for f in earlier if f.customer and (f.role == "customers" or file.is_of_refunds)]


def with_links(files: Sequence[RecordFile]) -> list[RecordFile]:
    """The files with their `link` set. One that names only subscriptions, say, is linked through
    the file that says whose they are."""
    linked: dict[RecordFile, RecordFile] = {}
    for file in _main_first(files):
        lookups = _lookup_files(file, linked.values())
        link = _link(file, file.customer, lookups) if file.customer else None
        linked[file] = replace(file, link=link)
    return [linked[file] for file in files]


def _counts_up(file: RecordFile, name: str) -> bool:
    """Whether a column numbers the rows, with hardly a gap."""
    cells = as_strings(file.grid.cells(name)[:HEAD]).to_pandas()
    numbers = pd.to_numeric(cells, errors="coerce")
    return bool(numbers.is_unique and numbers.max() - numbers.min() < 1.05 * len(numbers))


def _numbers_its_rows(file: RecordFile, name: str, others: Sequence[RecordFile]) -> bool:
    """Whether a column is the key of a file that is not about customers, as `plan_id` of plans is.
    Its numbers can equal those of customers without meaning them."""
    table = name_key(file.name).removesuffix("s")
    if _names_customers(name) or is_account_holder(table):
        return False
    if not any(_names_customers(other.customer or "") for other in others):
        return False
    is_bare = identifier_rank(name) == BARE
    if file.is_of_refunds:
        return is_bare or says_refund(name) or _counts_up(file, name)
    is_row_key = file.rows < FEWEST_KEYS if is_bare else name_key(name).removesuffix("id") == table
    return is_row_key and not _link(file, name, [other for other in others if other.customer])


def _key_by_values(file: RecordFile, names: list[str], earlier: Sequence[RecordFile]) -> str | None:
    """The first column among `names` whose values are customers of the `earlier` files, or can be
    linked to them. None if there is no such column."""
    lookups = _lookup_files(file, earlier)

    def leads_there(name: str) -> bool:
        if name != file.customer and not _has_distinctive_values(file, name):
            is_key = _names_a_key(name) or _may_name_sales(file, name)
            return bool(is_key and _link(file, name, lookups))
        shares = (_share_found(file, name, other, other.customer or "") for other in earlier)
        return any(shares) or bool(_link(file, name, lookups))

    return next(filter(leads_there, names), None)


def with_customers(files: Sequence[RecordFile]) -> list[RecordFile]:
    """The files, with a guess at each customer column that the user has not chosen."""
    guessed = {
        file: file if file.is_customer_chosen else replace(file, customer=_key_by_name(file, files))
        for file in _main_first(files)
    }
    earlier: list[RecordFile] = []
    for given in sorted(guessed, key=lambda file: guessed[file].customer is None):
        file = guessed[given]
        if not file.is_customer_chosen:
            others = [other for other in guessed.values() if other is not file]
            names = [*filter(None, [file.customer]), *file.grid.names]
            names = [name for name in names if not _numbers_its_rows(file, name, others)]
            guess = file.customer if file.customer in names else None
            guess = (_key_by_values(file, names, earlier) if earlier else None) or guess
            guessed[given] = file = replace(file, customer=guess)
        if file.customer:
            earlier.append(file)
    return [guessed[file] for file in files]
