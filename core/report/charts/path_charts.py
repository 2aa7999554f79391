"""Charts of LP-SVM's path: the score by count, and which attributes each count's set has."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import plotly.graph_objects as go

from churnsift.core.base.wording import number
from churnsift.core.metrics.base import format_spec, formatted
from churnsift.core.report.charts import style
from churnsift.core.report.charts.score_charts import metric_axis
from churnsift.core.report.text.path import MOST_POINTS, PathTables
from churnsift.core.schema.display import REAL, Names
from churnsift.core.selection.problem import Candidate

MOST_ROWS = 30  # attributes drawn, in the order that they enter
EARLIER_COLOURS = tuple(style.PALETTE[k] for k in (5, 4, 3, 7, 8))  # the latest first


class EarlierPath(NamedTuple):
    """The validation scores of a path at an earlier C1, which are overlaid as a faint line."""

    c1: float
    limits: tuple[float, ...]
    scores: tuple[float, ...]

    @classmethod
    def of(cls, path: PathTables) -> "EarlierPath":
        """Keep a path's validation scores for overlaying later."""
        table = path.table.head(MOST_POINTS)
        return cls(path.problem.svm.c1, tuple(table["limit"]), tuple(table["validation"]))


def _limit_axis(title: str, limits: Sequence[float], most_ticks: int) -> dict[str, object]:
    """The axis of a path's counts or costs."""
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
    earlier_paths: Sequence[EarlierPath] = (),
    most: int = MOST_POINTS,
    suggests: bool | None = None,
) -> go.Figure:
    """The training and validation score along the path, with the model `chosen` ringed.

    Only the first `most` points are drawn. A clicked point's `customdata` is its position in the
    path. With `suggests`, the count that the one-standard-error rule picks is marked. By default it
    is marked unless the settings fix the count.
    """
    suggests = not path.problem.settings.fixes_size if suggests is None else suggests
    table, metric = path.table.head(most), path.problem.settings.metric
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
        validation | style.on_click(range(len(x))) | {"name": "Validation"},
    ]
    if chosen:
        traces.append(style.ring([path.position(chosen)], [chosen.validation.of(metric).value]))
    ends = [("Training", table["training"].iloc[-1], style.MUTED)]
    now = f"C1 = {number(path.problem.svm.c1)}" if earlier_paths else "Validation"
    ends.append((now, table["validation"].iloc[-1], style.STAY))
    drawn = [*table["low"], *table["high"], *table["training"]]
    for age, ghost in enumerate(reversed(earlier_paths)):
        shade, name = EARLIER_COLOURS[age % len(EARLIER_COLOURS)], f"C1 = {number(ghost.c1)}"
        scores = [s for k, s in zip(ghost.limits, ghost.scores, strict=True) if k <= x[-1]]
        limits, hover = ghost.limits[: len(scores)], f"%{{x}}: %{{y:{form}}} at {name}"
        traces.append(style.line(limits, scores, style.tint(shade, 0.65), hover, name=name))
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
        **style.CLICKABLE,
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
    """A grid of which attributes each count's or cost's set has, with a line at `marked`. A clicked
    point's `customdata` is its position in `sets`."""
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
    trace |= style.on_click(k for k, _ in cells)
    names = list(map(shown, names))
    return style.figure(
        [trace],
        70 + 19 * max(len(names), 3),
        xaxis=_limit_axis(title, limits, most_ticks),
        yaxis=style.named_axis(names, range=[len(names) - 0.4, -0.6], **style.FIXED),
        margin={"l": 24 + 7 * min(28, max(map(len, names), default=0)), "r": 8, "t": 8, "b": 50},
        **style.CLICKABLE,
        shapes=[] if marked is None else [style.rule(marked, True, style.CHURN, "dash")],
    )
