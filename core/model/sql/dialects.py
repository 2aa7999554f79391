"""The few things that databases spell differently. sqlglot quotes names and text."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlglot import exp

from churnsift.core.base.errors import OptionError

LONGEST_NAME = 63  # bytes


def _squeeze_by_replacing(char: str, join: str) -> str:
    """A `Dialect.squeeze` template, to collapse runs of whitespace, without regular expressions.

    It puts a marker after each space, removes every marker and space that stand together in that
    order, and then removes the other markers. `char` is the dialect's function from a code to a
    character, and `join` its concatenation operator.
    """
    text, mark = "{0}", f"{char}(1)"
    for code in (9, 10, 13, 160):
        text = f"REPLACE({text}, {char}({code}), ' ')"
    text = f"REPLACE(REPLACE({text}, ' ', ' ' {join} {mark}), {mark} {join} ' ', '')"
    return f"REPLACE({text}, {mark}, '')"


@dataclass(frozen=True)
class TextColumns:
    """Templates that parse text, for the databases that the tests run. {0} is a column."""

    is_text: str  # whether the column holds text
    leading_number: str  # the number that the text starts with, or NULL
    seconds: str  # a length of time, in seconds
    # Puts a date's year first. It takes the text, whether the day precedes the month, and the
    # latest year that two digits can mean.
    year_first: Callable[[str, bool, int], str]


def _year_first_by_pattern(text: str, day_first: bool, last_year: int) -> str:
    hundreds, (tens, ones) = last_year // 100, divmod(last_year % 100, 10)
    recent = rf"[0-{tens - 1}]\d|{tens}[0-{ones}]" if tens else f"0[0-{ones}]"
    rest = r"-\2-\1" if day_first else r"-\1-\2"
    for century, year in (("", r"\d{4}"), (hundreds, recent), (hundreds - 1, r"\d\d")):
        pattern = rf"^(\d\d?)[-/.] ?(\d\d?)[-/.] ?({year})( |$)"
        text = rf"REGEXP_REPLACE({text}, '{pattern}', '{century}\3{rest}\4')"
    return text


def _year_first_by_trimming(text: str, day_first: bool, last_year: int) -> str:
    fields = [text]
    for _ in range(3):
        fields.append(f"LTRIM(LTRIM({fields[-1]}, '0123456789'), '-/. ')")
    day, month = fields[:2] if day_first else fields[1::-1]
    year = f"CAST({fields[2]} AS INTEGER)"
    year = f"CASE WHEN {year} < 100 THEN {last_year} - ({last_year} - {year}) % 100 ELSE {year} END"
    date = f"PRINTF('%04d-%02d-%02d', {year}, {month}, {day})"
    time = f"NULLIF({fields[3]}, '')"
    clock = f"COALESCE(' ' || TIME({time}), ' ' || TIME('0' || {time}), '')"
    return f"CASE WHEN {text} GLOB '[0-9][0-9][0-9][0-9]*' THEN {text} ELSE {date} || {clock} END"


_NUMBER = r"^[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?"
ZONED = r":\d\d(\.\d+)? ?([-+]\d\d(:?\d\d)*|Z|UTC)$"
WITHOUT_SPACE = r"REGEXP_REPLACE({0}, ' ([-+]\d)', '\1')"  # before an offset, which DuckDB refuses
_IN_SQLITE = TextColumns(
    "TYPEOF({0}) = 'text'",
    "CASE WHEN LTRIM({0}, '.') GLOB '[0-9]*' THEN CAST({0} AS REAL) END",
    "(86400 * CASE WHEN {0} LIKE '%day%' THEN {0} + 0 ELSE 0 END "
    "+ CASE WHEN {0} GLOB '*-[0-9]*:*' AND {0} NOT GLOB '*day*[ +][0-9]*:*' THEN -1 ELSE 1 END "
    "* (3600 * ABS(CASE WHEN {0} LIKE '%day%' THEN SUBSTR({0}, INSTR({0}, ':') - 2, 2) ELSE {0} "
    "END + 0) + 60.0 * SUBSTR({0}, INSTR({0}, ':') + 1, 2) + SUBSTR({0}, INSTR({0}, ':') + 4)))",
    _year_first_by_trimming,
)
_IN_POSTGRES = TextColumns(
    "CAST(PG_TYPEOF({0}) AS TEXT) IN ('text', 'character varying', 'character', 'money')",
    f"CAST(SUBSTRING({{0}} FROM '{_NUMBER}') AS DOUBLE PRECISION)",
    "CAST(EXTRACT(EPOCH FROM CAST({0} AS INTERVAL)) AS DOUBLE PRECISION)",
    _year_first_by_pattern,
)
_IN_DUCKDB = TextColumns(
    "TYPEOF({0}) = 'VARCHAR'",
    f"TRY_CAST(REGEXP_EXTRACT({{0}}, '{_NUMBER}') AS DOUBLE)",
    "EPOCH(CAST(REPLACE({0}, '+', '') AS INTERVAL))",
    _year_first_by_pattern,
)


# A plain cast gives a FLOAT six digits, and a DATETIME as Jan 31 2024 12:00AM. Style 126 gives ISO
# dates and 16 digits with an exponent, which is then written out.
_ISO = "CONVERT(NVARCHAR(4000), {0}, 126)"
_TEXT_IN_SQL_SERVER = (
    f"(CASE WHEN {_ISO} LIKE '%[0-9].{'_' * 15}e[-+][0-9][0-9][0-9]' "
    f"THEN FORMAT(TRY_CAST({_ISO} AS FLOAT), '0.{'#' * 15}', 'en-US') ELSE {_ISO} END)"
)


def _in_utc(matches: str, epoch: str) -> str:
    """A `Dialect.days` that reads times in UTC, where a cast would give the session's local time.
    In the templates, PATTERN stands for a regular expression, and TYPE for a timestamp's type."""
    zoned, plain = epoch.replace("TYPE", "TIMESTAMPTZ"), epoch.replace("TYPE", "TIMESTAMP")
    zoned = zoned.replace("{0}", WITHOUT_SPACE)
    has_zone, is_filled = (matches.replace("PATTERN", pattern) for pattern in (ZONED, "[1-9]"))
    return f"(CASE WHEN {has_zone} THEN {zoned} WHEN {is_filled} THEN {plain} END / 86400)"


