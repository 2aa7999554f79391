"""SQL from a file's typed columns, `cs_file{k}`, to what its rows mean, `cs_rows{k}`.

The facts become `v0`, `v1`…. A log's rows get `is_active`, if they show that the customer was
active, and `is_counted`, if they also count as an event, which only an invoice's first line does.
Subscriptions get `start`, the day from which they are paid for; `notice`, the day on which the
customer gave notice; and `is_marked`, if a status says that they are cancelled.

A *void* row, such as a failed charge, counts for nothing.
"""

from collections.abc import Callable, Sequence

from churnsift.core.records.sql.calendar import NEVER
from churnsift.core.schema.recipe import OTHER, Fact, Part, Rows

# From a column's name, its SQL and some values, to a test that it has one. It is never null.
Among = Callable[[str, str, Sequence[str]], str]


class PartSql:
    """Writes the SQL for one file of a recipe.

    `file` is the relation to read. If another file names the currencies, it must have them in a
    column `currency`. `among` writes the test that a category has one of some values.
    """

    def __init__(self, part: Part, file: str, among: Among) -> None:
        self._part, self._file, self._among = part, file, among
        self._columns = {name: f"x{j}" for j, name in enumerate(part.inputs)}
        if part.currency and part.currency_part:
            self._columns[part.currency] = "currency"

    def _matches_rule(self, rows: Rows | None) -> str:
        """SQL that tests whether a row matches the rule `rows` as of the row's own date.

        It is FALSE without a rule, and for a rule with a delay, which takes effect only later.
        """
        if rows is None or rows.delay:
            return "FALSE"
        if not rows.values and self._part.role != "events":
            return f"({self._columns[rows.column]} IS NOT NULL)"
        if not rows.values:
            return f"COALESCE({self._columns[rows.column]} <= day, FALSE)"
        test = self._among(rows.column, self._columns[rows.column], rows.values)
        return f"NOT ({test})" if rows.is_negated else f"({test})"

    @property
    def _is_void(self) -> str:
        """SQL that tests whether a row is void as of its own date."""
        return f"({' OR '.join(map(self._matches_rule, self._part.void)) or 'FALSE'})"

    @property
    def _repaid(self) -> Fact | None:
        """The fact that says how much of its own row's sale was paid back."""
        facts = () if self._part.refunds_of else self._part.facts
        return next((fact for fact in facts if fact.lowers), None)

    def _repaid_once(self, repaid: Fact) -> str:
        """SQL for the amount paid back, on only an invoice's first line if all repeat it."""
        amount = f"ABS({self._columns[repaid.name]})"
        return f"CASE WHEN head = place THEN {amount} END" if repaid.is_per_invoice else amount

    def _value(self, fact: Fact) -> str:
        """SQL for a fact's value in a row.

        Where they apply, a quantity is multiplied by its price, a later refund is added back to a
        net amount, and the value is made negative in a refund's row.
        """
        part, value = self._part, self._columns[fact.name]
        if fact.price:
            value = f"{value} * {self._columns[fact.price]}"
        if fact.is_net and (repaid := self._repaid):
            value = f"({value} + COALESCE({self._repaid_once(repaid)}, 0))"
        if fact.is_refunded:
            value = (
                f"CASE WHEN {self._matches_rule(part.refunds)} THEN -ABS({value}) ELSE {value} END"
            )
        return self._in_currency(fact, value)

    def _in_currency(self, fact: Fact, value: str) -> str:
        """SQL that gives `value` in the rows of the fact's currency, and null in the others."""
        part = self._part
        if fact.currency and part.currency:
            is_other = fact.currency == OTHER
            values = part.currencies if is_other else (fact.currency,)
            in_it = self._matches_rule(
                Rows(column=part.currency, values=values, is_negated=is_other)
            )
            value = f"CASE WHEN {in_it} THEN {value} END"
        return value

    def _event_value(self, fact: Fact) -> str:
        """SQL for a fact's value in a log. It is null in rows that do not count, like void ones.

        A column that marks failures or refunds keeps its value in all rows, so that those can be
        counted.
        """
        if any(rows.column == fact.name for rows in self._part.rules):
            return self._value(fact)
        if fact.lowers and not self._part.refunds_of:  # it has a row of its own, on its own day
            return self._in_currency(fact, "0")
        test = "is_active" if fact.kind == "category" else "NOT is_void"
        if fact.is_per_invoice:
            test += " AND head = place"
        return f"CASE WHEN {test} THEN {self._value(fact)} END"

    def _facts(self, value: Callable[[Fact], str]) -> str:
        """SQL for the columns `v0`, `v1`…, with a leading comma. `value` writes each fact's SQL."""
        facts = enumerate(self._part.facts)
        return "".join(f",\n    {value(fact)} AS v{j}" for j, fact in facts)

    def _lines(self) -> str:
        """SQL for the file's rows, with a blank status or currency filled in from the invoice."""
        part = self._part
        shared = {part.currency, *(rows.column for rows in part.rules)}
        if not part.item or not shared & self._columns.keys():
            return self._file
        item = self._columns[part.item]

        def filled(column: str) -> str:
            lines = f"(PARTITION BY c, {item}, day ORDER BY {column} IS NULL)"
            first = f"FIRST_VALUE({column}) OVER {lines}"
            return f"COALESCE({column}, CASE WHEN {item} IS NOT NULL THEN {first} END) AS {column}"

        columns = (filled(sql) if name in shared else sql for name, sql in self._columns.items())
        return f"(SELECT c, day, place, {', '.join(columns)} FROM {self._file}) AS t"

    def _events(self) -> str:
        """The SELECT of a log, with further rows for what was cancelled or refunded later."""
        part = self._part
        inactive = [self._is_void]
        inactive += [f"COALESCE({self._columns[name]} < 0, FALSE)" for name in part.amounts]
        if part.refunds:
            inactive.append(self._matches_rule(part.refunds))
        is_active = f"NOT ({' OR '.join(inactive)})"
        rows = (
            f"(SELECT *, {self._is_void} AS is_void, {is_active} AS is_active FROM {self._lines()})"
        )
        counted = "is_active"
        if part.item:  # an invoice's first line stands for it
            item = self._columns[part.item]
            lines = f"(PARTITION BY c, {item}, is_active, is_void ORDER BY day, place)"
            head = f"CASE WHEN {item} IS NULL THEN place ELSE FIRST_VALUE(place) OVER {lines} END"
            rows = f"(\n    SELECT *, {head} AS head\n    FROM {rows} AS t\n)"
            counted = "is_active AND head = place"
        keys, facts = "c, head" if part.item else "c", self._facts(self._event_value)
        sql = f"SELECT {keys}, day, is_active, {counted} AS is_counted{facts}\nFROM {rows} AS t"
        return sql + self._cancellations(rows) + self._repayments(rows)

    def _refund_rows(self, day: str, value: Callable[[Fact], str], source: str) -> str:
        """A UNION ALL clause that adds rows which change the log's totals, but are no activity.

        `day` is SQL for their date, `value` writes each fact's SQL, and `source` follows FROM.
        """
        keys = "c, NULL" if self._part.item else "c"
        return (
            f"\nUNION ALL SELECT {keys}, CAST({day} AS INTEGER), FALSE, FALSE"
            f"{self._facts(value)}\nFROM {source}"
        )

    @property
    def _cancelled_on(self) -> str | None:
        """SQL for the day on which a sale is cancelled; None if no sale is cancelled later."""
        days = [
            f"CASE WHEN {self._matches_rule(rows.replace(delay=0))} THEN day + {rows.delay} END"
            if rows.delay
            else self._columns[rows.column]
            for rows in self._part.void
            if rows.delay or not rows.values
        ]
        return f"LEAST({', '.join(days)})" if days else None

    def _cancellations(self, rows: str) -> str:
        """A UNION ALL clause, or "", that subtracts each cancelled sale on the day of cancellation.

        Until that day the sale counts. `rows` is the SQL of the log's rows.
        """
        if (day := self._cancelled_on) is None:
            return ""

        def undone(fact: Fact) -> str:
            return f"-({self._event_value(fact)})" if fact.kind == "number" else "NULL"

        return self._refund_rows(day, undone, f"{rows} AS t WHERE {day} > day AND NOT is_void")

    def _repayments(self, rows: str) -> str:
        """A UNION ALL clause, or "", with a row for each amount in the log's column of refunds.

        It lowers the totals on the day of the refund, unless the sale was void or cancelled.
        """
        part = self._part
        if not (repaid := self._repaid):
            return ""
        amount, day = self._repaid_once(repaid), f"day + {part.refund_delay}"
        if part.refunded_at:
            day = f"GREATEST(day, {self._columns[part.refunded_at]})"
        stands = f"NOT is_void AND {self._cancelled_on or 'NULL'} IS NULL"

        def value(fact: Fact) -> str:
            if fact.quantity in repaid.lowers:
                return self._in_currency(fact, f"CASE WHEN {stands} THEN -{amount} END")
            return self._in_currency(fact, amount) if fact.lowers else "NULL"

        return self._refund_rows(day, value, f"{rows} AS t WHERE {amount} > 0")

    def refunds_in(self, refunds: "PartSql") -> str:
        """A UNION ALL clause to append to `sql`, which subtracts the separate log `refunds`.

        A row of that log which is not `is_active`, such as a negative one, reverses a refund.
        """
        facts = enumerate(refunds._part.facts)
        places = {(name, fact.currency): j for j, fact in facts for name in fact.lowers}

        def value(fact: Fact) -> str:
            if (j := places.get((fact.quantity, fact.currency))) is None:
                return "NULL"
            return f"CASE WHEN is_active THEN -ABS(v{j}) ELSE ABS(v{j}) END"

        return self._refund_rows("day", value, f"({refunds.sql}) AS t")

    def _deduplicated(self, keys: Sequence[str], order: str = "place DESC") -> str:
        """SQL to follow FROM: the file's rows without void ones and duplicates.

        Of the rows that are equal in `keys`, the first in `order` is kept.
        """
        last = f"FIRST_VALUE(place) OVER (PARTITION BY {', '.join(keys)} ORDER BY {order})"
        return (
            f"(\n    SELECT *, {last} AS last_place\n    FROM {self._file} "
            f"WHERE NOT {self._is_void}\n) AS t WHERE place = last_place"
        )

    def _subscriptions(self) -> str:
        """The SELECT of a file of subscriptions, without void rows and duplicates."""
        part, columns = self._part, self._columns
        start = "day"
        stop = "stop" if part.left else f"CAST({NEVER} AS INTEGER)"
        if part.end and not part.left:
            stop = f"COALESCE({columns[part.end]}, {NEVER})"
        if part.trial_end:
            start = f"GREATEST(day, {columns[part.trial_end]} + {part.trial_slack})"
        term = {
            "start": start,
            "stop": stop,
            "notice": f"COALESCE({columns[part.notice]}, {NEVER})" if part.notice else NEVER,
            "is_marked": self._matches_rule(part.notice_marks),
            "size": f"COALESCE({columns[part.main_by]}, 0)" if part.main_by else 0,
        }
        listing = ", ".join(f"{sql} AS {name}" for name, sql in term.items())
        # What came later must not decide whether two rows are one subscription or two to add up.
        later = {part.end, part.notice, part.notice_marks and part.notice_marks.column}
        alike = [sql for name, sql in columns.items() if name not in later]
        if part.has_only_leavers:  # each notice counts, even one that no end followed
            return f"SELECT c, day, {listing}\nFROM {self._file} WHERE NOT {self._is_void}"
        rows = self._deduplicated(
            ["c", "day", *(alike if part.has_add_ons else [stop])], f"{stop} DESC, place DESC"
        )
        return f"SELECT c, day, place, {listing}{self._facts(self._value)}\nFROM {rows}"

    def _states(self) -> str:
        """A SELECT of one row for each customer and date. If a snapshot has a row for each
        subscription, the facts that are `is_summed` are added up."""
        part = self._part
        if not part.item:
            return (
                f"SELECT c, day{self._facts(self._value)}\nFROM {self._deduplicated(['c', 'day'])}"
            )

        def total(fact: Fact) -> str:
            value = self._value(fact)
            return f"SUM({value}) OVER (PARTITION BY c, day)" if fact.is_summed else value

        last = "place = MAX(place) OVER (PARTITION BY c, day) AS is_last"
        rows = self._deduplicated(["c", "day", self._columns[part.item]])
        totals = f"SELECT c, day, {last}{self._facts(total)}\nFROM {rows}"
        return f"SELECT * FROM (\n{totals}\n) AS t WHERE is_last"

    @property
    def sql(self) -> str:
        """The SELECT of `cs_rows{k}`."""
        if self._part.role == "events":
            return self._events()
        return self._subscriptions() if holds_subscriptions(self._part) else self._states()


def holds_subscriptions(part: Part) -> bool:
    """Whether a part's rows are treated as subscriptions, each with a start and an end.

    That is so for customer facts with ends, trials, add-ons, notice or rules that pick out rows.
    """
    signs = part.left, part.end, part.has_add_ons, part.trial_end, part.notice, part.rules
    return part.role == "customers" and any(signs)
