"""SQL for one as-of date's rows: who is a customer, whether they churned, and their attributes.

Each file enters through `day <= $day`, and windows over rows only look back, so no later record can
reach an attribute. Only the label looks ahead.

A *term* is one paid subscription, from `start` to `stop`. Terms that overlap or adjoin make a
*run*, and runs that are no more than the grace period apart make a *spell*. Only the end of a spell
is churn. *Notice* is a customer's announcement that they will leave.
"""

import re
from collections.abc import Sequence
from string import Template

from churnsift.core.records.sql.attributes import AttributeSql
from churnsift.core.records.sql.calendar import NEVER, Relations
from churnsift.core.records.sql.meanings import Among, PartSql, holds_subscriptions
from churnsift.core.schema.recipe import Recipe

NOTICE_SHARE = 0.1

# A customer's terms are one spell where no more than `gap` days lie between them.
_NUMBERED = """(
    SELECT *, SUM(is_new) OVER (PARTITION BY c ORDER BY start, stop) AS spell FROM (
        SELECT *, CASE WHEN start <= {gap} + MAX(stop) OVER (
            PARTITION BY c ORDER BY start, stop ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        ) THEN 0 ELSE 1 END AS is_new
        FROM {terms} WHERE stop > start
    ) AS t
) AS t"""
# `decided` is the day of notice, or else of the end.
_ADJOINING = """
SELECT c, MIN(start) AS start, MAX(stop) AS stop, MAX(decided) AS decided FROM {} GROUP BY c, spell
"""
# A notice is no churn if the records show that no end followed it in time.
_TERMS = """
SELECT c, start, stop, CASE
    WHEN LEAST(stop, (SELECT last_day FROM cs_last)) - notice <= {notice_days}
    THEN LEAST(stop, notice) ELSE stop END AS decided
FROM ({terms}) AS t
"""
# By customer, from a file other than that of the terms: since when they pay, and their last notice.
_PAYING = f"""
SELECT c, MIN(start) AS start FROM (
    SELECT c, start FROM cs_rows{{k}} WHERE stop > start
    UNION ALL SELECT c, {NEVER} FROM cs_file{{k}}
) AS t GROUP BY c
"""
_FINAL_NOTICE = f"""
SELECT c, MAX(LEAST(stop, notice)) AS notice FROM cs_rows{{k}} GROUP BY c
HAVING MAX(LEAST(stop, notice)) = MAX(notice) FILTER (WHERE notice < {NEVER})
"""
_LAST_CANCELLATION = f"""
SELECT c, MAX(notice) AS notice FROM cs_rows{{k}} WHERE notice < {NEVER} GROUP BY c
"""
_FIRST_CURRENCY = """
SELECT DISTINCT ON (c) c, x{j} AS currency FROM cs_file{k}
WHERE x{j} IS NOT NULL ORDER BY c, day, place
"""
_WITH_GRACE = """
SELECT c, start, stop, MAX(stop) OVER w AS final_stop, MAX(decided) OVER w AS decided
FROM {} WINDOW w AS (PARTITION BY c, spell)
"""
_IN_A_SPELL = """
SELECT c, final_stop AS stop,
    decided - $today BETWEEN 1 AND {horizon} OR final_stop <= $today + {horizon} AS churned
FROM cs_spells$calendar WHERE start <= $today AND stop > $today
"""
_ACTIVE = f"""
SELECT c, BOOL_AND(day <= $day) AS churned, {NEVER} AS stop FROM {{log}}$calendar
WHERE is_active AND day > $day - {{horizon}} AND day <= $day + {{horizon}}
GROUP BY c HAVING BOOL_OR(day <= $day)
"""
_NOTICE = """
SELECT c, {quantifier}({test}) AS has_notice FROM {rows}$calendar
WHERE start <= $today AND stop > $today GROUP BY c
"""
_MAIN_SUBSCRIPTION = """
SELECT * FROM (
    SELECT c, ROW_NUMBER() OVER (
        PARTITION BY c ORDER BY is_running DESC, stop > $day DESC, size DESC, day DESC, place DESC
    ) AS choice{inner}
    FROM (SELECT *, start <= $day AND stop > $day AS is_running FROM {rows}$calendar) AS t
    WHERE day <= $day WINDOW w AS (PARTITION BY c ORDER BY day)
) AS t WHERE choice = 1
"""
_STATES = f"""
SELECT c, day, LEAD(day, 1, {NEVER}) OVER w AS next_day{{inner}}
FROM {{rows}} WINDOW w AS (PARTITION BY c ORDER BY day)
"""


