"""The bilevel search's best score by count, and its runners-up."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from churnsift.core.report import sentences, style
from churnsift.core.report.scores import metric_axis
from churnsift.core.selection.bilevel import Standings
from churnsift.core.selection.task import Task


def count_table(task: Task, standings: Standings) -> pd.DataFrame:
    """The best set that really uses each number of attributes."""
    board = standings.board
    return pd.DataFrame(
        {
            "count": count,
            "score": board.found[attributes],
            "proven": count <= standings.searched_up_to,
            "attributes": ", ".join(task.names(attributes)),
        }
        for count, attributes in board.by_count.items()
    )


def runners_up_table(task: Task, standings: Standings) -> pd.DataFrame:
    board, metric = standings.board, task.settings.metric
    winner = set(board.winner)

    def changes(attributes: Sequence[int]) -> str:
        added = [
            f"+\N{NO-BREAK SPACE}{name}" for name in task.names(sorted(set(attributes) - winner))
        ]
        dropped = [
            f"−\N{NO-BREAK SPACE}{name}" for name in task.names(sorted(winner - set(attributes)))
        ]
        return ", ".join([*added, *dropped]) or "the winner"

    return pd.DataFrame(
        {
            "Score": sentences.score(board.found[attributes], metric),
            "Count": len(attributes),
            "Differs from the winner by": changes(attributes),
        }
        for attributes in board.leaders
    )


def count_figure(
    task: Task, table: pd.DataFrame, baseline: float, chosen: int | None = None, height: int = 320
) -> go.Figure:
    """A clicked point's `customdata` is its count. The count `chosen` is ringed."""
    metric, best = task.settings.metric, table.iloc[table["score"].argmax()]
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
        yaxis=metric_axis(metric),
        **style.CLICKABLE,
        shapes=[style.rule(baseline)],
        annotations=[
            style.label("Best", int(best["count"]), best["score"], style.CHURN, yshift=20),
            style.label("No model", 1, baseline, xref="paper", xanchor="right", yanchor="bottom"),
        ],
    )
