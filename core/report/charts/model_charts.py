"""The final model's gains, lift and reliability."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from churnsift.core.model.evidence import Evidence
from churnsift.core.report.charts import style
from churnsift.core.report.text.final_model import OUT_OF_FOLD, TEST


def _colour(name: str) -> str:
    """The colour of the rows with this name. Any but the model's own are another file's."""
    return {OUT_OF_FOLD: style.STAY, TEST: style.CHURN}.get(name, style.ACCENT)


def _line(name: str, table: pd.DataFrame, y: list[float], hover: str) -> style.Trace:
    """A line over the shares contacted in a table of gains. `y` starts with the value at 0."""
    return style.line([0, *table["contacted"]], y, _colour(name), hover, 2.5, name=name)


def _by_contacted(traces: list[style.Trace], height: int, **layout: Any) -> go.Figure:
    xaxis = style.axis("Customers contacted, riskiest first", **style.SHARE)
    return style.figure(traces, height, xaxis=xaxis, **layout, **style.LEGEND)


def gains_figure(
    parts: Mapping[str, Evidence], base_rate: float | None, height: int = 280
) -> go.Figure:
    """The share of churners reached by the share of customers contacted. `parts` has the evidence
    of each set of rows, by its name."""
    traces = [style.diagonal()]
    for name, evidence in parts.items():
        table, hover = evidence.gains(base_rate), "The top %{x:.0%} hold %{y:.0%} of churners"
        traces.append(_line(name, table, [0, *table["reached"]], hover))
    yaxis = style.axis("Churners reached", **style.SHARE)
    label = style.label("At random", 0.6, 0.56, xanchor="left", yanchor="top")
    return _by_contacted(traces, height, yaxis=yaxis, annotations=[label])


def lift_figure(
    parts: Mapping[str, Evidence], base_rate: float | None, height: int = 280
) -> go.Figure:
    """The lift over a random list by the share of customers contacted, for each of the `parts`."""
    traces = []
    for name, evidence in parts.items():
        table, hover = evidence.gains(base_rate), "The top %{x:.0%} churn %{y:.1f} times as often"
        traces.append(_line(name, table, [table["lift"].iloc[0], *table["lift"]], hover))
    yaxis = style.axis("Lift over a random list", ticksuffix="×", rangemode="tozero")
    label = style.label("At random", 0.02, 1, xanchor="left", yanchor="top")
    return _by_contacted(traces, height, yaxis=yaxis, shapes=[style.rule(1)], annotations=[label])


def reliability_figure(parts: Mapping[str, Evidence], shift: float, height: int = 280) -> go.Figure:
    """Observed against predicted risk, for each of the `parts`. The last has 95% intervals. `shift`
    is what a base rate adds to the log-odds."""
    traces, top = [], 0.0
    for name, evidence in parts.items():
        table, hover = evidence.reliability(shift), "Predicted %{x:.1%}, and %{y:.1%} churned"
        dots = style.dots(table["predicted"], table["observed"], _colour(name), hover)
        traces.append(dots | {"name": name})
        top = max(top, table["high"].max(), table["predicted"].max())
    estimates = list(table.rename(columns={"observed": "value"}).itertuples())
    traces[-1]["error_y"] = style.error_bars(estimates, thickness=1)
    share = {"tickformat": ".0%" if top > 0.1 else ".1%", "range": [-0.02 * top, 1.03 * top]}
    return style.figure(
        [style.diagonal(top), *traces],
        height,
        xaxis=style.axis("Predicted risk (dotted: exactly right)", **share),
        yaxis=style.axis("Share who churned", **share),
        **style.LEGEND,
    )
