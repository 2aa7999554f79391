"""SQL that turns dates into ages, counted from the same day as in a file to score.

The rules are those of `table/values/ages.py`. The *table's date* is the day on which it was
exported, and a *stray* is one of a few dates long after all others, such as a mistyped year.
"""

from collections.abc import Callable, Mapping, Sequence

from churnsift.core.model.formula import Effect
from churnsift.core.model.sql.dialects import Dialect, case
from churnsift.core.schema.options import ReadingOptions
from churnsift.core.table.values.ages import (
    FEWEST_DATES,
    FEWEST_STRAYS,
    RUN,
    SHORTEST_GAP,
    SLACK,
    STRAY_SHARE,
    day_of,
    slack_of,
)

TODAY = "today"
Columns = dict[str, list[str]]  # the lines of each expression, under its quoted name


def given_day(as_of: str, sql: Dialect) -> str:
    """SQL for the date `as_of`, which may be "today", in days since 1970."""
    if as_of.strip().lower() != TODAY:
        return sql.number(day_of(str(ReadingOptions.checked(as_of=as_of).as_of)))
    date = "CAST(GETDATE() AS DATE)" if sql.name == "tsql" else "CURRENT_DATE"
    return sql.days.format(sql.text.format(date) if sql.reads else date)


def _window_columns(days: str, name: Callable[[str], str]) -> Columns:
    """SQL for the working columns that find strays in the column `days`. `name` makes their names.

    For each date they give its rank from the latest, the date before it, and the date `RUN` places
    before that. They also give the number of dates, and the oldest.
    """
    window = f"OVER (PARTITION BY CASE WHEN {days} IS NULL THEN 1 ELSE 0 END ORDER BY {days} DESC)"
    return {
        name("place"): [f"ROW_NUMBER() {window}"],
        name("before"): [f"LEAD({days}, 1) {window}"],
        name("earlier"): [f"LEAD({days}, {1 + RUN}) {window}"],
        name("count"): [f"COUNT({days}) OVER ()"],
        name("oldest"): [f"MIN({days}) OVER ()"],
    }


def _table_day(term: Effect, days: str, name: Callable[[str], str], sql: Dialect) -> list[str]:
    """SQL for the table's date, as `infer_file_date` finds it: `lag` days after the latest date
    that is no stray."""
    place, before, earlier, count = (
        f"t.{name(k)}" for k in ("place", "before", "earlier", "count")
    )
    gap, lag = f"{days} - {before}", sql.number(term.notation.lag or 0)
    return [
        "COALESCE(MIN(CASE",
        f"  WHEN ({place} <= {FEWEST_STRAYS} OR {place} <= {STRAY_SHARE} * {count})",
        f"  AND {count} >= {FEWEST_DATES}",
        f"  AND {gap} > {SHORTEST_GAP} AND {gap} > 2 * ({before} - {earlier})",
        f"  THEN {before} END) OVER (), MAX({days}) OVER ()) + {lag}",
    ]


def _has_enough_dates(term: Effect, name: Callable[[str], str], sql: Dialect) -> str:
    """SQL that tests whether the table's date can be inferred from this term's column, by the same
    rule as for a file."""
    notation = term.notation
    count, day, oldest = (f"t.{name(k)}" for k in ("count", "day", "oldest"))
    enough = f"{count} >= {notation.fewest_dates or FEWEST_DATES}"
    if notation.span:
        least = sql.number((1 - SLACK) * notation.span + (notation.lag or 0))
        enough = f"({enough} OR ({count} >= {FEWEST_DATES} AND {day} - {oldest} >= {least}))"
    if notation.own_date is None:
        return enough
    return f"{enough} AND {day} >= {sql.number(notation.own_date - slack_of(notation))}"


def age_steps(
    terms: Sequence[Effect],
    row_day: str | None,
    as_of: str | None,
    spare: Mapping[str, str],
    sql: Dialect,
) -> tuple[list[Columns], str | None]:
    """The SELECTs that turn these terms' dates into ages, each as the columns that it sets.

    Also returns the name of a guard column, or None if no date is inferred. The guard is 0, or NULL
    if the table's date cannot be inferred, so adding it to the score makes a doubtful score NULL.
    `row_day` is the column with each row's own date, if there is one. `spare` maps each term's name
    to an unused prefix for its working columns.
    """
    windows, table_days, ages = Columns(), Columns(), Columns()
    tests = []
    for term in terms:
        column = sql.alias(term.name)

        def name(part: str, stem: str = spare[term.name]) -> str:
            return sql.quote(f"{stem}_{part}")

        if term.notation.dated_by and row_day:
            day = f"t.{row_day}"
        elif as_of:
            day = given_day(as_of, sql)
        else:
            windows |= _window_columns(f"t.{column}", name)
            table_days[name("day")] = _table_day(term, f"t.{column}", name, sql)
            tests.append(_has_enough_dates(term, name, sql))
            day = f"t.{name('day')}"
            if (trained := term.notation.own_date) is not None:
                earliest = sql.number(trained)
                day = f"CASE WHEN {day} < {earliest} THEN {earliest} ELSE {day} END"
        ages[column] = [f"t.{column} - {day}" if term.notation.ahead else f"{day} - t.{column}"]
    known = sql.quote(f"{spare[terms[0].name]}_known") if tests else None
    if known:
        ages[known] = case("", [(" AND ".join(tests), "0")], ["NULL"])
    return [step for step in (windows, table_days, ages) if step], known
