"""What a log's rows are: purchases, failed charges, refunds, or the lines of invoices."""

import re
from collections.abc import Iterator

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


class Log:
    """Finds a log's invoices, failures and refunds, and notes them in the columns' `fields`."""

    def __init__(self, columns: Columns) -> None:
        self.columns, self._repayments = columns, Repayments(columns)
        self._defines_activity = columns.records is columns.register  # silence in it is churn
        self._quantity = next(filter(is_quantity, columns.named("number")), None)
        self._numbers = [name for name in columns.measures if name not in self._repayments.names]
        self._price = next(filter(self._is_unit_price, self._numbers), None)
        self._money = [
            n for n in self._numbers if is_payment(n) and n not in (self._price, self._quantity)
        ]
        self._is_of_sales = bool(self._money or self._price)
        self._is_multiplied = False  # whether revenue is the quantity times the price

    def _is_unit_price(self, name: str) -> bool:
        """A `price` can also be the line's total, and then it rises with the quantity."""
        if not self._quantity or not says(_PRICE, name) or says(_TOTAL, name):
            return False
        sampled = self.columns.sampled
        sales = pd.DataFrame({"price": sampled(name), "count": sampled(self._quantity)})
        covariance = np.log(sales[(sales > 0).all(axis=1)]).cov()["count"]
        return is_money(name) and not covariance["price"] > 0.7 * covariance["count"]

    def _is_negative(self, name: str, level: str) -> bool:
        """Such rows are refunds, which their sign shows."""
        has = self.columns.has(name, [level])
        signed = filter(None, [*self._money, self._quantity])
        return any((self.columns.numbers(own)[has] < 0).mean() > 0.5 for own in signed if has.any())

    def _is_refunded(self, mark: str, has: Flags) -> bool:
        """Whether a log of refunds accounts for the rows with this mark, or this is that log."""
        if self.columns.file.is_of_refunds:
            return statuses.says_refund(mark)
        return self._repayments.are_in_own_log(mark, has)

    def _dated_failures(self) -> Iterator[Rows]:
        columns = self.columns
        for name in filter(statuses.names_a_failure, columns.named("date")):
            is_filled = columns.filled(name)
            if self._is_of_sales and 0 < is_filled.mean() <= MOST_FAILURES:
                self._repayments.changed_later |= is_filled
                columns.spent.add(name)
                if not self._is_refunded(name, is_filled):
                    yield Rows(column=name, values=())

    def _failed_and_late(
        self, name: str, rows: dict[str, Flags], candidates: list[str]
    ) -> tuple[list[str], list[str]]:
        """Of a status column's `candidates`, the values that mark a failed event, and those that
        may have been set after their event. `rows` has the rows with each of the column's values."""
        columns = self.columns
        failed, doubtful = statuses.failures(name, list(rows), self._is_of_sales)
        failed += [level for level in doubtful if timing.are_exceptions(columns, rows[level])]
        if statuses.can_come_later(name):  # such as a flag of refunds, or their reason
            failed = [level for level in failed if level in candidates]
            return failed, failed or [v for v in candidates if rows[v].mean() <= MOST_REFUNDS]
        late = list(filter(statuses.can_come_later, candidates))
        if not failed and self._is_of_sales:
            failed = [v for v in candidates if v not in late and timing.come_last(columns, rows[v])]
        return [level for level in failed if level in candidates], late

    def _failures_in(self, name: str, levels: list[str]) -> Iterator[Rows]:
        """The failed events that a status column marks. If any of its values was set after its
        event, the column gives no attributes."""
        columns, changed_later = self.columns, self._repayments.changed_later
        rows = {level: has for level in levels if (has := columns.has(name, [level])).any()}
        refunds = statuses.refunds(name, levels) + [v for v in rows if self._is_negative(name, v)]
        # These only repeat what a date or a log of refunds says, and would say it before its day.
        redundant = [
            level
            for level, has in rows.items()
            if level not in refunds
            and (changed_later[has].mean() > 0.9 or self._is_refunded(f"{name} {level}", has))
        ]
        candidates = [level for level in rows if level not in redundant + refunds]
        failed, late = self._failed_and_late(name, rows, candidates)
        delay = timing.delay_of(columns, columns.has(name, late)) if late else 0
        if redundant or delay:
            columns.spent.add(name)
        if columns.has(name, failed).mean() > MOST_FAILURES:
            return
        delayed = tuple(level for level in failed if delay and level in late)
        if at_once := tuple(level for level in failed if level not in delayed):
            yield Rows(column=name, values=at_once)
        if delayed:
            yield Rows(column=name, values=delayed, delay=delay)

    def _failures(self) -> Iterator[Rows]:
        if self._is_of_sales or self._defines_activity:
            yield from self._dated_failures()
            for name, levels in list(self.columns.states()):
                yield from self._failures_in(name, levels)

    def _asked(self) -> Iterator[Rows]:
        columns = self.columns
        for asked, wanted in columns.options.only_values.items():
            for name in matching(asked, list(columns.values))[:1]:
                levels = list(columns.as_category(name).cat.categories)
                known = respellings(levels) | {category_key(level): level for level in levels}
                if absent := [value for value in wanted if category_key(value) not in known]:
                    raise OptionError(
                        f"{columns.filename}: '{name}' is never {listed(absent)}. Its values are "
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
            else columns.filled(r.column)
            for r in void
        )
        is_void = np.any(list(marked), axis=0)
        which = (
            f"'{r.column}' is {'not ' if r.is_negated else ''}{listed(r.values) or 'filled'}"
            for r in void
        )
        text = (
            f"In {counted(columns.count(is_void), 'row')} of {columns.filename}, {' or '.join(which)}. "
            "Those are neither activity nor spend."
        )
        for rows in (rows for rows in void if rows.delay):
            text += f" Rows with {listed(rows.values)} are taken back{timing.said_of(rows.delay)}."
        if columns.decide("failures", text):
            columns.fields["void"] = tuple(void)

    def _is_refunded_by_sign(self, name: str) -> bool:
        values = self.columns.sampled(name)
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
        if not signed and len(self._numbers) == 1 and self._defines_activity:
            signed = self._numbers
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
                f"In {counted(count, 'row')} of {columns.filename}, {' or '.join(signs)}. Those are "
                "refunds: they lower the totals, and are no sign of life."
            )
            if not columns.decide("refunds", text):
                return
        columns.fields |= {"amounts": amounts, "refunds": marked}

    def _groups_lines(self, name: str) -> bool:
        """Whether rows that share a value are one customer's on one day, and many rows do."""
        columns, rows, values = self.columns, self.columns.sample, self.columns.sampled(name)
        if columns.kinds[name] == "number" and ((values % 1).any() or is_money(name)):
            return False
        first, second = (rows[positions] for positions in successive(group_codes(values)))
        if len(first) < max(3, 0.05 * len(rows)) or values.nunique() < 3:
            return False
        same_customer = (columns.records.people[first] == columns.records.people[second]).mean()
        same_day = (columns.days[first] == columns.days[second]).mean()
        return bool(same_customer >= 0.95 and same_day >= 0.8)

    def _has_line_total(self) -> bool:
        """Whether a column already holds the quantity times the unit price."""
        sampled = self.columns.sampled
        product = sampled(self._quantity or "") * sampled(self._price or "")
        return any(0.7 <= (sampled(name) / product).median() <= 1.3 for name in self._money)

    def _find_invoices(self) -> None:
        columns, said = self.columns, list[str]()
        names = [name for name, kind in columns.kinds.items() if kind != "date"]
        item = max(filter(self._groups_lines, names), key=identifier_rank, default=None)
        if item:
            said.append(f"rows that share their '{item}' count as one event")
        if is_multiplied := bool(self._price) and not self._has_line_total():
            said.append(f"revenue is '{self._quantity}' times '{self._price}'")
        if said and not columns.decide("invoices", f"In {columns.filename}, {in_words(said)}."):
            return
        columns.fields["item"], self._is_multiplied = item, is_multiplied
        columns.spent |= set(filter(None, [item, self._price]))

    def examine(self) -> None:
        """Decide what the log's rows mean."""
        columns = self.columns
        self._find_invoices()
        if columns.file.is_of_refunds:  # a refund that is always the same still lowers the sales
            columns.needed = amount_columns(columns)[:1]
        # Rows of refunds would be taken off twice, unless a column shows that the log has others.
        if columns.refund_log and not self._repayments.repaid and self._has_refund_rows():
            columns.refund_log = None
        self._repayments.examine(self._money, self._is_multiplied)
        self._find_void()
        self._find_refunds()

    def _is_per_invoice(self, name: str) -> bool:
        """As an order's total or its shipping, which each of its lines repeats."""
        item = self.columns.fields.get("item")
        is_amount = name in (*self._numbers, self._repayments.repaid) and name != self._quantity
        if not item or not is_amount:
            return False
        values = self.columns.sampled(name).to_numpy()
        first, second = successive(group_codes(self.columns.sampled(item)))
        is_telling = (values[first] != 0) | (values[second] != 0)
        repeats = (values[first] == values[second]).sum(where=is_telling)
        return bool(repeats > 0.98 * is_telling.sum())

    def with_meanings(self, facts: list[Fact]) -> list[Fact]:
        """The log's facts, with revenue and with what changes how each is summed."""
        repayments = self._repayments
        is_marked, signed = bool(self.columns.fields.get("refunds")), (*self._money, self._quantity)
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
