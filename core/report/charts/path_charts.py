"""Charts of LP-SVM's path: the score by count, and which attributes each count's set has."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go

from churnsift.core.metrics.base import format_spec, formatted
from churnsift.core.report.charts import style
from churnsift.core.report.charts.score_charts import metric_axis
from churnsift.core.report.text.path import MOST_POINTS, PathTables
from churnsift.core.schema.display import REAL, Names
from churnsift.core.selection.problem import Candidate

MOST_ROWS = 30  # attributes drawn, in the order that they enter


def _limit_axis(title: str, limits: Sequence[float], most_ticks: int) -> dict[str, object]:
    """The axis of a path's counts or costs."""
    step = next(k for k in (1, 2, 5, 10, 20) if len(limits) <= k * most_ticks or k == 20)
    is_count = list(limits) == list(range(int(limits[0]), int(limits[0]) + len(limits)))
    ticks: dict[str, Any] = {"dtick": step, "tick0": 0} if is_count else {}
    margin = 0.05 * (limits[-1] - limits[0]) or 0.5
    ticks |= {"range": [limits[0] - margin, limits[-1] + margin]}
    return style.axis(title, showgrid=False, tickangle=0, **style.FIXED, **ticks)


def accuracy_figure(path: PathTables, chosen: Candidate, height: int = 320) -> go.Figure:
    """The training and validation score along the path, with the model `chosen` ringed.

    Unless the settings fix the count, the one that the one-standard-error rule picks is marked.
    """
    suggests = not path.problem.settings.fixes_size
    table, metric = path.table.head(MOST_POINTS), path.problem.settings.metric
    x, form = table["limit"].tolist(), format_spec(metric)
    pick = path.problem.pick(path.points)
    baseline = pick.model.validation.baseline(metric)
    notes = [
        f"Proven best fit: {proven}" + ("<br>Best for no C2" if math.isnan(c2) else "")
        for proven, c2 in zip(table["proven"], table["c2_from"], strict=True)
    ]
    band = style.trace(x + x[::-1], [*table["high"], *table["low"][::-1]], name="95% interval")
    symbols = ["circle" if proven == "yes" else "circle-open" for proven in table["proven"]]
    hover = f"%{{x}}: %{{y:{form}}} on validation rows<br>%{{text}}"
    marker = {"size": 7, "symbol": symbols}
    validation = style.line(x, table["validation"], style.STAY, hover, marker=marker, text=notes)
    traces = [
        band | {"mode": "none", "fill": "toself", "fillcolor": style.tint(style.STAY, 0.14)},
        style.line(x, table["training"], style.MUTED, width=1.5, dash="dash", name="Training"),
        validation | {"name": "Validation"},
        style.ring([path.position(chosen)], [chosen.validation.of(metric).value]),
    ]
    ends = [
        ("Training", table["training"].iloc[-1], style.MUTED),
        ("Validation", table["validation"].iloc[-1], style.STAY),
    ]
    drawn = [*table["low"], *table["high"], *table["training"]]
    low, high = min(drawn), max(drawn)
    if low - baseline < (high - low) / 2:  # further below, it would flatten the curves
        low, high = min(low, baseline), max(high, baseline)
    margin = 0.06 * (high - low) + 1e-3
    low, high = low - 3 * margin, high + margin
    trivial = f"No model<br>{formatted(baseline, metric)}{' ↓' if baseline < low else ''}"
    ends.append((trivial, max(baseline, low + margin), style.MUTED))
    gap = (high - low) * 21 / (height - 58)
    side = "left" if pick.limit <= (x[0] + x[-1]) / 2 else "right"
    suggestion = style.label("Fewest within one<br>standard error", pick.limit, 0.01, style.ACCENT)
    suggestion |= {"yref": "paper", "yanchor": "bottom", "xanchor": side, "align": side}
    suggestion |= {
        "xshift": 3 if side == "left" else -3,
        "visible": suggests and pick.limit <= x[-1],
    }
    shapes = [style.rule(baseline)]
    if suggests:
        shapes.append(style.rule(min(pick.limit, x[-1]), upright=True, colour=style.ACCENT))
    return style.figure(
        traces,
        height,
        xaxis=_limit_axis(path.limit_title, x, 10),
        yaxis=metric_axis(metric, range=[low, high], **style.FIXED),
        shapes=shapes,
        annotations=[*style.end_labels(ends, gap, low + gap / 2, high, align="left"), suggestion],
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
    """A grid of which attributes each count's or cost's set has, with a line at `marked`."""
    limits = list(sets)[:MOST_POINTS]
    names = list(dict.fromkeys(name for limit in limits for name in sets[limit]))[:MOST_ROWS]
    rows = {name: row for row, name in enumerate(names)}
    cells = [(k, name) for k, limit in enumerate(limits) for name in sets[limit] if name in rows]
    x, y = [limits[k] for k, _ in cells], [rows[name] for _, name in cells]
    shades, size = (
        [colours[name] for _, name in cells],
        13 if len(limits) <= 1.4 * most_ticks else 8,
    )
    trace = style.dots(x, y, shades, "In at %{x}", symbol="square", size=size)
    names = list(map(shown, names))
    return style.figure(
        [trace],
        70 + 19 * max(len(names), 3),
        xaxis=_limit_axis(title, limits, most_ticks),
        yaxis=style.named_axis(names, range=[len(names) - 0.4, -0.6], **style.FIXED),
        margin={"l": 24 + 7 * min(28, max(map(len, names), default=0)), "r": 8, "t": 8, "b": 50},
        shapes=[] if marked is None else [style.rule(marked, True, style.CHURN, "dash")],
    )
