"""What all figures share: colours, escaping, and builders for Plotly's traces, axes and shapes."""

import html
from collections.abc import Iterable, Sequence
from colorsys import hls_to_rgb
from itertools import chain, count
from statistics import fmean
from typing import Any, NamedTuple

import pandas as pd
import plotly.graph_objects as go

# Readable on white and on near-black, and apart for colour-blind readers.
CHURN = "#D55E00"
STAY = "#2F86C5"
ACCENT = "#0F9D7E"
MUTED = "#8A919C"
FAINT = "rgba(138,145,156,0.35)"
PALETTE = (
    "#2F86C5",
    "#D55E00",
    "#0F9D7E",
    "#C8699F",
    "#C79200",
    "#7E6BD6",
    "#45AFCF",
    "#A0734B",
    "#859B2E",
    "#B5485D",
    "#5D7B9B",
)
# For further attributes: each is far from all before it, and of a similar lightness.
MORE_COLOURS = (
    *("#5C8010", "#C084FC", "#FC7878", "#B048B0", "#3868E8", "#9C90C0", "#288484"),
    *("#28A018", "#C09084", "#6C9CFC", "#20BC78", "#84A890", "#986488"),
)
GOLDEN_TURN = 0.381966  # a step around the colour wheel that never returns to a hue
CONFIG = {"displaylogo": False, "displayModeBar": "hover", "modeBarButtons": [["toImage"]]}

# For an axis whose labels were placed for margins of a known size.
FIXED: dict[str, Any] = {"automargin": False}

SHARE: dict[str, Any] = {"tickformat": ".0%", "range": [-0.02, 1.02]}  # an axis from 0 to 100%

# A legend above the plot, for figures whose traces lie too close together for direct labels.
LEGEND: dict[str, Any] = {
    "showlegend": True,
    "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    "margin": {"l": 8, "r": 16, "t": 28, "b": 8},
}

Trace = dict[str, Any]


def colours(names: Sequence[str]) -> dict[str, str]:
    """A colour of its own for each name. The first names get the most distinct ones."""
    spun = (hls_to_rgb(k * GOLDEN_TURN, 0.4 + k % 5 / 25, 0.4 + k % 7 / 25) for k in count())
    endless = (f"#{bytes(round(255 * part) for part in rgb).hex().upper()}" for rgb in spun)
    return dict(zip(names, chain(PALETTE, MORE_COLOURS, endless), strict=False))


def tint(colour: str, opacity: float) -> str:
    """A colour such as "#2F86C5", made partly transparent."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def literal(text: object, most: int | None = None) -> str:
    """Escape a user's text, so that Plotly interprets no tag, entity, template or LaTeX in it. A
    text of over `most` characters is shortened in the middle."""
    shown = str(text)
    if most and len(shown) > most:
        shown = f"{shown[: most - 9]}…{shown[-8:]}"
    return html.escape(shown, quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def axis(title: str = "", **more: Any) -> dict[str, Any]:
    """An axis with this title, which cannot be zoomed."""
    return {
        "title": {"text": title, "standoff": 14},
        "automargin": True,
        "zeroline": False,
        "fixedrange": True,
        **more,
    }


def named_axis(names: Sequence[str], most: int = 28, **more: Any) -> dict[str, Any]:
    """An axis with a name at each of 0, 1, 2… Unlike Plotly's category axis, it never reads a name
    as a number, or merges two equal names."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": [literal(n, most) for n in names]}
    return axis(tickmode="array", showgrid=False, **more) | ticks


def rule(
    at: float | str, upright: bool = False, colour: str = MUTED, dash: str = "dot"
) -> dict[str, Any]:
    """A line across the whole plot, for `shapes`."""
    along, across = ("x", "y") if upright else ("y", "x")
    ends = {f"{along}0": at, f"{along}1": at, f"{across}0": 0, f"{across}1": 1}
    stroke = {"color": colour, "dash": dash, "width": 1.5}
    return {"type": "line", f"{across}ref": "paper", "line": stroke, "layer": "below", **ends}


def band(x0: Any, x1: Any, fill: str, **more: Any) -> dict[str, Any]:
    """A shaded strip of the plot's whole height, for `shapes`."""
    edges = {"x0": x0, "x1": x1, "y0": 0, "y1": 1, "yref": "paper"}
    return {"type": "rect", **edges, "fillcolor": fill, "line": {"width": 0}, **more}


def trace(x: Iterable[Any], y: Iterable[Any], hover: str = "", **more: Any) -> Trace:
    """A trace with the tooltip template `hover`. Without one, it ignores the pointer."""
    tooltip = {"hovertemplate": f"{hover}<extra></extra>"} if hover else {"hoverinfo": "skip"}
    return {"x": list(x), "y": list(y), **tooltip, **more}


def line(
    x: Iterable[Any],
    y: Iterable[Any],
    colour: str,
    hover: str = "",
    width: float = 2,
    dash: str = "solid",
    **more: Any,
) -> Trace:
    """A `trace` drawn as a line. With a `marker`, its points are drawn too."""
    mode = "lines+markers" if "marker" in more else "lines"
    stroke = {"color": colour, "width": width, "dash": dash}
    return trace(x, y, hover, mode=mode, line=stroke) | more


