"""The command `churnsift explore`, which writes the explorer as one HTML file."""

from pathlib import Path
from typing import Annotated, Any

import typer

from churnsift.cli.options import File, SearchOptions, expands, option, study_values
from churnsift.cli.output import print_line
from churnsift.cli.running import progress_bar, run_study, saving, searching
from churnsift.core import saved_model
from churnsift.core.base.errors import OptionError
from churnsift.core.base.files import check_output, write_atomically
from churnsift.core.base.notices import as_flag, worded
from churnsift.core.schema.display import DisplayNames
from churnsift.core.study.inputs import read_inputs


@expands(options=study_values, search=SearchOptions)
def explore(
    file: File,
    options: dict[str, Any],
    search: SearchOptions,
    out: Annotated[Path, option(help="The HTML file to write.")],
    display_name: Annotated[
        list[str] | None, option(help="COLUMN=NAME, or COLUMN:VALUE=NAME. Repeatable.")
    ] = None,
) -> None:
    """Select attributes as fit does, and write the sliders and charts as an offline page."""
    like = options["like"]
    check_output(out, file, search.checkpoint, like)
    with progress_bar("Reading the table") as control:
        table, settings = read_inputs(file, **options)
        if settings.method not in ("lp-svm", "bilevel"):
            text = f"{settings.method} has no sliders to explore. Use lp-svm or bilevel."
            raise OptionError(text, "method")
        given = saved_model.load(like).display_names if like else DisplayNames()
        names = given.with_typed(display_name or (), table.frame).on(list(table.frame.columns))
        from churnsift.core.report.explorer.whole import explorer_around
        from churnsift.core.report.export.explorer import to_html
        from churnsift.core.report.text.sentences import headline

        study, result = run_study(table, settings, options, search, control, path=True)
        with searching(control, settings.is_bilevel):
            explorer, at = explorer_around(study, result, settings.max_attributes, names, control)
    with saving(control, out), progress_bar("Writing the page") as writing:
        write_atomically(out, to_html(explorer, at, result, writing).encode())
    print_line(headline(result, False, names), bold=True)
    for text in worded([*result.cautions(test=False), *table.typed_notices], as_flag):
        print_line(text, stderr=True)
    typer.echo(f"Wrote the explorer to {out}", err=True)
