"""What a log's rows are: purchases, failed charges, refunds, or the lines of invoices.

A *void* row, such as a failed charge, counts neither as activity nor as spend. A refund lowers the
spend, and is no activity either.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags
from churnsift.core.base.errors import OptionError
from churnsift.core.base.wording import in_words, listed
from churnsift.core.records import vocabulary
from churnsift.core.records.evidence import timing
from churnsift.core.records.evidence.columns import Columns
from churnsift.core.records.evidence.refunds import RefundExaminer, amount_columns, sales_among
from churnsift.core.records.vocabulary import LINE_TOTAL, PRICE, is_payment, is_quantity
from churnsift.core.schema.names import category_key, identifier_rank, is_money, matching, says
from churnsift.core.schema.recipe import Fact, Rows
from churnsift.core.schema.respelling import respellings
from churnsift.core.table.values.customers import group_codes, successive

MOST_REFUNDS, MOST_FAILURES = 0.3, 0.7  # shares of the rows; more are the ordinary events


class LogExaminer:
    """Finds a log's invoices, failures and refunds, and notes them in the columns' `fields`."""

    def __init__(self, columns: Columns) -> None:
        self.columns, self._refunds = columns, RefundExaminer(columns)
        self._defines_activity = columns.records is columns.label_source  # silence in it is churn
        self._quantity = next(filter(is_quantity, columns.of_kind("number")), None)
        self._numbers = [name for name in columns.measures if name not in self._refunds.names]
        self._price = next(filter(self._is_unit_price, self._numbers), None)
        self._money = [
            n for n in self._numbers if is_payment(n) and n not in (self._price, self._quantity)
        ]
        self._is_of_sales = bool(self._money or self._price)
        self._is_multiplied = False  # whether revenue is the quantity times the price

    def _is_unit_price(self, name: str) -> bool:
        """Whether a column is the price of one unit. A `price` can also be the line's total, and
        then it rises with the quantity."""
        if not self._quantity or not says(PRICE, name) or says(LINE_TOTAL, name):
            return False
        sampled = self.columns.sampled
        sales = pd.DataFrame({"price": sampled(name), "count": sampled(self._quantity)})
        covariance = np.log(sales[(sales > 0).all(axis=1)]).cov()["count"]
        return is_money(name) and not covariance["price"] > 0.7 * covariance["count"]

    def _are_negative(self, marked: Flags) -> bool:
        """Whether these rows mostly have a negative amount, and so are refunds."""
        signed = filter(None, [*self._money, self._quantity])
        return any((self.columns.numbers(name)[marked] < 0).mean() > 0.5 for name in signed)

    def _is_refunded(self, mark: str, marked: Flags) -> bool:
        """Whether the `marked` rows are already handled as refunds, and so must not be void too.

        They are if a separate log of refunds has them, or if this is that log and `mark` speaks of
        a refund. `mark` is the column's name, with the status value if there is one.
        """
        if self.columns.file.is_of_refunds:
            return vocabulary.says_refund(mark)
        return self._refunds.are_in_refund_log(mark, marked)

    def _dated_failures(self) -> Iterator[Rows]:
        """Yield a rule for each column of dates, like `cancelled_at`, that marks failed sales.

        Such a column is also excluded from the attributes.
        """
        columns = self.columns
        for name in filter(vocabulary.names_a_failure, columns.of_kind("date")):
            is_filled = columns.filled(name)
            if self._is_of_sales and 0 < is_filled.mean() <= MOST_FAILURES:
                self._refunds.changed_later |= is_filled
                columns.excluded.add(name)
                if not self._is_refunded(name, is_filled):
                    yield Rows(column=name, values=())

    def _failed_and_late(
        self, name: str, rows: dict[str, Flags], candidates: list[str]
    ) -> tuple[list[str], list[str]]:
        """Classify the values `candidates` of the status column `name`.

        Returns the values that mean a failed event, and the values that may have been set some time
        after the event, such as "refunded". A value can be in both lists. `rows` maps each of the
        column's values to the rows that have it.
        """
        columns = self.columns
        failed, doubtful = vocabulary.failure_values(name, list(rows), self._is_of_sales)
        failed += [level for level in doubtful if timing.are_exceptions(columns, rows[level])]
        if vocabulary.can_come_later(name):  # such as a flag of refunds, or their reason
            failed = [level for level in failed if level in candidates]
            return failed, failed or [v for v in candidates if rows[v].mean() <= MOST_REFUNDS]
        late = list(filter(vocabulary.can_come_later, candidates))
        if not failed and self._is_of_sales:
            failed = [v for v in candidates if v not in late and timing.come_last(columns, rows[v])]
        return [level for level in failed if level in candidates], late

    def _failures_in(self, name: str, levels: list[str]) -> Iterator[Rows]:
        """Yield the rules that pick out failed events by the status column `name`.

        If any of its values was set after the event, the column is excluded from the attributes.
        """
        columns, changed_later = self.columns, self._refunds.changed_later
        rows = {v: marked for v in levels if (marked := columns.rows_with(name, [v])).any()}
        refunds = vocabulary.refund_values(name, levels)
        refunds += [level for level, marked in rows.items() if self._are_negative(marked)]
        # These only repeat what a date or a log of refunds says, and would say it before its day.
        redundant = [
            level
            for level, marked in rows.items()
            if level not in refunds
            and (changed_later[marked].mean() > 0.9 or self._is_refunded(f"{name} {level}", marked))
        ]
        candidates = [level for level in rows if level not in redundant + refunds]
        failed, late = self._failed_and_late(name, rows, candidates)
        delay = timing.delay_of(columns, columns.rows_with(name, late)) if late else 0
        if redundant or delay:
            columns.excluded.add(name)
        if columns.rows_with(name, failed).mean() > MOST_FAILURES:
            return
        delayed = tuple(level for level in failed if delay and level in late)
        if at_once := tuple(level for level in failed if level not in delayed):
            yield Rows(column=name, values=at_once)
        if delayed:
            yield Rows(column=name, values=delayed, delay=delay)

    def _failures(self) -> Iterator[Rows]:
        """Yield the rules that pick out failed events.

        There are none unless this is a log of sales, or the log in which no more events means
        churn.
        """
        if self._is_of_sales or self._defines_activity:
            yield from self._dated_failures()
            for name, levels in list(self.columns.status_columns()):
                yield from self._failures_in(name, levels)

    def _excluded_by_user(self) -> Iterator[Rows]:
        """Yield the rules that pick out the rows which the option `only` excludes."""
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
        """Decide which events count for nothing. If the user says which, nothing is guessed."""
        columns = self.columns
        if not (void := list(self._excluded_by_user()) or list(self._failures())):
            return
        is_void = np.any(list(map(columns.rows_of, void)), axis=0)
        which = (
            f"'{r.column}' is {'not ' if r.is_negated else ''}{listed(r.values) or 'filled'}"
            for r in void
        )
        text = (
            f"In {columns.describe(is_void)}, {' or '.join(which)}. "
            "Those are neither activity nor spend."
        )
        for rows in (rows for rows in void if rows.delay):
            when = timing.describe_delay(rows.delay)
            text += f" Rows with {listed(rows.values)} are taken back{when}."
        if columns.decide("failures", text):
            columns.fields["void"] = tuple(void)

    def _is_refunded_by_sign(self, name: str) -> bool:
        """Whether a column's negative values are refunds."""
        values = self.columns.sampled(name)
        if is_payment(name) or is_quantity(name):
            return bool((values < 0).mean() <= MOST_REFUNDS)
        # Under another name, a refund shows by undoing no more than the customer has paid.
        paid = values.groupby(self.columns.records.customers[self.columns.sample]).transform("max")
        is_back = values < -1
        return bool(0 < is_back.mean() <= MOST_REFUNDS and (paid >= -values)[is_back].mean() > 0.8)

    def _refund_signs(self) -> tuple[tuple[str, ...], Rows | None]:
        """How a refund's row can be recognised in this log.

        Returns the columns that are negative in such a row, and the rule for a status that marks
        it, or None if there is no such status.
        """
        columns = self.columns
        sales = sales_among([name for name in self._money if name not in columns.excluded])
        signed = [*sales[:1], *filter(None, [self._quantity, self._price])]
        if not signed and len(self._numbers) == 1 and self._defines_activity:
            signed = self._numbers
        marks = (
            Rows(column=name, values=tuple(values))
            for name, levels in (columns.status_columns() if self._is_of_sales else ())
            if (values := vocabulary.refund_values(name, levels))
            and columns.rows_with(name, values).mean() <= MOST_REFUNDS
        )
        return tuple(filter(self._is_refunded_by_sign, signed)), next(marks, None)

    def _has_refund_rows(self) -> bool:
        amounts, rule = self._refund_signs()
        return bool(rule) or any((self.columns.numbers(name) < 0).any() for name in amounts)

    def _find_refunds(self) -> None:
        """Decide which rows are refunds, by their sign or by a mark."""
        columns, (amounts, rule) = self.columns, self._refund_signs()
        signs = {f"'{name}' is negative": columns.numbers(name) < 0 for name in amounts}
        if rule:
            sign = f"'{rule.column}' is {listed(rule.values)}"
            signs[sign] = columns.rows_of(rule)
        usable = columns.records.usable
        if signs := {sign: rows for sign, rows in signs.items() if (rows & usable).any()}:
            is_refund = np.any(list(signs.values()), axis=0)
            text = (
                f"In {columns.describe(is_refund)}, {' or '.join(signs)}. Those are refunds: "
                "they lower the totals, and are no sign of life."
            )
            if not columns.decide("refunds", text):
                return
        columns.fields |= {"amounts": amounts, "refunds": rule}

    def _is_invoice_number(self, name: str) -> bool:
        """Whether the column `name` looks like an invoice number.

        It does if many rows share a value with another, and such rows have the same customer and
        day.
        """
        columns, rows, values = self.columns, self.columns.sample, self.columns.sampled(name)
        if columns.kinds[name] == "number" and ((values % 1).any() or is_money(name)):
            return False
        first, second = (rows[positions] for positions in successive(group_codes(values)))
        if len(first) < max(3, 0.05 * len(rows)) or values.nunique() < 3:
            return False
        customers, days = columns.records.customers, columns.days
        same_customer, same_day = customers[first] == customers[second], days[first] == days[second]
        return bool(same_customer.mean() >= 0.95 and same_day.mean() >= 0.8)

    def _has_line_total(self) -> bool:
        """Whether a column already holds the quantity times the unit price."""
        sampled = self.columns.sampled
        product = sampled(self._quantity or "") * sampled(self._price or "")
        return any(0.7 <= (sampled(name) / product).median() <= 1.3 for name in self._money)

    def _find_invoices(self) -> None:
        """Decide which column names invoices, and whether revenue is quantity times price."""
        columns, clauses = self.columns, list[str]()
        names = [name for name, kind in columns.kinds.items() if kind != "date"]
        item = max(filter(self._is_invoice_number, names), key=identifier_rank, default=None)
        if item:
            clauses.append(f"rows that share their '{item}' count as one event")
        if is_multiplied := bool(self._price) and not self._has_line_total():
            clauses.append(f"revenue is '{self._quantity}' times '{self._price}'")
        text = f"In {columns.filename}, {in_words(clauses)}."
        if clauses and not columns.decide("invoices", text):
            return
        columns.fields["item"], self._is_multiplied = item, is_multiplied
        columns.excluded |= set(filter(None, [item, self._price]))

    def examine(self) -> None:
        """Decide what the log's rows mean."""
        columns = self.columns
        self._find_invoices()
        if columns.file.is_of_refunds:  # a refund that is always the same still lowers the sales
            columns.always_kept = amount_columns(columns)[:1]
        # Rows of refunds would be taken off twice, unless a column shows that the log has others.
        if columns.refund_log and not self._refunds.repaid and self._has_refund_rows():
            columns.refund_log = None
        self._refunds.examine(self._money, self._is_multiplied)
        self._find_void()
        self._find_refunds()

    def _is_per_invoice(self, name: str) -> bool:
        """Whether every line of an invoice repeats this amount, like its total or shipping."""
        item = self.columns.fields.get("item")
        is_amount = name in (*self._numbers, self._refunds.repaid) and name != self._quantity
        if not item or not is_amount:
            return False
        values = self.columns.sampled(name).to_numpy()
        first, second = successive(group_codes(self.columns.sampled(item)))
        is_nonzero = (values[first] != 0) | (values[second] != 0)
        repeats = (values[first] == values[second]).sum(where=is_nonzero)
        return bool(repeats > 0.98 * is_nonzero.sum())

    def with_meanings(self, facts: list[Fact]) -> list[Fact]:
        """The log's facts, completed with what `examine` found.

        Each is flagged if it is negative in refunds, repeated on every line of an invoice, or net
        of refunds. Facts for the revenue and for the amount paid back are added where they apply.
        """
        refunds = self._refunds
        is_marked, signed = bool(self.columns.fields.get("refunds")), (*self._money, self._quantity)
        facts = [
            fact.replace(
                is_refunded=is_marked and fact.name in signed,
                is_per_invoice=self._is_per_invoice(fact.name),
                is_net=fact.name in refunds.net and fact.name in refunds.lowers,
            )
            for fact in facts
        ]
        if self._quantity and self._is_multiplied:
            revenue = Fact(name=self._quantity, kind="number", price=self._price)
            facts.append(revenue.replace(is_refunded=is_marked))
        if (name := refunds.repaid) and refunds.lowers:
            repaid = Fact(name=name, kind="number", lowers=refunds.lowers)
            facts.append(repaid.replace(is_per_invoice=self._is_per_invoice(name)))
        return facts
