"""The presentation: what each number of attributes is worth, for people who know no statistics.

Every state of the slider is in the figure, so the browser redraws it while it is dragged.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from churnsift.core.arrays import Floats
from churnsift.core.data.encoding import RARE
from churnsift.core.data.names import counted
from churnsift.core.data.table import Table
from churnsift.core.metrics import score_groups
from churnsift.core.model.formula import Levels, Term, make_formula
from churnsift.core.model.wording import show
from churnsift.core.report import style
from churnsift.core.report.effects import effect_table
from churnsift.core.selection.task import Candidate, Task

MOST_ATTRIBUTES = 10
_LEFT, _MIDDLE, _RIGHT = [0.0, 0.36], [0.39, 0.64], [0.72, 1.0]  # the three panels
_TOP = 0.8  # of the panels; the sentence is above them


@dataclass(frozen=True)
class Scene:
    """One position of the slider."""

    names: list[str]  # strongest first
    strengths: list[float]  # the standard deviation of each one's points
    warnings: list[str]  # the values at which each one's risk is highest
    reached: float  # the share of validation rows' churners among those contacted
    has_signal: bool


def contacted_share(table: Table) -> float:
    """A round share about as large as the churn rate, so that a perfect list could reach all."""
    return float(np.clip(np.ceil(table.churned[table.split.train].mean() * 10) / 10, 0.1, 0.5))


def _reached(scores: Floats, y: Floats, contacted: float) -> float:
    churners, stayers = score_groups(scores, y)
    rows, found = (np.append(0, np.cumsum(n) / n.sum()) for n in (churners + stayers, churners))
    return float(np.interp(contacted, rows, found))


def _riskiest(term: Term, table: Table) -> str:
    values = table.frame[term.name].iloc[table.split.train]
    effect = effect_table(term, values)
    if np.ptp(effect["points"]) < 1e-9:
        return "no effect"
    top = int(effect["points"].argmax())
    value = effect["value"].iloc[top]
    if isinstance(term, Levels):
        return "rare values" if value == RARE else value
    if term.kind == "number" and values.nunique() == 2:  # codes, of which neither is high
        return show(value)
    if top in (0, len(effect) - 1):
        return (("early", "recent") if term.kind == "date" else ("low", "high"))[top > 0]
    return f"near {value.date() if term.kind == 'date' else show(value)}"


def scenes(table: Table, task: Task, models: Sequence[Candidate]) -> list[Scene]:
    """One for each count. Of two models with the same count, the later one is shown."""
    by_count = {len(model.attributes): model for model in models if model.attributes}
    held, frame, made = task.dataset.validation, table.frame, []
    for _, model in sorted(by_count.items()):
        terms = make_formula(task.dataset, model.attributes, model.fit).terms
        made.append(
            Scene(
                [term.name for term in terms],
                [float(t.points(frame[t.name].iloc[table.split.train]).std()) for t in terms],
                [_riskiest(term, table) for term in terms],
                _reached(model.fit.scores(held.x), held.y, contacted_share(table)),
                model.validation.has_signal,
            )
        )
    return made


def sentence(scene: Scene, contacted: float) -> str:
    count = counted(len(scene.names), "attribute")
    if not scene.has_signal:
        return f"With {count}, our list is no better than picking at random."
    return (
        f"With {count}, calling {contacted:.0%} of customers reaches "
        f"{round(100 * scene.reached)} of every 100 who leave."
    )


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
        _text(f"<b>{sentence(scene, contacted)}</b>", 0, 0.92, 30),
        _text("Warning signs, strongest first", _LEFT[0], _TOP + 0.01, 19),
        _text(f"Of 100 who leave: {reached}", _MIDDLE[0], _TOP + 0.01, 19),
        _text("Do more attributes help?", _RIGHT[0] - 0.04, _TOP + 0.01, 19),
        _text(f"At random: {chance:.0f}", 1, chance, 17, **at_random),
        *(_text(name, 0, k - 0.08, size, yref="y") for k, name in enumerate(names)),
    ]


def _traces(scene: Scene, every: Sequence[Scene], colours: Mapping[str, str]) -> list[style.Trace]:
    strongest, found = max(scene.strengths) or 1.0, round(100 * scene.reached)
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": [strength / strongest for strength in scene.strengths],
        "y": list(range(len(scene.names))),
        "width": 0.24,
        "marker": {"color": [colours[name] for name in scene.names]},
    }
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


def story_figure(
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
