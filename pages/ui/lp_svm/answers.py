"""LP-SVM's studies behind the sliders: a good answer at once, and the proof in the background.

An *answer* is the best set so far for the sliders' present position, with its path: a `View`.
"""

import time
from dataclasses import dataclass, replace
from functools import partial

from churnsift.core.base.control import Control
from churnsift.core.report.explorer.lp_svm import PlaneExplorer, plane_settings
from churnsift.core.report.text.path import PathTables
from churnsift.core.settings import Settings
from churnsift.core.study.recent import RecentStudies, key_of
from churnsift.core.study.result import Result
from churnsift.core.study.study import Study
from churnsift.core.table.table import Table
from churnsift.pages.ui import progress
from churnsift.pages.ui.explorer import Source
from churnsift.pages.ui.visit.jobs import PLANE, Job
from churnsift.pages.ui.visit.state import Visit

FIRST_ANSWER_SECONDS = 1.0  # the page waits this long for an answer before it shows the old one
PROOF_SECONDS = 0.15  # and this long for the proof, which saves a second redraw when it is quick
# After so long, a proof pauses until the sliders' other steps have good sets, or the pause is over.
FIRST_PROOF_SECONDS, PAUSE_SECONDS = 2.0, 20.0


@dataclass(frozen=True)
class View:
    """One answer of LP-SVM, with all that the page draws of it."""

    asked: Settings
    study: Study
    result: Result
    path: PathTables
    stale: bool = False  # the settings have moved on, and this is the answer to the last ones


@dataclass
class Answers:
    """The recent LP-SVM studies of a table, and the answer that is on view."""

    studies: RecentStudies
    shown: View | None = None


def answers_of(visit: Visit, table: Table) -> Answers:
    """The visit's LP-SVM answers, which last as long as its table."""
    return visit.cache.remember("answers", None, lambda: Answers(RecentStudies(table)))


def explorer_of(visit: Visit, table: Table) -> tuple[PlaneExplorer, Source]:
    """The explorer for the visit's shape, loss and rules, and the browser's source of it."""
    settings, names = plane_settings(visit.config), visit.names

    def make() -> tuple[PlaneExplorer, Source]:
        explorer = PlaneExplorer(answers_of(visit, table).studies, settings, names)
        return explorer, Source(explorer)

    return visit.cache.remember("explorer", (settings, names.key), make)


def fill_plane(visit: Visit, table: Table) -> Job[None]:
    """The job that works out the other steps of the sliders, outward from the present one."""
    explorer, source = explorer_of(visit, table)
    plane = explorer.plane
    step = plane.step_of(visit.settings)
    work = partial(plane.fill, step, is_watched=source.is_watched)
    source.job = visit.jobs.ensure(PLANE, (plane, step), work)
    return source.job


def _prove(visit: Visit, table: Table) -> Job[None]:
    """The job that searches for the present settings, in place of any for earlier ones."""
    settings, asked, jobs = visit.settings, visit.config.asked, visit.jobs
    explorer, source = explorer_of(visit, table)
    key, plane = (settings, visit.config.picked_cost), explorer.plane
    step = plane.step_of(settings)

    def are_steps_awaited() -> bool:
        is_filling = source.job is not None and not source.job.done
        return is_filling and source.is_watched() and bool(plane.unanswered(step))

    def work(control: Control) -> None:
        study, start = plane.open(settings), time.monotonic()
        study.run(control, None, True, asked, FIRST_PROOF_SECONDS)
        plane.take(step, study)
        seconds_left = asked.time_limit - (time.monotonic() - start)
        if study.finished or control.stopped or seconds_left <= 0:
            return
        control.report("Preparing the sliders first; the proofs then go on")
        pause = control.within(PAUSE_SECONDS)
        while are_steps_awaited() and not pause.stopped:
            control.event.wait(0.1)
        study.run(control.within(seconds_left), path=True, asked=asked)

    if job := jobs.get("proof", key):
        return job
    find = partial(plane.studies.find, key_of(settings))
    is_known, job = find(), jobs.start("proof", key, work)
    if is_known:
        progress.wait(job, progress.STEP_SECONDS)
    elif not progress.wait(job, PROOF_SECONDS):
        progress.wait(job, FIRST_ANSWER_SECONDS, lambda: bool(find()))
    return job


def last_view(visit: Visit, table: Table) -> View | None:
    """The answer that was last on view, marked as stale, if there was one."""
    shown = answers_of(visit, table).shown
    return shown and replace(shown, stale=True)


def current_view(visit: Visit, table: Table) -> tuple[View | None, Job[None], bool]:
    """The answer so far, its job, and whether that was still running when the answer was read."""
    answers, asked = answers_of(visit, table), visit.config.asked
    job = _prove(visit, table)
    running = not job.done
    if (study := answers.studies.find(key_of(visit.settings))) is None:
        return last_view(visit, table), job, running

    def read() -> View:
        result = study.result(asked)
        points = result.selection.path
        path = visit.cache.remember("path", points, lambda: PathTables(result.problem, points))
        return View(asked, study, result, path)

    answers.shown = visit.cache.remember("answer", (job, study.path, running), read)
    plane = explorer_of(visit, table)[0].plane
    plane.take(plane.step_of(visit.settings), study)
    return answers.shown, job, running


def has_news(visit: Visit, table: Table, view: View | None) -> bool:
    """Whether the search has found or proven more than `view` shows."""
    study = answers_of(visit, table).studies.find(key_of(visit.settings))
    return study is not None and (view is None or study.path != view.path.points)
