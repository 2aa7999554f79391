"""Churn in each segment of a review, against what the model expected."""

from collections.abc import Sequence

import plotly.graph_objects as go

from churnsift.core.monitoring.review import Segment, segments_to_show
from churnsift.core.report.charts import style
from churnsift.core.schema.display import Names

MOST_ROWS = 15


def review_figure(segments: Sequence[Segment], names: Names) -> go.Figure:
    shown = segments_to_show(segments, MOST_ROWS)
    rows = list(range(len(shown)))
    actual = {
        "name": "Actual, with its 95% interval",
        "x": [own.actual.value for own in shown],
        "y": rows,
        "mode": "markers",
        "marker": {"size": 10, "color": style.CHURN},
        "error_x": {
            "array": [own.actual.high - own.actual.value for own in shown],
            "arrayminus": [own.actual.value - own.actual.low for own in shown],
            "color": style.CHURN,
            "thickness": 1.5,
            "width": 0,
        },
        "hovertemplate": "%{x:.1%} left<extra></extra>",
    }
    expected = {
        "name": "Expected",
        "x": [own.expected for own in shown],
        "y": rows,
        "mode": "markers",
        "marker": {"size": 15, "symbol": "line-ns", "line": {"color": style.STAY, "width": 3}},
        "hovertemplate": "%{x:.1%} expected<extra></extra>",
    }
    labels = [own.bins.label([own.bin], names) for own in shown]
    return style.figure(
        [actual, expected],
        100 + 24 * len(shown),
        xaxis=style.axis("Churn", tickformat="~%", rangemode="tozero"),
        yaxis=style.named_axis(labels, range=[len(shown) - 0.5, -0.5]),
        showlegend=True,
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        margin={"l": 8, "r": 16, "t": 28, "b": 8},
    )
