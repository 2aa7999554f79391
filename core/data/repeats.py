"""Warn when held-out rows are not new to the model, which flatters its scores."""

import numpy as np
import pandas as pd
import pyarrow as pa

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.wording import counted
from churnsift.core.data.table import Table

SNAPSHOTS = 160  # three years of weeks
_MIX = np.uint64(0x9E3779B97F4A7C15)


def repeated_customers(table: Table) -> list[Notice]:
    if table.identifier is None or table.split.groups is not None:
        return []
    named = table.frame[table.identifier].dropna()
    repeats = 0 if _surely_distinct(named) else len(named) - named.nunique()
    if not repeats:
        return []
    start = f"'{table.identifier}' repeats an earlier value in"
    if table.split.dates is not None:  # a customer's rows at different dates are as it should be
        if not (copies := _copies(named, table.split.dates)):
            return []
        text = f"{start} {counted(copies, 'row')} of the same date. Keep one row for each date."
        return [Notice("repeated-customers", text)]
    dates = (c.name for c in table.columns if c.kind == "date" and c.role == "attribute")
    start = f"{start} {counted(repeats, 'row')}"
    for name in dates:
        # Snapshots: the same few dates for everybody, and each customer once at each.
        moments = table.frame[name].to_numpy()
        if _copies(named, moments) <= repeats / 100 and 3 <= len(pd.unique(moments)) <= SNAPSHOTS:
            text = f"{start}, each time with another '{name}'. Split by that date."
            return [Notice("repeated-customers", text, Option("split_date", name))]
    text = f"{start}. If one customer has several rows, keep them together."
    return [Notice("repeated-customers", text, Option("split_group", table.identifier))]


def overlapping_outcomes(table: Table) -> list[Notice]:
    if table.dated_by is None or table.identifier is None:
        return []
    rows = np.setdiff1d(np.flatnonzero(table.churned), table.split.test)
    if not len(rows) or len(rows) < 1.2 * table.people(rows):
        return []
    text = (
        f"The dates are closer together than the horizon of {table.horizon} days, so one leaving "
        "counts in several rows. Scores stay fair, but their intervals are too narrow."
    )
    return [Notice("overlap", text)]


def _copies(named: pd.Series, dates: np.ndarray) -> int:
    return int(pd.DataFrame({"id": named, "date": dates[named.index]}).duplicated().sum())


def _surely_distinct(texts: pd.Series) -> bool:
    """Sorting a hash of each text's two ends is much faster than counting distinct texts."""
    array = pa.chunked_array(pa.array(texts, pa.large_string())).combine_chunks()
    offsets = np.frombuffer(array.buffers()[1], np.int64, len(array) + 1, 8 * array.offset)
    padded = array.buffers()[2].to_pybytes() + bytes(8)
    eights = np.ndarray(len(padded) - 7, "<u8", padded, strides=1)  # 8 bytes from each position
    starts, ends = offsets[:-1], offsets[1:]
    beyond = (8 * (8 - np.minimum(ends - starts, 8))).astype(np.uint64)
    hashes = (eights[starts] << beyond) * _MIX
    hashes ^= hashes >> np.uint64(32)
    hashes += (eights[np.maximum(ends - 8, starts)] << beyond) * _MIX
    hashes.sort()
    return bool((hashes[1:] != hashes[:-1]).all())


def row_hashes(frame: pd.DataFrame, label: Flags | Floats) -> tuple[np.ndarray, float]:
    """Of the label and the columns; and the chance that two unrelated rows agree in those."""
    columns, chance = [column for _, column in frame.items()], 1.0
    if label.dtype.kind == "f":
        label, columns = np.zeros(len(label), bool), [*columns, pd.Series(label)]
    hashes = label.astype(np.uint64)  # pandas' own row hashes take twice as long
    for column in columns:
        bits = _bits(column)
        hashes ^= bits
        hashes *= _MIX
        hashes ^= hashes >> np.uint64(32)
        if chance > 1e-15:
            shares = np.unique(bits[:2000], return_counts=True)[1]
            size = shares.sum()
            chance *= float((shares * (shares - 1)).sum() / (size * (size - 1)))
    return hashes, chance


def duplicate_rows(table: Table) -> list[Notice]:
    """Held-out rows equal to a training row in the label and in every attribute."""
    if table.recipe:  # it has one row for a customer and a date, and quiet customers look alike
        return []
    hashes, chance = row_hashes(table.frame[[c.name for c in table.attributes]], table.outcomes)
    split = table.split
    held_out = np.sort(hashes[np.concatenate([split.validation, split.test])])
    trained = np.sort(hashes[split.train])
    nearest = np.searchsorted(trained, held_out).clip(max=len(trained) - 1)
    count = int((trained[nearest] == held_out).sum())
    # With a few coarse attributes, different customers look alike as a matter of course.
    expected = chance * len(trained) * len(held_out)
    if count <= max(3 * expected, 1):
        return []
    text = (
        f"Duplicate rows: {count:,} of the {len(held_out):,} validation and test rows equal a "
        "training row in every attribute and the label, which can flatter the scores. If they "
        "are the same customers, remove the copies."
    )
    return [Notice("duplicate-rows", text)]


def _bits(column: pd.Series) -> np.ndarray:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array.codes.astype(np.uint64)
    return column.to_numpy().view(np.uint64)
