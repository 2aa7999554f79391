"""A saved model as one SELECT in the table's own units.

A user's text appears only as a quoted name or a string, never in a comment.
"""

import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Sequence

from churnsift.core.base.errors import OptionError
from churnsift.core.data.options import TableOptions
from churnsift.core.data.reading.blanks import BLANK
from churnsift.core.data.spelling import category_key
from churnsift.core.export.dialects import Dialect, find_dialect
from churnsift.core.model.final import FinalModel
from churnsift.core.model.formula import Curve, Effect, Levels, Line
from churnsift.core.model.scoring import identifier_heading

TABLE = "customers"
_NAME_PART = re.compile(r'"((?:[^"]|"")+)"(?=\.|$)|`([^`]+)`(?=\.|$)|\[([^\]]+)\](?=\.|$)|([^.]+)')
_BITS = {"true": "1", "false": "0"}  # how SQLite and SQL Server store a Boolean


def _case(subject: str, branches: Sequence[tuple[str, str]], otherwise: list[str]) -> list[str]:
    """Lines, not one text: indenting a text would change a name that has a line break."""
    if not branches:
        return otherwise
    lines = [f"  WHEN {when} THEN {then}" for when, then in branches]
    rest = [f"  ELSE {otherwise[0]}", *(f"  {line}" for line in otherwise[1:])]
    return [f"CASE {subject}".rstrip(" "), *lines, *rest, "END"]


def _minus(value: str, amount: float, sql: Dialect) -> str:
    return f"({value} {'+' if amount < 0 else '-'} {sql.number(abs(amount))})"


def _pieces(
    value: str, knots: Sequence[float], heights: Sequence[float], sql: Dialect
) -> list[tuple[str, str]]:
    """The branches of a curve, up to its last knot."""
    branches = [(f"{value} <= {sql.number(knots[0])}", sql.number(heights[0]))]
    for k in range(len(knots) - 1):
        slope = (heights[k + 1] - heights[k]) / (knots[k + 1] - knots[k])
        line = f"{sql.number(heights[k])} + {sql.number(slope)} * {_minus(value, knots[k], sql)}"
        branches.append((f"{value} <= {sql.number(knots[k + 1])}", line))
    return branches


def _number(term: Line | Curve, column: str, sql: Dialect) -> list[str]:
    value = sql.days.format(column) if term.kind == "date" else f"CAST({column} AS {sql.double})"
    blank = sql.number(term.blank)
    if isinstance(term, Line):
        return [f"COALESCE({sql.number(term.slope)} * {_minus(value, term.mean, sql)}, {blank})"]
    branches = [(f"{value} IS NULL", blank), *_pieces(value, term.knots, term.heights, sql)]
    return _case("", branches, [sql.number(term.heights[-1])])


def _spellings(level: str, sql: Dialect) -> list[str]:
    """Databases lower accented letters in their own ways, so they lower these spellings too."""
    key = category_key(level)
    if level.isascii():
        return [sql.string(key)]
    forms = [" ".join(level.split()), key, key.upper()]
    forms += [unicodedata.normalize("NFD", form) for form in forms]
    return [f"LOWER({sql.string(f)})" for f in dict.fromkeys(forms) if category_key(f) == key]


def _patterns(level: str) -> list[str]:
    """SQLite lowers only A to Z, so a GLOB pattern lists the cases of other letters."""

    def cases(letter: str) -> str:
        forms = {letter, letter.lower(), letter.upper()}
        if letter.isascii():
            return f"[{letter}]" if letter in "*?[" else letter.lower()
        forms = {form for form in forms if len(form) == 1 and not form.isascii()}
        return f"[{''.join(sorted(forms))}]" if len(forms) > 1 else letter

    forms = [" ".join(level.split()), category_key(level)]
    forms += [unicodedata.normalize("NFD", form) for form in forms]
    return list(dict.fromkeys("".join(map(cases, form)) for form in forms))


def _blank_spellings(options: TableOptions) -> list[str]:
    extra, real = (set(map(category_key, s)) for s in (options.missing, options.not_missing))
    return sorted((BLANK | extra | {"na"}) - real | {""})


