"""Sentences and phrases about a selection. They are plain text, which each medium escapes."""

from churnsift.core.base.wording import at_most, counted
from churnsift.core.metrics.base import MEASURES, SHARES, Estimate, Measure, formatted
from churnsift.core.schema.display import REAL, Names
from churnsift.core.selection.certificate import Certificate
from churnsift.core.selection.problem import PathPoint
from churnsift.core.study.result import Result

_CUT_SHORT = {
    "running": " The search is still running.",
    "time limit": " The search reached its time limit.",
    "stopped": " The search was stopped.",
}


def churners(horizon: int | None) -> str:
    """The word for those who leave, with the horizon if there is one."""
    return f"{horizon}-day leavers" if horizon else "churners"


def headline(result: Result, test: bool, names: Names = REAL) -> str:
    """A sentence on how well a result does, on test rows or else on validation rows."""
    rows, _, scores = result.held_out(test)
    offered = len(result.table.attributes)
    if result.selection.is_void:
        return "No model yet: the search has not got far enough to find one."
    if not result.model.fit.attributes:
        return f"None of the {counted(offered, 'attribute')} is used: all customers score the same."
    return result.table.target_type.wording.headline(result, scores, rows, names)


def proof(certificate: Certificate) -> str:
    """Sentences on what is proven of a set of attributes. They start with "Proven." or "Not proven
    best.", which programs may look for."""
    ending = _CUT_SHORT.get(certificate.ended, "")
    if certificate.proven:
        return f"Proven. {certificate.claim}{ending}"
    so_far = " This is the best found so far." if ending else ""
    return f"Not proven best.{so_far}{ending} {certificate.claim}"


def gap(point: PathPoint) -> str:
    """Whether a point of the path is proven: "yes", "no", or how near it is to its bound."""
    if point.proven:
        return "yes"
    if point.bound is None or point.bound <= 0:
        return "no"
    return f"within {at_most(1 - point.bound / point.model.fit.objective, 2)}"


def title(measure: Measure) -> str:
    """A measure's name, with a capital."""
    return MEASURES[measure][0].upper() + MEASURES[measure][1:]


def difference(gap: float, measure: Measure) -> str:
    """Format a difference in a measure: in percentage points, if that is a share."""
    return f"{100 * gap:.1f} points" if measure in SHARES else formatted(gap, measure)


def interval(estimate: Estimate, measure: Measure) -> str:
    """An estimate's 95% interval, as "low to high"."""
    return f"{formatted(estimate.low, measure)} to {formatted(estimate.high, measure)}"
