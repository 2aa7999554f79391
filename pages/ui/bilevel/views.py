"""The Bilevel page's own controls and views."""

from functools import partial

import pandas as pd
import streamlit as st

from churnsift.core.base.wording import counted
from churnsift.core.evaluation.bilevel_default import bilevel_default
from churnsift.core.metrics.base import MEASURES, formatted
from churnsift.core.report.charts.palette import attribute_colours
from churnsift.core.report.charts.path_charts import membership_figure
from churnsift.core.report.charts.selection_charts import count_figure
from churnsift.core.report.text import bilevel
from churnsift.core.session.tuning import tuning_of
from churnsift.core.settings import LEADER_TUNING, Settings, as_published
from churnsift.core.study.cross_checks import kkt_problem
from churnsift.core.study.recent import key_of
from churnsift.core.study.result import Result
from churnsift.core.study.study import Standings, Study, find_conflict
from churnsift.core.table.table import Table
from churnsift.pages.ui import default_model, downloads, progress, show, widgets
from churnsift.pages.ui.bilevel.searches import Searches
from churnsift.pages.ui.visit import state
from churnsift.pages.ui.visit.jobs import Job
from churnsift.pages.ui.visit.state import Visit

PAGE = "bilevel"
HELP = {
    "recommended": "Curves and the squared loss, judged over folds and at a price, with as many "
    "attributes as can be proven on a table of this size.",
    "published": "The paper's formulation: straight lines and the hinge, judged on the validation "
    "rows, with no price and no cap.",
}


