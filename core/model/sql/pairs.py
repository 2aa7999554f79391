"""A pair's points in SQL, from its two attributes' places on the grid.

A *place* is a position on an axis of the grid. A *stretch* is the part of an axis between two grid
lines or, for a category, at one line. Two stretches make a *cell*, in which points are bilinear.
"""

import numpy as np

from churnsift.core.base.arrays import Floats
from churnsift.core.model.formula import Axis, Curve, Pair
from churnsift.core.model.sql.dialects import Dialect, case


def _stretches(axis: Axis, lines: int) -> list[tuple[float, int, int]]:
    """For each stretch of an axis: its upper end, and the two grid lines that it lies between."""
    if isinstance(axis, Curve):
        return [(k + 1, k, k + 1) for k in range(lines - 1)]
    return [(k + 0.5, k, k) for k in range(lines)]


def _by_place(place: str, branches: list[tuple[float, str]], sql: Dialect) -> list[str]:
    """SQL for the value of the first branch whose upper end is at or above `place`."""
    tests = [(f"{place} <= {sql.number(end)}", value) for end, value in branches[:-1]]
    return case("", tests, [branches[-1][1]]) if tests else [f"({branches[-1][1]})"]


def _line(start: float, slope: float, place: str, sql: Dialect) -> str:
    return sql.number(start) + (f" + {sql.number(slope)} * {place}" if slope else "")


def _coefficients(corners: Floats, i: int, k: int) -> tuple[float, float, float, float]:
    """The a, b, c and d of a + b·p + (c + d·p)·q, the bilinear function through four corners of
    which the first is at p = i and q = k."""
    (start, right), (up, far) = corners.tolist()
    twist = (far - up) - (right - start)
    along, across = up - start - twist * k, right - start - twist * i
    return start - along * i - across * k - twist * i * k, along, across, twist


def _by_cases(cells: Floats, ends: list[list[float]], places: list[str], sql: Dialect) -> list[str]:
    """A pair's points as nested CASE expressions, with a branch for each cell."""

    def value(a: float, b: float, c: float, d: float) -> str:
        rise = f" + ({_line(c, d, places[0], sql)}) * {places[1]}" if c or d else ""
        return _line(a, b, places[0], sql) + rise

    rows = []
    for end, row in zip(ends[0], cells, strict=True):
        branches = [(last, value(*cell)) for last, cell in zip(ends[1], row, strict=True)]
        rows.append((end, " ".join(line.strip() for line in _by_place(places[1], branches, sql))))
    return _by_place(places[0], rows, sql)


def stretch_of(axis: Axis, pair: Pair, place: str, sql: Dialect) -> list[str]:
    """SQL for the index, from 0, of the stretch in which a place on this axis lies."""
    stretches = _stretches(axis, np.shape(pair.heights)[pair.names.index(axis.name)])
    count = f"CEIL({place} - {sql.number(stretches[0][0])})"
    return [f"CAST(LEAST(GREATEST({count}, 0), {len(stretches) - 1}) AS INTEGER)"]


def cell_of(pair: Pair, second: Axis, stretches: list[str]) -> list[str]:
    """SQL for the index, from 1, of a row's cell, given the columns of `stretch_of`."""
    width = len(_stretches(second, np.shape(pair.heights)[1]))
    return [f"1 + {width} * {stretches[0]} + {stretches[1]}"]


def _by_lookup(cells: Floats, cell: str, places: list[str], sql: Dialect) -> list[str]:
    """A pair's points from arrays of the cells' coefficients. A CASE with a branch for each cell
    would take the databases that have arrays longer to plan than to run."""
    a, b, c, d = (
        f"{sql.array.format(', '.join(map(repr, values.tolist())))}[{cell}]" if values.any() else ""
        for values in cells.reshape(-1, 4).T
    )

    def line(start: str, slope: str) -> list[str]:
        return [start or "0", f"+ {slope} * {places[0]}"] if slope else [start or "0"]

    return line(a, b) + ([f"+ {places[1]} * (", *line(c, d), ")"] if c or d else [])


def pair_points(
    pair: Pair, axes: list[Axis], places: list[str], cell: str, sql: Dialect
) -> list[str]:
    """SQL for a pair's points. `cell` is the column of `cell_of`, which only a dialect with arrays
    needs."""
    heights = np.array(pair.heights)
    firsts, seconds = map(_stretches, axes, heights.shape)
    cells = np.array(
        [
            [_coefficients(heights[np.ix_([i, up], [k, right])], i, k) for _, k, right in seconds]
            for _, i, up in firsts
        ]
    )
    if sql.array:
        return _by_lookup(cells, cell, places, sql)
    ends = [[end for end, *_ in stretches] for stretches in (firsts, seconds)]
    return _by_cases(cells, ends, places, sql)
