"""Options that several commands share.

A command decorated with `@expands(options=study_values)` takes all the options of that function or
NamedTuple, and is handed its result. An option that is not given is `None`, so that `--like` can
supply it.
"""

import functools
import inspect
from collections.abc import Callable
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from churnsift.core.base.errors import OptionError
from churnsift.core.base.notices import Option, as_flag
from churnsift.core.base.options import Options, plain_type
from churnsift.core.schema.options import READING_OPTIONS, TableOptions
from churnsift.core.settings import LEADER_TUNING, TUNING, Settings

Command = Callable[..., Any]
option = functools.partial(typer.Option, show_default=False)
TABLE = "A CSV, Excel or Parquet table, or a database's URL."
File = Annotated[str, typer.Argument(help=TABLE, show_default=False)]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
PANELS = {
    "Reading": READING_OPTIONS,
    "Columns and split": tuple(TableOptions.model_fields),
    "Your rules": ("require", "forbid", "costs", "budget", "monotone"),
    "Search": ("metric", "rule", "price", "folds", "time_limit"),
}


def expands(**builders: Command) -> Callable[[Command], Command]:
    """Replace each named parameter by the options of the function that builds it."""

    def decorate(command: Command) -> Command:
        options = {
            name: inspect.signature(builder).parameters for name, builder in builders.items()
        }

        @functools.wraps(command)
        def wrapper(**values: Any) -> Any:
            for name, builder in builders.items():
                values[name] = builder(**{key: values.pop(key) for key in options[name]})
            return command(**values)

        parameters = [
            part.replace(kind=part.KEYWORD_ONLY)
            for name, parameter in inspect.signature(command).parameters.items()
            for part in (options[name].values() if name in options else [parameter])
        ]
        wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {part.name: part.annotation for part in parameters}
        return wrapper

    return decorate


def share(text: str) -> float:
    """Parse a share that is typed as 0.1 or as 10%."""
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise typer.BadParameter(f"'{text}' is not a share. Give one such as 0.1 or 10%.") from None


share_option = functools.partial(option, parser=share, metavar="SHARE")


def pairs(texts: list[str], name: str) -> dict[str, str]:
    """Parse the NAME=VALUE texts of the option `name`."""
    if bad := next((text for text in texts if "=" not in text.strip("=")), None):
        raise OptionError(f"'{bad}' is not of the form NAME=VALUE.", name)
    return {key: value.strip() for key, _, value in (text.rpartition("=") for text in texts)}


def flags_of(options: type[Options], *without: str, panel: str = "") -> Command:
    """Make a builder for `expands`, with a flag for each field of `options` but those in `without`.

    The builder returns a dict of the flags that were given. `panel` is their heading in the help.
    """
    fields = {name: field for name, field in options.model_fields.items() if name not in without}
    kinds = {name: plain_type(field.annotation) for name, field in fields.items()}

    def given(**values: Any) -> dict[str, Any]:
        return {
            name: pairs(value, name) if kinds[name] is dict else value
            for name, value in values.items()
            if value is not None
        }

    parameters = []
    for name, field in fields.items():
        many = {list: "TEXT", dict: "NAME=VALUE"}.get(kinds[name])
        default = f" Default {field.default}." if field.default else ""
        if default and options is Settings and name in (*TUNING, *LEADER_TUNING):
            default = f" As published, {field.default}."
        flag = option(
            as_flag(Option(name)),
            help=f"{field.description}{' Repeatable.' if many else default}",
            metavar=many,
            rich_help_panel=panel
            or next((k for k, names in PANELS.items() if name in names), "Model"),
        )
        kind = Annotated[(list[str] if many else kinds[name]) | None, flag]  # type: ignore[valid-type]
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind))
    given.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return given


_search = functools.partial(option, rich_help_panel="Search")


@expands(table=flags_of(TableOptions), settings=flags_of(Settings, "seed", "task"))
def study_values(
    table: dict[str, Any],
    settings: dict[str, Any],
    like: Annotated[Path | None, _search(help="Start from a saved model's options.")] = None,
) -> dict[str, Any]:
    """The options that say how to read the table and what to fit."""
    return {**table, **settings, "like": like}


class SearchOptions(NamedTuple):
    """The options that say how to run the search."""

    auto: Annotated[
        bool, _search("--auto", help="Choose the model even if it is tuned, as by --like.")
    ] = False
    jobs: Annotated[int | None, _search(help="Threads. Default: all cores.")] = None
    scheduler: Annotated[str | None, _search(help="The address of a Dask scheduler.")] = None
    checkpoint: Annotated[Path | None, _search(help="Save and continue the search here.")] = None


_records = functools.partial(option, rich_help_panel="Records")


class RecordOptions(NamedTuple):
    """The options that name dated records."""

    customers: Annotated[
        list[str] | None, _records(help="Facts, a row a customer or subscription. Repeatable.")
    ] = None
    snapshots: Annotated[
        list[str] | None, _records(help="A row a customer and date. Repeatable.")
    ] = None
    events: Annotated[list[str] | None, _records(help="A log, a row an event. Repeatable.")] = None
    query: Annotated[
        list[str] | None, _records(help="A SELECT or a table, for each database URL in turn.")
    ] = None

    @property
    def files(self) -> list[str]:
        """All the files and database URLs that were named."""
        return [*(self.customers or ()), *(self.snapshots or ()), *(self.events or ())]


RefitAll = Annotated[
    bool,
    typer.Option("--refit-all", help="Once the test score is recorded, fit the test rows too."),
]
