"""Sentences and phrases about a selection. They are plain text, which each medium escapes."""

from churnsift.core.base.wording import at_most, counted
from churnsift.core.metrics.base import MEASURES, Estimate, Measure, formatted
from churnsift.core.schema.display import REAL, Names
from churnsift.core.selection.bilevel.search import describe_score
from churnsift.core.selection.certificate import Certificate
from churnsift.core.selection.lp_svm.exact import describe_scope
from churnsift.core.selection.problem import PathPoint, SelectionProblem
from churnsift.core.study.result import Result

_CUT_SHORT = {
    "running": " The search is still running.",
    "time limit": " The search reached its time limit.",
    "stopped": " The search was stopped.",
}
NO_PROMISE = "That does not promise the best score on new customers, or that these are causes."


def churners(horizon: int | None) -> str:
    """The word for those who leave, with the horizon if there is one."""
    return f"{horizon}-day leavers" if horizon else "churners"


def headline(result: Result, test: bool, names: Names = REAL) -> str:
    """A sentence on how well a result does, on test rows or else on validation rows."""
    rows, _, scores = result.held_out(test)
    table, offered = result.table, counted(len(result.table.attributes), "attribute")
    if result.selection.is_void:
        return "No model yet: the search has not got far enough to find one."
    if not result.model.fit.attributes:
        unused = f"None of the {offered} is used: all customers score the same."
        return table.target_type.wording.same_for_all(table) or unused
    return table.target_type.wording.headline(result, scores, rows, names)


def proof(certificate: Certificate) -> str:
    """Sentences on what is proven of a set of attributes. They start with "Proven." or "Not proven
    best.", which programs may look for."""
    ending = _CUT_SHORT.get(certificate.ended, "")
    if certificate.proven:
        return f"Proven. {certificate.claim}{ending}"
    so_far = " This is the best found so far." if ending else ""
    return f"Not proven best.{so_far}{ending} {certificate.claim}"


def proofs_at_any_price(problem: SelectionProblem) -> dict[str, str]:
    """The explorer's sentences on a set that is proven the best at a `price`, or of its `size`, on
    one that is not (`none`), and on the `empty` set."""
    scope, is_bilevel = describe_scope(problem, problem.rules.capacity), problem.settings.is_bilevel
    beats = f"has a higher {describe_score(problem)}"
    beats = beats if is_bilevel else "fits the training rows better"
    allowed = "allowed " if problem.settings.has_rules else ""
    advice = "" if problem.settings.target_type.may_be_empty else " Lower it to get a model."
    return {
        "price": f"Proven. No {scope} {beats} for its price. {NO_PROMISE}",
        "size": f"Proven. No {allowed}set of this size {beats}. {NO_PROMISE}",
        "none": "Not proven best. This is the best found so far.",
        "empty": f"No attribute is worth this price.{advice}",
    }


def plain_proof(result: Result, running: bool) -> dict[str, str]:
    """The explorer's `text` on a result's proof, with its `tone` and the exact claim as `detail`.

    `running` says that the search goes on.
    """
    certificate, settings = result.selection.certificate, result.settings
    texts = proofs_at_any_price(result.problem)
    is_priced = settings.price and not settings.exact_count if settings.is_bilevel else settings.c2
    is_fixed = 0 < len(result.problem.rules.required) == settings.max_attributes
    if result.in_place_of:
        text = "You picked this set from the near-best ones, in place of the search's own."
    elif is_fixed:
        text = "Your rules allow only this set, so no other was tried."
    elif not certificate.proven:
        text = texts["none"] + _CUT_SHORT.get("running" if running else certificate.ended, "")
        text += f" {certificate.claim}" if settings.is_bilevel else ""
    elif not result.model.attributes:
        text = texts["empty"] if is_priced else "No attribute improves on a model with none."
    elif is_priced:
        text = texts["price"]
    else:
        text = f"{proof(certificate)} {NO_PROMISE}"
    tone = "good" if certificate.proven and result.model.attributes and not is_fixed else "info"
    return {"text": text, "tone": tone, "detail": certificate.claim}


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


def interval(estimate: Estimate, measure: Measure) -> str:
    """An estimate's 95% interval, as "low to high"."""
    return f"{formatted(estimate.low, measure)} to {formatted(estimate.high, measure)}"
