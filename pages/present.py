"""Present: one picture that fills the screen, with two sliders."""

from dataclasses import replace

import streamlit as st

from churnsift.pages.ui import frame, progress, show, widgets
from churnsift.pages.ui.visit import link, state

table, visit = frame.need_table(), state.current()
if reason := table.target_type.lacks.get("present"):
    show.headline(reason)
    st.write("Campaign has a report on the kept model to show instead.")
    widgets.page_button("Go to Campaign", "campaign", type="primary")
    frame.end_page()
frame.need_solver()

from churnsift.core.base.control import Control
from churnsift.core.report.explorer.picture import opening_count, picture_content
from churnsift.core.report.text import presentation
from churnsift.core.study.models_by_count import by_count, models_by_count
from churnsift.pages.ui import preferred
from churnsift.pages.ui.lp_svm import answers
from churnsift.pages.ui.present import picture

named = visit.models.kept
if named and not named.target_type.offers("present"):
    named = None
if named:
    named.catch_up()
# The kept model comes with its own roles and split, also if those have changed since.
kept = named.result if named and named.is_of(visit.upload) else None
if not kept:
    frame.need_model(table)
last = answers.last_view(visit, table)
table, asked = (kept.table, kept.settings) if kept else (table, visit.config.asked)
is_final = last and last.asked == asked and last.result.selection.certificate.proven
known = kept or (last.result if last and is_final else None)
on_view = preferred.model_for(last.result) if last and last.asked == asked else None
subject = {"settings": asked.keywords, "model": named.key if named and kept else None}
linked = picture.from_link(visit, subject)
base_rate = named.base_rate if named and kept else linked.base_rate
attributes = () if kept else linked.attributes
if on_view and on_view.in_place_of and not kept:
    attributes = tuple(on_view.attributes)


def prepare(control: Control) -> tuple[list[presentation.Scene], int]:
    """Return a scene for each count, and the count of the user's model.

    A scene shows the best set of its count, except that the user's own model is shown at its count.
    """
    result, models = models_by_count(table, asked, known, attributes, control)
    return presentation.scenes(result, models, base_rate, control), len(result.attributes)


job = visit.jobs.ensure("present", (asked, known, base_rate, attributes), prepare)
top = st.container()
if not progress.follow(job, 0.5) or job.value is None:
    with top:
        show.headline("Nothing to present." if job.error else "Getting the picture ready…")
    frame.end_page()

scenes, model_count = job.value
if not scenes:
    show.headline("No attribute tells who will leave. Try other settings on the LP-SVM page.")
    frame.end_page()

content = picture_content(table, asked, scenes, visit.names, base_rate)
if omission := link.omission(visit):
    content["notes"].append((omission, ""))
if named and not kept:
    why = "is of another table" if named.result else "comes from a model file, without its table"
    text = f"These are the LP-SVM page's models, since the kept one, {named.name}, {why}."
    content["notes"].append((text, "cs-note"))
view = picture.show(visit, subject, content, opening_count(scenes, model_count))
if kept:
    visit.navigation.shown_settings = (
        by_count(asked).replace(max_attributes=model_count) if asked.is_bilevel else asked
    )
    if asked.is_bilevel or not kept.selection.certificate.proven:  # no settings give that set
        attributes = tuple(kept.attributes)
visit.navigation.shown_view = replace(view, base_rate=base_rate, attributes=attributes)
