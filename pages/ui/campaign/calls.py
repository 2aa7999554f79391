"""Whom to call: the profit curve, its cut-off, and the list."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from churnsift.core.base.arrays import Ints
from churnsift.core.base.wording import counted, percent
from churnsift.core.campaign.campaign import CampaignPlan, marked
from churnsift.core.campaign.economics import PRICES
from churnsift.core.model.scoring.predictions import Predictions
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.report.charts.campaign_charts import profit_figure
from churnsift.core.report.export.spreadsheets import EXCEL_ROWS, to_csv, to_excel
from churnsift.core.report.text import campaign
from churnsift.core.session.models import NamedModel
from churnsift.core.table.treatment import UPLIFT_COLUMN
from churnsift.pages.ui import downloads, show, widgets
from churnsift.pages.ui.campaign import segments
from churnsift.pages.ui.visit.state import Visit

SHOWN_ROWS = 200
# The decimals that a call list keeps, for people to read.
DIGITS = {
    "score": 4,
    "probability": 4,
    UPLIFT_COLUMN: 4,
    "expected_profit": 2,
    "predicted_value": 2,
}
CONTROL = (
    "Hold back this share of the list at random. Keep both downloads: once the outcomes are in, "
    "“Did it work?” compares the two groups."
)


def _cut_off(
    visit: Visit, named: NamedModel, plan: CampaignPlan
) -> tuple[int, Callable[[int], None]]:
    """The number of customers to call, and its setter.

    Each model has its own, which lasts until the customers or the prices change.
    """
    file, customers = visit.campaign.file, len(plan.everyone.newest.frame)
    subject = {"base_rate": named.base_rate, "file": file and file.name, "customers": customers}
    subject |= {
        name: getattr(plan.economics, name) for name in (*PRICES, "capacity", "value_column")
    }
    count, move = visit.choices.move(f"contacts {named.key}", subject, plan.best)
    return min(max(count, 0), plan.most), lambda to: move(min(int(to), plan.most))


def current_plan(visit: Visit, named: NamedModel, scored: RiskScores) -> tuple[CampaignPlan, int]:
    """A model's plan for these customers, and how many are on its list."""
    asked = scored, visit.campaign.economics, visit.campaign.control_group
    plan = visit.cache.remember("plan", asked, lambda: CampaignPlan.of(*asked))
    return plan, _cut_off(visit, named, plan)[0]


def context(
    visit: Visit, scored: RiskScores, file: str, plan: CampaignPlan | None, count: int
) -> str:
    """Sentences on which customers these are, and how far the headline can be trusted."""
    sentences = [campaign.whose(scored, file)]
    if plan and plan.basis == "back-test":
        sentences.insert(0, campaign.evidence(plan, count))
        if not scored.model.test.scores.has_signal:  # the headline says that instead
            sentences.insert(0, campaign.headline(plan, count))
    if valued := campaign.valuation(visit.campaign.economics, visit.names):
        sentences.append(valued)
    if not scored.is_model_table and (flagged := scored.remaining.flagged):
        sentences.append(f"Flagged {counted(flagged, 'row')}: see below the list.")
    return " ".join(sentences).strip()


def nobody() -> None:
    """Draw the placeholder of a tab that needs scored customers."""
    st.caption("This appears once the model has scored some customers.")


def _figures(plan: CampaignPlan, count: int) -> list[show.Figure]:
    risks, economics = plan.scored.probabilities, plan.economics
    lowest = percent(risks[plan.order[:count]].min()) if count else "none"
    pays = f"a contact pays above {percent(even)}" if (even := economics.break_even) else ""
    figures = [show.Figure("Lowest risk on the list", lowest, pays)]
    if plan.basis == "forecast":
        title, reached, leavers = "Leavers reached, expected", plan.churners(count), risks.sum()
    elif plan.basis and plan.back_test and (tested := plan.tested(count)):
        title, reached = "Leavers it would have reached", tested.leavers
        leavers = plan.back_test.leavers / (1 - plan.control_group.share)
    else:
        return figures
    saved = f"{reached * economics.save_rate:,.0f} saved"
    saved += " at an example rate" if "save_rate" in economics.example_prices else ""
    return [
        show.Figure(title, f"{reached:,.0f}", f"{reached / (leavers or 1):.0%} of all; {saved}"),
        *figures,
    ]


def column_titles(has_examples: bool) -> dict[str, Any]:
    """How the columns that all call lists have are shown."""
    profit = "Expected profit" + (" (example prices)" if has_examples else "")
    return {
        "predicted_value": st.column_config.NumberColumn("Predicted value", format="%,.2f"),
        "expected_profit": st.column_config.NumberColumn(profit, format="%,.2f"),
        **{f"reason_{k}": f"Reason {k}" for k in (1, 2, 3)},
        "flags": "Flags",
    }


def _table(listing: pd.DataFrame, plan: CampaignPlan) -> None:
    column, origin = st.column_config, plan.scored.model.origin
    hidden, days = [origin.dated_by, "example_prices"], origin.horizon
    if plan.basis != "forecast" and not plan.economics.value_column:
        hidden.append("expected_profit")  # it would only repeat the risk
    listing = listing.drop(columns=hidden, errors="ignore")
    why = [f"{word}_{k}" for k in (1, 2, 3) for word in ("reason", "group")]
    last = ("probability", "rank", "expected_profit", *why, "flags")
    known = [name for name in last if name in listing]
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
            **{f"group_{k}": f"Group of reason {k}" for k in (1, 2, 3)},
            **column_titles(bool(plan.economics.example_prices)),
        },
    )


