"""Answers in words. They are plain text, which each medium escapes for itself."""

from churnsift.core.base.wording import at_most, counted
from churnsift.core.metrics.base import MEASURES, SHARES, Estimate, Measure, formatted
from churnsift.core.schema.display import REAL, Names
from churnsift.core.selection.certificate import Certificate
from churnsift.core.selection.problem import PathPoint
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


def headline(result: Result, test: bool, names: Names = REAL) -> str:
    rows, _, scores = result.held_out(test)
    offered = len(result.table.attributes)
    if result.selection.is_void:
        return "No model yet: the search has not got far enough to find one."
    if not result.model.fit.attributes:
        return f"None of the {counted(offered, 'attribute')} is used: all customers score the same."
    return result.table.target_type.wording.headline(result, scores, rows, names)


def proof(certificate: Certificate) -> str:
    verdict = "Proven." if certificate.proven else "Not proven best."
    return f"{verdict} {certificate.claim}{_ENDINGS[certificate.ended]}"


def gap(point: PathPoint) -> str:
    if point.proven or (point.bound or 0.0) <= 0:
        return "yes" if point.proven else "no"
    return f"within {at_most(1 - (point.bound or 0.0) / point.model.fit.objective, 2)}"


def title(measure: Measure) -> str:
    return MEASURES[measure][0].upper() + MEASURES[measure][1:]


def difference(gap: float, measure: Measure) -> str:
    return f"{100 * gap:.1f} points" if measure in SHARES else formatted(gap, measure)


def interval(estimate: Estimate, measure: Measure = "accuracy") -> str:
    return f"{formatted(estimate.low, measure)} to {formatted(estimate.high, measure)}"
