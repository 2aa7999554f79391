"""How a model does on some rows: its scores, its errors and its ROC curve."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Floats
from churnsift.core.base.wording import counted
from churnsift.core.features.dataset import Sample
from churnsift.core.metrics import METRICS, Estimate, Measure, Scores, score_groups
from churnsift.core.regression_scores import Errors, Judged
from churnsift.core.report.text import sentences

ROC_POINTS = 400


def shown_measures(scores: Judged) -> Sequence[Measure]:
    return ("mae", "rmse", "r2") if isinstance(scores, Errors) else METRICS


def key_figures(scores: Judged, rows: str) -> list[tuple[str, str, str]]:
    """Each one's label, value and context."""
    return [
        (
            f"{'MAE' if own == 'mae' else sentences.title(own)}, {rows} rows",
            sentences.score(scores.of(own).value, own),
            f"{sentences.interval(scores.of(own), own)} · no model "
            f"{sentences.score(scores.baseline(own), own)}",
        )
        for own in shown_measures(scores)
    ]


def score_table(parts: Mapping[str, Judged]) -> pd.DataFrame:
    """Each score with its 95% interval, beside the trivial baseline of the last part."""

    def cell(estimate: Estimate, own: Measure = "accuracy") -> str:
        return f"{sentences.score(estimate.value, own)} ({sentences.interval(estimate, own)})"

    last = list(parts.values())[-1]
    measures = shown_measures(last)
    table = {"Score": list(map(sentences.title, measures))}
    for name, scores in parts.items():
        cells = [cell(scores.of(own), own) for own in measures]
        if isinstance(scores, Scores):
            flags = scores.caught + scores.false_alarms
            cells += [cell(scores.recall), cell(scores.precision) if flags else "none flagged"]
        table[f"{name}, {counted(scores.rows, 'row')}"] = cells
    baselines = [sentences.score(last.baseline(own), own) for own in measures]
    if isinstance(last, Errors):
        return pd.DataFrame(table | {"No model: the average": baselines})
    table["Score"] += ["Churners found", "Flagged who churn"]
    return pd.DataFrame(table | {"No model": [*baselines, "", sentences.score(last.churn_share)]})


def prediction_table(scores: Floats, rows: Sample) -> pd.DataFrame:
    """`predicted`, `actual` and the `weight` of each row, in the target's own units."""
    assert rows.units
    both = {"predicted": rows.units.own(scores), "actual": rows.units.own(rows.y)}
    return pd.DataFrame(both | {"weight": rows.weights})


def confusion_table(scores: Scores) -> pd.DataFrame:
    return pd.DataFrame(
        [[scores.caught, scores.missed], [scores.false_alarms, scores.spared]],
        index=["Churned", "Stayed"],
        columns=["Flagged", "Not flagged"],
    )


def roc_table(scores: Floats, y: Floats, w: Floats | None = None) -> pd.DataFrame:
    found, alarms = (np.append(0.0, np.cumsum(n) / n.sum()) for n in score_groups(scores, y, w))
    keep = np.unique(np.linspace(0, len(found) - 1, ROC_POINTS).round().astype(int))
    return pd.DataFrame({"stayers_flagged": alarms[keep], "churners_found": found[keep]})
