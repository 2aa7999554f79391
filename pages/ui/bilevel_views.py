"""The Bilevel page's search, its standings and its independent check."""

from dataclasses import dataclass, replace

import pandas as pd
import streamlit as st

from churnsift.core.control import Control
from churnsift.core.data.names import counted
from churnsift.core.data.table import Table
from churnsift.core.pool import Pool
from churnsift.core.report import bilevel, sentences
from churnsift.core.report.palette import attribute_colours
from churnsift.core.report.scores import score_table
from churnsift.core.selection import followers
from churnsift.core.selection.bilevel import BilevelSearch, describe_aim
from churnsift.core.selection.briefing import make_task
from churnsift.core.selection.task import Selection, Task
from churnsift.core.settings import Settings
from churnsift.core.study import Result
from churnsift.pages.ui import show
from churnsift.pages.ui.jobs import Job
from churnsift.pages.ui.state import Visit


@dataclass
class Contest:
    """The page's own state: the cap, the search, and the count picked on its chart."""

    cap: int | None = None
    asked: Settings | None = None
    search: BilevelSearch | None = None
    count: int | None = None

    def settings(self, visit: Visit) -> Settings:
        return visit.settings.but(method="bilevel", c2=None, max_attributes=self.cap)

    def is_stale(self, visit: Visit) -> bool:
        now = self.settings(visit)
        return self.asked is not None and self.asked.but(time_limit=now.time_limit) != now

    def start(self, visit: Visit, table: Table) -> None:
        """Continue the search if the settings are still its own, and otherwise begin anew."""
        if self.is_stale(visit):
            self.search = None
        settings = self.asked = self.settings(visit)
        self.count = None

        def work(control: Control) -> None:
            search = self.search or BilevelSearch(make_task(table, settings))
            if self.asked is settings:
                self.search = search
                search.run(control.within(settings.time_limit), Pool())

        visit.jobs.start("bilevel", None, work)

    def result(self, table: Table, search: BilevelSearch) -> Result:
        selection, task, now = search.selection(), search.task, search.standings()
        picked = None if self.count is None else now.board.by_count.get(self.count)
        if picked is not None and picked != now.board.winner:
            settled = "is proven" if len(picked) <= now.settled_up_to else "is so far"
            claim = (
                f"This is not the winner, but {settled} the best set of "
                f"{counted(len(picked), 'attribute')}."
            )
            changes = {"proven": False, "claim": claim, "value": now.board.found[picked]}
            certificate = selection.certificate.model_copy(update=changes)
            selection = replace(
                selection, model=followers.leaders_model(task, picked), certificate=certificate
            )
        return Result(table, task, selection)


