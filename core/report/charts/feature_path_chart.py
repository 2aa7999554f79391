"""The feature path: each attribute's influence as the set grows."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go

from churnsift.core.report.charts import style
from churnsift.core.report.text.influence import FeaturePath

MOST_LINES = 40  # attributes drawn, in the order that they enter
MOST_ENDS = 6  # names at the lines' ends
STEEPEST = 0.68  # the sine of the names' slant
LONGEST_NAME = 24  # characters
# In pixels. WIDTH is about the narrowest that the figure is drawn.
LETTER_WIDTH, LINE_HEIGHT, TOP_MARGIN, AXIS_WIDTH, WIDTH, HEIGHT = 6.2, 12.5, 26, 72, 575, 380


def _line(path: FeaturePath, name: str, colour: str) -> style.Trace:
    """An attribute's line. It rises from zero as the attribute enters, and returns there if it
    leaves."""
    influences = path.influences[name].to_numpy()
    is_in, x = ~np.isnan(influences), range(len(influences))
    is_drawn = is_in | np.append(is_in[1:], False) | np.append(False, is_in[:-1])
    heights, first = np.nan_to_num(influences).round(4).tolist(), int(is_in.argmax())
    y = [height if shown else None for height, shown in zip(heights, is_drawn, strict=True)]
    marker = {
        "size": [9 if k == first else 0 for k in x],
        "symbol": "circle" if path.proven[first] else "circle-open",
        "opacity": 1,
        "line": {"width": 0 if path.proven[first] else 2},
    }
    hover = f"{style.literal(name)}: %{{y:.3f}}"
    return style.line(x, y, colour, hover, 2.5, marker=marker)


def _entry_labels(
    path: FeaturePath, names: list[str], shades: Mapping[str, str], left: float, plot: float
) -> tuple[style.Trace, dict[str, Any], float]:
    """Name each attribute on the lower axis, where it first enters. Returns the dotted leader
    lines, the axis's ticks, and the margin that they need. The names slant just enough to stay
    apart, and the last to enter get none if `plot` pixels cannot hold them."""
    table, last = path.influences, len(path.models) - 1
    names = names[: int(plot * STEEPEST / LINE_HEIGHT) - 1]
    firsts = [int(np.argmax(table[name].notna())) for name in names]
    heights = [round(float(table[n].iloc[k]), 4) for n, k in zip(names, firsts, strict=True)]
    gap = 1 / max(len(names) + 1, 12)  # of the plot's width
    places = style.spread_within(firsts, gap * (last + 0.8), -0.35, last + 0.35)
    foot = -0.05 * np.nanmax(table.to_numpy(), initial=1e-3)
    xs = [x for k, place in zip(firsts, places, strict=True) for x in (k, k, place, None)]
    ys = [y for height in heights for y in (height, 0, foot, None)]
    leaders = style.line(xs, ys, style.FAINT, width=1, dash="dot")
    slant, texts, longest = math.asin(LINE_HEIGHT / (gap * plot)), [], 0
    for name, place in zip(names, places, strict=True):
        share = (place + 0.4) / (last + 0.8)
        room = left + plot * share
        most = min(LONGEST_NAME, int(room / (LETTER_WIDTH * math.cos(slant))))
        texts.append(f'<span style="color:{shades[name]}">{style.literal(name, most)}</span>')
        longest = max(longest, min(len(name), most))
    ticks = {"tickmode": "array", "tickvals": places, "ticktext": texts}
    margin = 26 + longest * LETTER_WIDTH * math.sin(slant)
    return leaders, ticks | {"tickangle": -math.degrees(slant)}, margin


def feature_path_figure(
    path: FeaturePath, colours: Mapping[str, str], place: int | None = None
) -> go.Figure:
    """A line for each attribute's influence along the path, with the model at `place` shaded."""
    table, last = path.influences, len(path.models) - 1
    names = list(table.columns[:MOST_LINES])
    top = 1.06 * np.nanmax(table.to_numpy(), initial=1e-3)
    ends = table.iloc[last][names].dropna().nlargest(MOST_ENDS)
    room = 16 + LETTER_WIDTH * min(LONGEST_NAME, max(map(len, [path.title, *ends.index])))
    left, plot = AXIS_WIDTH, WIDTH - AXIS_WIDTH - room
    leaders, ticks, below = _entry_labels(path, names, colours, left, plot)
    labels = {  # one trace of text draws much faster than as many annotations
        "x": [last + 0.4] * len(ends),
        "y": style.spread_within(ends.tolist(), top * 15 / (HEIGHT - below - TOP_MARGIN), 0, top),
        "text": [style.literal(name, LONGEST_NAME) for name in ends.index],
        "mode": "text",
        "textposition": "middle right",
        "textfont": {"color": [colours[name] for name in ends.index], "size": 12},
        "cliponaxis": False,
        "hoverinfo": "skip",
        "xaxis": "x2",
    }
    x_range = {"range": [-0.4, last + 0.4], **style.FIXED}
    step = math.ceil((last + 1) * (max(map(len, path.ticks)) + 1) / 60)
    steps: dict[str, Any] = {
        "tickvals": list(range(0, last + 1, step)),
        "ticktext": list(path.ticks[::step]),
    }
    fill = style.tint(style.CHURN, 0.13)
    beside: dict[str, Any] = {"xref": "paper", "yref": "paper", "yanchor": "bottom", "yshift": 5}
    beside |= {"xanchor": "left", "xshift": 8}
    title = style.label(f"<b>{path.title}</b>", 1, 1, **beside)
    return style.figure(
        [*(_line(path, name, colours[name]) for name in names), leaders, labels],
        HEIGHT,
        xaxis=style.axis(
            showgrid=False, tickfont={"size": 12, "color": style.MUTED}, **ticks, **x_range
        ),
        xaxis2=style.axis(
            overlaying="x", side="top", showgrid=False, tickangle=0, **steps, **x_range
        ),
        yaxis=style.axis(
            "Influence",
            range=[-top * 0.05 / 1.06, top],
            rangemode="tozero",
            **style.FIXED,
        ),
        annotations=[title],
        shapes=[]
        if place is None
        else [style.band(place - 0.35, place + 0.35, fill, layer="below")],
        margin={"t": TOP_MARGIN, "b": below, "l": left, "r": room},
    )
