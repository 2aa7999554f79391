"""The effect of one attribute or one pair on the score, and the label by an attribute's values."""

from functools import partial

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnsift.core.base.arrays import Floats
from churnsift.core.model.formula import (
    CHURN_SCORE,
    Curve,
    Effect,
    Formula,
    Gauge,
    Levels,
    Line,
    Pair,
)
from churnsift.core.report.charts import style
from churnsift.core.report.text.effects import as_dates, effect_table, strongest_levels
from churnsift.core.report.text.pairs import COMMON, surface
from churnsift.core.table.values.numeric import as_numbers
from churnsift.core.targets import TARGET_TYPES

BINS = 30


def _density(term: Line | Curve, values: pd.Series, ends: Floats) -> style.Trace:
    """Where the customers are, as low bars beneath the effect."""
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
    is_date = term.kind == "date"
    return {
        "type": "bar",
        "x": (as_dates(at).astype(str) if is_date else at).tolist(),
        "y": counts.tolist(),
        "width": float(width * (86_400_000 if is_date else 1)),
        "marker": {"color": style.FAINT, "line": {"width": 0}},
        "hovertemplate": "%{y:,} rows<extra></extra>",
        "yaxis": "y2",
    }


def effect_figure(
    term: Effect, values: pd.Series, colour: str, height: int = 230, gauge: Gauge = CHURN_SCORE
) -> go.Figure:
    table, title = effect_table(term, values), f"Effect on {gauge.noun}"
    if isinstance(term, Levels):
        table = strongest_levels(table)
        bars = style.bars(table["points"], colour, hovertemplate="%{x:+,.3r}<extra></extra>")
        return style.figure(
            [bars],
            max(height, 70 + 18 * len(table)),
            xaxis=style.axis(title),
            yaxis=style.named_axis(table["value"].tolist(), autorange="reversed"),
            shapes=[style.rule(0, upright=True)],
        )
    line = {
        "x": table["value"].astype(str).tolist()
        if term.kind == "date"
        else table["value"].tolist(),
        "y": table["points"].tolist(),
        "mode": "lines+markers" if isinstance(term, Curve) else "lines",
        "line": {"color": colour, "width": 3},
        "hovertemplate": "%{x}: %{y:+,.3r}<extra></extra>",
    }
    blank = f" ({term.blanks}: {gauge.signed(term.blank)})" if values.isna().any() else ""
    # A saved model alone knows just the middle and the ends of the range.
    ends = as_numbers(table["value"])[[0, -1]]
    beneath = [_density(term, values, ends)] if values.count() > 3 else []
    view = ends + np.array([-0.06, 0.06]) * (np.ptp(ends) or 1.0)  # bars would widen it far more
    across = (as_dates(view).astype(str) if term.kind == "date" else view).tolist()
    return style.figure(
        [line, *beneath],
        height,
        xaxis=style.axis(_title(term) + blank, range=across, anchor="y2" if beneath else "y"),
        yaxis=style.axis(title, domain=[0.2 if beneath else 0.0, 1.0]),
        **{"yaxis2": {"domain": [0.0, 0.17], "visible": False, "fixedrange": True}}
        if beneath
        else {},
        shapes=[style.rule(0)],
    )


def _title(term: Effect) -> str:
    return style.literal(term.name, 40) + (term.unit and f",{term.unit}")


def _cell_text(gauge: Gauge, points: float, share: float) -> str:
    if not share:
        return ""
    return gauge.signed(points) if share >= COMMON else f"({gauge.signed(points)})"


def pair_figure(formula: Formula, pair: Pair, height: int = 300) -> go.Figure:
    """All of a formula's pairs share one colour scale, so that a weak one looks weak."""
    axes, labels, points, shares = surface(formula, pair)
    every = (np.nan_to_num(surface(formula, own).points) for own in (pair, *formula.main_pairs))
    reach = max(float(np.abs(own).max(initial=2 * formula.gauge.flat)) for own in every)
    text = partial(_cell_text, formula.gauge)
    cells = {
        "type": "heatmap",
        "z": [[None if np.isnan(value) else value for value in row] for row in points.T.tolist()],
        "text": [list(map(text, *row)) for row in zip(points.T, shares.T, strict=True)],
        "customdata": shares.T.tolist(),
        "texttemplate": "%{text}",
        "textfont": {"color": "#1B1F24", "size": 12},
        "hovertemplate": "%{z:+,.3r}, near %{customdata:.1%} of customers<extra></extra>",
        "hoverongaps": False,
        "colorscale": [[0, "#5FA8DC"], [0.5, "#E6E8EB"], [1, "#EC8339"]],
        "showscale": False,
        "zmin": -reach,
        "zmax": reach,
        "xgap": 2,
        "ygap": 2,
    }
    across, up = (
        style.named_axis(own, 18, title=_title(axis))
        for axis, own in zip(axes, labels, strict=True)
    )
    return style.figure([cells], height, xaxis=across, yaxis=up)


def _unit(profile: pd.DataFrame) -> str:
    return str(profile.attrs["unit"])


def _bars(profile: pd.DataFrame, column: str, colour: str, hover: str) -> style.Trace:
    rows, hover = profile["customers"].round().tolist(), f"{hover} {_unit(profile)}<extra></extra>"
    return style.bars(profile[column], colour, customdata=rows, hovertemplate=hover)


def average_figure(profile: pd.DataFrame, colour: str, height: int = 230) -> go.Figure:
    """Bars of the label's average by a column's values, from the table that `profile` makes."""
    average = float(profile.attrs["overall"])
    wording, label = TARGET_TYPES[profile.attrs["task"]].wording, profile.attrs["label"]
    title, hover, ticks = wording.average_axis(style.literal(label, 24), average)
    return style.figure(
        [_bars(profile, "average", colour, hover + " %{customdata:,}")],
        max(height, 70 + 18 * len(profile)),
        xaxis=style.axis(title, tickformat=ticks),
        yaxis=style.named_axis(profile["value"].tolist(), autorange="reversed"),
        shapes=[style.rule(average, upright=True) | {"layer": "above"}],
    )


def distribution_figure(profile: pd.DataFrame, height: int = 230) -> go.Figure:
    return style.figure(
        [_bars(profile, "customers", style.MUTED, "%{x:,.0f}")],
        max(height, 70 + 18 * len(profile)),
        xaxis=style.axis(_unit(profile).capitalize()),
        yaxis=style.named_axis(profile["value"].tolist(), autorange="reversed"),
    )
