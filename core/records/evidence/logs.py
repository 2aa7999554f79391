"""What a log's rows are: purchases, failed charges, refunds, or the lines of invoices."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags
from churnsift.core.base.errors import OptionError
from churnsift.core.base.wording import counted, in_words, listed
from churnsift.core.records import statuses
from churnsift.core.records.evidence import timing
from churnsift.core.records.evidence.columns import Columns
from churnsift.core.records.evidence.numbers import is_payment, is_quantity
from churnsift.core.records.evidence.refunds import Repayments, amount_columns, sales_among
from churnsift.core.schema.names import identifier_rank, is_money, matching, says
from churnsift.core.schema.recipe import Fact, Rows
from churnsift.core.schema.respelling import respellings
from churnsift.core.schema.spelling import category_key
from churnsift.core.table.values.customers import group_codes, successive

MOST_REFUNDS, MOST_FAILURES = 0.3, 0.7  # shares of the rows; more are the ordinary events
_PRICE = re.compile(r"\b(\w*price|\w*preis|prix|precio|preco|prezzo|prijs|unit \w+)\b")
_TOTAL = re.compile(r"\b(total|line\b(?! item)|extended|gross|net|sum|gesamt\w*)")


@dataclass
class Log:
    """Examines one log. `fields` collects what its `Part` is to say."""

    columns: Columns
    defines_activity: bool  # churned means no more of its events
    log_of_refunds: Columns | None  # that lowers this log's sales

    def __post_init__(self) -> None:
        self.fields: dict[str, Any] = {}
        self._quantity = next(filter(is_quantity, self.columns.named("number")), None)
        self._repayments = Repayments(self.columns, self.defines_activity, self.log_of_refunds)
        numbers = [name for name in self.columns.measures if name not in self._repayments.names]
        self._price = next((n for n in numbers if self._is_unit_price(n)), None)
        self._money = [
            n for n in numbers if is_payment(n) and n not in (self._price, self._quantity)
        ]
        self._is_of_sales = bool(self._money or self._price)
        self._numbers, self._is_multiplied = numbers, False

    def _is_unit_price(self, name: str) -> bool:
        """A `price` can also be the line's total, and then it rises with the quantity."""
        if not self._quantity or not says(_PRICE, name) or says(_TOTAL, name):
            return False
        sales = pd.DataFrame({"price": self._sampled(name), "count": self._sampled(self._quantity)})
        moments = np.log(sales[(sales > 0).all(axis=1)]).cov()
        return (
            is_money(name) and not moments.at["price", "count"] > 0.7 * moments.at["count", "count"]
        )

    def _sampled(self, name: str) -> pd.Series:
        return self.columns.values[name].iloc[self.columns.sample]

    def _is_negative(self, name: str, level: str) -> bool:
        """Such rows are refunds, which their sign shows."""
        has = self.columns.has(name, [level])
        signed = filter(None, [*self._money, self._quantity])
        return any((self.columns.numbers(own)[has] < 0).mean() > 0.5 for own in signed if has.any())

    def _is_refunded(self, mark: str, has: Flags) -> bool:
        """Whether a log of refunds accounts for the rows with this mark, or this is that log."""
        if self.columns.records.file.is_of_refunds:
            return statuses.says_refund(mark)
        return self._repayments.are_in_own_log(mark, has)

    def _dated_failures(self) -> Iterator[Rows]:
        columns = self.columns
        for name in filter(statuses.names_a_failure, columns.named("date")):
            is_filled = columns.values[name].notna().to_numpy()
            if self._is_of_sales and 0 < is_filled.mean() <= MOST_FAILURES:
                self._repayments.changed_later |= is_filled
                columns.spent.add(name)
                if not self._is_refunded(name, is_filled):
                    yield Rows(column=name, values=())

    def _failures_in(self, name: str, levels: list[str]) -> Iterator[Rows]:
        """A column with any value that was set after its event gives no attributes."""
        columns, late = self.columns, self._repayments.changed_later
        rows = {level: has for level in levels if (has := columns.has(name, [level])).any()}
        own_rows = [
            *statuses.refunds(name, levels),
            *(v for v in rows if self._is_negative(name, v)),
        ]
        # These only repeat what a date or a log of refunds says, and would say it before its day.
        told = [
            level
            for level, has in rows.items()
            if level not in own_rows
            and (late[has].mean() > 0.9 or self._is_refunded(f"{name} {level}", has))
        ]
        failed, doubtful = statuses.failures(name, list(rows), self._is_of_sales)
        failed += [level for level in doubtful if timing.are_exceptions(columns, rows[level])]
        others = [level for level in rows if level not in (*told, *own_rows)]
        later = [level for level in others if statuses.can_come_later(level)]
        if not failed and self._is_of_sales:
            unnamed = [] if statuses.can_come_later(name) else [v for v in others if v not in later]
            failed = [level for level in unnamed if timing.come_last(columns, rows[level])]
        failed = [level for level in failed if level in others]
        if statuses.can_come_later(name):  # as a flag of refunds, or their reason
            later = failed or [level for level in others if rows[level].mean() <= MOST_REFUNDS]
        delay = (
            timing.delay_of(columns, columns.has(name, later), self.defines_activity)
            if later
            else 0
        )
        if told or delay:
            columns.spent.add(name)
        if columns.has(name, failed).mean() > MOST_FAILURES:
            return
        delayed = tuple(level for level in failed if delay and level in later)
        at_once = tuple(level for level in failed if level not in delayed)
        groups = (at_once, 0), (delayed, delay)
        yield from (Rows(column=name, values=own, delay=days) for own, days in groups if own)

    def _failures(self) -> Iterator[Rows]:
        if self._is_of_sales or self.defines_activity:
            yield from self._dated_failures()
            for name, levels in list(self.columns.states()):
                yield from self._failures_in(name, levels)

    def _asked(self) -> Iterator[Rows]:
        columns = self.columns
        for asked, wanted in columns.findings.options.only_values.items():
            for name in matching(asked, list(columns.values))[:1]:
                levels = list(columns.as_category(name).cat.categories)
                known = respellings(levels) | {category_key(level): level for level in levels}
                if absent := [value for value in wanted if category_key(value) not in known]:
                    raise OptionError(
                        f"{columns.file}: '{name}' is never {listed(absent)}. Its values are "
                        f"{listed(levels, 12)}.",
                        "only",
                    )
                values = tuple(known[category_key(value)] for value in wanted)
                yield Rows(column=name, values=values, is_negated=True)

    def _find_void(self) -> None:
        """If the user says which events count, nothing else is guessed."""
        columns = self.columns
        if not (void := list(self._asked()) or list(self._failures())):
            return
        marked = (
            columns.has(r.column, r.values) != r.is_negated
            if r.values
            else columns.values[r.column].notna()
            for r in void
        )
        is_void = np.any(list(marked), axis=0)
        which = (
            f"'{r.column}' is {'not ' * r.is_negated}{listed(r.values) or 'filled'}" for r in void
        )
        text = (
            f"In {counted(columns.count(is_void), 'row')} of {columns.file}, {' or '.join(which)}. "
            "Those are neither activity nor spend."
        )
        for rows in (rows for rows in void if rows.delay):
            text += f" Rows with {listed(rows.values)} are taken back{timing.said_of(rows.delay)}."
        if columns.findings.decide("failures", text):
            self.fields["void"] = tuple(void)

    def _is_refunded_by_sign(self, name: str) -> bool:
        values = self._sampled(name)
        if is_payment(name) or is_quantity(name):
            return bool((values < 0).mean() <= MOST_REFUNDS)
        # Under another name, a refund shows by undoing no more than the customer has paid.
        paid = values.groupby(self.columns.records.people[self.columns.sample]).transform("max")
        is_back = values < -1
        return bool(0 < is_back.mean() <= MOST_REFUNDS and (paid >= -values)[is_back].mean() > 0.8)

    def _refund_signs(self) -> tuple[tuple[str, ...], Rows | None]:
        """The columns that are negative in a row that is a refund, and any mark of such rows."""
        columns = self.columns
        sales = sales_among([name for name in self._money if name not in columns.spent])
        signed = [*sales[:1], *filter(None, [self._quantity, self._price])]
        signed = signed or self._numbers * (len(self._numbers) == 1 and self.defines_activity)
        marks = (
            Rows(column=name, values=tuple(found))
            for name, levels in (columns.states() if self._is_of_sales else ())
            if (found := statuses.refunds(name, levels))
            and columns.has(name, found).mean() <= MOST_REFUNDS
        )
        return tuple(filter(self._is_refunded_by_sign, signed)), next(marks, None)

    def _has_refund_rows(self) -> bool:
        amounts, marked = self._refund_signs()
        return bool(marked) or any((self.columns.numbers(name) < 0).any() for name in amounts)

    def _find_refunds(self) -> None:
        columns, (amounts, marked) = self.columns, self._refund_signs()
        signs = {f"'{name}' is negative": columns.numbers(name) < 0 for name in amounts}
        if marked:
            said = f"'{marked.column}' is {listed(marked.values)}"
            signs[said] = columns.has(marked.column, marked.values)
        if signs := {said: rows for said, rows in signs.items() if columns.count(rows)}:
            count = columns.count(np.any(list(signs.values()), axis=0))
            text = (
                f"In {counted(count, 'row')} of {columns.file}, {' or '.join(signs)}. Those are "
                "refunds: they lower the totals, and are no sign of life."
            )
            if not columns.findings.decide("refunds", text):
                return
        self.fields |= {"amounts": amounts, "refunds": marked}

    def _groups_lines(self, name: str) -> bool:
        """Whether rows that share a value are one customer's on one day, and many rows do."""
        records, rows, values = self.columns.records, self.columns.sample, self._sampled(name)
        if self.columns.kinds[name] == "number" and ((values % 1).any() or is_money(name)):
            return False
        first, second = (rows[own] for own in successive(group_codes(values)))
        if records.day is None or len(first) < max(3, 0.05 * len(rows)) or values.nunique() < 3:
            return False
        people, days = ((own[first] == own[second]).mean() for own in (records.people, records.day))
        return bool(people >= 0.95 and days >= 0.8)

    def _has_line_total(self) -> bool:
        product = self._sampled(self._quantity or "") * self._sampled(self._price or "")
        return any(0.7 <= (self._sampled(name) / product).median() <= 1.3 for name in self._money)

    def _find_invoices(self) -> None:
        columns, said = self.columns, list[str]()
        names = [name for name, kind in columns.kinds.items() if kind != "date"]
        item = max(filter(self._groups_lines, names), key=identifier_rank, default=None)
        if item:
            said.append(f"rows that share their '{item}' count as one event")
        if is_multiplied := bool(self._price) and not self._has_line_total():
            said.append(f"revenue is '{self._quantity}' times '{self._price}'")
        if said and not columns.findings.decide(
            "invoices", f"In {columns.file}, {in_words(said)}."
        ):
            return
        self.fields["item"], self._is_multiplied = item, is_multiplied
        columns.spent |= set(filter(None, [item, self._price]))

    @property
    def is_lowered_by_a_log(self) -> bool:
        """Whether, once examined, it leaves its refunds to the log that has them."""
        return self._repayments.own_log is not None

    def examine(self) -> None:
        self._find_invoices()
        if self.columns.records.file.is_of_refunds:  # a flat refund still lowers the sales
            self.columns.needed |= set(amount_columns(self.columns)[:1])
        # Rows of refunds would be taken off twice, unless a column shows that the log has others.
        if self.log_of_refunds and not self._repayments.repaid and self._has_refund_rows():
            self._repayments.own_log = None
        self._repayments.examine(self._money, self._is_multiplied, bool(self.fields.get("item")))
        self.fields |= self._repayments.fields
        self._find_void()
        self._find_refunds()

    def _is_per_invoice(self, name: str) -> bool:
        """As an order's total or its shipping, which each of its lines repeats."""
        item = self.fields.get("item")
        if (
            not item
            or name not in (*self._numbers, self._repayments.repaid)
            or name == self._quantity
        ):
            return False
        values = self._sampled(name).to_numpy()
        first, second = successive(group_codes(self._sampled(item)))
        is_telling = (values[first] != 0) | (values[second] != 0)
        return bool(
            (values[first] == values[second]).sum(where=is_telling) > 0.98 * is_telling.sum()
        )

    def with_meanings(self, facts: list[Fact]) -> list[Fact]:
        """The log's facts, with revenue and with what changes how each is summed."""
        repayments = self._repayments
        is_marked, signed = bool(self.fields.get("refunds")), (*self._money, self._quantity)
        facts = [
            fact.replace(
                is_refunded=is_marked and fact.name in signed,
                is_per_invoice=self._is_per_invoice(fact.name),
                is_net=fact.name in repayments.net and fact.name in repayments.lowers,
            )
            for fact in facts
        ]
        if self._quantity and self._is_multiplied:
            revenue = Fact(name=self._quantity, kind="number", price=self._price)
            facts.append(revenue.replace(is_refunded=is_marked))
        if (name := repayments.repaid) and repayments.lowers:
            repaid = Fact(name=name, kind="number", lowers=repayments.lowers)
            facts.append(repaid.replace(is_per_invoice=self._is_per_invoice(name)))
        return facts
