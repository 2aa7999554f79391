"""A comparison's figures."""

import plotly.graph_objects as go

from churnsift.core.comparison.methods.registry import METHODS, QUICK
from churnsift.core.comparison.run import Comparison, Point
from churnsift.core.metrics.base import MEASURES, SHARES, Measure, formatted
from churnsift.core.report.charts import style
from churnsift.core.report.text import comparison as tables
from churnsift.core.schema.display import REAL, Names

# A method keeps its colour whichever others are drawn. The usual ones get the most distinct.
COLOURS = style.colours([name for name in dict.fromkeys([*QUICK, *METHODS]) if name != "lasso"])
COLOURS["lasso"] = COLOURS["l1-logistic"]  # the two never meet
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "triangle-down")
DASHES = {"baseline": "dot", "svm-all": "dash", "boosting": "longdash"}
HEIGHT = 400
MOST_ROWS = 25


def _score_axis(measure: Measure, **more: object) -> dict[str, object]:
    ticks = "~%" if measure in SHARES else ""
    return style.axis(f"Test {MEASURES[measure]}", tickformat=ticks, **more)


def _hover(name: str, point: Point, measure: Measure, shown: Names) -> str:
    score = point.test.estimates[measure]
    value, low, high = (formatted(v, measure) for v in (score.value, score.low, score.high))
    names = [style.literal(shown(attribute), 40) for attribute in point.attributes[:12]]
    more = ["…"] * (len(point.attributes) > 12)
    lines = [f"<b>{name}: {value}</b>", f"95% interval {low} to {high}", point.setting]
    return "<br>".join([*filter(None, lines), *(f"· {text}" for text in names + more)])


def curves(
    comparison: Comparison, measure: Measure, count: int, zoom: bool = False, shown: Names = REAL
) -> go.Figure:
    """Test score against count. With `zoom`, a baseline far below is named but not drawn."""
    traces, labels, shapes, counts = list[style.Trace](), [], [], comparison.counts
    for line in comparison.methods:
        if not line.points:
            continue
        points, colour = [line.at(k) for k in counts], COLOURS[line.method]
        scores = [point.test.estimates[measure].value if point else None for point in points]
        rank = list(COLOURS).index(line.method.replace("lasso", "l1-logistic"))
        symbol, is_repeat = SYMBOLS[rank % len(SYMBOLS)], rank >= len(style.PALETTE)
        traces.append(
            {
                "type": "scatter",
                "name": line.title,
                "mode": "lines+markers",
                "x": list(counts),
                "y": scores,
                "line": {"color": colour, "width": 2, "dash": "dashdot" if is_repeat else "solid"},
                "marker": {"symbol": symbol, "size": 7},
                "customdata": list(counts),
                "hovertext": [_hover(line.title, p, measure, shown) if p else "" for p in points],
                "hoverinfo": "text",
            }
        )
        end = [(k, score) for k, score in zip(counts, scores, strict=True) if score is not None][-1]
        labels.append((line.title, *end, colour))
    levels = {line: line.points[0].test.estimates[measure].value for line in comparison.references}
    values = [y for trace in traces for y in trace["y"] if y is not None]
    values += [y for line, y in levels.items() if not (zoom and line.method == "baseline")]
    low, high = min(values, default=0.0), max(values, default=1.0)
    pad = 0.05 * max(high - low, 0.02 * (abs(high) or 1.0))
    low, high = low - pad, high + pad
    for line, level in levels.items():
        text = f"{line.title} {formatted(level, measure)}"
        if low < level < high:
            shapes.append(style.rule(level, dash=DASHES[line.method]))
        else:
            text += " ↓" if level < low else " ↑"
        labels.append((text, counts[-1], min(max(level, low), high), style.MUTED))
    height = max(HEIGHT, 90 + 24 * len(labels))
    gap, lane = (high - low) * 15 / (height - 70), counts[-1] + 0.25 + 0.06 * counts[-1]
    heights = style.spread_within([y for _, _, y, _ in labels], gap, low + gap / 2, high - gap / 2)
    for (_, x, y, colour), moved in zip(labels, heights, strict=True):  # tie each to its line
        route = f"M{x},{y} L{counts[-1] + 0.25},{y} L{lane},{moved}"
        tie = {"color": style.tint(colour, 0.6), "width": 1, "dash": "dot"}
        shapes.append({"type": "path", "path": route, "line": tie, "layer": "below"})
    band = {"type": "rect", "x0": count - 0.2, "x1": count + 0.2, "y0": 0, "y1": 1, "yref": "paper"}
    shapes.append({**band, "fillcolor": style.FAINT, "line": {"width": 0}, "layer": "below"})
    return style.figure(
        traces,
        height,
        margin={"l": 8, "r": 185, "t": 12, "b": 8},
        xaxis=style.axis("Attributes", tickvals=list(counts), range=[0.6, lane]),
        yaxis=_score_axis(measure, range=[low, high]),
        shapes=shapes,
        annotations=[
            style.label(text, 1, y, colour, xref="paper", xanchor="left")
            for (text, _, _, colour), y in zip(labels, heights, strict=True)
        ],
    )


