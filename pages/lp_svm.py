"""LP-SVM: move C1 and C2, and read the answer."""

from functools import partial

import streamlit as st

from churnsift.pages.ui import controls, default_model, frame, progress, show, widgets
from churnsift.pages.ui.visit import link, state

table, visit = frame.need_table(), state.current()
frame.need_solver()
frame.need_model(table)

from churnsift.core.report.text.scores import score_table
from churnsift.core.study.study import find_conflict
from churnsift.pages.ui import model_views
from churnsift.pages.ui.data import fixes
from churnsift.pages.ui.lp_svm import answers, path_tab, path_views, tuning

if conflict := find_conflict(table, visit.config.asked):
    view = answers.last_view(visit, table)
else:
    view, job, running = answers.current_view(visit, table)
prove_again = partial(visit.jobs.clear, "proof")


def more_options() -> None:
    """Draw the controls that are folded away in the sidebar."""
    controls.metric_box("Score")
    controls.expert_options()


with st.sidebar:
    controls.c1_slider(table)
    with st.container():
        if view:
            path_views.c2_slider(visit, view)
    controls.epsilon_slider(table)
    controls.cap_slider("cap", table)
    with st.container(key="size_note"):
        st.caption(path_views.size_note(visit))
    controls.model_kind()
    controls.rules(table)
    widgets.fold("More options", "options_open", more_options)
    if omission := link.omission(visit):
        st.caption(omission)

if conflict:
    show.headline("Your rules cannot all be met.")
    show.note(conflict, "error")
    frame.end_page()
if view is None:
    show.headline("Looking for good sets of attributes…")
    progress.watch(job, partial(answers.has_news, visit, table, view), running)
    if not running:
        widgets.button("Start again", "prove", prove_again)
    frame.end_page()

result = view.result
reselecting = model_views.reselect(result, not (running or view.stale))
with show.stale(view.stale, "answer"):
    model_views.answer(result, test=False, running=running)

with st.container():
    with show.row(key="actions"):
        with show.stale(view.stale, "scores"):
            model_views.score_row(result, test=False)
        model_views.keep_buttons(result, view.study, view.stale)
        revealed = model_views.reveal_button(result)
        fixes.model_buttons(visit, result, view.stale)
    with st.container():
        default_model.row(visit)
        tuning.offer(visit)
    if revealed:
        show.small_table(score_table({"Validation": result.model.validation, "Test": result.test}))
        for caution in result.cautions(test=True):
            if caution not in result.cautions(test=False):
                show.note(caution, "warning")

TABS = {
    "Path": lambda: path_tab.charts(visit, view),
    "Effects": lambda: model_views.attribute_effects(result),
    "Errors": lambda: model_views.errors(result, revealed),
    "Can I trust it?": lambda: model_views.can_i_trust_it(result),
    "Tuning": lambda: tuning.heat_map(visit, table, len(result.attributes)),
    "Concave method": lambda: path_views.concave_beside_exact(visit, view),
    "All sets": lambda: path_views.path_table(visit, view),
}
with show.stale(view.stale, "charts"):
    widgets.tabs(TABS, "lp_tab")

# Last, or a search with frequent news would start the page again before its charts are drawn.
with st.sidebar, st.container(key="proving"):  # here it takes no room from the feature path
    progress.watch(job, partial(answers.has_news, visit, table, view), running)
    if not running and (view.stale or not view.study.finished):
        widgets.button("Continue the proof", "prove", prove_again, width="stretch")
    if reselecting:
        progress.rerun_when_done(reselecting)
