"""LP-SVM: move C1 and C2, and read the answer."""

from functools import partial

import streamlit as st

from churnsift.pages.ui import controls, default_model, explorer, frame, progress, show, widgets
from churnsift.pages.ui.visit import link, state

table, visit = frame.need_table(), state.current()
frame.need_solver()
frame.need_model(table)

from churnsift.core.session.tuning import c1_setting
from churnsift.core.study.study import find_conflict
from churnsift.pages.ui import model_views, preferred, trust
from churnsift.pages.ui.data import fixes
from churnsift.pages.ui.lp_svm import answers, views

config, prove_again = visit.config, partial(visit.jobs.clear, "proof")
main = st.container()
actions = st.sidebar.container(key="model_actions")


def more_options() -> None:
    """Draw the controls that are folded away in the sidebar."""
    controls.loss()
    controls.metric_box("Score")
    controls.expert_options()


def move(c1: float, epsilon: float, c2: float | None, size: float | None) -> None:
    """Put the explorer's position in force."""
    config.move_to(c1_setting(c1, table), epsilon, c2, size)


with st.sidebar:
    controls.shape()
    controls.rules(table)
    widgets.fold("More options", "options_open", more_options)
    default_model.row(visit)
    with st.container():
        if omission := link.omission(visit):
            st.caption(omission)

if conflict := find_conflict(table, config.asked):
    visit.jobs.clear(answers.PLANE)
    show.headline("Your rules cannot all be met.")
    show.note(conflict, "error")
    frame.end_page()

view, job, running = answers.current_view(visit, table)
is_current = view is not None and not view.stale
model = preferred.model_for(view.result) if view else None
reselecting = model and model_views.reselect(model, is_current and not running)
plane, source = answers.explorer_of(visit, table)
plane.recommend(config)
filling = answers.fill_plane(visit, table)
with main:
    result = model if is_current else None
    explorer.show(source, plane.position(config), result, move, running=running)
    with st.container():
        views.offer(visit)

if view and model:
    with actions:
        with show.row():
            model_views.keep_buttons(model, view.study, view.stale)
        preferred.back_button(model)
        revealed = model_views.reveal_button(model)
        views.download_explorer(visit, view, model, plane)
        fixes.model_buttons(visit, model, view.stale)
        if revealed:
            model_views.test_figure(model)
    model_views.score_rows(model, revealed)
    if model.in_place_of and is_current:
        visit.navigation.shown_settings = model.settings
    with show.stale(view.stale, "charts"):
        widgets.tabs(
            {
                "All sets": partial(views.all_sets, visit, view),
                "Effects": partial(model_views.attribute_effects, model),
                "Errors": partial(model_views.errors, model, revealed),
                "Can I trust it?": partial(trust.can_i_trust_it, model),
            },
            "lp_tab",
        )

# Last, or a search with frequent news would start the page again before the rest is drawn.
with st.sidebar, st.container(key="proving"):
    progress.watch(job, partial(answers.has_news, visit, table, view), running)
    if not running and not (view and is_current and view.study.finished):
        widgets.button("Continue the proof", "prove", prove_again, width="stretch")
    if not filling.done:
        progress.offer_stop(filling)
        progress.rerun_when_done(filling, progress.BACKGROUND_POLL_SECONDS)
    elif filling.control.stopped or filling.error:
        fill_again = partial(visit.jobs.clear, filling.slot)
        widgets.button("Continue the map", "fill", fill_again, help=filling.error, width="stretch")
    if reselecting:
        progress.rerun_when_done(reselecting)
