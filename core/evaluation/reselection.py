"""The same selector under other rules: without the analyst's, or without a suspected leak."""

import math
from dataclasses import dataclass, replace

from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.base.wording import counted
from churnsift.core.metrics.base import SHARES
from churnsift.core.selection.bilevel.search import describe_priced_score
from churnsift.core.selection.methods import select
from churnsift.core.selection.problem import Candidate, Selection, SelectionProblem
from churnsift.core.selection.rules import Rules
from churnsift.core.svm.fit import Subset
from churnsift.core.svm.tolerances import TIE

COMPLETE = ("finished", "local optimum")  # the endings of a search that ran to its end


@dataclass(frozen=True, eq=False)
class Reselection:
    model: Candidate
    value: float  # the objective, or the leader's score
    complete: bool  # the selector ran to its end
    cap: int | None


def _cap(problem: SelectionProblem, model: Candidate) -> int | None:
    """The bilevel selector picks its own count. LP-SVM gets the cap, or else the model's count."""
    settings = problem.settings
    if settings.is_bilevel or (settings.max_attributes and not settings.c2):
        is_cut = settings.cap and settings.cap < len(problem.dataset.names)
        return settings.cap if is_cut else settings.max_attributes
    return max(len(model.attributes), 1)


def _reselect(
    problem: SelectionProblem, model: Candidate, rules: Rules, control: Control | None
) -> Reselection | None:
    """The task remembers each search, and one that was cut short is repeated only with more time.
    Without a `control` nothing is searched, and a search that was stopped does not count."""
    if not rules.allowed:
        return Reselection(problem.candidate(()), 0.0, True, None)
    cap, settings = _cap(problem, model), problem.settings
    rules = replace(rules, max_attributes=cap and max(cap, len(rules.required)))
    method = "bilevel" if settings.is_bilevel else settings.method
    key = rules, method, settings.exact_count, settings.price
    found, had = problem.selections.get(key, (None, -math.inf))
    if control and (seconds := 0.0 if control.stopped else control.seconds_left) > 1.1 * had:
        other = problem.narrowed(rules, method=method, c2=None, max_attributes=rules.max_attributes)
        found = select(other, control, Pool(1))
        ended = found.certificate.ended
        had = math.inf if ended in COMPLETE else 0.0 if ended == "stopped" else seconds
        if had > problem.selections.get(key, (None, -math.inf))[1]:  # another thread may have more
            problem.selections[key] = found, had
    if found is None or not (control or had):
        return None
    return Reselection(found.model, found.certificate.value, had == math.inf, cap)


def without_rules(
    problem: SelectionProblem, model: Candidate, control: Control | None
) -> Reselection | None:
    return _reselect(problem, model, Rules.free(problem.solver.size), control)


def without_attributes(
    problem: SelectionProblem, model: Candidate, unwanted: Subset, control: Control | None
) -> Reselection | None:
    rules = replace(
        problem.rules,
        required=tuple(j for j in problem.rules.required if j not in unwanted),
        forbidden=(*problem.rules.forbidden, *unwanted),
    )
    return _reselect(problem, model, rules, control)


def cost_of_rules(problem: SelectionProblem, own: Selection, free: Reselection) -> str:
    """In what the leader maximises or, for LP-SVM, in validation AUC or R²."""
    if problem.settings.is_bilevel:
        aim, ours, theirs = describe_priced_score(problem), own.certificate.value, free.value
    else:
        aim, ours = (
            f"validation {problem.settings.target_type.primary_name}",
            own.model.validation.primary.value,
        )
        theirs = free.model.validation.primary.value
    is_share = problem.settings.is_bilevel and problem.settings.metric in SHARES
    shown, gap = "{:.1%}" if is_share else "{:.3f}", theirs - ours
    if not free.complete:
        so_far = (
            f" Its best set so far has {shown.format(theirs)} in {aim}, against "
            f"{shown.format(ours)} with them."
        )
        text = "What your rules cost is not known: the search without them ran out of time."
        return text + (so_far if gap >= 5e-4 else "")
    is_same = math.isclose(free.model.fit.objective, own.model.fit.objective, rel_tol=TIE)
    if free.model.attributes == own.model.attributes and is_same:
        return "Your rules cost nothing: without them, the same attributes are chosen."
    cost = f"{100 * gap:.1f} points" if is_share else f"{gap:.3f}"
    limit = f" of up to {counted(free.cap, 'attribute')}" if free.cap else ""
    if problem.settings.exact_count and free.cap:
        limit = f" of {counted(free.cap, 'attribute')}"
    sure = own.certificate.ended in COMPLETE
    return (
        f"Your rules cost {cost if gap >= 5e-4 else 'nothing'} in {aim}: {shown.format(ours)} with "
        f"them, and {shown.format(theirs)} for the set{limit} that is chosen without them "
        f"({', '.join(problem.names(free.model.attributes)) or 'none'})."
    ) + " The search with them is not finished, so that may change." * (not sure)
