"""The list of commands, and the one place where a user's mistake becomes exit status 2."""

import errno
import io
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from churnsift.cli.build import build
from churnsift.cli.check import check
from churnsift.cli.compare import compare
from churnsift.cli.dashboard import open_dashboard
from churnsift.cli.demo import demo
from churnsift.cli.explore import explore
from churnsift.cli.fit import fit
from churnsift.cli.inspect import inspect
from churnsift.cli.measure import measure
from churnsift.cli.report import report
from churnsift.cli.score import score
from churnsift.cli.sql import sql
from churnsift.core.base.errors import InputError, OptionError, StoppedError
from churnsift.core.base.notices import as_flag
from churnsift.core.base.release import RELEASE
from churnsift.core.io.database import without_passwords

# 130 and 141 are a shell's own, for Ctrl-C and for a reader that has gone.
BAD_INPUT, INTERRUPTED, BROKEN_PIPE = 2, 130, 141
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _discard_output() -> None:
    """Send standard output nowhere. Python would otherwise try to flush it again as it exits."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class _Commands(TyperGroup):
    """Runs a command, with a status of its own for a broken pipe, and no passwords in errors."""

    def invoke(self, context: Any) -> Any:
        try:
            try:
                return super().invoke(context)
            finally:
                sys.stdout.flush()  # while a failure can still change the exit status
        except BrokenPipeError:
            _discard_output()
            raise typer.Exit(BROKEN_PIPE) from None
        except Exception as error:
            if isinstance(message := vars(error).get("message"), str):  # Typer repeats arguments
                vars(error)["message"] = without_passwords(message)
            raise


app = typer.Typer(cls=_Commands, add_completion=False, pretty_exceptions_enable=False)
for command in (build, inspect, fit, compare, score, check, measure, sql, report, explore, demo):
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


def _fail(message: str, status: int) -> NoReturn:
    with suppress(OSError):
        print(f"churnsift: {message}", file=sys.stderr)
    sys.exit(status)


def main(arguments: list[str] | None = None) -> None:
    """Run the command with these arguments, or else those of the process, and exit."""
    if sys.stdout is None:  # the caller has closed it
        sys.stdout = Path(os.devnull).open("w")  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the terminal cannot show is no error
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # On Windows, Typer would expand $ and * in the names of columns and values.
        app(arguments, prog_name="churnsift", windows_expand_args=False)
    except InputError as error:
        status = INTERRUPTED if isinstance(error, StoppedError) else BAD_INPUT
        _fail(without_passwords(error.notice.worded(as_flag)), status)
    except OSError as error:  # a named file's own errors are InputErrors
        if error.errno not in NO_ROOM:
            raise
        _discard_output()
        _fail(f"Cannot write the output: {error.strerror}. Make room, and run it again.", BAD_INPUT)
