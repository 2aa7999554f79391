"""Answers in words. They are plain text, which each medium escapes for itself."""

from churnsift.core.base.wording import at_most, counted, number
from churnsift.core.metrics import LOSSES, MEASURES, SHARES, Estimate, Measure, form_of
from churnsift.core.regression_scores import Errors
from churnsift.core.schema.display import REAL, Names
from churnsift.core.selection.certificate import Certificate
from churnsift.core.selection.task import PathPoint
from churnsift.core.study.result import Result

_ENDINGS = {
    "finished": "",
    "local optimum": "",
    "running": " The search is still running.",
    "time limit": " The search reached its time limit.",
    "stopped": " The search was stopped.",
}


def churners(horizon: int | None) -> str:
    return f"{horizon}-day leavers" if horizon else "churners"


def of_errors(chosen: int, offered: int, target: str, errors: Errors, rows: str) -> str:
    subject, is_one = f"{chosen} of {counted(offered, 'attribute')}", chosen == 1
    if not errors.has_signal:
        return (
            f"No signal found: with {subject}, the model did not clearly predict {target} on "
            f"{rows} rows."
        )
    return (
        f"{subject} predict{'s' * is_one} {target} on {rows} rows, and miss{'es' * is_one} by "
        f"{number(errors.mae.value)} on average."
    )


def headline(result: Result, test: bool, names: Names = REAL) -> str:
    rows, scores = ("test", result.test) if test else ("validation", result.model.validation)
    chosen, offered = len(result.attributes), len(result.table.attributes)
    if result.selection.is_void:
        return "No model yet: the search has not got far enough to find one."
    if not result.model.fit.attributes:
        return f"None of the {counted(offered, 'attribute')} is used: all customers score the same."
    subject = f"{chosen} of {counted(offered, 'attribute')}"
    if isinstance(scores, Errors):
        return of_errors(chosen, offered, names(result.table.target), scores, rows)
    verb = "s" * (chosen == 1)
    if not scores.caught + scores.false_alarms:
        return f"{subject} flag{verb} nobody on {rows} rows."
    if not scores.has_signal:
        return (
            f"No signal found: with {subject}, the model did not clearly beat chance on {rows} "
            "rows."
        )
    alarms = scores.false_alarms / (scores.false_alarms + scores.spared)
    return (
        f"{subject} find{verb} {scores.recall.value:.0%} of {churners(result.table.horizon)} "
        f"on {rows} rows, and flag{verb} {alarms:.0%} of those who stay."
    )


def proof(certificate: Certificate) -> str:
    verdict = "Proven." if certificate.proven else "Not proven best."
    return f"{verdict} {certificate.claim}{_ENDINGS[certificate.ended]}"


def gap(point: PathPoint) -> str:
    if point.proven or (point.bound or 0.0) <= 0:
        return "yes" if point.proven else "no"
    return f"within {at_most(1 - (point.bound or 0.0) / point.model.fit.objective, 2)}"


def title(measure: Measure) -> str:
    return MEASURES[measure][0].upper() + MEASURES[measure][1:]


def score(value: float, measure: Measure = "accuracy") -> str:
    if measure == "lift":
        return f"{value:.2f}×"
    return (
        number(value) if measure in LOSSES or value < -10 else format(value, "z" + form_of(measure))
    )


def difference(gap: float, measure: Measure) -> str:
    return f"{100 * gap:.1f} points" if measure in SHARES else score(gap, measure)


def interval(estimate: Estimate, measure: Measure = "accuracy") -> str:
    return f"{score(estimate.low, measure)} to {score(estimate.high, measure)}"
