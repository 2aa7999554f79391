"""A file's loaded values with its part of the recipe, and the steps that need several loaded files:
checking currencies, and tying logs of refunds to the sales."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Floats
from churnsift.core.base.errors import TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted, listed
from churnsift.core.records import vocabulary
from churnsift.core.records.decisions import BuildNotes
from churnsift.core.records.evidence.currencies import in_rows_of
from churnsift.core.records.evidence.refunds import main_amount, sales_among
from churnsift.core.records.keys import Records
from churnsift.core.records.vocabulary import is_payment
from churnsift.core.schema.names import category_key, says
from churnsift.core.schema.recipe import OTHER, Part
from churnsift.core.schema.respelling import respellings

MOST_UNKNOWN = 0.02  # of a file's rows may be in a currency that the recipe lacks


@dataclass(frozen=True, eq=False)
class InputColumn:
    """A column as floats: numbers, days since 1970, or positions in `levels`. A blank is NaN."""

    numbers: Floats
    levels: pd.Index | None = None

    def codes_of(self, wanted: Sequence[str]) -> list[int]:
        """The positions of these values, however this export spells them."""
        levels = [] if self.levels is None else list(self.levels)
        absent = [level for level in wanted if level not in levels]
        spellings = {*map(category_key, absent), *respellings(absent)}
        return [
            k for k, name in enumerate(levels) if name in wanted or category_key(name) in spellings
        ]


@dataclass(frozen=True, eq=False)
class LoadedPart:
    """A file, its part of the recipe, and the values of that part's inputs."""

    records: Records
    part: Part
    columns: dict[str, InputColumn]


def unknown_currencies(loaded_parts: Sequence[LoadedPart]) -> Iterator[Notice]:
    """Notices about amounts in a currency that the recipe lacks. They count as nothing, so a file
    with many is refused."""
    by_name = {loaded.part.name: loaded for loaded in loaded_parts}
    for loaded in loaded_parts:
        part, file = loaded.part, loaded.records.file
        takes_any = any(fact.currency == OTHER for fact in part.facts)
        if takes_any or not (part.currency and part.currencies):
            continue
        holder = by_name[part.currency_part or part.name]
        currencies = holder.columns[part.currency]
        codes = in_rows_of(loaded.records, holder.records, currencies.numbers)
        amounts = [loaded.columns.get(fact.name) for fact in part.facts if fact.currency]
        has_amount = np.any([np.abs(amount.numbers) > 0 for amount in amounts if amount], axis=0)
        is_new = ~np.isin(codes, currencies.codes_of(part.currencies)) & has_amount
        is_new &= loaded.records.usable
        text = (
            f"In {counted(int(is_new.sum()), 'row')}, '{part.currency}' is none of "
            f"{listed(part.currencies, 12)}, so the amounts count as nothing."
        )
        if is_new.mean() > MOST_UNKNOWN:
            raise TableError(f"{file.filename}: {text} Build the table and fit the model again.")
        if is_new.any():
            yield file.notice("new-currency", text)


def _as_refunds(log: LoadedPart, sales: LoadedPart, notes: BuildNotes) -> LoadedPart:
    """The log of refunds `log`, with a part that subtracts its amounts from the totals of `sales`.

    It is unchanged if either file has no amount, if only one is split by currency, or if the user
    has turned this decision off.
    """
    repaid, sale = main_amount(log.part), main_amount(sales.part)
    if not repaid or not sale or bool(repaid.currency) != bool(sale.currency):
        return log
    money = [f.name for f in sales.part.facts if f.kind == "number" and is_payment(f.name)]
    totals = [name for name in sales_among(money) if says(vocabulary.TOTAL, name)]
    lowers = tuple(dict.fromkeys([sale.quantity, *totals]))
    text = (
        f"{log.part.file} holds refunds. Its '{repaid.quantity}' is taken off the totals of "
        f"{listed(lowers)} in {sales.part.file}, on the day of each refund."
    )
    if not notes.decide("refunds", text):
        return log
    facts = tuple(
        fact.replace(lowers=lowers) if fact.quantity == repaid.quantity else fact
        for fact in log.part.facts
    )
    return replace(log, part=log.part.replace(facts=facts, refunds_of=sales.part.name))


def with_logs_of_refunds(
    loaded_parts: list[LoadedPart], sales: LoadedPart, notes: BuildNotes
) -> list[LoadedPart]:
    """The parts, with every log of refunds set to lower the totals of these sales."""
    return [
        _as_refunds(log, sales, notes)
        if log.part.role == "events" and log.records.file.is_of_refunds
        else log
        for log in loaded_parts
    ]
