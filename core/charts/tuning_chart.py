"""The heat map of cross-validated AUC over C1 and C2."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnsift.core.base.wording import number
from churnsift.core.charts import style


def tuning_figure(table: pd.DataFrame, c1: float, c2: float | None) -> go.Figure:
    """A clicked cell's `customdata` is its row in the table."""
    c1s, rows = np.unique(table["c1"], return_inverse=True)
    c2s, columns = np.unique(table["c2"], return_inverse=True)
    best = table["auc"].max()
    cells = {
        "type": "heatmap",
        "z": table["auc"].to_numpy().reshape(len(c1s), len(c2s)).tolist(),
        "zmin": best - 0.08,  # so that the differences that matter get the colours
        "zmax": best,
        "colorscale": [
            [0, style.tint(style.MUTED, 0.08)],
            [0.6, style.tint(style.STAY, 0.22)],
            [1, style.tint(style.STAY, 0.6)],
        ],
        "colorbar": {"title": {"text": "AUC"}, "thickness": 12, "tickformat": ".2f"},
        "xgap": 2,
        "ygap": 2,
        "hoverinfo": "skip",
    }
    # Streamlit reports no clicks on a heat map, so an unseen point lies on each cell.
    targets = {
        "x": columns.tolist(),
        "y": rows.tolist(),
        "mode": "markers",
        "marker": {"symbol": "square", "size": 34, "color": "rgba(0,0,0,0)"},
        "customdata": list(range(len(table))),
        "hovertext": [
            f"AUC {auc:.3f} with {count} attributes<br>C1 = {number(a)}, C2 = {number(b)}"
            for a, b, auc, count in table.itertuples(index=False)
        ],
        "hoverinfo": "text",
    }
    counts = [
        {
            "x": int(x),
            "y": int(y),
            "showarrow": False,
            "text": f"<b>{n}★</b>" if k == table["auc"].argmax() else str(n),
        }
        for k, (x, y, n) in enumerate(zip(columns, rows, table["count"], strict=True))
    ]
    y = int(np.abs(np.log(c1s / c1)).argmin())
    x = int(np.abs(np.log(c2s / c2)).argmin()) if c2 else 0
    here = {
        "type": "rect",
        "x0": x - 0.5,
        "x1": x + 0.5,
        "y0": y - 0.5,
        "y1": y + 0.5,
        "line": {"color": style.CHURN, "width": 2.5},
    }

    def scale(title: str, values: np.ndarray) -> dict[str, object]:
        ticks = style.named_axis(
            [number(value) for value in values], range=[-0.55, len(values) - 0.45]
        )
        return ticks | {"title": style.axis(title)["title"]}

    return style.figure(
        [cells, targets],
        90 + 36 * len(c1s),
        xaxis=scale("C2, the price of an attribute", c2s),
        yaxis=scale("C1, the price of errors", c1s),
        annotations=counts,
        shapes=[here],
        **style.CLICKABLE,
    )
