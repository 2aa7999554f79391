"""The Campaign page while the kept model says whom the offer keeps."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from churnsift.core.base.arrays import Ints
from churnsift.core.base.errors import InputError, Question
from churnsift.core.base.wording import counted
from churnsift.core.campaign.campaign import ControlGroup
from churnsift.core.report.sections.section import Section
from churnsift.core.report.text import scores
from churnsift.core.report.text.campaign import going_by
from churnsift.core.table.treatment import CALL, UPLIFT_COLUMN
from churnsift.core.targets.uplift import UPLIFT, report, sections
from churnsift.core.targets.uplift.charts import worth_figure
from churnsift.core.targets.uplift.model import UpliftScores
from churnsift.core.targets.uplift.plan import USUAL_CONTROL, UpliftPlan
from churnsift.pages.ui import renaming, show, widgets
from churnsift.pages.ui.campaign import calls, inputs, models, sidebar
from churnsift.pages.ui.campaign.handover import hand_over_model
from churnsift.pages.ui.campaign.inputs import KeptUplift
from churnsift.pages.ui.campaign.measured import did_it_work
from churnsift.pages.ui.campaign.pinned import pinned
from churnsift.pages.ui.remedies import on_page
from churnsift.pages.ui.visit.state import Visit

KIND = UPLIFT


def _control(visit: Visit) -> tuple[float, Callable[[float], None]]:
    """The percentage held back, and its setter. Unlike a list by risk, this has one by default."""
    _, percentage, change = visit.choices.preference("uplift_control", 100 * USUAL_CONTROL)
    return min(max(percentage, 0.0), 50.0), lambda new: change(float(new))


def _plan(visit: Visit, scored: UpliftScores) -> UpliftPlan:
    held_back = ControlGroup(_control(visit)[0] / 100, visit.campaign.control_group.seed)
    asked = scored.remaining, visit.campaign.economics, held_back
    plan = visit.cache.remember("uplift plan", asked, lambda: UpliftPlan(*asked))
    _ = plan.groups  # which raises if the value column will not do
    return plan


def _table(listing: pd.DataFrame, plan: UpliftPlan, has_examples: bool) -> None:
    hidden = [plan.scored.model.origin.dated_by, "example_prices", CALL]
    listing = listing.drop(columns=hidden, errors="ignore")
    uplift = st.column_config.NumberColumn(
        "Uplift", format="percent", step=0.001, help="The fall in the chance of leaving"
    )
    titles = {UPLIFT_COLUMN: uplift, "rank": "Rank", **calls.column_titles(has_examples)}
    st.dataframe(listing.loc[:, (listing != "").any()], hide_index=True, column_config=titles)


def _whom_to_call(visit: Visit, kept: KeptUplift, plan: UpliftPlan) -> None:
    if not len(plan.ranking):
        st.caption("There is nobody to list.")
        return
    left, right = st.columns([3, 2], gap="large")
    with left:
        show.chart(worth_figure(plan), "worth")
    with right:
        show.section(Section("", lines=sections.call_lines(plan, visit.names)))
    carry = calls.list_options(visit, plan.scored, *_control(visit))
    examples = visit.campaign.economics.example_amounts

    def listing(rows: Ints) -> pd.DataFrame:
        return calls.readable(plan.listing(rows, carry, visit.names), examples)

    everyone = lambda: plan.listing(plan.ranking), "Every current customer"
    calls.buttons(listing, plan.groups, everyone)
    if count := len(called := plan.groups[0]):
        shown = called[: calls.SHOWN_ROWS]
        show.heading(
            "The call list", f"the first {len(shown):,} of {count:,}" if len(shown) < count else ""
        )
        _table(listing(shown), plan, bool(examples))
    if kept.upload and (notices := plan.scored.notices):
        show.heading("About these customers")
        show.lines(notices)


def _quality(visit: Visit, kept: KeptUplift) -> None:
    model, names = kept.model, visit.names
    parts = [
        sections.whom_it_keeps(model, names),
        *([sections.evidence(model)] if model.varies else []),
    ]
    for k, part in enumerate(parts):
        show.heading(part.heading)
        left, right = st.columns([3, 2], gap="large")
        with left:
            assert part.figure
            show.chart(part.figure, f"uplift_{k}")
        with right:
            show.section(part)
    rename = partial(renaming.of_model, visit, model, model.counts.bins)
    if model.attributes:
        widgets.fold("Rename attributes and values", "renaming_open", rename)
    show.small_table(scores.score_table({"Test": model.test.scores}))
    st.caption(
        "These scores are of a refit on training and validation rows, so they differ a little from "
        "the selector's. Its effects are scaled to what cross-validation bears out."
    )
    title = f"Effect in points, from {model.formula.intercept:z.1f}, with the others held fixed"
    models.proof_and_effects(model, models.effects_table(model, names, title, {}))


def _whose(scored: UpliftScores, file: str) -> str:
    gone = f"; {scored.gone:,} have already left{going_by(scored)}" if scored.gone else ""
    who = counted(len(scored.remaining.frame), "current customer")
    return f"The list is drawn from the {who} in {file}{gone}."


def page(visit: Visit, kept: KeptUplift) -> None:
    """Draw the headline and the tabs for a model of uplift."""
    model, job = kept.model, inputs.ranking(visit, kept)
    running = job is not None and not job.done
    scored = job.value if job and not isinstance(job.value, Question) else None
    plan, error_text = None, job.error if job else None
    try:
        plan = scored and _plan(visit, scored)
    except InputError as error:
        error_text = on_page(error.notice)
    with st.container():
        lead = report.headline(model, visit.names)
        st.html(
            show.headline_html(sections.call_sentence(plan) if plan else lead)
            + (show.lead_html(lead) if plan else "")
            + show.chips_html(model.attributes, kept.colours, visit.names)
        )
        of_file = (
            [*(scored.warnings if kept.upload else ()), *scored.value_notices] if scored else []
        )
        for text in (*model.cautions, *map(on_page, of_file)):
            show.note(text, "warning")
        if error_text:
            show.note(error_text, "error")
        elif job is None:
            show.note("To get a call list, give this model a file of customers to score.")
        elif running or isinstance(job.value, Question):
            sidebar.scoring_status(visit, kept, job, running)
        elif scored:
            show.note(_whose(scored, kept.file_name))
    # Example prices must not reach a manager as if they were findings.
    is_priced = not visit.campaign.economics.example_amounts
    story = [sections.whom_to_call(plan, visit.names)] if plan and is_priced else []
    tabs: dict[str, Callable[[], None]] = {
        "Whom to call": partial(_whom_to_call, visit, kept, plan) if plan else calls.nobody,
        "The model": partial(_quality, visit, kept),
        "Did it work?": partial(did_it_work, visit, has_save_rate=False),
        "Pinned models": partial(pinned, visit),
        "Hand over": partial(hand_over_model, visit, kept, story),
    }
    widgets.tabs(tabs, "uplift_tab")
