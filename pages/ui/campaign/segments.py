"""By segment: what is at risk, the review, and the check on a later file."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from churnsift.core.base.errors import InputError
from churnsift.core.charts.review_chart import review_figure
from churnsift.core.data.names import matching
from churnsift.core.model import check_words
from churnsift.core.model.campaign import Plan
from churnsift.core.model.check import Check, labelled
from churnsift.core.model.review import Segment, Segments, candidates, default_columns, review
from churnsift.core.model.scored import Scored
from churnsift.core.report import campaign
from churnsift.core.report import review as words
from churnsift.pages.ui import progress, show, widgets
from churnsift.pages.ui.visit.jobs import Job
from churnsift.pages.ui.visit.state import Visit

TONES: dict[str, show.Tone] = {"holds": "good", "drifted": "warning", "worse": "error"}


def _column(visit: Visit, scored: Scored, label: str, first: str | None = None) -> str:
    """One choice serves both tabs and the report."""
    offered, names, given = candidates(scored), visit.names, visit.campaign
    column = given.segment if given.segment in offered else first or default_columns(scored)[0]
    options = {name: names(name) for name in dict.fromkeys([*offered, column])}
    widgets.select(label, "segment", options, column, partial(setattr, given, "segment"), width=340)
    return column


def _outcome(visit: Visit, slot: str, key: Any, work: Callable[[], Any]) -> Any:
    job = visit.jobs.ensure(slot, key, lambda _: work())
    with st.container():
        return job.value if progress.follow(job, slot, 1.0) else None


def at_risk(visit: Visit, plan: Plan) -> None:
    scored, names = plan.scored, visit.names
    if not len(scored.frame):
        return
    show.heading(campaign.at_risk_sentence(scored, plan))
    column = _column(visit, scored, "At risk by")
    if own := _outcome(
        visit, "segments", (scored, column), lambda: Segments.chosen(scored, column)
    ):
        table = campaign.at_risk(scored, plan, own, names)
        show.small_table(campaign.at_risk_table(table, names(own.bins.name)))
        st.caption("Revenue at risk is each customer's risk times their value, added up.")


def verdict(visit: Visit, job: Job[Check | InputError], file: str) -> None:
    """For the top of the page."""
    if isinstance(found := job.value, Check):
        first = check_words.findings(found, visit.names)[:1]
        rest = [notice.text for notice in first] + ["See Review."]
        if found.scored.is_learnt:
            show.note(check_words.remarks(found)[0])
        else:
            show.note(" ".join([check_words.headline(found, file), *rest]), TONES[found.verdict])


def _review(visit: Visit, scored: Scored, file: str, first: str | None) -> None:
    column, names = _column(visit, scored, "Review by", first), visit.names

    def work() -> list[Segment]:
        return review(scored, Segments.chosen(scored, column))

    if found := _outcome(visit, "review", (scored, column), work):
        show.heading(words.review_sentence(found, names), f"{words.reviewed_rows(scored, file)}.")
        show.small_table(words.review_table(found, names))
        st.caption(words.METHOD)
        show.chart(review_figure(found, names), "review")


def review_tab(
    visit: Visit, scored: Scored, job: Job[Check | InputError] | None, file: str
) -> None:
    """`job` checks a file that is not the model's own."""
    if job is None:
        _review(visit, visit.remember("labelled", scored, lambda: labelled(scored)), file, None)
        st.caption("To check whether the model still holds, score a later file that has outcomes.")
    elif isinstance(found := job.value, Check):
        show.heading(check_words.headline(found, file))
        show.lines(check_words.notices(found, visit.names))
        changed = (matching(name, scored.columns) for name, _ in found.changed if name)
        _review(visit, found.scored, file, next(changed, [None])[0])
    elif isinstance(found, InputError):
        show.note(f"{file} cannot check the model. {found.notice.text}")
    else:
        progress.follow(job, "check")
