"""A model's errors and its ROC curve."""

import pandas as pd
import plotly.graph_objects as go

from churnsift.core.metrics.base import SHARES, Metric
from churnsift.core.metrics.classification import ClassificationMetrics
from churnsift.core.report.charts import style
from churnsift.core.report.text import sentences
from churnsift.core.report.text.scores import confusion_table


def metric_axis(metric: Metric, title: str = "", **more: object) -> dict[str, object]:
    return style.axis(
        title or sentences.title(metric), tickformat=".1~%" if metric in SHARES else ".3~f", **more
    )


def confusion_figure(scores: ClassificationMetrics, height: int = 300) -> go.Figure:
    table = confusion_table(scores)
    shares = table.div(table.sum(axis=1), axis=0).to_numpy()
    cells = {
        "type": "heatmap",
        "x": list(table.columns),
        "y": list(table.index),
        "z": (shares * [[1, -1], [-1, 1]]).tolist(),  # right answers above zero, wrong ones below
        "zmin": -1,
        "zmax": 1,
        "colorscale": [
            [0, style.tint(style.CHURN, 0.6)],
            [0.5, style.tint(style.MUTED, 0.05)],
            [1, style.tint(style.STAY, 0.6)],
        ],
        "showscale": False,
        "xgap": 3,
        "ygap": 3,
        "hoverinfo": "skip",
    }
    labels = [
        {
            "x": column,
            "y": row,
            "showarrow": False,
            "font": {"size": 15},
            "text": f"<b>{table.iloc[row, column]:,.0f}</b><br>{shares[row, column]:.0%} of {who}",
        }
        for row, who in enumerate(("churners", "stayers"))
        for column in (0, 1)
    ]
    return style.figure(
        [cells],
        height,
        xaxis=style.axis("What the model says", showgrid=False),
        yaxis=style.axis("What happened", showgrid=False, autorange="reversed"),
        annotations=labels,
    )


def roc_figure(table: pd.DataFrame, scores: ClassificationMetrics, height: int = 300) -> go.Figure:
    alarms = scores.false_alarms / (scores.false_alarms + scores.spared)
    hover = "%{y:.0%} of churners, %{x:.0%} of stayers<extra></extra>"
    traces = [
        style.diagonal(),
        {
            "x": table["stayers_flagged"].tolist(),
            "y": table["churners_found"].tolist(),
            "mode": "lines",
            "line": {"color": style.STAY},
            "hovertemplate": hover,
        },
        {
            "x": [alarms],
            "y": [scores.recall.value],
            "mode": "markers",
            "marker": {"color": style.CHURN, "size": 11},
            "hovertemplate": hover,
        },
    ]
    below = {"xanchor": "left", "yanchor": "top"}
    return style.figure(
        traces,
        height,
        xaxis=style.axis("Stayers flagged", **style.SHARE),
        yaxis=style.axis("Churners found", **style.SHARE),
        annotations=[
            style.label(
                "This cut-off", alarms, scores.recall.value, style.CHURN, xshift=6, **below
            ),
            style.label("No model", 0.6, 0.58, **below),
            style.label(f"AUC {scores.auc.value:.3f}", 0.98, 0.06, style.STAY, xanchor="right"),
        ],
    )
