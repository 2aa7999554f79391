"""A warehouse's table of records, typed as `build` types its file: the relation `cs_file{k}`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from churnsift.core.io.blanks import BLANK
from churnsift.core.model.formula import Levels
from churnsift.core.model.sql.categories import category_points
from churnsift.core.model.sql.dialects import WITHOUT_SPACE, ZONED, Dialect, case
from churnsift.core.model.sql.selects import read, select
from churnsift.core.model.sql.source import SourceTable
from churnsift.core.model.sql.values import Step, blank_values, date_steps, steps
from churnsift.core.records.clocks import OFFSET
from churnsift.core.records.identities import PADDED_NUMBER
from churnsift.core.records.keys import saved_notation
from churnsift.core.records.sql.calendar import ALWAYS, NEVER
from churnsift.core.schema.notation import Notation
from churnsift.core.schema.options import TableOptions
from churnsift.core.schema.recipe import InputKind, Part
from churnsift.core.table.values.odd_values import FIRST_REAL_DAY, LAST_REAL_DAY

_EPOCH = "DATE '1970-01-01'"
_MONTHS_ALONE = {r"^(\d{4})[-/](\d\d)$": r"\1-\2-01", r"^(\d\d?)[-/](\d{4})$": r"\2-\1-01"}


def _replaced(text: str, pattern: str, new: str) -> str:
    return f"REGEXP_REPLACE({text}, '{pattern}', '{new}')"


def _month_end(day: str) -> list[str]:
    month = f"DATE_TRUNC('month', {_EPOCH} + {day})"
    return [f"CAST(CAST({month} + INTERVAL '1 month' AS DATE) - {_EPOCH} - 1 AS INTEGER)"]


@dataclass(frozen=True)
class RecordTable:
    """Writes the SELECT that types the table of one part of a recipe."""

    part: Part
    source: SourceTable
    sql: Dialect
    options: TableOptions
    has_loose_keys: bool  # 007, 7 and 7.0 are one customer

    def _notation(self, name: str) -> Notation:
        return saved_notation(self.part, name) or Notation()

    def _key_steps(self, is_loose: bool, nobody: Sequence[str] = ()) -> Iterator[Step]:
        """The steps that trim a key, normalize it if `is_loose`, and make blank names null."""
        blanks = ", ".join(map(self.sql.string, sorted({*BLANK, *nobody})))
        yield lambda column: [self.sql.trimmed(column)]
        if is_loose:
            yield lambda text: [_replaced(f"LOWER({text})", PADDED_NUMBER, r"\1")]
        yield lambda text: [f"CASE WHEN LOWER({text}) NOT IN ({blanks}) THEN {text} END"]

    def _date_text(self, name: str, column: str) -> list[str]:
        """SQL for the date column `name` as trimmed text, ready to parse.

        An offset from UTC is removed, unless the recipe has a zone for the column. In a file of
        whole months, a bare month gets the day 01.
        """
        assert self.sql.reads
        text = whole = self.sql.trimmed(column)
        if name not in self.part.zones:
            text = _replaced(text, OFFSET, r"\1")
        for pattern, new in _MONTHS_ALONE.items() if self.part.whole_months else ():
            text = _replaced(text, pattern, new)
        return case("", [(self.sql.reads.is_text.format(column), text)], [whole])

    def _in_zone(self, zone: str, text: str) -> list[str]:
        """SQL that converts the text of a time to local time in `zone`, if it has an offset."""
        moment = f"CAST({WITHOUT_SPACE.format(text)} AS TIMESTAMPTZ)"
        local = f"{moment} AT TIME ZONE {self.sql.string(zone)}"
        has_offset = f"{_replaced(text, ZONED, '')} <> {text}"
        return case("", [(has_offset, self.sql.text.format(local))], [text])

    def _day_steps(self, name: str) -> Iterator[Step]:
        """The steps from a column of dates to days since 1970, with placeholders null."""
        notation = self._notation(name)
        *rewriting, counting = date_steps(notation, self.sql)
        yield partial(self._date_text, name)
        yield from rewriting
        if name in self.part.zones:
            yield partial(self._in_zone, self.part.zones[name])
        yield counting
        blanks = ", ".join(map(self.sql.number, blank_values(notation, True, self.options)))

        def real(days: str) -> list[str]:
            test = f"{days} >= {FIRST_REAL_DAY} AND {days} < {LAST_REAL_DAY + 1}"
            if blanks:
                test += f" AND FLOOR({days}) NOT IN ({blanks})"
            return [f"CASE WHEN {test} THEN CAST(FLOOR({days}) AS INTEGER) END"]

        yield real

    def _input_steps(self, name: str, kind: InputKind) -> Iterator[Step]:
        if kind == "date":
            yield from self._day_steps(name)
        elif kind == "number":
            yield from steps(self._notation(name), False, self.sql, self.options)
        elif kind == "text":
            yield from self._key_steps(is_loose=False)

    def among(self, name: str, column: str, values: Sequence[str]) -> str:
        """The SQL test that a category has one of these values, in any known spelling."""
        term = Levels(name=name, levels=dict.fromkeys(values, 1.0), blank=None)
        lines = category_points(term, column, self.sql, self.options)
        return f"({' '.join(line.strip() for line in lines)}) = 1"

    def lines(self, link_keys: Sequence[str], holder: str | None) -> list[str]:
        """The lines of the SELECT of `cs_file{k}`.

        Besides the usual columns, `who` is the customer as this table writes them. `key0`, `key1`…
        are the columns `link_keys`, by which other tables look up their customers here. If this
        table looks up its own customers elsewhere, `holder` is a SELECT of that table's `link`, `c`
        and `who`.
        """
        part, column = self.part, self.source.column
        keys = list(self._key_steps(self.has_loose_keys))
        columns = {"who": (column(part.customer), list[Step]())}
        columns["c"] = column(part.customer), [*self._key_steps(self.has_loose_keys, part.nobody)]
        columns["place"] = "ROW_NUMBER() OVER ()", []
        if part.date:
            moved = [_month_end] if part.whole_months else []
            columns["day"] = column(part.date), [*self._day_steps(part.date), *moved]
        if part.left:
            columns["stop"] = column(part.left), list(self._day_steps(part.left))
        for j, (name, kind) in enumerate(part.inputs.items()):
            columns[f"x{j}"] = column(name), list(self._input_steps(name, kind))
        columns |= {f"key{j}": (column(name), keys) for j, name in enumerate(link_keys)}
        rows = read(columns, [f"{self.source.table} AS t"], self.sql)
        selected = {name: [f"t.{name}"] for name in columns}
        if part.left:
            selected["stop"] = [f"COALESCE(t.stop, {NEVER})"]
        if not part.date:
            selected["day"] = [str(ALWAYS)]
        if holder:
            rows.append(f"JOIN ({holder}) AS holder ON holder.link = t.c")
            selected |= {"c": ["holder.c"], "who": ["holder.who"]}
        usable = "WHERE t.c IS NOT NULL" + (" AND t.day IS NOT NULL" if part.date else "")
        return select(selected, [*rows, usable])
