"""One attribute's effect on the score, and churn by its values."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnsift.core.charts import style
from churnsift.core.model.formula import Curve, Effect, Levels
from churnsift.core.report.effects import effect_table

MOST_LEVELS = 12


def effect_figure(term: Effect, values: pd.Series, colour: str, height: int = 230) -> go.Figure:
    table, title = effect_table(term, values), "Effect on the score"
    if isinstance(term, Levels):
        if len(table) > MOST_LEVELS:  # the strongest, either way
            table = table.loc[sorted(table["points"].abs().nlargest(MOST_LEVELS).index)]
        bars = style.bars(table["points"], colour, hovertemplate="%{x:+.3f}<extra></extra>")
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
        "hovertemplate": "%{x}: %{y:+.3f}<extra></extra>",
    }
    blank = f" ({term.blanks}: {term.blank:+.2f})" if values.isna().any() else ""
    return style.figure(
        [line],
        height,
        xaxis=style.axis(style.literal(term.name, 40) + ", days ago" * term.is_age + blank),
        yaxis=style.axis(title),
        shapes=[style.rule(0)],
    )


def _bars(profile: pd.DataFrame, column: str, colour: str, hover: str) -> style.Trace:
    rows, hover = profile["customers"].round().tolist(), hover + "<extra></extra>"
    return style.bars(profile[column], colour, customdata=rows, hovertemplate=hover)


def churn_rate_figure(profile: pd.DataFrame, colour: str, height: int = 230) -> go.Figure:
    """`profile` is the table of `core.data.profile`."""
    average = float(np.average(profile["churn_rate"], weights=profile["customers"]))
    return style.figure(
        [_bars(profile, "churn_rate", colour, "%{x:.1%} of %{customdata:,} customers")],
        max(height, 70 + 18 * len(profile)),
        xaxis=style.axis(f"Churn rate (dotted: everyone, {average:.0%})", tickformat=".0%"),
        yaxis=style.named_axis(profile["value"].tolist(), autorange="reversed"),
        shapes=[style.rule(average, upright=True) | {"layer": "above"}],
    )


def distribution_figure(profile: pd.DataFrame, height: int = 230) -> go.Figure:
    return style.figure(
        [_bars(profile, "customers", style.MUTED, "%{x:,.0f} customers")],
        max(height, 70 + 18 * len(profile)),
        xaxis=style.axis("Customers"),
        yaxis=style.named_axis(profile["value"].tolist(), autorange="reversed"),
    )
