"""Bilevel: search for the set with the best validation score."""

from functools import partial

import streamlit as st

from churnsift.pages.ui import controls, frame, show, state
from churnsift.pages.ui import help as helps

table, visit = frame.need_table(), state.current()
frame.need_solver()

from churnsift.pages.ui import bilevel_views, model_views

contest = visit.remember("contest", None, bilevel_views.Contest)
job = visit.jobs.get("bilevel")
if job:
    job.wait(0.3 if job.control.stopped else 0.0)
running = job is not None and not job.done
search, stale = contest.search, contest.is_stale(visit)


def more_options() -> None:
    controls.choice(
        "A row counts as right by", "rule", {"sign": "Sign", "margin": "Margin"}, helps.RULE
    )
    st.number_input("Folds", 1, 20, help=helps.FOLDS, **controls.setting("folds"))
    controls.expert_options()


with st.sidebar:
    if running and job:
        st.button(
            "Stop and keep the best", type="primary", width="stretch", on_click=job.control.stop
        )
    else:
        resumes = search is not None and not stale
        st.button(
            "Continue the search"
            if resumes and search and not search.finished
            else "Start the search",
            type="primary",
            width="stretch",
            disabled=bool(resumes and search and search.finished),
            on_click=contest.start,
            args=(visit, table),
        )
    controls.metric_box("Aim")
    controls.c1_slider(table)
    controls.cap_slider(
        "bilevel_cap",
        1,
        len(table.attributes),
        contest.cap,
        lambda cap: setattr(contest, "cap", cap),
    )
    controls.model_kind()
    controls.rules(table)
    controls.fold("More options", "options_open", more_options)

if running and job:
    bilevel_views.live(contest, job, table, stale)
    st.stop()

if search is None:
    show.headline("Which attributes score best on rows that the model has not seen?")
    if job and job.error:
        show.note(job.error, "error")
    st.write(
        "LP-SVM picks the set that fits the training rows best. The bilevel selector instead "
        "judges every set's SVM on the validation rows. It settles small sets first, so you can "
        "stop at any time and keep a good answer, with a true statement of what is proven."
    )
    st.button(
        "Start the search", type="primary", key="start", on_click=contest.start, args=(visit, table)
    )
    st.stop()

result = visit.remember("bilevel", (job, contest.count), partial(contest.result, table, search))
with st.container():
    if job and job.error:
        show.note(job.error, "error")
    if stale:
        show.note("The settings have changed since this search. Start it again.", "warning")


with show.stale(stale, "answer"):
    model_views.answer(result, test=True)
    with st.container(horizontal=True):
        model_views.keep_buttons(result, "bilevel")
    show.tabs(
        {
            "Standings": partial(bilevel_views.overview, contest, search, result),
            "Effects": lambda: model_views.attribute_effects(result),
            "Errors": lambda: model_views.errors(result, test=True),
            "Can I trust it?": lambda: model_views.can_i_trust_it(result),
            "Independent check": lambda: bilevel_views.independent_check(visit, result.task),
        },
        "bilevel_tab",
    )
