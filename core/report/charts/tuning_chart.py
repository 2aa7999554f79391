"""The heat map of the cross-validated primary metric over C1 and the count."""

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
    """A `tuning_table` as a heat map, with frames around the row `recommended` and around the `c1`
    and `count` on view. A clicked cell's `customdata` is its row in the table."""
    c1s, rows = np.unique(table["c1"], return_inverse=True)
    counts, columns = np.unique(table["count"], return_inverse=True)
    behind, steps = table["score"].max() - table["score"].to_numpy(), len(SHADES)
    z = np.zeros((len(c1s), len(counts)), int)
    z[rows, columns] = np.searchsorted(BEHIND, behind)
    colour_scale = [[(k + end) / steps, SHADES[k]] for k in range(steps) for end in (0, 1)]
    cells = style.heatmap(z.tolist(), -0.5, steps - 0.5, colour_scale, gap=2, hoverinfo="skip")
    cells["colorbar"] = {
        "title": {"text": "Below the<br>highest by"},
        "thickness": 12,
        "tickvals": list(range(steps)),
        "ticktext": [*(f"up to {gap:g}" for gap in BEHIND), "more"],
    }
    texts = [f"{score:.3f}" for score in table["score"]]
    texts[recommended] = f"<b>★{texts[recommended]}</b>"
    # Streamlit reports no clicks on a heat map, so an invisible point lies on each cell.
    targets = {
        "x": columns.tolist(),
        "y": rows.tolist(),
        "mode": "markers+text",
        "text": texts,
        "textfont": {"size": 12, "color": "#15181D"},
        "marker": {"symbol": "square", "size": 34, "color": "rgba(0,0,0,0)"},
        "customdata": list(range(len(table))),
        "hovertext": [
            f"{score:.3f} with at most {most}<br>at C1 = {number(cell_c1)}"
            for cell_c1, most, score in table.itertuples(index=False)
        ],
        "hoverinfo": "text",
    }
    here = product(
        np.flatnonzero(counts == count).tolist(),
        np.flatnonzero(np.isclose(c1s, c1, atol=0)).tolist(),
    )

    def scale(title: str, values: np.ndarray) -> dict[str, object]:
        ticks = list(map(number, values))
        return style.named_axis(ticks, title=title, range=[-0.55, len(values) - 0.45])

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
