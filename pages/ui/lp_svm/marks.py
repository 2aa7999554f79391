"""Marking the model on view by a style sheet, over charts that stay as they are.

Drawing a chart again takes most of the time that a slider's move does. So the path's charts show
the whole path, and only these marks follow C2. The charts have fixed margins and ranges.
"""

from collections.abc import Collection, Sequence
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from churnsift.core.report.charts import style

MARK = "content:'';position:absolute;pointer-events:none;box-sizing:border-box;"
DIMMED = "opacity:0.25 !important"


class Still(go.Figure):
    """A figure that never changes, so that it is converted to a dict only once.

    Streamlit would otherwise copy it for every move of a slider.
    """

    def __init__(self, figure: go.Figure) -> None:
        super().__init__(_validate=False)
        self._content = figure.to_dict()

    def to_dict(self) -> dict[str, Any]:
        return self._content


def _share(value: float, axis: dict[str, Any]) -> float:
    start, end = axis["range"]
    return float((value - start) / (end - start))


def _across(layout: dict[str, Any], x: float) -> str:
    left, right = layout["margin"]["l"], layout["margin"]["r"]
    return f"calc({left}px + (100% - {left + right}px) * {_share(x, layout['xaxis']):.4f})"


def band(name: str, figure: Still, x: float | None) -> str:
    """CSS for a vertical band at `x` on the chart `name`, or nothing if `x` is out of range."""
    layout = figure.to_dict()["layout"]
    if x is None or not 0 <= _share(x, layout["xaxis"]) <= 1:
        return ""
    top, bottom = layout["margin"]["t"], layout["margin"]["b"]
    return (
        f".st-key-{name}::after{{{MARK}left:{_across(layout, x)};width:18px;margin-left:-9px;"
        f"top:{top}px;height:{layout['height'] - top - bottom}px;border-radius:4px;"
        f"background:{style.tint(style.CHURN, 0.15)}}}"
    )


def ring(name: str, figure: Still, x: float, y: float) -> str:
    """CSS for a ring around a point on the chart `name`, or nothing if it is out of range."""
    layout = figure.to_dict()["layout"]
    if not 0 <= _share(x, layout["xaxis"]) <= 1:
        return ""
    top, bottom = layout["margin"]["t"], layout["margin"]["b"]
    down = top + (layout["height"] - top - bottom) * (1 - _share(y, layout["yaxis"]))
    return (
        f".st-key-{name}::after{{{MARK}left:{_across(layout, x)};top:{down:.1f}px;width:18px;"
        f"height:18px;margin:-9px;border:3px solid {style.CHURN};border-radius:50%}}"
    )


def dimming(name: str, drawn: Sequence[str], chosen: Collection[str]) -> str:
    """CSS that dims the traces that are not chosen. `drawn` names the chart's first traces."""
    others = [k for k, trace in enumerate(drawn, 1) if trace not in chosen]
    lines = ",".join(f".st-key-{name} .xy .trace:nth-child({k})" for k in others)
    return f"{lines}{{{DIMMED}}}" if others else ""


def show(name: str, *rules: str) -> None:
    """Add these CSS rules for the chart `name` to the page."""
    st.html(f"<style>.st-key-{name}{{position:relative}}{''.join(rules)}</style>")
