"""Amounts in several currencies, which share no scale."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from churnsift.core.base.arrays import Floats
from churnsift.core.base.wording import listed
from churnsift.core.io.numbers import currencies_in
from churnsift.core.records import vocabulary
from churnsift.core.records.evidence.columns import Columns
from churnsift.core.records.keys import Records
from churnsift.core.records.vocabulary import is_payment, is_quantity, says_refund
from churnsift.core.schema.names import words
from churnsift.core.schema.recipe import OTHER, Fact

MOST_CURRENCIES = 12


class Currencies(NamedTuple):
    """A column that names the currency of each row of its file."""

    columns: Columns
    name: str
    levels: list[str]  # the commonest first


def find_currencies(columns: Columns) -> Currencies | None:
    """The file's column of currencies, even if it has only one."""
    candidates = []
    for name in columns.of_kind("category"):
        counts = columns.values[name].value_counts()
        levels = list(counts.index[counts > 0])
        known = sum(bool(currencies_in([level.upper()])) for level in levels)
        if vocabulary.has_word(vocabulary.CURRENCY, name) or known >= max(2, 0.6 * len(levels)):
            candidates.append(Currencies(columns, name, levels))
    return max(candidates, key=lambda currencies: len(currencies.levels) > 1, default=None)


def _currencies_for(columns: Columns, all_currencies: Sequence[Currencies]) -> Currencies | None:
    """The column of currencies that applies to a file's amounts, or None unless it has several.

    That is the file's own column, or else one in a file of customer facts. Only a log of refunds
    may use another log's. For any other file, a currency from a later payment would reveal that the
    customer went on to pay.
    """
    is_of_refunds = columns.file.is_of_refunds
    of_file = next((c for c in all_currencies if c.columns is columns), None)
    if of_file and (len(of_file.levels) > 1 or not is_of_refunds):
        return of_file if len(of_file.levels) > 1 else None
    several = (currencies for currencies in all_currencies if len(currencies.levels) > 1)
    return next((c for c in several if is_of_refunds or c.columns.file.role == "customers"), None)


def in_rows_of(records: Records, holder: Records, values: Floats) -> Floats:
    """Look up a value in the file `holder` for each row of the file `records`, by customer.

    `values` has an entry for each row of `holder`. A customer gets their earliest value that is not
    blank, or NaN. If the two files are the same, each row keeps its own value.
    """
    if holder is records:
        return values
    rows = np.flatnonzero(holder.usable & ~np.isnan(values))
    rows = rows if holder.day is None else rows[np.argsort(holder.day[rows], kind="stable")]
    first = np.full(records.customer_count + 1, np.nan)
    first[holder.customers[rows[::-1]]] = values[rows[::-1]]
    return first[records.customers]


def _is_converted(name: str) -> bool:
    """Whether a column's name, like `amount_usd`, fixes its currency for every row."""
    return any(currencies_in([word.upper()]) for word in words(name))


def _is_money(fact: Fact) -> bool:
    is_repaid = says_refund(fact.name) and not is_quantity(fact.name)
    return bool(fact.price) or is_payment(fact.name) or is_repaid


def split_by_currency(columns: Columns, all_currencies: Sequence[Currencies]) -> None:
    """If a file has several currencies, replace each fact of money by one for each currency."""
    if not (currencies := _currencies_for(columns, all_currencies)):
        return
    holder, name, facts = currencies.columns, currencies.name, columns.fields["facts"]
    numbers = [fact for fact in facts if fact.kind == "number" and not _is_converted(fact.name)]
    # Beside a column of currencies, a file's only number is money under any name.
    is_alone = holder is columns and len(numbers) == 1 and not is_quantity(numbers[0].name)
    money = numbers if is_alone else list(filter(_is_money, numbers))
    levels = sorted(currencies.levels[:MOST_CURRENCIES])
    where = "" if holder is columns else f", going by '{name}' in {holder.filename}"
    text = (
        f"{columns.filename} has amounts in {listed(levels)}{where}. Each currency has its own "
        "attributes, so that they share no scale."
    )
    if not money or not columns.decide("currencies", text):
        return
    is_listed = holder.rows_with(name, levels).astype(float)
    is_listed = in_rows_of(columns.records, holder.records, is_listed)
    if not (is_listed[columns.records.usable] == 1).all():  # a rare currency, or a blank
        levels.append(OTHER)
    copies = {fact: [fact.replace(currency=level) for level in levels] for fact in money}
    columns.fields["facts"] = [copy for fact in facts for copy in copies.get(fact, [fact])]
    columns.fields["currency"] = holder.fields["currency"] = name
    columns.fields["currency_part"] = None if holder is columns else holder.file.name
