"""What one attribute does: its effect on the score in its own units, and churn by its values."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnsift.core.data.encoding import BLANK, RARE, as_numbers
from churnsift.core.model.formula import Curve, Levels, Line
from churnsift.core.report import style
from churnsift.core.report.sentences import number

Term = Line | Curve | Levels
MOST_LEVELS = 12


def effect_table(term: Term, values: pd.Series) -> pd.DataFrame:
    """Columns `value` and `points`. `values` are the training rows', and set a line's range."""
    if isinstance(term, Levels):
        points = {level: p for level, p in term.levels.items() if level not in term.rare}
        points |= {RARE: term.levels[term.rare[0]]} if term.rare else {}
        points |= {} if term.blank is None else {BLANK: term.blank}
        ranked = sorted(points.items(), key=lambda pair: -pair[1])
        return pd.DataFrame(ranked, columns=["value", "points"])
    numbers = as_numbers(values.dropna())
    ends = np.quantile(numbers, [0.005, 0.995], method="nearest") if len(numbers) else np.zeros(2)
    at = np.array(term.knots) if isinstance(term, Curve) else ends
    shown = pd.to_datetime(at, unit="D").round("s") if term.kind == "date" else at
    return pd.DataFrame({"value": shown, "points": term.at(at)})


def _shown(value: object) -> str:
    if isinstance(value, pd.Timestamp):
        return str(value.date())
    if isinstance(value, float):
        return f"{value:.0f}" if 100 <= abs(value) < 10_000 else number(value)
    return f"'{value}'"


def describe(term: Term, values: pd.Series) -> str:
    """The effect in a few words."""
    table = effect_table(term, values)
    if np.ptp(table["points"]) < 1e-9:
        return "No effect."
    if isinstance(term, Line):
        width = float(np.ptp(table["points"]) / abs(term.slope))
        step = 10 ** np.floor(np.log10(width * 0.999 / 2)) if width > 1.001 else width
        unit = "days later" if term.kind == "date" else "more"
        way = "raises" if term.slope > 0 else "lowers"
        return f"Every {number(step)} {unit} {way} the score by {abs(term.slope) * step:.2g}."
    top, bottom = table.iloc[table["points"].argmax()], table.iloc[table["points"].argmin()]
    word = "for" if isinstance(term, Levels) else "at"
    return (
        f"Highest {word} {_shown(top['value'])} ({top['points']:+.2f}), "
        f"lowest {word} {_shown(bottom['value'])} ({bottom['points']:+.2f})."
    )


def effect_figure(term: Term, values: pd.Series, colour: str, height: int = 230) -> go.Figure:
    table, title = effect_table(term, values), "Effect on the score"
    if isinstance(term, Levels):
        if len(table) > MOST_LEVELS:  # the strongest, either way
            table = table.loc[sorted(table["points"].abs().nlargest(MOST_LEVELS).index)]
        bars = {
            "type": "bar",
            "orientation": "h",
            "x": table["points"].tolist(),
            "y": list(range(len(table))),
            "marker": {"color": colour},
            "hovertemplate": "%{x:+.3f}<extra></extra>",
        }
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
    blank = f" (a blank: {term.blank:+.2f})" if values.isna().any() else ""
    return style.figure(
        [line],
        height,
        xaxis=style.axis(style.literal(term.name, 40) + blank),
        yaxis=style.axis(title),
        shapes=[style.rule(0)],
    )


def _bars(profile: pd.DataFrame, column: str, colour: str, hover: str) -> style.Trace:
    return {
        "type": "bar",
        "orientation": "h",
        "x": profile[column].tolist(),
        "y": list(range(len(profile))),
        "customdata": profile["rows"].tolist(),
        "marker": {"color": colour},
        "hovertemplate": hover + "<extra></extra>",
    }


def churn_rate_figure(profile: pd.DataFrame, colour: str, height: int = 230) -> go.Figure:
    """`profile` is the table of `core.data.profile`."""
    average = float(np.average(profile["churn_rate"], weights=profile["rows"]))
    return style.figure(
        [_bars(profile, "churn_rate", colour, "%{x:.1%} of %{customdata:,} customers")],
        max(height, 70 + 18 * len(profile)),
        xaxis=style.axis(f"Churn rate (dotted: everyone, {average:.0%})", tickformat=".0%"),
        yaxis=style.named_axis(profile["value"].tolist(), autorange="reversed"),
        shapes=[style.rule(average, upright=True) | {"layer": "above"}],
    )


def distribution_figure(profile: pd.DataFrame, height: int = 230) -> go.Figure:
    return style.figure(
        [_bars(profile, "rows", style.MUTED, "%{x:,} customers")],
        max(height, 70 + 18 * len(profile)),
        xaxis=style.axis("Customers"),
        yaxis=style.named_axis(profile["value"].tolist(), autorange="reversed"),
    )
