"""A campaign's profit curve and measured churn, and one customer's score by attribute."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnsift.core.campaign.campaign import CampaignPlan
from churnsift.core.campaign.effect import Measurement
from churnsift.core.report.charts import style
from churnsift.core.report.text.campaign import PROFIT_TITLES


def profit_figure(plan: CampaignPlan, count: int, height: int = 300) -> go.Figure:
    """The profit by the number of contacts, with the best list and that of `count` marked. The plan
    must have a `basis`. A clicked point's `customdata` is the length of its list."""
    assert plan.basis
    table, end, capacity = plan.curve(), plan.possible_contacts, plan.economics.capacity
    most = end if capacity is None else min(capacity, end)
    best, chosen = plan.contacts(plan.best), plan.contacts(count)
    at_best, at_chosen = plan.profit_at(np.array([best, chosen])).tolist()
    top, bottom = float(table["profit"].max()), float(table["profit"].min())
    # A deep loss at the far end would flatten the part that matters.
    bottom = min(max(bottom, -1.5 * top) if top > 0 else bottom, at_chosen, at_best)
    room = 0.18 * (top - bottom) or 1.0
    last = max(table["contacted"][table["profit"] >= bottom - room].max(), chosen, 1)
    end = min(end, round(1.25 * last))

    hover = "Contact %{x:,}: %{y:,.0f}"

    def curve(rows: pd.DataFrame, colour: str) -> style.Trace:
        marker = {"size": 3, "color": colour}  # only markers can be clicked
        line = style.line(rows["contacted"], rows["profit"], colour, hover, 3, marker=marker)
        return line | style.on_click(rows["listed" if "listed" in rows else "contacted"])

    def mark(x: int, y: float, listed: int, colour: str, **marker: Any) -> style.Trace:
        dot = style.dots([x], [y], colour, hover, line={"width": 0}, **marker)
        return dot | style.on_click([listed])

    def side(at: int) -> str:
        if at < 0.12 * end:
            return "left"
        return "right" if at > 0.88 * end or at == most else "center"

    traces = [
        curve(table[table["contacted"] >= most], style.FAINT),
        curve(table[table["contacted"] <= most], style.STAY),
        mark(best, at_best, plan.best, style.ACCENT, size=14, symbol="diamond"),
        mark(chosen, at_chosen, count, style.CHURN, size=12) | {"visible": count != plan.best},
    ]
    # The plan is made without the outcomes, so it need not be at the very top of a back-test.
    text = f"{'Best' if plan.basis == 'forecast' else 'Plan'}: {f'{best:,}' if best else 'nobody'}"
    beneath = table["profit"][(table["contacted"] - best).abs() < 0.08 * end]
    clear = max([at_best, *beneath])  # so that the label lies above the curve, and near its mark
    labels = [style.label(text, best, clear, style.ACCENT, yshift=17, xanchor=side(best))]
    shapes = [style.rule(0)]
    if count != plan.best:
        above = {"yref": "paper", "yanchor": "bottom", "xanchor": side(chosen)}
        labels.append(style.label(f"Your cut-off: {chosen:,}", chosen, 1, style.CHURN, **above))
        shapes.append(style.rule(chosen, upright=True, colour=style.CHURN))
    if most < end:
        shapes.append(style.rule(most, upright=True, dash="dash") | {"y1": 0.86})  # below labels
        anchor = "left" if most < 0.8 * end else "right"
        labels.append(style.label("Capacity", most, 0.02, yref="paper", xanchor=anchor))
    if "at_random" in table:
        at_random = [0, end * table["at_random"].iloc[-1] / plan.possible_contacts]
        traces.append(style.line([0, end], at_random, style.MUTED, dash="dash"))
        in_view = table[(table["at_random"] >= bottom) & (table["contacted"] <= end)]
        x, y = in_view[["contacted", "at_random"]].iloc[len(in_view) // 2]
        away_from_zero = {"yshift": 12 if y > 0 else -12, "xanchor": "right"}
        if x < 0.2 * end:  # there is no room between the line and the axis
            away_from_zero = {"xshift": 8, "xanchor": "left"}
        labels.append(style.label("At random", x, y, style.MUTED, **away_from_zero))
    x_title = "Customers contacted" + (", leavers included" if "at_random" in table else "")
    return style.figure(
        traces,
        height,
        xaxis=style.axis(x_title, range=[-0.02 * end, 1.02 * end], tickformat=","),
        yaxis=style.axis(PROFIT_TITLES[plan.basis], range=[bottom - room, top + room]),
        shapes=shapes,
        annotations=labels,
        margin={"l": 8, "r": 8, "t": 24, "b": 8},
    )


def groups_figure(measured: Measurement) -> go.Figure:
    """The churn of those who got the offer and of those held back, with 95% intervals."""
    churn = [measured.treated.churn, measured.control.churn]
    shares, end = pd.Series([rate.value for rate in churn]), max(rate.high for rate in churn)
    bars = style.bars(shares, [style.tint(style.STAY, 0.45), style.FAINT], "%{x:.1%} left")
    bars["error_x"] = style.error_bars(churn, color=style.MUTED, thickness=2)
    labels = [
        style.label(f"<b>{rate.value:.1%}</b>", rate.high, row, xanchor="left", xshift=6)
        for row, rate in enumerate(churn)
    ]
    axis = style.axis("Left, with a 95% interval", range=[0, 1.4 * end], tickformat="~%")
    return style.bar_figure(["Got the offer", "Held back"], bars, 170, axis, annotations=labels)


def breakdown_figure(table: pd.DataFrame, intercept: float) -> go.Figure:
    """A waterfall from the average customer's score to one customer's. `table` is the result of
    `customer.breakdown`."""
    names = [
        style.literal(name, 26) + f": {style.literal(value, 20)}"
        if value
        else style.literal(name, 46)
        for name, value in zip(table["attribute"], table["value"], strict=True)
    ]
    steps, score = [intercept, *table["points"]], intercept + table["points"].sum()
    bars = {
        "type": "waterfall",
        "orientation": "h",
        "measure": ["absolute", *["relative"] * len(table), "total"],
        "x": [*steps, 0],
        "y": list(range(len(steps) + 1)),
        "text": [f"{intercept:.2f}", *(f"{p:+.2f}" for p in table["points"]), f"{score:.2f}"],
        "textposition": "outside",
        "cliponaxis": False,
        "hoverinfo": "skip",
        "increasing": {"marker": {"color": style.CHURN}},
        "decreasing": {"marker": {"color": style.STAY}},
        "totals": {"marker": {"color": style.MUTED}},
        "connector": {"line": {"color": style.FAINT}},
    }
    ends = [0.0, *pd.Series(steps).cumsum()]
    room = 0.15 * (max(ends) - min(ends)) or 1.0
    ticks = {"ticktext": ["Average customer", *names, "This customer"]}
    return style.figure(
        [bars],
        70 + 38 * (len(table) + 2),
        xaxis=style.axis("Score (higher is riskier)", range=[min(ends) - room, max(ends) + room]),
        yaxis=style.named_axis([""] * (len(steps) + 1), autorange="reversed") | ticks,
    )
