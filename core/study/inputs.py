"""From the options of `churnsift fit`, as flags or as keywords, to a table and settings."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from churnsift.core import saved_model
from churnsift.core.base.errors import InputError, OptionError, TableError
from churnsift.core.base.files import read_up_to
from churnsift.core.base.notices import Option
from churnsift.core.base.stored import MOST_BYTES
from churnsift.core.base.wording import listed
from churnsift.core.features.folds import known_rows
from churnsift.core.io import built
from churnsift.core.io.grid import Grid
from churnsift.core.io.source import Source
from churnsift.core.model.base import Model
from churnsift.core.schema import recipe
from churnsift.core.schema.names import matching
from churnsift.core.schema.options import TableOptions
from churnsift.core.schema.recipe import Recipe
from churnsift.core.settings import Settings
from churnsift.core.study.migration import EARLIER_RELEASES, earlier_options
from churnsift.core.table.labels.target import LabelValues
from churnsift.core.table.load import load_table, open_grid, table_of, whole_column
from churnsift.core.table.table import Table


def recipe_of(like: str | os.PathLike[str] | Model) -> Recipe:
    """The recipe in a model, in a model's file or in a recipe's file."""
    if not isinstance(like, Model):
        content = read_up_to(like, MOST_BYTES)
        if recipe.FORMAT.name.encode() in content[:100]:
            return recipe.parse(content, f"'{os.fspath(like)}'")
        like = saved_model.load(like)
    return like.recipe


def later_options(model: Model, reading: dict[str, Any]) -> TableOptions:
    """The options for reading a later export of the model's table, overridden by `reading`.

    They are the model's options without `as_of`, since the export has a date of its own, and
    without `query`, which is never run unasked. Another task drops the options of the model's own.
    """
    kind, is_same_task = model.target_type, reading.get("task") in (None, model.settings.task)
    unset = dict.fromkeys(["as_of", "query", *(() if is_same_task else kind.implied_by)])
    return model.table_options.replace(**unset | reading)


def label_options(
    model: Model, grid: Grid, options: TableOptions, also: Sequence[str] = ()
) -> TableOptions:
    """`options` with the model's label column, and with this file's spellings of "churned".

    The label is never guessed: TableError is raised if the file lacks the column, or if no row says
    churned. `also` lists further values that mean churned.
    """
    target = model.origin.target
    if not (matches := matching(target.column, grid.names)):
        raise TableError(
            f"The model's label is the column '{target.column}', which this file lacks. Add it, "
            "or give the file's label that name.",
            "target",
        )
    if target.dated or not target.positive:
        return options.replace(target=matches[0], positive=None)
    cells = whole_column(grid, options.replace(kinds={}), matches[0])
    if (churners := cells[target.outcomes(cells, also=also)[0]]).empty:
        raise TableError(
            f"In the model's '{target.column}', {listed(target.positives)} means churned, and no "
            "row of this file says that. Use a file whose outcomes are known, in the same words.",
            "positive",
        )
    return options.replace(target=matches[0], positive=tuple(LabelValues(churners).texts))


def _was_trained_on(model: Model, table: Table) -> bool:
    """Whether the table has the row count and churn rate that the model recorded."""
    rows = np.arange(len(table.frame)) if model.origin.refitted else known_rows(table)
    rate = model.origin.churn_rate
    is_alike = table.target_type is model.target_type and len(rows) == model.origin.rows
    return is_alike and (rate is None or round(rate, 9) == round(table.average(rows), 9))


def _read_like(
    model: Model, source: Source | Grid, reading: dict[str, Any], require: Collection[str]
) -> Table:
    """Read a table as the model's was read, except for the options in `reading`."""
    options = later_options(model, reading)
    grid, column = open_grid(source, options), model.origin.target.column
    built.adopt(grid, grid.recipe or model.origin.recipe)
    options = options.naming_dropped(grid.names)
    if "target" in reading:
        if not matching(reading["target"] or "", [column]):
            label = {name: reading.get(name) for name in ("positive", "inactive_days")}
            options = options.replace(**label)
    elif "positive" in reading:
        options = options.replace(target=column)
    else:
        options = label_options(model, grid, options)
    read = partial(table_of, grid, require=require)
    if model.origin.release in EARLIER_RELEASES:
        with suppress(InputError):
            table = read(earlier_options(read, options).replace(**reading))
            if _was_trained_on(model, table):
                return table
    return read(options)


def open_source(source: Source, like: str | os.PathLike[str] | None = None, **options: Any) -> Grid:
    """Read the cells once, for a caller that needs them after `read_inputs` too.

    A database may not give the same rows twice.
    """
    reading = {key: options[key] for key in TableOptions.model_fields if key in options}
    if like:
        return open_grid(source, later_options(saved_model.load(like), reading))
    return open_grid(source, TableOptions.checked(**reading))


def _check_task(given: dict[str, Any], settings: Settings) -> None:
    """Raise OptionError for a given setting that this kind of label does not use.

    `Settings` would drop it silently.
    """
    kind, suited = settings.target_type, settings.for_task(settings.task)
    for name, value in given.items():
        value = getattr(settings, name) if name in kind.unused_options else value  # as validated
        if (name == "metric" or not kind.uses(name)) and value != getattr(suited, name):
            raise kind.wording.unused_setting(name, value)


def _check_already_read(table: Table, model: Model | None, reading: dict[str, Any]) -> None:
    """Raise OptionError if the user or the model asks for a table to be read otherwise."""
    too_late = list(reading)
    if model:
        ignored = {"as_of", "query", "target", "positive", "drop"}
        stored = model.table_options.model_dump(exclude_defaults=True, exclude=ignored)
        too_late += [name for name in stored if stored[name] != getattr(table.options, name)]
        if model.table_options.dropped_among(column.name for column in table.attributes):
            too_late.append("drop")
        if table.label != model.origin.target:
            too_late.append("target")
    if too_late:
        text = "The table is read already. Give these options to read_table."
        raise OptionError(text, *dict.fromkeys(too_late))


def read_inputs(
    source: Source | Grid | Table,
    like: str | os.PathLike[str] | Model | None = None,
    **options: Any,
) -> tuple[Table, Settings]:
    """The table and the settings that `options` ask for, on top of the saved model `like`."""
    reading = {key: options.pop(key) for key in TableOptions.model_fields if key in options}
    model = like if like is None or isinstance(like, Model) else saved_model.load(like)
    settings = model.settings if model else Settings()
    asked = later_options(model, reading) if model else TableOptions.checked(**reading)
    task = (source.options if isinstance(source, Table) else asked).task
    settings = settings.for_task(task).replace(**options)
    _check_task(options, settings)
    if settings.exact_count and not (settings.method == "bilevel" and settings.max_attributes):
        if "exact_count" in options:
            text = "An exact count needs the bilevel selector and a cap. Give both."
            raise OptionError(text, Option("method", "bilevel"), "max_attributes")
        settings = settings.replace(exact_count=False)
    if isinstance(source, Table):
        _check_already_read(source, model, reading)
    elif model:
        source = _read_like(model, source, reading, settings.require)
    else:
        source = load_table(source, asked, require=settings.require)
    return source, settings.replace(seed=source.options.seed)


def check_share(share: float | None) -> None:
    """Raise OptionError unless `share` is None or can say how near to the best a set must be."""
    is_number = isinstance(share, Real) and not isinstance(share, bool)
    if share is not None and not (is_number and 0 <= share < 1):
        raise OptionError(
            f"{share!r} is not a share of the best set's gain. Give a number from 0 to below 1, "
            "such as 0.01 for 1%.",
            "near_best",
        )
