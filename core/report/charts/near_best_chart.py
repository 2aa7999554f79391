"""The near-best sets against their attributes, under their validation scores: an UpSet plot."""

from collections.abc import Mapping

import plotly.graph_objects as go

from churnsift.core.evaluation.alternatives import Alternatives
from churnsift.core.metrics.base import formatted
from churnsift.core.report.charts import style
from churnsift.core.report.text import sentences, trust
from churnsift.core.schema.display import REAL, Names
from churnsift.core.selection.problem import Candidate
from churnsift.core.study.near_best_models import NearBestModels
from churnsift.core.study.result import Result

SCORES_HEIGHT, ROW_HEIGHT, GAP, TOP, BOTTOM = 110, 21, 12, 24, 34  # in pixels
FEWEST_COLUMNS = 12  # the plot has room for so many, so that a few sets stay close together


def _tooltip(result: Result, found: Alternatives, model: Candidate, names: Names) -> str:
    """What a set changes, and what that costs."""
    kind, rules, score = result.table.target_type, result.problem.rules, model.validation.primary
    lost = found.near_best.gain_lost(model.attributes, model.fit.objective)
    lines = [
        style.literal(trust.changes(result, model.attributes, names), 110) or "This model",
        f"Validation {kind.primary_name} {formatted(score.value, kind.primary_metric)} "
        f"({sentences.interval(score, kind.primary_metric)})",
        f"Keeps {max(1 - lost, 0):.2%} of the best set's gain on training rows",
    ]
    if not rules.even:
        lines.append(f"Costs {rules.cost_of(model.attributes):g}")
    return "<br>".join(lines)


def near_best_figure(
    result: Result, shown: NearBestModels, colours: Mapping[str, str], names: Names = REAL
) -> go.Figure:
    """A column for each of the models, and a row for each attribute that any of them has.

    A click on a column reports its position among the models.
    """
    found, models = shown
    columns, sets, uses = result.problem.dataset.names, found.near_best.sets, found.near_best.uses
    rows = sorted({j for model in models for j in model.attributes}, key=lambda j: (-uses[j], j))
    places, tooltips = range(len(models)), [_tooltip(result, found, m, names) for m in models]
    size = 12 if len(models) <= 30 else 8

    def row(place: int, j: int) -> style.Trace:
        has = [j in model.attributes for model in models]
        shades = [colours[columns[j]] if is_in else style.tint(style.MUTED, 0.14) for is_in in has]
        dots = style.dots(places, [place] * len(models), shades, "%{text}", size=size)
        return dots | style.on_click(places) | {"text": tooltips}

    scores = [model.validation.primary for model in models]
    own = [model.attributes for model in models].index(result.model.attributes)
    shades = [style.CHURN if place == own else style.STAY for place in places]
    points = style.dots(places, [score.value for score in scores], shades, "%{text}", size=size - 2)
    points |= {"text": tooltips, "yaxis": "y2", **style.on_click(places)}
    points["error_y"] = style.error_bars(scores, color=style.FAINT, thickness=2)
    level = style.rule(scores[own].value, colour=style.CHURN) | {"yref": "y2"}
    column = style.band(own - 0.5, own + 0.5, style.tint(style.CHURN, 0.14), layer="below")

    def count(place: int, j: int) -> dict[str, object]:
        is_in_all = uses[j] == len(sets) and j in found.near_best.always
        return style.side_label("<b>in all</b>" if is_in_all else f"in {uses[j]:,}", place)

    grid = ROW_HEIGHT * len(rows)
    inner, width = SCORES_HEIGHT + GAP + grid, max(len(models), FEWEST_COLUMNS)
    anchor = "left" if own < width / 10 else "right" if own > 0.9 * width else "center"
    above = {"yref": "paper", "yanchor": "bottom", "xanchor": anchor}
    title = "Each column is a set. The best fit to the training rows is on the left."
    return style.figure(
        [*(row(place, j) for place, j in enumerate(rows)), points],
        TOP + inner + BOTTOM,
        xaxis=style.axis(title, range=[-0.6, width - 0.4], showticklabels=False, showgrid=False),
        yaxis=style.named_axis(
            [names(columns[j]) for j in rows],
            domain=[0, grid / inner],
            range=[len(rows) - 0.5, -0.5],
        ),
        yaxis2=style.axis(domain=[1 - SCORES_HEIGHT / inner, 1], tickformat=".3~f", nticks=6),
        shapes=[column, level],
        annotations=[
            *(count(place, j) for place, j in enumerate(rows)),
            style.label("This model", own, 1, style.CHURN, **above),
            style.side_label(
                f"Validation<br>{result.table.target_type.primary_name}",
                scores[own].value,
                yref="y2",
                align="left",
            ),
        ],
        margin={"l": 8, "r": 72, "t": TOP, "b": BOTTOM},
    )
