"""The bilevel search's scores by count, and how stable a choice is."""

from collections.abc import Collection, Mapping

import pandas as pd
import plotly.graph_objects as go

from churnsift.core.metrics.base import format_spec, formatted
from churnsift.core.report.charts import style
from churnsift.core.report.charts.score_charts import metric_axis
from churnsift.core.report.text.bilevel import count_table, count_title
from churnsift.core.schema.display import REAL, Names
from churnsift.core.selection.bilevel.search import Standings


def _count_axis(step: int, low: float, high: float) -> dict[str, object]:
    return style.axis("Attributes", showgrid=False, tick0=0, dtick=step, range=[low, high])


def count_figure(standings: Standings, shown: Names = REAL) -> go.Figure:
    """The bilevel search's best score at each count."""
    problem, table = standings.problem, count_table(standings, shown)
    metric, counts = problem.settings.metric, table["count"].tolist()
    size, score = len(standings.winner), standings.board.found[standings.winner]
    baseline = problem.candidate(problem.rules.required).validation.baseline(metric)
    marker = {"size": 8, "symbol": ["circle" if p else "circle-open" for p in table["proven"]]}
    texts = [style.literal(names, 90) for names in table["attributes"]]
    hover = f"%{{y:{format_spec(metric)}}}<br>%{{text}}"
    line = style.line(counts, table["score"], style.STAY, hover, marker=marker, text=texts)
    traces = [line]
    low, high = min(baseline, table["score"].min()), max(baseline, table["score"].max())
    if (others := table["score"][table["count"] > 0]).size and size:  # the empty set flattens it
        low = low if others.min() - low < high - others.min() else others.min()
    margin = 0.12 * (high - low) + 1e-3
    trivial = f"No model {formatted(baseline, metric)}{' ↓' if baseline < low else ''}"
    corner = {"xref": "paper", "xanchor": "right", "yanchor": "bottom"}
    labels = [
        style.label(
            "Winner" if standings.finished else "Best so far", size, score, style.CHURN, yshift=20
        ),
        style.label(trivial, 1, max(baseline, low - margin), **corner),
    ]
    if problem.settings.price and problem.rules.even:
        slope = problem.settings.price * problem.rules.costs[0]
        ends = [counts[0], counts[-1]]
        break_even = [score + slope * (end - size) for end in ends]
        traces.append(
            style.line(ends, break_even, style.CHURN, width=1.5, dash="dot", name="Worth the price")
        )
    return style.figure(
        traces,
        xaxis=_count_axis(1 + max(counts) // 16, counts[0] - 0.5, counts[-1] + 0.5),
        yaxis=metric_axis(metric, title=count_title(problem), range=[low - margin, high + margin]),
        shapes=[style.rule(baseline)],
        annotations=labels,
    )


def stability_figure(
    table: pd.DataFrame, chosen: Collection[str], colours: Mapping[str, str], resamples: int
) -> go.Figure:
    """Bars of how often each attribute is chosen on resamples. Only those in `chosen` are
    coloured."""
    names = table["attribute"].tolist()
    shades = [colours[name] if name in chosen else style.FAINT for name in names]
    bars = style.bars(table["share"], shades, texttemplate="%{x:.0%}", textposition="outside")
    title = f"Share of {resamples} random halves of the rows on which it is chosen"
    xaxis = style.axis(title, tickformat=".0%", range=[0, 1.12], dtick=0.25)
    return style.bar_figure(names, bars, 80 + 22 * len(names), xaxis)
