"""A command's request for a study, and running it with a progress bar."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rich import progress as bars
from rich.console import Console

from churnsift.core.base.control import Control, Progress
from churnsift.core.data.load import load_table
from churnsift.core.data.options import TableOptions
from churnsift.core.data.table import Table
from churnsift.core.settings import Settings
from churnsift.core.workflow.workers import open_pool

if TYPE_CHECKING:
    from churnsift.core.selection.methods import Run
    from churnsift.core.workflow.study import Result


@contextmanager
def _progress() -> Iterator[Control]:
    """Draw progress on standard error. Ctrl-C stops the work and keeps the best so far."""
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
                print(progress.text + left, file=sys.stderr, flush=True)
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


@dataclass(frozen=True)
class Request:
    file: Path
    options: TableOptions
    settings: Settings
    auto: bool = False
    jobs: int | None = None
    scheduler: str | None = None
    checkpoint: Path | None = None

    def table(self) -> Table:
        return load_table(self.file, self.options, require=self.settings.require)

    @contextmanager
    def running(self, whole_path: bool = False) -> Iterator["Run"]:
        from churnsift.core.selection import warmup
        from churnsift.core.selection.methods import Run

        with open_pool(self.jobs, self.scheduler) as pool:
            if not warmup.is_compiled():
                print(warmup.MESSAGE, file=sys.stderr, flush=True)
            warmup.load_kernels()
            with _progress() as control:
                yield Run(control, pool, whole_path, self.checkpoint)

    def result(self, whole_path: bool = False, resample: bool = False) -> "Result":
        table = self.table()
        from churnsift.core.workflow.study import run_study

        with self.running(whole_path) as run:
            return run_study(table, self.settings, run, self.auto, resample)
