"""What a query assumes, as the comment above it."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from churnsift.core.base.wording import in_words, shown
from churnsift.core.model.base import Model
from churnsift.core.model.formula import Curve, Levels, Line
from churnsift.core.model.sql.dialects import Dialect
from churnsift.core.model.sql.source import SourceTable
from churnsift.core.model.sql.values import blank_values
from churnsift.core.schema.notation import Notation
from churnsift.core.schema.options import TableOptions
from churnsift.core.schema.recipe import AS_OF, Part

_FIGURES = {
    "yyyymmdd": "a whole number such as 20240131 (yyyymmdd)",
    "yyyymm": "a whole number such as 202401 (yyyymm)",
    "yyyy": "a year",
    "spreadsheet": "a spreadsheet's count of days, in which 45322 is 2024-01-31",
    "seconds": "Unix time in seconds",
    "milliseconds": "Unix time in milliseconds",
}


def harmless(text: str) -> str:
    """A user's text, shortened and without anything that could end a comment or a statement."""
    return re.sub(r"[^\w .%/$¢-¥₠-₿-]", "_", text[:60])


def _of_date(notation: Notation, sql: Dialect) -> Iterator[str]:
    if notation.figures:
        yield f"is a date, or {_FIGURES[notation.figures]}"
    elif notation.worded and sql.reads:
        yield "is a date, or text that is year-first or names its month"
    elif notation.date_order and sql.reads:
        yield f"is a date, or text in figures that is year-first or {notation.date_order}"
    if notation.last_year:
        yield f"has two-digit years from {notation.last_year - 99} to {notation.last_year}"


def _of_age(notation: Notation, as_of: str | None) -> str:
    if as_of:
        return f"counts in days from {harmless(as_of)}"
    if notation.dated_by:
        return f"counts in days from each row's {harmless(notation.dated_by)}"
    return (
        f"counts in days from the table's own date, taken as {shown(notation.lag or 0)} days after "
        "the column's latest, strays apart. A table of only some customers cannot tell its date, "
        "and all its scores are then NULL: for such a table, give the date when making the query"
    )


def _of_number(notation: Notation, sql: Dialect) -> Iterator[str]:
    if "%" in notation.signs:
        yield (
            "is a percentage, counted as a fraction (10% is 0.1); if most of its values are above "
            f"{shown(10 * notation.size)}, they are taken as percent (10)"
        )
    if units := [harmless(sign) for sign in notation.signs if sign != "%"]:
        yield f"is in the unit {' or '.join(units)}"
    if notation.duration:
        yield f"is a number of {notation.duration}{', or a length of time' if sql.reads else ''}"
    elif notation.worded and sql.reads:
        yield f"may be text with a decimal {'comma' if notation.decimal == ',' else 'point'}"
    if notation.flag:
        yield "is 1 or 0, or a Boolean"


def _of_column(term: Line | Curve, sql: Dialect, options: TableOptions) -> Iterator[str]:
    yield from (_of_date if term.is_dated else _of_number)(term.notation, sql)
    if codes := blank_values(term.notation, term.is_dated, options):
        spelt = [term.spelt(code) for code in codes]
        yield f"is blank at {in_words(spelt)}"


def of_table(
    model: Model, sql: Dialect, source: SourceTable, as_of: str | None, all_dates: bool
) -> Iterator[str]:
    """What a query assumes of a table that has the model's attributes."""
    terms = model.formula.terms
    kinds = {"date" if term.is_age else term.kind for term in terms}
    if model.origin.recipe:
        yield "The table is one that churnsift build made. This query does not make its attributes."
    if model.origin.recipe and not all_dates:
        yield f"Only the rows of the newest {AS_OF} are scored."
    elif model.origin.dated_by:
        dates = harmless(model.origin.dated_by)
        yield f"Every row is scored. For a list, keep those of the newest {dates}."
    if model.target_type.offers("leavers") and not model.origin.recipe:
        yield "Customers who have left are scored too. For a list, leave them out of the table."
    if source.is_exact:
        yield "Names are quoted, so they must match the database's spelling, spaces and case."
    else:
        yield (
            "Ordinary names are in upper case, as Snowflake stores them. For a table made with "
            "quoted names, give the table's name in double quotes."
        )
    if "number" in kinds:
        yield (
            "Numbers are in numeric columns, in the units of the training table. A blank is NULL, "
            "never NaN or infinity, and gets the points that a blank got in training."
        )
    if "date" in kinds:
        yield (
            "Dates are dates, timestamps or ISO text, and count as days since 1970-01-01. One with "
            "a time zone counts in UTC. A blank is NULL."
        )
    if "category" in kinds:
        yield (
            "Categories are text, whole numbers or Boolean. They are trimmed, runs of spaces count "
            "as one, and case is ignored. An unseen value gets 0 points, as the average customer "
            "does; so does a blank, unless training had blanks."
        )
    for term in terms:
        if item := term.notation.item:
            yield f"{harmless(term.name)} says whether the list {harmless(item.column)} has it."
        if not isinstance(term, Levels):
            clauses = list(_of_column(term, sql, model.table_options))
            if term.is_age:
                clauses.append(_of_age(term.notation, as_of))
            yield from (f"{harmless(term.name)} {text}." for text in clauses)


def of_records(tables: Sequence[tuple[Part, str]], as_of: str | None) -> Iterator[str]:
    """What a query assumes of the raw records. Each part comes with its table's name."""
    day = harmless(as_of) if as_of else "the records' last day"
    yield f"It scores the customers of {day}, as churnsift score does from the same records."
    for part, table in tables:
        files = in_words([harmless(file) for file in (part.file, *part.more_files)])
        yield f"The table {harmless(table)} has the columns of {files}, and all its history."
    yield "Names are quoted, so they must match the database's spelling, spaces and case."
    yield (
        "A date is a date, a timestamp, or text as the files had it. A number is in a numeric "
        "column, or is text as the files had it. A blank is NULL."
    )


def comment(model: Model, sql: Dialect, assumptions: Iterable[str]) -> list[str]:
    """The comment lines above a query: what its score means, and then the assumptions."""
    label = harmless(model.origin.target.column)
    lines = model.target_type.model.sql_opening(model, label, sql)
    if model.formula.pairs:
        lines.append("Each pair of attributes adds points too, by their places on a grid.")
    lines.append("Assumptions:")
    for text in assumptions:
        lines += textwrap.wrap(text, 90, initial_indent="  - ", subsequent_indent="    ")
    return [f"-- {line}" for line in lines]
