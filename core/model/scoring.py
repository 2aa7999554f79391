"""Reading a file as a saved model learnt to, and scoring it."""

from dataclasses import replace
from typing import Any

import pandas as pd

from churnsift.core.base.arrays import Floats
from churnsift.core.base.errors import InputError, OptionError, TableError
from churnsift.core.base.wording import listed
from churnsift.core.data.file_columns import FileColumns
from churnsift.core.data.load import Learnt, columns_of, open_to_score
from churnsift.core.data.names import matching
from churnsift.core.data.options import Kind, TableOptions
from churnsift.core.data.reading.grid import Grid
from churnsift.core.data.reading.source import Source
from churnsift.core.history.builder import Purpose
from churnsift.core.history.sources import Logs, build_from
from churnsift.core.model.final import FinalModel
from churnsift.core.model.scored import Scored

# What values mean carries over to a new file. How the training file was laid out may not.
_MEANING = {"missing", "not_missing", "keep_case", "keep_rows", "decimal", "date_order"}
_LAYOUT = {"sheet", "separator", "encoding", "header_row"}


def _wanted(model: FinalModel, extra: str | None) -> tuple[Learnt, dict[str, Kind]]:
    """The columns that a file must have, and those that it may."""
    learnt, origin = model.formula.learnt, model.origin
    optional: dict[str, Kind] = {
        origin.target.column: "date" if origin.target.dated else "category"
    }
    if origin.identifier:
        optional[origin.identifier] = "text"
    if origin.dated_by:
        optional[origin.dated_by] = "date"
    for name in filter(None, (model.table_options.weight, extra)):
        if not matching(name, [*learnt.kinds, *optional]):
            optional[name] = "number"
    return replace(learnt, notations={**origin.notations, **learnt.notations}), optional


def _weights(model: FinalModel, frame: pd.DataFrame) -> Floats | None:
    """A file of all customers has no such column, or leaves it blank."""
    found = matching(model.table_options.weight or "", list(frame.columns))
    weights = frame[found[0]].to_numpy() if model.table_options.weight and found else None
    return weights if weights is not None and (weights >= 0).all() and weights.any() else None


def score_grid(
    model: FinalModel, grid: Grid, options: TableOptions, value_column: str | None
) -> Scored:
    sheet = columns_of(grid, *_wanted(model, value_column), options)
    if value_column and not matching(value_column, list(sheet.frame.columns)):
        raise TableError(
            f"The file has no column '{value_column}' for the customer value. Add it, or give one "
            "value for all customers.",
            "value_column",
        )
    labels = sheet.frame.get(model.origin.target.column)
    known = labels is not None and labels.notna().any()
    outcomes = model.origin.target.outcomes(labels, options.as_of) if known else None
    if (weights := _weights(model, sheet.frame)) is not None and outcomes:
        outcomes = outcomes[0], outcomes[1] & (weights > 0)
    file = FileColumns(grid, options.replace(kinds={}))
    return Scored(model, sheet.frame, outcomes, sheet.notices, weights, file)


def score_file(
    model: FinalModel,
    source: Source,
    value_column: str | None = None,
    all_dates: bool = False,
    **reading: Any,
) -> Scored:
    """Read the model's columns, and `value_column` too. `reading` overrides table options."""
    own, (learnt, optional) = model.table_options, _wanted(model, value_column)
    own = own.replace(encoding=own.encoding or model.origin.encoding)
    given = {name: value for name, value in reading.items() if value is not None}

    def read(fields: set[str]) -> Scored:
        options = TableOptions.checked(**own.model_dump(include=fields) | given)
        grid = open_to_score(source, [*learnt.kinds, *optional], options)
        return score_grid(model, grid, options, value_column)

    try:
        scored = read(_MEANING)
        if own.encoding and any(notice.code == "encoding" for notice in scored.read_notices):
            scored = read(_MEANING | {"encoding"})
    except InputError as error:
        if not own.model_dump(include=_LAYOUT, exclude_none=True):
            raise
        try:
            scored = read(_MEANING | _LAYOUT)
        except InputError:
            raise error from None
    return scored if all_dates else scored.newest


def score_either(
    model: FinalModel,
    source: Source | None,
    records: tuple[Source | None, Source | None, Logs | None],
    value_column: str | None,
    all_dates: bool,
    options: dict[str, Any],
) -> Scored:
    """A table, or else the customers, snapshots and events that the model's recipe makes one of."""
    if (source is None) == all(own is None for own in records):
        raise OptionError(
            "Give either a table to score or, for a model of a built table, new records.",
            *("customers", "snapshots", "events"),
        )
    if source is not None:
        return score_file(model, source, value_column, all_dates, **options)
    purpose: Purpose = "both" if all_dates else "score"
    built = build_from(*records, options, model.recipe, purpose)
    gaps = [notice.text for notice in built.notices if notice.code == "absent-columns"]
    if gaps and (lost := [name for name in model.formula.inputs if name not in built.frame]):
        raise TableError(f"{' '.join(gaps)} The model needs {listed(lost)}. Add that column.")
    scored = score_file(model, built.frame, value_column, all_dates)
    return replace(scored, read_notices=(*scored.read_notices, *built.notices))
