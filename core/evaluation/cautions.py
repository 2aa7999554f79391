"""Sentences that keep a score from being misread."""

from collections.abc import Iterator, Mapping

import numpy as np

from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.weighted import quantiles
from churnsift.core.base.wording import counted, listed, number
from churnsift.core.metrics import score_groups
from churnsift.core.regression_scores import Errors, Judged
from churnsift.core.schema.names import is_birth
from churnsift.core.schema.options import Kind
from churnsift.core.selection.task import Candidate, Task

LITTLE = 0.05  # in R²
AT_THE_MEAN = Option("loss", "squared"), Option("epsilon", 0)


def why_empty(task: Task) -> Notice:
    """Why a model of a number may use no attribute, with the likeliest remedy."""
    train, start = task.dataset.train, "This model uses no attribute"
    if not np.ptp(train.y):
        return Notice("empty-set", f"{start}: the label is the same in every training row.")
    if not task.candidate(()).fit.objective:
        return Notice(
            "empty-set", f"{start}: the tube holds every training row. Lower ε.", "epsilon"
        )
    commonest = np.bincount(np.unique(train.y, return_inverse=True)[1], train.w).max() / train.size
    if task.svm.loss == "hinge" and commonest > 0.5:
        text = (
            f"{start}: the hinge aims at the typical customer, and {commonest:.0%} have the same "
            "label. The squared loss with ε = 0 aims at the mean."
        )
        return Notice("empty-set", text, *AT_THE_MEAN)
    if task.settings.c2:
        return Notice("empty-set", f"{start}: none is worth its price. Lower C2.", "c2")
    return Notice("empty-set", f"{start}: none does better than one prediction for everybody.")


def _of_number(task: Task, model: Candidate, errors: Errors) -> Iterator[Notice]:
    train, epsilon = task.dataset.train, task.settings.epsilon
    middle = float(np.ptp(quantiles(train.y, np.array([0.25, 0.75]), train.w)))
    if not model.fit.attributes:
        yield why_empty(task)
    elif train.units and 0 < middle < 2 * epsilon:
        text = (
            f"Errors of up to {number(epsilon * train.units.spread)} are free, and the middle half "
            f"of the labels spans only {number(middle * train.units.spread)}. A few huge values "
            "can make the tube so wide. Lower ε."
        )
        yield Notice("wide-tube", text, Option("epsilon", 0))
    elif (
        task.svm.loss == "hinge"
        and errors.has_signal
        and errors.r2.value <= errors.baseline("r2") + LITTLE
    ):
        text = (
            "By R², this model does little or no better than the average. The hinge aims at the "
            "typical customer, and the squared loss with ε = 0 at the mean."
        )
        yield Notice("typical", text, *AT_THE_MEAN)


def of_model(task: Task, model: Candidate) -> Iterator[Notice]:
    """What is odd about the model itself, judged on validation rows."""
    scores, rows = model.validation, task.dataset.validation
    if isinstance(scores, Errors):
        yield from _of_number(task, model, scores)
        return
    if scores.caught + scores.false_alarms == 0:
        text = (
            f"This model flags nobody. Its {scores.accuracy.value:.0%} accuracy is only the share "
            "of customers who stay."
        )
        if not task.svm.balanced:
            remedy = Option("class_weight", "balanced")
            yield Notice("flags-nobody", f"{text} Use balanced class weights.", remedy)
        else:
            yield Notice("flags-nobody", text + " Try a larger C1." * bool(model.attributes))
    elif scores.missed + scores.spared == 0:
        yield Notice("flags-everybody", "This model flags everybody, so it tells nobody apart.")
    churners, stayers = score_groups(model.fit.scores(rows.encoded), rows.y, rows.w)
    if not model.fit.attributes:
        text = "This model uses no attribute: every customer gets the same score."
        yield Notice("empty-set", text)
    elif (largest := max(churners + stayers) / scores.customers) > 0.5:
        others = ", a smaller C1 or the squared loss" * (task.svm.loss == "hinge")
        yield Notice(
            "same-score",
            f"This model gives most customers ({largest:.0%}) the same score, so it ranks them "
            f"poorly. More attributes{others} usually spread the scores.",
        )


def of_scores(scores: Judged, rows: str) -> Iterator[Notice]:
    if scores.has_signal:
        return
    if isinstance(scores, Errors):
        text = (
            f"on {counted(scores.rows, rows + ' row')}, the predictions do not clearly follow the "
            "label."
        )
        yield Notice("no-signal", f"No signal found: {text}")
    else:
        verdict = "is worse than guessing" if scores.auc.high < 0.5 else "can be luck"
        strictly = " Its 95% interval is above that, and its 99% interval is not."
        yield Notice(
            "no-signal",
            f"No signal found: the model is not clearly better than chance. An AUC of "
            f"{scores.auc.value:.2f} on {scores.rows:,} {rows} rows {verdict} (chance is 0.50)."
            + (strictly if scores.auc.low > 0.5 else ""),
        )


def of_dates(kinds: Mapping[str, Kind]) -> Iterator[Notice]:
    if dates := tuple(n for n, kind in kinds.items() if kind == "date" and not is_birth(n)):
        yield Notice(
            "ageing",
            f"{listed(dates)} will age: the model knows these calendar dates only, so a later "
            "export's scores will drift. Count in days before each file's own date instead.",
            Option("age", dates),
        )
