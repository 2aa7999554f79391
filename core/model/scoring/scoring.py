"""Reading a file as a saved model learnt to, and scoring it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import pandas as pd

from churnsift.core.base.arrays import Floats
from churnsift.core.base.errors import InputError, OptionError, Question, TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import listed
from churnsift.core.io.charset import WESTERN
from churnsift.core.io.grid import Grid
from churnsift.core.io.source import Source
from churnsift.core.model.final import AmountModel, FinalModel, Model
from churnsift.core.model.scoring.applied import Applied
from churnsift.core.model.scoring.mismatch import check_attributes
from churnsift.core.model.scoring.moved_months import check_months
from churnsift.core.model.scoring.predicted import Predicted
from churnsift.core.model.scoring.scored import Scored
from churnsift.core.records.builder import Purpose
from churnsift.core.records.sources import Sources, build_from
from churnsift.core.schema.names import matching
from churnsift.core.schema.options import Kind, TableOptions
from churnsift.core.table.file_columns import FileColumns
from churnsift.core.table.load import Learnt, columns_of, open_to_score
from churnsift.core.table.values.lists import items_of, with_items

# What values mean carries over to a new file. How the training file was laid out may not.
_MEANING = {"missing", "not_missing", "keep_case", "keep_rows", "decimal", "date_order"}
_LAYOUT = {"sheet", "separator", "encoding", "header_row"}
Rows = TypeVar("Rows", bound=Applied)
Records = tuple[Sources | None, Sources | None, Sources | None]  # customers, snapshots, events


def _wanted(model: Model, extra: str | None) -> tuple[Learnt, dict[str, Kind]]:
    """The columns that a file must have, and those that it may."""
    learnt, origin = model.formula.learnt, model.origin
    optional: dict[str, Kind] = {}
    if origin.target.positive:
        optional[origin.target.column] = "date" if origin.target.dated else "category"
    if origin.identifier:
        optional[origin.identifier] = "text"
    if origin.dated_by:
        optional[origin.dated_by] = "date"
    for name in filter(None, (model.table_options.weight, extra)):
        if not matching(name, [*learnt.kinds, *optional]):
            optional[name] = "number"
    return replace(learnt, notations={**origin.notations, **learnt.notations}), optional


def _as_in_training(model: Model, grid: Grid) -> Grid:
    """With the columns that the model's table made of lists. Its months must be the same."""
    check_months(model.columns, model.attributes, grid.names)
    others = model.baseline.columns if isinstance(model, FinalModel) and model.baseline else ()
    notations = {own.bins.name: own.bins.notation for own in others}
    return with_items(grid, items_of({**notations, **model.formula.learnt.notations}))


def _weights(model: Model, frame: pd.DataFrame) -> Floats | None:
    """A file of all customers has no such column, or leaves it blank."""
    found = matching(model.table_options.weight or "", list(frame.columns))
    weights = frame[found[0]].to_numpy() if model.table_options.weight and found else None
    return weights if weights is not None and (weights >= 0).all() and weights.any() else None


def score_grid(
    model: FinalModel,
    grid: Grid,
    options: TableOptions,
    value_column: str | None,
    is_own: bool = False,
) -> Scored:
    """The model's own table is taken as it is. Any other must be like it."""
    grid = _as_in_training(model, grid)
    sheet = columns_of(grid, *_wanted(model, value_column), options)
    if value_column and not matching(value_column, list(sheet.frame.columns)):
        raise TableError(
            f"The file has no column '{value_column}' for the customer value. Add it, or give one "
            "value for all customers.",
            "value_column",
        )
    labels = sheet.frame.get(model.origin.target.column)
    outcomes, question = None, None
    try:
        if labels is not None and labels.notna().any():
            outcomes = model.origin.target.outcomes(labels, options.as_of, options.positives)
    except Question as error:  # it is asked only by what needs to know who has left
        question = error.with_traceback(None)
    if (weights := _weights(model, sheet.frame)) is not None and outcomes:
        outcomes = outcomes[0], outcomes[1] & (weights > 0)
    file = FileColumns(grid, options.replace(kinds={}))
    scored = Scored(model, sheet.frame, sheet.notices, weights, file, outcomes)
    if not is_own:
        check_attributes(model, scored.newest.frame, sheet.notations, options.keep)
    return replace(scored, label_question=question) if question else scored