def duration(seconds: float) -> str:
    for unit, size in (("year", 3.156e7), ("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= 2 * size:
            return (
                "thousands of years"
                if seconds > 1e11
                else f"about {counted(round(seconds / size), unit)}"
            )
    return f"about {counted(max(round(seconds), 1), 'second')}"


def sets(count: int) -> str:
    return f"{count:,}" if count < 10**12 else f"over 10^{int((count.bit_length() - 1) * 0.30103)}"


def progress_figures(search: BilevelSearch, job: Job[None]) -> None:
    now, task = search.standings(), search.task
    left = job.control.progress.seconds_left
    show.figures(
        [
            show.Figure(
                "Best so far",
                sentences.score(now.board.found[now.board.winner], task.settings.metric),
                describe_aim(task),
            ),
            show.Figure(
                "Sets settled",
                f"{now.share:.1%}",
                f"of {sets(now.sets)}; all with up to {counted(now.settled_up_to, 'attribute')}",
            ),
            show.Figure(
                "Time left",
                "…" if left is None else f"{left:.0f} s",
                f"a full proof needs {duration(search.seconds_to_finish(now.share))} more",
            ),
        ]
    )


def standings(contest: Contest, search: BilevelSearch) -> None:
    now, task = search.standings(), search.task
    baseline = task.candidate(task.rules.required).validation.baseline(task.settings.metric)
    left, right = st.columns(2, gap="large")
    with left:
        show.heading("Best score by count", "click a point to see its model; hollow is unproven")
        figure = bilevel.count_figure(task, bilevel.count_table(task, now), baseline)
        show.chart(figure, "by_count", lambda count: setattr(contest, "count", count))
    with right:
        show.heading("Runners-up", describe_aim(task))
        show.small_table(bilevel.runners_up_table(task, now))


@st.fragment(run_every=show.POLL_SECONDS)
def live(contest: Contest, job: Job[None], table: Table, stale: bool) -> None:
    if job.done:
        st.rerun()
    show.headline("Searching for the best set of attributes…")
    if stale:
        show.note("This search keeps the settings it was started with.", "warning")
    if search := contest.search:
        st.html(show.chips_html(search.task.names(search.best.winner), attribute_colours(table)))
        progress_figures(search, job)
        st.progress(job.control.progress.share)
        standings(contest, search)


def overview(contest: Contest, search: BilevelSearch, result: Result) -> None:
    board, task = search.best, search.task
    error = task.candidate(board.winner).validation.of(task.settings.metric).error
    enough = board.found[board.winner] - error
    fewest = next(count for count, best in board.by_count.items() if board.found[best] >= enough)
    if 0 < fewest < len(result.attributes):
        with st.container(horizontal=True, vertical_alignment="center"):
            show.note(
                f"A set of {counted(fewest, 'attribute')} is within one standard error of the "
                "winner."
            )
            st.button("Show it", on_click=setattr, args=(contest, "count", fewest))
    standings(contest, search)
    show.heading(
        "Validation beside test",
        "the search chose on validation rows, which flatters them; trust the test rows",
    )
    show.small_table(score_table({"Validation": result.model.validation, "Test": result.test}))


def _both_ways(task: Task, control: Control) -> tuple[Task, Selection, Selection]:
    from churnsift.core.selection import kkt

    control.report("Solving the single-level model with HiGHS")
    search = BilevelSearch(task)
    search.run(control, Pool())
    return task, search.selection(), kkt.solve(task, control.within(task.settings.time_limit))


def independent_check(visit: Visit, task: Task) -> None:
    from churnsift.core.selection import kkt
    from churnsift.core.selection.kkt_sample import sample_task

    st.write(
        "The paper turns the two levels into one mixed-integer model, through the SVM's "
        "optimality conditions. HiGHS solves it here, sharing no code with the search."
    )
    if reason := kkt.refusal(task):
        show.note(f"It cannot take this whole problem. {reason}")
    label = "Check on a small sample" if reason else "Check this result"
    if st.button(label):
        visit.jobs.start(
            "kkt", task, lambda control: _both_ways(sample_task(task) if reason else task, control)
        )
    if not (job := visit.jobs.get("kkt", task)):
        return
    show.watch(job, "kkt")
    if job.value:
        checked, *answers = job.value
        values = [answer.certificate.value for answer in answers]
        size = (
            f"{len(checked.dataset.train.y)} training rows and "
            f"{counted(len(checked.dataset.names), 'attribute')}"
        )
        if not all(answer.certificate.proven for answer in answers):
            show.note(f"On {size}, the check ended before its proof, so it settles nothing.")
        elif abs(values[0] - values[1]) < 1e-6:
            show.note(f"On {size}, the two agree.", "good")
        else:
            show.note(f"On {size}, the two disagree.", "warning")
        rows = {
            "Method": ["Branch-and-bound", "Single-level model"],
            f"Best {describe_aim(checked)}": [f"{value:.1%}" for value in values],
            "Seconds": [f"{answer.seconds:.3f}" for answer in answers],
            "Attributes": [", ".join(checked.names(a.model.attributes)) or "none" for a in answers],
        }
        show.small_table(pd.DataFrame(rows))
        st.download_button(
            "Download the model as an LP file",
            lambda: kkt.lp_file(checked),
            "bilevel.lp",
            on_click="ignore",
            help="It holds the encoded rows that it was made from.",
        )
