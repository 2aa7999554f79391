"""SQL that converts a column, typed or as text, to the number that the model was fitted on.

The conversion is a chain of *steps*. Each takes the SQL of a value, and returns the lines of an
expression.
"""

from collections.abc import Callable, Iterator
from functools import partial
from string import ascii_lowercase

import pandas as pd

from churnsift.core.io.dates import MONTHS
from churnsift.core.model.sql.dialects import Dialect, TextColumns, case
from churnsift.core.schema.notation import LAST_YEAR, Notation
from churnsift.core.schema.options import TableOptions
from churnsift.core.table.values.ages import last_real_day
from churnsift.core.table.values.numeric import as_numbers

Step = Callable[[str], list[str]]  # from a column to the lines of an expression

_CALENDAR_DIGITS = {"yyyymmdd": 8, "yyyymm": 6, "yyyy": 4}
# The least value that is a date, the value of 1970-01-01, and the units in a day.
_COUNTS = {
    "spreadsheet": (1, 25_569, 1),
    "seconds": (1e8, 0, 86_400),
    "milliseconds": (1e8, 0, 864e5),
}
_SECONDS = {"minutes": 60, "days": 86_400}
_MONTHS = {name: month for name, month in MONTHS.items() if len(name) == 3}
_MONTHS |= {"jän": 1, "fév": 2, "mär": 3, "juin": 6, "juil": 7, "aoû": 8, "déc": 12}


def _leading_number(sql: Dialect, text: str) -> str:
    return sql.reads.leading_number.format(text) if sql.reads else sql.as_double(text)


def _is_iso(text: str) -> str:
    return f"{text} LIKE '____-%'"


def _digits_as_date(sql: Dialect, digits: int, column: str) -> list[str]:
    """SQL for a date written as yyyymmdd, yyyymm or yyyy, as ISO text."""
    text = sql.trimmed(column)
    year, month, day = (
        f"SUBSTRING({text}, {start}, {size})" if start < digits else "'01'"
        for start, size in ((1, 4), (5, 2), (7, 2))
    )
    date = sql.join(year, "'-'", month, "'-'", day)
    return case("", [(_is_iso(text), text), (f"{text} LIKE '{'_' * digits}%'", date)], ["NULL"])


def _counted_days(sql: Dialect, figures: str, column: str) -> list[str]:
    """SQL for a spreadsheet's serial date or a Unix time, in days since 1970."""
    text, (least, origin, per_day) = sql.trimmed(column), map(sql.number, _COUNTS[figures])
    count = _leading_number(sql, text)
    days = f"({count} - {origin}) / {per_day}"
    branches = [(_is_iso(text), sql.days.format(text)), (f"{count} >= {least}", days)]
    return case("", branches, ["NULL"])


def _date_text(sql: Dialect, reads: TextColumns, notation: Notation, column: str) -> list[str]:
    """SQL for a date as text with the year first."""
    text = sql.trimmed(column)
    if notation.date_order is None:
        return [text]
    is_day_first = notation.date_order == "day-first"
    rewritten = reads.year_first(text, is_day_first, notation.last_year or LAST_YEAR)
    return case("", [(reads.is_text.format(column), rewritten)], [text])


def _month_in_figures(sql: Dialect, column: str) -> list[str]:
    """SQL that rewrites 5-Mar-24, March 5, 2024 and Mar-24 in figures, with the month first. Any
    other date stays as it is."""
    text, words = f"LOWER({sql.trimmed(column)})", sql.string(f"{ascii_lowercase}äçéû ,./-")
    head = f"LTRIM({text}, {words})"
    rest = f"LTRIM({head}, '0123456789')"
    first, tail = f"SUBSTR({head}, 1, LENGTH({head}) - LENGTH({rest}))", f"LTRIM({rest}, {words})"
    months = []
    for month in range(1, 13):
        tests = [f"{text} LIKE '%{name}%'" for name in _MONTHS if _MONTHS[name] == month]
        months.append((" OR ".join(tests), f"'{month}/'"))
    orders = [
        (f"{tail} = ''", sql.join("'1/'", first)),
        (f"LENGTH({first}) = 4", sql.join(f"SUBSTR({tail}, 1, 2)", "'/'", first)),
    ]
    day_and_year = case("", orders, [sql.join(first, "'/'", tail)])
    parts = [*case("", months, ["NULL"]), "||", *day_and_year]
    return ["COALESCE(", *(f"  {line}" for line in parts), f", {sql.trimmed(column)})"]


def date_steps(notation: Notation, sql: Dialect) -> Iterator[Step]:
    """The steps from a column of dates to days since 1970."""
    if notation.figures in _COUNTS:
        yield partial(_counted_days, sql, str(notation.figures))
        return
    if notation.figures:
        yield partial(_digits_as_date, sql, _CALENDAR_DIGITS[notation.figures])
    elif (reads := sql.reads) and notation.worded:
        yield partial(_month_in_figures, sql)
        yield lambda column: [reads.year_first(column, False, notation.last_year or LAST_YEAR)]
    elif sql.reads:
        yield partial(_date_text, sql, sql.reads, notation)
    yield lambda column: [sql.days.format(column)]


