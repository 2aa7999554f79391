"""What else would have done in a chosen attribute's place: ties and stand-ins."""

import math
from dataclasses import dataclass, replace

from churnsift.core.base.control import Control
from churnsift.core.selection.lp_svm import greedy
from churnsift.core.selection.task import Candidate, Task
from churnsift.core.svm.fit import Subset
from churnsift.core.svm.pairs import PairSolver
from churnsift.core.svm.tolerances import TIE

TRIES = 40  # attributes tried in each chosen one's place
TIE_WORK = 20_000_000  # rows × chosen attributes, summed over the fits that look for ties


@dataclass(frozen=True, eq=False)
class StandIn:
    attribute: int
    without: Candidate  # the other chosen attributes, refitted
    substitute: int | None  # what fits the training rows best in its place
    replaced: Candidate | None


def ties(task: Task, attributes: Subset) -> dict[int, list[int]]:
    """For each chosen attribute, the others that give the same objective in its place.

    Without that attribute, the SVM pulls as hard on its twin as on it, so the attributes nearest
    in pull are tried. How many depends on the size of the problem, and never on the clock.
    """
    solver, rules, objective = task.solver, task.rules, task.candidate(attributes).fit.objective
    limit, found = objective * (1 + TIE), {}
    work = len(task.dataset.train.y) * len(attributes) ** 2 + 1
    for j in attributes:
        rest = greedy.without(attributes, j)
        others = [k for k in rules.candidates if k not in attributes and rules.allows((*rest, k))]
        if isinstance(solver, PairSolver):  # its fits are slow, and twins are twins as curves too
            pull = solver.curves.promise(rest)
            others = [k for k in others if math.isclose(pull[k], pull[j], rel_tol=1e-3)]
        if j in rules.required or not others or solver.objective(rest, limit) < limit:
            continue
        pull = solver.promise(rest)
        others.sort(key=lambda k: abs(pull[k] - pull[j]))
        found[j] = sorted(
            k
            for k in others[: min(max(TIE_WORK // work, 2), TRIES)]
            if math.isclose(solver.objective((*rest, k), limit), objective, rel_tol=TIE)
        )
    return {j: others for j, others in found.items() if others}


def stand_ins(task: Task, attributes: Subset, control: Control) -> list[StandIn]:
    rows = []
    for j in attributes:
        if control.ended:
            break
        rest = greedy.without(attributes, j)
        without = task.candidate(rest)
        required = greedy.without(task.rules.required, j)
        rules = replace(task.rules, required=required, forbidden=(*task.rules.forbidden, j))
        limit = without.fit.objective * (1 - TIE)
        best = greedy.best_addition(task.solver, rules, rest, limit, TRIES, control)
        substitute = next(k for k in best[0] if k not in rest) if best else None
        rows.append(StandIn(j, without, substitute, task.candidate(best[0]) if best else None))
    return rows