def carry_box(visit: Visit, rows: Predictions, example: str) -> list[str]:
    """Draw the choice of columns to copy into the list, and return those chosen.

    Chosen columns that this file lacks wait for a file that has them.
    """
    given, columns = visit.campaign, rows.columns
    carried = [name for name in given.carry if name in columns]

    def carry(chosen: tuple[str, ...]) -> None:
        given.carry = (*chosen, *(name for name in given.carry if name not in columns))

    offered = [name for name in columns if name != rows.model.origin.identifier]
    label = "Columns to carry into the list"
    widgets.column_picker(label, "carry", offered, carried, carry, placeholder=example)
    return carried


def list_options(
    visit: Visit, rows: Predictions, percentage: float, set_share: Callable[[float], None]
) -> list[str]:
    """Draw the control group's boxes beside the columns to carry, and return those columns."""
    given = visit.campaign

    def set_seed(seed: int) -> None:
        given.control_group = replace(given.control_group, seed=seed)

    left, middle, right = st.columns([3, 1.2, 0.8])
    with left:
        carried = carry_box(visit, rows, "Such as a phone number or an account manager")
    with middle:
        widgets.number(
            "Control group, %", "control", percentage, set_share, (0, 50.0), help=CONTROL
        )
    with right:
        widgets.number("Its seed", "control_seed", given.control_group.seed, set_seed, (0, 10**9))
    return carried


def readable(listing: pd.DataFrame, examples: list[str]) -> pd.DataFrame:
    """A list rounded for people, which names any prices that are still `examples`."""
    listing = listing.round(DIGITS)
    return listing.assign(example_prices=campaign.price_names(examples)) if examples else listing


def buttons(
    listing: Callable[[Ints], pd.DataFrame],
    groups: tuple[Ints, Ints],
    everyone: tuple[Callable[[], pd.DataFrame], str],
    sheets: Callable[[], dict[str, pd.DataFrame]] = dict,
) -> None:
    """Draw the downloads of the call list and the control group, whose rows are the `groups`.

    `everyone` makes the list of all scores, and says whom that holds. `sheets` follow the call
    list in its workbook.
    """
    (called, held), (scores, whose) = groups, everyone
    with st.container(horizontal=True):
        look = {"type": "primary", "disabled": not len(called)}
        downloads.button("Call list, CSV", "call_list.csv", lambda: to_csv(listing(called)), **look)
        downloads.button(
            "Call list, Excel",
            "call_list.xlsx",
            lambda: to_excel({"Call list": listing(called), **sheets()}),
            disabled=not 0 < len(called) <= EXCEL_ROWS,
        )
        downloads.button(
            "Control group, CSV",
            "control_group.csv",
            lambda: to_csv(listing(held)),
            disabled=not len(held),
        )
        help_ = f"{whose}, under the columns' real names."
        downloads.button("All scores, CSV", "scores.csv", lambda: to_csv(scores()), help=help_)


def whom_to_call(visit: Visit, named: NamedModel, plan: CampaignPlan, count: int) -> None:
    """Draw the profit curve, the cut-off's slider, the downloads and the call list."""
    scored, most, move = plan.everyone, plan.most, _cut_off(visit, named, plan)[1]
    if not len(plan.order):
        st.caption("There is nobody to list.")
        return
    left, right = st.columns([3, 2], gap="large")
    with left:
        if plan.basis:
            widgets.chart(profit_figure(plan, count, 270), "profit", move)
        else:
            show.aside(campaign.evidence(plan, count))
    with right:
        show.figures(_figures(plan, count))
        if most:
            label = "Customers on the call list"
            widgets.slider(label, "contacts", count, move, min_value=0, max_value=most)
        if count != plan.best:
            widgets.button(f"Back to the plan's {plan.best:,}", "to_best", partial(move, plan.best))
        is_forecast = plan.basis == "forecast"
        show.aside((campaign.evidence if is_forecast else campaign.listed)(plan, count))
    given, names, examples = visit.campaign, visit.names, plan.economics.example_prices

    def set_share(percentage: float) -> None:
        given.control_group = replace(given.control_group, share=percentage / 100)

    carry = list_options(visit, plan.scored, 100 * given.control_group.share, set_share)

    def listing(rows: Ints) -> pd.DataFrame:
        return readable(plan.listing(rows, carry, names), examples)

    def sheets() -> dict[str, pd.DataFrame]:
        curve = {"Profit curve": plan.curve()} if plan.basis else {}
        return {**curve, "Prices": campaign.price_table(plan.economics)}

    groups, newest = (plan.order[:count], plan.controls(count)), scored.newest
    everyone = lambda: newest.listing(newest.order), "Every row, also of those who have left"
    buttons(lambda rows: marked(listing(rows), rows, *groups), groups, everyone, sheets)
    show.aside(campaign.control_group(plan, count))
    shown = min(count or len(plan.order), SHOWN_ROWS)
    if count:
        show.heading("The call list", f"the first {shown:,} of {count:,}" if shown < count else "")
    else:
        show.heading("The customers who come closest", "none is on the call list")
    _table(listing(plan.order[:shown]), plan)
    with st.container():
        notices = (
            [] if scored.is_model_table else [n for n in plan.scored.notices if n.code != "newest"]
        )
        if notices := [*notices, *(n for n in plan.notices if n.code != "value-model")]:
            show.heading("About these customers")
            show.lines(notices)
    segments.losses(visit, plan)
