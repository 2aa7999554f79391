"""What the near-best sets say of each attribute of a model: is it indispensable, or what could take
its place?

A *substitute* for an attribute passes two tests. Swapping it in gives a near-best set. And it
carries the same information: beyond what the model's other attributes tell, it explains at least
half of what the attribute adds to the score. A column that passes only the first is *next-best*.
An attribute *overlaps* with another of the same model if that alone explains half of its points.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.linalg import orth

from churnsift.core.base.arrays import Floats
from churnsift.core.base.cancellation import scope
from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.selection.lp_svm.greedy import without
from churnsift.core.selection.lp_svm.near_best import NearBest, Question, find_near_best
from churnsift.core.selection.methods import select
from churnsift.core.selection.problem import Candidate, SelectionProblem
from churnsift.core.svm.fit import Subset

USUAL_SHARE = 0.01
# A quick search, for a page or a report, has so long in all, and so long of that for its listing.
QUICK_SECONDS, QUICK_LISTING_SECONDS = 15.0, 3.0
EXPLAINED = 0.5  # the least adjusted R² of a substitute
MOST_ROWS, MOST_TRIED = 5_000, 30  # on which, and for how many swaps of an attribute, that is found
CONFIRMING_SECONDS = 2.0  # for the fits without each indispensable attribute
RANK_TOLERANCE = 1e-8

Status = Literal["required", "indispensable", "replaceable", "undecided"]


@dataclass(frozen=True)
class Role:
    """One attribute of a model, as the near-best sets show it."""

    status: Status
    substitutes: tuple[int, ...] = ()  # best first
    next_best: tuple[int, ...] = ()  # likewise
    overlaps: tuple[int, ...] = ()  # with these attributes of the same model
    is_unconfirmed: bool = False  # indispensable, yet validation rows score no worse without it


@dataclass(frozen=True, eq=False)
class Alternatives:
    """The near-best sets of a model's count, and the role of each of the model's attributes."""

    near_best: NearBest
    model: Candidate
    roles: dict[int, Role]

    @property
    def is_near_best(self) -> bool:
        """Whether the model's own set is among them. The bilevel selector's need not be."""
        return self.model.attributes in self.near_best.sets

    @property
    def is_final(self) -> bool:
        """Whether a longer search would find nothing more."""
        found = self.near_best
        return found.complete or (found.is_too_many and not found.undecided)

    def of(self, problem: SelectionProblem, model: Candidate, control: Control) -> "Alternatives":
        """What the same sets say of `model`, which may be another of the same count."""
        if model.attributes == self.model.attributes:
            return self
        return _judged(problem, model, self.near_best, control)


def question_for(problem: SelectionProblem, attributes: Subset, share: float) -> Question:
    """Ask for the sets that could stand in for this one: of its count, and under the same rules.

    Uneven costs count as they did in the choice. With a C2 they are charged. If they decided the
    set's size in another way, no set may cost more than this one. Otherwise only a budget binds.
    """
    settings, rules = problem.settings, replace(problem.rules, max_attributes=len(attributes))
    if rules.even:
        return Question(rules, share)
    if settings.c2 and not settings.is_bilevel:
        return Question(rules, share, settings.c2)
    if settings.price if settings.is_bilevel else not settings.fixes_size:
        rules = replace(rules, budget=rules.cost_of(attributes))
    if rules.budget is None:
        rules = replace(rules, costs=(1.0,) * len(rules.costs))
    return Question(rules, share)


def _best_known(
    problem: SelectionProblem, question: Question, model: Candidate, control: Control, pool: Pool
) -> dict[Subset, float]:
    """The model's set and, if another method chose that, LP-SVM's set of the same count."""
    count, sets = len(model.attributes), [model.attributes]
    if count and problem.settings.method != "lp-svm":
        changes = {"method": "lp-svm", "c2": question.c2 or None, "max_attributes": count}
        narrowed = problem.narrowed(question.rules, **changes)
        best = select(narrowed, control, pool.local).model.attributes
        # A smaller set wins a tie, and then does as well with more attributes.
        padded = tuple(sorted(list(dict.fromkeys(best + model.attributes))[:count]))
        sets += [padded] if question.rules.allows(padded) else []
    return {s: problem.candidate(s).fit.objective for s in sets}


def _explaining(
    problem: SelectionProblem, model: Candidate, j: int, tried: Sequence[int], given: Subset
) -> tuple[int, ...]:
    """Those of the attributes `tried` that carry the information of the model's attribute j,
    beyond what the attributes `given` tell."""
    train, columns = problem.dataset.train, problem.dataset.encoding.columns
    x = train.rows(slice(None, None, math.ceil(len(train.y) / MOST_ROWS))).encoded
    rest = x[:, columns(given)]
    known = orth(np.column_stack([np.ones(len(rest)), rest]), RANK_TOLERANCE)

    def new_directions(values: Floats) -> Floats:
        """An orthonormal basis of what these columns have beyond the given attributes."""
        basis, lengths, _ = np.linalg.svd(values - known @ (known.T @ values), full_matrices=False)
        return basis[:, lengths > RANK_TOLERANCE * np.linalg.norm(values)]

    added = new_directions(x[:, columns([j])] @ model.fit.weights[columns([j]), None])
    freedom = len(rest) - known.shape[1]

    def explains(k: int) -> bool:
        directions = new_directions(x[:, columns([k])])
        unexplained = 1 - np.square(directions.T @ added).sum()
        return bool(unexplained * freedom < (1 - EXPLAINED) * (freedom - directions.shape[1]))

    return tuple(filter(explains, tried[:MOST_TRIED]))


def _role(
    problem: SelectionProblem, model: Candidate, found: NearBest, j: int, control: Control
) -> Role:
    rest = without(model.attributes, j)
    if j in problem.rules.required:
        return Role("required")
    if j in found.undecided:
        return Role("undecided")
    if j in found.always:
        is_unconfirmed = False
        with scope(control):
            if not control.is_cancelled:
                score = problem.candidate(rest).validation.primary.value
                is_unconfirmed = score >= model.validation.primary.value
        return Role("indispensable", is_unconfirmed=is_unconfirmed)
    entering = (set(attributes).difference(rest) for attributes in found.sets)
    swaps = [new.pop() for new in entering if len(new) == 1 and j not in new]
    if not swaps:
        return Role("replaceable")
    substitutes = _explaining(problem, model, j, swaps, given=rest)
    next_best = tuple(k for k in swaps if k not in substitutes)
    return Role("replaceable", substitutes, next_best, _explaining(problem, model, j, rest, ()))


def _judged(
    problem: SelectionProblem, model: Candidate, found: NearBest, control: Control
) -> Alternatives:
    confirming = control.within(CONFIRMING_SECONDS)
    roles = {j: _role(problem, model, found, j, confirming) for j in model.attributes}
    return Alternatives(found, model, roles)


def find_alternatives(
    problem: SelectionProblem,
    model: Candidate,
    share: float,
    control: Control,
    pool: Pool,
    quick: bool = False,
) -> Alternatives:
    """Search for the near-best sets within the settings' time limit or, if `quick`, a few seconds.

    The problem caches each answer. A quick search returns whatever is cached, and a full one goes
    on from there.
    """
    question = question_for(problem, model.attributes, share)
    earlier: Alternatives | None = problem.alternatives.get(key := (question, model.attributes))
    if earlier and (quick or earlier.is_final):
        return earlier
    limited = control.within(min(problem.settings.time_limit, QUICK_SECONDS if quick else math.inf))
    seeding = limited.within(limited.seconds_left / 3)
    start = earlier.near_best if earlier else _best_known(problem, question, model, seeding, pool)
    listing_seconds = QUICK_LISTING_SECONDS if quick else math.inf
    found = find_near_best(problem.solver, question, start, limited, pool, listing_seconds)
    alternatives = _judged(problem, model, found, control)
    if not (quick and control.stopped):
        problem.alternatives[key] = alternatives
    return alternatives
