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
    """The report follows the choice too."""
    offered, (_, chosen, change) = candidates(scored), visit.choices.preference(name, "")
    column = chosen if chosen in offered else first
    options = {own: visit.names(own) for own in dict.fromkeys([*offered, column])}
    widgets.select(label, name, options, column, change, width=340)
    return column


def chosen(visit: Visit, name: str) -> tuple[str, ...]:
    return (column,) if (column := visit.choices.preference(name, "")[1]) else ()


def losses(visit: Visit, plan: CampaignPlan) -> None:
    found = Losses(plan.everyone, plan.economics, visit.names)
    if not found.is_sound:
        return
    rows = found.rows
    show.heading(found.heading)
    label = "At risk by" if found.is_forecast else "Lost by"
    column = _column(visit, rows, label, "risk_by", main_column(rows)[0])
    with st.container():
        segmented = progress.outcome(
            "segments", (rows, column), lambda _: SegmentedColumn.chosen(rows, column), 1.0
        )
    if segmented:
        formula = "Revenue at risk is each customer's risk times their value, added up."
        show.section(sections.losses(found, [segmented], formula if found.is_forecast else ""))


def verdict(visit: Visit, job: Job[Check | InputError], file: str) -> None:
    """For the top of the page."""
    if isinstance(found := job.value, Check):
        said = check_words.in_brief(found, file, visit.names)
        show.note(f"{said} See Review.", TONES[found.verdict])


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
    """`job` checks a file that is not the model's own."""
    if job is None:
        _review(
            visit, visit.cache.remember("labelled", scored, lambda: labelled(scored)), file, None
        )
        st.caption("To check whether the model still holds, score a later file that has outcomes.")
    elif isinstance(found := job.value, Check):
        show.heading(check_words.headline(found, file))
        show.lines(check_words.notices(found, visit.names))
        changed = (matching(name, scored.columns) for name, _ in found.changed if name)
        _review(visit, found.scored, file, next(changed, [None])[0])
    elif isinstance(found, InputError):
        show.note(f"{file} cannot check the model. {found.notice.text}")
    else:
        progress.follow(job)