@dataclass(frozen=True)
class Dialect:
    """One database's SQL. In each template, {0} is a column."""

    name: str  # as in sqlglot
    title: str
    double: str  # the name of the floating-point type
    text: str  # casts to text
    squeeze: str  # turns each run of white space into one space
    days: str  # turns a date into days since 1970, in UTC
    reads: TextColumns | None = None  # if it can parse text columns; `days` then takes text
    exact_decimals: bool = False  # 0.5 is a decimal, whose products can round or overflow
    # Ends a nested SELECT, so that the database works it out once, and not at each use of a column.
    barrier: str = ""
    array: str = ""  # a constant array of the numbers {0}, if its items can be looked up from 1

    def join(self, *texts: str) -> str:
        """SQL that concatenates these expressions."""
        return (" + " if self.name == "tsql" else " || ").join(texts)

    def quote(self, name: str) -> str:
        """A name as a quoted identifier."""
        return exp.to_identifier(name, quoted=True).sql(self.name)

    def alias(self, name: str) -> str:
        """A quoted name for a column of a nested SELECT. A long one is shortened and given a
        checksum, since PostgreSQL would cut it short, and two could become one."""
        if len(encoded := name.encode(errors="replace")) > LONGEST_NAME:
            start = encoded[: LONGEST_NAME - 9].decode(errors="ignore")
            name = f"{start}_{zlib.crc32(encoded):08x}"
        return self.quote(name)

    def string(self, text: str) -> str:
        """A text as a string literal."""
        literal = exp.Literal.string(text).sql(self.name)
        return f"N{literal}" if self.name == "tsql" else literal

    def number(self, value: float) -> str:
        """A number as a floating-point literal."""
        text = repr(float(value) + 0.0)
        return f"{text}e0" if self.exact_decimals and "e" not in text else text

    def trimmed(self, value: str) -> str:
        """SQL that casts an expression to text, without the spaces around it."""
        return f"TRIM({self.text.format(value)})"

    def as_double(self, value: str) -> str:
        """SQL that casts an expression to floating point."""
        return f"CAST({value} AS {self.double})"


