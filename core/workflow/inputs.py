"""From the options of `churnsift fit`, as flags or as keywords, to a table and settings."""

import os
from typing import Any

from churnsift.core.base.errors import OptionError
from churnsift.core.data.load import load_table
from churnsift.core.data.options import TableOptions
from churnsift.core.data.reading.source import Source
from churnsift.core.data.table import Table
from churnsift.core.model.final import FinalModel
from churnsift.core.model.saved import SavedModel
from churnsift.core.settings import Settings


def read_inputs(
    source: Source | Table, like: str | os.PathLike[str] | FinalModel | None = None, **options: Any
) -> tuple[Table, Settings]:
    """The options override those of the saved model `like`."""
    reading = {key: options.pop(key) for key in TableOptions.model_fields if key in options}
    base, settings = TableOptions(), Settings()
    if like is not None:
        model = like if isinstance(like, FinalModel) else SavedModel.load(like)
        base, settings = model.table_options, model.settings
    settings = settings.replace(**options)
    if not isinstance(source, Table):
        source = load_table(source, base.replace(**reading), require=settings.require)
    else:
        liked = base.model_dump(exclude_defaults=True)
        if late := [*reading, *(k for k in liked if liked[k] != getattr(source.options, k))]:
            raise OptionError("The table is read already. Give these options to read_table.", *late)
    return source, settings.replace(seed=source.options.seed)
