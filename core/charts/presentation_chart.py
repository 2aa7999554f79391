"""The Present page's picture. It holds every scene, so the browser redraws it during a drag."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from churnsift.core.charts import style
from churnsift.core.report.presentation import Scene, sentence

_LEFT, _MIDDLE, _RIGHT = [0.0, 0.36], [0.39, 0.64], [0.72, 1.0]  # the three panels
_TOP = 0.8  # of the panels; the sentence is above them


def _text(text: str, x: float, y: float, size: int, **more: Any) -> dict[str, Any]:
    """In the page's own text colour, and placed on the whole figure unless `more` says not."""
    place = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
    words = {"text": text, "x": x, "y": y, "showarrow": False, "align": "left"}
    return words | place | {"font": {"size": size}} | more


def _rows(scene: Scene) -> list[float]:
    """A short list gets the room of six attributes."""
    return [max(len(scene.names), 6) - 0.7, -0.85]


def _labels(scene: Scene, contacted: float) -> list[dict[str, Any]]:
    size, found, chance = (
        24 if len(scene.names) <= 6 else 18,
        round(100 * scene.reached),
        100 * contacted,
    )
    room = 820 // size  # letters that fit the panel
    names = [
        f"<b>{style.literal(name, max(room - len(warning), room // 2))}</b>: "
        + style.literal(warning, max(room - len(name), room // 2))
        for name, warning in zip(scene.names, scene.warnings, strict=True)
    ]
    reached = f'<span style="color:{style.CHURN}"><b>{found} reached</b></span>'
    at_random = {"xref": "x3 domain", "yref": "y3", "xanchor": "right", "yanchor": "top"}
    return [
        _text(f"<b>{sentence(scene, contacted)}</b>", 0, 0.92, 25 if scene.horizon else 30),
        _text("Warning signs, strongest first", _LEFT[0], _TOP + 0.01, 19),
        _text(f"Of 100 who leave: {reached}", _MIDDLE[0], _TOP + 0.01, 19),
        _text("Do more attributes help?", _RIGHT[0] - 0.04, _TOP + 0.01, 19),
        _text(f"At random: {chance:.0f}", 1, chance, 17, **at_random),
        *(_text(name, 0, k - 0.08, size, yref="y") for k, name in enumerate(names)),
    ]


def _traces(scene: Scene, every: Sequence[Scene], colours: Mapping[str, str]) -> list[style.Trace]:
    strongest, found = max(scene.strengths) or 1.0, round(100 * scene.reached)
    lengths = [strength / strongest for strength in scene.strengths]
    bars = style.bars(lengths, [colours[name] for name in scene.names], width=0.24)
    people = {
        "x": [k % 10 for k in range(100)],
        "y": [k // 10 for k in range(100)],
        "mode": "markers",
        "marker": {"size": 22, "color": [style.CHURN] * found + [style.FAINT] * (100 - found)},
        "xaxis": "x2",
        "yaxis": "y2",
    }
    curve = {
        "x": [len(other.names) for other in every],
        "y": [100 * other.reached for other in every],
        "mode": "lines+markers",
        "line": {"color": style.MUTED, "width": 3},
        "marker": {
            "size": [24 if other is scene else 8 for other in every],
            "color": [style.CHURN if other is scene else style.MUTED for other in every],
            "opacity": 1,
            "line": {"width": 0},
        },
        "cliponaxis": False,
        "xaxis": "x3",
        "yaxis": "y3",
    }
    return [bars, people, curve]


def presentation_figure(
    every: Sequence[Scene], start: int, contacted: float, colours: Mapping[str, str]
) -> go.Figure:
    """The slider starts at the largest count that is not above `start`."""
    counts = [len(scene.names) for scene in every]
    active = max(int(np.searchsorted(counts, start, "right")) - 1, 0)
    steps = []
    for scene in every:
        traces = _traces(scene, every, colours)
        restyle = {key: [trace[key] for trace in traces] for key in ("x", "y", "marker")}
        relayout = {"annotations": _labels(scene, contacted), "yaxis.range": _rows(scene)}
        steps.append(
            {"label": str(len(scene.names)), "method": "update", "args": [restyle, relayout]}
        )
    slider = {
        "active": active,
        "steps": steps,
        "y": 0,
        "pad": {"t": 6},
        "font": {"size": 20},
        "currentvalue": {"prefix": "How many attributes? ", "font": {"size": 22}},
        "bgcolor": style.STAY,
        "activebgcolor": style.STAY,
        "bordercolor": style.STAY,
        "tickcolor": style.MUTED,
        "transition": {"duration": 0},
    }
    hidden, large = {"visible": False, "fixedrange": True}, {"size": 17}

    def shown(title: str, **more: Any) -> dict[str, Any]:
        return {"title": {"text": title, "font": large, "standoff": 6}, "tickfont": large} | more

    chance = style.rule(100 * contacted) | {"xref": "x3 domain", "yref": "y3"}
    return style.figure(
        _traces(every[active], every, colours),
        570,
        xaxis=hidden | {"domain": _LEFT, "range": [0, 1.05]},
        yaxis=hidden | {"domain": [0, _TOP], "range": _rows(every[active])},
        xaxis2=hidden | {"domain": _MIDDLE, "range": [-0.6, 9.6], "anchor": "y2"},
        yaxis2=hidden | {"domain": [0.06, _TOP - 0.02], "range": [9.6, -0.6], "anchor": "x2"},
        xaxis3=shown("Attributes", domain=_RIGHT, anchor="y3", tickvals=counts, showgrid=False),
        yaxis3=shown("Reached, of 100", domain=[0.12, _TOP - 0.03], anchor="x3", range=[0, 100]),
        annotations=_labels(every[active], contacted),
        shapes=[chance],
        sliders=[slider],
        hovermode=False,
        margin={"l": 8, "r": 16, "t": 8, "b": 110},
    )
