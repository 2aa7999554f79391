"""LP-SVM's studies behind the sliders: a good answer at once, and the proof in the background.

An *answer* is the best set so far for the sliders' present position, with its path: a `View`.
"""

from dataclasses import dataclass, field, replace
from functools import partial

from churnsift.core.base.control import Control
from churnsift.core.report.charts.path_charts import EARLIER_COLOURS, EarlierPath
from churnsift.core.report.text.path import PathTables
from churnsift.core.settings import Settings
from churnsift.core.study.recent import RecentStudies, key_of
from churnsift.core.study.result import Result
from churnsift.core.study.study import Study
from churnsift.core.table.table import Table
from churnsift.pages.ui import progress
from churnsift.pages.ui.visit.jobs import Job
from churnsift.pages.ui.visit.state import Visit

FIRST_ANSWER_SECONDS = 1.0  # the page waits this long for an answer before it shows the old one
PROOF_SECONDS = 0.15  # and this long for the proof, which saves a second redraw when it is quick
IDLE_SECONDS = 1.0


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
    earlier_paths: list[EarlierPath] = field(
        default_factory=list
    )  # of earlier values of C1, the latest last

    def show(self, view: View) -> None:
        """Put an answer on view.

        If only C1 has changed, the previous path's scores join `earlier_paths`, to be drawn
        faintly.
        """
        before, self.shown = self.shown, view
        if before is None or before.study is view.study:
            return
        was, now = before.study.settings, view.study.settings
        if key_of(was.replace(c1=now.c1)) != key_of(now):  # more than C1 has changed
            self.earlier_paths = []
            return
        ghost, c1 = EarlierPath.of(before.path), view.path.problem.svm.c1
        others = [other for other in self.earlier_paths if other.c1 not in (c1, ghost.c1)]
        if ghost.c1 != c1:
            others.append(ghost)
        self.earlier_paths = others[-len(EARLIER_COLOURS) :]


def answers_of(visit: Visit, table: Table) -> Answers:
    """The visit's LP-SVM answers, which last as long as its table."""
    return visit.cache.remember("answers", None, lambda: Answers(RecentStudies(table)))


def _prove(visit: Visit, studies: RecentStudies) -> Job[None]:
    """The job that searches for the present settings, in place of any for earlier ones."""
    settings, asked, jobs = visit.settings, visit.config.asked, visit.jobs
    key = settings, visit.config.picked_cost

    def look_ahead(control: Control) -> None:
        if not control.event.wait(IDLE_SECONDS):
            studies.warm_neighbours(settings, control)

    def work(control: Control) -> None:
        studies.open(settings).run(control, path=True, asked=asked)
        if not control.stopped:
            jobs.start("neighbours", key, look_ahead)

    if job := jobs.get("proof", key):
        return job
    jobs.clear("neighbours")
    find = partial(studies.find, key_of(settings))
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
    job = _prove(visit, answers.studies)
    running = not job.done
    if (study := answers.studies.find(key_of(visit.settings))) is None:
        return last_view(visit, table), job, running

    def read() -> View:
        result = study.result(asked)
        points = result.selection.path
        path = visit.cache.remember("path", points, lambda: PathTables(result.problem, points))
        return View(asked, study, result, path)

    answers.show(visit.cache.remember("answer", (job, study.path, running), read))
    return answers.shown, job, running


def has_news(visit: Visit, table: Table, view: View | None) -> bool:
    """Whether the search has found or proven more than `view` shows."""
    study = answers_of(visit, table).studies.find(key_of(visit.settings))
    return study is not None and (view is None or study.path != view.path.points)
