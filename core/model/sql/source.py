"""The user's table and its columns, as their database names them."""

import re
from collections.abc import Mapping

from churnsift.core.base.errors import OptionError
from churnsift.core.model.sql.dialects import Dialect

# One part of a dotted name: in double quotes, in backticks, in brackets, or bare.
_PART = re.compile(r'(?:^|\.)(?:"((?:[^"]|"")+)"|`([^`]+)`|\[([^\]]+)\]|([^.]*))(?=\.|$)')
_ORDINARY = re.compile(r"[A-Za-z_][A-Za-z0-9_$]*")
_DEFAULT_SCHEMA = ("tsql", "snowflake")  # the dialects in which db..table has the default schema


class SourceTable:
    """The table that a query reads. Its attribute `table` is the SQL to follow FROM.

    `headings` maps a column's name to its heading in the training file, where that had extra
    spaces. `is_nested` says that the table is a relation defined within the query itself.
    """

    def __init__(
        self, table: str, headings: Mapping[str, str], sql: Dialect, is_nested: bool = False
    ) -> None:
        self._sql, self._headings, self._is_nested = sql, headings, is_nested
        matches = _PART.findall(table.strip())
        parts = [(a.replace('""', '"') + b + c + bare, not bare) for a, b, c, bare in matches]
        while parts and not parts[-1][0]:
            parts.pop()
        if not parts:
            raise OptionError(
                "The table has no name. Give one, such as customers or crm.customers."
            )
        self.is_exact = sql.name != "snowflake" or parts[-1][1]  # columns keep their case
        names = [self._quoted(name, exact) if name else "" for name, exact in parts]
        self.table = ".".join(names if sql.name in _DEFAULT_SCHEMA else filter(None, names))
        # DuckDB's CSV reader trims headings and its other readers do not, so the query trims them.
        self._trims = sql.name == "duckdb" and bool(headings)
        if self._trims:
            self.table = rf"(SELECT COLUMNS('(?s)^\s*(.*?)\s*$') AS '\1' FROM {self.table})"

    def _quoted(self, name: str, exact: bool) -> str:
        """Quote a name. Snowflake stores an ordinary name in upper case, unless it was created in
        quotes, which `exact` says."""
        folds = self._sql.name == "snowflake" and not exact and _ORDINARY.fullmatch(name)
        return self._sql.quote(name.upper() if folds else name)

    def column(self, name: str) -> str:
        """SQL for a column of the table, which the query calls `t`."""
        if self._is_nested:
            return f"t.{self._sql.alias(name)}"
        heading = self._headings.get(name, name)
        # Unqualified, a column that the table lacks would be taken for a string by SQLite.
        return f"t.{self._quoted(heading.strip() if self._trims else heading, self.is_exact)}"
