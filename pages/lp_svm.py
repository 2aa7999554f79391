"""LP-SVM: move C1 and C2, and read the answer."""

from functools import partial

import streamlit as st

from churnsift.pages.ui import controls, frame, show, state
from churnsift.pages.ui import help as helps

table, visit = frame.need_table(), state.current()
frame.need_solver()

from churnsift.core.errors import InputError
from churnsift.core.report.scores import score_table
from churnsift.pages.ui import model_views, path_views, paths, tuning

recommendation = tuning.adopt_recommendation(visit)
conflict = None
try:
    view, job, running = paths.current_view(visit, table)
except InputError as error:
    view, conflict = None, str(error)


def more_options() -> None:
    controls.metric_box("Score")
    controls.expert_options()


with st.sidebar:
    controls.c1_slider(table)
    with st.container():
        if view:
            path_views.c2_slider(visit, view)
    settings = visit.settings
    controls.cap_slider(
        "cap",
        1,
        len(table.attributes),
        settings.max_attributes,
        lambda cap: visit.change(max_attributes=cap),
    )
    st.button(
        "Back to the suggested count",
        type="tertiary",
        disabled=settings.c2 is None and settings.max_attributes is None,
        on_click=lambda: visit.change(c2=None, max_attributes=None),
    )
    controls.model_kind()
    with st.container():
        tuning.recommend_button(visit, table)
    controls.rules(table)
    controls.fold("More options", "options_open", more_options)

if conflict:
    show.headline("Your rules cannot all be met.")
    show.note(conflict, "error")
    st.stop()
if view is None:
    show.headline("Looking for good sets of attributes…")
    show.watch(job, "proof", lambda: bool(paths.paths_of(visit, table).runs), running)
    if not running and not job.error:
        st.button("Start again", on_click=visit.jobs.clear, args=("proof",))
    st.stop()

result = view.result
with show.stale(view.stale, "answer"):
    model_views.answer(result, test=False, running=running)

with st.container():
    show.watch(job, "proof", partial(paths.has_news, visit, table, view), running)
    if recommendation:
        show.note(recommendation)
    tuning.hint(visit, table, result)
    with st.container(horizontal=True):
        model_views.keep_buttons(result, "lp")
        revealed = st.session_state.get("revealed") == model_views.identity(result)
        st.button(
            "Hide test scores" if revealed else "Reveal test scores",
            help=helps.TEST,
            on_click=st.session_state.update,
            kwargs={"revealed": None if revealed else model_views.identity(result)},
        )
        if not running and (view.stale or not view.run.search.finished):
            st.button("Continue the proof", on_click=visit.jobs.clear, args=("proof",))
    if revealed:
        show.small_table(score_table({"Validation": result.model.validation, "Test": result.test}))
        for caution in set(result.cautions(test=True)) - set(result.cautions(test=False)):
            show.note(caution, "warning")

TABS = {
    "Path": lambda: path_views.charts(visit, view),
    "Effects": lambda: model_views.attribute_effects(result),
    "Errors": lambda: model_views.errors(result, revealed),
    "Can I trust it?": lambda: model_views.can_i_trust_it(result),
    "Tuning": lambda: tuning.heat_map(visit, table, path_views.shown_c2(visit, view)),
    "Concave method": lambda: path_views.concave_beside_exact(visit, view),
    "All sets": lambda: path_views.path_table(view),
}
with show.stale(view.stale, "charts"):
    show.tabs(TABS, "lp_tab")
