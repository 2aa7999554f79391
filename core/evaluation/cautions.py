"""Sentences that keep a score from being misread."""

from churnsift.core.metrics import Scores, score_groups
from churnsift.core.selection.task import Candidate, Task


def of_model(task: Task, model: Candidate) -> list[str]:
    """What is odd about the model itself, judged on validation rows."""
    scores, rows = model.validation, task.dataset.validation
    flagged, cautions = scores.caught + scores.false_alarms, []
    if flagged == 0:
        remedy = "Try a larger C1." if task.svm.balanced else "Use balanced class weights."
        cautions.append(
            f"This model flags nobody. Its {scores.accuracy.value:.0%} accuracy is only the share "
            f"of customers who stay. {remedy if model.attributes or not task.svm.balanced else ''}"
        )
    elif flagged == scores.rows:
        cautions.append("This model flags everybody, so it tells nobody apart.")
    churners, stayers = score_groups(model.fit.scores(rows.x), rows.y)
    if model.fit.attributes and (largest := max(churners + stayers) / scores.rows) > 0.5:
        cautions.append(
            f"This model gives most customers ({largest:.0%}) the same score, so it ranks them "
            "poorly. More attributes, a smaller C1 or the squared loss usually spread the scores."
        )
    if not model.fit.attributes:
        cautions.append("This model uses no attribute: every customer gets the same score.")
    return [caution.strip() for caution in cautions]


def of_scores(scores: Scores, rows: str) -> list[str]:
    if scores.has_signal:
        return []
    return [
        f"No signal found: the model is not clearly better than chance. An AUC of "
        f"{scores.auc.value:.2f} on {scores.rows:,} {rows} rows can be luck (chance is 0.50)."
    ]
