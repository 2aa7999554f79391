"""Take columns from formats that store types: DataFrames, Parquet, and a workbook's cells."""

import datetime as dt
import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnsift.core.base.notices import Notice
from churnsift.core.io.grid import Grid
from churnsift.core.io.header import distinct_names, padded_headings
from churnsift.core.schema import limits

_LOOKS_GROUPED = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_EXACT_INTEGERS = 2**53


def read_frame(frame: pd.DataFrame, with_index: bool = True) -> Grid:
    """A DataFrame as a grid. With `with_index`, a named index becomes columns too."""
    limits.check_shape(*frame.shape)
    if with_index and any(n is not None and n not in frame.columns for n in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    labels = [" ".join(map(str, c)) if isinstance(c, tuple) else str(c) for c in frame.columns]
    grid = _grid(labels, [_from_series(series) for _, series in frame.items()])
    for name, dtype in zip(grid.names, frame.dtypes, strict=True):
        if isinstance(dtype, pd.CategoricalDtype) and _are_numbers(dtype.categories):
            grid.categorical.add(name)
        elif dtype.kind == "m":
            grid.in_days.add(name)
        elif isinstance(dtype, pd.DatetimeTZDtype):
            grid.zones[name] = pa.timestamp("us", dtype.tz).tz
    return grid


def _are_numbers(levels: pd.Index) -> bool:
    """Whether a categorical's levels are numbers.

    Only such a column must be forced to stay a category. One of words is typed as usual, since it
    may turn out to hold identifiers.
    """
    return levels.dtype.kind in "iuf" or all(str(level).isdecimal() for level in levels[:100])


def read_arrow(table: pa.Table) -> Grid:
    """An Arrow table as a grid."""
    limits.check_shape(*table.shape)
    grid = _grid(table.column_names, [_simplified(column) for column in table.columns])
    # Parquet stores a categorical of numbers as numbers, and only pandas' own note says more.
    notes = (table.schema.pandas_metadata or {}).get("columns", [])
    noted = {note["field_name"] for note in notes if note["pandas_type"] == "categorical"}
    for name, field, cells in zip(grid.names, table.schema, grid.columns, strict=True):
        is_coded = field.name in noted or pa.types.is_dictionary(field.type)
        if is_coded and pa.types.is_floating(cells.type):
            grid.categorical.add(name)
        elif pa.types.is_duration(field.type):
            grid.in_days.add(name)
        elif pa.types.is_timestamp(field.type) and field.type.tz:
            grid.zones[name] = field.type.tz
    return grid


def _grid(labels: list[str], columns: list[pa.Array]) -> Grid:
    notices: list[Notice] = []
    names = distinct_names(labels, len(labels), notices)
    return Grid(names, columns, notices, laid_out=False, headings=padded_headings(names, labels))


def _from_series(series: pd.Series) -> pa.Array:
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    if series.dtype != object:
        with suppress(pa.ArrowException, TypeError):  # sparse, complex, or levels of mixed types
            array = pa.array(series, from_pandas=True)
            kind = getattr(array.type, "value_type", array.type)
            if not isinstance(kind, pa.BaseExtensionType):
                return _simplified(array)
    return from_cells(series.astype(object).where(series.notna(), None).tolist())


def from_cells(cells: Sequence[object]) -> pa.Array:
    """Python values as one array, which holds text if they are of several types."""
    types = set(map(type, cells)) - {type(None)}
    if types <= {str}:
        return pa.array(cells, pa.large_string())
    if types <= {float, int, str}:
        with suppress(pa.ArrowException, OverflowError):
            return _simplified(pa.array([None if cell == "" else cell for cell in cells]))
    return pa.array([cell_text(cell, unmistakable=True) for cell in cells], pa.large_string())


def cell_text(cell: object, unmistakable: bool = False) -> str:
    """A Python value as the text that a CSV file would hold.

    With `unmistakable`, 1.234 is written 1.2340, so that its point is not taken for a thousands
    separator.
    """
    if isinstance(cell, float | np.floating):
        if cell.is_integer() and abs(float(cell)) < 1e21:
            return str(int(cell))
        return f"{cell}0" if unmistakable and _LOOKS_GROUPED.fullmatch(str(cell)) else str(cell)
    if isinstance(cell, Decimal) and cell != cell.to_integral_value():
        return cell_text(float(cell), unmistakable)
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, dt.timedelta):
        sign, seconds = "-" if cell < dt.timedelta() else "", abs(round(cell.total_seconds()))
        return f"{sign}{seconds // 3600}:{seconds // 60 % 60:02d}:{seconds % 60:02d}"
    return "" if cell is None else str(cell)


def _simplified(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The array as one of a grid's three types: float64, timestamps without a zone, or strings."""
    kind, types = array.type, pa.types
    if types.is_dictionary(kind):
        return _simplified(array.cast(kind.value_type))
    if types.is_string(kind) or types.is_string_view(kind) or types.is_null(kind):
        array = array.cast(pa.large_string())
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    if types.is_large_string(array.type):
        return array
    if types.is_boolean(kind):
        return pc.if_else(array, "True", "False").cast(pa.large_string())
    if types.is_decimal(kind) and kind.scale > 0:
        return array.cast(pa.string()).cast(pa.float64())
    if types.is_integer(kind) or types.is_decimal(kind):
        numbers = array.cast(pa.float64(), safe=False)
        exact = (pc.max(pc.abs(numbers)).as_py() or 0) < _EXACT_INTEGERS
        return numbers if exact else array.cast(pa.large_string())
    if types.is_floating(kind):
        return array.cast(pa.float64())
    if types.is_timestamp(kind) or types.is_date(kind):
        return array.cast(pa.timestamp("us"), safe=False)
    if types.is_duration(kind):
        return pa.array(array.to_numpy(zero_copy_only=False) / np.timedelta64(1, "D"))
    return pa.array([cell_text(cell) for cell in array.to_pylist()], pa.large_string())
