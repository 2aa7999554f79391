"""The figures of a comparison of methods: scores by count, intervals, and agreement."""

import plotly.graph_objects as go

from churnsift.core.comparison.methods.registry import METHODS, QUICK
from churnsift.core.comparison.run import Comparison, Point
from churnsift.core.metrics.base import MEASURES, SHARES, Measure, formatted
from churnsift.core.report.charts import style
from churnsift.core.report.text import comparison as tables
from churnsift.core.schema.display import REAL, Names

# A method keeps its colour whichever others are drawn. The usual ones get the most distinct.
COLOURS = style.colours([name for name in dict.fromkeys([*QUICK, *METHODS]) if name != "lasso"])
COLOURS["lasso"] = COLOURS["l1-logistic"]  # no comparison has both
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
    if len(point.attributes) > 12:
        names.append("…")
    lines = [f"<b>{name}: {value}</b>", f"95% interval {low} to {high}", point.setting]
    return "<br>".join([*filter(None, lines), *(f"· {text}" for text in names)])


def curves(
    comparison: Comparison, measure: Measure, count: int, zoom: bool = False, shown: Names = REAL
) -> go.Figure:
    """Each method's test score by the number of attributes, with `count` shaded. With `zoom`, a
    baseline far below is named but not drawn."""
    traces, labels, shapes, counts = list[style.Trace](), [], [], comparison.counts
    for line in comparison.methods:
        if not line.points:
            continue
        points, colour = [line.at(k) for k in counts], COLOURS[line.method]
        scores = [point.test.estimates[measure].value if point else None for point in points]
        rank = list(COLOURS).index(line.method.replace("lasso", "l1-logistic"))
        symbol, is_repeat = SYMBOLS[rank % len(SYMBOLS)], rank >= len(style.PALETTE)
        dash, marker = "dashdot" if is_repeat else "solid", {"symbol": symbol, "size": 7}
        texts = [_hover(line.title, point, measure, shown) if point else "" for point in points]
        trace = style.line(counts, scores, colour, dash=dash, marker=marker, name=line.title)
        traces.append(trace | {"customdata": list(counts), "hovertext": texts, "hoverinfo": "text"})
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
    shapes.append(style.band(count - 0.2, count + 0.2, style.FAINT, layer="below"))
    return style.figure(
        traces,
        height,
        margin={"l": 8, "r": 185, "t": 12, "b": 8},
        xaxis=style.axis("Attributes", tickvals=list(counts), range=[0.6, lane]),
        yaxis=_score_axis(measure, range=[low, high]),
        shapes=shapes,
        annotations=[
            style.side_label(text, y, colour)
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
    references = [(line.title, line.points[0], style.MUTED, "") for line in comparison.references]
    traces, notes = list[style.Trace](), []
    for row, (name, point, colour, verdict) in enumerate([*rows, *reversed(references)]):
        score = point.test.estimates[measure]
        symbol = "circle-open" if verdict == "behind" else "circle"
        dot = style.dots([score.value], [row], colour, size=10, symbol=symbol)
        dot |= {"hovertext": [_hover(name, point, measure, shown)], "hoverinfo": "text"}
        traces.append(dot | {"name": name, "error_x": style.error_bars([score], color=colour)})
        text = f"{formatted(score.value, measure)}  {tables.VERDICTS.get(verdict, '')}"
        notes.append(style.side_label(text, row, colour, x=1.01))
    return style.figure(
        traces,
        70 + 24 * len(traces),
        margin={"l": 8, "r": 185, "t": 8, "b": 8},
        xaxis=_score_axis(measure, showgrid=True),
        yaxis=style.named_axis([t["name"] for t in traces], range=[len(traces) - 0.4, -0.6]),
        annotations=notes,
    )


def agreement(comparison: Comparison, count: int, shown: Names = REAL) -> go.Figure:
    """A grid with a dot where a method uses an attribute, for the most often used attributes."""
    votes = tables.agreement(comparison, count).head(MOST_ROWS)
    lines = [line for line, _ in comparison.at(count)]
    traces = []
    for column, line in enumerate(lines):
        rows = votes.index[votes[line.title]]
        dots = style.dots([column] * len(rows), rows, COLOURS[line.method], size=13)
        traces.append(dots | {"name": line.title})
    attributes = style.named_axis(list(map(shown, votes["Attribute"])))
    methods = style.named_axis([line.title for line in lines], side="top", tickangle=0)
    methods["ticktext"] = [text.replace(" ", "<br>", 1) for text in methods["ticktext"]]
    return style.figure(
        traces,
        70 + 26 * len(votes),
        margin={"l": 8, "r": 70, "t": 44, "b": 8},
        xaxis=methods | {"range": [-0.5, len(lines) - 0.5]},
        yaxis=attributes | {"range": [len(votes) - 0.4, -0.6], "showgrid": True},
        annotations=[
            style.side_label(f"{number} of {len(lines)}", row, x=1.01)
            for row, number in enumerate(votes["Methods"])
        ],
    )