def predict_grid(model: AmountModel, grid: Grid, options: TableOptions) -> Predicted:
    grid = _as_in_training(model, grid)
    sheet = columns_of(grid, *_wanted(model, None), options)
    file = FileColumns(grid, options.replace(kinds={}))
    predicted = Predicted(model, sheet.frame, sheet.notices, _weights(model, sheet.frame), file)
    check_attributes(model, predicted.newest.frame, sheet.notations, options.keep)
    return predicted


def _from_file(
    model: Model,
    source: Source,
    value_column: str | None,
    reading: dict[str, Any],
    apply: Callable[[Grid, TableOptions], Rows],
) -> Rows:
    own, (learnt, optional) = model.table_options, _wanted(model, value_column)
    own = own.replace(encoding=own.encoding or model.origin.encoding)
    given = {name: value for name, value in reading.items() if value is not None}

    def read(fields: set[str]) -> Rows:
        options = TableOptions.checked(**own.model_dump(include=fields) | given)
        lists = (item.column for item in items_of(learnt.notations).values())
        grid = open_to_score(source, [*learnt.kinds, *optional, *lists], options)
        return apply(grid, options)

    try:
        scored = read(_MEANING)
        if own.encoding and any(notice.code == "encoding" for notice in scored.read_notices):
            scored = read(_MEANING | {"encoding"})
    except InputError as error:
        layout = own.model_dump(include=_LAYOUT, exclude_none=True)
        asked = error.option if isinstance(error, Question) else None
        # The model's sheet is last month's, and its Western text says nothing of other letters.
        if not layout or asked == "sheet" or (asked == "encoding" and own.encoding == WESTERN):
            raise
        try:
            scored = read(_MEANING | _LAYOUT)
        except InputError as second:
            raise (second if asked == "encoding" and own.encoding else error) from None
    return scored


def score_file(
    model: FinalModel,
    source: Source,
    value_column: str | None = None,
    all_dates: bool = False,
    **reading: Any,
) -> Scored:
    """Read the model's columns, and `value_column` too. `reading` overrides table options."""
    apply = partial(score_grid, model, value_column=value_column)
    scored = _from_file(model, source, value_column, reading, apply)
    return scored if all_dates or not model.looks_ahead else scored.newest


def predict_file(
    model: AmountModel, source: Source, all_dates: bool = False, **reading: Any
) -> Predicted:
    predicted = _from_file(model, source, None, reading, partial(predict_grid, model))
    return predicted if all_dates or not model.looks_ahead else predicted.newest


def with_values(scored: Scored, model: AmountModel) -> Scored:
    """With a column of this model's predictions, under its `subject`, as the customers' value."""
    assert scored.file
    own = model.table_options.model_dump(include=_MEANING, exclude_defaults=True)
    given = scored.file.options.model_dump(exclude_defaults=True)
    start = f"For the customer value, {model.subject}:"
    try:
        predicted = predict_grid(model, scored.file.grid, TableOptions.checked(**own | given))
    except InputError as error:
        raise TableError(f"{start} {error.notice.text}", *error.notice.remedies) from None
    if model.subject in scored.model.attributes:
        raise TableError(f"{start} an attribute has that name. Use it as the value's column.")
    frame = scored.frame.assign(**{model.subject: predicted.ranges[0][scored.frame.index]})
    doubts = [n for n in predicted.notices if n.code == "doubtful-values"]
    texts = [*model.cautions, *(notice.text for notice in (*predicted.drifted, *doubts))]
    notices = (Notice("value-model", f"{start} {text}") for text in texts)
    return replace(scored, frame=frame, value_notices=tuple(notices))


def from_either(
    apply: Callable[..., Rows],
    model: Model,
    source: Source | None,
    records: Records,
    all_dates: bool,
    options: dict[str, Any],
) -> Rows:
    """`score_file` or `predict_file`, on a table or on the records that the model's recipe makes
    one of."""
    if (source is None) == all(own is None for own in records):
        raise OptionError(
            "Give either a table to score or, for a model of a built table, new records.",
            *("customers", "snapshots", "events"),
        )
    if source is not None:
        return apply(model, source, all_dates=all_dates, **options)
    purpose: Purpose = "both" if all_dates else "score"
    built = build_from(*records, options, model.recipe, purpose)
    gaps = [notice.text for notice in built.notices if notice.code == "absent-columns"]
    if gaps and (lost := [name for name in model.formula.sources if name not in built.frame]):
        raise TableError(f"{' '.join(gaps)} The model needs {listed(lost)}. Add that column.")
    scored = apply(model, built.frame, all_dates=all_dates)
    return replace(scored, read_notices=(*scored.read_notices, *built.notices))
