"""The heat map of cross-validated skill over C1 and the count."""

from itertools import product

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnsift.core.base.wording import number
from churnsift.core.report.charts import style
from churnsift.core.report.text.path import C1_TITLE

# Each step of colour doubles the distance from the best, so that small gaps show beside large.
BEHIND = (0.002, 0.004, 0.008, 0.016, 0.032, 0.064)
# Opaque, so that one colour of text is readable on them in both themes.
SHADES = ("#58A5DD", "#86BEE6", "#B0D4EE", "#DAE9F5", "#F7E6D6", "#F1CBA9", "#E7AA78")


def _frame(x: int, y: int, colour: str, half: float) -> dict[str, object]:
    edges = {"x0": x - half, "x1": x + half, "y0": y - half, "y1": y + half}
    return {"type": "rect", **edges, "line": {"color": colour, "width": 3}}


def tuning_figure(table: pd.DataFrame, recommended: int, c1: float, count: int) -> go.Figure:
    """A clicked cell's `customdata` is its row in the table. `c1` and `count` are on view."""
    c1s, rows = np.unique(table["c1"], return_inverse=True)
    counts, columns = np.unique(table["count"], return_inverse=True)
    behind, steps = table["skill"].max() - table["skill"].to_numpy(), len(SHADES)
    z = np.zeros((len(c1s), len(counts)), int)
    z[rows, columns] = np.searchsorted(BEHIND, behind)
    cells = {
        "type": "heatmap",
        "z": z.tolist(),
        "zmin": -0.5,
        "zmax": steps - 0.5,
        "colorscale": [[(k + end) / steps, SHADES[k]] for k in range(steps) for end in (0, 1)],
        "colorbar": {
            "title": {"text": "Below the<br>highest by"},
            "thickness": 12,
            "tickvals": list(range(steps)),
            "ticktext": [*(f"up to {gap:g}" for gap in BEHIND), "more"],
        },
        "xgap": 2,
        "ygap": 2,
        "hoverinfo": "skip",
    }
    texts = [f"{skill:.3f}" for skill in table["skill"]]
    texts[recommended] = f"<b>★{texts[recommended]}</b>"
    # Streamlit reports no clicks on a heat map, so an unseen point lies on each cell.
    targets = {
        "x": columns.tolist(),
        "y": rows.tolist(),
        "mode": "markers+text",
        "text": texts,
        "textfont": {"size": 12, "color": "#15181D"},
        "marker": {"symbol": "square", "size": 34, "color": "rgba(0,0,0,0)"},
        "customdata": list(range(len(table))),
        "hovertext": [
            f"{skill:.3f} with at most {most}<br>at C1 = {number(own)}"
            for own, most, skill in table.itertuples(index=False)
        ],
        "hoverinfo": "text",
    }
    here = product(
        np.flatnonzero(counts == count).tolist(),
        np.flatnonzero(np.isclose(c1s, c1, atol=0)).tolist(),
    )

    def scale(title: str, values: np.ndarray) -> dict[str, object]:
        ticks = style.named_axis(
            [number(value) for value in values], range=[-0.55, len(values) - 0.45]
        )
        return ticks | {"title": style.axis(title)["title"]}

    return style.figure(
        [cells, targets],
        90 + 36 * len(c1s),
        xaxis=scale("At most this many attributes", counts),
        yaxis=scale(C1_TITLE, c1s),
        shapes=[
            _frame(int(columns[recommended]), int(rows[recommended]), style.ACCENT, 0.5),
            *(_frame(x, y, style.CHURN, 0.44) for x, y in here),
        ],
        **style.CLICKABLE,
    )
