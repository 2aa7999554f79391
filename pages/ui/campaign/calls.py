"""Whom to call: the profit curve, its cut-off, and the list."""

from collections.abc import Callable
from dataclasses import astuple, replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from churnsift.core.base.arrays import Ints
from churnsift.core.base.wording import counted, money
from churnsift.core.charts.campaign_charts import profit_figure
from churnsift.core.export.spreadsheets import EXCEL_ROWS, to_csv, to_excel
from churnsift.core.model.campaign import Plan
from churnsift.core.model.final import FinalModel
from churnsift.core.model.scored import Scored
from churnsift.core.report import campaign
from churnsift.pages.ui import downloads, show, widgets
from churnsift.pages.ui.campaign import segments
from churnsift.pages.ui.visit.state import Visit

SHOWN_ROWS = 200
DIGITS = {
    "score": 4,
    "probability": 4,
    "expected_profit": 2,
    "predicted_value": 2,
}  # for people to read
CONTROL = (
    "Hold back this share of the list at random. Their churn against that of those contacted "
    "measures the save rate."
)


def _cut_off(visit: Visit, scored: Scored, plan: Plan) -> tuple[int, Callable[[int], None]]:
    """Each model has its own, which lasts until the customers or the prices change."""
    kept, file = visit.models.kept, visit.campaign.file
    prices = [float(v) if isinstance(v, int) else v for v in astuple(plan.economics)]
    subject = kept and kept.base_rate, file and file.name, len(scored.newest.frame), prices
    count, move = visit.move(f"contacts {kept and kept.key}", subject, plan.best)
    return min(max(count, 0), plan.most), lambda to: move(int(to))


def current_plan(visit: Visit, scored: Scored) -> tuple[Plan, int]:
    """The plan, and how many it contacts."""
    asked = scored.remaining, visit.campaign.economics, visit.campaign.trial
    plan = visit.remember("plan", asked, lambda: Plan(*asked))
    return plan, _cut_off(visit, scored, plan)[0]


def context(visit: Visit, scored: Scored, file: str) -> str:
    """Which customers these are, and how far the headline can be trusted."""
    sentences = [campaign.whose(scored, file)]
    if not scored.is_own and (flagged := scored.remaining.flagged):
        sentences.append(f"Flagged {counted(flagged, 'row')}: see below the list.")
    if visit.campaign.has_example_prices:
        sentences.append("The value and costs are examples: enter your own.")
    elif visit.campaign.has_example_costs:
        sentences.append("The costs and the save rate are still the examples.")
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
            f"{churners / (risks.sum() or 1):.0%} of all; {saved:,.0f} saved",
        ),
        show.Figure(
            "Lowest risk contacted", lowest, f"a contact pays above {even:.0%}" if even else ""
        ),
    ]


def _table(listing: pd.DataFrame, model: FinalModel) -> None:
    column, days = st.column_config, model.origin.horizon
    listing = listing.drop(columns=model.origin.dated_by or [], errors="ignore")
    why = [f"{word}_{k}" for k in (1, 2, 3) for word in ("reason", "group")]
    known = [
        name
        for name in ("probability", "rank", "expected_profit", *why, "flags")
        if name in listing
    ]
    order = [*listing.columns.drop(["score", *known]), *known]  # the carried ones stay in sight
    st.dataframe(
        listing[[name for name in order if name != "flags" or (listing["flags"] != "").any()]],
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
            "rank": column.NumberColumn("Risk rank"),
            "predicted_value": column.NumberColumn("Predicted value", format="%,.2f"),
            "expected_profit": column.NumberColumn("Expected profit", format="%,.2f"),
            **{f"reason_{k}": f"Reason {k}" for k in (1, 2, 3)},
            **{f"group_{k}": f"Group of reason {k}" for k in (1, 2, 3)},
            "flags": "Flags",
        },
    )


