"""What all figures share: colours, safe text, and quick construction."""

import html
from collections.abc import Sequence
from typing import Any, NamedTuple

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
CONFIG = {"displaylogo": False, "displayModeBar": "hover", "modeBarButtons": [["toImage"]]}

# What Streamlit would otherwise set after a first drawing, at the price of a second.
CLICKABLE: dict[str, Any] = {"clickmode": "event+select", "dragmode": "pan"}

# For figures that follow a slider. With automatic margins Plotly would draw them twice.
FIXED: dict[str, Any] = {"automargin": False}

SHARE: dict[str, Any] = {"tickformat": ".0%", "range": [-0.02, 1.02]}  # an axis from 0 to 100%

Trace = dict[str, Any]


def colours(names: Sequence[str]) -> dict[str, str]:
    """Pass the most important names first: they get the most distinct colours."""
    return {name: PALETTE[k % len(PALETTE)] for k, name in enumerate(names)}


def tint(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def literal(text: object, most: int | None = None) -> str:
    """A user's text as Plotly should show it: tags, entities, templates and LaTeX do nothing."""
    shown = str(text)
    if most and len(shown) > most:
        shown = f"{shown[: most - 9]}…{shown[-8:]}"
    return html.escape(shown, quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def axis(title: str = "", **more: Any) -> dict[str, Any]:
    return {
        "title": {"text": title, "standoff": 14},
        "automargin": True,
        "zeroline": False,
        "fixedrange": True,
        **more,
    }


def named_axis(names: Sequence[str], most: int = 28, **more: Any) -> dict[str, Any]:
    """An axis with a name at each of 0, 1, 2…, so that no name is taken for a number or a twin."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": [literal(n, most) for n in names]}
    return axis(tickmode="array", showgrid=False, **more) | ticks


def rule(
    at: float, upright: bool = False, colour: str = MUTED, dash: str = "dot"
) -> dict[str, Any]:
    """A line across the whole plot, for `shapes`."""
    along, across = ("x", "y") if upright else ("y", "x")
    ends = {f"{along}0": at, f"{along}1": at, f"{across}0": 0, f"{across}1": 1}
    line = {"color": colour, "dash": dash, "width": 1.5}
    return {"type": "line", f"{across}ref": "paper", "line": line, "layer": "below", **ends}


def bars(lengths: Any, colour: str | list[str], **more: Any) -> Trace:
    """Level bars, at 0, 1, 2… as on a `named_axis`."""
    x, y = list(lengths), list(range(len(lengths)))
    return {"type": "bar", "orientation": "h", "x": x, "y": y, "marker": {"color": colour}, **more}


def diagonal(end: float = 1.0) -> Trace:
    line = {"color": MUTED, "dash": "dot", "width": 1.5}
    look = {"mode": "lines", "line": line, "hoverinfo": "skip", "showlegend": False}
    return {"x": [0, end], "y": [0, end], **look}


def ring(x: Sequence[float], y: Sequence[float]) -> Trace:
    """Marks the point of the model on view."""
    marker = {"size": 16, "symbol": "circle-open", "color": CHURN, "line": {"width": 3}}
    look = {"mode": "markers", "marker": marker, "hoverinfo": "skip"}
    return {"x": list(x), "y": list(y), "name": "This model", **look}


def label(text: str, x: float, y: float, colour: str = MUTED, **more: Any) -> dict[str, Any]:
    """A direct label, for `annotations`. Pass a user's text through `literal` first."""
    font = {"color": colour, "size": 12}
    return {"text": text, "x": x, "y": y, "showarrow": False, "font": font, **more}


def spread(positions: Sequence[float], gap: float) -> list[float]:
    """Move labels apart until they are `gap` from each other, keeping their order and centre."""
    order = sorted(range(len(positions)), key=lambda k: positions[k])
    blocks: list[list[float]] = []
    for rank, k in enumerate(order):
        blocks.append([positions[k] - rank * gap])
        while len(blocks) > 1 and sum(blocks[-2]) / len(blocks[-2]) > sum(blocks[-1]) / len(
            blocks[-1]
        ):
            blocks[-2:] = [blocks[-2] + blocks[-1]]
    levels = [sum(block) / len(block) for block in blocks for _ in block]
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
    """Traces and layout are plain, fully nested dicts.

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


class Chart(NamedTuple):
    """A figure with its heading, and the smaller words beside that."""

    title: str
    subtitle: str
    figure: go.Figure
