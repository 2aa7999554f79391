"""What leaves the dashboard: the model file, the report and the query."""

from functools import partial

import streamlit as st

from churnsift.core.model.campaign import Plan
from churnsift.core.model.dialects import DIALECTS
from churnsift.core.model.sql import TABLE, to_sql
from churnsift.core.report.html import to_html
from churnsift.pages.ui import campaign_desk as desks
from churnsift.pages.ui import show
from churnsift.pages.ui.campaign_desk import Kept

_download = partial(st.download_button, on_click="ignore", type="primary")


def _query(kept: Kept) -> None:
    show.heading("For the database team", "the same scores, from one query")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        dialect = st.selectbox(
            "Database",
            list(DIALECTS),
            format_func=lambda name: DIALECTS[name].title,
            key="dialect",
            persist_state="session",
        )
        table = st.text_input("Table", placeholder=TABLE, key="sql_table", persist_state="session")
        risk = st.checkbox("Add the risk", key="sql_risk", persist_state="session")
        query = to_sql(kept.model, dialect, table.strip(" .") or TABLE, risk)
        _download("Download the SQL", query, "churn_score.sql", "application/sql")
    st.code(query, "sql", height=300)


def hand_over(kept: Kept, plan: Plan | None, count: int) -> None:
    # Example prices must not reach a manager as if they were findings.
    priced = plan if plan and plan.economics != desks.EXAMPLE else None
    left, right = st.columns(2, gap="large")
    with left:
        show.heading("For the manager", "opens offline, prints, holds no customer rows")
        report = partial(to_html, kept.model, kept.result, priced, count)
        _download("Download the report", report, "churn_report.html", "text/html")
        if plan and not priced:
            st.caption("Enter your own value and costs, and it includes the campaign.")
    with right:
        show.heading("For next month", "scores a new file here or on the command line")
        _download("Download the model", kept.model.to_bytes(), "model.json", "application/json")
    _query(kept)
