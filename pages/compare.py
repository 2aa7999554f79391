"""Compare: the papers' experiment on this table."""

import streamlit as st

from churnsift.pages.ui import frame, show, state

table, visit = frame.need_table(), state.current()
frame.need_solver()

from churnsift.core.report import comparison as tables
from churnsift.pages.ui import compare_views as views

with st.sidebar:
    top = st.container()
    methods = views.method_ticks()
    question = views.question(visit, table)

record, job = views.record_of(visit), visit.jobs.get(views.SLOT)
running = job is not None and not job.done
latest = record.comparison  # read once: the job replaces it as lines finish
comparison = latest and latest.only(methods)
is_stale = latest is not None and record.question != question
complete = [line.method for line in latest.lines if line.complete] if latest else []
waiting = [method for method in methods if is_stale or method not in complete]
order = (visit, table, question, methods)

with top:
    st.button(
        "Run the comparison",
        type="primary",
        width="stretch",
        disabled=running or not waiting,
        on_click=views.start,
        args=order,
    )
    measure = views.measure_box()

if not comparison or comparison.count is None:
    show.headline("Comparing the methods…" if running else "Would another method choose better?")
    show.note(views.plan(question, methods), "info" if methods else "warning")
    if job:
        show.watch(job, views.SLOT, lambda: record.comparison is not latest)
    for problem in tables.problems(comparison) if comparison else []:
        show.note(problem, "warning")
    if methods:
        if not running:
            st.button("Compare them", type="primary", on_click=views.start, args=order)
        views.roster(methods)
    st.stop()

with top:
    count = views.count_slider(record, comparison)
with show.stale(is_stale, "answer"):
    views.answer(comparison, measure, count)

with st.container():
    if job:
        show.watch(job, views.SLOT, lambda: record.comparison is not latest)
    if waiting and not running:
        show.note(views.what_is_missing(is_stale, waiting), "warning")
    for problem in tables.problems(comparison):
        show.note(problem, "warning")
    for notice in comparison.notices:
        show.note(notice)
    if not is_stale and question.shape == "linear" and tables.needs_curves(comparison, count):
        show.note("Straight lines may be holding LP-SVM back. Try Curves, under More options.")

TABS = {
    "Score by count": lambda: views.curves(record, comparison, measure, count),
    "Table": lambda: views.table_one(comparison, measure),
    "Intervals": lambda: views.intervals(comparison, measure, count),
    "Agreement": lambda: views.agreement(comparison, count),
    "Run times": lambda: views.run_times(comparison),
}
with show.stale(is_stale, "charts"):
    show.tabs(TABS, "compare_tab")
    views.downloads(comparison, measure, count)