def _category(term: Levels, column: str, sql: Dialect, options: TableOptions) -> list[str]:
    text = sql.text.format(column)
    key = f"LOWER(TRIM({sql.squeeze.format(text)}))"
    keys = Counter(map(category_key, term.levels))
    # Of levels that differ only in case, the first stands for any other spelling.
    first = {category_key(level): level for level in reversed(term.levels)}
    points = {level: sql.number(term.levels[level]) for level in reversed(first.values())}
    if set(keys) <= set(_BITS):
        points |= {_BITS[spelt]: points[level] for spelt, level in first.items()}
    lines = [sql.number(0)]
    if term.blank is not None:
        spellings = [s for blank in _blank_spellings(options) for s in _spellings(blank, sql)[:1]]
        blank = f"COALESCE({key}, '') IN ({', '.join(spellings)})"
        lines = _case("", [(blank, sql.number(term.blank))], lines)
    if sql.name == "sqlite":
        accented = [level for level in points if not level.isascii()]
        globs = [(pattern, points[level]) for level in accented for pattern in _patterns(level)]
        lines = _case("", [(f"{key} GLOB {sql.string(p)}", then) for p, then in globs], lines)
        points = {level: then for level, then in points.items() if level.isascii()}
    lines = _case(key, [(s, points[v]) for v in points for s in _spellings(v, sql)], lines)
    twins = [level for level in term.levels if keys[category_key(level)] > 1]
    exact = [(sql.string(level), sql.number(term.levels[level])) for level in twins]
    return _case(f"TRIM({text})", exact, lines)


def _term(term: Effect, sql: Dialect, options: TableOptions) -> list[str]:
    # Unqualified, a column that the table lacks would be taken for a string by SQLite.
    column = f"t.{sql.quote(term.name)}"
    if isinstance(term, Levels):
        return _category(term, column, sql, options)
    return _number(term, column, sql)


def _table(table: str, sql: Dialect) -> str:
    matches = _NAME_PART.findall(table.strip())
    if not matches:
        raise OptionError("The table has no name. Give one, such as customers or crm.customers.")
    parts = [quoted.replace('""', '"') + "".join(others) for quoted, *others in matches]
    return ".".join(map(sql.quote, parts))


def _comment(model: FinalModel, sql: Dialect) -> list[str]:
    kinds = {term.kind for term in model.formula.terms}
    cut_off = "" if model.cut_off is None else f" Above {model.cut_off!r}, expect churn."
    assumptions = {
        "Names are quoted, so they must match the database's spelling and case.": True,
        "Numbers are in numeric columns, in the units of the training table. A blank is NULL, "
        "never NaN, infinity or text, and gets the points that a blank got in training.": (
            "number" in kinds
        ),
        "Dates are dates or timestamps without a time zone (ISO text in SQLite), and count as days "
        "since 1970-01-01. A blank is NULL.": "date" in kinds,
        "Categories are text or Boolean. They are trimmed, runs of spaces count as one, and case "
        "is ignored. An unseen value gets 0 points, as the average customer does; so does a blank, "
        "unless training had blanks.": "category" in kinds,
    }
    lines = [
        f"Churn score from churnsift, for {sql.title}.",
        f"A higher score is a higher risk.{cut_off}",
        "It is the average customer's score, plus points for each attribute.",
        "Assumptions:",
    ]
    for text in (text for text, applies in assumptions.items() if applies):
        lines += textwrap.wrap(text, 90, initial_indent="  - ", subsequent_indent="    ")
    return [f"-- {line}" for line in lines]


def _with_probability(model: FinalModel, select: list[str], sql: Dialect) -> list[str]:
    calibration = model.calibration
    odds = [value + calibration.shift for value in calibration.log_odds]
    case = _case("", _pieces("s.score", calibration.knots, odds, sql), [sql.number(odds[-1])])
    return [
        "SELECT",
        "  s.*,",
        "  1 / (1 + EXP(-(",
        *(f"    {line}" for line in case),
        "  ))) AS probability",
        "FROM (",
        *(f"  {line}" for line in select),
        ") AS s",
    ]


def to_sql(
    model: FinalModel, dialect: str = "sqlite", table: str = TABLE, probability: bool = False
) -> str:
    """The identifier and `score`. A model without an identifier lists its attributes instead."""
    sql, identifier = find_dialect(dialect), model.origin.identifier
    select = ["SELECT"]
    for name in [identifier] if identifier else model.attributes:
        select.append(f"  t.{sql.quote(name)} AS {sql.quote(identifier_heading(name))},")
    select.append(f"  CAST({sql.number(model.formula.intercept)} AS {sql.double})")
    for term in model.formula.terms:
        head, *rest = _term(term, sql, model.table_options)
        select += [f"  + {head}", *(f"    {line}" for line in rest)]
    select += ["  AS score", f"FROM {_table(table, sql)} AS t"]
    if probability:
        select = _with_probability(model, select, sql)
    return "\n".join([*_comment(model, sql), *select]) + ";\n"
