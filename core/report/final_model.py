"""The final model in words and figures."""

import numpy as np
import pandas as pd

from churnsift.core.base.wording import counted, money
from churnsift.core.metrics import Metric
from churnsift.core.model.campaign import Economics
from churnsift.core.model.evidence import Evidence
from churnsift.core.model.final import FinalModel
from churnsift.core.model.formula import Effect
from churnsift.core.report import sentences

OUT_OF_FOLD, TEST = "Out of fold", "Test rows"


def headline(model: FinalModel) -> str:
    scores, count = model.test.scores, len(model.attributes)
    subject = f"{count} of {counted(model.origin.attributes, 'attribute')}"
    if not scores.has_signal:
        return f"No signal found: {subject} did not clearly beat chance on test rows."
    reached = model.test.reached(0.2, model.calibration.base_rate)
    return (
        f"With {subject}, the riskiest 20% of customers include {reached:.0%} of the "
        f"{sentences.churners(model.origin.horizon)} on test rows."
    )


def key_figures(model: FinalModel) -> list[tuple[str, str, str]]:
    """Each one's label, value and context, all on test rows."""
    scores, lift = model.test.scores, model.test.reached(0.1, model.calibration.base_rate) / 0.1
    figures = [("Lift in the top 10%", f"{lift:.1f}×", "a random list: 1.0×")]
    metrics: tuple[Metric, ...] = ("auc", "balanced-accuracy")
    for metric in metrics:
        estimate, baseline = scores.of(metric), sentences.score(scores.baseline(metric), metric)
        context = f"{sentences.interval(estimate, metric)}; no model: {baseline}"
        figures.append((sentences.title(metric), sentences.score(estimate.value, metric), context))
    return figures


def cut_off_sentence(model: FinalModel) -> str:
    if model.cut_off is None:
        return "No score is high enough to flag a customer."
    risk = model.calibration.probabilities(np.array([model.cut_off]))[0]
    within = f" within {counted(days, 'day')}" if (days := model.origin.horizon) else ""
    return (
        f"A customer is flagged above a score of {model.cut_off:.2f}, a risk of {risk:.0%}{within}."
    )


def evidence_of(model: FinalModel) -> dict[str, Evidence]:
    return {OUT_OF_FOLD: model.out_of_fold, TEST: model.test}


def value_range(model: FinalModel, term: Effect) -> pd.Series:
    """What stands in for an attribute's training values when only the saved model is at hand."""
    spread = model.spreads[term.name]
    return pd.Series([spread.low, spread.high, *[float("nan")] * (spread.shares[-1] > 0)])


def assumptions(economics: Economics) -> str:
    value = money(economics.value)
    if economics.value_column:
        value = f"{economics.value:g} times '{economics.value_column}'"
    limit = "" if economics.capacity is None else f" At most {economics.capacity:,} are contacted."
    return (
        f"Keeping a customer is worth {value}. A contact costs {money(economics.contact_cost)} and "
        f"saves {economics.save_rate:.0%} of churners. The offer costs "
        f"{money(economics.offer_cost)}, and is also taken by those who would have stayed.{limit}"
    )
