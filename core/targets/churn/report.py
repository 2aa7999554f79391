"""The charts of a churn model's errors, and its HTML report."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from churnsift.core.features.dataset import Sample
from churnsift.core.metrics.classification import ClassificationMetrics
from churnsift.core.model.classifier import Classifier
from churnsift.core.report.charts.score_charts import confusion_figure, roc_figure
from churnsift.core.report.charts.spread import Spread, SpreadWords, histograms
from churnsift.core.report.charts.style import CHURN, STAY, Chart
from churnsift.core.report.export import html
from churnsift.core.report.sections.section import Section
from churnsift.core.report.text import final_model
from churnsift.core.report.text.findings import Findings
from churnsift.core.report.text.scores import roc_table, which_rows
from churnsift.core.schema.display import Names
from churnsift.core.study.result import Result

SPREAD_WORDS = SpreadWords(
    "as shares of each group",
    [("Churned", CHURN), ("Stayed", STAY)],
    ("Looks safe", "Boundary", "Flagged"),
)
REACH = 2.5  # of the picture's axis to each side, in the scores' root mean square


def spread(result: Result, rows: Sample) -> Spread:
    """Leavers and stayers along the score, with the margin between the scores -1 and 1.

    The axis is scaled to the scores, so that the customers stay put while C1 narrows the margin.
    """
    scores = result.model.fit.scores(rows.encoded)
    reach = max(REACH * np.average(scores**2, weights=rows.weights) ** 0.5, 1e-6)
    inside = np.average(np.abs(scores) < 1 - 1e-6, weights=rows.weights)
    heights = histograms(scores / reach, rows.weights, [rows.y > 0, rows.y < 0])
    return Spread(
        heights, round(min(1 / reach, 1.0), 3), f"Margin: {inside:.0%} are near the boundary"
    )


def error_charts(result: Result, test: bool, names: Names) -> dict[str, Chart]:
    """The confusion matrix and the ROC curve."""
    name, rows, metrics = result.held_out(test)
    scores = cast(ClassificationMetrics, metrics)
    roc = roc_table(result.model.fit.scores(rows.encoded), rows.y, rows.w)
    confusion, curve = confusion_figure(scores), roc_figure(roc, scores)
    return {
        "confusion": Chart("Who is flagged", which_rows(name, rows), confusion),
        "roc": Chart("ROC curve", f"every possible cut-off, on {name} rows", curve),
    }


def headline(model: Classifier, names: Names) -> str:
    """A sentence on the share of churners that the riskiest customers include."""
    return final_model.headline(model)


def to_html(model: Classifier, result: Result | None, calls: Sequence[Section] = ()) -> str:
    """The report, without the sections that need a file of customers, which `Findings` gives."""
    return html.to_html(Findings(model, result))


def to_slides(model: Classifier, result: Result | None, calls: Sequence[Section] = ()) -> bytes:
    """The slides, likewise."""
    from churnsift.core.report.export import slides  # python-pptx is slow to import

    return slides.to_slides(Findings(model, result))
