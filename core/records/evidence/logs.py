"""What a log's rows are: purchases, failed charges, refunds, or the lines of invoices."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from propcache import cached_property

from churnsift.core.base.arrays import Flags, Ints
from churnsift.core.base.errors import OptionError
from churnsift.core.base.wording import counted, in_words, listed
from churnsift.core.records import statuses
from churnsift.core.records.evidence import refunds
from churnsift.core.records.evidence.columns import Columns
from churnsift.core.records.evidence.numbers import is_payment, is_quantity
from churnsift.core.schema.names import identifier_rank, is_money, matching, says
from churnsift.core.schema.recipe import REVENUE, Fact, Rows
from churnsift.core.schema.respelling import respellings
from churnsift.core.schema.spelling import category_key
from churnsift.core.table.values.customers import group_codes, successive

MOST_REFUNDS, MOST_FAILURES = 0.3, 0.7  # shares of the rows; more are the ordinary events
MOST_DOUBTFUL = 0.2
FEWEST_ROWS, DYING_DAYS, NEWEST_DAYS = 20, 90, 14
_PRICE = re.compile(r"\b(\w*price|\w*preis|prix|precio|preco|prezzo|prijs|unit \w+)\b")
_TOTAL = re.compile(r"\b(total|line\b(?! item)|extended|gross|net|sum|gesamt\w*)")


def _after(delay: int) -> str:
    """The end of a sentence on when something undated counts."""
    return (
        f" {delay} days after the sale, since the records show that it comes later" if delay else ""
    )


@dataclass
class Log:
    """Examines one log. `fields` collects what its `Part` is to say."""

    columns: Columns
    defines_activity: bool  # churned means no more of its events

    def __post_init__(self) -> None:
        self.fields: dict[str, Any] = {}
        self._quantity = next(filter(is_quantity, self.columns.named("number")), None)
        numbers = [n for n in self.columns.named("number") if not self.columns.notations[n].flag]
        self._is_of_refunds = statuses.names_a_log_of_refunds(self.columns.records.file.name)
        repaid = [] if self._is_of_refunds else list(filter(statuses.says_refund, numbers))
        self._repaid = next((name for name in repaid if not is_quantity(name)), None)
        numbers = [name for name in numbers if name not in repaid]
        self._price = next((n for n in numbers if self._is_unit_price(n)), None)
        self._money = [
            n for n in numbers if is_payment(n) and n not in (self._price, self._quantity)
        ]
        self._is_of_sales = bool(self._money or self._price)
        self._numbers, self._is_multiplied = numbers, False
        self._lowered: str | None = None  # the quantity that `_repaid` is taken off
        self._changed_later = np.zeros(len(self.columns.known), bool)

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

    @cached_property
    def _whole_sample(self) -> Ints:
        return self.columns.sample_of(self.columns.records.usable)

    def _is_last_gasp(self, has: Flags) -> bool:
        """Whether rows with a value come, as the retries of a dead card do, after a customer's
        other rows, and shortly before their records stop."""
        records, rows = self.columns.records, self._whole_sample
        if records.day is None or not FEWEST_ROWS <= has[rows].sum() <= len(rows) / 2:
            return False
        events = pd.DataFrame({"who": records.people[rows], "day": records.day[rows]})
        day, is_own, by = events["day"], has[rows], events["who"]
        last, last_other = (own.groupby(by).transform("max") for own in (day, day.mask(is_own)))
        is_old = day <= day.max() - 1.5 * DYING_DAYS
        stops = (last - day <= DYING_DAYS)[is_old]
        if (own := is_own[is_old]).sum() < FEWEST_ROWS:
            return False
        is_final = (last_other < day)[is_old][own].mean() >= 0.7
        return bool(is_final and stops[own].mean() >= max(0.7, 2 * stops[~own].mean()))

    def _is_an_exception(self, has: Flags) -> bool:
        """Whether few rows have a value, and the newest no more than the others. Those may just
        not have been paid yet."""
        rows, days = self._whole_sample, self.columns.records.day
        assert days is not None
        age, own = np.quantile(days[rows], 0.99) - days[rows], has[rows]
        if not (is_old := age > DYING_DAYS).any():
            return False
        usual = own[is_old].mean()
        return bool(usual <= MOST_DOUBTFUL and own[age <= NEWEST_DAYS].mean() <= 2 * usual + 0.1)

    def _is_negative(self, name: str, level: str) -> bool:
        """Such rows are refunds, which their sign shows."""
        has = self.columns.has(name, [level])
        signed = filter(None, [*self._money, self._quantity])
        return any((self.columns.numbers(own)[has] < 0).mean() > 0.5 for own in signed if has.any())

    def _delay(self, has: Flags) -> int:
        """The days after which an undated refund or cancellation counts. Where other records say
        who left, a refund of their last payment comes with the leaving, and would foretell it."""
        is_parting = not self.defines_activity and self._is_last_gasp(has)
        return refunds.delay_of(self.columns, has) or refunds.SHORT_DELAY * is_parting

    def _find_repayments(self) -> None:
        columns, repaid = self.columns, self._repaid
        if not repaid or not (has := np.abs(columns.numbers(repaid)) > 0).any():
            return
        sale = (
            REVENUE if self._is_multiplied else refunds.refunded_sale(columns, repaid, self._money)
        )
        if not sale:
            return
        dated = next(filter(statuses.says_refund, columns.named("date")), None)
        delay = 0 if dated else self._delay(has)
        when = f", on the day in '{dated}'" if dated else _after(delay)
        text = (
            f"In {counted(columns.count(has), 'row')} of {columns.file}, '{repaid}' was paid back. "
            f"It is taken off the totals of '{sale}'{when}."
        )
        if columns.findings.decide("refunds", text):
            self._lowered = sale
            self.fields |= {"refunded_at": dated, "refund_delay": delay}
            self._changed_later |= has & bool(dated or delay)
            columns.spent |= set(filter(None, [repaid, dated]))

    def _with_delays(self, name: str, failed: list[str]) -> Iterator[Rows]:
        """These values of a status, with those apart that were set only after the event."""
        later = [value for value in failed if statuses.can_come_later(f"{name} {value}")]
        if delay := self._delay(self.columns.has(name, later)) if later else 0:
            self.columns.as_category(name)
            self.columns.spent.add(name)
            yield Rows(column=name, values=tuple(later), delay=delay)
        if at_once := [value for value in failed if not delay or value not in later]:
            yield Rows(column=name, values=tuple(at_once))

    def _failures(self) -> Iterator[Rows]:
        columns = self.columns
        if not self._is_of_sales and not self.defines_activity:
            return
        dated = self._changed_later
        for name in filter(statuses.names_a_failure, columns.named("date")):
            is_filled = columns.values[name].notna().to_numpy()
            if (
                self._is_of_sales
                and not self._is_a_refunds_own(name)
                and 0 < is_filled.mean() <= MOST_FAILURES
            ):
                dated |= is_filled
                columns.spent.add(name)
                yield Rows(column=name, values=())
        for name, levels in list(columns.states()):
            # A status that only repeats such a date would be known before its day.
            shares = {v: dated[has].mean() for v in levels if (has := columns.has(name, [v])).any()}
            if told := [level for level, share in shares.items() if share > 0.9]:
                columns.spent.add(name)
            failed, doubtful = statuses.failures(name, levels, self._is_of_sales)
            failed += [v for v in doubtful if self._is_an_exception(columns.has(name, [v]))]
            if not failed and self._is_of_sales:
                failed = [own for own in levels if self._is_last_gasp(columns.has(name, [own]))]
            kept = [*statuses.refunds(name, levels), *told]
            kept += [value for value in failed if self._is_a_refunds_own(f"{name} {value}")]
            failed = [v for v in failed if v not in kept and not self._is_negative(name, v)]
            if failed and 0 < columns.has(name, failed).mean() <= MOST_FAILURES:
                yield from self._with_delays(name, failed)

    def _is_a_refunds_own(self, text: str) -> bool:
        """In a log of refunds, `refunded` marks a success."""
        return self._is_of_refunds and statuses.says_refund(text)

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
            text += f" Rows with {listed(rows.values)} are taken back{_after(rows.delay)}."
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

    def _find_refunds(self) -> None:
        columns = self.columns
        sales = refunds.sales_among(self._money)
        signed = [*sales[:1], *filter(None, [self._quantity, self._price])]
        signed = signed or self._numbers * (len(self._numbers) == 1 and self.defines_activity)
        amounts = tuple(filter(self._is_refunded_by_sign, signed))
        marks = (
            Rows(column=name, values=tuple(found))
            for name, levels in (columns.states() if self._is_of_sales else ())
            if (found := statuses.refunds(name, levels))
            and columns.has(name, found).mean() <= MOST_REFUNDS
        )
        marked = next(marks, None)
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

    def examine(self) -> None:
        self._find_invoices()
        self._find_repayments()
        self._find_void()
        self._find_refunds()

    def _is_per_invoice(self, name: str) -> bool:
        """As an order's total or its shipping, which each of its lines repeats."""
        item = self.fields.get("item")
        if not item or name not in (*self._numbers, self._repaid) or name == self._quantity:
            return False
        values = self._sampled(name).to_numpy()
        first, second = successive(group_codes(self._sampled(item)))
        is_telling = (values[first] != 0) | (values[second] != 0)
        return bool(
            (values[first] == values[second]).sum(where=is_telling) > 0.98 * is_telling.sum()
        )

    def with_meanings(self, facts: list[Fact]) -> list[Fact]:
        """The log's facts, with revenue and with what changes how each is summed."""
        is_marked, signed = bool(self.fields.get("refunds")), (*self._money, self._quantity)
        facts = [
            fact.replace(
                is_refunded=is_marked and fact.name in signed,
                is_per_invoice=self._is_per_invoice(fact.name),
            )
            for fact in facts
        ]
        if self._quantity and self._is_multiplied:
            revenue = Fact(name=self._quantity, kind="number", price=self._price)
            facts.append(revenue.replace(is_refunded=is_marked))
        if self._repaid and self._lowered:
            repaid = Fact(name=self._repaid, kind="number", lowers=self._lowered)
            facts.append(repaid.replace(is_per_invoice=self._is_per_invoice(self._repaid)))
        return facts