def intervals(
    comparison: Comparison, measure: Measure, count: int, shown: Names = REAL
) -> go.Figure:
    """Each method's 95% interval at one count. Those clearly behind the best are hollow."""
    rows = [
        (s.line.title, s.point, COLOURS[s.line.method], s.verdict)
        for s in tables.standings(comparison, measure, count)
    ]
    everything = [(line.title, line.points[0], style.MUTED, "") for line in comparison.references]
    traces, notes = list[style.Trace](), []
    for row, (name, point, colour, verdict) in enumerate([*rows, *reversed(everything)]):
        score = point.test.estimates[measure]
        traces.append(
            {
                "type": "scatter",
                "name": name,
                "mode": "markers",
                "x": [score.value],
                "y": [row],
                "marker": {
                    "color": colour,
                    "size": 10,
                    "symbol": "circle-open" if verdict == "behind" else "circle",
                },
                "error_x": {
                    "array": [score.high - score.value],
                    "arrayminus": [score.value - score.low],
                    "color": colour,
                    "width": 0,
                },
                "hovertext": [_hover(name, point, measure, shown)],
                "hoverinfo": "text",
            }
        )
        text = f"{formatted(score.value, measure)}  {tables.VERDICTS.get(verdict, '')}"
        notes.append(style.label(text, 1.01, row, colour, xref="paper", xanchor="left"))
    return style.figure(
        traces,
        70 + 24 * len(traces),
        margin={"l": 8, "r": 185, "t": 8, "b": 8},
        xaxis=_score_axis(measure, showgrid=True),
        yaxis=style.named_axis([t["name"] for t in traces], range=[len(traces) - 0.4, -0.6]),
        annotations=notes,
    )


def agreement(comparison: Comparison, count: int, shown: Names = REAL) -> go.Figure:
    """A dot where a method uses an attribute, for the most popular attributes."""
    votes = tables.agreement(comparison, count).head(MOST_ROWS)
    lines = [line for line, _ in comparison.at(count)]
    traces = [
        {
            "type": "scatter",
            "name": line.title,
            "mode": "markers",
            "x": [column] * int(votes[line.title].sum()),
            "y": votes.index[votes[line.title]].tolist(),
            "marker": {"color": COLOURS[line.method], "size": 13},
            "hoverinfo": "skip",
        }
        for column, line in enumerate(lines)
    ]
    methods = style.named_axis([line.title for line in lines], side="top", tickangle=0)
    methods["ticktext"] = [text.replace(" ", "<br>", 1) for text in methods["ticktext"]]
    return style.figure(
        traces,
        70 + 26 * len(votes),
        margin={"l": 8, "r": 70, "t": 44, "b": 8},
        xaxis=methods | {"range": [-0.5, len(lines) - 0.5]},
        yaxis=style.named_axis(
            votes["Attribute"].map(shown).tolist(), range=[len(votes) - 0.4, -0.6]
        )
        | {"showgrid": True},
        annotations=[
            style.label(f"{number} of {len(lines)}", 1.01, row, xref="paper", xanchor="left")
            for row, number in enumerate(votes["Methods"])
        ],
    )