class RowsQuery:
    """Writes the SQL of a recipe's rows, with placeholders that `at_days` or `at_calendar` fills.

    `attributes` and `among` have an entry for each part: the attributes to compute, and a function
    that writes the test that a category has one of some values.
    """

    def __init__(
        self, recipe: Recipe, attributes: Sequence[Sequence[AttributeSql]], among: Sequence[Among]
    ) -> None:
        self._recipe, self._parts = recipe, recipe.parts
        self._attributes, self._among = attributes, among
        self.leaving_part = next((k for k, part in enumerate(recipe.parts) if part.left), None)

    @property
    def customer_part(self) -> int:
        """The position of the part that says who the customers are."""
        roles = [part.role for part in self._parts]
        return roles.index("events") if self.leaving_part is None else self.leaving_part

    def _has_states(self, k: int) -> bool:
        """Whether each row of part k holds until the customer's next one, as a snapshot does."""
        return self._parts[k].role != "events" and not holds_subscriptions(self._parts[k])

    def _inner_columns(self, k: int) -> str:
        """SQL for the columns `a0`, `a1`…, each after a comma: part k's `AttributeSql.inner`.

        `rows` later wraps each in its `AttributeSql.outer`.
        """

        def sql(attribute: AttributeSql) -> str:
            if attribute.fact is None or attribute.level is None:
                return attribute.inner
            name = self._parts[k].facts[attribute.fact].name
            test = self._among[k](name, f"v{attribute.fact}", [attribute.level])
            return attribute.inner.replace("$level", test.replace("$", "$$"))

        attributes = enumerate(self._attributes[k])
        return "".join(f",\n    {sql(attribute)} AS a{j}" for j, attribute in attributes)

    def _part_sql(self, k: int) -> PartSql:
        """The `PartSql` of part k, joined to its customers' currencies if another file has them."""
        part, file = self._parts[k], f"cs_file{k}"
        if not (part.currency and part.currency_part):
            return PartSql(part, file, self._among[k])
        holder = [other.name for other in self._parts].index(part.currency_part)
        j = list(self._parts[holder].inputs).index(part.currency)
        join = full_join(_FIRST_CURRENCY.format(j=j, k=holder), "currencies")
        file = f"(SELECT people.*, currency FROM {file} AS people{join}{where_joined()}) AS t"

        def among(name: str, column: str, values: Sequence[str]) -> str:
            return self._among[holder if name == part.currency else k](name, column, values)

        return PartSql(part, file, among)

    def _file_rows(self, k: int) -> str:
        """The SELECT of `cs_rows{k}`, with the rows that logs of refunds add to it."""
        part_sql = self._part_sql(k)
        refunds = (
            j for j, part in enumerate(self._parts) if part.refunds_of == self._parts[k].name
        )
        return part_sql.sql + "".join(part_sql.refunds_in(self._part_sql(j)) for j in refunds)

    def _base_terms(self, k: int) -> str:
        """A SELECT of each term's `c`, `start`, `stop` and `notice`, by part k's leaving dates.

        If that file has no starts, they come from the customer's first record in other files.
        """
        part = self._parts[k]
        if part.role != "customers":  # a later record cannot undo a leaving
            ends = "MIN(stop) AS stop, MIN(stop) AS notice"
            return f"SELECT c, MIN(day) AS start, {ends} FROM cs_file{k} GROUP BY c"
        if part.date:
            return f"SELECT c, start, stop, notice FROM cs_rows{k}"
        days = "".join(
            f" UNION ALL SELECT c, day, NULL FROM cs_file{j}"
            for j, other in enumerate(self._parts)
            if other.has_starts or (other.date and not part.has_only_leavers)
        )
        rows = f"SELECT c, CAST(NULL AS INTEGER) AS day, stop FROM cs_rows{k}{days}"
        stop = (
            f"COALESCE(MAX(NULLIF(stop, {NEVER})), {NEVER})"
            if part.has_only_leavers
            else "MAX(stop)"
        )
        ends = f"{stop} AS stop, {stop} AS notice"
        return f"SELECT c, MIN(day) AS start, {ends} FROM ({rows}) AS t GROUP BY c"

    def _terms(self, leaving_part: int) -> str:
        """The SELECT of `cs_terms`: each term's `c`, `start`, `stop`, and the day `decided` of its
        notice or its end. Trials and notice in other files of customer facts are applied too."""
        starts, notices, joins = ["people.start"], ["people.notice"], ""
        for k, part in enumerate(self._parts):
            if not holds_subscriptions(part) or (k == leaving_part and part.date):
                continue
            if (part.trial_end or part.void) and not part.has_only_leavers:
                joins += full_join(_PAYING.format(k=k), f"paying{k}")
                starts.append(f"paying{k}.start")
            if part.notice:
                final = _LAST_CANCELLATION if part.has_only_leavers else _FINAL_NOTICE
                joins += full_join(final.format(k=k), f"notices{k}")
                notices.append(f"notices{k}.notice")
        terms = self._base_terms(leaving_part)
        if joins:
            terms = (
                f"SELECT people.c, GREATEST({', '.join(starts)}) AS start, stop, "
                f"LEAST({', '.join(notices)}) AS notice\nFROM ({terms}) AS people{joins}"
                f"{where_joined('people.start IS NOT NULL')}"
            )
        days = max((part.notice_days for part in self._parts if part.notice), default=0)
        return _TERMS.format(terms=terms, notice_days=days)

    @property
    def steps(self) -> Relations:
        """The relations that do not depend on the as-of date: their SELECTs by name, in order."""
        steps = {}
        for k, part in enumerate(self._parts):
            if self._attributes[k] or k == self.customer_part or holds_subscriptions(part):
                steps[f"cs_rows{k}"] = self._file_rows(k)
            if self._attributes[k] and self._has_states(k):
                steps[f"cs_states{k}"] = _STATES.format(
                    inner=self._inner_columns(k), rows=f"cs_rows{k}"
                )
        if self.leaving_part is not None:
            steps["cs_terms"] = self._terms(self.leaving_part)
            steps["cs_runs"] = _ADJOINING.format(_NUMBERED.format(gap=1, terms="cs_terms"))
            numbered = _NUMBERED.format(gap=self._recipe.grace, terms="cs_runs")
            steps["cs_spells"] = _WITH_GRACE.format(numbered)
        return steps

    def customers(self, is_current: bool) -> str:
        """A SELECT of the customers on the as-of date: `c`, `churned` and `is_leaving`.

        With leaving dates, a customer has churned if their spell ends, or they give notice of that,
        within the horizon. This applies the grace period: a renewal within it continues the spell.
        Without leaving dates, they have churned if they were active in the horizon before the date,
        and are not in the one after it.

        `is_leaving` marks those who have already given notice. If `is_current`, the date is today,
        and two more signs count as notice. One is a status of cancellation. The other is a future
        leaving date, if few customers have one: otherwise those are just the ends of contracts.
        """
        k, horizon = self.customer_part, self._recipe.horizon
        signs = ["FALSE"]
        rows = _ACTIVE if self.leaving_part is None else _IN_A_SPELL
        rows = _of_file(rows.format(log=f"cs_rows{k}", horizon=horizon), k)
        joins, test = "", "people.c IS NOT NULL"
        for j, part in enumerate(self._parts):
            if part.notice or (is_current and part.notice_marks):
                is_given = f"$today - notice BETWEEN 0 AND {part.notice_days}"
                if is_current:
                    is_given += " OR is_marked"
                # Every subscription must be cancelled, but one row of cancellations is enough.
                quantifier = "BOOL_OR" if part.has_only_leavers else "BOOL_AND"
                notices = _NOTICE.format(quantifier=quantifier, test=is_given, rows=f"cs_rows{j}")
                joins += full_join(notices, f"notices{j}")
                signs.append(f"COALESCE(notices{j}.has_notice, FALSE)")
        if is_current and self.leaving_part is not None:
            share = f"AVG(CASE WHEN stop < {NEVER} THEN 1.0 ELSE 0.0 END) OVER ()"
            signs.append(f"(stop < {NEVER} AND {share} < {NOTICE_SHARE})")
        if starts := next((f"cs_file{j}" for j, p in enumerate(self._parts) if p.has_starts), None):
            joins += full_join(f"SELECT c, MIN(day) AS start FROM {starts} GROUP BY c", "starts")
            test += " AND COALESCE(start <= $today, TRUE)"
        return (
            f"SELECT people.c, churned, {' OR '.join(signs)} AS is_leaving\n"
            f"FROM ({rows}) AS people{joins}$calendar{where_joined(test)}"
        )

    def _part_attributes(self, k: int) -> str:
        """A SELECT of part k's columns `a0`, `a1`… on the as-of date, one row for each customer."""
        rows, inner = f"cs_rows{k}", self._inner_columns(k)
        if self._has_states(k):
            sql = (
                f"SELECT t.* FROM cs_states{k} AS t$calendar WHERE day <= $day AND $day < next_day"
            )
        elif self._parts[k].role == "events":
            sql = f"SELECT c{inner}\nFROM {rows}$calendar WHERE day <= $day GROUP BY c$grouping"
        else:
            sql = _MAIN_SUBSCRIPTION.format(inner=inner, rows=rows)
        return _of_file(sql, k)

    def rows(self, is_current: bool) -> str:
        """A SELECT of the table's rows: `c`, `churned` and the attributes `b0`, `b1`….

        Customers who have given notice are left out. `is_current` is as for `customers`.
        """
        outer = [
            _of_file(attribute.outer.format(f"p{k}.a{j}"), k)
            for k, of_part in enumerate(self._attributes)
            for j, attribute in enumerate(of_part)
        ]
        columns = "".join(f",\n    {sql} AS b{j}" for j, sql in enumerate(outer))
        wanted = (k for k, of_part in enumerate(self._attributes) if of_part)
        joins = "".join(full_join(self._part_attributes(k), f"p{k}") for k in wanted)
        return (
            f"SELECT people.c, churned{columns}\nFROM ({self.customers(is_current)}) AS people"
            f"{joins}$calendar{where_joined('NOT is_leaving')}"
        )


