"""A file's values once its columns are read, and what one file's values mean for another's."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Floats
from churnsift.core.base.errors import TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted, listed
from churnsift.core.records.decisions import Findings
from churnsift.core.records.evidence.currencies import in_rows_of
from churnsift.core.records.evidence.numbers import is_payment
from churnsift.core.records.evidence.refunds import main_amount, sales_among
from churnsift.core.records.keys import Records
from churnsift.core.schema.names import says
from churnsift.core.schema.recipe import OTHER, Part
from churnsift.core.schema.respelling import respellings
from churnsift.core.schema.spelling import category_key

_TOTAL = re.compile(r"\btotal\b")
MOST_UNKNOWN = 0.02  # of a file's rows may be in a currency that the recipe lacks


@dataclass(frozen=True, eq=False)
class Values:
    """A number, a date as its day, or a category as its position in `levels`. A blank is NaN."""

    numbers: Floats
    levels: pd.Index | None = None

    def codes_of(self, wanted: Sequence[str]) -> list[int]:
        """The positions of these values, however this export spells them."""
        own = [] if self.levels is None else list(self.levels)
        absent = [level for level in wanted if level not in own]
        spellings = {*map(category_key, absent), *respellings(absent)}
        return [
            k for k, name in enumerate(own) if name in wanted or category_key(name) in spellings
        ]


@dataclass(frozen=True, eq=False)
class Reading:
    """A file, its part of the recipe, and the values of that part's inputs."""

    records: Records
    part: Part
    columns: dict[str, Values]


def unknown_currencies(readings: Sequence[Reading]) -> Iterator[Notice]:
    """Amounts in a currency that the recipe does not know count as nothing, so many are refused."""
    by_name = {reading.part.name: reading for reading in readings}
    for reading in readings:
        part, file = reading.part, reading.records.file
        if not (part.currency and part.currencies) or any(
            fact.currency == OTHER for fact in part.facts
        ):
            continue
        holder = by_name[part.currency_part or part.name]
        currencies = holder.columns[part.currency]
        codes = in_rows_of(reading.records, holder.records, currencies.numbers)
        amounts = [reading.columns.get(fact.name) for fact in part.facts if fact.currency]
        has_amount = np.any([np.abs(own.numbers) > 0 for own in amounts if own], axis=0)
        is_new = ~np.isin(codes, currencies.codes_of(part.currencies)) & has_amount
        is_new &= reading.records.usable
        text = (
            f"In {counted(int(is_new.sum()), 'row')}, '{part.currency}' is none of "
            f"{listed(part.currencies, 12)}, so the amounts count as nothing."
        )
        if is_new.mean() > MOST_UNKNOWN:
            raise TableError(f"{file.filename}: {text} Build the table and fit the model again.")
        if is_new.any():
            yield file.notice("new-currency", text)


def _as_refunds(log: Reading, sales: Reading, findings: Findings) -> Reading:
    repaid, sale = main_amount(log.part), main_amount(sales.part)
    if not repaid or not sale or bool(repaid.currency) != bool(sale.currency):
        return log
    money = [f.name for f in sales.part.facts if f.kind == "number" and is_payment(f.name)]
    totals = [name for name in sales_among(money) if says(_TOTAL, name)]
    lowers = tuple(dict.fromkeys([sale.quantity, *totals]))
    text = (
        f"{log.part.file} holds refunds. Its '{repaid.quantity}' is taken off the totals of "
        f"{listed(lowers)} in {sales.part.file}, on the day of each refund."
    )
    if not findings.decide("refunds", text):
        return log
    facts = tuple(
        fact.replace(lowers=lowers) if fact.quantity == repaid.quantity else fact
        for fact in log.part.facts
    )
    return replace(log, part=log.part.replace(facts=facts, refunds_of=sales.part.name))


def with_logs_of_refunds(
    readings: list[Reading], sales: Reading, findings: Findings
) -> list[Reading]:
    """With every log of refunds set to lower the totals of these sales."""
    return [
        _as_refunds(own, sales, findings)
        if own.part.role == "events" and own.file.is_of_refunds
        else own
        for own in readings
    ]
