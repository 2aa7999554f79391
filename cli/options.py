"""Options that several commands share.

A command decorated with `@expands(request=study_request)` takes all of that function's options, and
is handed its result. An option that is not given is `None`, so that `--like` can supply it.
"""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from churnsift.cli.request import Request
from churnsift.core.base.errors import InputError
from churnsift.core.data.encoding import Scale, Shape
from churnsift.core.data.options import DateOrder, TableOptions
from churnsift.core.metrics import Metric, Rule
from churnsift.core.settings import ClassWeight, Method, Settings
from churnsift.core.svm.fit import Loss

Command = Callable[..., Any]
File = Annotated[Path, typer.Argument(help="A CSV, Excel or Parquet table.", show_default=False)]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]


def expands(**builders: Command) -> Callable[[Command], Command]:
    """Replace each named parameter by the options of the function that builds it."""

    def decorate(command: Command) -> Command:
        own = {name: inspect.signature(builder).parameters for name, builder in builders.items()}

        @functools.wraps(command)
        def wrapper(**values: Any) -> Any:
            for name, builder in builders.items():
                values[name] = builder(**{key: values.pop(key) for key in own[name]})
            return command(**values)

        parameters = [
            part.replace(kind=part.KEYWORD_ONLY)
            for name, parameter in inspect.signature(command).parameters.items()
            for part in (own[name].values() if name in own else [parameter])
        ]
        wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {part.name: part.annotation for part in parameters}
        return wrapper

    return decorate


def _option(panel: str, help_: str, *flags: str, metavar: str | None = None) -> Any:
    return typer.Option(
        *flags, help=help_, rich_help_panel=panel, show_default=False, metavar=metavar
    )


_reading = functools.partial(_option, "Reading")
_roles = functools.partial(_option, "Columns and split")
_model = functools.partial(_option, "Model")
_rules = functools.partial(_option, "Your rules")
_search = functools.partial(_option, "Search")


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None and value is not False}


def _pairs(texts: list[str], flag: str, example: str) -> dict[str, str]:
    if bad := next((text for text in texts if "=" not in text.strip("=")), None):
        raise InputError(f"{flag} needs NAME=VALUE, as in {flag} {example}; '{bad}' is not that.")
    return {name: value.strip() for name, _, value in (text.rpartition("=") for text in texts)}


def reading_values(
    sheet: Annotated[str | None, _reading("The sheet, or the file in a zip archive.")] = None,
    separator: Annotated[str | None, _reading("What stands between cells.")] = None,
    encoding: Annotated[str | None, _reading("Such as utf-8 or cp1252.")] = None,
    header_row: Annotated[int | None, _reading("The row of names, from 1; 0 for none.")] = None,
    kind: Annotated[list[str] | None, _reading("NAME=number, category, date or text.")] = None,
    date_order: Annotated[DateOrder | None, _reading("How to read 01/02/2024.")] = None,
    decimal: Annotated[str | None, _reading("The decimal mark: . or ,")] = None,
    missing: Annotated[list[str] | None, _reading("Another spelling of a blank.")] = None,
    not_missing: Annotated[list[str] | None, _reading("A spelling that is a real value.")] = None,
    keep_rows: Annotated[bool, _reading("Keep rows that look like totals.", "--keep-rows")] = False,
    keep_case: Annotated[bool, _reading("Keep 'Yes' and 'yes' apart.", "--keep-case")] = False,
) -> dict[str, Any]:
    values = _given(locals())
    if values.pop("kind", None):
        values["kinds"] = _pairs(kind or [], "--kind", "zip=category")
    return values


@expands(reading=reading_values)
def table_values(
    reading: dict[str, Any],
    target: Annotated[str | None, _roles("The label column. Guessed if not given.")] = None,
    positive: Annotated[str | None, _roles("The label's value that means churned.")] = None,
    identifier: Annotated[str | None, _roles("The column that names customers.")] = None,
    keep: Annotated[list[str] | None, _roles("Use a column that was left out.")] = None,
    drop: Annotated[list[str] | None, _roles("Leave a column out.")] = None,
    split_column: Annotated[str | None, _roles("Holds train, validation and test.")] = None,
    split_date: Annotated[str | None, _roles("Train on the oldest rows by this date.")] = None,
    split_group: Annotated[str | None, _roles("Keep rows with one value together.")] = None,
    validation_share: Annotated[float | None, _roles("Of the rows. Default 0.2.")] = None,
    test_share: Annotated[float | None, _roles("Of the rows. Default 0.2.")] = None,
    seed: Annotated[int | None, _roles("Of the split and the folds. Default 0.")] = None,
) -> dict[str, Any]:
    values = _given(locals())
    del values["reading"]
    return reading | values


def setting_values(
    method: Annotated[Method | None, _model("Default lp-svm.")] = None,
    c1: Annotated[float | None, _model("The price of errors. Default 20 / training rows.")] = None,
    c2: Annotated[float | None, _model("The price of an attribute.")] = None,
    max_attributes: Annotated[int | None, _model("Choose at most this many.")] = None,
    class_weight: Annotated[ClassWeight | None, _model("Default balanced.")] = None,
    scale: Annotated[Scale | None, _model("Default standard.")] = None,
    loss: Annotated[Loss | None, _model("Default hinge.")] = None,
    shape: Annotated[Shape | None, _model("Default linear.")] = None,
    max_levels: Annotated[int | None, _model("Of a category; 0 pools none. Default 60.")] = None,
    require: Annotated[list[str] | None, _rules("An attribute that must be in.")] = None,
    forbid: Annotated[list[str] | None, _rules("One that must not; shows what that costs.")] = None,
    cost: Annotated[list[str] | None, _rules("NAME=X. Default 1 for every attribute.")] = None,
    budget: Annotated[float | None, _rules("The most that the attributes may cost.")] = None,
    metric: Annotated[Metric | None, _search("The aim. Default balanced-accuracy.")] = None,
    rule: Annotated[Rule | None, _search("When a row counts as right. Default sign.")] = None,
    folds: Annotated[int | None, _search("Bilevel: maximise the mean over folds.")] = None,
    time_limit: Annotated[float | None, _search("Seconds of search. Default 60.")] = None,
) -> dict[str, Any]:
    values = _given(locals())
    if values.pop("cost", None):
        values["costs"] = _pairs(cost or [], "--cost", "tenure=2.5")
    return values


@expands(table=table_values, settings=setting_values)
def study_request(
    file: File,
    table: dict[str, Any],
    settings: dict[str, Any],
    auto: Annotated[bool, _model("Choose loss, shape, C1 and count by folds.", "--auto")] = False,
    like: Annotated[Path | None, _model("Start from a saved model's settings.")] = None,
    jobs: Annotated[int | None, _search("Threads. Default: all cores.")] = None,
    scheduler: Annotated[str | None, _search("The address of a Dask scheduler.")] = None,
    checkpoint: Annotated[Path | None, _search("Save the search here, and continue it.")] = None,
) -> Request:
    options, base = TableOptions(), Settings()
    if like is not None:
        from churnsift.core.model.saved import SavedModel

        model = SavedModel.load(like)
        options, base = model.table_options, model.settings
    options = options.replace(**table)
    chosen = base.replace(**settings, seed=options.seed)
    return Request(file, options, chosen, auto, jobs, scheduler, checkpoint)
