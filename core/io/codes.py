"""Recognise codes and identifiers, which must stay as they were typed."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from churnsift.core.base.arrays import Ints
from churnsift.core.io.dates import share_of_dates
from churnsift.core.io.grid import Repair
from churnsift.core.io.numbers import matches, minutes, share_of_numbers, without_unit
from churnsift.core.schema.names import identifier_rank, is_measure

FEW_LEVELS = 12
_PADDED = r"^0\d+$"
_TOO_LONG = r"^\d{16,}$"  # float64 would round it


def are_codes(name: str, values: pa.Array, counts: Ints) -> tuple[bool, Repair | None]:
    """Whether these distinct digit strings are codes and not numbers.

    Also returns the repair to report if that was a close call.
    """
    rank = identifier_rank(name)
    if rank and not matches(values, r"^-?\d+(\.0+)?$").all():
        # "Account" or "Phone" may also be an amount.
        return rank > 1 or not matches(values, r"[.,]\d\d?$").any(), None
    if matches(values, r"^\d+[.,]\d").any():
        return False, None
    measure = is_measure(name) and not rank
    if matches(values, _TOO_LONG).any():
        return not measure, None
    padded = matches(values, _PADDED)
    if not padded.any():
        return False, None
    many = len(values) > FEW_LEVELS
    if rank or (many and counts.max() == 1 and padded.mean() > 0.05 and not measure):
        return True, None
    width = pc.max(pc.utf8_length(values.filter(padded))).as_py()
    if measure or width == 2 or (width == 3 and many):
        return False, Repair("as numbers, without leading zeros", "kinds")
    return True, Repair("as codes, to keep the leading zeros", "kinds")


def surely_text(name: str, column: pa.Array) -> bool:
    """Whether a sample shows a long column to be identifiers or free text.

    This saves hashing all of it.
    """
    if len(column) < 20_000:
        return False
    sample = column.take(np.arange(0, len(column), len(column) // 2000)).fill_null("")
    if len(pc.unique(sample)) < len(sample):
        return False
    if identifier_rank(name) > 1:
        return True
    few = pc.utf8_trim_whitespace(sample[:200])
    measured = share_of_numbers(few) or share_of_dates(few) or without_unit(few)[1]
    return not measured and minutes(few) is None
