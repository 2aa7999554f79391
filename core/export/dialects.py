"""The few things that databases spell differently. sqlglot quotes names and text."""

from dataclasses import dataclass

from sqlglot import exp

from churnsift.core.base.errors import OptionError


def _squeeze_by_replacing(char: str, join: str) -> str:
    """Without regular expressions: mark each space, drop a mark that a space follows, unmark."""
    text, mark = "{}", f"{char}(1)"
    for code in (9, 10, 13, 160):
        text = f"REPLACE({text}, {char}({code}), ' ')"
    text = f"REPLACE(REPLACE({text}, ' ', ' ' {join} {mark}), {mark} {join} ' ', '')"
    return f"REPLACE({text}, {mark}, '')"


@dataclass(frozen=True)
class Dialect:
    """In each template, {} is a column."""

    name: str  # as in sqlglot
    title: str
    double: str
    text: str
    squeeze: str  # turns each run of white space into one space
    days: str  # since 1970
    exact_decimals: bool = False  # 0.5 is a decimal, whose products can round or overflow

    def quote(self, name: str) -> str:
        return exp.to_identifier(name, quoted=True).sql(self.name)

    def string(self, text: str) -> str:
        return "N" * (self.name == "tsql") + exp.Literal.string(text).sql(self.name)

    def number(self, value: float) -> str:
        text = repr(float(value) + 0.0)
        return f"{text}e0" if self.exact_decimals and "e" not in text else text


DIALECTS = {
    dialect.name: dialect
    for dialect in (
        Dialect(
            "sqlite",
            "SQLite",
            "REAL",
            "CAST({} AS TEXT)",
            _squeeze_by_replacing("CHAR", "||"),
            "(JULIANDAY({}) - 2440587.5)",
        ),
        Dialect(
            "postgres",
            "PostgreSQL",
            "DOUBLE PRECISION",
            "CAST({} AS TEXT)",
            r"REGEXP_REPLACE({}, '[\s\u00a0]+', ' ', 'g')",
            "(CAST(EXTRACT(EPOCH FROM CAST({} AS TIMESTAMP)) AS DOUBLE PRECISION) / 86400)",
        ),
        Dialect(
            "duckdb",
            "DuckDB",
            "DOUBLE",
            "CAST({} AS TEXT)",
            r"REGEXP_REPLACE({}, '[\s\pZ]+', ' ', 'g')",
            "(EPOCH(CAST({} AS TIMESTAMP)) / 86400)",
            exact_decimals=True,
        ),
        Dialect(
            "bigquery",
            "BigQuery",
            "FLOAT64",
            "CAST({} AS STRING)",
            r"REGEXP_REPLACE({}, r'[\s\pZ]+', ' ')",
            "(UNIX_MILLIS(CAST({} AS TIMESTAMP)) / 86400000)",
        ),
        Dialect(
            "snowflake",
            "Snowflake",
            "DOUBLE",
            "CAST({} AS VARCHAR)",
            r"REGEXP_REPLACE({}, '[\\s\u00a0]+', ' ')",
            "(CAST(DATE_PART(EPOCH_MILLISECOND, CAST({} AS TIMESTAMP_NTZ)) AS DOUBLE) / 86400000)",
            exact_decimals=True,
        ),
        Dialect(
            "tsql",
            "SQL Server",
            "FLOAT",
            # The usual collations would ignore case, accents or control characters.
            "CAST({} AS NVARCHAR(4000)) COLLATE Latin1_General_100_BIN2",
            _squeeze_by_replacing("NCHAR", "+"),
            "(DATEDIFF_BIG(MILLISECOND, '19700101', CAST({} AS DATETIME2)) / 86400000e0)",
            exact_decimals=True,
        ),
    )
}
_ALIASES = {"mssql": "tsql"} | {
    dialect.title.lower().replace(" ", ""): name for name, dialect in DIALECTS.items()
}


def find_dialect(wanted: str) -> Dialect:
    key = wanted.lower().replace(" ", "").replace("-", "")
    if (name := _ALIASES.get(key, key)) not in DIALECTS:
        raise OptionError(f"There is no SQL dialect '{wanted}'. Choose from {', '.join(DIALECTS)}.")
    return DIALECTS[name]
