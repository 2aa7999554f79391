"""The figures of LP-SVM's path: score by count, weights by C2, and which attributes are in."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from churnsift.core.base.wording import number
from churnsift.core.charts import style
from churnsift.core.charts.score_charts import metric_axis
from churnsift.core.report.path import PathTables
from churnsift.core.selection.task import Candidate

MOST_LINES = 30  # attributes drawn, in the order they enter
MOST_POINTS = 64
# These figures follow the sliders. With automatic margins Plotly would draw each of them twice.
FIXED: dict[str, Any] = {"automargin": False}


def _limit_axis(path: PathTables, limits: Sequence[float]) -> dict[str, object]:
    whole = {"dtick": 1 if len(limits) <= 14 else 2 if len(limits) <= 30 else 10, "tick0": 0}
    return style.axis(
        path.limit_title, showgrid=False, **FIXED, **(whole if path.task.rules.even else {})
    )


def accuracy_figure(path: PathTables, chosen: Candidate, height: int = 320) -> go.Figure:
    """A clicked point's `customdata` is its position in the path."""
    table, metric = path.table.head(MOST_POINTS), path.task.settings.metric
    x, form = table["limit"].tolist(), ".3f" if metric == "auc" else ".1%"
    pick = path.task.pick(path.points)
    baseline = chosen.validation.baseline(metric)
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
                "size": 8,
                "symbol": ["circle" if p == "yes" else "circle-open" for p in table["proven"]],
            },
            "unselected": {"marker": {"opacity": 1}},
            "hovertemplate": (
                f"%{{x}}: %{{y:{form}}} on validation rows<br>%{{text}}<extra></extra>"
            ),
        },
        style.ring([path.position(chosen)], [chosen.validation.of(metric).value]),
    ]
    low, high = min(baseline, table["low"].min()), max(table["high"].max(), table["training"].max())
    ends = style.spread([table[k].iloc[-1] for k in ("training", "validation")], (high - low) / 14)
    right = {"xref": "paper", "xanchor": "left"}
    side = "left" if pick.limit <= (x[0] + x[-1]) / 2 else "right"
    labels = [
        style.label("Training", 1, ends[0], **right),
        style.label("Validation", 1, ends[1], style.STAY, **right),
        style.label("No model", 1, baseline, **right),
        style.label(
            "Fewest within one<br>standard error",
            pick.limit,
            0.12,
            style.ACCENT,
            yref="paper",
            xanchor=side,
            xshift=3 if side == "left" else -3,
            yanchor="bottom",
            align=side,
            visible=pick.limit <= x[-1],
        ),
    ]
    margin = 0.06 * (high - low) + 1e-3
    return style.figure(
        traces,
        height,
        xaxis=_limit_axis(path, x),
        yaxis=metric_axis(metric, range=[low - margin, high + margin], **FIXED),
        shapes=[style.rule(baseline), style.rule(min(pick.limit, x[-1]), True, style.ACCENT)],
        **style.CLICKABLE,
        annotations=labels,
        margin={"l": 66, "r": 70, "t": 8, "b": 50},
    )


def weights_figure(
    path: PathTables,
    chosen: Candidate,
    c2: float | None,
    colours: Mapping[str, str],
    height: int = 320,
) -> go.Figure:
    weights, grid = path.weights, path.c2_grid
    selected = [name for name in path.task.names(chosen.attributes) if name in weights]
    faded = [name for name in weights.columns[:MOST_LINES] if name not in selected]
    x = np.clip(
        [end for s in path.stretches for end in (s.high, s.low)], grid[0], grid[-1]
    ).tolist()
    lines = dict(
        zip(
            weights.columns,
            np.repeat(weights.to_numpy().T, 2, axis=1).round(5).tolist(),
            strict=True,
        )
    )
    hover = "%{text}: %{y:.3f}<extra></extra>"
    traces: list[style.Trace] = [
        {
            "x": [value for _ in faded for value in (*x, None)],
            "y": [value for name in faded for value in (*lines[name], None)],
            "text": [text for name in faded for text in [style.literal(name)] * (len(x) + 1)],
            "mode": "lines",
            "hovertemplate": hover,
            "line": {"color": style.FAINT, "width": 1.5},
        },
        *(
            {
                "x": x,
                "y": lines[name],
                "text": style.literal(name),
                "mode": "lines",
                "hovertemplate": hover,
                "line": {"color": colours[name], "width": 2.5},
            }
            for name in selected[:MOST_LINES]
        ),
    ]
    values = np.append(weights.to_numpy(), 0.0)
    span = float(np.ptp(values)) or 1.0
    named = sorted(selected, key=lambda name: -weights[name].abs().max())[:12]
    heights = style.spread([lines[name][-1] for name in named], span * 17 / (height - 60))
    traces.append(  # one trace of text draws much faster than as many annotations
        {
            "x": [grid[0]] * len(named),
            "y": heights,
            "text": [style.literal(name, 20) + " " for name in named],
            "mode": "text",
            "textposition": "middle left",
            "textfont": {"color": [colours[name] for name in named], "size": 12},
            "cliponaxis": False,
            "hoverinfo": "skip",
        }
    )
    low, high = min([values.min(), *heights]), max([values.max(), *heights])
    ticks = [value for value in grid if f"{value:e}".startswith("1.0")] or grid
    ticks = ticks[:: 1 + len(ticks) // 6]
    here = (
        []
        if c2 is None
        else [style.rule(min(max(c2, grid[0]), grid[-1]), True, style.CHURN, "dash")]
    )
    return style.figure(
        traces,
        height,
        xaxis=style.axis(
            "C2, the price of an attribute",
            type="log",
            range=[math.log10(grid[0]) - 1e-6, math.log10(grid[-1])],
            tickvals=ticks,
            ticktext=[number(tick) for tick in ticks],
            **FIXED,
        ),
        yaxis=style.axis(
            "Weight", side="right", range=[low - span / 20, high + span / 20], **FIXED
        ),
        shapes=here,
        margin={"l": 12 + 7 * min(20, max(map(len, named), default=0)), "r": 64, "t": 8, "b": 50},
    )


def membership_figure(path: PathTables, chosen: Candidate, colours: Mapping[str, str]) -> go.Figure:
    """A clicked point's `customdata` is its position in the path."""
    points, shown = path.points[:MOST_POINTS], path.entrants[:MOST_LINES]
    names, rows = path.task.names(shown), {j: row for row, j in enumerate(shown)}
    cells = [(k, j) for k, p in enumerate(points) for j in p.model.attributes if j in rows]
    shades = {
        j: colours[name] if j in chosen.attributes else style.FAINT
        for j, name in zip(shown, names, strict=True)
    }
    trace = {
        "x": [points[k].limit for k, _ in cells],
        "y": [rows[j] for _, j in cells],
        "customdata": [k for k, _ in cells],
        "mode": "markers",
        "marker": {
            "symbol": "square",
            "size": 13 if len(points) <= 40 else 8,
            "color": [shades[j] for _, j in cells],
        },
        "unselected": {"marker": {"opacity": 1}},
        "hovertemplate": "In at %{x}<extra></extra>",
    }
    return style.figure(
        [trace],
        70 + 19 * max(len(shown), 3),
        xaxis=_limit_axis(path, [point.limit for point in points]),
        yaxis=style.named_axis(names, range=[len(shown) - 0.4, -0.6], **FIXED),
        margin={"l": 24 + 7 * min(28, max(map(len, names), default=0)), "r": 8, "t": 8, "b": 50},
        **style.CLICKABLE,
        shapes=[style.rule(path.position(chosen), True, style.CHURN, "dash")],
    )