def dots(x: Iterable[Any], y: Iterable[Any], colour: Any, hover: str = "", **marker: Any) -> Trace:
    """A `trace` drawn as markers. The keywords are properties of the marker."""
    return trace(x, y, hover, mode="markers", marker={"color": colour, **marker})


def on_click(values: Iterable[Any]) -> Trace:
    """The fields that make a click on a point report its value, and leave the others undimmed."""
    return {"customdata": list(values), "unselected": {"marker": {"opacity": 1}}}


def heatmap(z: Any, low: float, high: float, colour_scale: Any, gap: int, **more: Any) -> Trace:
    """A heat map whose colours run from `low` to `high`, with `gap` pixels between its cells."""
    scale = {"zmin": low, "zmax": high, "colorscale": colour_scale}
    return {"type": "heatmap", "z": z, **scale, "xgap": gap, "ygap": gap, **more}


def error_bars(estimates: Sequence[Any], **more: Any) -> dict[str, Any]:
    """A trace's `error_x` or `error_y`, for estimates with a `value`, a `low` and a `high`."""
    above = [estimate.high - estimate.value for estimate in estimates]
    below = [estimate.value - estimate.low for estimate in estimates]
    return {"array": above, "arrayminus": below, "width": 0, **more}


def diagonal(end: float = 1.0) -> Trace:
    """The dotted line y = x, from 0 to `end`."""
    return line([0, end], [0, end], MUTED, width=1.5, dash="dot", showlegend=False)


def ring(x: Iterable[float], y: Iterable[float]) -> Trace:
    """A ring around the point of the model on view."""
    return dots(x, y, CHURN, size=16, symbol="circle-open", line={"width": 3}) | {
        "name": "This model"
    }


def label(text: str, x: float | str, y: float, colour: str = MUTED, **more: Any) -> dict[str, Any]:
    """A direct label, for `annotations`. Pass a user's text through `literal` first."""
    font = {"color": colour, "size": 12}
    return {"text": text, "x": x, "y": y, "showarrow": False, "font": font, **more}


def side_label(
    text: str, y: float, colour: str = MUTED, x: float = 1, **more: Any
) -> dict[str, Any]:
    """A `label` in the right margin. `x` is a share of the plot's width."""
    return label(text, x, y, colour, xref="paper", xanchor="left", **more)


def end_labels(
    ends: Sequence[tuple[str, float, str]], gap: float, low: float, high: float, **more: Any
) -> list[dict[str, Any]]:
    """A `side_label` for each line's text, last height and colour, at least `gap` apart."""
    heights = spread_within([y for _, y, _ in ends], gap, low, high)
    return [
        side_label(text, y, colour, **more)
        for (text, _, colour), y in zip(ends, heights, strict=True)
    ]


def spread(positions: Sequence[float], gap: float) -> list[float]:
    """Move labels apart until they are `gap` from each other, keeping their order and centre."""
    order = sorted(range(len(positions)), key=lambda k: positions[k])
    blocks: list[list[float]] = []
    for rank, k in enumerate(order):
        blocks.append([positions[k] - rank * gap])
        while len(blocks) > 1 and fmean(blocks[-2]) > fmean(blocks[-1]):
            blocks[-2:] = [blocks[-2] + blocks[-1]]
    levels = [fmean(block) for block in blocks for _ in block]
    moved = {k: levels[rank] + rank * gap for rank, k in enumerate(order)}
    return [moved[k] for k in range(len(positions))]


def spread_within(positions: Sequence[float], gap: float, low: float, high: float) -> list[float]:
    """As `spread`, but labels that it pushes past an edge are packed back inside.

    >>> spread_within([9.5, 9.0, 2.0], 2.0, 0.0, 10.0)
    [10.0, 8.0, 2.0]
    """
    moved, last = spread(positions, gap), len(positions) - 1
    for rank, k in enumerate(sorted(range(last + 1), key=lambda k: moved[k])):
        moved[k] = min(max(moved[k], low + rank * gap), high - (last - rank) * gap)
    return moved


def figure(traces: Sequence[Trace], height: int = 320, **layout: Any) -> go.Figure:
    """A figure with the shared defaults. Traces and layout must be plain, fully nested dicts.

    Plotly's validation would take most of a redraw, so tests do it instead.
    """
    defaults = {
        "height": height,
        "margin": {"l": 12, "r": 8, "t": 16, "b": 8},
        "showlegend": False,
        "dragmode": False,
        "hovermode": "closest",
        "template": {},
    }
    return go.Figure({"data": list(traces), "layout": defaults | layout}, _validate=False)


def bar_figure(
    names: Iterable[str], bars: Trace, height: int, xaxis: dict[str, Any], **layout: Any
) -> go.Figure:
    """A figure of `bars`, with the first name at the top."""
    yaxis = named_axis(list(names), autorange="reversed")
    return figure([bars], height, xaxis=xaxis, yaxis=yaxis, **layout)


def bars(lengths: pd.Series, colour: str | list[str], hover: str = "", **more: Any) -> Trace:
    """Horizontal bars at 0, 1, 2…, for a `bar_figure`."""
    rows, marker = range(len(lengths)), {"color": colour}
    return trace(lengths, rows, hover, type="bar", orientation="h", marker=marker, **more)


class Chart(NamedTuple):
    """A figure with its title and subtitle."""

    title: str
    subtitle: str
    figure: go.Figure
