"""Nested SELECTs, as lists of lines."""

from collections.abc import Mapping
from typing import NamedTuple

from churnsift.core.model.sql.dialects import Dialect
from churnsift.core.model.sql.values import Step


def select(columns: Mapping[str, list[str]], rows: list[str]) -> list[str]:
    """A SELECT of each expression in `columns` under its quoted name. `rows` follows FROM."""
    lines = ["SELECT"]
    for name, (*head, last) in columns.items():
        lines += [*(f"  {line}" for line in head), f"  {last} AS {name},"]
    lines[-1] = lines[-1].removesuffix(",")
    return [*lines, f"FROM {rows[0]}", *rows[1:]]


class ScoreSelect(NamedTuple):
    """The parts of the SELECT that gives each row's keys and its `score`."""

    keys: Mapping[str, list[str]]
    score: list[str]
    rows: list[str]  # the SQL after FROM: a table `t` with the attributes as the model reads them

    def lines(self, **more: list[str]) -> list[str]:
        """The SELECT, with any `more` columns."""
        return select({**self.keys, "score": self.score, **more}, self.rows)

    @property
    def outer_keys(self) -> dict[str, list[str]]:
        """The keys as columns of a SELECT around this one, which calls it `s`."""
        return {key: [f"s.{key}"] for key in self.keys}


def nested(inner: list[str], name: str, sql: Dialect) -> list[str]:
    """A SELECT as a subquery under this name, with the dialect's barrier against inlining."""
    return ["(", *(f"  {line}" for line in (*inner, sql.barrier) if line), f") AS {name}"]


def read(columns: Mapping[str, tuple[str, list[Step]]], rows: list[str], sql: Dialect) -> list[str]:
    """The lines of a subquery `t` that converts columns of `rows`, the SQL after FROM.

    `columns` maps each result's name to its source column and the steps that convert it. Each round
    of steps has its own nested SELECT, so that no expression is written twice.
    """
    for depth in range(max(1, *(len(steps) for _, steps in columns.values()))):
        selected = {}
        for name, (column, steps) in columns.items():
            value = f"t.{name}" if depth else column
            selected[name] = steps[depth](value) if depth < len(steps) else [value]
        rows = nested(select(selected, rows), "t", sql)
    return rows
