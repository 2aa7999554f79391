"""Group codes for rows: which are of the same customer, and how many customers there are."""

import numpy as np
import pandas as pd
import pyarrow as pa

from churnsift.core.base.arrays import Floats, Ints

MIX = np.uint64(0x9E3779B97F4A7C15)
PLACEHOLDER_SHARE, PLACEHOLDER_TIMES = 0.01, 50  # of the rows, and times the usual customer's


def _surely_distinct(texts: pd.Series) -> bool:
    """True only if no text repeats. Sorting a hash of each text's two ends is much faster than
    counting distinct texts."""
    array = pa.chunked_array(pa.array(texts, pa.large_string())).combine_chunks()
    offsets = np.frombuffer(array.buffers()[1], np.int64, len(array) + 1, 8 * array.offset)
    padded = array.buffers()[2].to_pybytes() + bytes(8)
    eights = np.ndarray(len(padded) - 7, "<u8", padded, strides=1)  # 8 bytes from each position
    starts, ends = offsets[:-1], offsets[1:]
    beyond = (8 * (8 - np.minimum(ends - starts, 8))).astype(np.uint64)
    hashes = (eights[starts] << beyond) * MIX
    hashes ^= hashes >> np.uint64(32)
    hashes += (eights[np.maximum(ends - 8, starts)] << beyond) * MIX
    hashes.sort()
    return bool((hashes[1:] != hashes[:-1]).all())


def group_codes(values: pd.Series | np.ndarray) -> Ints:
    """A code from 0 for each distinct value. Each blank gets a separate code."""
    codes = pd.factorize(values)[0].astype(np.int64)
    blank = codes < 0
    codes[blank] = codes.max(initial=-1) + 1 + np.arange(blank.sum())
    return codes


def customer_codes(identifiers: pd.Series) -> Ints | None:
    """A code for each customer, or None if nobody repeats. A value such as "guest", which far more
    rows have than any customer does, names nobody."""
    filled = identifiers.dropna()
    if filled.empty or (identifiers.dtype == "str" and _surely_distinct(filled)):
        return None
    codes = group_codes(identifiers)
    sizes = np.bincount(codes)
    most = max(PLACEHOLDER_SHARE * len(codes), PLACEHOLDER_TIMES * np.median(sizes))
    if sizes.max() > most:
        codes = group_codes(np.where(sizes[codes] > most, np.nan, codes))
    return codes if codes.max() + 1 < len(codes) else None


def merge_groups(*groupings: Ints | None) -> Ints | None:
    """Merge groupings: rows that share a group in any of them share one. None if all are None."""
    given = [codes for codes in groupings if codes is not None]
    if len(given) < 2:
        return next(iter(given), None)
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows = np.arange(len(given[0]))
    firsts = [np.unique(codes, return_index=True)[1][codes] for codes in given]
    ends = np.tile(rows, len(given)), np.concatenate(firsts)
    links = coo_array((np.ones(len(ends[0]), bool), ends), (len(rows),) * 2)
    return group_codes(connected_components(links, directed=False)[1])


def head_counts(codes: Ints, size: int, customers: Ints | None) -> Ints:
    """How many different customers have each code from 0 to `size` − 1."""
    if customers is not None:
        codes = pd.unique(customers * size + codes) % size
    return np.bincount(codes, minlength=size)


def successive(codes: Ints, keys: Floats | None = None) -> tuple[Ints, Ints]:
    """Every two consecutive rows of the same group, as arrays of earlier and later positions.

    `codes` has each row's group. A group's rows are ordered by `keys`, or else by position.
    """
    order = np.argsort(codes, kind="stable") if keys is None else np.lexsort((keys, codes))
    same = np.flatnonzero(np.diff(codes[order]) == 0)
    return order[same], order[same + 1]
