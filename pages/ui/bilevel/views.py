"""The Bilevel page's standings and its independent check."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.charts.palette import attribute_colours
from churnsift.core.charts.selection_charts import count_figure
from churnsift.core.data.names import counted
from churnsift.core.data.table import Table
from churnsift.core.report import bilevel, sentences
from churnsift.core.report.scores import score_table
from churnsift.core.selection.bilevel.search import BilevelSearch, describe_aim
from churnsift.core.selection.task import Selection, Task
from churnsift.core.workflow.study import Result
from churnsift.pages.ui import downloads, progress, show, widgets
from churnsift.pages.ui.bilevel.searches import Searches
from churnsift.pages.ui.visit.jobs import Job
from churnsift.pages.ui.visit.state import Visit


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
    left, needed = job.control.progress.seconds_left, search.seconds_to_finish(now.share)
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
                "until the time limit"
                if needed is None
                else f"at this pace, a full proof needs {duration(needed)} more",
            ),
        ]
    )


def standings(
    search: BilevelSearch, shown: int | None = None, pick: Callable[[int], None] | None = None
) -> None:
    now, task = search.standings(), search.task
    baseline = task.candidate(task.rules.required).validation.baseline(task.settings.metric)
    figure = count_figure(task, bilevel.count_table(task, now), baseline, shown)
    left, right = st.columns(2, gap="large")
    with left:
        if pick:
            show.heading("Best score by count", "click a point for its model; hollow is unproven")
            widgets.chart(figure, "by_count", pick)
        else:
            show.heading("Best score by count", "hollow is unproven; stop to look at a point")
            show.chart(figure, "by_count_live")
    with right:
        show.heading("Runners-up", describe_aim(task))
        show.small_table(bilevel.runners_up_table(task, now))


@st.fragment(run_every=progress.POLL_SECONDS)
def live(searches: Searches, job: Job[None], table: Table, stale: bool) -> None:
    if job.done:
        st.rerun()
    show.headline("Searching for the best set of attributes…")
    if stale:
        show.note("This search keeps the settings it was started with.", "warning")
    if search := searches.recent.get(str(job.key)):
        st.html(show.chips_html(search.task.names(search.best.winner), attribute_colours(table)))
        progress_figures(search, job)
        st.progress(job.control.progress.share)
        standings(search)


def picked_note(searches: Searches, search: BilevelSearch) -> None:
    if searches.picked is None:
        return
    board, metric = search.best, search.task.settings.metric
    winning, own = (
        sentences.score(board.found[attributes], metric)
        for attributes in (board.winner, board.by_count[searches.picked])
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        show.note(
            f"You picked this count, whose {describe_aim(search.task)} is {own}. The winner has "
            f"{counted(len(board.winner), 'attribute')} and {winning}."
        )
        widgets.button("Back to the winner", "to_winner", partial(searches.pick, None))


def overview(searches: Searches, search: BilevelSearch, result: Result) -> None:
    board, task = search.best, search.task
    error = task.candidate(board.winner).validation.of(task.settings.metric).error
    enough = board.found[board.winner] - error
    fewest = next(count for count, best in board.by_count.items() if board.found[best] >= enough)
    with st.container(horizontal=True, vertical_alignment="center"):
        if 0 < fewest < len(result.attributes):
            show.note(
                f"A set of {counted(fewest, 'attribute')} is within one standard error of the "
                "winner."
            )
            widgets.button("Show it", "show_fewest", partial(searches.pick, fewest))
    standings(search, len(result.model.attributes), searches.pick)
    show.heading(
        "Validation beside test",
        "the search chose on validation rows, which flatters them; trust the test rows",
    )
    show.small_table(score_table({"Validation": result.model.validation, "Test": result.test}))


def _both_ways(task: Task, seconds: float, control: Control) -> tuple[Task, Selection, Selection]:
    from churnsift.core.selection.kkt import milp

    control.report("Solving the single-level model with HiGHS")
    search = BilevelSearch(task)
    search.run(control, Pool())
    return task, search.selection(), milp.solve(task, control.within(seconds))


def independent_check(visit: Visit, task: Task, stale: bool) -> None:
    from churnsift.core.selection.kkt import milp
    from churnsift.core.selection.kkt.sample import sample_task

    st.write(
        "The paper turns the two levels into one mixed-integer model, through the SVM's "
        "optimality conditions. HiGHS solves it here, sharing no code with the search."
    )
    if reason := milp.refusal(task):
        show.note(f"It cannot take this whole problem. {reason}")

    def check(control: Control) -> tuple[Task, Selection, Selection]:
        return _both_ways(sample_task(task) if reason else task, seconds, control)

    seconds = visit.settings.time_limit
    label = "Check on a small sample" if reason else "Check this result"
    widgets.button(label, "check", partial(visit.jobs.start, "kkt", task, check), stale)
    if not (job := visit.jobs.get("kkt", task)):
        return
    progress.watch(job, "kkt")
    if job.value:
        checked, *answers = job.value
        values = [answer.certificate.value for answer in answers]
        size = (
            f"{len(checked.dataset.train.y)} training rows and "
            f"{counted(len(checked.dataset.names), 'attribute')}"
        )
        if not all(answer.certificate.proven for answer in answers):
            remedy = "" if job.control.stopped else " Raise the time limit, under More options."
            show.note(
                f"On {size}, the check ended before its proof, so it settles nothing.{remedy}"
            )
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
        downloads.button(
            "Download the model as an LP file",
            "bilevel.lp",
            lambda: milp.lp_file(checked),
            disabled=stale,
            help="It holds the encoded rows that it was made from.",
        )
