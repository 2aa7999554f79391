"""What leaves the dashboard: the model file, the report, the slides and the query."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from churnsift.core.base.control import Control
from churnsift.core.base.errors import InputError
from churnsift.core.campaign.campaign import CampaignPlan
from churnsift.core.campaign.trial import Trial
from churnsift.core.model.base import Model
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.model.sql.dialects import DIALECTS
from churnsift.core.model.sql.from_records import RECORD_DIALECTS, from_records
from churnsift.core.model.sql.query import TABLE, to_sql
from churnsift.core.report.export.html import to_html
from churnsift.core.report.sections.measured import measured_section
from churnsift.core.report.sections.section import Section
from churnsift.core.report.text.findings import Findings
from churnsift.core.saved_model import SavedModel
from churnsift.core.schema.names import matching
from churnsift.core.session.project.content import CampaignInputs
from churnsift.pages.ui import downloads, show, widgets
from churnsift.pages.ui.campaign import segments
from churnsift.pages.ui.campaign.inputs import KeptClassifier, KeptModel
from churnsift.pages.ui.campaign.measured import prices_of
from churnsift.pages.ui.data import work
from churnsift.pages.ui.visit.state import Visit


def _query(visit: Visit, model: Model) -> None:
    """Draw the SQL that scores as the model does, with its options."""
    show.heading("For the database team", "the same scores, from one query")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name, is_raw, change = visit.choices.preference("sql_from_records", False)
        if model.origin.recipe:
            ways = {False: "The built table", True: "The raw records"}
            look = {"help": "From the raw records, the query also makes the attributes."}
            widgets.select("Start from", name, ways, is_raw, change, **look)
        is_raw = is_raw and bool(model.origin.recipe)
        offered = RECORD_DIALECTS if is_raw else tuple(DIALECTS)
        titles = {key: DIALECTS[key].title for key in offered}
        dialect = widgets.stored_select("Database", "dialect", titles)
        name, table, change = visit.choices.preference("sql_table", "")
        if not is_raw:
            widgets.field(st.text_input, "Table", name, table, change, placeholder=TABLE)
        name, risk, change = visit.choices.preference("sql_risk", False)
        if has_risk := model.target_type.offers("probability"):
            widgets.field(st.checkbox, "Add the risk", name, risk, change)
        try:
            if is_raw:
                query = from_records(model, dialect, None, risk and has_risk)
            else:
                query = to_sql(model, dialect, table.strip(" .") or TABLE, risk and has_risk)
        except InputError as error:
            show.note(error.notice.text, "warning")
            return
        file = model.target_type.wording.SQL_FILE
        downloads.button("Download the SQL", file, lambda: query, type="primary")
    st.code(query, "sql", height=300)


def _columns(visit: Visit, model: SavedModel) -> DeltaGenerator:
    """Draw the downloads of the model and the project. Return the column left for the report."""
    left, middle, right = st.columns([1.3, 1, 1], gap="large")
    with middle:
        show.heading("For next month", "scores a new file here or on the command line")
        downloads.button("Download the model", "model.json", model.to_bytes, type="primary")
    with right:
        show.heading("For a colleague", "all of this work; it contains customer rows")
        work.save_button(visit)
    return left


def _is_about(trial: Trial, kept: KeptModel[Any]) -> bool:
    """Whether a trial is of the kept model's customers: its outcomes come with the model's
    attributes, or mostly name customers of the model's table."""
    names, table = trial.later.grid.names, kept.result and kept.result.table
    if (sources := kept.model.formula.sources) and all(matching(s, names) for s in sources):
        return True
    if not (table and table.identifier and (found := matching(table.identifier, names))):
        return False
    return bool(trial.later.text(found[0]).isin(table.frame[table.identifier]).mean() > 0.5)


def _measuring(given: CampaignInputs, kept: KeptModel[Any]) -> Callable[[], list[Section]]:
    """A function that measures the campaign for a report or slides, as the files now stand.

    It gives no section unless an effect can be read for the kept model's customers, and no profit
    at example prices.
    """
    files, prices = given.trial, prices_of(given)

    def sections() -> list[Section]:
        try:
            measured = files.outcomes and files.measure()
        except InputError:  # the tab says why
            return []
        if not (files.outcomes and measured and measured.are_comparable):
            return []
        if not _is_about(measured.trial, kept):
            return []
        earnings = None
        with suppress(InputError):  # the files may lack the column of values
            earnings = None if prices.example_amounts else measured.earnings(prices)
        return [measured_section(measured, earnings, files.outcomes.name)]

    return sections


def hand_over(
    visit: Visit,
    kept: KeptClassifier,
    scored: RiskScores | None,
    plan: CampaignPlan | None,
    count: int,
) -> None:
    """Draw the Hand over tab for a model of churn."""
    # Example prices must not reach a manager as if they were findings.
    priced = None if visit.campaign.has_example_prices else plan
    model = kept.model.replace(display_names=visit.display_names.within(kept.model.columns))
    score = partial(kept.customers.score_training_file, kept.named.snapshot(), kept.model, None)
    by = [segments.chosen(visit, name) for name in ("risk_by", "review_by")]
    measured = _measuring(visit.campaign, kept)
    assumes_rate = "save_rate" in visit.campaign.economics.example_prices

    def content() -> tuple[Findings, list[Section]]:
        training = scored if scored and scored.is_model_table else score(Control())
        sections = measured()
        # Beside a measured save rate, a plan at the example's would contradict it.
        shown = None if sections and assumes_rate else priced
        found = Findings(model, kept.result, training, scored, kept.file_name, shown, count, *by)
        return found, sections

    def slides() -> bytes:
        from churnsift.core.report.export.slides import to_slides

        return to_slides(*content())

    def report() -> str:
        return to_html(*content())

    with _columns(visit, model):
        show.heading("For the manager", "they open offline, and hold no customer rows")
        with st.container(horizontal=True):
            downloads.button("Download the report", "churn_report.html", report, type="primary")
            downloads.button("Download the slides", "churn_slides.pptx", slides, type="primary")
        if plan and not priced:
            st.caption("Enter or confirm your prices, and they include the campaign.")
        elif plan and assumes_rate and visit.campaign.trial.outcomes:
            st.caption(
                "Beside a measured campaign, they include the next only once you plan with its "
                "save rate, or enter one."
            )
    _query(visit, model)


def hand_over_model(visit: Visit, kept: KeptModel[Any], calls: Sequence[Section] = ()) -> None:
    """Draw the Hand over tab for any other model. `calls` describe its call list, if it has one."""
    model = kept.model.replace(display_names=visit.display_names.within(kept.model.columns))
    kind, measured = model.target_type, _measuring(visit.campaign, kept)

    def report() -> str:
        return kind.report.to_html(model, kept.result, [*measured(), *calls])

    def slides() -> bytes:
        return kind.report.to_slides(model, kept.result, [*measured(), *calls])

    with _columns(visit, model):
        show.heading("For the manager", "offline, and without customer rows")
        with st.container(horizontal=True):
            downloads.button("Download the report", "report.html", report, type="primary")
            if kind.offers("slides"):
                downloads.button("Download the slides", "slides.pptx", slides, type="primary")
        if not kind.offers("slides"):
            st.caption("The slides plan calls, so this model has none.")
        elif not calls:
            st.caption("Enter or confirm your prices, and they include the call list.")
    _query(visit, model)
