"""churnsift report"""

from pathlib import Path
from typing import Annotated, Any

import typer

from churnsift.cli.options import File, RefitAll, expands, search_values, study_values
from churnsift.cli.output import print_line
from churnsift.cli.running import progress_bar, run_study
from churnsift.cli.score import BaseRate, campaign_values
from churnsift.core.base.files import check_output, write_atomically
from churnsift.core.data.options import READING_OPTIONS
from churnsift.core.model.campaign import Economics, Plan
from churnsift.core.model.final import check_base_rate
from churnsift.core.model.scoring import score_file, score_table
from churnsift.core.workflow.inputs import read_inputs


@expands(options=study_values, how=search_values, economics=campaign_values)
def report(
    file: File,
    options: dict[str, Any],
    how: dict[str, Any],
    economics: Economics | None,
    out: Annotated[Path, typer.Option(help="The HTML file to write.", show_default=False)],
    base_rate: BaseRate = None,
    refit_all: RefitAll = False,
) -> None:
    """Select attributes as fit does, and write a report that opens offline."""
    check_output(out, file, how["checkpoint"])
    check_base_rate(base_rate)
    with progress_bar("Reading the table") as control:
        table, settings = read_inputs(file, **options)
        economics = economics and economics.on(table.frame)
        from churnsift.core.export.html import to_html
        from churnsift.core.report.final_model import headline
        from churnsift.core.workflow.final_model import fit_final_model

        result = run_study(table, settings, how, control, path=True)
    with progress_bar("Refitting the model") as control:
        model = fit_final_model(result, base_rate, control, refit_all)
        control.report("Writing the report")
        plan = None
        if economics and table.dated_by:  # the newest rows have no label, so the table lacks them
            reading = table.options.model_dump(include=set(READING_OPTIONS), exclude_defaults=True)
            plan = Plan(score_file(model, file, economics.value_column, **reading), economics)
        elif economics:
            plan = Plan(score_table(model, table), economics)
        write_atomically(out, to_html(model, result, plan).encode())
    print_line(headline(model), bold=True)
    typer.echo(f"Wrote the report to {out}", err=True)
