"""Nested SELECTs, as lists of lines."""

from collections.abc import Mapping

from churnsift.core.model.sql.dialects import Dialect
from churnsift.core.model.sql.values import Step


def select(columns: Mapping[str, list[str]], rows: list[str]) -> list[str]:
    """`columns` has each expression under its quoted name, and `rows` is what follows FROM."""
    lines = ["SELECT"]
    for name, (*head, last) in columns.items():
        lines += [*(f"  {line}" for line in head), f"  {last} AS {name},"]
    lines[-1] = lines[-1].removesuffix(",")
    return [*lines, f"FROM {rows[0]}", *rows[1:]]


def nested(inner: list[str], name: str, sql: Dialect) -> list[str]:
    return ["(", *(f"  {line}" for line in (*inner, sql.barrier) if line), f") AS {name}"]


def read(columns: Mapping[str, tuple[str, list[Step]]], rows: list[str], sql: Dialect) -> list[str]:
    """Each name's column, after its steps. A step has a SELECT, so that none is written twice."""
    for depth in range(max(1, *(len(own) for _, own in columns.values()))):
        found = {}
        for name, (column, own) in columns.items():
            value = f"t.{name}" if depth else column
            found[name] = own[depth](value) if depth < len(own) else [value]
        rows = nested(select(found, rows), "t", sql)
    return rows
