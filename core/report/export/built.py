"""A built table as a file, with its recipe inside it."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from churnsift.core.base.files import is_special_file, write_atomically, write_together
from churnsift.core.base.notices import Wording
from churnsift.core.io.built import as_cells
from churnsift.core.records.built import BuiltTable
from churnsift.core.report.export.spreadsheets import to_csv, to_excel
from churnsift.core.schema import recipe


def to_parquet(built: BuiltTable, wording: Wording) -> bytes:
    """A built table as a Parquet file, which carries its recipe."""
    return built.labelled(wording).to_parquet(index=False)


def with_recipe_column(built: BuiltTable) -> pd.DataFrame:
    """A built table with its recipe in a column, for formats without metadata. The recipe is in
    both the first and the last rows, so that it survives the removal of old dates or of new
    ones."""
    pieces, codes = as_cells(built.recipe), np.full(len(built.frame), -1)
    if len(pieces) <= len(codes):
        codes[-len(pieces) :] = codes[: len(pieces)] = range(len(pieces))
    return built.frame.assign(**{recipe.RECIPE: pd.Categorical.from_codes(codes, pieces)})


def save_table(built: BuiltTable, path: str | os.PathLike[str], wording: Wording) -> str | None:
    """Write a built table in the format of the path's suffix. Returns the name of the recipe's own
    file, if one was written beside it."""
    if (suffix := Path(path).suffix.lower()) == ".parquet":
        write_atomically(path, to_parquet(built, wording))
        return None
    frame = with_recipe_column(built)
    table = to_excel({"Table": frame}) if suffix == ".xlsx" else to_csv(frame)
    if is_special_file(path):
        write_atomically(path, table)
        return None
    beside = recipe.beside(path)
    write_together({path: table, beside: f"{built.recipe.to_json(indent=2)}\n".encode()})
    return beside
