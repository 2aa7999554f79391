"""The command's table of contents, and the one place where a user's mistake becomes exit 2."""

import io
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from churnsift.cli.build import build
from churnsift.cli.check import check
from churnsift.cli.compare import compare
from churnsift.cli.dashboard import open_dashboard
from churnsift.cli.demo import demo
from churnsift.cli.fit import fit
from churnsift.cli.inspect import inspect
from churnsift.cli.report import report
from churnsift.cli.score import score
from churnsift.cli.sql import sql
from churnsift.core.base.errors import InputError, OptionError, StoppedError
from churnsift.core.base.notices import as_flag
from churnsift.core.base.release import RELEASE
from churnsift.core.data.reading.database import without_passwords


class _Commands(TyperGroup):
    def invoke(self, context: Any) -> Any:
        try:
            return super().invoke(context)
        except Exception as error:
            if isinstance(message := vars(error).get("message"), str):  # Typer repeats arguments
                vars(error)["message"] = without_passwords(message)
            raise


app = typer.Typer(cls=_Commands, add_completion=False, pretty_exceptions_enable=False)
for command in (build, inspect, fit, compare, score, check, sql, report, demo):
    app.command()(command)


@app.callback(invoke_without_command=True)
def _start(
    context: typer.Context,
    port: Annotated[int | None, typer.Option(help="The dashboard's port. Default 8501.")] = None,
    project: Annotated[
        Path | None, typer.Option(help="A project for the dashboard to open.")
    ] = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Find the few columns that predict churn. With no command, open the dashboard."""
    if version:
        print(RELEASE)
        raise typer.Exit
    if context.invoked_subcommand is None:
        open_dashboard(port, project)
    elif project is not None:
        raise OptionError(
            "A project opens only in the dashboard. Give no command with it.", "project"
        )


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the terminal cannot show is no error
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="churnsift")
    except InputError as error:
        print(f"churnsift: {without_passwords(error.notice.worded(as_flag))}", file=sys.stderr)
        sys.exit(130 if isinstance(error, StoppedError) else 2)  # 130 is a shell's for Ctrl-C
