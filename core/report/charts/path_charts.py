"""The score by count, and which attributes are in."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import plotly.graph_objects as go

from churnsift.core.base.wording import number
from churnsift.core.metrics.base import form_of, formatted
from churnsift.core.report.charts import style
from churnsift.core.report.charts.score_charts import metric_axis
from churnsift.core.report.text.path import MOST_POINTS, PathTables
from churnsift.core.schema.display import REAL, Names
from churnsift.core.selection.problem import Candidate

MOST_ROWS = 30  # attributes drawn, in the order that they enter
GHOSTS = tuple(style.PALETTE[k] for k in (5, 4, 3, 7, 8))  # the latest first


class Ghost(NamedTuple):
    """The validation scores of a path at another C1."""

    c1: float
    limits: tuple[float, ...]
    scores: tuple[float, ...]

    @classmethod
    def of(cls, path: PathTables) -> "Ghost":
        table = path.table.head(MOST_POINTS)
        return cls(path.problem.svm.c1, tuple(table["limit"]), tuple(table["validation"]))


def limit_axis(title: str, limits: Sequence[float], most_ticks: int) -> dict[str, object]:
    step = next(k for k in (1, 2, 5, 10, 20) if len(limits) <= k * most_ticks or k == 20)
    is_count = list(limits) == list(range(int(limits[0]), int(limits[0]) + len(limits)))
    ticks: dict[str, Any] = {"dtick": step, "tick0": 0} if is_count else {}
    margin = 0.05 * (limits[-1] - limits[0]) or 0.5
    ticks |= {"range": [limits[0] - margin, limits[-1] + margin]}
    return style.axis(title, showgrid=False, tickangle=0, **style.FIXED, **ticks)


def accuracy_figure(
    path: PathTables,
    chosen: Candidate | None,
    height: int = 320,
    ghosts: Sequence[Ghost] = (),
    most: int = MOST_POINTS,
    suggests: bool | None = None,
) -> go.Figure:
    """A clicked point's `customdata` is its position in the path. The count that validation rows
    suggest is marked if it `suggests`: by default, unless the settings fix the count otherwise."""
    suggests = not path.problem.settings.fixes_size if suggests is None else suggests
    table, metric = path.table.head(most), path.problem.settings.metric
    x, form = table["limit"].tolist(), form_of(metric)
    pick = path.problem.pick(path.points)
    baseline = pick.model.validation.baseline(metric)
    notes = [
        f"Proven best fit: {proven}" + ("<br>Best for no C2" if math.isnan(c2) else "")
        for proven, c2 in zip(table["proven"], table["c2_from"], strict=True)
    ]
    band = {"x": x + x[::-1], "y": table["high"].tolist() + table["low"].tolist()[::-1]}
    traces = [
        {
            **band,
            "fill": "toself",
            "fillcolor": style.tint(style.STAY, 0.14),
            "mode": "none",
            "hoverinfo": "skip",
            "name": "95% interval",
        },
        {
            "x": x,
            "y": table["training"].tolist(),
            "mode": "lines",
            "name": "Training",
            "line": {"color": style.MUTED, "dash": "dash", "width": 1.5},
            "hoverinfo": "skip",
        },
        {
            "x": x,
            "y": table["validation"].tolist(),
            "mode": "lines+markers",
            "name": "Validation",
            "customdata": list(range(len(x))),
            "text": notes,
            "line": {"color": style.STAY},
            "marker": {
                "size": 7,
                "symbol": ["circle" if p == "yes" else "circle-open" for p in table["proven"]],
            },
            "unselected": {"marker": {"opacity": 1}},
            "hovertemplate": (
                f"%{{x}}: %{{y:{form}}} on validation rows<br>%{{text}}<extra></extra>"
            ),
        },
    ]
    if chosen:
        traces.append(style.ring([path.position(chosen)], [chosen.validation.of(metric).value]))
    ends = [("Training", table["training"].iloc[-1], style.MUTED)]
    now = f"C1 = {number(path.problem.svm.c1)}" if ghosts else "Validation"
    ends.append((now, table["validation"].iloc[-1], style.STAY))
    drawn = [*table["low"], *table["high"], *table["training"]]
    for age, ghost in enumerate(reversed(ghosts)):
        shade, name = GHOSTS[age % len(GHOSTS)], f"C1 = {number(ghost.c1)}"
        scores = [s for k, s in zip(ghost.limits, ghost.scores, strict=True) if k <= x[-1]]
        line = {"color": style.tint(shade, 0.65), "width": 2}
        hover = f"%{{x}}: %{{y:{form}}} at {name}<extra></extra>"
        look = {"mode": "lines", "line": line, "hovertemplate": hover, "name": name}
        traces.append({"x": ghost.limits[: len(scores)], "y": scores, **look})
        ends += [(name, score, shade) for score in scores[-1:]]
        drawn += scores
    low, high = min(drawn), max(drawn)
    if low - baseline < (high - low) / 2:  # further below, it would flatten the curves
        low, high = min(low, baseline), max(high, baseline)
    margin = 0.06 * (high - low) + 1e-3
    low, high = low - 3 * margin, high + margin
    trivial = f"No model<br>{formatted(baseline, metric)}{' ↓' if baseline < low else ''}"
    ends.append((trivial, max(baseline, low + margin), style.MUTED))
    gap = (high - low) * 21 / (height - 58)
    heights = style.spread_within([y for _, y, _ in ends], gap, low + gap / 2, high)
    side = "left" if pick.limit <= (x[0] + x[-1]) / 2 else "right"
    labels = [
        style.label(text, 1, y, shade, xref="paper", xanchor="left", align="left")
        for (text, _, shade), y in zip(ends, heights, strict=True)
    ]
    labels.append(
        style.label(
            "Fewest within one<br>standard error",
            pick.limit,
            0.01,
            style.ACCENT,
            yref="paper",
            xanchor=side,
            xshift=3 if side == "left" else -3,
            yanchor="bottom",
            align=side,
            visible=suggests and pick.limit <= x[-1],
        )
    )
    return style.figure(
        traces,
        height,
        xaxis=limit_axis(path.limit_title, x, 10),
        yaxis=metric_axis(metric, range=[low, high], **style.FIXED),
        shapes=[
            style.rule(baseline),
            *[style.rule(min(pick.limit, x[-1]), True, style.ACCENT)] * suggests,
        ],
        **style.CLICKABLE,
        annotations=labels,
        margin={"l": 66, "r": 74, "t": 8, "b": 50},
    )


def membership_figure(
    sets: Mapping[float, Sequence[str]],
    title: str,
    colours: Mapping[str, str],
    marked: float | None = None,
    most_ticks: int = 30,
    shown: Names = REAL,
) -> go.Figure:
    """`sets` holds each count's or cost's attributes. A clicked point's `customdata` is its
    position there."""
    limits = list(sets)[:MOST_POINTS]
    names = list(dict.fromkeys(name for limit in limits for name in sets[limit]))[:MOST_ROWS]
    rows = {name: row for row, name in enumerate(names)}
    cells = [(k, name) for k, limit in enumerate(limits) for name in sets[limit] if name in rows]
    trace = {
        "x": [limits[k] for k, _ in cells],
        "y": [rows[name] for _, name in cells],
        "customdata": [k for k, _ in cells],
        "mode": "markers",
        "marker": {
            "symbol": "square",
            "size": 13 if len(limits) <= 1.4 * most_ticks else 8,
            "color": [colours[name] for _, name in cells],
        },
        "unselected": {"marker": {"opacity": 1}},
        "hovertemplate": "In at %{x}<extra></extra>",
    }
    names = list(map(shown, names))
    return style.figure(
        [trace],
        70 + 19 * max(len(names), 3),
        xaxis=limit_axis(title, limits, most_ticks),
        yaxis=style.named_axis(names, range=[len(names) - 0.4, -0.6], **style.FIXED),
        margin={"l": 24 + 7 * min(28, max(map(len, names), default=0)), "r": 8, "t": 8, "b": 50},
        **style.CLICKABLE,
        shapes=[] if marked is None else [style.rule(marked, True, style.CHURN, "dash")],
    )
