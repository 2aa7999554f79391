"""The feature path: each attribute's influence as the count, C2 or C1 changes."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import plotly.graph_objects as go

from churnsift.core.report.charts import style
from churnsift.core.report.text.influence import FeaturePath
from churnsift.core.schema.display import REAL, Names

MOST_LINES = 40  # attributes drawn, in the order that they enter
MOST_ENDS = 6  # names at the lines' ends
STEEPEST = 0.68  # the sine of the names' slant
NAME = 24  # characters
LETTER, LINE, ABOVE, AXIS, WIDTH = 6.2, 12.5, 26, 72, 575  # pixels; the last is about the narrowest


def drawn(path: FeaturePath) -> list[str]:
    """The attributes that get a line, in the order of the figure's first traces."""
    return list(path.influences.columns[:MOST_LINES])


def _line(path: FeaturePath, name: str, colour: str) -> style.Trace:
    """It rises from zero as the attribute enters, and returns there if it leaves."""
    own = path.influences[name].to_numpy()
    is_in, x = ~np.isnan(own), list(range(len(own)))
    is_drawn = is_in | np.append(is_in[1:], False) | np.append(False, is_in[:-1])
    heights, first = np.nan_to_num(own).round(4).tolist(), int(is_in.argmax())
    return {
        "x": x,
        "y": [height if shown else None for height, shown in zip(heights, is_drawn, strict=True)],
        "customdata": x,
        "mode": "lines+markers",
        "line": {"color": colour, "width": 2.5},
        "marker": {
            "size": [9 * (k == first) for k in x],
            "symbol": "circle" if path.proven[first] else "circle-open",
            "opacity": 1,
            "line": {"width": 2 * (not path.proven[first])},
        },
        "unselected": {"marker": {"opacity": 1}},
        "hovertemplate": f"{style.literal(name)}: %{{y:.3f}}<extra></extra>",
    }


def _entries(
    path: FeaturePath, names: list[str], shades: Mapping[str, str], left: float, plot: float
) -> tuple[style.Trace, dict[str, Any], float]:
    """What ties each name to where its attribute first enters, the lower axis with those names,
    and the room that they need. They slant no more than keeps them apart, and those that enter
    last have no name if `plot` pixels cannot hold them."""
    table, last = path.influences, len(path.models) - 1
    names = names[: int(plot * STEEPEST / LINE) - 1]
    firsts = [int(np.argmax(table[name].notna())) for name in names]
    heights = [round(float(table[n].iloc[k]), 4) for n, k in zip(names, firsts, strict=True)]
    gap = 1 / max(len(names) + 1, 12)  # of the plot's width
    places = style.spread_within(firsts, gap * (last + 0.8), -0.35, last + 0.35)
    foot = -0.05 * np.nanmax(table.to_numpy(), initial=1e-3)
    ties = {
        "x": [x for k, place in zip(firsts, places, strict=True) for x in (k, k, place, None)],
        "y": [y for height in heights for y in (height, 0, foot, None)],
        "mode": "lines",
        "line": {"color": style.FAINT, "width": 1, "dash": "dot"},
        "hoverinfo": "skip",
    }
    slant, texts, longest = math.asin(LINE / (gap * plot)), [], 0
    for name, place in zip(names, places, strict=True):
        share = (place + 0.4) / (last + 0.8)
        room = left + plot * (1 - share if path.falling else share)
        most = min(NAME, int(room / (LETTER * math.cos(slant))))
        texts.append(f'<span style="color:{shades[name]}">{style.literal(name, most)}</span>')
        longest = max(longest, min(len(name), most))
    ticks = {"tickmode": "array", "tickvals": places, "ticktext": texts}
    return (
        ties,
        ticks | {"tickangle": -math.degrees(slant)},
        26 + longest * LETTER * math.sin(slant),
    )


def feature_path_figure(
    path: FeaturePath,
    colours: Mapping[str, str],
    place: int | None = None,
    height: int = 380,
    shown: Names = REAL,
) -> go.Figure:
    """The model at `place` is marked. A point's `customdata` is its place."""
    path = replace(path, influences=path.influences.rename(columns=shown))
    colours = shown.keyed(colours)
    table, last, names = path.influences, len(path.models) - 1, drawn(path)
    top = 1.06 * np.nanmax(table.to_numpy(), initial=1e-3)
    ends = table.iloc[last][names].dropna().nlargest(MOST_ENDS)
    room = 16 + LETTER * min(NAME, max(map(len, [path.title, *ends.index])))
    left, plot = max(room * path.falling, AXIS), WIDTH - AXIS - room
    ties, ticks, below = _entries(path, names, colours, left, plot)
    labels = {  # one trace of text draws much faster than as many annotations
        "x": [last + 0.4] * len(ends),
        "y": style.spread_within(ends.tolist(), top * 15 / (height - below - ABOVE), 0, top),
        "text": [style.literal(name, NAME) for name in ends.index],
        "mode": "text",
        "textposition": "middle left" if path.falling else "middle right",
        "textfont": {"color": [colours[name] for name in ends.index], "size": 12},
        "cliponaxis": False,
        "hoverinfo": "skip",
        "xaxis": "x2",
    }
    across = {"range": [-0.4, last + 0.4][:: -1 if path.falling else 1], **style.FIXED}
    every = math.ceil((last + 1) * (max(map(len, path.ticks)) + 1) / 60)
    steps: dict[str, Any] = {
        "tickvals": list(range(0, last + 1, every)),
        "ticktext": list(path.ticks[::every]),
    }
    band = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    band |= {"fillcolor": style.tint(style.CHURN, 0.13), "line": {"width": 0}}
    beside: dict[str, Any] = {"xref": "paper", "yref": "paper", "yanchor": "bottom", "yshift": 5}
    beside |= (
        {"xanchor": "right", "xshift": -8} if path.falling else {"xanchor": "left", "xshift": 8}
    )
    title = style.label(f"<b>{path.title}</b>", int(not path.falling), 1, **beside)
    return style.figure(
        [*(_line(path, name, colours[name]) for name in names), ties, labels],
        height,
        xaxis=style.axis(
            showgrid=False, tickfont={"size": 12, "color": style.MUTED}, **ticks, **across
        ),
        xaxis2=style.axis(
            overlaying="x", side="top", showgrid=False, tickangle=0, **steps, **across
        ),
        yaxis=style.axis(
            "Influence",
            side="right" if path.falling else "left",
            range=[-top * 0.05 / 1.06, top],
            rangemode="tozero",
            **style.FIXED,
        ),
        annotations=[title],
        shapes=[] if place is None else [{**band, "x0": place - 0.35, "x1": place + 0.35}],
        margin={"t": ABOVE, "b": below}
        | ({"l": max(room, AXIS), "r": 62} if path.falling else {"l": AXIS, "r": room}),
        **style.CLICKABLE,
    )
