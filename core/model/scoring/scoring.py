"""Reading a file the way that a saved model's table was read, and scoring it."""

from dataclasses import replace
from typing import Any, TypeVar

import pandas as pd

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.base.errors import InputError, OptionError, Question, TableError
from churnsift.core.base.wording import listed
from churnsift.core.io.charset import WESTERN
from churnsift.core.io.grid import Grid
from churnsift.core.io.source import Source
from churnsift.core.model.base import Model
from churnsift.core.model.classifier import Classifier
from churnsift.core.model.scoring.customer_scores import CustomerScores
from churnsift.core.model.scoring.mismatch import check_attributes
from churnsift.core.model.scoring.moved_months import check_months
from churnsift.core.model.scoring.predictions import Predictions
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.records.builder import Purpose
from churnsift.core.records.sources import Sources, build_from
from churnsift.core.schema.names import matching
from churnsift.core.schema.options import Kind, TableOptions, TreatmentOptions
from churnsift.core.table.file_columns import FileColumns
from churnsift.core.table.load import TrainedColumns, open_to_score, read_model_columns
from churnsift.core.table.values.lists import items_of, with_items

# What values mean carries over to a new file. How the training file was laid out may not.
MEANING_OPTIONS = {"missing", "not_missing", "keep_case", "keep_rows", "decimal", "date_order"}
LAYOUT_OPTIONS = {"sheet", "separator", "encoding", "header_row"}
Rows = TypeVar("Rows", bound=Predictions)
RecordSources = tuple[
    Sources | None, Sources | None, Sources | None
]  # customers, snapshots, events


def _wanted(model: Model, extra: str | None) -> tuple[TrainedColumns, dict[str, Kind]]:
    """The columns that a file must have, and those that it may."""
    trained, origin = model.formula.trained, model.origin
    optional: dict[str, Kind] = {}
    if model.label_kind:
        optional[origin.target.column] = model.label_kind
    if origin.identifier:
        optional[origin.identifier] = "text"
    if origin.dated_by:
        optional[origin.dated_by] = "date"
    for name in filter(None, (model.table_options.weight, extra)):
        if not matching(name, [*trained.kinds, *optional]):
            optional[name] = "number"
    return replace(trained, notations={**origin.notations, **trained.notations}), optional


def _weights(model: Model, frame: pd.DataFrame) -> Floats | None:
    """The rows' weights, if the file has usable ones in the model's weight column. A file of all
    customers has no such column, or leaves it blank."""
    name = model.table_options.weight
    if not name or not (matches := matching(name, list(frame.columns))):
        return None
    weights = frame[matches[0]].to_numpy()
    return weights if (weights >= 0).all() and weights.any() else None


def _outcomes(
    model: Model, frame: pd.DataFrame, weights: Floats | None, options: TableOptions
) -> tuple[tuple[Flags, Flags] | None, Question | None]:
    """A file's `CustomerScores.outcomes`, or else the question that its label raises.

    That question is asked only by what needs to know who has left.
    """
    labels = frame.get(model.origin.target.column)
    if labels is None or labels.isna().all():
        return None, None
    try:
        left, known = model.origin.target.outcomes(labels, options.as_of, options.positives)
    except Question as question:
        return None, question.with_traceback(None)
    return (left, known if weights is None else known & (weights > 0)), None


def score_grid(
    kind: type[Rows],
    model: Model,
    grid: Grid,
    options: TableOptions,
    value_column: str | None = None,
    is_model_table: bool = False,
) -> Rows:
    """Type a file's cells as the model's table had them, and score them as this `kind` of rows.

    A file whose attributes are unlike in training is refused, unless it is the model's own table.
    """
    check_months(model.columns, model.attributes, grid.names)
    grid = with_items(grid, items_of(model.notations))
    sheet = read_model_columns(grid, *_wanted(model, value_column), options)
    if value_column and not matching(value_column, list(sheet.frame.columns)):
        raise TableError(
            f"The file has no column '{value_column}' for the customer value. Add it, or give one "
            "value for all customers.",
            "value_column",
        )
    weights, file = _weights(model, sheet.frame), FileColumns(grid, options.replace(kinds={}))
    scored = kind(model, sheet.frame, sheet.notices, weights, file)
    if isinstance(scored, CustomerScores):
        outcomes, question = _outcomes(model, sheet.frame, weights, options)
        scored = replace(scored, outcomes=outcomes, label_question=question)
    if not is_model_table:
        check_attributes(model, scored.newest.frame, sheet.notations, options.keep)
    return scored


