"""Which column of each file names its customers, and joining files by the keys that they share."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnsift.core.base.arrays import Ints
from churnsift.core.io.cells import as_strings
from churnsift.core.io.numbers import matches
from churnsift.core.records.days import date_columns, sample_of
from churnsift.core.records.files import RecordFile
from churnsift.core.records.identities import loosely
from churnsift.core.records.statuses import says_refund
from churnsift.core.schema.names import (
    identifier_rank,
    is_measure,
    is_money,
    is_row_number,
    name_key,
    names_holders,
    says,
)
from churnsift.core.schema.recipe import Link

_CONTACT = re.compile(r"(customer|billing|buyer|client|member|user)(user|username|login|e?mail\w*)")
_NUMBERING = re.compile(r"\b(no|nr|number|\w*nummer|numero|ref|reference|invoice|order|receipt)$")
HEAD = 200_000  # rows that a guess looks at
BARE, OF_A_CUSTOMER = 3, 4  # the `identifier_rank` of `id`, and of `customer_id`
FEWEST_KEYS = 20  # a column with fewer values is a category


def codes_of(file: RecordFile, name: str) -> Ints:
    """A code for each distinct cell among the first rows."""
    cells = as_strings(file.grid.cells(name)[:HEAD]).fill_null("")
    return np.asarray(cells.dictionary_encode().indices.to_numpy(), np.int64)


def _names_a_key(name: str) -> bool:
    return bool(identifier_rank(name)) or says(_NUMBERING, name) or name.endswith("#")


def _names_customers(name: str) -> bool:
    return identifier_rank(name) == OF_A_CUSTOMER or names_holders(name)


def _by_name(file: RecordFile, files: Sequence[RecordFile]) -> str | None:
    """By its name, by other files having it too, and by repeating less than a plan's does."""

    def merit(name: str) -> tuple[bool, bool, int, bool, int]:
        rank, codes = identifier_rank(name), codes_of(file, name)
        repeats = bool(FEWEST_KEYS < codes.max() < 0.9 * len(codes))
        # Beside `customer`, an `id` is the row's own, however many files have one.
        is_holder = names_holders(name) and (repeats or file.role != "customers" or bool(file.left))
        shared = sum(bool(other.find(name)) for other in files) if rank != BARE or repeats else 0
        return rank == OF_A_CUSTOMER, is_holder, shared, repeats, rank

    def is_a_category(name: str) -> bool:
        """As a `phone` that is iPhone or Android."""
        codes = codes_of(file, name)
        is_few = codes.max() < min(FEWEST_KEYS, len(codes) / 50)
        return bool(identifier_rank(name) < OF_A_CUSTOMER and is_few)

    named = [n for n in file.grid.names if identifier_rank(n) or _CONTACT.fullmatch(name_key(n))]
    if not named and len(files) > 1:
        others = {name for name in file.grid.names if not is_money(name)} - set(date_columns(file))
        named = [n for n in file.grid.names if n in others and all(f.find(n) for f in files)]
    named = [name for name in named if not is_row_number(name) and not is_a_category(name)]
    bare = [name for name in named if identifier_rank(name) == BARE]
    if bare and names_holders(file.name.removesuffix("s")):  # the `id` of accounts.csv
        named = [name for name in named if identifier_rank(name) == OF_A_CUSTOMER] or bare
    return max(named, key=merit, default=None)


def _keys(cells: pa.Array) -> pa.Array:
    keys = loosely(pc.utf8_trim_whitespace(pc.unique(as_strings(cells)).drop_null()))
    return keys.filter(pc.not_equal(keys, ""))


def _share_found(file: RecordFile, name: str, other: RecordFile, column: str) -> float:
    """Of a sample of this column's values, the share that the other file's column has."""
    own = _keys(sample_of(file.grid.cells(name)))
    found = pc.is_in(own, _keys(other.grid.cells(column)[: 10 * HEAD]))
    return float(found.true_count / max(len(own), 1))


def _are_telling(file: RecordFile, name: str) -> bool:
    """Whether another file could have these values only by meaning the same things. Two columns of
    counting numbers overlap whatever they count, and so do two of dates."""
    own = _keys(sample_of(file.grid.cells(name)))
    return len(own) >= FEWEST_KEYS and not matches(own, r"^\d{1,5}$|^\d+[-/.,]\d").any()


def _is_key_of(holder: RecordFile, column: str) -> bool:
    """Whether each value of the column is one customer's. A few plans are no customers."""
    keys, people = codes_of(holder, column), codes_of(holder, holder.customer or "")
    if people.max() < FEWEST_KEYS and not identifier_rank(holder.customer or ""):
        return False
    return bool(len(np.unique(keys * (people.max() + 1) + people)) <= 1.02 * (keys.max() + 1))


