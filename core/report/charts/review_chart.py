"""Churn in each segment of a review, against what the model expected."""

from collections.abc import Sequence

import plotly.graph_objects as go

from churnsift.core.monitoring.review import Segment, segments_to_show
from churnsift.core.report.charts import style
from churnsift.core.schema.display import Names

MOST_ROWS = 15


def review_figure(segments: Sequence[Segment], names: Names) -> go.Figure:
    """Each segment's actual churn with its interval, and a tick at the expected churn."""
    shown = segments_to_show(segments, MOST_ROWS)
    rows, rates = range(len(shown)), [segment.actual for segment in shown]
    actual = style.dots([rate.value for rate in rates], rows, style.CHURN, "%{x:.1%} left", size=10)
    actual["error_x"] = style.error_bars(rates, color=style.CHURN, thickness=1.5)
    tick = {"size": 15, "symbol": "line-ns", "line": {"color": style.STAY, "width": 3}}
    risks = [segment.expected for segment in shown]
    expected = style.trace(risks, rows, "%{x:.1%} expected", mode="markers", marker=tick)
    labels = [segment.bins.label([segment.bin], names) for segment in shown]
    return style.figure(
        [actual | {"name": "Actual, with its 95% interval"}, expected | {"name": "Expected"}],
        100 + 24 * len(shown),
        xaxis=style.axis("Churn", tickformat="~%", rangemode="tozero"),
        yaxis=style.named_axis(labels, range=[len(shown) - 0.5, -0.5]),
        **style.LEGEND,
    )
