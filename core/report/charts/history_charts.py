"""The windows around an as-of date, and the customers and churn at every date."""

import pandas as pd
import plotly.graph_objects as go

from churnsift.core.base.wording import counted
from churnsift.core.records.built import BuiltTable
from churnsift.core.records.period import date
from churnsift.core.report.charts import style


def history_figure(built: BuiltTable, height: int = 330) -> go.Figure:
    """The look-back and horizon, the customers, and the churn rate, as three strips over one
    calendar. The windows are those of the newest date whose outcome is known."""
    dates, recipe, (first, last, _) = built.by_date, built.recipe, built.period
    finished = dates[dates["rate"].notna()]
    example = (finished if len(finished) else dates)["as_of"].iloc[-1]
    day = (example - pd.Timestamp(0)).days
    start, end = max(day - recipe.windows[-1], min(first, day - 1)), day + recipe.horizon
    days, known = dates["as_of"].dt.strftime("%Y-%m-%d"), dates["rate"].notna()
    earliest, latest, before = min(first, start), max(last, end), dates["as_of"].diff().dt.days
    gap = min(before.median() or 1, 31) if len(dates) > 1 else 10
    # Today can lie a few days after a month's end, and the two bars must not overlap.
    room = pd.concat([before, before.shift(-1)], axis=1).min(axis=1).fillna(gap).clip(upper=gap)
    hover = "%{x|%Y-%m-%d}: %{y:,} customers%{customdata}"
    customers = style.trace(days, dates["customers"], hover, type="bar", yaxis="y2") | {
        "width": (0.7 * 86_400_000 * room).tolist(),
        "marker": {"color": [style.MUTED if is_known else style.FAINT for is_known in known]},
        "customdata": ["" if is_known else "; outcome not yet known" for is_known in known],
    }
    hover = "%{x|%Y-%m-%d}: %{y:.1%} left"
    rates = style.line(days[known], finished["rate"], style.CHURN, hover, mode="lines+markers")

    def band(left: int, right: int, colour: str) -> dict[str, object]:
        return style.band(date(left), date(right), style.tint(colour, 0.55), y0=0.86, y1=0.93)

    def label(text: str, colour: str, anchor: str) -> dict[str, object]:
        place = {"yref": "paper", "xshift": 5 if anchor == "left" else -5}
        return style.label(text, date(day), 0.97, colour, xanchor=anchor, yanchor="middle") | place

    margin = (latest - earliest) // 50 + round(gap / 2)
    line = style.rule(date(day), upright=True) | {"layer": "above"}
    top = float(finished["rate"].max()) if len(finished) else 1.0
    return style.figure(
        [customers, rates],
        height,
        margin={"l": 12, "r": 110, "t": 4, "b": 8},
        xaxis=style.axis(type="date", range=[date(earliest - margin), date(latest + margin)]),
        yaxis=style.axis(
            "Churn rate", domain=[0, 0.36], tickformat=".1~%", range=[0, 1.15 * top or 1]
        ),
        yaxis2=style.axis("Customers", domain=[0.44, 0.78]),
        shapes=[band(start, day, style.STAY), band(day, end, style.CHURN), line],
        annotations=[
            label(f"Look-back, for attributes as of {date(day)}", style.STAY, "right"),
            label(f"Horizon, {counted(recipe.horizon, 'day')}", style.CHURN, "left"),
        ],
    )
