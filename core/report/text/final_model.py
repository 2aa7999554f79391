"""The final model in words and figures."""

import numpy as np
import pandas as pd

from churnsift.core.base.wording import counted
from churnsift.core.metrics.base import Metric, formatted
from churnsift.core.model.base import Model, within_horizon
from churnsift.core.model.classifier import Classifier, base_rate_percent
from churnsift.core.model.evidence import Evidence
from churnsift.core.model.formula import Effect
from churnsift.core.report.text import sentences

OUT_OF_FOLD, TEST = "Out of fold", "Test rows"
CALLED = 0.2  # the share of customers in every headline


def headline(model: Classifier) -> str:
    """A sentence on the share of the test rows' churners that the riskiest customers include."""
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
    """A clause such as ", if 5% of all customers leave". Empty without a base rate."""
    return f", if {base_rate_percent(base_rate)} of all customers leave" if base_rate else ""


def tested_on(model: Model) -> str:
    """A sentence on what the model's test rows were."""
    rows, rate = model.test_metrics.rows, model.base_rate
    who = "rows, each a customer at a date," if model.origin.dated_by else "customers"
    newest = ", the newest in the table" if model.table_options.split_date else ""
    text = f"Test rows are {rows:,} {who} whom the model had not seen when it was tested{newest}."
    if rate:
        text += f" Adjusted to a customer base in which {base_rate_percent(rate)} churn."
    return text


def provenance(model: Model) -> str:
    """A sentence on when the model was made, by which release, and from what data."""
    origin = model.origin
    if not (origin.made and origin.release and origin.digest):
        return "The model does not record when it was made, or from what data."
    made = origin.made.replace("T", " at ").replace("Z", " UTC")
    return (
        f"Model made on {made} by churnsift {origin.release}, from data with the digest "
        f"{origin.digest[:16]}."
    )


def key_figures(model: Classifier) -> list[tuple[str, str, str]]:
    """The lift, AUC and balanced accuracy on test rows, each as label, value and context."""
    scores, lift = model.test.scores, model.test.reached(0.1, model.calibration.base_rate) / 0.1
    figures = [("Lift in the top 10%", f"{lift:.1f}×", "a random list: 1.0×")]
    metrics: tuple[Metric, ...] = ("auc", "balanced-accuracy")
    for metric in metrics:
        estimate, baseline = scores.of(metric), formatted(scores.baseline(metric), metric)
        context = f"{sentences.interval(estimate, metric)}; no model: {baseline}"
        figures.append((sentences.title(metric), formatted(estimate.value, metric), context))
    return figures


def cut_off_sentence(model: Classifier) -> str:
    """A sentence on the score and the risk above which a customer is flagged."""
    if model.cut_off is None:
        return "No score is high enough to flag a customer."
    risk = model.calibration.probabilities(np.array([model.cut_off]))[0]
    within = within_horizon(model.origin.horizon)
    return (
        f"A customer is flagged above a score of {model.cut_off:z.2f}, a risk of "
        f"{risk:.0%}{within}."
    )


def evidence_of(model: Classifier) -> dict[str, Evidence]:
    """The model's out-of-fold and test evidence, by the names that charts give them."""
    return {OUT_OF_FOLD: model.out_of_fold, TEST: model.test}


def value_range(model: Model, term: Effect) -> pd.Series:
    """An attribute's low, median and high training value, and a blank if it had any.

    They stand in for the training values when only the saved model is at hand.
    """
    spread = model.spreads[term.name]
    blanks = [np.nan] if spread.shares[-1] > 0 else []
    return pd.Series([spread.low, spread.median, spread.high, *blanks])
