"""The bilevel search's best score by count, and how often each attribute is chosen."""

from collections.abc import Collection, Mapping

import pandas as pd
import plotly.graph_objects as go

from churnsift.core.charts import style
from churnsift.core.charts.score_charts import metric_axis
from churnsift.core.report.bilevel import aim_title, count_table
from churnsift.core.selection.bilevel.search import Standings


def count_figure(standings: Standings, chosen: int | None = None, height: int = 320) -> go.Figure:
    """A clicked point's `customdata` is its count. The count `chosen` is ringed."""
    task, table = standings.task, count_table(standings)
    metric, best = task.settings.metric, table.iloc[table["score"].argmax()]
    baseline = task.candidate(task.rules.required).validation.baseline(metric)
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
        "hovertemplate": (
            f"%{{y:{'.3f' if metric == 'auc' else '.1%'}}}<br>%{{text}}<extra></extra>"
        ),
    }
    here = table[table["count"] == chosen]
    return style.figure(
        [line, style.ring(here["count"].tolist(), here["score"].tolist())],
        height,
        xaxis=style.axis("Attributes", showgrid=False, tick0=0, dtick=1 + max(counts) // 16),
        yaxis=metric_axis(metric, title=aim_title(task)),
        **style.CLICKABLE,
        shapes=[style.rule(baseline)],
        annotations=[
            style.label("Best", int(best["count"]), best["score"], style.CHURN, yshift=20),
            style.label("No model", 1, baseline, xref="paper", xanchor="right", yanchor="bottom"),
        ],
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
