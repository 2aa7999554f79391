"""The final model in words and figures."""

import numpy as np
import pandas as pd

from churnsift.core.base.wording import counted
from churnsift.core.metrics.base import Metric, formatted
from churnsift.core.model.base import Model
from churnsift.core.model.classifier import Classifier
from churnsift.core.model.evidence import Evidence
from churnsift.core.model.formula import Effect
from churnsift.core.report.text import sentences

OUT_OF_FOLD, TEST = "Out of fold", "Test rows"
CALLED = 0.2  # the share of customers in every headline


def headline(model: Classifier) -> str:
    scores, count = model.test.scores, len(model.attributes)
    subject = f"{count} of {counted(model.origin.attributes, 'attribute')}"
    if not scores.has_signal:
        return (
            f"No signal found: with {subject}, the model did not clearly beat chance on test rows."
        )
    reached = model.test.reached(CALLED, rate := model.calibration.base_rate)
    return (
        f"With {subject}, the riskiest {CALLED:.0%} of customers include {reached:.0%} of "
        f"the {sentences.churners(model.origin.horizon)} on test rows{if_rate(rate)}."
    )


def if_rate(base_rate: float | None) -> str:
    """The end of a sentence whose figure is adjusted to a base rate."""
    return f", if {100 * base_rate:.6g}% of all customers leave" if base_rate else ""


def tested_on(model: Model) -> str:
    """A sentence on what the model's test rows were."""
    rows, rate = model.test_metrics.rows, model.base_rate
    who = "rows, each a customer at a date," if model.origin.dated_by else "customers"
    newest = ", the newest in the table" * bool(model.table_options.split_date)
    adjusted = f" Adjusted to a customer base in which {100 * rate:.6g}% churn." if rate else ""
    return (
        f"Test rows are {rows:,} {who} whom the model had not seen when it was "
        f"tested{newest}.{adjusted}"
    )


def provenance(model: Model) -> str:
    origin = model.origin
    if not (origin.made and origin.release and origin.digest):
        return "The model does not record when it was made, or from what data."
    made = origin.made.replace("T", " at ").replace("Z", " UTC")
    return (
        f"Model made on {made} by churnsift {origin.release}, from data with the digest "
        f"{origin.digest[:16]}."
    )


def key_figures(model: Classifier) -> list[tuple[str, str, str]]:
    """Each one's label, value and context, all on test rows."""
    scores, lift = model.test.scores, model.test.reached(0.1, model.calibration.base_rate) / 0.1
    figures = [("Lift in the top 10%", f"{lift:.1f}×", "a random list: 1.0×")]
    metrics: tuple[Metric, ...] = ("auc", "balanced-accuracy")
    for metric in metrics:
        estimate, baseline = scores.of(metric), formatted(scores.baseline(metric), metric)
        context = f"{sentences.interval(estimate, metric)}; no model: {baseline}"
        figures.append((sentences.title(metric), formatted(estimate.value, metric), context))
    return figures


def cut_off_sentence(model: Classifier) -> str:
    if model.cut_off is None:
        return "No score is high enough to flag a customer."
    risk = model.calibration.probabilities(np.array([model.cut_off]))[0]
    within = f" within {counted(days, 'day')}" if (days := model.origin.horizon) else ""
    return (
        f"A customer is flagged above a score of {model.cut_off:.2f}, a risk of {risk:.0%}{within}."
    )


def evidence_of(model: Classifier) -> dict[str, Evidence]:
    return {OUT_OF_FOLD: model.out_of_fold, TEST: model.test}


def value_range(model: Model, term: Effect) -> pd.Series:
    """What stands in for an attribute's training values when only the saved model is at hand."""
    spread = model.spreads[term.name]
    return pd.Series(
        [spread.low, spread.median, spread.high, *[float("nan")] * (spread.shares[-1] > 0)]
    )