def _score_source(
    kind: type[Rows],
    model: Model,
    source: Source,
    value_column: str | None,
    reading: dict[str, Any],
) -> Rows:
    """Open a file, and score all its rows.

    Options about what values mean are inherited from the model's table, unless `reading` overrides
    them. Those about layout, such as the separator, are tried only if reading fails without them.
    """
    as_fitted, (trained, optional) = model.table_options, _wanted(model, value_column)
    as_fitted = as_fitted.replace(encoding=as_fitted.encoding or model.origin.encoding)
    given = {name: value for name, value in reading.items() if value is not None}

    def read(fields: set[str]) -> Rows:
        options = TableOptions.checked(**as_fitted.model_dump(include=fields) | given)
        lists = (item.column for item in items_of(trained.notations).values())
        grid = open_to_score(source, [*trained.kinds, *optional, *lists], options)
        return score_grid(kind, model, grid, options, value_column)

    try:
        scored = read(MEANING_OPTIONS)
        if as_fitted.encoding and any(notice.code == "encoding" for notice in scored.read_notices):
            scored = read(MEANING_OPTIONS | {"encoding"})
    except InputError as error:
        layout = as_fitted.model_dump(include=LAYOUT_OPTIONS, exclude_none=True)
        asked = error.option if isinstance(error, Question) else None
        # The model's sheet is last month's, and its Western text says nothing of other letters.
        if (
            not layout
            or asked == "sheet"
            or (asked == "encoding" and as_fitted.encoding == WESTERN)
        ):
            raise
        try:
            scored = read(MEANING_OPTIONS | LAYOUT_OPTIONS)
        except InputError as second:
            raise (second if asked == "encoding" and as_fitted.encoding else error) from None
    return scored


def _up_to_date(scored: Rows, all_dates: bool) -> Rows:
    """For a model that looks ahead, only the newest date's rows, unless `all_dates`."""
    return scored.newest if scored.model.looks_ahead and not all_dates else scored


def score_file(
    model: Classifier,
    source: Source,
    value_column: str | None = None,
    all_dates: bool = False,
    **reading: Any,
) -> RiskScores:
    """Read a file and score its customers. For a model that looks ahead, only the newest date's
    rows are kept, unless `all_dates`. `value_column` is read too, and `reading` overrides the
    model's table options, and may hold `TreatmentOptions`."""
    treatment = TreatmentOptions.among(reading)
    reading = {name: value for name, value in reading.items() if name not in dict(treatment)}
    scored = _score_source(RiskScores, model, source, value_column, reading)
    if treatment.keywords:  # a copy loses what has been computed so far
        scored = replace(scored, treatment=treatment)
    return _up_to_date(scored, all_dates)


def score_table_or_records(
    kind: type[Rows],
    model: Model,
    source: Source | None,
    reading: dict[str, Any],
    records: RecordSources = (None, None, None),
    value_column: str | None = None,
    all_dates: bool = False,
) -> Rows:
    """Score either a table or the one that the model's recipe builds from `records`, as this `kind`
    of rows. The other parameters are as for `score_file`."""
    if (source is None) == all(files is None for files in records):
        raise OptionError(
            "Give either a table to score or, for a model of a built table, new records.",
            *("customers", "snapshots", "events"),
        )
    if source is not None:
        return _up_to_date(_score_source(kind, model, source, value_column, reading), all_dates)
    purpose: Purpose = "both" if all_dates else "score"
    built = build_from(*records, reading, model.recipe, purpose)
    gaps = [notice.text for notice in built.notices if notice.code == "absent-columns"]
    if gaps and (lost := [name for name in model.formula.sources if name not in built.frame]):
        raise TableError(f"{' '.join(gaps)} The model needs {listed(lost)}. Add that column.")
    scored = _up_to_date(_score_source(kind, model, built.frame, value_column, {}), all_dates)
    return replace(scored, read_notices=(*scored.read_notices, *built.notices))