def _duration(seconds: float) -> str:
    if seconds > 1e11:
        return "thousands of years"
    for unit, size in (("year", 3.156e7), ("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= 2 * size:
            return f"about {counted(round(seconds / size), unit)}"
    return f"about {counted(max(round(seconds), 1), 'second')}"


def _set_count(count: int) -> str:
    """A number of sets, as a power of ten if it is huge."""
    return f"{count:,}" if count < 10**12 else f"over 10^{int((count.bit_length() - 1) * 0.30103)}"


def _progress_figures(now: Standings, job: Job[Study]) -> None:
    left, needed = job.control.progress.seconds_left, now.seconds_to_finish
    best = formatted(now.best_score, now.problem.settings.metric)
    settled = f"of {_set_count(now.sets)}; all with up to {counted(now.settled_up_to, 'attribute')}"
    pace = "until the time limit"
    if needed is not None:
        pace = f"at this pace, a full proof needs {_duration(needed)} more"
    show.figures(
        [
            show.Figure("Best so far", best, now.aim),
            show.Figure("Sets settled", f"{now.share:.1%}", settled),
            show.Figure("Time left", "…" if left is None else f"{left:.0f} s", pace),
        ]
    )


def _standings(now: Standings, table: Table, shown: int | None = None) -> None:
    """Draw the runners-up, and which attributes each count's best set has."""
    names, (left, right) = state.current().names, st.columns(2, gap="large")
    with left:
        ranking = "each count's best, ranked after the price; the scores are before it"
        show.heading("Runners-up", ranking if now.problem.settings.price else now.aim)
        show.small_table(bilevel.runners_up_table(now, names))
    with right:
        show.heading("Which attributes are in", "the best set of each count")
        if sets := bilevel.sets_by_count(now):
            grid = membership_figure(sets, "Attributes", attribute_colours(table), shown, 12, names)
            show.chart(grid, "bilevel_membership")


def live(searches: Searches, job: Job[Study], table: Table, stale: bool) -> None:
    """Draw a running search. The page polls this, and is drawn again when the search ends."""
    if job.done:
        st.rerun()
    show.headline("Searching for the best set of attributes…")
    if stale:
        show.note("This search keeps the settings it was started with.", "warning")
    if study := searches.studies.find(key_of(job.key)):
        now = searches.standings(study)
        winner = now.problem.names(now.winner)
        st.html(show.chips_html(winner, attribute_colours(table), state.current().names))
        _progress_figures(now, job)
        st.progress(job.control.progress.share)
        show.heading("Best score by count", "hollow is unproven; stop to look at a point")
        show.chart(count_figure(now, state.current().names), "by_count_live")
        _standings(now, table)
    else:
        st.progress(job.control.progress.share, job.control.progress.text or "Starting")


def picked_note(searches: Searches, study: Study, result: Result) -> None:
    """Draw a note if the user has picked a count, with a button that goes back to the winner."""
    if searches.picked is None:
        return
    now, picked_score = searches.standings(study), result.leaders_score
    score = partial(formatted, measure=study.settings.metric)
    with show.row():
        show.note(
            f"You picked this count, whose {now.aim} is {score(picked_score)}. The winner has "
            f"{counted(len(now.winner), 'attribute')} and {score(now.best_score)}."
        )
        widgets.button("Back to the winner", "to_winner", partial(searches.pick, None))


def overview(searches: Searches, study: Study, result: Result) -> None:
    """Draw the Standings tab of a search that has ended."""
    fewest = (now := searches.standings(study)).one_standard_error_choice
    with show.row():
        if 0 < fewest < len(result.attributes) and not searches.price:
            show.note(
                f"A set of {counted(fewest, 'attribute')} is within one standard error of the "
                "highest score."
            )
            widgets.button("Show it", "show_fewest", partial(searches.pick, fewest))
    _standings(now, result.table, len(result.model.attributes))


def recommended(visit: Visit, table: Table) -> Settings:
    """The bilevel selector's default settings under the user's rules.

    If the rules conflict, they are ignored.
    """
    question = as_published(visit.settings, LEADER_TUNING)
    if find_conflict(table, question):
        question = Settings()
    return visit.cache.remember(
        "bilevel default", question, lambda: bilevel_default(table, question)
    )


def default_row(visit: Visit, table: Table) -> None:
    """Say which formulation is set, beside the buttons for the default and the paper's."""
    tuning, default = tuning_of(visit.config.bilevel, PAGE), recommended(visit, table)
    is_default = tuning == (wanted := tuning_of(default, PAGE))
    is_published = tuning == tuning_of(as_published(visit.settings, LEADER_TUNING), PAGE)

    def go_back() -> None:
        visit.config.tunings.pop(PAGE, None)
        if tuning_of(visit.config.bilevel, PAGE) != wanted:  # rules have changed the cap
            visit.config.tune(PAGE, **wanted)

    text = "This is the paper's formulation." if is_published else "This is your own tuning."
    if is_default or PAGE not in visit.config.tunings:
        cap = tuning["max_attributes"]
        aim, folds = MEASURES[default.metric], counted(default.folds, "fold")
        text = f"The default: curves, judged by {aim} over {folds}."
        if cap:
            text += f" Up to {counted(cap, 'attribute')} can be proven on a table of this size."
    default_model.buttons_row(text, go_back, is_default, is_published, HELP)


def independent_check(visit: Visit, result: Result, stale: bool) -> None:
    """Draw the tab that checks the search against the paper's mixed-integer model."""
    if reason := result.table.target_type.lacks.get("kkt"):
        show.note(f"{reason} “Verify this model”, under “Can I trust it?”, checks the fit.")
        return
    st.write(
        "The paper turns the two levels into one mixed-integer model, through the SVM's "
        "optimality conditions. HiGHS solves it here, sharing no code with the search."
    )
    with st.container():
        posed = progress.outcome("kkt problem", result.problem, lambda _: kkt_problem(result), 2.0)
        if posed is None:
            return
        departures = posed.departures
        if departures:
            show.note(
                "That model takes only small tables, and only the paper's own settings. So the "
                "check solves the other problem below, both ways. That tests the search, and not "
                "your result. “Verify this model”, under “Can I trust it?”, checks your fit."
            )
            show.small_table(pd.DataFrame(departures, columns=["", "Yours", "The check's"]))
    work = partial(posed.solve, visit.settings.time_limit)
    label = "Check on a small sample" if posed.is_sample else "Check this result"
    widgets.button(label, "check", partial(visit.jobs.start, "kkt", result.problem, work), stale)
    if not (job := visit.jobs.get("kkt", result.problem)):
        return
    progress.watch(job)
    if not (check := job.value):
        return
    answers = check.answers
    size = "On that other problem" if departures else "On your problem"
    if check.agrees is None:
        remedy = "" if job.control.stopped else " Raise the time limit, under More options."
        show.note(f"{size}, the check ended before its proof, so it settles nothing.{remedy}")
    elif check.agrees:
        rest = " Your own result was not checked." if departures else ""
        show.note(f"{size}, the two agree.{rest}", "info" if departures else "good")
    else:
        show.note(f"{size}, the two disagree.", "warning")
    rows = {
        "Method": ["Branch-and-bound", "Single-level model"],
        f"Best {check.aim}": [f"{answer.certificate.value:.1%}" for answer in answers],
        "Seconds": [f"{answer.seconds:.3f}" for answer in answers],
        "Attributes": [
            state.current().names.joined(check.problem.names(a.model.attributes)) or "none"
            for a in answers
        ],
    }
    show.small_table(pd.DataFrame(rows))
    help_ = "It holds the encoded rows that it was made from."
    label = "Download the model as an LP file"
    downloads.button(label, "bilevel.lp", check.lp_file, disabled=stale, help=help_)