def full_join(rows: str, name: str) -> str:
    """A JOIN clause that joins the SELECT `rows`, as `name`, to `people` by the customer.

    Follow the joins with `where_joined`, which gives them the effect of left joins. PostgreSQL
    cannot estimate how many rows these relations have, and for a real left join would often loop
    over every pair. For a full join it must hash or sort.
    """
    return f"\nFULL JOIN ({rows}) AS {name} ON {name}.c = people.c"


def where_joined(test: str = "people.c IS NOT NULL") -> str:
    """The WHERE clause after `full_join`, which keeps the rows that pass `test`.

    `test` must be null in a row that is not from `people`, so that such rows are dropped.
    """
    return f"\nWHERE COALESCE({test}, FALSE)"


def _of_file(sql: str, k: int) -> str:
    """The SQL with its placeholders `$day` and `$grouping` renamed to those of file k.

    `$$`, an escaped dollar sign in a user's value, is left alone.
    """
    replacements = {"$$": "$$", "$day": f"${{day{k}}}", "$grouping": f"${{grouping{k}}}"}
    return re.sub(r"\$(\$|day|grouping)", lambda match: replacements[match[0]], sql)


def at_days(sql: str, today: int, days: Sequence[int]) -> str:
    """Fill a `RowsQuery`'s placeholders: `today`, and the day on which each file's windows end."""
    values = {f"day{k}": f"({day:d})" for k, day in enumerate(days)}
    values |= {f"grouping{k}": "" for k in range(len(days))}
    return Template(sql).substitute(values, today=f"({today:d})", calendar="")


def at_calendar(sql: str, files: int) -> str:
    """Fill a `RowsQuery`'s placeholders so that it reads its days from the relation `cs_calendar`.

    `files` is the number of parts in the recipe.
    """
    values = {f"day{k}": f"day{k}" for k in range(files)}
    values |= {f"grouping{k}": f", day{k}" for k in range(files)}
    return Template(sql).substitute(values, today="today", calendar=" CROSS JOIN cs_calendar")