def _flag(sql: Dialect, column: str) -> list[str]:
    """SQL for a yes or no as 1 or 0."""
    text = f"LOWER({sql.trimmed(column)})"
    number = _leading_number(sql, text)
    words = {"'true', 't', 'yes', 'y'": 1, "'false', 'f', 'no', 'n'": 0, "'-1'": -1}
    return case("", [(f"{text} IN ({w})", sql.number(bit)) for w, bit in words.items()], [number])


def _bare_text(sql: Dialect, reads: TextColumns, notation: Notation, column: str) -> list[str]:
    """SQL for a number's text without currencies or thousands separators, with a decimal point."""
    bare = text = sql.trimmed(column)
    grouping = "." if notation.decimal == "," else ","
    signs = sorted(set(notation.signs) - {"%"}, key=lambda s: (-len(s), s))
    removed = [*signs, *" \xa0\u202f'", grouping]
    for old, new in [*((sign, "") for sign in removed), (",", "."), ("−", "-")]:
        bare = f"REPLACE({bare}, {sql.string(old)}, {sql.string(new)})"
    return case("", [(reads.is_text.format(column), bare)], [text])


def _signed_number(reads: TextColumns, text: str) -> list[str]:
    """SQL for the number in a text such as -5, (5), 5- or 5%."""
    is_negative = " OR ".join(f"{text} LIKE '{form}'" for form in ("-%", "(%", "%-"))
    return [
        reads.leading_number.format(f"LTRIM({text}, '+-(')"),
        f"  * CASE WHEN {is_negative} THEN -1 ELSE 1 END",
        f"  / CASE WHEN {text} LIKE '%!%%' ESCAPE '!' THEN 100 ELSE 1 END",
    ]


def _duration(sql: Dialect, reads: TextColumns, unit: str, column: str) -> list[str]:
    """SQL for a length of time, such as 01:30:00 or 3 days, as a number of `unit`."""
    text = sql.trimmed(column)
    is_span = " OR ".join(f"{text} LIKE '%{word}%'" for word in (":", "day", "mon", "year"))
    length = f"{reads.seconds.format(text)} / {_SECONDS[unit]}"
    return case("", [(is_span, length)], _signed_number(reads, text))


def _as_fraction(sql: Dialect, size: float, column: str) -> list[str]:
    """SQL that turns percentages stored as 5 into the 0.05 that the model was trained on.

    `size` is the column's typical value in training, as a fraction. The whole column is divided by
    100 if most of its values other than 0 are over ten times that, and is otherwise unchanged. A
    file to score gets the same correction.
    """
    is_large = (
        f"CASE WHEN ABS({column}) > {sql.number(10 * size)} THEN 1 WHEN {column} <> 0 THEN -1 END"
    )
    return case("", [(f"SUM({is_large}) OVER () > 0", f"{column} / 100")], [column])


def _number_steps(notation: Notation, sql: Dialect) -> Iterator[Step]:
    reads = sql.reads
    is_plain_flag = notation.flag and not notation.signs and notation.decimal != ","
    if reads and notation.duration:
        yield partial(_duration, sql, reads, notation.duration)
    elif reads and notation.worded and not is_plain_flag:
        yield partial(_bare_text, sql, reads, notation)
        yield partial(_signed_number, reads)
    elif notation.flag:
        yield partial(_flag, sql)
    elif sql.name == "sqlite":  # it would take an empty text for 0
        yield lambda column: [f"CASE WHEN {column} GLOB '*[0-9]*' THEN {sql.as_double(column)} END"]
    else:
        yield lambda column: [sql.as_double(column)]
    if "%" in notation.signs and notation.size:
        yield partial(_as_fraction, sql, notation.size)


def blank_values(notation: Notation, is_dated: bool, options: TableOptions) -> list[float]:
    """The special codes, and the numbers or dates that the user has called blank."""
    texts = pd.Series(options.missing, dtype="str")
    if is_dated:
        texts = texts[texts.str.fullmatch(r"\d{4}-\d\d-\d\d")]
        named = pd.to_datetime(texts, format="ISO8601", errors="coerce")
    else:
        named = pd.to_numeric(texts, errors="coerce")
    return sorted({*notation.codes, *(v for v in as_numbers(named) if abs(v) < float("inf"))})


def steps(
    notation: Notation, is_dated: bool, sql: Dialect, options: TableOptions
) -> Iterator[Step]:
    """The steps from a column to the model's number, each applied to the result of the last.

    A date ends as days since 1970. If the model uses it as an age, `age_steps` does the rest.
    """
    yield from (date_steps if is_dated else _number_steps)(notation, sql)
    if codes := ", ".join(map(sql.number, blank_values(notation, is_dated, options))):
        yield lambda column: [f"CASE WHEN {column} NOT IN ({codes}) THEN {column} END"]
    if (last := last_real_day(notation)) < float("inf"):
        yield lambda column: [f"CASE WHEN {column} <= {sql.number(last)} THEN {column} END"]
