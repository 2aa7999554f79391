"""How a model does on some rows: its scores, its errors and its ROC curve."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Floats
from churnsift.core.base.wording import counted
from churnsift.core.features.dataset import Sample
from churnsift.core.metrics.base import Estimate, Measure, Metrics, formatted
from churnsift.core.metrics.classification import score_groups
from churnsift.core.report.text import sentences

ROC_POINTS = 400


def key_figures(scores: Metrics, rows: str) -> list[tuple[str, str, str]]:
    """The main metrics on the `rows` "validation" or "test", each as label, value and context."""
    figures = []
    for measure in scores.shown:
        name = "MAE" if measure == "mae" else sentences.title(measure)
        estimate, baseline = scores.of(measure), formatted(scores.baseline(measure), measure)
        # A useful model can be less accurate than this, so its name says why it is worthless.
        without = "one guess for all" if measure == "accuracy" else "no model"
        context = f"{sentences.interval(estimate, measure)} · {without} {baseline}"
        figures.append((f"{name}, {rows} rows", formatted(estimate.value, measure), context))
    return figures


def score_table(parts: Mapping[str, Metrics]) -> pd.DataFrame:
    """A table of text with a row for each metric, showing its value and its 95% interval.

    `parts` has the metrics of each set of rows by its name, and each gets a column. A last column
    has the score without a model, on the last of those sets.
    """

    def cell(estimate: Estimate | str, measure: Measure = "accuracy") -> str:
        if isinstance(estimate, str):
            return estimate
        return f"{formatted(estimate.value, measure)} ({sentences.interval(estimate, measure)})"

    last = list(parts.values())[-1]
    table = {"Score": [*map(sentences.title, last.shown), *(row.title for row in last.details())]}
    for name, scores in parts.items():
        cells = [cell(scores.of(measure), measure) for measure in last.shown]
        details = [cell(row.estimate) for row in scores.details()]
        table[f"{name}, {counted(scores.rows, 'row')}"] = cells + details
    baselines = [formatted(last.baseline(measure), measure) for measure in last.shown]
    table[last.baseline_title] = baselines + [row.baseline for row in last.details()]
    return pd.DataFrame(table)


def roc_table(scores: Floats, y: Floats, w: Floats | None = None) -> pd.DataFrame:
    """The ROC curve, as the shares `stayers_flagged` and `churners_found` at up to ROC_POINTS
    cut-offs."""
    recall, alarms = (np.append(0.0, np.cumsum(n) / n.sum()) for n in score_groups(scores, y, w))
    keep = np.unique(np.linspace(0, len(recall) - 1, ROC_POINTS).round().astype(int))
    return pd.DataFrame({"stayers_flagged": alarms[keep], "churners_found": recall[keep]})


def which_rows(name: str, rows: Sample) -> str:
    """A phrase for a sample, such as "1,409 test rows, weighted"."""
    text = f"{len(rows.y):,} {name} rows"
    return text if rows.w is None else f"{text}, weighted"
