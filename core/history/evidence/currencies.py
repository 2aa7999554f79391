"""Amounts in several currencies, which share no scale."""

import re

from churnsift.core.base.wording import listed
from churnsift.core.data.names import words
from churnsift.core.data.reading.numbers import currencies_in
from churnsift.core.data.recipe import OTHER, Fact
from churnsift.core.history.evidence.columns import Columns
from churnsift.core.history.evidence.numbers import is_payment, is_quantity

MOST_CURRENCIES = 12
_NAME = re.compile(r"currency|ccy|curr|wa(e)?hrung|devise|moneda|moeda|valuta|waluta")


def _holds_currencies(name: str, levels: list[str]) -> bool:
    known = sum(bool(currencies_in([level.upper()])) for level in levels)
    return len(levels) > 1 and (
        any(map(_NAME.fullmatch, words(name))) or known >= 0.6 * len(levels)
    )


def _is_converted(name: str) -> bool:
    """As `amount_usd`, which is in one currency in every row."""
    return any(currencies_in([word.upper()]) for word in words(name))


def by_currency(columns: Columns, facts: list[Fact]) -> tuple[str | None, list[Fact]]:
    """The column of currencies, if there is one, and the facts with each amount of money as one
    fact for each currency."""
    numbers = [fact for fact in facts if fact.kind == "number" and not _is_converted(fact.name)]
    money = [fact for fact in numbers if fact.price or is_payment(fact.name)]
    money = money or [fact for fact in numbers if len(numbers) == 1 and not is_quantity(fact.name)]
    for name in columns.named("category") if money else ():
        counts = columns.values[name].value_counts()
        if _holds_currencies(name, levels := list(counts.index[counts > 0])):
            levels = sorted(levels[:MOST_CURRENCIES])
            text = (
                f"{columns.file} has amounts in {listed(levels)}. Each currency has its own "
                "attributes, so that they share no scale."
            )
            if not columns.findings.decide("currencies", text):
                break
            has_others = not columns.has(name, levels).all()  # blanks among them
            levels += [OTHER] * has_others
            copies = {fact: [fact.replace(currency=level) for level in levels] for fact in money}
            return name, [own for fact in facts for own in copies.get(fact, [fact])]
    return None, facts
