"""Bilevel: search for the set with the best validation score."""

from functools import partial
from typing import Any

import streamlit as st

from churnsift.pages.ui import controls, explorer, frame, progress, show, widgets
from churnsift.pages.ui.visit import state

table, visit = frame.need_table(), state.current()
frame.need_solver(bilevel=True)

from churnsift.core.study.recent import key_of
from churnsift.core.study.study import find_conflict
from churnsift.pages.ui import model_views, preferred, trust
from churnsift.pages.ui.bilevel import beside, views
from churnsift.pages.ui.bilevel.searches import explorer_of, searches_of
from churnsift.pages.ui.data import fixes

asked, searches = visit.config.bilevel, searches_of(visit, table)
job = visit.jobs.get("bilevel")
running = job is not None and not progress.wait(job, 0.3 if job.control.stopped else 0.0)
stale, study = not searches.show(asked), searches.shown
conflict, start = find_conflict(table, asked), partial(searches.start, visit.jobs, asked)
is_job_stale = job is not None and key_of(job.key) != key_of(asked)
error_text = conflict or (job.error if job and not is_job_stale else None)


def more_options() -> None:
    """Draw the controls that are folded away in the sidebar."""
    controls.loss()
    if table.target_type.uses("rule"):
        controls.choice("A row counts as right by", "rule", {"sign": "Sign", "margin": "Margin"})
    controls.number_box("Folds", "folds", (1, 20))
    controls.expert_options()


def move(_c1: float, _epsilon: float, price: float | None, count: float | None) -> None:
    """Put the explorer's price in force, or show the count that was clicked."""
    if price is not None:
        visit.config.tune("bilevel", price=price)
        searches.price = price
    searches.pick(None if count is None else int(count))


with st.sidebar:
    look: dict[str, Any] = {"type": "primary", "width": "stretch"}
    if study and not (running or stale or study.finished):
        widgets.button("Continue the search", "search", start, **look)
    else:
        is_off = running or bool(conflict) or not stale
        widgets.button("Start the search", "search", start, is_off, **look)
    actions = st.container(key="model_actions")
    controls.metric_box("Aim")
    controls.c1_slider(table)
    controls.epsilon_slider(table)
    with st.container():
        if asked.costs:  # the price is then part of the search, and the explorer has no slider
            controls.number_box("Price of an attribute", "price", (0, 1.0))
    controls.shape()
    controls.rules(table)
    widgets.fold("More options", "options_open", more_options)

if running and job:
    progress.offer_stop(job)
    progress.poll("bilevel", partial(views.live, searches, job, table, is_job_stale))
    frame.end_page()

if study is None:
    show.headline("Which attributes score best on rows that the model has not seen?")
    if error_text:
        show.note(error_text, "error")
    st.write(
        "LP-SVM picks the set that fits the training rows best. The bilevel selector instead "
        "judges every set's SVM on rows that it was not fitted on. It settles small sets first, so "
        "you can stop at any time and keep a good answer, with a true statement of what is proven."
    )
    views.default_row(visit, table)
    widgets.button("Start the search", "start", start, bool(conflict), type="primary")
    frame.end_page()

if visit.navigation.asked_pick and not stale:
    searches.pick(visit.navigation.asked_pick)
    visit.navigation.asked_pick = None
visit.navigation.shown_pick = None if stale else searches.picked
read = partial(study.result, searches.asked_of(study), searches.picked)
result = visit.cache.remember("bilevel", (job, study, searches.picked, searches.price), read)
model = preferred.model_for(result)
reselecting = model_views.reselect(model, not stale)
with st.container():
    if error_text:
        show.note(error_text, "error")
    if stale:
        remedy = "Change them back" if conflict else "Start it again, or change them back"
        show.note(f"The settings have changed since this search. {remedy}.", "warning")

priced, source = explorer_of(visit, study, job)
source.job = visit.jobs.ensure("counts", priced, priced.fill)
with actions:
    with show.row():
        model_views.keep_buttons(model, study, stale)
    preferred.back_button(model)
    revealed = model_views.reveal_button(model)
    fixes.model_buttons(visit, model, stale)
    if revealed:
        model_views.test_figure(model)
with show.stale(stale, "answer"):
    explorer.show(source, priced.position(searches.price, searches.picked), model, move)
    with st.container():
        views.default_row(visit, table)
        views.picked_note(searches, study, result)
    model_views.score_rows(model, revealed)
    widgets.tabs(
        {
            "Standings": partial(views.overview, searches, study, result),
            "Beside LP-SVM": partial(beside.lp_svm, visit, model),
            "Effects": lambda: model_views.attribute_effects(model),
            "Errors": lambda: model_views.errors(model, revealed),
            "Can I trust it?": lambda: trust.can_i_trust_it(model),
            "Independent check": lambda: views.independent_check(visit, result, stale),
        },
        "bilevel_tab",
    )
if reselecting:
    progress.rerun_when_done(reselecting)
