"""A churn model's confusion matrix and ROC curve, and the axis of a metric."""

import pandas as pd
import plotly.graph_objects as go

from churnsift.core.metrics.base import SHARES, Metric
from churnsift.core.metrics.classification import ClassificationMetrics
from churnsift.core.report.charts import style
from churnsift.core.report.text import sentences


def metric_axis(metric: Metric, title: str = "", **more: object) -> dict[str, object]:
    """An axis with a metric's tick format and, by default, its name."""
    return style.axis(
        title or sentences.title(metric), tickformat=".1~%" if metric in SHARES else ".3~f", **more
    )


def confusion_figure(scores: ClassificationMetrics) -> go.Figure:
    """The confusion matrix, shaded by each cell's share of the churners or of the stayers."""
    counts = pd.DataFrame([[scores.caught, scores.missed], [scores.false_alarms, scores.spared]])
    shares = counts.div(counts.sum(axis=1), axis=0).to_numpy()
    signed = shares * [[1, -1], [-1, 1]]  # right answers above zero, wrong ones below
    colour_scale = [
        [0, style.tint(style.CHURN, 0.6)],
        [0.5, style.tint(style.MUTED, 0.05)],
        [1, style.tint(style.STAY, 0.6)],
    ]
    cells = style.trace(["Flagged", "Not flagged"], ["Churned", "Stayed"], showscale=False)
    cells |= style.heatmap(signed.tolist(), -1, 1, colour_scale, gap=3)
    labels = [
        {
            "x": column,
            "y": row,
            "showarrow": False,
            "font": {"size": 15},
            "text": f"<b>{counts.iloc[row, column]:,.0f}</b><br>{shares[row, column]:.0%} of {who}",
        }
        for row, who in enumerate(("churners", "stayers"))
        for column in (0, 1)
    ]
    return style.figure(
        [cells],
        300,
        xaxis=style.axis("What the model says", showgrid=False),
        yaxis=style.axis("What happened", showgrid=False, autorange="reversed"),
        annotations=labels,
    )


def roc_figure(table: pd.DataFrame, scores: ClassificationMetrics, height: int = 300) -> go.Figure:
    """The ROC curve in a `roc_table`, with a dot at the model's cut-off."""
    alarms = scores.false_alarms / (scores.false_alarms + scores.spared)
    recall, hover = scores.recall.value, "%{y:.0%} of churners, %{x:.0%} of stayers"
    traces = [
        style.diagonal(),
        style.line(table["stayers_flagged"], table["churners_found"], style.STAY, hover),
        style.dots([alarms], [recall], style.CHURN, hover, size=11),
    ]
    below = {"xanchor": "left", "yanchor": "top"}
    return style.figure(
        traces,
        height,
        xaxis=style.axis("Stayers flagged", **style.SHARE),
        yaxis=style.axis("Churners found", **style.SHARE),
        annotations=[
            style.label("This cut-off", alarms, recall, style.CHURN, xshift=6, **below),
            style.label("No model", 0.6, 0.58, **below),
            style.label(f"AUC {scores.auc.value:.3f}", 0.98, 0.06, style.STAY, xanchor="right"),
        ],
    )
