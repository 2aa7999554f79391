"""The kept model in words and charts: what it finds, and whether its probabilities hold."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnsift.core.data.names import counted
from churnsift.core.metrics import Metric
from churnsift.core.model.evidence import Evidence
from churnsift.core.model.formula import Term
from churnsift.core.model.saved import SavedModel
from churnsift.core.report import sentences, style
from churnsift.core.report.scores import metric_title
from churnsift.core.selection.task import Certificate

OUT_OF_FOLD, TEST = "Out of fold", "Test rows"
_COLOURS = {OUT_OF_FOLD: style.STAY, TEST: style.CHURN}
_SHARE = {"tickformat": ".0%", "range": [-0.02, 1.02]}
_CHANCE = {"mode": "lines", "hoverinfo": "skip", "showlegend": False} | {
    "line": {"color": style.MUTED, "dash": "dot", "width": 1.5}
}
# The curves all but coincide when a model is sound, so direct labels would collide.
_KEY = {
    "showlegend": True,
    "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    "margin": {"l": 8, "r": 16, "t": 28, "b": 8},
}


def headline(model: SavedModel) -> str:
    scores, count = model.test.scores, len(model.attributes)
    subject = f"{count} of {counted(model.origin.attributes, 'attribute')}"
    if not scores.has_signal:
        return f"No signal found: {subject} did not clearly beat chance on test rows."
    reached = model.test.reached(0.2, model.calibration.base_rate)
    return (
        f"With {subject}, the riskiest 20% of customers include {reached:.0%} of the churners "
        "on test rows."
    )


def key_figures(model: SavedModel) -> list[tuple[str, str, str]]:
    """Each one's label, value and context, all on test rows."""
    scores, lift = model.test.scores, model.test.reached(0.1, model.calibration.base_rate) / 0.1
    figures = [("Lift in the top 10%", f"{lift:.1f}×", "a random list: 1.0×")]
    metrics: tuple[Metric, ...] = ("auc", "balanced-accuracy")
    for metric in metrics:
        estimate, baseline = scores.of(metric), sentences.score(scores.baseline(metric), metric)
        context = f"{sentences.interval(estimate, metric)}; no model: {baseline}"
        figures.append((metric_title(metric), sentences.score(estimate.value, metric), context))
    return figures


def cut_off_sentence(model: SavedModel) -> str:
    if model.cut_off is None:
        return "No score is high enough to flag a customer."
    risk = model.calibration.probabilities(np.array([model.cut_off]))[0]
    return f"A customer is flagged above a score of {model.cut_off:.2f}, a risk of {risk:.0%}."


def proof(model: SavedModel) -> str:
    return sentences.proof(Certificate(**model.certificate.model_dump()))


def evidence_of(model: SavedModel) -> dict[str, Evidence]:
    return {OUT_OF_FOLD: model.out_of_fold, TEST: model.test}


def value_range(model: SavedModel, term: Term) -> pd.Series:
    """What stands in for an attribute's training values when only the saved model is at hand."""
    spread = model.spreads[term.name]
    return pd.Series([spread.low, spread.high, *[float("nan")] * (spread.shares[-1] > 0)])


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
    traces = [{"x": [0, 1], "y": [0, 1], **_CHANCE}]
    for name, evidence in parts.items():
        table, hover = evidence.gains(base_rate), "The top %{x:.0%} hold %{y:.0%} of churners"
        traces.append(_line(name, [0, *table["contacted"]], [0, *table["reached"]], hover))
    return style.figure(
        traces,
        height,
        xaxis=style.axis("Customers contacted, riskiest first", **_SHARE),
        yaxis=style.axis("Churners reached", **_SHARE),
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
        xaxis=style.axis("Customers contacted, riskiest first", **_SHARE),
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
        [{"x": [0, top], "y": [0, top], **_CHANCE}, *traces],
        height,
        xaxis=style.axis("Predicted risk (dotted: exactly right)", **share),
        yaxis=style.axis("Share who churned", **share),
        **_KEY,
    )
