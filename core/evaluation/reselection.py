"""Selecting again under other rules: without the analyst's, or without a suspected leak."""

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
from churnsift.core.svm.tolerances import TIE

COMPLETE = ("finished", "local optimum")  # the endings of a search that ran to its end


@dataclass(frozen=True, eq=False)
class Reselection:
    """What the same selector chose under other rules."""

    model: Candidate
    value: float  # the objective, or the leader's score
    complete: bool  # the selector ran to its end
    cap: int | None


def _cap(problem: SelectionProblem, model: Candidate) -> int | None:
    """The cap for selecting again.

    The bilevel selector picks its own count. LP-SVM gets the user's cap, or else the model's count.
    """
    settings = problem.settings
    if settings.is_bilevel or (settings.max_attributes and not settings.c2):
        is_cut = settings.cap and settings.cap < len(problem.dataset.names)
        return settings.cap if is_cut else settings.max_attributes
    return max(len(model.attributes), 1)


def reselect(
    problem: SelectionProblem, model: Candidate, rules: Rules, control: Control | None
) -> Reselection | None:
    """Run the selector that chose `model` again, under `rules`.

    The problem caches each search. One that was cut short is repeated only if `control` has more
    time than it had. Without a `control` nothing is run, and the result is None unless the cache
    has a search that the user did not stop.
    """
    if not rules.allowed:
        return Reselection(problem.candidate(()), 0.0, True, None)
    cap, settings = _cap(problem, model), problem.settings
    rules = replace(rules, max_attributes=cap and max(cap, len(rules.required)))
    method = "bilevel" if settings.is_bilevel else settings.method
    key = rules, method, settings.exact_count, settings.price
    selection, seconds_given = problem.selections.get(key, (None, -math.inf))
    seconds = control.seconds_left if control and not control.stopped else 0.0
    if control and seconds > 1.1 * seconds_given:
        most = rules.max_attributes
        narrowed = problem.narrowed(rules, method=method, c2=None, max_attributes=most)
        selection = select(narrowed, control, Pool(1))
        ended = selection.certificate.ended
        seconds_given = 0.0 if ended == "stopped" else seconds
        if ended in COMPLETE:
            seconds_given = math.inf
        # Another thread may have stored a longer search meanwhile.
        if seconds_given > problem.selections.get(key, (None, -math.inf))[1]:
            problem.selections[key] = selection, seconds_given
    if selection is None or not (control or seconds_given):
        return None
    return Reselection(selection.model, selection.certificate.value, seconds_given == math.inf, cap)


def cost_of_rules(problem: SelectionProblem, selection: Selection, free: Reselection) -> str:
    """Sentences on what the analyst's rules cost, in the leader's score or in validation AUC or R².

    `selection` was made with the rules, and `free` without them.
    """
    settings = problem.settings
    if settings.is_bilevel:
        metric = describe_priced_score(problem)
        ruled_score, free_score = selection.certificate.value, free.value
    else:
        metric = f"validation {settings.target_type.primary_name}"
        ruled_score = selection.model.validation.primary.value
        free_score = free.model.validation.primary.value
    is_share = settings.is_bilevel and settings.metric in SHARES
    shown, gap = "{:.1%}" if is_share else "{:.3f}", free_score - ruled_score
    if not free.complete:
        so_far = (
            f" Its best set so far has {shown.format(free_score)} in {metric}, against "
            f"{shown.format(ruled_score)} with them."
        )
        text = "What your rules cost is not known: the search without them ran out of time."
        return text + (so_far if gap >= 5e-4 else "")
    is_same = math.isclose(free.model.fit.objective, selection.model.fit.objective, rel_tol=TIE)
    if free.model.attributes == selection.model.attributes and is_same:
        return "Your rules cost nothing: without them, the same attributes are chosen."
    cost = f"{100 * gap:.1f} points" if is_share else f"{gap:.3f}"
    limit = f" of up to {counted(free.cap, 'attribute')}" if free.cap else ""
    if settings.exact_count and free.cap:
        limit = f" of {counted(free.cap, 'attribute')}"
    names = ", ".join(problem.names(free.model.attributes)) or "none"
    text = (
        f"Your rules cost {cost if gap >= 5e-4 else 'nothing'} in {metric}: "
        f"{shown.format(ruled_score)} with them, and {shown.format(free_score)} for the set{limit} "
        f"that is chosen without them ({names})."
    )
    if selection.certificate.ended not in COMPLETE:
        text += " The search with them is not finished, so that may change."
    return text
