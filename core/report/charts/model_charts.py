"""The final model's gains, lift and reliability."""

from collections.abc import Mapping

import plotly.graph_objects as go

from churnsift.core.model.evidence import Evidence
from churnsift.core.report.charts import style
from churnsift.core.report.text.final_model import OUT_OF_FOLD, TEST

_COLOURS = {OUT_OF_FOLD: style.STAY, TEST: style.CHURN}
# The curves all but coincide when a model is sound, so direct labels would collide.
_KEY = {
    "showlegend": True,
    "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    "margin": {"l": 8, "r": 16, "t": 28, "b": 8},
}


def _line(name: str, x: list[float], y: list[float], hover: str) -> style.Trace:
    return {
        "name": name,
        "x": x,
        "y": y,
        "mode": "lines",
        "line": {"color": _COLOURS.get(name, style.ACCENT), "width": 2.5},
        "hovertemplate": hover + "<extra></extra>",
    }


def gains_figure(
    parts: Mapping[str, Evidence], base_rate: float | None, height: int = 280
) -> go.Figure:
    traces = [style.diagonal()]
    for name, evidence in parts.items():
        table, hover = evidence.gains(base_rate), "The top %{x:.0%} hold %{y:.0%} of churners"
        traces.append(_line(name, [0, *table["contacted"]], [0, *table["reached"]], hover))
    return style.figure(
        traces,
        height,
        xaxis=style.axis("Customers contacted, riskiest first", **style.SHARE),
        yaxis=style.axis("Churners reached", **style.SHARE),
        annotations=[style.label("At random", 0.6, 0.56, xanchor="left", yanchor="top")],
        **_KEY,
    )


def lift_figure(
    parts: Mapping[str, Evidence], base_rate: float | None, height: int = 280
) -> go.Figure:
    traces = []
    for name, evidence in parts.items():
        table, hover = evidence.gains(base_rate), "The top %{x:.0%} churn %{y:.1f} times as often"
        lifts = [table["lift"].iloc[0], *table["lift"]]
        traces.append(_line(name, [0, *table["contacted"]], lifts, hover))
    return style.figure(
        traces,
        height,
        xaxis=style.axis("Customers contacted, riskiest first", **style.SHARE),
        yaxis=style.axis("Lift over a random list", ticksuffix="×", rangemode="tozero"),
        shapes=[style.rule(1)],
        annotations=[style.label("At random", 0.02, 1, xanchor="left", yanchor="top")],
        **_KEY,
    )


def reliability_figure(parts: Mapping[str, Evidence], shift: float, height: int = 280) -> go.Figure:
    """Bars are 95% intervals, drawn for the last part."""
    traces, top = [], 0.0
    for name, evidence in parts.items():
        table, hover = evidence.reliability(shift), "Predicted %{x:.1%}, and %{y:.1%} churned"
        line = _line(name, table["predicted"].tolist(), table["observed"].tolist(), hover)
        traces.append(line | {"mode": "markers", "marker": {"color": line["line"]["color"]}})
        top = max(top, table["high"].max(), table["predicted"].max())
    traces[-1]["error_y"] = {
        "array": (table["high"] - table["observed"]).tolist(),
        "arrayminus": (table["observed"] - table["low"]).tolist(),
        "thickness": 1,
        "width": 0,
    }
    share = {"tickformat": ".0%" if top > 0.1 else ".1%", "range": [-0.02 * top, 1.03 * top]}
    return style.figure(
        [style.diagonal(top), *traces],
        height,
        xaxis=style.axis("Predicted risk (dotted: exactly right)", **share),
        yaxis=style.axis("Share who churned", **share),
        **_KEY,
    )
