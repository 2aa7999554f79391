"""How a model does on some rows: its scores, its errors and its ROC curve."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnsift.core.arrays import Floats
from churnsift.core.metrics import METRIC_NAMES, Estimate, Metric, Scores, score_groups
from churnsift.core.report import sentences, style

ROC_POINTS = 400


def metric_title(metric: Metric) -> str:
    return METRIC_NAMES[metric][0].upper() + METRIC_NAMES[metric][1:]


def metric_axis(metric: Metric, **more: object) -> dict[str, object]:
    return style.axis(
        metric_title(metric), tickformat=".2~f" if metric == "auc" else ".1~%", **more
    )


def score_table(parts: Mapping[str, Scores]) -> pd.DataFrame:
    """Each score with its 95% interval, beside the trivial baseline of the last part."""

    def cell(estimate: Estimate, metric: Metric = "accuracy") -> str:
        return f"{sentences.score(estimate.value, metric)} ({sentences.interval(estimate, metric)})"

    last, metrics = list(parts.values())[-1], list(METRIC_NAMES)
    table = {"Score": [*map(metric_title, metrics), "Churners found", "Flagged who churn"]}
    for name, scores in parts.items():
        precision = (
            cell(scores.precision) if scores.caught + scores.false_alarms else "none flagged"
        )
        cells = [*(cell(scores.of(m), m) for m in metrics), cell(scores.recall), precision]
        table[f"{name}, {scores.rows:,} rows"] = cells
    baselines = [sentences.score(last.baseline(metric), metric) for metric in metrics]
    return pd.DataFrame(table | {"No model": [*baselines, "", sentences.score(last.churn_share)]})


def confusion_table(scores: Scores) -> pd.DataFrame:
    return pd.DataFrame(
        [[scores.caught, scores.missed], [scores.false_alarms, scores.spared]],
        index=["Churned", "Stayed"],
        columns=["Flagged", "Not flagged"],
    )


def confusion_figure(scores: Scores, height: int = 300) -> go.Figure:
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
            "text": f"<b>{table.iloc[row, column]:,}</b><br>{shares[row, column]:.0%} of {who}",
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


def roc_table(scores: Floats, y: Floats) -> pd.DataFrame:
    found, alarms = (np.append(0.0, np.cumsum(n) / n.sum()) for n in score_groups(scores, y))
    keep = np.unique(np.linspace(0, len(found) - 1, ROC_POINTS).round().astype(int))
    return pd.DataFrame({"stayers_flagged": alarms[keep], "churners_found": found[keep]})


def roc_figure(table: pd.DataFrame, scores: Scores, height: int = 300) -> go.Figure:
    alarms = scores.false_alarms / (scores.false_alarms + scores.spared)
    hover = "%{y:.0%} of churners, %{x:.0%} of stayers<extra></extra>"
    traces = [
        {
            "x": [0, 1],
            "y": [0, 1],
            "mode": "lines",
            "hoverinfo": "skip",
            "line": {"color": style.MUTED, "dash": "dot", "width": 1.5},
        },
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
    share = {"tickformat": ".0%", "range": [-0.02, 1.02]}
    below = {"xanchor": "left", "yanchor": "top"}
    return style.figure(
        traces,
        height,
        xaxis=style.axis("Stayers flagged", **share),
        yaxis=style.axis("Churners found", **share),
        annotations=[
            style.label(
                "This cut-off", alarms, scores.recall.value, style.CHURN, xshift=6, **below
            ),
            style.label("No model", 0.6, 0.58, **below),
            style.label(f"AUC {scores.auc.value:.3f}", 0.98, 0.06, style.STAY, xanchor="right"),
        ],
    )
