"""Refitting a user's model on a later table. `Models.add_refit` keeps the result."""

from dataclasses import replace

from churnsift.core.base.control import Control
from churnsift.core.model.base import Model
from churnsift.core.schema.options import ReadingOptions
from churnsift.core.session.uploads import Upload
from churnsift.core.study.inputs import label_options, later_options
from churnsift.core.study.result import Result
from churnsift.core.study.study import Study
from churnsift.core.table.load import open_grid
from churnsift.core.table.table import Table


def read_like(model: Model, upload: Upload, was_scored: bool) -> Upload:
    """The upload with options that read it as the model's table was read, label included.

    `was_scored` says that this is the file that the model has been scoring. Any values that the
    user said mean churned in it then count too.
    """
    options = later_options(model, upload.changed_options(ReadingOptions))
    grid = open_grid(upload.content, options)
    positives = upload.options.positives if was_scored else ()
    options = label_options(model, grid, options.naming_dropped(grid.names), positives)
    return replace(upload, options=options)


def select_again(model: Model, table: Table, control: Control) -> Result:
    """Choose attributes on this table with the model's settings."""
    return Study(table, model.settings).run(control).result()
