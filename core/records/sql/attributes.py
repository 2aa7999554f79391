"""The attributes that a recipe makes: each one's name, and its SQL.

A file's facts are the columns `v0`, `v1`…. `$today` is the as-of date. `$day` is the day on which
the file's windows end: the as-of date too, unless the file stops earlier.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from churnsift.core.schema.names import name_key
from churnsift.core.schema.recipe import AS_OF, CHURNED, RECIPE, Fact, Part

TREND = 3  # snapshots


class AttributeSql(NamedTuple):
    """An attribute's name and SQL. `fact` is the position of the fact that it is made of."""

    name: str
    inner: str  # SQL over a customer's events so far, or over one row and the rows before it
    outer: str = "{}"  # SQL around the result of `inner`, which is null for a customer without rows
    fact: int | None = None
    level: str | None = None  # the test that the fact has this value takes the place of `$level`
    is_amount: bool = True  # it is computed, and so is never a category's code


def _rounded(sql: str, part: Part, fact: Fact) -> str:
    """SQL that rounds a sum or a mean, whose last digits vary with the order of addition."""
    size = part.notations.get(fact.name, {}).get("size", 1)
    scale = "1e12" if isinstance(size, float) and size < 0.01 else "1e6"
    return f"(ROUND(({sql}) * {scale}) / {scale})"


def _days(count: int) -> str:
    return "the last day" if count == 1 else f"last {count} days"


def _totals(name: str, total: str, windows: Sequence[int]) -> Iterator[tuple[str, str]]:
    """Yield the name and SQL of a total in each window, and of its change from the window before.

    `total` is the SQL of an aggregate, with `{}` in place of the condition that picks the window.
    """
    for days in windows:
        yield f"{name} in {_days(days)}", total.format(f"day > $day - {days}")
    for days in windows[:-1] or windows:
        now = total.format(f"day > $day - {days}")
        before = total.format(f"day > $day - {2 * days} AND day <= $day - {days}")
        yield f"{name} in {_days(days)} vs before", f"{now} - {before}"


def _of_events(part: Part, windows: Sequence[int]) -> Iterator[AttributeSql]:
    log, or_zero, longest = part.name, "COALESCE({}, 0)", windows[-1]
    yield AttributeSql(f"{log}: days since last", "$day - MAX(CASE WHEN is_active THEN day END)")
    for name, sql in _totals(log, "COUNT(CASE WHEN is_counted AND {} THEN 1 END)", windows):
        yield AttributeSql(name, sql, or_zero)
    for j, fact in enumerate(part.facts):
        if fact.kind == "number":
            total = f"SUM(CASE WHEN {{}} THEN COALESCE(v{j}, 0) ELSE 0 END)"
            totals = _totals(f"{log}: total {fact.label}", total, windows)
            for name, sql in totals if fact.has_totals else ():
                yield AttributeSql(name, _rounded(sql, part, fact), or_zero, j)
            recent = f"day > $day - {longest}"
            count = f"NULLIF(COUNT(CASE WHEN is_counted AND {recent} THEN v{j} END), 0)"
            mean = _rounded(f"{_rounded(total.format(recent), part, fact)} / {count}", part, fact)
            yield AttributeSql(f"{log}: average {fact.label} in {_days(longest)}", mean, fact=j)
        for level in fact.levels:
            days = windows[len(windows) // 2]
            having = f"CASE WHEN day > $day - {days} AND $level THEN"
            sql = f"COUNT(DISTINCT {having} head END)" if part.item else f"COUNT({having} 1 END)"
            name = f"{log} with {fact.name} {level} in {_days(days)}"
            yield AttributeSql(name, sql, or_zero, j, level)


def _of_snapshots(part: Part) -> Iterator[AttributeSql]:
    for j, fact in enumerate(part.facts):
        if fact.kind == "date":  # one that lies ahead, as a renewal does, was known by then
            yield AttributeSql(f"days since {fact.name}", f"v{j}", "$day - {}", j)
        else:
            name = f"latest {fact.label}" if fact.varies else fact.label
            yield AttributeSql(name, f"v{j}", fact=j, is_amount=False)
        if fact.varies:
            mean = f"AVG(v{j}) OVER (w ROWS BETWEEN {{}} PRECEDING AND {{}} PRECEDING)"
            for name, sql in (
                ("latest change", f"v{j} - LAG(v{j}) OVER w"),
                (f"average of last {TREND}", mean.format(TREND - 1, 0)),
                (f"latest vs {TREND} before", f"v{j} - {mean.format(TREND, 1)}"),
            ):
                yield AttributeSql(f"{fact.label}: {name}", _rounded(sql, part, fact), fact=j)


def _of_customers(part: Part) -> Iterator[AttributeSql]:
    running = "OVER (PARTITION BY c)"
    if part.date:
        yield AttributeSql("tenure in days", "FIRST_VALUE(day) OVER w", "$today - {}")
    if part.has_add_ons:
        count = f"GREATEST(COUNT(CASE WHEN is_running THEN 1 END) {running}, 1)"
        yield AttributeSql(f"{part.name} running", count)
    for j, fact in enumerate(part.facts):
        if fact.kind == "date":
            age = "CASE WHEN {0} <= $today THEN $today - {0} END"
            yield AttributeSql(f"days since {fact.name}", f"v{j}", age, j)
        elif fact.is_summed:
            total = _rounded(f"SUM(CASE WHEN is_running THEN v{j} END) {running}", part, fact)
            yield AttributeSql(fact.label, f"COALESCE({total}, v{j})", fact=j)
        else:
            yield AttributeSql(fact.label, f"v{j}", fact=j, is_amount=False)


def attributes_of(
    parts: Sequence[Part], windows: Sequence[int]
) -> tuple[str, list[list[AttributeSql]]]:
    """The identifier's name, and each part's attributes. No two names are alike."""
    taken = set(map(name_key, (AS_OF, CHURNED, RECIPE)))

    def unused(name: str) -> str:
        names = (f"{name} ({k})" if k > 1 else name for k in range(1, len(taken) + 2))
        name = next(candidate for candidate in names if name_key(candidate) not in taken)
        taken.add(name_key(name))
        return name

    identifier, attributes = unused(next(part.customer for part in parts if not part.link)), []
    has_tenure = any(part.role == "customers" and part.date for part in parts)
    for k, part in enumerate(parts):
        if part.role == "customers":
            of_part = list(_of_customers(part))
        elif part.role == "events":
            of_part = list(_of_events(part, windows))
        else:
            of_part = list(_of_snapshots(part))
        if part.date and not has_tenure:
            first = "FIRST_VALUE(day) OVER w"
            first = "MIN(CASE WHEN is_active THEN day END)" if part.role == "events" else first
            of_part.insert(0, AttributeSql("tenure in days on record", first, "$today - {}"))
            has_tenure = True
        if part.role != "events" and any(other.role == part.role for other in parts[:k]):
            for j, attribute in enumerate(of_part):
                if name_key(attribute.name) in taken:
                    of_part[j] = attribute._replace(name=f"{part.name}: {attribute.name}")
        attributes.append([a._replace(name=unused(a.name)) for a in of_part])
    return identifier, attributes
