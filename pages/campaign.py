"""Campaign: put the kept model to work."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from churnsift.pages.ui import frame, progress, show, widgets
from churnsift.pages.ui.visit import state

visit = state.current()
if any(model.result for model in visit.models):
    frame.need_solver()

from churnsift.core.base.errors import InputError, Question
from churnsift.core.report.text import campaign
from churnsift.core.report.text.final_model import headline
from churnsift.pages.ui.campaign import (
    calls,
    inputs,
    models,
    predictions,
    segments,
    sidebar,
    uplift,
)
from churnsift.pages.ui.campaign.customer import one_customer
from churnsift.pages.ui.campaign.handover import hand_over
from churnsift.pages.ui.campaign.measured import did_it_work
from churnsift.pages.ui.campaign.pinned import pinned
from churnsift.pages.ui.records import next_month
from churnsift.pages.ui.remedies import on_page
from churnsift.pages.ui.visit.jobs import Job

# The pages of the other target types. The rest of this one is for a model of churn.
OWN_PAGES: dict[str, Callable[..., None]] = {
    page.KIND.name: page.page for page in (predictions, uplift)
}
kept = inputs.kept_model(visit)

if isinstance(kept, Job):
    show.headline("This model could not be kept." if kept.error else "Fitting the model to keep…")
    if progress.follow(kept) or (kept.done and kept is visit.jobs.get("refit")):
        st.rerun()
    if kept.done:
        pinned(visit)
    frame.end_page()
if kept is None and visit.models:
    show.headline("Keep one of your models.")
    pinned(visit)
    sidebar.model_uploader(visit)
    frame.end_page()
if kept is None and visit.campaign.trial.outcomes:
    show.headline("Did the campaign work?")
    did_it_work(visit)
    with st.sidebar:
        sidebar.prices(visit.campaign)
        sidebar.model_uploader(visit)
    frame.end_page()
if kept is None:
    show.headline("Keep a model first.")
    st.write("Press **Keep this model** on a selector's page, and this page puts it to work.")
    label, page = ("Go to LP-SVM", "lp_svm") if visit.table else ("Load a table", "data")
    widgets.page_button(label, page, type="primary")
    sidebar.model_uploader(visit)
    show.heading("Or measure a campaign that has run")
    did_it_work(visit)
    frame.end_page()

with st.sidebar:
    sidebar.draw(visit, kept)
with st.container():
    if kept.model.origin.recipe:
        next_month.follow(visit, kept.model.recipe)
if own_page := OWN_PAGES.get(kept.model.target_type.name):
    own_page(visit, kept)
    frame.end_page()

model, file, job = kept.model, kept.file_name, inputs.scoring(visit, kept)
# Asked once: a job that ends halfway down the page must still bring the page back.
running = job is not None and not job.done
scored = job.value if job and not isinstance(job.value, Question) else None
checking = inputs.checking(visit, scored) if scored else None
is_checking = checking is not None and not checking.done
plan, count, error_text = None, 0, None
try:
    plan, count = calls.current_plan(visit, kept.named, scored) if scored else (None, 0)
except InputError as error:
    error_text = on_page(error.notice)

with st.container():
    lead = headline(model)
    sentence = campaign.headline(plan, count) if plan and model.test.scores.has_signal else lead
    if plan and count and plan.basis == "back-test" and sentence != lead:
        sentence += f" That counts past leavers: today's list has {count:,}."
    if checking and not is_checking and (doubt := segments.doubt(checking, file)):
        sentence = doubt  # a profit would count the customers whom calls saved as wasted calls
    st.html(
        show.headline_html(sentence)
        + (show.lead_html(lead) if sentence != lead else "")
        + show.chips_html(model.attributes, kept.colours, visit.names)
    )
    for text in filter(None, [error_text, job.error if job else None]):
        show.note(text, "error")
    for text in [
        *model.cautions,
        *map(on_page, scored.newest.warnings if scored and not scored.is_model_table else []),
        *map(on_page, scored.value_notices if scored else ()),
    ]:
        show.note(text, "warning")
    if job is None:
        wanted = "new records" if model.origin.recipe else "a file of customers"
        show.note(f"To get a call list, give this model {wanted} to score.")
    elif running or isinstance(job.value, Question):
        sidebar.scoring_status(visit, kept, job, running)
    elif scored:
        show.note(calls.context(visit, scored, file, plan, count))
    if checking and is_checking:
        progress.rerun_when_done(checking)
    elif checking:
        segments.verdict(visit, checking, file)

new_customers = None if scored and scored.is_model_table else scored
review = partial(segments.review_tab, visit, scored, checking, file) if scored else calls.nobody
call_list = partial(calls.whom_to_call, visit, kept.named, plan, count) if plan else calls.nobody
tabs: dict[str, Callable[[], None]] = {
    "Whom to call": call_list,
    "The model": partial(models.quality, visit, kept, new_customers, checking),
    "Did it work?": partial(did_it_work, visit),
    "Review": review,
    "One customer": partial(one_customer, visit, scored) if scored else calls.nobody,
    "Pinned models": partial(pinned, visit),
    "Hand over": partial(hand_over, visit, kept, scored, plan, count),
}
widgets.tabs(tabs, "campaign_tab")