def _may_name_sales(file: RecordFile, name: str) -> bool:
    """As any column of many values in a log of refunds may, unless it is of amounts."""
    if not file.is_of_refunds or _names_customers(name):
        return False
    is_amount = is_money(name) or is_measure(name)
    return _names_a_key(name) or (not is_amount and codes_of(file, name).max() > file.rows / 2)


def _ways(file: RecordFile, name: str, holder: RecordFile) -> Iterator[str]:
    """The holder's columns that this one refers to: by name, or else by their values."""
    names = [own for own in holder.grid.names if own != holder.customer]
    table = name_key(holder.name).removesuffix("s")
    for own in names:
        if identifier_rank(own) != BARE:
            if own == holder.find(name):
                yield own
        elif table.endswith(name_key(name).removesuffix("id") or " "):  # subscription_id and id
            yield own
    if _may_name_sales(file, name):
        keys = filter(_names_a_key, names)  # as parent_id and order_id
        yield from (own for own in keys if _share_found(file, name, holder, own) >= 0.9)
    if _are_telling(file, name) and not _share_found(file, name, holder, holder.customer or ""):
        yield from (own for own in names if _share_found(file, name, holder, own) >= 0.5)


def _link(file: RecordFile, name: str, holders: Sequence[RecordFile]) -> Link | None:
    if any(holder.find(name) == holder.customer and not holder.link for holder in holders):
        return None
    ways = ((holder, own) for holder in holders for own in _ways(file, name, holder))
    return next((Link(part=h.name, column=own) for h, own in ways if _is_key_of(h, own)), None)


def _main_first(files: Sequence[RecordFile]) -> list[RecordFile]:
    """The file whose customers are the table's, other customer facts, and last of all refunds."""
    return sorted(files, key=lambda f: (f.role != "customers", not f.left, f.is_of_refunds))


def _holders(file: RecordFile, earlier: Iterable[RecordFile]) -> list[RecordFile]:
    """The files in which this one may look up its customers. A refund may name only its sale."""
    return [f for f in earlier if f.customer and (f.role == "customers" or file.is_of_refunds)]


def with_links(files: Sequence[RecordFile]) -> list[RecordFile]:
    """A file that names subscriptions, say, is linked through the file that says whose they are."""
    found: dict[RecordFile, RecordFile] = {}
    for file in _main_first(files):
        holders = _holders(file, found.values())
        link = _link(file, file.customer, holders) if file.customer else None
        found[file] = replace(file, link=link)
    return [found[file] for file in files]


def _counts_up(file: RecordFile, name: str) -> bool:
    """Whether a column numbers the rows, with hardly a gap."""
    cells = as_strings(file.grid.cells(name)[:HEAD]).to_pandas()
    numbers = pd.to_numeric(cells, errors="coerce")
    return bool(numbers.is_unique and numbers.max() - numbers.min() < 1.05 * len(numbers))


def _numbers_its_rows(file: RecordFile, name: str, others: Sequence[RecordFile]) -> bool:
    """Whether a column is the key of a file that is not about customers, as `plan_id` of plans is.
    Its numbers can equal those of customers without meaning them."""
    table = name_key(file.name).removesuffix("s")
    if _names_customers(name) or names_holders(table):
        return False
    if not any(_names_customers(other.customer or "") for other in others):
        return False
    is_bare = identifier_rank(name) == BARE
    if file.is_of_refunds:
        return is_bare or says_refund(name) or _counts_up(file, name)
    is_own = file.rows < FEWEST_KEYS if is_bare else name_key(name).removesuffix("id") == table
    return is_own and not _link(file, name, [other for other in others if other.customer])


def _by_values(file: RecordFile, names: list[str], earlier: Sequence[RecordFile]) -> str | None:
    """The first of these columns that leads to the customers of the earlier files."""
    holders = _holders(file, earlier)

    def leads_there(name: str) -> bool:
        if name != file.customer and not _are_telling(file, name):
            is_key = _names_a_key(name) or _may_name_sales(file, name)
            return bool(is_key and _link(file, name, holders))
        shares = (_share_found(file, name, other, other.customer or "") for other in earlier)
        return any(shares) or bool(_link(file, name, holders))

    return next(filter(leads_there, names), None)


def with_customers(files: Sequence[RecordFile]) -> list[RecordFile]:
    """With a guess at each customer column that the user has not chosen."""
    found = {
        file: file if file.is_customer_chosen else replace(file, customer=_by_name(file, files))
        for file in _main_first(files)
    }
    earlier: list[RecordFile] = []
    for given in sorted(found, key=lambda file: found[file].customer is None):
        file = found[given]
        if not file.is_customer_chosen:
            others = [other for other in found.values() if other is not file]
            names = [*filter(None, [file.customer]), *file.grid.names]
            names = [name for name in names if not _numbers_its_rows(file, name, others)]
            guess = file.customer if file.customer in names else None
            guess = (_by_values(file, names, earlier) if earlier else None) or guess
            found[given] = file = replace(file, customer=guess)
        if file.customer:
            earlier.append(file)
    return [found[file] for file in files]
