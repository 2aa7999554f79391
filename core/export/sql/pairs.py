"""A pair's points in SQL, from its two attributes' places on the grid."""

import numpy as np

from churnsift.core.base.arrays import Floats
from churnsift.core.export.sql.dialects import Dialect, case
from churnsift.core.model.formula import Axis, Curve, Pair


def _stretches(axis: Axis, lines: int) -> list[tuple[float, int, int]]:
    """Each stretch's upper end, and the two lines that it lies between."""
    if isinstance(axis, Curve):
        return [(k + 1, k, k + 1) for k in range(lines - 1)]
    return [(k + 0.5, k, k) for k in range(lines)]


def _by_place(place: str, branches: list[tuple[float, str]], sql: Dialect) -> list[str]:
    tests = [(f"{place} <= {sql.number(end)}", value) for end, value in branches[:-1]]
    return case("", tests, [branches[-1][1]]) if tests else [f"({branches[-1][1]})"]


def _line(start: float, slope: float, place: str, sql: Dialect) -> str:
    return sql.number(start) + (f" + {sql.number(slope)} * {place}" if slope else "")


def _cell(corners: Floats, i: int, k: int, places: list[str], sql: Dialect) -> str:
    """The bilinear function through four corners, of which the first is at (i, k)."""
    (start, right), (up, far) = corners.tolist()
    twist = (far - up) - (right - start)
    along, across = up - start - twist * k, right - start - twist * i
    base = _line(start - along * i - across * k - twist * i * k, along, places[0], sql)
    rise = f" + ({_line(across, twist, places[0], sql)}) * {places[1]}"
    return base + rise * bool(across or twist)


def pair_points(pair: Pair, axes: list[Axis], places: list[str], sql: Dialect) -> list[str]:
    heights = np.array(pair.heights)
    firsts, seconds = map(_stretches, axes, heights.shape)
    rows = []
    for end, i, above in firsts:
        cells = [
            (last, _cell(heights[np.ix_([i, above], [k, beside])], i, k, places, sql))
            for last, k, beside in seconds
        ]
        rows.append((end, " ".join(line.strip() for line in _by_place(places[1], cells, sql))))
    return _by_place(places[0], rows, sql)
