"""The effect of one attribute or one pair on the score, and the label by an attribute's values."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnsift.core.base.arrays import Floats
from churnsift.core.model.formula import (
    CHURN_SCORE,
    Curve,
    Effect,
    Formula,
    Levels,
    Line,
    Pair,
    ScoreScale,
)
from churnsift.core.report.charts import style
from churnsift.core.report.text.effects import as_dates, effect_table, strongest_levels
from churnsift.core.report.text.pairs import COMMON, surface
from churnsift.core.table.values.numeric import as_numbers
from churnsift.core.targets import TARGET_TYPES

BINS = 30
PAIR_COLOURS = [[0, "#5FA8DC"], [0.5, "#E6E8EB"], [1, "#EC8339"]]


def _x_values(term: Line | Curve, numbers: Floats) -> list[Any]:
    """An attribute's numbers as Plotly takes them: for a date, as text."""
    return list((as_dates(numbers).astype(str) if term.kind == "date" else numbers).tolist())


def _density(term: Line | Curve, values: pd.Series, ends: Floats) -> style.Trace:
    """A histogram of the customers, to draw beneath an effect."""
    numbers = as_numbers(values.dropna())
    numbers = numbers[(ends[0] <= numbers) & (numbers <= ends[1])]
    at, counts = np.unique(numbers, return_counts=True)
    width = 0.8 * min(np.diff(at).min(initial=np.inf), np.ptp(ends) / 12 or 1.0)
    if len(at) > 2 * BINS or len(at) > len(numbers) / 2:  # no bar stands at one customer's value
        whole = (at % 1 == 0).all()  # bins of whole numbers must hold equally many of them
        width = np.ceil(np.ptp(ends) / BINS) if whole else np.ptp(ends) / BINS
        bins = np.minimum((numbers - ends[0]) // (width or 1.0), BINS - (not whole)).astype(int)
        counts = np.bincount(bins)
        at = ends[0] + (np.arange(len(counts)) + 0.5) * width - 0.5 * whole
    marker = {"color": style.FAINT, "line": {"width": 0}}
    bars = style.trace(_x_values(term, at), counts.tolist(), "%{y:,} rows", marker=marker)
    width *= 86_400_000 if term.kind == "date" else 1  # a date axis counts milliseconds
    return bars | {"type": "bar", "width": float(width), "yaxis": "y2"}


def effect_figure(
    term: Effect, values: pd.Series, colour: str, height: int = 230, scale: ScoreScale = CHURN_SCORE
) -> go.Figure:
    """One attribute's points by its value: bars for a category, and otherwise a line. `values` are
    the attribute's in the training rows."""
    table, title = effect_table(term, values), f"Effect on {scale.noun}"
    if isinstance(term, Levels):
        table = strongest_levels(table)
        return style.bar_figure(
            table["value"],
            style.bars(table["points"], colour, "%{x:+,.3r}"),
            max(height, 70 + 18 * len(table)),
            style.axis(title),
            shapes=[style.rule(0, upright=True)],
        )
    x = table["value"].astype(str) if term.kind == "date" else table["value"]
    mode = "lines+markers" if isinstance(term, Curve) else "lines"
    line = style.line(x, table["points"], colour, "%{x}: %{y:+,.3r}", 3, mode=mode)
    blank = f" ({term.blanks}: {scale.signed(term.blank)})" if values.isna().any() else ""
    # A saved model alone knows just the middle and the ends of the range.
    ends = as_numbers(table["value"])[[0, -1]]
    beneath = [_density(term, values, ends)] if values.count() > 3 else []
    view = ends + np.array([-0.06, 0.06]) * (np.ptp(ends) or 1.0)  # bars would widen it far more
    xaxis = style.axis(_title(term) + blank, range=_x_values(term, view), anchor="y")
    layout: dict[str, Any] = {"xaxis": xaxis, "yaxis": style.axis(title, domain=[0.0, 1.0])}
    if beneath:
        xaxis["anchor"], layout["yaxis"]["domain"] = "y2", [0.2, 1.0]
        layout["yaxis2"] = {"domain": [0.0, 0.17], "visible": False, "fixedrange": True}
    return style.figure([line, *beneath], height, shapes=[style.rule(0)], **layout)


def _title(term: Effect) -> str:
    return style.literal(term.name, 40) + (term.unit and f",{term.unit}")


def _cell_text(scale: ScoreScale, points: float, share: float) -> str:
    if not share:
        return ""
    return scale.signed(points) if share >= COMMON else f"({scale.signed(points)})"


def pair_figure(formula: Formula, pair: Pair) -> go.Figure:
    """A heat map of a pair's points. All of a formula's pairs share one colour scale, so that a
    weak one looks weak."""
    axes, labels, points, shares = surface(formula, pair)
    grids = (np.nan_to_num(surface(formula, other).points) for other in (pair, *formula.main_pairs))
    largest = max(float(np.abs(grid).max(initial=2 * formula.scale.flat)) for grid in grids)
    text = partial(_cell_text, formula.scale)
    z = np.where(np.isnan(points), np.array(None), points).T.tolist()
    cells = style.heatmap(z, -largest, largest, PAIR_COLOURS, gap=2, showscale=False) | {
        "text": [list(map(text, *row)) for row in zip(points.T, shares.T, strict=True)],
        "customdata": shares.T.tolist(),
        "texttemplate": "%{text}",
        "textfont": {"color": "#1B1F24", "size": 12},
        "hovertemplate": "%{z:+,.3r}, near %{customdata:.1%} of customers<extra></extra>",
        "hoverongaps": False,
    }
    xaxis, yaxis = (
        style.named_axis(ticks, 18, title=_title(axis))
        for axis, ticks in zip(axes, labels, strict=True)
    )
    return style.figure([cells], 300, xaxis=xaxis, yaxis=yaxis)


def _profile_figure(
    profile: pd.DataFrame, column: str, colour: str, hover: str, height: int, **layout: Any
) -> go.Figure:
    """A bar for each row of a profile, with the length in `column`."""
    hover, customers = f"{hover} {profile.attrs['unit']}", profile["customers"].round().tolist()
    bars = style.bars(profile[column], colour, hover, customdata=customers)
    return style.bar_figure(profile["value"], bars, max(height, 70 + 18 * len(profile)), **layout)


def average_figure(profile: pd.DataFrame, colour: str, height: int = 230) -> go.Figure:
    """Bars of the label's average by a column's values, from the table that `profile` makes."""
    average = float(profile.attrs["overall"])
    wording, label = TARGET_TYPES[profile.attrs["task"]].wording, profile.attrs["label"]
    title, hover, ticks = wording.average_axis(style.literal(label, 24), average)
    xaxis, hover = style.axis(title, tickformat=ticks), hover + " %{customdata:,}"
    rule = style.rule(average, upright=True) | {"layer": "above"}
    return _profile_figure(profile, "average", colour, hover, height, xaxis=xaxis, shapes=[rule])


def distribution_figure(profile: pd.DataFrame) -> go.Figure:
    """Bars of the number of customers by a column's values, from the table that `profile` makes."""
    xaxis = style.axis(profile.attrs["unit"].capitalize())
    return _profile_figure(profile, "customers", style.MUTED, "%{x:,.0f}", 230, xaxis=xaxis)
