"""A campaign's profit curve, and one customer's score by attribute."""

import pandas as pd
import plotly.graph_objects as go

from churnsift.core.charts import style
from churnsift.core.model.campaign import Plan


def profit_figure(plan: Plan, count: int, height: int = 300) -> go.Figure:
    """A clicked point's `customdata` is the number contacted."""
    table, best, rows = plan.curve(), plan.best, len(plan.order)
    hover = "Contact %{x:,}: %{y:,.0f}<extra></extra>"

    def curve(part: pd.DataFrame, colour: str) -> style.Trace:
        return {
            "x": part["contacted"].tolist(),
            "y": part["profit"].tolist(),
            "customdata": part["contacted"].tolist(),
            "mode": "lines+markers",  # only markers can be clicked
            "marker": {"size": 3, "color": colour},
            "unselected": {"marker": {"opacity": 1}},
            "line": {"color": colour, "width": 3},
            "hovertemplate": hover,
        }

    def mark(at: int, colour: str, symbol: str, size: int) -> style.Trace:
        point = pd.DataFrame({"contacted": [at], "profit": [plan.totals[at]]})
        marker = {"color": colour, "size": size, "symbol": symbol, "line": {"width": 0}}
        return curve(point, colour) | {"mode": "markers", "marker": marker}

    def side(at: int) -> str:
        if at < 0.12 * rows:
            return "left"
        return "right" if at > 0.88 * rows or at == plan.most else "center"

    traces = [
        curve(table[table["contacted"] >= plan.most], style.FAINT),
        curve(table[table["contacted"] <= plan.most], style.STAY),
        mark(best, style.ACCENT, "diamond", 14),
        mark(count, style.CHURN, "circle", 12) | {"visible": count != best},
    ]
    best_text = f"Best: {best:,}" if best else "Best: nobody"
    labels = [
        style.label(best_text, best, plan.totals[best], style.ACCENT, yshift=17, xanchor=side(best))
    ]
    shapes = [style.rule(0)]
    if count != best:
        above = {"yref": "paper", "yanchor": "bottom", "xanchor": side(count)}
        labels.append(style.label(f"Your cut-off: {count:,}", count, 1, style.CHURN, **above))
        shapes.append(style.rule(count, upright=True, colour=style.CHURN))
    if plan.most < rows:
        shapes.append(style.rule(plan.most, upright=True, dash="dash"))
        anchor = "left" if plan.most < 0.8 * rows else "right"
        labels.append(style.label("Capacity", plan.most, 0.02, yref="paper", xanchor=anchor))
    # A deep loss at the far end would flatten the part that matters.
    top = float(plan.totals.max())
    bottom = max(float(plan.totals.min()), -1.5 * top) if top > 0 else float(plan.totals.min())
    bottom = min(bottom, plan.totals[count])
    room = 0.18 * (top - bottom) or 1.0
    return style.figure(
        traces,
        height,
        xaxis=style.axis("Customers contacted", range=[-0.02 * rows, 1.02 * rows], tickformat=","),
        yaxis=style.axis("Expected profit", range=[bottom - room, top + room]),
        shapes=shapes,
        annotations=labels,
        margin={"l": 8, "r": 8, "t": 24, "b": 8},
    )


def breakdown_figure(table: pd.DataFrame, intercept: float) -> go.Figure:
    """From the average customer's score to this one's. `table` is `customer.breakdown`."""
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
