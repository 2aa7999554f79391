"""Compare: the papers' experiment on this table."""

from functools import partial

import streamlit as st

from churnsift.pages.ui import frame, progress, show, widgets
from churnsift.pages.ui.visit import state

table, visit = frame.need_table(), state.current()
frame.need_solver(bilevel=True)

from churnsift.core.base.notices import Notice
from churnsift.core.comparison.run import in_force, set_aside
from churnsift.core.report.text import comparison as tables
from churnsift.pages.ui.compare import views
from churnsift.pages.ui.compare.running import start as start_comparison

with st.sidebar:
    top = st.container()
    methods = views.method_ticks(visit)
    question = views.question(visit, table)
unused = [*set_aside(visit.config.settings_of(views.SLOT))]
if question.shape == "linear" and visit.settings.shape != "linear":
    text = (
        "The selectors have straight lines here, as published, while the LP-SVM page's model has "
        + (
            "pairs. The line “LP-SVM, pairs” is the nearest to it."
            if visit.settings.shape == "pairs"
            else "curves. To give them curves too, choose that under More options."
        )
    )
    unused.append(Notice("unshared", text))

record, job = visit.compared, visit.jobs.get(views.SLOT)
running = job is not None and not job.done
latest = record.comparison  # read once: the job replaces it as lines finish
comparison = latest and latest.only(methods)
is_stale = latest is not None and record.question != question
complete = [line.method for line in latest.lines if line.complete] if latest else []
waiting = [method for method in methods if is_stale or method not in complete]
start = partial(start_comparison, visit, table, question, methods)

with top:
    idle = running or not waiting
    widgets.button("Run the comparison", "run", start, idle, type="primary", width="stretch")
    measure = views.measure_box(visit)

if not comparison or comparison.count is None:
    show.headline("Comparing the methods…" if running else "Would another method choose better?")
    show.note(views.plan(question, methods), "info" if methods else "warning")
    for notice in (*in_force(question), *unused):
        show.note(notice)
    if job:
        progress.watch(job, lambda: record.comparison is not latest, running)
    for error_text in tables.problems(comparison) if comparison else []:
        show.note(error_text, "warning")
    if methods:
        if not running:
            widgets.button("Compare them", "start", start, type="primary")
        views.roster(methods, question)
    frame.end_page()

with top:
    count = views.count_slider(record, comparison)
with show.stale(is_stale, "answer"):
    views.answer(comparison, measure, count, running)

with st.container():
    if job:
        progress.watch(job, lambda: record.comparison is not latest, running)
    if waiting and not running:
        show.note(views.what_is_missing(is_stale, waiting), "warning")
    for error_text in tables.problems(comparison):
        show.note(error_text, "warning")
    for notice in (*comparison.notices, *unused):
        show.note(notice)
    is_straight = question.shape == visit.settings.shape == "linear"
    if not is_stale and is_straight and tables.needs_curves(comparison, count):
        show.note(
            "Straight lines may be holding the selectors back. Try Curves, under More options."
        )

TABS = {
    "Score by count": lambda: views.curves(visit, comparison, measure, count),
    "Table": lambda: views.results_by_count(comparison, measure),
    "Intervals": lambda: views.intervals(comparison, measure, count),
    "Agreement": lambda: views.agreement(comparison, count),
    "Run times": lambda: views.run_times(comparison),
}
with show.stale(is_stale, "charts"):
    widgets.tabs(TABS, "compare_tab")
    views.download_buttons(comparison, measure, count, table, question, is_stale)
