"""Nested SELECTs, as lists of lines."""

from collections.abc import Mapping

from churnsift.core.model.sql.dialects import Dialect
from churnsift.core.model.sql.values import Step


def select(columns: Mapping[str, list[str]], rows: list[str]) -> list[str]:
    """A SELECT of each expression in `columns` under its quoted name. `rows` follows FROM."""
    lines = ["SELECT"]
    for name, (*head, last) in columns.items():
        lines += [*(f"  {line}" for line in head), f"  {last} AS {name},"]
    lines[-1] = lines[-1].removesuffix(",")
    return [*lines, f"FROM {rows[0]}", *rows[1:]]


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
