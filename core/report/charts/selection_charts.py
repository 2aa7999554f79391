"""The bilevel search's scores by count, alone and beside LP-SVM's, and how stable a choice is."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnsift.core.metrics.base import Metric, form_of, formatted
from churnsift.core.report.charts import style
from churnsift.core.report.charts.score_charts import metric_axis
from churnsift.core.report.text.bilevel import count_table, count_title
from churnsift.core.schema.display import REAL, Names
from churnsift.core.selection.bilevel.search import Standings


def count_figure(
    standings: Standings, chosen: int | None = None, shown: Names = REAL, height: int = 320
) -> go.Figure:
    """A clicked point's `customdata` is its count. The count `chosen` is ringed."""
    problem, table = standings.problem, count_table(standings, shown)
    metric, size, score = (
        problem.settings.metric,
        len(standings.winner),
        standings.board.found[standings.winner],
    )
    baseline = problem.candidate(problem.rules.required).validation.baseline(metric)
    counts = table["count"].tolist()
    line = {
        "x": counts,
        "y": table["score"].tolist(),
        "customdata": counts,
        "text": [style.literal(names, 90) for names in table["attributes"]],
        "mode": "lines+markers",
        "line": {"color": style.STAY},
        "marker": {
            "size": 8,
            "symbol": ["circle" if p else "circle-open" for p in table["proven"]],
        },
        "unselected": {"marker": {"opacity": 1}},
        "hovertemplate": (f"%{{y:{form_of(metric)}}}<br>%{{text}}<extra></extra>"),
    }
    here = table[table["count"] == chosen]
    traces = [line, style.ring(here["count"].tolist(), here["score"].tolist())]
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
        look = {"line": {"color": style.CHURN, "dash": "dot", "width": 1.5}, "hoverinfo": "skip"}
        even = [score + slope * (end - size) for end in ends]
        traces.append({"x": ends, "y": even, "mode": "lines", "name": "Worth the price", **look})
    return style.figure(
        traces,
        height,
        xaxis=style.axis(
            "Attributes",
            showgrid=False,
            tick0=0,
            dtick=1 + max(counts) // 16,
            range=[counts[0] - 0.5, counts[-1] + 0.5],
        ),
        yaxis=metric_axis(metric, title=count_title(problem), range=[low - margin, high + margin]),
        **style.CLICKABLE,
        shapes=[style.rule(baseline)],
        annotations=labels,
    )


def selectors_figure(table: pd.DataFrame, metric: Metric, height: int = 360) -> go.Figure:
    """Both selectors by count: dashed on validation rows, solid on test rows."""
    traces, ends, form = list[style.Trace](), [], form_of(metric)
    for selector, colour in (("LP-SVM", style.STAY), ("Bilevel", style.CHURN)):
        own = table[table["selector"] == selector]
        for rows, dash in (("validation", "dash"), ("test", "solid")):
            name = f"{selector}, {rows}"
            traces.append(
                {
                    "x": own["count"].tolist(),
                    "y": own[rows].tolist(),
                    "name": name,
                    "mode": "lines+markers" if rows == "test" else "lines",
                    "line": {"color": colour, "dash": dash, "width": 2},
                    "hovertemplate": f"{name}: %{{y:{form}}} with %{{x}}<extra></extra>",
                }
            )
            ends += [(name, score, colour) for score in own[rows].tolist()[-1:]]
    scores = table[["validation", "test"]].to_numpy()
    margin = 0.08 * np.ptp(scores) + 1e-3
    low, high = scores.min() - margin, scores.max() + margin
    heights = style.spread_within([y for _, y, _ in ends], (high - low) * 17 / 300, low, high)
    return style.figure(
        traces,
        height,
        xaxis=style.axis(
            "Attributes",
            showgrid=False,
            tick0=0,
            dtick=1 + len(table) // 50,
            range=[table["count"].min() - 0.3, table["count"].max() + 0.2],
        ),
        yaxis=metric_axis(metric, range=[low, high]),
        annotations=[
            style.label(name, 1, y, colour, xref="paper", xanchor="left")
            for (name, _, colour), y in zip(ends, heights, strict=True)
        ],
        margin={"l": 8, "r": 125, "t": 8, "b": 8},
    )


def stability_figure(
    table: pd.DataFrame, chosen: Collection[str], colours: Mapping[str, str]
) -> go.Figure:
    names = table["attribute"].tolist()
    shades = [colours[name] if name in chosen else style.FAINT for name in names]
    look = {"texttemplate": "%{x:.0%}", "textposition": "outside", "hoverinfo": "skip"}
    bars = style.bars(table["share"], shades, **look)
    return style.figure(
        [bars],
        80 + 22 * len(names),
        xaxis=style.axis(
            "Share of resamples in which it is chosen",
            tickformat=".0%",
            range=[0, 1.12],
            dtick=0.25,
        ),
        yaxis=style.named_axis(names, autorange="reversed"),
    )
