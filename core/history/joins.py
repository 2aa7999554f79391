"""The joins and windows, in DuckDB. One query makes the rows of one as-of date.

Each file enters that query through `day <= $day`, and windows over rows only look back, so no later
record can reach an attribute. Only the label looks ahead.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from churnsift.core.history.attributes import Attribute
from churnsift.core.history.facts import Values
from churnsift.core.history.keys import Records

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

ALWAYS, NEVER = -(10**7), 10**7  # days
Made = Sequence[tuple[Attribute, Values | None]]

# A customer's subscriptions that overlap or adjoin are one spell.
_SPELLS = """
CREATE TABLE spells AS
WITH known AS (
    SELECT c, stop,
        CASE WHEN row_number() OVER (PARTITION BY c ORDER BY start, stop) = 1
            THEN least(start, first) ELSE start END AS start
    FROM ({terms}) JOIN ({firsts}) USING (c)
), marked AS (
    SELECT *, coalesce(start > 1 + max(stop) OVER (
        PARTITION BY c ORDER BY start, stop ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), true) AS is_new
    FROM known WHERE stop > start
), numbered AS (
    SELECT *, sum(is_new::INT) OVER (PARTITION BY c ORDER BY start, stop) AS spell FROM marked
)
SELECT c, min(start) AS start, max(stop) AS stop FROM numbered GROUP BY c, spell
"""
_IN_A_SPELL = """
SELECT c, stop <= $day + {horizon} AS churned, stop FROM spells WHERE start <= $day AND stop > $day
"""
_RUNNING = """
SELECT c{inner} FROM {file} WHERE day <= $day WINDOW own AS (PARTITION BY c ORDER BY day)
QUALIFY row_number() OVER (PARTITION BY c ORDER BY stop > $day DESC, day DESC, position DESC) = 1
"""
_ACTIVE = f"""
SELECT c, max(day) <= $day AS churned, {NEVER} AS stop FROM {{log}}
WHERE day > $day - {{horizon}} AND day <= $day + {{horizon}} GROUP BY c HAVING min(day) <= $day
"""


def _table(records: Records, values: dict[int, Values]) -> pa.Table:
    usable = records.usable
    rows: Any = slice(None) if usable.all() else usable
    people = records.people[rows]
    day = np.full(len(people), ALWAYS) if records.day is None else records.day[rows]
    columns = {"c": people, "day": day.astype(np.int32)}
    if records.file.role != "events":
        columns["position"] = np.arange(len(people))
    if records.left is not None:
        columns["stop"] = np.nan_to_num(records.left[rows], nan=NEVER).astype(np.int32)
    columns |= {f"v{j}": own.numbers[rows] for j, own in values.items()}
    return pa.table({name: pa.array(own, from_pandas=True) for name, own in columns.items()})


def _inner(attribute: Attribute, values: Values | None) -> str:
    if values is None or attribute.level is None:
        return attribute.inner
    return attribute.inner.replace("?", str(values.code_of(attribute.level)))


class Joins:
    def __init__(
        self,
        database: "DuckDBPyConnection",
        everything: Sequence[Records],
        made: Sequence[Made],
        horizon: int,
    ) -> None:
        self._database, self._everything = database, everything
        outer, joins = [], []
        for k, (records, own) in enumerate(zip(everything, made, strict=True)):
            values = {a.fact: v for a, v in own if a.fact is not None and v}
            database.register(f"file{k}", _table(records, values))
            inner = "".join(f", {_inner(*pair)} AS a{j}" for j, pair in enumerate(own))
            outer += [a.outer.format(f"p{k}.a{j}") for j, (a, _) in enumerate(own)]
            joins.append(f"LEFT JOIN ({self._part(k, inner)}) p{k} USING (c)")
        self._people = self._who(horizon)
        self._rows = (
            f"SELECT c, churned, stop, {', '.join(outer)} FROM ({self._people}) {' '.join(joins)}"
        )

    def _part(self, k: int, inner: str) -> str:
        records = self._everything[k]
        if records.file.role == "events":
            return f"SELECT c{inner} FROM file{k} WHERE day <= $day GROUP BY c"
        if records.file.role == "customers" and records.left is not None:
            return _RUNNING.format(inner=inner, file=f"file{k}")
        self._database.execute(
            f"CREATE TABLE states{k} AS "
            f"SELECT c, day, lead(day, 1, {NEVER}) OVER own AS next{inner} "
            f"FROM (FROM file{k} QUALIFY position = max(position) OVER (PARTITION BY c, day)) "
            "WINDOW own AS (PARTITION BY c ORDER BY day)"
        )
        return f"FROM states{k} WHERE day <= $day AND next > $day"

    def _who(self, horizon: int) -> str:
        """The customers who have a row at a date, whether they churned, and when they left."""
        roles = [records.file.role for records in self._everything]
        own = next((k for k, r in enumerate(self._everything) if r.left is not None), None)
        if own is None:
            return _ACTIVE.format(log=f"file{roles.index('events')}", horizon=horizon)
        if roles[own] != "customers":  # a later record cannot undo a leaving
            terms = f"SELECT c, min(day) AS start, min(stop) AS stop FROM file{own} GROUP BY c"
        elif self._everything[own].day is None:
            terms = f"SELECT c, {NEVER} AS start, max(stop) AS stop FROM file{own} GROUP BY c"
        else:
            terms = f"SELECT c, day AS start, stop FROM file{own}"
        # Being in a later snapshot must not be what gives a customer an earlier row.
        dated = [k for k, r in enumerate(self._everything) if r.day is not None]
        dated = dated if roles[own] == "customers" else [own]
        days = " UNION ALL ".join(f"SELECT c, day FROM file{k}" for k in dated)
        firsts = f"SELECT c, min(day) AS first FROM ({days}) GROUP BY c"
        self._database.execute(_SPELLS.format(terms=terms, firsts=firsts))
        return _IN_A_SPELL.format(horizon=horizon)

    def rows(self, day: int) -> pa.Table:
        """The customer's position, the label, the leaving day and the attributes."""
        query = self._rows.replace("$day", f"({day:d})")
        rows: pa.Table = self._database.sql(query).to_arrow_table()
        rows = rows.rename_columns(["c", "churned", "stop", *map(str, range(rows.num_columns - 3))])
        return rows.take(np.argsort(rows["c"].to_numpy()))
