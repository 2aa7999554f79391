"""A category's points, with its values matched as the reader matches them."""

import unicodedata
from collections import Counter

from churnsift.core.io.blanks import BLANK
from churnsift.core.model.formula import Levels
from churnsift.core.model.sql.dialects import Dialect, case
from churnsift.core.schema.names import category_key
from churnsift.core.schema.notation import Item
from churnsift.core.schema.options import TableOptions
from churnsift.core.schema.respelling import IN_DATABASES, respellings
from churnsift.core.table.values.lists import NO, WRAPPING, YES


def _spellings(level: str, sql: Dialect) -> list[str]:
    """The SQL strings that a lower-cased value must equal to be this level. Databases lower
    accented letters in different ways, so the database itself lowers an accented level."""
    key = category_key(level)
    if level.isascii():
        return [sql.string(key)]
    forms = [" ".join(level.split()), key, key.upper()]
    forms += [unicodedata.normalize("NFD", form) for form in forms]
    return [f"LOWER({sql.string(f)})" for f in dict.fromkeys(forms) if category_key(f) == key]


def _patterns(level: str) -> list[str]:
    """GLOB patterns for a level, with each accented letter in both cases. SQLite lowers only the
    letters A to Z."""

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
    extra, not_blank = (set(map(category_key, s)) for s in (options.missing, options.not_missing))
    return sorted((BLANK | extra | {"na"}) - not_blank | {""})


def has_item(item: Item, column: str, sql: Dialect) -> list[str]:
    """SQL that gives yes or no: whether the list in a cell has this item, as the reader decides."""
    text, mark = f"LOWER({sql.squeeze.format(sql.text.format(column))})", item.separator
    changes = [*((sign, "") for sign in WRAPPING), (f" {mark}", mark), (f"{mark} ", mark)]
    for old, new in changes:
        text = f"REPLACE({text}, {sql.string(old)}, {sql.string(new)})"
    delimited = sql.join(sql.string(mark), f"TRIM({text})", sql.string(mark))
    spellings = _spellings(f"{mark}{item.value}{mark}", sql)
    tests = [f"REPLACE({delimited}, {spelling}, '') <> {delimited}" for spelling in spellings]
    return case("", [(" OR ".join(tests), sql.string(YES))], [sql.string(NO)])


def category_points(term: Levels, column: str, sql: Dialect, options: TableOptions) -> list[str]:
    """SQL for a category's points. An unseen level gets 0."""
    key = f"LOWER(TRIM({sql.squeeze.format(sql.text.format(column))}))"
    keys = Counter(map(category_key, term.levels))
    # Of levels that differ only in case, the first stands for any other spelling.
    first = {category_key(level): level for level in reversed(term.levels)}
    points = {level: sql.number(term.levels[level]) for level in reversed(first.values())}
    other_spellings = respellings(list(term.levels), IN_DATABASES)
    points |= {spelt: sql.number(term.levels[level]) for spelt, level in other_spellings.items()}
    lines = [sql.number(0)]
    if term.blank is not None:
        spellings = [s for blank in _blank_spellings(options) for s in _spellings(blank, sql)[:1]]
        blank = f"COALESCE({key}, '') IN ({', '.join(spellings)})"
        lines = case("", [(blank, sql.number(term.blank))], lines)
    if sql.name == "sqlite":
        accented = [level for level in points if not level.isascii()]
        globs = [(pattern, points[level]) for level in accented for pattern in _patterns(level)]
        lines = case("", [(f"{key} GLOB {sql.string(p)}", then) for p, then in globs], lines)
        points = {level: then for level, then in points.items() if level.isascii()}
    lines = case(key, [(s, points[v]) for v in points for s in _spellings(v, sql)], lines)
    case_variants = [level for level in term.levels if keys[category_key(level)] > 1]
    exact = [(sql.string(level), sql.number(term.levels[level])) for level in case_variants]
    return case(sql.trimmed(column), exact, lines)
