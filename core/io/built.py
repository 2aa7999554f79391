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
from churnsift.core.io.cells import as_strings
from churnsift.core.io.grid import Grid
from churnsift.core.schema import recipe

_KEPT_CODES = ("short-file",)  # notice codes that later steps test for
_CELL_LENGTH = 30_000
# The apostrophe that an export puts before text which a spreadsheet would run as a formula.
_GUARDED = r"^'([\t\r\n]|[\s\p{Z}]*[=+\-@＝＋－＠])"


def adopt(grid: Grid, table_recipe: recipe.Recipe | None) -> None:
    """Attach the recipe to the grid, unless the grid has lost its identifier or `as_of` column."""
    if table_recipe and {table_recipe.identifier, recipe.AS_OF} <= set(grid.names):
        grid.recipe = table_recipe


def take_attrs(grid: Grid, attrs: Mapping[Any, Any]) -> None:
    """Take the recipe and the build's notices from a frame's `attrs`, which Parquet stores too."""
    stored = attrs.get("recipe")
    if isinstance(stored, dict) and stored.get("format") == recipe.FORMAT.name:
        adopt(grid, recipe.parse(stored, "The table's recipe"))
        for code, text in zip(attrs.get("codes", ()), attrs.get("notices", ()), strict=False):
            grid.notices.append(Notice(code if code in _KEPT_CODES else "records", str(text)))


def _unguarded(texts: pa.Array) -> pa.Array:
    """The texts without the apostrophes that guarded them against running as formulas."""
    if not pa.types.is_large_string(texts.type) or not pc.starts_with(texts, "'").true_count:
        return texts
    return pc.replace_substring_regex(texts, _GUARDED, r"\1")


def as_cells(table_recipe: recipe.Recipe) -> list[str]:
    """The recipe in pieces that fit a spreadsheet's cell, numbered so that rows can be sorted."""
    text = table_recipe.to_json()
    starts = range(0, len(text), _CELL_LENGTH)
    return [f"{k + 1:03d}{text[at : at + _CELL_LENGTH]}" for k, at in enumerate(starts)]


def _from_column(grid: Grid) -> recipe.Recipe | None:
    """Remove the recipe's column from the grid, and parse it.

    Returns None if there is no such column, or if the rows with its cells were filtered away.
    """
    if recipe.RECIPE not in grid.names:
        return None
    position = grid.names.index(recipe.RECIPE)
    del grid.names[position]
    cells = as_strings(grid.columns.pop(position))
    pieces = sorted(pc.unique(cells.filter(pc.match_substring_regex(cells, r"^\d{3}"))).to_pylist())
    text = "".join(piece[3:] for piece in pieces)
    return recipe.parse(text.encode(), f"The column '{recipe.RECIPE}'") if text else None


def take_recipe(grid: Grid, table: str | os.PathLike[str] | None) -> None:
    """Attach the recipe from the grid's recipe column, or else from the file beside `table`."""
    stored = _from_column(grid)
    if grid.recipe:
        return
    if stored is None and table is not None and Path(path := recipe.beside(table)).is_file():
        stored = recipe.parse(read_up_to(path, MOST_BYTES), f"'{path}'")
    if stored:  # the model must learn names and values as next month's records will have them
        grid.names = _unguarded(pa.array(grid.names, pa.large_string())).to_pylist()
        grid.columns = list(map(_unguarded, grid.columns))
        adopt(grid, stored)
