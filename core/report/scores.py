"""How a model does on some rows: its scores, its errors and its ROC curve."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Floats
from churnsift.core.metrics import METRICS, Estimate, Metric, Scores, score_groups
from churnsift.core.report import sentences

ROC_POINTS = 400


def score_table(parts: Mapping[str, Scores]) -> pd.DataFrame:
    """Each score with its 95% interval, beside the trivial baseline of the last part."""

    def cell(estimate: Estimate, metric: Metric = "accuracy") -> str:
        return f"{sentences.score(estimate.value, metric)} ({sentences.interval(estimate, metric)})"

    last, metrics = list(parts.values())[-1], list(METRICS)
    table = {"Score": [*map(sentences.title, metrics), "Churners found", "Flagged who churn"]}
    for name, scores in parts.items():
        precision = (
            cell(scores.precision) if scores.caught + scores.false_alarms else "none flagged"
        )
        cells = [*(cell(scores.of(m), m) for m in metrics), cell(scores.recall), precision]
        table[f"{name}, {scores.rows:,} rows"] = cells
    baselines = [sentences.score(last.baseline(metric), metric) for metric in metrics]
    return pd.DataFrame(table | {"No model": [*baselines, "", sentences.score(last.churn_share)]})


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
