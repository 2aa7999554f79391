"""A built table as a file, with its recipe inside it or beside it."""

import os
from pathlib import Path

from churnsift.core.base.files import write_atomically
from churnsift.core.base.notices import Wording
from churnsift.core.data import recipe
from churnsift.core.export.spreadsheets import to_csv, to_excel
from churnsift.core.history.builder import Built


def to_parquet(built: Built, wording: Wording) -> bytes:
    return built.labelled(wording).to_parquet(index=False)


def save_table(built: Built, path: str | os.PathLike[str], wording: Wording) -> str | None:
    """Give the recipe's own file, if it needs one."""
    if (suffix := Path(path).suffix.lower()) == ".parquet":
        write_atomically(path, to_parquet(built, wording))
        return None
    is_excel = suffix == ".xlsx"
    write_atomically(path, to_excel({"Table": built.frame}) if is_excel else to_csv(built.frame))
    if not Path(path).is_file():  # a pipe
        return None
    write_atomically(beside := recipe.beside(path), built.recipe.to_bytes())
    return beside
