"""Recognise a table that was built from dated records, by the recipe that travels with it."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from churnsift.core.base.files import read_up_to
from churnsift.core.base.notices import Notice
from churnsift.core.base.stored import MOST_BYTES
from churnsift.core.data import recipe
from churnsift.core.data.reading.grid import Grid

_STILL_HOLD = ("short-file", "first-of-month")  # the codes that later steps go by
_GUARDED = (
    r"^'([\t\r\n]|[\s\p{Z}]*[=+\-@＝＋－＠])"  # text that a spreadsheet was kept from running
)


def adopt(grid: Grid, found: recipe.Recipe | None) -> None:
    """Unless the table has since lost the columns that make it such a table."""
    if found and {found.identifier, recipe.AS_OF} <= set(grid.names):
        grid.recipe = found


def take_attrs(grid: Grid, attrs: Mapping[Any, Any]) -> None:
    """A frame's `attrs`, which Parquet stores too."""
    if isinstance(found := attrs.get("recipe"), dict) and found.get("format") == recipe.FORMAT.name:
        adopt(grid, recipe.parse(found, "The table's recipe"))
        for code, text in zip(attrs.get("codes", ()), attrs.get("notices", ()), strict=False):
            grid.notices.append(Notice(code if code in _STILL_HOLD else "records", str(text)))


def _unguarded(texts: pa.Array) -> pa.Array:
    if not pa.types.is_large_string(texts.type) or not pc.starts_with(texts, "'").true_count:
        return texts
    return pc.replace_substring_regex(texts, _GUARDED, r"\1")


def take_file(grid: Grid, table: str | os.PathLike[str]) -> None:
    if grid.recipe or not Path(path := recipe.beside(table)).is_file():
        return
    found = recipe.parse(read_up_to(path, MOST_BYTES), f"'{path}'")
    # The model must learn names and values as next month's records will have them.
    grid.names = _unguarded(pa.array(grid.names, pa.large_string())).to_pylist()
    grid.columns = list(map(_unguarded, grid.columns))
    adopt(grid, found)
