"""Whom to call: the profit curve, its cut-off, and the list."""

from collections.abc import Callable
from dataclasses import astuple
from functools import partial

import pandas as pd
import streamlit as st

from churnsift.core.base.wording import counted, money
from churnsift.core.charts.campaign_charts import profit_figure
from churnsift.core.export.spreadsheets import EXCEL_ROWS, to_csv, to_excel
from churnsift.core.model.campaign import Plan
from churnsift.core.model.final import FinalModel
from churnsift.core.model.scoring import Scored
from churnsift.pages.ui import downloads, show, widgets
from churnsift.pages.ui.visit.state import Visit

SHOWN_ROWS = 200


def _cut_off(visit: Visit, plan: Plan) -> tuple[int, Callable[[int], None]]:
    """Each model has its own, which lasts until the customers or the prices change."""
    kept, file = visit.models.kept, visit.campaign.file
    prices = [float(v) if isinstance(v, int) else v for v in astuple(plan.economics)]
    subject = kept and kept.base_rate, file and file.name, len(plan.order), prices
    count, move = visit.move(f"contacts {kept and kept.key}", subject, plan.best)
    return min(max(count, 0), plan.most), lambda to: move(int(to))


def current_plan(visit: Visit, scored: Scored) -> tuple[Plan, int]:
    """The plan, and how many it contacts."""
    economics = visit.campaign.economics
    plan = visit.remember("plan", (scored, economics), lambda: Plan(scored, economics))
    return plan, _cut_off(visit, plan)[0]


def context(visit: Visit, scored: Scored, name: str | None) -> str:
    """Which customers these are, and how far the headline can be trusted."""
    if name is None:
        sentences = ["A rehearsal on your table, whose churners have already left."]
        if scored.model.calibration.base_rate or scored.weights is not None:
            sentences.append("It is a sample, so its totals are not those of all customers.")
        sentences.append("Score a new file for the real list.")
    else:
        newest = (notice.text for notice in scored.read_notices if notice.code == "newest")
        sentences = [next(newest, f"Scored {name}."), *filter(None, [scored.realised_sentence])]
        if scored.flagged:
            sentences.append(f"Flagged {counted(scored.flagged, 'row')}: see below the list.")
    if visit.campaign.has_example_prices:
        sentences.append("The value and costs are examples: enter your own.")
    return " ".join(sentences)


def nobody() -> None:
    st.caption("This needs customers that the model has scored.")


def _figures(plan: Plan, count: int) -> list[show.Figure]:
    risks, churners = plan.scored.probabilities, plan.churners(count)
    lowest = f"{risks[plan.order[:count]].min():.0%}" if count else "none"
    even, saved = plan.economics.break_even, churners * plan.economics.save_rate
    return [
        show.Figure(
            "Churners reached, expected",
            f"{churners:,.0f}",
            f"{churners / risks.sum():.0%} of all; {saved:,.0f} saved",
        ),
        show.Figure(
            "Lowest risk contacted", lowest, f"a contact pays above {even:.0%}" if even else ""
        ),
    ]


def _check(plan: Plan, count: int, rows: str) -> None:
    found = plan.check(count)
    if found and found[0] and plan.scored.model.calibration.base_rate is None:
        contacts, expected, actual = found
        st.caption(
            f"A check on the {contacts:,} contacts among {rows}: the model expects "
            f"{money(expected)} from them. Counting who really left, it is {money(actual)}."
        )


def _table(listing: pd.DataFrame, model: FinalModel) -> None:
    column, days = st.column_config, model.origin.horizon
    listing = listing.drop(columns=model.origin.dated_by or [], errors="ignore")
    st.dataframe(
        listing.drop(columns=["score", *([] if (listing["flags"] != "").any() else ["flags"])]),
        hide_index=True,
        column_config={
            "probability": column.ProgressColumn(
                f"Risk, {counted(days, 'day')}" if days else "Risk",
                format="percent",
                step=0.01,
                min_value=0.0,
                max_value=1.0,
                width=120,
            ),
            "rank": column.NumberColumn("Rank", help="By risk"),
            "expected_profit": column.NumberColumn("Expected profit", format="%,.2f"),
            **{f"reason_{k}": f"Reason {k}" for k in (1, 2, 3)},
            "flags": "Flags",
        },
    )


def list_buttons(plan: Plan, count: int) -> None:
    calls = partial(plan.listing, plan.order[:count])
    with st.container(horizontal=True):
        downloads.button(
            "Call list, CSV",
            "call_list.csv",
            lambda: to_csv(calls()),
            type="primary",
            disabled=not count,
        )
        downloads.button(
            "Call list, Excel",
            "call_list.xlsx",
            lambda: to_excel({"Call list": calls(), "Profit curve": plan.curve()}),
            disabled=not 0 < count <= EXCEL_ROWS,
        )
        downloads.button(
            "All scores, CSV", "scores.csv", lambda: to_csv(plan.scored.listing(plan.scored.order))
        )


def whom_to_call(visit: Visit, plan: Plan, count: int, is_new: bool) -> None:
    """`is_new` is false for the table that the model was fitted on."""
    scored, most, move = plan.scored, plan.most, _cut_off(visit, plan)[1]
    left, right = st.columns([3, 2], gap="large")
    with left:
        widgets.chart(profit_figure(plan, count, 270), "profit", move)
    with right:
        show.figures(_figures(plan, count))
        if most:
            label = "Customers to contact"
            widgets.field(st.slider, label, "contacts", count, move, min_value=0, max_value=most)
        if count != plan.best:
            label = f"Back to the best: {plan.best:,}, for {money(plan.totals[plan.best])}"
            widgets.button(label, "to_best", partial(move, plan.best))
        _check(plan, count, "labelled rows" if is_new else "test rows")
    list_buttons(plan, count)
    shown = min(count or len(plan.order), SHOWN_ROWS)
    if count:
        show.heading("The call list", f"the first {shown:,} of {count:,}" * (shown < count))
    else:
        show.heading("The customers who come closest", "none is on the call list")
    _table(plan.listing(plan.order[:shown]), scored.model)
    notices = [notice for notice in scored.notices if is_new and notice.code != "newest"]
    if notices := [*notices, *plan.notices]:
        show.heading("About these customers")
        show.lines(notices)
