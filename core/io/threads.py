"""Work on the columns of a long table side by side. Arrow and NumPy release the GIL."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
LONG = 30_000  # rows; below this, threads cost more than they save


def map_columns(
    work: Callable[[_Item], _Result], items: Iterable[_Item], rows: int
) -> list[_Result]:
    """Apply `work` to each item, on threads if the table has many `rows`.

    Results, and the first error, come in the order of `items`.
    """
    if rows < LONG:
        return list(map(work, items))
    with ThreadPoolExecutor(min(pa.cpu_count(), 8)) as pool:
        return list(pool.map(work, items))
