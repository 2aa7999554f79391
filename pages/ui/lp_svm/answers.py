"""LP-SVM's searches behind the sliders: a good answer at once, and the proof in the background."""

from dataclasses import dataclass, field, replace

from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.data.dataset import Dataset, make_dataset
from churnsift.core.data.table import Table
from churnsift.core.evaluation.grids import c1_grid
from churnsift.core.report.path import PathTables
from churnsift.core.selection.lp_svm import exact
from churnsift.core.selection.lp_svm.search import PathSearch
from churnsift.core.selection.prepare import make_task
from churnsift.core.selection.task import Task
from churnsift.core.settings import Settings
from churnsift.core.workflow.study import Result
from churnsift.pages.ui import progress
from churnsift.pages.ui.visit.jobs import Job
from churnsift.pages.ui.visit.state import Visit

FIRST_ANSWER_SECONDS = 1.0  # the page waits this long for an answer before it shows the old one
PROOF_SECONDS = 0.15  # and this long for the proof, which saves a second redraw when it is quick
IDLE_SECONDS = 1.0
NEIGHBOUR_SECONDS = 3.0
CACHE_BYTES = 300_000_000


@dataclass(eq=False)
class PathRun:
    """One C1's search. C2 and the cap only read it."""

    task: Task
    search: PathSearch
    path: PathTables | None = None

    def refresh(self, pool: Pool) -> None:
        self.path = PathTables(self.task, exact.read_path(self.task, self.search, pool))

    def prove(self, control: Control, pool: Pool) -> None:
        seconds = 0.6
        while not self.search.finished and not control.ended:
            self.search.run(control.within(seconds), pool)
            self.refresh(pool)
            seconds = min(2 * seconds, 4.0)


@dataclass(frozen=True)
class View:
    asked: Settings
    result: Result
    path: PathTables
    run: PathRun
    stale: bool = False  # the settings have moved on, and this is the answer to the last ones


@dataclass
class Paths:
    """One visitor's recent runs on one table."""

    table: Table
    runs: dict[str, PathRun] = field(default_factory=dict)
    datasets: dict[object, Dataset] = field(default_factory=dict)
    shown: View | None = None

    def shared_part(self, settings: Settings) -> Settings:
        """With equal costs a cap is a point on the path. Otherwise it changes the whole path."""
        cap = settings.max_attributes if settings.costs else None
        return settings.replace(c2=None, max_attributes=cap, rule="sign", folds=1, time_limit=1)

    def key(self, settings: Settings) -> str:
        return self.shared_part(settings).model_dump_json()

    def open(self, settings: Settings, control: Control, pool: Pool) -> PathRun:
        if run := self.runs.get(self.key(settings)):
            return run
        preparation = settings.preparation
        dataset = self.datasets.get(preparation) or make_dataset(self.table, preparation)
        self.datasets = {preparation: dataset}
        task = make_task(self.table, self.shared_part(settings), dataset)
        run = PathRun(task, PathSearch(task.solver, task.rules, control, pool=pool))
        if control.stopped:
            return run
        run.refresh(pool)
        room = min(20, CACHE_BYTES // (4 * dataset.train.x.nbytes))
        recent = list(self.runs.items())[-room:] if room else []
        self.runs = dict([*recent, (self.key(settings), run)])
        return run

    def warm_neighbours(self, settings: Settings, control: Control) -> None:
        """While the visitor reads, solve the C1 values that they may move to next."""
        rows = len(self.table.split.train)
        grid, c1 = c1_grid(rows), settings.svm(rows).c1
        lower, higher = [v for v in grid if v < c1][::-1], [v for v in grid if v > c1]
        small = all(24 * d.train.x.nbytes < CACHE_BYTES for d in self.datasets.values())
        if small and not control.event.wait(IDLE_SECONDS):
            for value in [*higher[:1], *lower[:1], *higher[1:2], *lower[1:2]]:
                near = settings.replace(c1=None if value == Settings().svm(rows).c1 else value)
                if not control.stopped:
                    run = self.open(near, control, Pool(1))
                    run.prove(control.within(NEIGHBOUR_SECONDS), Pool(1))


def _capacity(run: PathRun, path: PathTables, asked: Settings) -> int:
    rules = run.task.rules
    if not asked.fixes_size:
        return exact.capacity_of(run.task, run.task.pick(path.points))
    if rules.even:
        return min(rules.capacity, asked.max_attributes or rules.capacity)
    return replace(rules, budget=asked.budget).capacity


def paths_of(visit: Visit, table: Table) -> Paths:
    return visit.remember("paths", None, lambda: Paths(table))


def _prove(visit: Visit, table: Table) -> Job[None]:
    """Work on the visitor's present settings, in place of whatever was asked before."""
    paths, settings, jobs = paths_of(visit, table), visit.settings, visit.jobs
    asked, key = visit.asked, (settings, visit.picked_cost)

    def work(control: Control) -> None:
        control.report("Looking for good sets")
        run = paths.open(settings, control, Pool())
        if run.path is not None:
            run.search.focus = run.search.goal_for(asked.c2, _capacity(run, run.path, asked))
            run.prove(control.within(settings.time_limit), Pool())
        if not control.stopped:
            jobs.start("neighbours", key, lambda idle: paths.warm_neighbours(settings, idle))

    if job := jobs.get("proof", key):
        return job
    jobs.clear("neighbours")
    job, path_key = jobs.start("proof", key, work), paths.key(settings)
    if path_key in paths.runs:
        progress.wait(job, progress.STEP_SECONDS)
    elif not progress.wait(job, PROOF_SECONDS):
        progress.wait(job, FIRST_ANSWER_SECONDS, lambda: path_key in paths.runs)
    return job


def last_view(visit: Visit, table: Table) -> View | None:
    shown = paths_of(visit, table).shown
    return shown and replace(shown, stale=True)


def current_view(visit: Visit, table: Table) -> tuple[View | None, Job[None], bool]:
    """The answer so far, its job, and whether that was still running when the answer was read."""
    paths, asked, job = paths_of(visit, table), visit.asked, _prove(visit, table)
    running = not job.done
    run = paths.runs.get(paths.key(visit.settings))
    if run is None or (path := run.path) is None:
        return last_view(visit, table), job, running

    def answer() -> View:
        capacity = _capacity(run, path, asked)
        selection = exact.read_answer(run.task, run.search, asked.c2, capacity, path.points)
        own = {k: getattr(asked, k) for k in ("c2", "max_attributes", "budget", "time_limit")}
        return View(asked, Result(table, run.task.asking(**own), selection), path, run)

    paths.shown = visit.remember("answer", (job, path, running), answer)
    return paths.shown, job, running


def has_news(visit: Visit, table: Table, view: View) -> bool:
    paths = paths_of(visit, table)
    run = paths.runs.get(paths.key(visit.settings))
    return run is not None and run.path is not view.path
