"""Predicted against actual values of a number, and the misses."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnsift.core.base.weighted import quantiles
from churnsift.core.base.wording import number
from churnsift.core.report.charts import style
from churnsift.core.targets.number.intervals import Tier, tiers_of

MOST_POINTS, BINS, HEIGHT = 1_000, 40, 300


def _means(tiers: tuple[Tier, ...]) -> style.Trace:
    return {
        "x": [tier.predicted for tier in tiers],
        "y": [tier.actual for tier in tiers],
        "customdata": [tier.rows for tier in tiers],
        "name": "Averages",
        "mode": "lines+markers",
        "line": {"color": style.CHURN, "width": 2},
        "hovertemplate": "%{customdata:,} rows: %{x:,.3r} predicted and %{y:,.3r} actual, on "
        "average<extra></extra>",
    }


def _actual_vs_predicted(traces: list[style.Trace], name: str, height: int) -> go.Figure:
    """A figure of actual against predicted values, with the diagonal."""
    low, high = (pick(x for trace in traces for x in trace["x"]) for pick in (min, max))
    exact = style.diagonal() | {"x": [low, high], "y": [low, high]}
    name = style.literal(name, 30)
    return style.figure(
        [*traces, exact],
        height,
        xaxis=style.axis(f"Predicted {name}"),
        yaxis=style.axis(f"Actual {name}"),
    )


def tier_figure(tiers: tuple[Tier, ...], name: str, height: int = HEIGHT) -> go.Figure:
    """Plot the tiers' average actual value against their prediction. It shows no single
    customer."""
    return _actual_vs_predicted([_means(tiers)], name, height)


def actual_figure(table: pd.DataFrame, name: str) -> go.Figure:
    """Each customer as a dot. `table` has the columns `predicted`, `actual` and `weight`."""
    drawn = table.iloc[:: 1 + (len(table) - 1) // MOST_POINTS]
    dots = {
        "x": drawn["predicted"].tolist(),
        "y": drawn["actual"].tolist(),
        "name": "Customers",
        "mode": "markers",
        "marker": {"color": style.tint(style.STAY, 0.4), "size": 5},
        "hovertemplate": "%{x:,.3r} predicted, %{y:,.3r} actual<extra></extra>",
    }
    return _actual_vs_predicted([dots, _means(tiers_of(*table.to_numpy().T))], name, HEIGHT)


def residual_figure(table: pd.DataFrame) -> go.Figure:
    """A histogram of the residuals. The farthest on each side are counted in the end bars."""
    misses, w = (table["actual"] - table["predicted"]).to_numpy(), table["weight"].to_numpy()
    low, first, last, high = quantiles(misses, np.array([0.005, 0.05, 0.95, 0.995]), w)
    shares, edges = np.histogram(misses.clip(low, high), BINS, weights=w / w.sum())
    bars = {
        "type": "bar",
        "x": ((edges[:-1] + edges[1:]) / 2).tolist(),
        "y": shares.tolist(),
        "marker": {"color": style.STAY},
        "hovertemplate": "%{y:.1%} near %{x:+,.3r}<extra></extra>",
    }
    return style.figure(
        [bars],
        HEIGHT,
        xaxis=style.axis(f"Actual less predicted (9 in 10: {number(first)} to {number(last)})"),
        yaxis=style.axis("Share of customers", tickformat=".0%"),
        shapes=[style.rule(0, upright=True) | {"layer": "above"}],
        bargap=0.05,
    )