def _options(visit: Visit, plan: Plan) -> list[str]:
    """The columns to carry. Those that this file lacks wait for one that has them."""
    given, columns = visit.campaign, plan.scored.columns
    carried = [name for name in given.carry if name in columns]

    def carry(chosen: tuple[str, ...]) -> None:
        given.carry = (*chosen, *(name for name in given.carry if name not in columns))

    def change(**changes: Any) -> None:
        given.trial = replace(given.trial, **changes)

    left, middle, right = st.columns([3, 1.2, 0.8])
    with left:
        look = {
            "placeholder": "Such as a phone number or an account manager",
            "select_all": False,
            "format_func": visit.names.__call__,
        }
        offered = [name for name in columns if name != plan.scored.model.origin.identifier]
        widgets.multiselect(
            "Columns to carry into the list", "carry", offered, carried, carry, **look
        )
    with middle:
        share = 100 * given.trial.share
        widgets.number(
            "Control group, %",
            "control",
            share,
            lambda new: change(share=new / 100),
            (0, 50.0),
            help=CONTROL,
        )
    with right:
        widgets.number(
            "Its seed", "control_seed", given.trial.seed, lambda new: change(seed=new), (0, 10**9)
        )
    return carried


def _buttons(
    scored: Scored, plan: Plan, count: int, listing: Callable[[Ints], pd.DataFrame]
) -> None:
    calls, controls = partial(listing, plan.order[:count]), partial(listing, plan.controls(count))

    def workbook() -> bytes:
        return to_excel({"Call list": calls(), "Profit curve": plan.curve()})

    with st.container(horizontal=True):
        look = {"type": "primary", "disabled": not count}
        downloads.button("Call list, CSV", "call_list.csv", lambda: to_csv(calls()), **look)
        is_long = not 0 < count <= EXCEL_ROWS
        downloads.button("Call list, Excel", "call_list.xlsx", workbook, disabled=is_long)
        downloads.button(
            "Control group, CSV",
            "control_group.csv",
            lambda: to_csv(controls()),
            disabled=not (count and plan.trial.share),
        )
        downloads.button(
            "All scores, CSV",
            "scores.csv",
            lambda: to_csv(scored.listing(scored.order)),
            help="Every row, also of those who have left, under the columns' real names.",
        )


def whom_to_call(visit: Visit, scored: Scored, plan: Plan, count: int) -> None:
    """`scored` holds everybody, and the plan those who have not left."""
    most, move = plan.most, _cut_off(visit, scored, plan)[1]
    if not len(plan.order):
        st.caption("There is nobody to list.")
        return
    left, right = st.columns([3, 2], gap="large")
    with left:
        widgets.chart(profit_figure(plan, count, 270), "profit", move)
    with right:
        show.figures(_figures(plan, count))
        if most:
            label = "Customers to contact"
            widgets.slider(label, "contacts", count, move, min_value=0, max_value=most)
        if count != plan.best:
            label = f"Back to the best: {plan.best:,}, for {money(plan.totals[plan.best])}"
            widgets.button(label, "to_best", partial(move, plan.best))
        show.aside(campaign.rehearsal(scored, plan, count))
    carry, names = _options(visit, plan), visit.names

    def listing(rows: Ints) -> pd.DataFrame:
        return plan.listing(rows, carry, names).round(DIGITS)

    _buttons(scored.newest, plan, count, listing)
    show.aside(campaign.control_group(plan, count))
    shown = min(count or len(plan.order), SHOWN_ROWS)
    if count:
        show.heading("The call list", f"the first {shown:,} of {count:,}" * (shown < count))
    else:
        show.heading("The customers who come closest", "none is on the call list")
    _table(listing(plan.order[:shown]), scored.model)
    with st.container():
        notices = [] if scored.is_own else [n for n in plan.scored.notices if n.code != "newest"]
        if notices := [*notices, *(n for n in plan.notices if n.code != "value-model")]:
            show.heading("About these customers")
            show.lines(notices)
    segments.at_risk(visit, scored, plan)
