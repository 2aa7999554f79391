"""Whom to call: the profit curve, its cut-off, and the list."""

from functools import partial

import pandas as pd
import streamlit as st

from churnsift.core.data.names import counted
from churnsift.core.model.campaign import Plan, money
from churnsift.core.model.scoring import Scored
from churnsift.core.report import downloads
from churnsift.core.report.profit import profit_figure
from churnsift.pages.ui import campaign_desk as desks
from churnsift.pages.ui import show
from churnsift.pages.ui.controls import bound
from churnsift.pages.ui.state import Visit

SHOWN_ROWS = 200


def current_plan(visit: Visit, scored: Scored) -> tuple[Plan, int]:
    """The plan, and how many it contacts. A moved cut-off lasts until the plan changes."""
    desk = desks.current()
    plan = visit.remember("plan", (scored, desk.economics), lambda: Plan(scored, desk.economics))
    if desk.count and desk.count[0] is not plan:
        desk.count = None
    return plan, desk.count[1] if desk.count else plan.best


def context(scored: Scored, name: str | None) -> str:
    """Which customers these are, and how far the headline can be trusted."""
    if name is None:
        sentences = ["A rehearsal on your table, whose churners have already left."]
        if scored.model.calibration.base_rate:
            sentences.append("It is a sample, so its totals are not those of all customers.")
        sentences.append("Score a new file for the real list.")
    else:
        sentences = [f"Scored {name}.", *filter(None, [scored.realised_sentence])]
        if scored.flagged:
            sentences.append(f"Flagged {counted(scored.flagged, 'row')}: see below the list.")
    if desks.current().economics == desks.EXAMPLE:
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


def _table(listing: pd.DataFrame) -> None:
    column = st.column_config
    st.dataframe(
        listing.drop(columns=["score", *([] if (listing["flags"] != "").any() else ["flags"])]),
        hide_index=True,
        column_config={
            "probability": column.ProgressColumn(
                "Risk", format="percent", step=0.01, min_value=0.0, max_value=1.0, width=120
            ),
            "rank": column.NumberColumn("Rank", help="By risk"),
            "expected_profit": column.NumberColumn("Expected profit", format="%,.2f"),
            **{f"reason_{k}": f"Reason {k}" for k in (1, 2, 3)},
            "flags": "Flags",
        },
    )


def list_buttons(plan: Plan, count: int, key: str) -> None:
    """Each file is made when its button is pressed, in another thread."""
    calls = partial(plan.listing, plan.order[:count])
    button = partial(st.download_button, on_click="ignore")
    with st.container(horizontal=True):
        button(
            "Call list, CSV",
            lambda: downloads.to_csv(calls()),
            "call_list.csv",
            downloads.CSV_TYPE,
            key=f"{key}_csv",
            type="primary",
            disabled=not count,
        )
        button(
            "Call list, Excel",
            lambda: downloads.to_excel({"Call list": calls(), "Profit curve": plan.curve()}),
            "call_list.xlsx",
            downloads.EXCEL_TYPE,
            key=f"{key}_excel",
            disabled=not 0 < count <= downloads.EXCEL_ROWS,
        )
        button(
            "All scores, CSV",
            lambda: downloads.to_csv(plan.scored.listing(plan.scored.order)),
            "scores.csv",
            downloads.CSV_TYPE,
            key=f"{key}_all",
        )


def whom_to_call(plan: Plan, count: int, is_new: bool) -> None:
    """`is_new` is false for the table that the model was fitted on."""
    desk, scored = desks.current(), plan.scored

    def move(to: int) -> None:
        desk.count = plan, min(int(to), plan.most)

    left, right = st.columns([3, 2], gap="large")
    with left:
        show.chart(profit_figure(plan, count, 270), "profit", move)
    with right:
        show.figures(_figures(plan, count))
        if plan.most:
            st.slider("Customers to contact", 0, plan.most, **bound("contacts", count, move))
        if count != plan.best:
            label = f"Back to the best: {plan.best:,}, for {money(plan.totals[plan.best])}"
            st.button(label, on_click=move, args=(plan.best,))
        _check(plan, count, "labelled rows" if is_new else "test rows")
    list_buttons(plan, count, "calls")
    shown = min(count or len(plan.order), SHOWN_ROWS)
    if count:
        show.heading("The call list", f"the first {shown:,} of {count:,}" * (shown < count))
    else:
        show.heading("The customers who come closest", "none is on the call list")
    _table(plan.listing(plan.order[:shown]))
    if notices := [*(scored.notices if is_new else []), *plan.notices]:
        show.heading("About these customers")
        show.lines(notices)
