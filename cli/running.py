"""Running long work with a progress bar."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from rich import progress as bars
from rich.console import Console

from churnsift.core.base.control import Control, Progress
from churnsift.core.base.errors import StoppedError
from churnsift.core.data.table import Table
from churnsift.core.settings import Settings
from churnsift.core.workflow.workers import open_pool

if TYPE_CHECKING:
    from churnsift.core.workflow.result import Result


def _log(text: str) -> None:
    with suppress(OSError):  # the work goes on, also if nobody reads this any more
        print(text, file=sys.stderr, flush=True)


@contextmanager
def progress_bar() -> Iterator[Control]:
    """Draw progress on standard error. Ctrl-C stops the work and keeps the best so far."""
    from churnsift.core.selection import warmup

    if not warmup.is_compiled():
        _log(warmup.MESSAGE)
    warmup.load_kernels()
    console = Console(stderr=True)
    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn()
    with bars.Progress(
        *columns,
        bars.TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        redirect_stdout=False,
    ) as bar:
        line, logged = bar.add_task("Starting", total=1.0), 0.0

        def show(progress: Progress) -> None:
            nonlocal logged
            left = (
                ""
                if progress.seconds_left is None
                else f", up to {progress.seconds_left:.0f} s left"
            )
            bar.update(line, description=progress.text + left, completed=min(progress.share, 0.999))
            elapsed = bar.tasks[0].elapsed or 0.0
            if not console.is_terminal and elapsed > logged + 5:
                _log(progress.text + left)
                logged = elapsed

        control = Control(show)

        def stop(*_: object) -> None:
            control.stop()
            signal.signal(signal.SIGINT, before)  # a second Ctrl-C ends the program

        before = signal.signal(signal.SIGINT, stop)
        try:
            yield control
        finally:
            signal.signal(signal.SIGINT, before)


def run_study(
    table: Table, settings: Settings, how: dict[str, Any], path: bool, resample: bool = False
) -> "Result":
    """`how` holds the options of `search_values`."""
    from churnsift.core.workflow.study import Study

    study = Study(
        table, settings, auto=how["auto"], resample=resample, checkpoint=how["checkpoint"]
    )
    with open_pool(how["jobs"], how["scheduler"]) as pool, progress_bar() as control:
        result = study.run(control, pool, path).result()
    if control.stopped and result.selection.is_void:
        raise StoppedError("The search was stopped before it found a model. Run it again.")
    return result
