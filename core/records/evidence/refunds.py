"""Money that was paid back: in a column beside the sale, or in a log of its own.

An amount is *gross* if it still includes what was paid back later, and *net* if the export has
already subtracted that. A net amount would reveal a refund before the day on which it was made.
"""

from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np
import pandas as pd
from propcache import cached_property

from churnsift.core.base.arrays import Flags
from churnsift.core.base.wording import listed
from churnsift.core.records import vocabulary
from churnsift.core.records.evidence import timing
from churnsift.core.records.evidence.columns import Columns
from churnsift.core.records.vocabulary import NET, is_payment, is_quantity
from churnsift.core.schema.names import matching, says
from churnsift.core.schema.recipe import REVENUE, Fact, Part

CENT = 0.01


def sales_among(money: Sequence[str]) -> list[str]:
    """Of these columns of money, those that say what was sold, and not its tax or its cost."""
    return [name for name in money if not says(vocabulary.NO_SALE, name)] or list(money)


def amount_columns(columns: Columns) -> list[str]:
    """The columns that may say what each event of a log was worth."""
    names = columns.of_kind("number")
    return sales_among([name for name in names if is_payment(name) or vocabulary.says_refund(name)])


def pair_sales_with_refunds(logs: Sequence[Columns]) -> None:
    """Make the first log of refunds the `refund_log` of the first log of sales."""
    priced = list(filter(amount_columns, logs))
    if sales := next((log for log in priced if not log.file.is_of_refunds), None):
        sales.refund_log = next((log for log in priced if log.file.is_of_refunds), None)


def main_amount(part: Part) -> Fact | None:
    """The fact of a log that says what each event was worth."""
    numbers = [fact for fact in part.facts if fact.kind == "number"]
    money = [f.quantity for f in numbers if is_payment(f.name) or vocabulary.says_refund(f.name)]
    names = [*(fact.quantity for fact in numbers if fact.price), *sales_among(money)]
    return next((fact for name in names for fact in numbers if fact.quantity == name), None)


class RefundExaminer:
    """Finds what was paid back of a log's sales, and notes it in the columns' `fields`."""

    def __init__(self, columns: Columns) -> None:
        self.columns = columns
        numbers = [] if columns.file.is_of_refunds else columns.measures
        self.names = list(filter(vocabulary.says_refund, numbers))
        self.repaid = next((name for name in self.names if not is_quantity(name)), None)
        self.lowers: tuple[str, ...] = ()  # the quantities that `repaid` is taken off
        self.net: list[str] = []  # the columns that the export has taken it off already
        self.changed_later = np.zeros(len(columns.is_early), bool)  # the rows set after their sale

    def _gross_and_net(self, repaid: str, money: Sequence[str]) -> list[str]:
        """Return the gross sales columns among `money`, and store the net ones in `net`.

        `repaid` is the column of amounts paid back. A column is net if it is often smaller than the
        refund, unless it is only one line of an invoice. It is also net if, in the refunded rows,
        it falls below its usual share of a gross column.
        """
        if not money:
            return []
        amounts = np.abs(self.columns.numbers(repaid))
        sales = pd.DataFrame({name: self.columns.values[name] for name in sales_among(money)})
        marked, has_lines = amounts > 0, self.columns.fields.get("item")
        holds = sales[marked].lt(amounts[marked] - CENT, axis=0).mean() <= 0.2
        gross = [name for name in sales if holds[name] or (has_lines and not holds.any())]
        if largest := max(gross, key=lambda name: sales[name][marked].sum(), default=None):
            shares = sales.div(sales[largest], axis=0)
            falls_short = shares[marked].median() < 0.95 * shares[~marked].median()
            self.net = list(sales.columns[falls_short])
        if not gross or (len(sales.columns) == 1 and says(NET, gross[0])):
            self.net = list(sales.columns)
        return [name for name in gross if name not in self.net]

    def _shortfalls(self, sales: Sequence[str]) -> Iterator[tuple[str, Flags]]:
        """Yield each column that may be net of refunds, with the rows that seem refunded.

        In those rows it is far below its usual share of another column, or it is 0 and named as
        net.
        """
        values = self.columns.values
        for name, gross in permutations(sales, 2):
            share = values[name] / values[gross].where(values[gross] > 0)
            if (share / share.median()).between(0.95, 1.05).mean() >= 0.7:
                yield name, (share < 0.9 * share.median()).to_numpy()
        yield from ((name, (values[name] == 0).to_numpy()) for name in sales if says(NET, name))

    def _leave_out_net_amounts(self, sales: Sequence[str]) -> None:
        """Exclude the columns among `sales` that later refunds seem to have lowered.

        This is for a log without a column of refunds. The gross amount cannot be restored there, so
        a net one would be a leak.
        """
        columns = self.columns
        for name, marked in self._shortfalls(sales):
            is_kept = matching(name, columns.options.keep)
            is_new = name not in columns.excluded and not is_kept and marked.any()
            if is_new and timing.delay_of(columns, marked):
                columns.excluded.add(name)
                text = f"Left out '{name}': it is net of refunds that were made after the sale."
                columns.notify("leak", text, "keep")

    def examine(self, money: Sequence[str], is_multiplied: bool) -> None:
        """Decide which amounts the log's column of refunds is subtracted from, and on which day.

        `money` names the log's other columns of money. `is_multiplied` says that the log also has a
        revenue, computed as quantity times price.
        """
        columns, repaid = self.columns, self.repaid
        if not repaid or not (marked := np.abs(columns.numbers(repaid)) > 0).any():
            sales = sales_among(money)
            self._leave_out_net_amounts(sales)
            if not is_multiplied and any(says(NET, name) for name in sales[:1]):
                columns.refund_log = None
            return
        gross = self._gross_and_net(repaid, money)
        if is_multiplied:
            gross.insert(0, REVENUE)
        dated = next(filter(vocabulary.says_refund, columns.of_kind("date")), None)
        if columns.refund_log and gross:
            self.changed_later |= marked
            columns.excluded |= {*self.names, *self.net, *filter(None, [dated])}
            return
        delay = 0 if dated else timing.delay_of(columns, marked)
        when = f", on the day in '{dated}'" if dated else timing.describe_delay(delay)
        text = (
            f"In {columns.describe(marked)}, '{repaid}' was paid back. "
            f"It is taken off the totals of {listed([*gross, *self.net])}{when}."
        )
        if (gross or self.net) and columns.decide("refunds", text):
            self.lowers, columns.refund_log = (*gross, *self.net), None
            columns.fields |= {"refunded_at": dated, "refund_delay": delay}
            self.changed_later |= marked & bool(dated or delay)
            columns.excluded |= {*self.names, *filter(None, [dated])}

    @cached_property
    def _is_in_refund_log(self) -> Flags:
        """The sales for whose customer and amount the log of refunds has a row."""
        assert self.columns.refund_log
        sales, refunds = (
            pd.MultiIndex.from_arrays([log.records.customers, np.abs(log.numbers(name)).round(2)])
            for log in (self.columns, self.columns.refund_log)
            for name in amount_columns(log)[:1]
        )
        return np.asarray(sales.isin(refunds))

    def are_in_refund_log(self, mark: str, marked: Flags) -> bool:
        """Whether the separate log of refunds already covers the `marked` sales.

        `mark` is the text that marks them: a column's name, with the status value if there is one.
        """
        if not self.columns.refund_log or not marked.any() or not vocabulary.can_come_later(mark):
            return False
        return vocabulary.says_refund(mark) or bool(self._is_in_refund_log[marked].mean() >= 0.5)
