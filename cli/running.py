"""Running long work with a progress bar."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich import progress as bars
from rich.console import Console

from churnsift.cli.options import SearchOptions
from churnsift.core.base.control import Control, Progress
from churnsift.core.base.errors import StoppedError
from churnsift.core.base.wording import in_words
from churnsift.core.settings import Settings
from churnsift.core.study.workers import open_pool
from churnsift.core.table.table import Table

if TYPE_CHECKING:
    from churnsift.core.study.result import Result
    from churnsift.core.study.study import Study

# Seconds between progress lines if standard error is no terminal. They double without news.
QUIET_SECONDS, LONGEST_QUIET = 1.0, 8.0


def _log(text: str) -> None:
    with suppress(OSError):  # the work goes on, also if nobody reads this any more
        print(text, file=sys.stderr, flush=True)


def _described(progress: Progress) -> str:
    left = progress.seconds_left
    return progress.text + ("" if left is None else f", up to {left:.0f} s left")


@contextmanager
def progress_bar(first: str) -> Iterator[Control]:
    """Yield a `Control` whose reports are shown on standard error, starting with the text `first`.

    A terminal gets a progress bar, and anything else gets a line now and then.
    """
    console, over = Console(stderr=True), threading.Event()
    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn()
    with bars.Progress(
        *columns,
        bars.TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        redirect_stdout=False,
    ) as bar:
        line = bar.add_task(first, total=1.0)

        def show(progress: Progress) -> None:
            bar.update(line, description=_described(progress), completed=min(progress.share, 0.999))

        def log() -> None:
            last, wait, due = "", 0.0, 0.0
            while not console.is_terminal and not over.wait(QUIET_SECONDS):
                text, now = bar.tasks[0].description, bar.tasks[0].elapsed or 0.0
                if text != last or now >= due:
                    _log(f"{text} ({now:.0f} s)")
                    wait = min(2 * (wait if text == last else QUIET_SECONDS), LONGEST_QUIET)
                    last, due = text, now + wait

        (logger := threading.Thread(target=log, daemon=True)).start()
        try:
            yield Control(show)
        finally:
            over.set()
            logger.join()


@contextmanager
def searching(control: Control, bilevel: bool = True) -> Iterator[None]:
    """Load the solver. From then on, Ctrl-C stops the work and keeps the best so far."""
    control.report("Loading the solver")
    from churnsift.core.selection import warmup

    if not warmup.is_compiled(bilevel):
        _log(warmup.MESSAGE)
        control.report("Compiling")
    warmup.load_kernels(bilevel)

    def stop(*_: object) -> None:
        control.stop()
        signal.signal(signal.SIGINT, before)  # a second Ctrl-C ends the program

    before = signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


@contextmanager
def saving(search: Control, *files: Path | None) -> Iterator[None]:
    """A context for writing a search's results to `files`.

    After Ctrl-C the results are only the best so far. If any of the files exists, StoppedError is
    then raised before anything is written. Otherwise it is raised afterwards, so that the command
    does not end in success.
    """
    existing = [f"'{file}'" for file in files if file and file.is_file()]
    if search.stopped and existing:
        raise StoppedError(
            f"The search was interrupted, so nothing was saved over {in_words(existing)}. Let it "
            "finish, or give it a time limit.",
            "time_limit",
        )
    yield
    if search.stopped:
        raise StoppedError("The search was interrupted, so what was saved is the best so far.")


def run_study(
    table: Table,
    settings: Settings,
    options: dict[str, Any],
    search: SearchOptions,
    control: Control,
    path: bool,
    resample: bool = False,
    near_best: float | None = None,
) -> "tuple[Study, Result]":
    """Run a study until it ends or is interrupted, and return it with its result. `options` come
    from `study_values`. With the share `near_best`, the result has its `alternatives`."""
    is_bilevel = settings.is_bilevel
    with open_pool(search.jobs, search.scheduler) as pool, searching(control, is_bilevel):
        from churnsift.core.study.choosing import is_untuned
        from churnsift.core.study.study import Study

        study = Study(
            table,
            settings,
            auto=search.auto,
            untuned=is_untuned(options, table),
            resample=resample,
            checkpoint=search.checkpoint,
        ).run(control, pool, path)
        if control.stopped and (not study.ready or study.result().selection.is_void):
            raise StoppedError("The search was stopped before it found a model. Run it again.")
        result = study.result()
        if near_best is not None:
            result = result.with_alternatives(near_best, control, pool)
        control.report("Checking the answer")
        _ = result.notices, result.test  # now, while the bar is shown
        return study, result
