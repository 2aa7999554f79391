"""The quick way to read a column of numbers that need no repair and can be read only one way."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from churnsift.core.base.arrays import Floats

_HEAD = 30
_POWERS = 10.0 ** np.arange(1, 16)
_POINT, _COMMA = b".,"


def plain_numbers(column: pa.Array, trusted: Callable[[], str | None]) -> tuple[Floats, str] | None:
    """The values and their decimal mark, or None if the column needs a closer look.

    `trusted` gives the mark that the rest of the file has for decimals, if that is clear.
    """
    # A cast that fails costs more than one that works, so a few values are tried first.
    head = [text for text in column[:_HEAD].to_pylist() if text]
    mark = "," if any("," in text for text in head) else "."
    try:
        for text in head:
            float(text.replace(",", "."))
        lengths = _lengths(column)
        if mark == ",":
            column = _with_points(column)
        present = column if lengths.all() else pc.if_else(lengths > 0, column, None)
        values = present.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except ValueError:
        return None
    known = ~np.isnan(values)
    if not known.any() or known.sum() < np.count_nonzero(lengths):
        return None
    if _has_sure_fraction(values[:1000]):
        return values, mark
    size = np.abs(values if known.all() else values[known])
    digits = 1 + sum((size >= power).view(np.int8) for power in _POWERS[: _width(size.max())])
    # Characters besides the whole part and a minus sign: 4 in 1.234, and none in 987.
    extra = lengths[known] - digits - (values[known] < 0)
    if not extra.any():  # just digits, and perhaps a minus sign
        return (values, mark) if size.max() < 1e15 else None
    if (size == np.floor(size)).all() and not any(mark in text for text in head):
        return None  # leading zeros or a plus sign: perhaps codes
    could_be_thousands = ((extra == 4) | (extra == 0)).all() and not _has_sure_fraction(size)
    if could_be_thousands and (((extra == 0) & (size >= 100)).any() or trusted() != mark):
        return None
    return values, mark


def _width(largest: float) -> int:
    """The number of digits before the decimal mark, less one."""
    return int(np.searchsorted(_POWERS, largest, side="right"))


def _has_sure_fraction(values: Floats) -> bool:
    """Whether some value proves that its mark is a decimal one and no thousands separator.

    0.123 and 1234.567 prove it, and 1.234 does not.
    """
    size = np.abs(values)
    return bool(((size > np.floor(size)) & ((size < 1) | (size > 1000))).any())


def _offsets(column: pa.Array) -> np.ndarray:
    return np.frombuffer(column.buffers()[1], np.int64, len(column) + 1, 8 * column.offset)


def _lengths(column: pa.Array) -> np.ndarray:
    if column.null_count:
        return pc.binary_length(column).fill_null(0).to_numpy()
    return np.diff(_offsets(column))


def _with_points(column: pa.Array) -> pa.Array:
    """Replace commas by points in the raw buffer, several times faster than Arrow does."""
    validity, offsets, data = column.buffers()
    characters = np.frombuffer(data, np.uint8)
    if (characters[slice(*_offsets(column)[[0, -1]])] == _POINT).any():
        raise ValueError("both marks occur")
    swapped = pa.py_buffer(np.where(characters == _COMMA, np.uint8(_POINT), characters))
    buffers = [validity, offsets, swapped]
    return pa.Array.from_buffers(column.type, len(column), buffers, offset=column.offset)
