"""churnsift compare"""

import inspect
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from churnsift.cli.fit import check_output
from churnsift.cli.options import File, Json, expands, setting_values, table_values
from churnsift.cli.output import print_json, print_line, print_notices, print_table
from churnsift.cli.request import Request
from churnsift.core.base.errors import InputError
from churnsift.core.comparison.bootstrap import Measure
from churnsift.core.data.options import TableOptions
from churnsift.core.settings import Settings

if TYPE_CHECKING:
    from churnsift.core.comparison.run import Comparison

OWN = ("method", "time_limit")  # here they mean something else


def shared_values(**values: Any) -> dict[str, Any]:
    return setting_values(**values)


shared_values.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
    [p for name, p in inspect.signature(setting_values).parameters.items() if name not in OWN]
)


@expands(table=table_values, settings=shared_values)
def compare(
    file: File,
    table: dict[str, Any],
    settings: dict[str, Any],
    method: Annotated[list[str] | None, typer.Option(help="Only this one; repeatable.")] = None,
    time_limit: Annotated[
        float | None, typer.Option(help="Seconds for each method, for all counts. Default 10.")
    ] = None,
    show: Annotated[
        Measure | None, typer.Option(help="The test score to print. Default: --metric.")
    ] = None,
    as_json: Json = False,
    out: Annotated[Path | None, typer.Option(help="Save the tables as .csv or .xlsx.")] = None,
) -> None:
    """Score every method on test rows, at each count of attributes (default: up to 10)."""
    if out is not None:
        check_output(out, file)
        if out.suffix.lower() not in (".csv", ".xlsx"):
            raise InputError(f"Cannot write '{out}'. Give --out a name that ends in .csv or .xlsx.")
    options = TableOptions.checked(**table)
    request = Request(file, options, Settings.checked(**settings, seed=options.seed))
    loaded = request.table()
    from churnsift.core.comparison import run as workflow
    from churnsift.core.comparison.methods.registry import METHODS
    from churnsift.core.report import comparison as tables

    seconds = workflow.SECONDS if time_limit is None else time_limit
    with request.running() as run:
        result = workflow.compare(
            loaded, request.settings, method or list(METHODS), run.control, seconds
        )
    notices = [*tables.problems(result), *result.notices]
    measure, count = show or result.measure, result.count or result.counts[0]
    if as_json:
        print_json(tables.records(result))
        sys.stderr.writelines(f"{notice}\n" for notice in notices)
    else:
        _print(result, measure, count)
        print_notices([*notices, *loaded.notices])
    if out is not None:
        _save(result, measure, count, out)


def _print(result: "Comparison", measure: Measure, count: int) -> None:
    from churnsift.core.report import comparison as tables

    print_line(tables.headline(result, measure, count), bold=True)
    print_line(tables.context(result, measure))
    marked = tables.marked_table(result, measure)
    print_table(list(marked.columns), marked.itertuples(index=False))
    print_line("* highest for its count   = not clearly below it   blank: count not reached")
    votes = tables.agreement(result, count)
    methods = f"Methods that use it at {count}, of {len(result.at(count))}"
    print_table(("Attribute", methods), votes[["Attribute", "Methods"]].itertuples(index=False))
    times = tables.run_times(result)
    print_table(list(times.columns), times.itertuples(index=False))


def _save(result: "Comparison", measure: Measure, count: int, out: Path) -> None:
    from churnsift.core.export.spreadsheets import to_csv, to_excel
    from churnsift.core.report import comparison as tables

    is_csv = out.suffix.lower() == ".csv"
    content = (
        to_csv(tables.results(result))
        if is_csv
        else to_excel(tables.sheets(result, measure, count))
    )
    try:
        out.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write '{out}': {error.strerror}. Give another --out.") from None
    typer.echo(f"Saved the tables to {out}", err=True)
