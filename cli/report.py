"""churnsift report"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from churnsift.cli.fit import check_output
from churnsift.cli.options import expands, study_request
from churnsift.cli.output import print_line
from churnsift.cli.request import Request
from churnsift.cli.score import BaseRate, campaign_values
from churnsift.core.base.files import write_atomically

if TYPE_CHECKING:
    from churnsift.core.model.campaign import Economics


@expands(request=study_request, economics=campaign_values)
def report(
    request: Request,
    economics: "Economics | None",
    out: Annotated[Path, typer.Option(help="The HTML file to write.", show_default=False)],
    base_rate: BaseRate = None,
) -> None:
    """Select attributes as fit does, and write a report that opens offline."""
    from churnsift.core.model.saved import check_base_rate

    check_output(out, request.file)
    check_base_rate(base_rate)
    table = request.table()
    if economics:
        economics = economics.on(table.frame)

    from churnsift.core.export.html import to_html
    from churnsift.core.model.campaign import Plan
    from churnsift.core.model.scoring import score_table
    from churnsift.core.report.final_model import headline
    from churnsift.core.workflow.final_model import fit_final_model
    from churnsift.core.workflow.study import run_study

    with request.running(whole_path=True) as run:
        result = run_study(table, request.settings, run, request.auto)
    model = fit_final_model(result, base_rate)
    plan = Plan(score_table(model, table), economics) if economics else None
    write_atomically(out, to_html(model, result, plan).encode())
    print_line(headline(model), bold=True)
    typer.echo(f"Wrote the report to {out}", err=True)
