"""Money that was paid back: in a column beside the sale, in a log of its own, or on a later day."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags
from churnsift.core.records import statuses
from churnsift.core.records.evidence.columns import Columns
from churnsift.core.records.evidence.numbers import is_payment
from churnsift.core.schema.names import says
from churnsift.core.schema.recipe import Fact, Part

SHORT_DELAY, LONG_DELAY = 31, 92  # days
SURE = 3.0  # standard errors
_NO_SALE = re.compile(r"discount|tax|vat|fee|cost|profit|margin|balance|refund|shipping")
_NET = re.compile(r"\bnet(to)?\b")


def sales_among(money: Sequence[str]) -> list[str]:
    """Of these columns of money, those that say what was sold, and not its tax or its cost."""
    return [name for name in money if not says(_NO_SALE, name)] or list(money)


def delay_of(columns: Columns, has: Flags) -> int:
    """The days that it takes until rows are marked like these, or 0 if nothing shows a delay.

    If a sale is marked as refunded only weeks later, the newest sales of an export have the mark
    less often than the old ones.
    """
    records = columns.records
    assert records.day is not None
    rows = columns.sample_of(records.usable)
    # The lines of one invoice are one piece of evidence.
    sales = pd.Series(has[rows]).groupby([records.people[rows], records.day[rows]]).any()
    days, is_marked = sales.index.get_level_values(1).to_numpy(), sales.to_numpy()
    age = np.quantile(days, 0.995) - days
    if not (is_old := age > (LONG_DELAY if age.max() > 2 * LONG_DELAY else SHORT_DELAY)).any():
        return 0

    def is_rarer(is_new: Flags) -> bool:
        seen, expected = is_marked[is_new].sum(), is_marked[is_old].mean() * is_new.sum()
        # The square root of a count has a standard error of a half.
        return bool(seen < 0.7 * expected and 2 * (expected**0.5 - (seen + 0.5) ** 0.5) > SURE)

    if is_rarer((age > SHORT_DELAY) & (age <= 2 * SHORT_DELAY)):
        return LONG_DELAY
    return SHORT_DELAY if any(is_rarer(age <= days) for days in (7, 14, SHORT_DELAY)) else 0


def refunded_sale(columns: Columns, repaid: str, money: Sequence[str]) -> str | None:
    """The column of which `repaid` is the part that was paid back. A full refund equals it, and
    one that is often smaller than its refund is net already."""
    amounts = np.abs(columns.numbers(repaid))
    rows = np.flatnonzero(amounts > 0)
    excess = {name: amounts[rows] - columns.numbers(name)[rows] for name in sales_among(money)}
    gross = [n for n, own in excess.items() if not says(_NET, n) and (own > 0.01).mean() <= 0.2]
    return max(gross, key=lambda name: (np.abs(excess[name]) <= 0.01).sum(), default=None)


def main_amount(part: Part) -> Fact | None:
    """The fact of a log that says what each event was worth."""
    numbers = [fact for fact in part.facts if fact.kind == "number"]
    money = [f.quantity for f in numbers if is_payment(f.name) or statuses.says_refund(f.name)]
    names = [*(fact.quantity for fact in numbers if fact.price), *sales_among(money)]
    return next((fact for name in names for fact in numbers if fact.quantity == name), None)


def is_net(part: Part) -> bool:
    """Whether a log's own columns take its refunds off its totals."""
    marks = (text for rows in part.void for text in (rows.column, *rows.values))
    sale = main_amount(part)
    signs = part.refunds, sale and says(_NET, sale.name), any(map(statuses.says_refund, marks))
    return any(signs) or any(fact.lowers for fact in part.facts)