DIALECTS = {
    dialect.name: dialect
    for dialect in (
        Dialect(
            "sqlite",
            "SQLite",
            "REAL",
            "CAST({0} AS TEXT)",
            _squeeze_by_replacing("CHAR", "||"),
            "(JULIANDAY(CASE WHEN {0} GLOB '*:*[-+][0-9][0-9]' THEN {0} || ':00' "
            "WHEN {0} GLOB '*:*[-+][0-9][0-9][0-9][0-9]' "
            "THEN SUBSTR({0}, 1, LENGTH({0}) - 2) || ':' || SUBSTR({0}, -2) "
            "ELSE REPLACE(REPLACE({0}, '/', '-'), ' UTC', '') END) - 2440587.5)",
            _IN_SQLITE,
            barrier="LIMIT -1 OFFSET 0",
        ),
        Dialect(
            "postgres",
            "PostgreSQL",
            "DOUBLE PRECISION",
            "CAST({0} AS TEXT)",
            r"REGEXP_REPLACE({0}, '[\s\u00a0]+', ' ', 'g')",
            _in_utc(
                "{0} ~ 'PATTERN'", "CAST(EXTRACT(EPOCH FROM CAST({0} AS TYPE)) AS DOUBLE PRECISION)"
            ),
            _IN_POSTGRES,
            barrier="OFFSET 0",
            array="(CAST('{{{0}}}' AS DOUBLE PRECISION[]))",
        ),
        Dialect(
            "duckdb",
            "DuckDB",
            "DOUBLE",
            "CAST({0} AS TEXT)",
            r"REGEXP_REPLACE({0}, '[\s\pZ]+', ' ', 'g')",
            _in_utc("REGEXP_MATCHES({0}, 'PATTERN')", "EPOCH(CAST({0} AS TYPE))"),
            _IN_DUCKDB,
            array="(CAST('[{0}]' AS DOUBLE[]))",
            exact_decimals=True,
        ),
        Dialect(
            "bigquery",
            "BigQuery",
            "FLOAT64",
            "CAST({0} AS STRING)",
            r"REGEXP_REPLACE({0}, r'[\s\pZ]+', ' ')",
            "(UNIX_MILLIS(CAST({0} AS TIMESTAMP)) / 86400000)",
        ),
        Dialect(
            "snowflake",
            "Snowflake",
            "DOUBLE",
            "CAST({0} AS VARCHAR)",
            r"REGEXP_REPLACE({0}, '[\\s\u00a0]+', ' ')",
            "(CAST(CASE WHEN REGEXP_LIKE(CAST({0} AS VARCHAR), '.*:.*(Z|[-+][0-9:]+)') "
            "THEN DATE_PART(EPOCH_MILLISECOND, CAST({0} AS TIMESTAMP_TZ)) "
            "ELSE DATE_PART(EPOCH_MILLISECOND, CAST({0} AS TIMESTAMP_NTZ)) "
            "END AS DOUBLE) / 86400000)",
            exact_decimals=True,
        ),
        Dialect(
            "tsql",
            "SQL Server",
            "FLOAT",
            # The usual collations would ignore case, accents or control characters.
            f"{_TEXT_IN_SQL_SERVER} COLLATE Latin1_General_100_BIN2",
            _squeeze_by_replacing("NCHAR", "+"),
            "(DATEDIFF_BIG(MILLISECOND, '19700101', CAST({0} AS DATETIMEOFFSET)) / 86400000e0)",
            exact_decimals=True,
        ),
    )
}
_ALIASES = {"mssql": "tsql"} | {
    dialect.title.lower().replace(" ", ""): name for name, dialect in DIALECTS.items()
}


def find_dialect(wanted: str) -> Dialect:
    """The dialect with this name or title, whatever its case, spaces and hyphens."""
    key = wanted.lower().replace(" ", "").replace("-", "")
    if (name := _ALIASES.get(key, key)) not in DIALECTS:
        raise OptionError(f"There is no SQL dialect '{wanted}'. Choose from {', '.join(DIALECTS)}.")
    return DIALECTS[name]


def case(subject: str, branches: Sequence[tuple[str, str]], otherwise: list[str]) -> list[str]:
    """A CASE expression, or just `otherwise` if it has no branches. `subject` may be empty. It is
    given as lines, since indenting one text would change a name that has a line break."""
    if not branches:
        return otherwise
    lines = [f"  WHEN {when} THEN {then}" for when, then in branches]
    rest = [f"  ELSE {otherwise[0]}", *(f"  {line}" for line in otherwise[1:])]
    return [f"CASE {subject}".rstrip(" "), *lines, *rest, "END"]
