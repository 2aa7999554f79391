"""By segment: what is at risk, the review, and the check on a later file."""

import streamlit as st

from churnsift.core.base.control import Control
from churnsift.core.base.errors import InputError
from churnsift.core.campaign.campaign import CampaignPlan
from churnsift.core.model.scoring.held_out import labelled
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.monitoring import check_words
from churnsift.core.monitoring.check import Check
from churnsift.core.monitoring.review import (
    Segment,
    SegmentedColumn,
    candidates,
    default_columns,
    main_column,
    review,
)
from churnsift.core.report.charts.review_chart import review_figure
from churnsift.core.report.sections import churn as sections
from churnsift.core.report.text import review as words
from churnsift.core.report.text.losses import Losses
from churnsift.core.schema.names import matching
from churnsift.pages.ui import progress, show, widgets
from churnsift.pages.ui.visit.jobs import Job
from churnsift.pages.ui.visit.state import Visit

TONES: dict[str, show.Tone] = {"holds": "good", "drifted": "warning", "worse": "error"}


def _column(visit: Visit, scored: RiskScores, label: str, name: str, first: str) -> str:
    """Draw the choice of a column to segment by, and return it. The report follows it too."""
    offered, (_, chosen, change) = candidates(scored), visit.choices.preference(name, "")
    column = chosen if chosen in offered else first
    options = {option: visit.names(option) for option in dict.fromkeys([*offered, column])}
    widgets.select(label, name, options, column, change, width=340)
    return column


def chosen(visit: Visit, name: str) -> tuple[str, ...]:
    """The column that the user chose in the box of this name, as a tuple of one or none."""
    return (column,) if (column := visit.choices.preference(name, "")[1]) else ()


def losses(visit: Visit, plan: CampaignPlan) -> None:
    """Draw the revenue that is at risk, or was lost, by segment."""
    at_risk = Losses(plan.everyone, plan.economics, visit.names)
    if not at_risk.is_sound:
        return
    rows = at_risk.rows
    show.heading(at_risk.heading)
    label = "At risk by" if at_risk.is_forecast else "Lost by"
    column = _column(visit, rows, label, "risk_by", main_column(rows)[0])
    with st.container():
        segmented = progress.outcome(
            "segments", (rows, column), lambda _: SegmentedColumn.chosen(rows, column), 1.0
        )
    formula = "Revenue at risk is each customer's risk times their value, added up."
    columns = [segmented] if segmented else []
    show.section(sections.losses(at_risk, columns, formula if at_risk.is_forecast else ""))


def doubt(job: Job[Check | InputError], file: str) -> str:
    """The page's headline if a later file may show a campaign's effect, and otherwise nothing."""
    is_doubted = isinstance(job.value, Check) and check_words.may_be_a_campaign(job.value)
    return (
        f"Fewer left in {file} than the model expected. Did a campaign run?" if is_doubted else ""
    )


def verdict(visit: Visit, job: Job[Check | InputError], file: str) -> None:
    """Say in brief whether the model holds on a later file, for the top of the page."""
    if doubt(job, file):
        text = (
            "If a campaign ran, give its call list under “Did it work?”. If none did, the model no "
            "longer holds. See Review."
        )
        show.note(text, "warning")
    elif isinstance(check := job.value, Check):
        summary = check_words.in_brief(check, file, visit.names)
        show.note(f"{summary} See Review.", TONES[check.verdict])


def _review(visit: Visit, scored: RiskScores, file: str, first: str | None) -> None:
    column = _column(visit, scored, "Review by", "review_by", first or default_columns(scored)[0])

    def work(_: Control) -> list[Segment]:
        return review(scored, SegmentedColumn.chosen(scored, column))

    with st.container():
        segments = progress.outcome("review", (scored, column), work, 1.0)
    if segments:
        show.section(sections.segment_review(segments, visit.names))
        show.aside(f"Measured on {words.reviewed_rows(scored, file)}. {words.METHOD}")
        show.chart(review_figure(segments, visit.names), "review")


def review_tab(
    visit: Visit, scored: RiskScores, job: Job[Check | InputError] | None, file: str
) -> None:
    """Draw the review by segment. `job` checks a later file, and is None for the training file."""
    if job is None:
        _review(
            visit, visit.cache.remember("labelled", scored, lambda: labelled(scored)), file, None
        )
        st.caption("To check whether the model still holds, score a later file that has outcomes.")
    elif isinstance(check := job.value, Check):
        show.heading(check_words.headline(check, file))
        show.lines(check_words.notices(check, visit.names))
        changed = (matching(name, scored.columns) for name, _ in check.changed if name)
        _review(visit, check.scored, file, next(changed, [None])[0])
    elif isinstance(check, InputError):
        show.note(f"{file} cannot check the model. {check.notice.text}")
    else:
        progress.follow(job)
