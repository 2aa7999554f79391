"""Cells that hold lists, such as `backup;sport`. Each common item becomes a yes-or-no column."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnsift.core.base.arrays import Flags
from churnsift.core.io.cells import as_strings
from churnsift.core.io.grid import Grid
from churnsift.core.schema.names import category_key, matching
from churnsift.core.schema.notation import Item, Notation

SEPARATORS = ";|,+"
WRAPPING = "[]{}\"'"  # as JSON, Python and PostgreSQL write lists; it is no part of an item
YES, NO = "yes", "no"
SAMPLE, MOST_ITEMS, FEWEST_ROWS, RAREST = 5000, 40, 10, 0.01
FEW_LISTS = 8  # so few different lists are as good as a category
_UNWRAPPED = str.maketrans("", "", WRAPPING)


class Items(NamedTuple):
    """The common items of a column of lists, and the character that separates them."""

    separator: str
    items: list[str]


def _split(cell: str, separator: str) -> list[str]:
    return list(filter(None, map(category_key, cell.translate(_UNWRAPPED).split(separator))))


def find_items(column: pd.Series) -> Items | None:
    """A column's common items, or None if its cells are not lists.

    Cells count as lists if a few items make many different cells, and an item can stand either
    first or later. That rules out cells such as `Leeds, England`.
    """
    cells = column.iloc[:: 1 + len(column) // SAMPLE].dropna().astype("str")
    separator = max(SEPARATORS, key="".join(cells).count)
    counts = cells[cells != ""].value_counts()
    if len(counts) <= FEW_LISTS:
        return None
    if counts[[separator in cell for cell in counts.index]].sum() < 0.1 * counts.sum():
        return None
    firsts, laters = Counter[str](), Counter[str]()
    for cell, count in counts.items():
        for position, item in enumerate(dict.fromkeys(_split(cell, separator))):
            (laters if position else firsts)[item] += count
    uses = firsts + laters
    ranked = sorted(uses, key=lambda item: (-uses[item], item))[:MOST_ITEMS]
    common = [item for item in ranked if uses[item] >= max(FEWEST_ROWS, RAREST * len(cells))]
    are_words = sum(bool(re.search(r"[^\W\d]", item)) for item in common) > len(common) / 2
    moving = sum(item in firsts and item in laters for item in common)
    is_covered = sum(uses[item] for item in common) >= 0.6 * uses.total()
    if are_words and is_covered and moving >= len(common) / 3 and len(counts) > 1.5 * len(common):
        return Items(separator, sorted(common))
    return None


def _has_item(cells: pa.Array, item: Item) -> pa.Array:
    """A yes-or-no column that says which cells list the item."""
    encoded = as_strings(cells).fill_null("").dictionary_encode()
    texts = encoded.dictionary.to_pylist()
    whole = "".join(texts)  # another export may separate its items otherwise
    separator = item.separator if item.separator in whole else max(SEPARATORS, key=whole.count)
    has = [
        item.value in _split(cell, item.separator if separator in item.value else separator)
        for cell in texts
    ]
    answers = pc.if_else(pa.array(has, pa.bool_()), YES, NO).cast(pa.large_string())
    return answers.take(encoded.indices)


def with_items(grid: Grid, items: Mapping[str, Item]) -> Grid:
    """Add a yes-or-no column for each of these items, under its key, if the grid has its list."""
    lists = {name: matching(item.column, grid.names) for name, item in items.items()}
    made = {n: items[n] for n, matches in lists.items() if matches and n not in grid.names}
    if not made:
        return grid
    columns = [_has_item(grid.cells(lists[name][0]), item) for name, item in made.items()]
    names, columns = [*grid.names, *made], [*grid.columns, *columns]
    return replace(grid, names=names, columns=columns, items=grid.items | made)


def items_of(notations: Mapping[str, Notation]) -> dict[str, Item]:
    """The list item behind each of these columns that was made from one."""
    return {name: notation.item for name, notation in notations.items() if notation.item}


def with_all_items(grid: Grid) -> Grid:
    """Add a yes-or-no column for each common item of every column of lists."""
    items, two_words = {}, rf"\pL.*[{SEPARATORS}].*\pL"
    for name, cells in zip(grid.names, grid.columns, strict=True):
        if not pa.types.is_large_string(cells.type):
            continue
        # The pattern with letters takes milliseconds to compile, so a plain one goes first.
        patterns = f"[{SEPARATORS}]", two_words
        may_hold_lists = all(pc.match_substring_regex(cells[:200], p).true_count for p in patterns)
        if may_hold_lists and (common := find_items(cells[: 20 * SAMPLE].to_pandas())):
            for item in common.items:
                items[f"{name}: {item}"] = Item(column=name, separator=common.separator, value=item)
    return with_items(grid, items)


def unwanted_items(grid: Grid, known: Flags, settled: Collection[str]) -> set[str]:
    """The item columns to discard: those that are rare among the `known` rows, and those of a list
    whose role or kind the user has `settled`."""

    def is_rare(name: str) -> bool:
        return bool(pc.equal(grid.cells(name).filter(known), YES).true_count < FEWEST_ROWS)

    return {name for name, item in grid.items.items() if item.column in settled or is_rare(name)}
