"""The command `churnsift compare`, which scores every method on one split."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from churnsift.cli.options import File, Json, expands, flags_of
from churnsift.cli.output import print_frame, print_json, print_line, print_notices
from churnsift.cli.running import progress_bar, saving, searching
from churnsift.core.base.errors import OptionError
from churnsift.core.base.files import check_output, write_atomically
from churnsift.core.base.notices import as_flag, worded
from churnsift.core.metrics.base import MEASURES, Measure
from churnsift.core.report.export.spreadsheets import to_csv, to_excel
from churnsift.core.schema.options import TableOptions
from churnsift.core.settings import Settings
from churnsift.core.study.inputs import read_inputs

Shown = Literal[Measure, "balanced_accuracy"]  # as the JSON spells it


# Here `--method` and `--time-limit` mean something else.
@expands(
    table=flags_of(TableOptions),
    settings=flags_of(Settings, "seed", "task", "method", "time_limit"),
)
def compare(
    file: File,
    table: dict[str, Any],
    settings: dict[str, Any],
    method: Annotated[list[str] | None, typer.Option(help="Only this one; repeatable.")] = None,
    time_limit: Annotated[
        float | None, typer.Option(help="Seconds for each method, for all counts. Default 10.")
    ] = None,
    show: Annotated[
        Shown | None, typer.Option(help="The test score to print. Default: --metric.")
    ] = None,
    as_json: Json = False,
    out: Annotated[Path | None, typer.Option(help="Save the tables as .csv or .xlsx.")] = None,
) -> None:
    """Score every method on test rows, at each count of attributes (default: up to 10)."""
    if out is not None:
        check_output(out, file)
        if out.suffix.lower() not in (".csv", ".xlsx"):
            raise OptionError(
                f"Cannot write '{out}'. Give --out a name that ends in .csv or .xlsx."
            )
    with progress_bar("Reading the table") as control:
        loaded, asked = read_inputs(file, **table, **settings)
        measure: Measure = (
            "balanced-accuracy" if show == "balanced_accuracy" else show or asked.metric
        )
        if measure not in (known := asked.target_type.measures):
            raise OptionError(
                f"This label has no {MEASURES[measure]}. Choose from {', '.join(known)}.", "show"
            )
        with searching(control):
            from churnsift.core.comparison import run as workflow
            from churnsift.core.report.text import comparison as tables

            seconds = workflow.SECONDS if time_limit is None else time_limit
            result = workflow.compare(loaded, asked, method, control, seconds)
    notices = [*tables.problems(result), *result.notices]
    count = result.count or result.counts[0]
    try:
        if out is not None:  # first, since a reader such as `head` can end the printing
            with saving(control, out):
                if out.suffix.lower() == ".csv":
                    content = to_csv(tables.results(result))
                else:
                    used = asked.replace(time_limit=seconds)
                    content = to_excel(tables.sheets(result, measure, count, loaded, used))
                write_atomically(out, content)
    finally:
        if as_json:
            print_json(tables.records(result))
            sys.stderr.writelines(f"{notice}\n" for notice in worded(notices, as_flag))
        else:
            print_line(tables.headline(result, measure, count), bold=True)
            print_line(tables.context(result, measure))
            print_frame(tables.marked_table(result, measure))
            print_line("* best for its count   = not clearly worse   blank: count not reached")
            votes = tables.agreement(result, count)[["Attribute", "Methods"]]
            title = f"Methods that use it at {count}, of {len(result.at(count))}"
            print_frame(votes.rename(columns={"Methods": title}))
            print_frame(tables.run_times(result))
            print_notices([*notices, *loaded.typed_notices])
    if out is not None:
        typer.echo(f"Saved the tables to {out}", err=True)
